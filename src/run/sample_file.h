/* Brings one file from nothing, or from an earlier state, to all its draws. */
#pragma once

#include "engine/engine.h"
#include "run/plan.h"

struct mc_sampling {
    const char *path;
    const char *private_as; /* a new file is open to nobody who cannot open this one */
    struct mc_run_header header;
    /* Optional. A file of the same run with all these step sizes and no more draws, to go on from.
     * It may be `path`; any other is left as it is. */
    const char *source;
    bool rebuild; /* the source's labels or tables are damaged, so it is not filled in place */
    void (*progress)(void *context, struct mc_progress progress);
    /* Called on every rank before chains are started or moved, if any rank has some to. */
    void (*on_sampling)(void *context);
    void *context;
};

/* Collective. Whatever else is at `path` stays until its replacement has taken over all of the
 * source. */
int mc_sample_file(const struct mc_plan *plan, const struct mc_sampling *sampling,
                   struct mc_error *err);

/* Collective. Reads a whole finished file, and says whether every chain matches its checksums. */
int mc_check_chains(const struct mc_plan *plan, const char *path, bool *sound,
                    struct mc_error *err);

/* Where a replacement for `path` is built. */
const char *mc_building_path(struct mc_arena *arena, const char *path);
