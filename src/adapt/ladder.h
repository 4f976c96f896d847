/* Each chain's ladder of temperatures, and how warm-up shapes it (Syed et al. 2022). */
#pragma once

#include "engine/batch.h"

/* What stays at a temperature, and then what a swap carries. */
struct mc_rung {
    mc_real beta; /* 1 / T */
    mc_real step;
    mc_real direction; /* of enum mc_rung_direction */
    mc_real lp;
    mc_real position[];
};

/* Where a state is on its round trip from the cold rung to the hottest and back. */
enum mc_rung_direction { MC_UNSEEN, MC_RISING, MC_FALLING };

struct mc_ladder {
    size_t dim, capacity, width;
    const double *given;  /* [capacity] temperatures, or NULL to tune them */
    mc_real *rungs;       /* [vectors][capacity][width] */
    mc_real *top;         /* the index of each chain's hottest rung */
    mc_real *temperature; /* [vectors][capacity], NaN above the top */
    mc_real *swaps;       /* [vectors][capacity - 1]: a rate, summed over transitions */
    mc_real *shape;       /* [vectors][dim]: the steps' proportions, with a geometric mean of 1 */
    /* [vectors][dim]. The hot rungs keep within this box, so that all have proper densities. */
    mc_real *low, *high;
    mc_real *margin; /* [vectors][dim]: from the chain's path to the box */
    mc_real *needed_temperature;
};

MC_INLINE struct mc_rung *mc_rung_at(const struct mc_ladder *ladder, size_t v, size_t r)
{
    return (struct mc_rung *)&ladder->rungs[(v * ladder->capacity + r) * ladder->width];
}

#define mc_ladder_describe MC_VARIANT(mc_ladder_describe)
struct mc_ladder mc_ladder_describe(struct mc_layout *layout, size_t dim, const double *given,
                                    size_t count);

/* Both take scales[vectors][dim], the sd of each coordinate near the chain's position. The first
 * puts that position on every rung. The second evens out the swap rates of the last `transitions`,
 * unless the temperatures were given. */
#define mc_ladder_build MC_VARIANT(mc_ladder_build)
void mc_ladder_build(const struct mc_ladder *ladder, const struct mc_batch *batch,
                     const mc_real *scales);
#define mc_ladder_tune MC_VARIANT(mc_ladder_tune)
void mc_ladder_tune(const struct mc_ladder *ladder, const struct mc_batch *batch,
                    const mc_real *scales, uint64_t transitions);
