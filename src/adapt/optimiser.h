/* Finds a peak of the density without derivatives, along conjugate directions (Smith 1962).
 * Each direction is kept one sd long, so at the top they are a Cholesky factor of the normal
 * approximation there. On a normal target one conjugate sweep is exact. */
#pragma once

#include "engine/batch.h"

struct mc_optimiser {
    mc_mask *going;      /* the lanes that sweeps work on; a caller may clear some */
    mc_mask *arrived;    /* at a peak */
    mc_real *point, *lp; /* [vectors][dim], [vectors] */
    mc_real *directions; /* [vectors][dim][dim]; direction j is zero before coordinate j */
    /* In a sweep: the lp before it, and the greatest factor by which a length was wrong. */
    mc_real *earlier_lp, *misfit;
    mc_real *side, *side_lp, *trial, *offset, *ahead, *behind, *top;
};

/* It takes about 5 dim^2 evaluations, which a short warm-up should not be burdened with. */
static inline bool mc_optimiser_is_affordable(const struct mc_batch *batch)
{
    return batch->dim * batch->dim <= 2 * batch->options->warmup;
}

#define mc_optimiser_describe MC_VARIANT(mc_optimiser_describe)
struct mc_optimiser mc_optimiser_describe(struct mc_layout *layout, size_t dim);

/* Starts the optimisers of vector v at the chains' positions, with a guess at the peak's factor. */
#define mc_optimiser_begin MC_VARIANT(mc_optimiser_begin)
void mc_optimiser_begin(const struct mc_optimiser *optimiser, const struct mc_batch *batch,
                        size_t v, mc_mask lanes, const mc_real *factor);

/* Sweeps count from 0. The first two take 3 dim evaluations, and the others about 3 dim^2 / 2.
 * False, with nothing done, once no lane is going. */
#define mc_optimiser_sweep MC_VARIANT(mc_optimiser_sweep)
bool mc_optimiser_sweep(const struct mc_optimiser *optimiser, struct mc_batch *batch, int sweep);

/* The directions as a packed factor. Returns the lanes where it and the point are fit for use. */
#define mc_optimiser_factor MC_VARIANT(mc_optimiser_factor)
mc_mask mc_optimiser_factor(const struct mc_optimiser *optimiser, size_t dim, size_t v,
                            mc_real *factor);
