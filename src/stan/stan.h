/* The compiler from Stan to lane C. docs/stan-compiler.md describes its passes. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

/* `mir` is what `stanc --debug-mir` prints. The C exports a struct mc_stan_program. A program that
 * cannot be compiled exactly gives MC_BAD_INPUT, and a message that names the construct. If
 * `normalised`, `~` and _lupdf keep their constants. */
int mc_stan_to_c(struct mc_arena *arena, const char *mir, bool normalised, const char **c_text,
                 struct mc_error *err);
