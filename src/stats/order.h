/* Sorted repeats, with an index of their weights: the source of quantiles and ranks. */
#pragma once

#include "stats/repeats.h"

struct mc_weights {
    size_t weight; /* draws that get a rank */
    size_t draws;  /* all of them */
};

struct mc_order {
    const struct mc_spill_array *repeats;
    size_t count, stride, blocks;
    struct mc_weights *before; /* [block + 1], for blocks of `stride` repeats */
};

struct mc_order mc_order_index(const struct mc_spill_array *sorted, size_t count,
                               struct mc_arena *arena);

double mc_order_value(const struct mc_order *order, size_t index);
size_t mc_order_weight_before(const struct mc_order *order, size_t index, struct mc_cursor *cursor);

/* Type 7 of Hyndman and Fan (1996). */
double mc_order_quantile(const struct mc_order *order, double probability);
double mc_order_median(const struct mc_order *order);

/* Fills scores[repeat number], folding about a finite `centre`. */
void mc_order_scores(const struct mc_order *order, double centre,
                     const struct mc_spill_array *scores);
