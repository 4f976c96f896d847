/* The loader of Stan programs. */
#pragma once

#include "models/backend.h"

int mc_stan_load(struct mc_arena *arena, const struct mc_model_request *request,
                 struct mc_model **model, struct mc_error *err);

int mc_stan_compile(const struct mc_model_request *request, const char *output,
                    struct mc_error *err);
