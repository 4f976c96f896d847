/* The running mean and variances, or covariance, of each chain's points (Welford 1962). */
#pragma once

#include "engine/layout.h"
#include "lanes/matrix.h"

struct mc_running_moments {
    size_t dim;
    bool dense;
    size_t size;      /* of the variances, or of the packed covariance */
    mc_real *count;   /* [vectors] */
    mc_real *mean;    /* [vectors][dim] */
    mc_real *squares; /* [vectors][size]: sums of products of deviations */
    mc_real *deviation;
};

/* They are part of the chains' state, and start empty. Below, v * sets + s stands for set s of
 * vector v. */
#define mc_moments_describe_many MC_VARIANT(mc_moments_describe_many)
struct mc_running_moments mc_moments_describe_many(struct mc_layout *layout, size_t sets,
                                                   size_t dim, bool dense);

static inline struct mc_running_moments mc_moments_describe(struct mc_layout *layout, size_t dim,
                                                            bool dense)
{
    return mc_moments_describe_many(layout, 1, dim, dense);
}

/* Adds point[dim] in some lanes of vector v. The other lanes of `point` may hold anything. */
#define mc_moments_add MC_VARIANT(mc_moments_add)
void mc_moments_add(const struct mc_running_moments *moments, size_t v, mc_mask lanes,
                    const mc_real *point);

#define mc_moments_clear MC_VARIANT(mc_moments_clear)
void mc_moments_clear(const struct mc_running_moments *moments, size_t v, mc_mask lanes);

/* Fills estimate[size]. It is zero with fewer than two points. */
#define mc_moments_estimate MC_VARIANT(mc_moments_estimate)
void mc_moments_estimate(const struct mc_running_moments *moments, size_t v, mc_real *estimate);
