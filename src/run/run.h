/* A whole run: takes up what is on the disk, samples, reduces, and puts the file in place. */
#pragma once

#include "base/progress.h"
#include "reduce/reduce.h"
#include "run/plan.h"

/* Called on rank 0, by one thread at a time. */
struct mc_run_events {
    /* Nothing stands in the way, and there is work to do. */
    void (*begin)(void *context, const struct mc_plan *plan);
    void (*progress)(void *context, struct mc_progress progress);
    void *context;
};

/* Collective. MC_STOPPED means that the same call will go on from a checkpoint.
 * With MC_NOT_CONVERGED there is a result too, which misses until_rhat or until_ess. */
int mc_run_plan(struct mc_arena *arena, const struct mc_plan *plan,
                const struct mc_run_events *events, struct mc_result *result, struct mc_error *err);
