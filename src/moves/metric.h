/* Each chain's metric, as a factor L of the inverse mass matrix L L'. Momenta and forces are kept
 * in the whitened coordinates z, where x = L z and the mass is 1. L is diagonal, or a dense lower
 * triangle, or of low rank: diag(scale) W, where W widens or narrows a few directions. */
#pragma once

#include "lanes/matrix.h"

enum { MC_MOST_DIRECTIONS = 16 };

struct mc_metric_factor {
    size_t dim;
    mc_real *scale; /* [vectors][dim]: the diagonal factor, or the lengths of a dense L's rows */
    mc_real *dense; /* [vectors]: 1 or 0 */
    /* [vectors][triangle], or NULL if no chain can be dense. It holds diagonal factors too, and
     * gives the same numbers for them as `scale` does, so neighbours do not matter. */
    mc_real *lower;
    mc_real *rank; /* [vectors]: the number of directions in use */
    /* [vectors][MC_MOST_DIRECTIONS][dim], orthonormal; NULL if no chain can have any. */
    mc_real *directions;
    mc_real *widths;   /* [vectors][MC_MOST_DIRECTIONS]: W's eigenvalues */
    mc_real *velocity; /* [dim], scratch */
};

/* The largest of any lane. */
MC_INLINE size_t mc_metric_rank(const struct mc_metric_factor *metric, size_t v)
{
    size_t rank = 0;
    while (metric->directions && mc_any(metric->rank[v] > (double)rank))
        rank++;
    return rank;
}

/* 1 in the lanes that have no direction k. */
MC_INLINE mc_real mc_metric_width(const struct mc_metric_factor *metric, size_t v, size_t k)
{
    return mc_select(metric->rank[v] > (double)k, metric->widths[v * MC_MOST_DIRECTIONS + k],
                     mc_splat(1));
}

/* Replaces x by W x, or by the solution of W y = x. W is symmetric. */
#define mc_metric_widen MC_VARIANT(mc_metric_widen)
void mc_metric_widen(const struct mc_metric_factor *metric, size_t v, mc_real *x);
#define mc_metric_narrow MC_VARIANT(mc_metric_narrow)
void mc_metric_narrow(const struct mc_metric_factor *metric, size_t v, mc_real *x);

/* Fills lengths[dim] with those of the rows of diag(scale) W. */
#define mc_metric_row_lengths MC_VARIANT(mc_metric_row_lengths)
void mc_metric_row_lengths(const struct mc_metric_factor *metric, size_t v, mc_real *lengths);

/* NULL if every lane is diagonal. */
MC_INLINE const mc_real *mc_metric_lower(const struct mc_metric_factor *metric, size_t v)
{
    return mc_any(metric->dense[v] > 0) ? &metric->lower[v * mc_triangle(metric->dim)] : NULL;
}

/* log det L */
MC_INLINE mc_real mc_metric_log_volume(const struct mc_metric_factor *metric, size_t v)
{
    size_t dim = metric->dim;
    const mc_real *lower = mc_metric_lower(metric, v), *scale = &metric->scale[v * dim];
    mc_real sum = {0};
    for (size_t i = 0; i < dim; i++)
        sum += mc_log(lower ? lower[mc_diagonal(i)] : scale[i]);
    for (size_t k = 0, rank = mc_metric_rank(metric, v); k < rank; k++)
        sum += mc_log(mc_metric_width(metric, v, k));
    return sum;
}

/* position += distance L direction, in some lanes. */
MC_INLINE void mc_metric_move(const struct mc_metric_factor *metric, size_t v, mc_mask lanes,
                              mc_real distance, const mc_real *direction, mc_real *position)
{
    size_t dim = metric->dim;
    const mc_real *lower = mc_metric_lower(metric, v), *scale = &metric->scale[v * dim];
    if (mc_metric_rank(metric, v)) {
        mc_copy_all(direction, metric->velocity, dim);
        mc_metric_widen(metric, v, metric->velocity);
        direction = metric->velocity;
    }
    if (lower)
        mc_lower_times(lower, direction, metric->velocity, dim);
    const mc_real *product = metric->velocity;
    for (size_t i = 0; i < dim; i++) {
        mc_real velocity = lower ? product[i] : scale[i] * direction[i];
        position[i] = mc_select(lanes, mc_fma(distance, velocity, position[i]), position[i]);
    }
}

/* Replaces a gradient by L' times it, but for the factor W. */
MC_INLINE void mc_metric_scale_gradient(const struct mc_metric_factor *metric, size_t v,
                                        mc_real *gradient)
{
    size_t dim = metric->dim;
    const mc_real *lower = mc_metric_lower(metric, v), *scale = &metric->scale[v * dim];
    if (lower)
        mc_lower_transposed_times(lower, gradient, gradient, dim);
    else
        for (size_t i = 0; i < dim; i++)
            gradient[i] *= scale[i];
}

/* Solves L z = position. */
MC_INLINE void mc_metric_whiten_position(const struct mc_metric_factor *metric, size_t v,
                                         const mc_real *position, mc_real *z)
{
    size_t dim = metric->dim;
    const mc_real *lower = mc_metric_lower(metric, v), *scale = &metric->scale[v * dim];
    if (lower)
        mc_lower_solve(lower, position, z, dim);
    else
        for (size_t i = 0; i < dim; i++)
            z[i] = position[i] / scale[i];
    if (metric->directions)
        mc_metric_narrow(metric, v, z);
}
