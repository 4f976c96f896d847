/* Models in Python. Each thread that calls one has an interpreter of its own. */
#pragma once

#include "models/model.h"

int mc_python_load(struct mc_arena *arena, const struct mc_model_request *request,
                   struct mc_model **model, struct mc_error *err);
