/* Compiles and links a C model. */
#pragma once

#include "models/c/cache.h"

#define MC_EXPORT_PREFIX "mc_plugin_"
#define MC_HASH_SYMBOL "mc_model_hash"

/* Bit i of `variants` asks for enum mc_simd i. A pointwise model is built for only the narrowest,
 * which serves for all. */
int mc_c_library_of(struct mc_arena *arena, const char *source, unsigned variants,
                    struct mc_library *library, struct mc_error *err);
/* The same for C that was generated from `source`, and includes none of the user's files. */
int mc_c_library_of_text(struct mc_arena *arena, const char *source, const char *text,
                         unsigned variants, struct mc_library *library, struct mc_error *err);
