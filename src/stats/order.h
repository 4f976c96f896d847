/* Sorted repeats, with an index of their weights: the source of quantiles and ranks. Where
 * several ranks share them, each has those that sample_sort.h gives it. */
#pragma once

#include "stats/repeats.h"

#include <math.h>

struct mc_weights {
    size_t weight; /* draws that get a rank */
    size_t draws;  /* all of them */
};

struct mc_order {
    const struct mc_spill_array *repeats;
    size_t count, stride, blocks;
    struct mc_weights *before; /* [block + 1], for blocks of `stride` repeats */
    double *fences;            /* [block + 1]: its first value, and at the end infinity */
    double centre;
    size_t left; /* repeats below it */
    /* [stretch + 1]. The whole order runs through the left sides from the last rank to the first,
     * and then through the right sides from the first to the last. */
    struct mc_weights *before_stretch;
};

static inline double mc_folding_centre(double median)
{
    return isfinite(median) ? median : 0;
}

static inline double mc_midpoint(double low, double high)
{
    return isfinite(low + high) ? (low + high) / 2 : low / 2 + high / 2;
}

/* Collective, as are the quantiles. On one rank any centre will do. */
struct mc_order mc_order_index(const struct mc_spill_array *sorted, size_t count, double centre,
                               struct mc_arena *arena);
/* Collective. Only one rank alone may change the centre. */
void mc_order_fold(struct mc_order *order, double centre);

/* Looks up repeats here and there. Of a file it keeps the lines that it read last. */
enum { MC_ORDER_LINES = 8, MC_LONGEST_LINE = 4096 };
struct mc_order_reader {
    const struct mc_order *order;
    size_t length, read; /* of a line; lines so far */
    size_t lines[MC_ORDER_LINES];
    struct mc_repeat repeats[MC_ORDER_LINES * MC_LONGEST_LINE];
};

void mc_order_reader_start(struct mc_order_reader *reader, const struct mc_order *order);
double mc_order_value(struct mc_order_reader *reader, size_t index);
size_t mc_order_weight_before(struct mc_order_reader *reader, size_t index);

/* Type 7 of Hyndman and Fan (1996). */
double mc_order_quantile(const struct mc_order *order, double probability);
double mc_order_median(const struct mc_order *order);

/* Fills table[balance] with the normal scores among one value fewer than it has places. */
void mc_tabulate_scores(struct mc_spill_array *table);
/* Fills scores[repeat number], with the same bits whether or not there is a table. */
void mc_order_scores(const struct mc_order *order, const double *table,
                     const struct mc_spill_array *scores);
