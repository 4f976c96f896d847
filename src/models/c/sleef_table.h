/* What a loaded model's struct mc_sleef is filled in from. So SLEEF may be linked statically, or
 * be out of the model's sight in a program that loaded libmcsweep itself. */
#pragma once

#include "lanes/simd.h"

#define MC_SLEEF_PREFIX "mc_sleef_"

struct mc_sleef_table {
    const void *functions;
    size_t bytes;
};

MC_DECLARE_VARIANTS(struct mc_sleef_table, mc_sleef_table);
