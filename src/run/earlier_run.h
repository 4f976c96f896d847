/* Draws of an earlier run, for `init` and `pilot`. */
#pragma once

#include "config/settings.h"
#include "models/model.h"
#include "parallel/resources.h"

struct mc_earlier_run {
    size_t chains, draws; /* the second for each chain */
    double *rows;         /* [chain][draw][parameter_columns + 1]: the parameters, then lp or 0 */
    bool has_lp;
    const char *init_hash; /* "" if it has none */
};

/* Collective, but only rank 0 gets the rows. They are of the best step size, and evenly spaced up
 * to each chain's last: about `wanted` in all, and at least one of each chain. */
int mc_read_earlier_run(struct mc_arena *arena, const char *path, const struct mc_model *model,
                        const struct mc_resources *resources, size_t wanted,
                        struct mc_earlier_run *run, struct mc_error *err);

/* Collective. If `init` names a run, replaces that by the last draws of its chains. */
int mc_take_init_from_run(struct mc_arena *arena, struct mc_settings *settings,
                          const struct mc_model *model, const struct mc_resources *resources,
                          struct mc_error *err);
