/* Sums of lagged products by their definition, which for a few lags beats any transform. */
#pragma once

#include "stats/series.h"

enum { MC_MOST_NEAR_LAGS = 4 * MC_LAG_GROUP };

/* Sets sums[lag] to the sum of products of centred values over all halves, from lag `first`. */
void mc_near_products(const struct mc_series *series, size_t first,
                      const struct mc_spill_array *sums);

/* The stack that this takes. */
size_t mc_near_products_bytes(const struct mc_halves *halves);
