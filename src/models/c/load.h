/* The loader of C models, from source or from a library that `mcsweep compile` made. */
#pragma once

#include "models/backend.h"

int mc_c_load(struct mc_arena *arena, const struct mc_model_request *request,
              struct mc_model **model, struct mc_error *err);

/* Writes a library that holds every variant. */
int mc_c_compile(const char *source, const char *output, struct mc_error *err);
