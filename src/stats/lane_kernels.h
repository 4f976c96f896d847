/* What the lane sources of the statistics share. */
#pragma once

#include "stats/kernels.h"

#include <mcsweep/lanes.h>

#include <string.h>

typedef mc_real mc_unaligned_real __attribute__((aligned(sizeof(double))));

MC_INLINE mc_real mc_load_lanes(const double *from)
{
    return *(const mc_unaligned_real *)from;
}

MC_INLINE void mc_store_lanes(double *into, mc_real lanes)
{
    *(mc_unaligned_real *)into = lanes;
}

#define mc_normal_scores MC_VARIANT(mc_normal_scores)
#define mc_fft_split MC_VARIANT(mc_fft_split)
#define mc_fft_join MC_VARIANT(mc_fft_join)
#define mc_fft_add_power MC_VARIANT(mc_fft_add_power)
#define mc_fft_invert_power MC_VARIANT(mc_fft_invert_power)

void mc_normal_scores(int64_t *balances, size_t count, double total, double *scores);
void mc_fft_split(const struct mc_fft *transform, size_t stop);
void mc_fft_join(const struct mc_fft *transform, size_t stop);
void mc_fft_add_power(const struct mc_fft *transform, double *power);
void mc_fft_invert_power(const struct mc_fft *transform, const double *power);
