/* Opens files of chains, in any format, as runs. */
#pragma once

#include "import/selection.h"
#include "store/draws.h"

struct mc_runs {
    size_t count;
    const struct mc_run *runs;
    size_t memory; /* held until they are closed: at most an eighth of the selection's */
    struct mc_store *store;
};

/* Collective: all ranks see the same draws, also of a file that is still growing. Says with
 * mc_note what was cut, skipped or kept apart. Close also after a failure. */
int mc_runs_open(const char *const *paths, size_t path_count, const struct mc_selection *selection,
                 struct mc_runs *runs, struct mc_error *err);
void mc_runs_close(struct mc_runs *runs);
#define MC_SCOPED_RUNS(name) struct mc_runs name __attribute__((cleanup(mc_runs_close))) = {0}
