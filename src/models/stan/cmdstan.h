/* The complete back end: stanc's C++, compiled against the user's CmdStan. */
#pragma once

#include "models/c/library.h"
#include "models/stan/stanc.h"

/* Builds it, unless the cache has it. One library serves every SIMD variant. */
int mc_cmdstan_library_of(struct mc_arena *arena, const struct mc_stanc_output *program,
                          bool normalised, struct mc_library *library, struct mc_error *err);
