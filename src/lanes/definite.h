/* Functions of positive definite matrices, one in each lane, packed as in matrix.h. */
#pragma once

#include "lanes/matrix.h"

/* Returns the lanes where the matrix is positive definite. Unless log_determinant is NULL, that of
 * the matrix is added to it. */
#define mc_definite_invert MC_VARIANT(mc_definite_invert)
mc_mask mc_definite_invert(const mc_real *matrix, mc_real *inverse, size_t dim,
                           mc_real *log_determinant);

/* Replaces a by the geometric mean of a and the inverse of b, the S with S b S = a, to about one
 * part in a thousand. It spoils b and work[2 triangles], and returns those of `lanes` that worked.
 */
#define mc_geometric_mean MC_VARIANT(mc_geometric_mean)
mc_mask mc_geometric_mean(mc_real *a, mc_real *b, size_t dim, mc_mask lanes, mc_real *work);

/* The same, but S stays below a / floor however small b is. */
#define mc_bounded_geometric_mean MC_VARIANT(mc_bounded_geometric_mean)
mc_mask mc_bounded_geometric_mean(mc_real *a, mc_real *b, mc_real floor, size_t dim, mc_mask lanes,
                                  mc_real *work);

/* The largest singular value of a lower triangle, roughly and from below. Spoils work[dim]. */
#define mc_lower_norm MC_VARIANT(mc_lower_norm)
mc_real mc_lower_norm(const mc_real *lower, size_t dim, mc_real *work);
