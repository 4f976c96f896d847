/* From settings to a plan. */
#pragma once

#include "run/plan.h"

/* Collective. Loads the data and the model, and writes nothing. */
int mc_plan_make(struct mc_arena *arena, const struct mc_settings *given, struct mc_plan *plan,
                 struct mc_error *err);

/* Collective. The first part of that alone. */
int mc_plan_open_model(struct mc_arena *arena, const struct mc_settings *settings,
                       enum mc_simd simd, size_t threads, const struct mc_model **model,
                       struct mc_error *err);
