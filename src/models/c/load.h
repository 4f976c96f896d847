/* The loader of C models, from source or from a library that `mcsweep compile` made. */
#pragma once

#include "models/backend.h"
#include "models/c/library.h"

/* Finds what a library exports for this variant, and the hash of its sources. */
int mc_plugin_load(const char *name, struct mc_library library, enum mc_simd simd,
                   struct mc_plugin *plugin, uint64_t *hash, struct mc_error *err);

int mc_c_load(struct mc_arena *arena, const struct mc_model_request *request,
              struct mc_model **model, struct mc_error *err);

/* Writes a library that holds every variant. */
int mc_c_compile(const struct mc_model_request *request, const char *output, struct mc_error *err);
