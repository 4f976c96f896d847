/* The noise of a random walk: normal variates in single precision, with exactly symmetric signs.
 *
 * Given all magnitudes, every sign is a fair coin of its own, which is all that Metropolis's rule
 * asks. Where a proposal's density is evaluated, or a variate is used for its distribution, take
 * mc_random_normals instead. */
#pragma once

#include "lanes/random.h"

/* Fills noise[vectors][count] from random[vectors]. Each pair takes one word of a stream, and an
 * odd one out is dropped. One call for many vectors is much faster than a call for each. */
#define mc_random_noise MC_VARIANT(mc_random_noise)
void mc_random_noise(struct mc_random *random, size_t vectors, mc_real *noise, size_t count);
