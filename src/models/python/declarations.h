/* From the worker's account of parameters and generated quantities to the model's variables. */
#pragma once

#include "models/model.h"

#include <jansson.h>

/* As mc_model_declare. `generated` may be NULL. */
int mc_python_declare(struct mc_arena *arena, struct mc_model *model, const json_t *parameters,
                      const json_t *generated, struct mc_error *err);
