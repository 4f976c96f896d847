/* The samplers that samplers/meson.build lists. */
#pragma once

#include "engine/sampler.h"

enum { MC_MOST_SAMPLERS = 32 };

/* NULL past the end of the list. */
const struct mc_sampler *mc_sampler_at(size_t index, enum mc_simd simd);
/* NULL if there is none of that name. */
const struct mc_sampler *mc_sampler_named(const char *name, enum mc_simd simd);

/* NULL if the sampler lists none of that name. */
const struct mc_setting *mc_sampler_setting(const struct mc_sampler *sampler, const char *name);
/* The samplers' own settings, each once, by their places in the options. NULL past the end. */
const struct mc_setting *mc_setting_at(size_t place);
