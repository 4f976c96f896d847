/* Periodic coordinates. An angle's coordinate is its value, and the model takes any number for it.
 * So a move that does not depend on where it starts, such as a symmetric step or a trajectory, is
 * exact on the circle as it stands. A proposal that has a density is cut to within half a period of
 * its centre, and evaluated at the image nearest to that. `period` is the model's. */
#pragma once

#include "lanes/matrix.h"
#include "models/transform.h"

/* The sd of a uniform angle, in periods. No scale that warm-up learns needs to be larger. */
#define MC_FLAT_SD 0.2887

/* The one of x, x + period, x - period and so on that is nearest to `to`. */
MC_INLINE mc_real mc_nearest_image(mc_real x, mc_real to, double period)
{
    return period > 0 ? x - period * ((x - to) / period + MC_ROUNDER - MC_ROUNDER) : x;
}

/* The same for point[dim]: itself if there are no angles, and otherwise image[dim]. */
MC_INLINE const mc_real *mc_image_near(const double *period, size_t dim, const mc_real *point,
                                       const mc_real *to, mc_real *image)
{
    for (size_t i = 0; period && i < dim; i++)
        image[i] = mc_nearest_image(point[i], to[i], period[i]);
    return period ? image : point;
}

/* The lanes in which some angle of to[dim] is over half a period from that of from[dim]. */
MC_INLINE mc_mask mc_overshoots(const double *period, size_t dim, const mc_real *from,
                                const mc_real *to)
{
    mc_mask far = {0};
    for (size_t i = 0; period && i < dim; i++)
        if (period[i] > 0)
            far |= mc_abs(to[i] - from[i]) > period[i] / 2;
    return far;
}

/* The sd of coordinate i, limited to that of a uniform angle. */
MC_INLINE mc_real mc_limit_sd(const double *period, size_t i, mc_real sd)
{
    return period && period[i] > 0 ? mc_min(sd, mc_splat(MC_FLAT_SD * period[i])) : sd;
}

/* The same for the rows of a packed Cholesky factor. */
MC_INLINE void mc_limit_factor(const double *period, size_t dim, mc_real *row)
{
    for (size_t i = 0; period && i < dim; row += ++i) {
        mc_real sd = mc_sqrt(mc_inner_product(row, row, i + 1));
        mc_real limited = mc_limit_sd(period, i, sd);
        for (size_t j = 0; j <= i; j++)
            row[j] = mc_select(limited < sd, row[j] * (limited / sd), row[j]);
    }
}

/* Brings the angles of position[dim] within their bounds. The model sees no change. */
MC_INLINE void mc_wrap_angles(const struct mc_model *model, mc_real *position)
{
    for (size_t k = 0; model->period && k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        for (size_t i = 0; c->kind == MC_PERIODIC && i < c->size; i++)
            position[c->coordinate + i] =
                mc_wrapped(position[c->coordinate + i], c->lower[i], c->upper[i]);
    }
}
