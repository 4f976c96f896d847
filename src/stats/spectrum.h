/* Sums of lagged products over stretches of a series, by adding power spectra and inverting once.
 *
 * A stretch of up to 2n real values goes into n complex points, its second half as the imaginary
 * part, and is transformed modulo x^n - i (the right-angle convolution of Crandall and Fagin 1994).
 * Products wrap around only at lags past 2n less the stretch's length. */
#pragma once

#include "stats/series.h"

/* The same stretches in each half chain, which may cut the last one short. */
struct mc_windows {
    size_t count, first, step, length;
    size_t points; /* a power of two */
};

/* Sets sums[lag] to the sum of products of centred values over all windows, or subtracts that.
 * The array has at most `points` lags. */
void mc_lagged_products(const struct mc_series *series, struct mc_windows windows, bool subtract,
                        const struct mc_spill_array *sums);

/* The stack that this takes. */
size_t mc_lagged_products_bytes(const struct mc_halves *halves, size_t points);
