/* Each chain's metric, as a factor L of the inverse mass matrix L L'. Momenta and forces are kept
 * in the whitened coordinates z, where x = L z and the mass is 1. */
#pragma once

#include "lanes/matrix.h"

struct mc_metric_factor {
    size_t dim;
    mc_real *scale; /* [vectors][dim]: the lengths of L's rows, which is all of a diagonal L */
    mc_real *dense; /* [vectors]: 1 or 0 */
    /* [vectors][triangle], or NULL if no chain can be dense. It holds diagonal factors too, and
     * gives the same numbers for them as `scale` does, so neighbours do not matter. */
    mc_real *lower;
};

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
    return sum;
}

/* position += distance L direction, in some lanes. */
MC_INLINE void mc_metric_move(const struct mc_metric_factor *metric, size_t v, mc_mask lanes,
                              mc_real distance, const mc_real *direction, mc_real *position)
{
    size_t dim = metric->dim;
    const mc_real *lower = mc_metric_lower(metric, v), *scale = &metric->scale[v * dim];
    for (size_t i = 0; i < dim; i++) {
        mc_real velocity = lower ? mc_inner_product(&lower[mc_triangle(i)], direction, i + 1)
                                 : scale[i] * direction[i];
        position[i] = mc_select(lanes, mc_fma(distance, velocity, position[i]), position[i]);
    }
}

/* Replaces a gradient by L' times it. */
MC_INLINE void mc_metric_whiten_gradient(const struct mc_metric_factor *metric, size_t v,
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
}
