/* Where a run's pilot comes from: its own output, an earlier run, a covariance, or a short run. */
#pragma once

#include "run/plan.h"

/* Collective. Sets plan->pilot, unless there is none or it takes a run first.
 * It needs only the plan's settings, model and resources. */
int mc_find_pilot(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err);

/* Replaces a run's settings by those of its automatic pilot. */
int mc_pilot_settings(struct mc_arena *arena, const struct mc_model *model, const char *output,
                      struct mc_settings *settings, struct mc_error *err);

/* Collective. Sets pilot_run. */
int mc_plan_pilot(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err);

/* Collective. Lays the plan out afresh, once that run is finished. */
int mc_adopt_pilot(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err);

/* Removes the file of that run, if an output holds its result. */
void mc_discard_pilot_run(const struct mc_plan *plan);
