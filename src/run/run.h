/* A whole run: takes up what is on the disk, samples, reduces, and puts the file in place. */
#pragma once

#include "reduce/reduce.h"
#include "run/events.h"

/* Collective. MC_STOPPED means that the same call will go on from a checkpoint.
 * With MC_NOT_CONVERGED there is a result too, which misses until_rhat or until_ess. */
int mc_run_plan(struct mc_arena *arena, const struct mc_plan *plan,
                const struct mc_run_events *events, struct mc_result *result, struct mc_error *err);
