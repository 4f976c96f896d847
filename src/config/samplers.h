/* The samplers that samplers/meson.build lists. */
#pragma once

#include "engine/sampler.h"

/* NULL past the end of the list. */
const struct mc_sampler *mc_sampler_at(size_t index, enum mc_simd simd);
/* NULL if there is none of that name. */
const struct mc_sampler *mc_sampler_named(const char *name, enum mc_simd simd);
