/* Sums of products of the draws' distances from their means. */
#pragma once

#include "parallel/resources.h"
#include "verdict/point.h"

/* The matrices are [column][column], over the leading columns, and symmetric. */
struct mc_scatter_matrices {
    size_t columns;
    double *total;
    /* Optional, and NULL together: the same for the chains' sums, and the sum of those. */
    double *of_chains, *sum;
};

/* Collective. Needs the point's means, and zeroed matrices. */
int mc_sum_products(const struct mc_point *point, const struct mc_resources *resources,
                    const struct mc_scatter_matrices *into, struct mc_error *err);

/* Collective. Sets point->covariance. */
int mc_compute_covariance(struct mc_arena *arena, struct mc_point *point,
                          const struct mc_resources *resources, struct mc_error *err);
