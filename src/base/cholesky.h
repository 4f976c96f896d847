/* For one matrix of plain doubles; lanes/matrix.h has the same for a matrix in each lane.
 * Symmetric matrices and their factors are lower triangles, packed by rows. */
#pragma once

#include <stddef.h>

/* Where a row begins; also the size of a triangle with so many rows. */
static inline size_t mc_packed_row(size_t row)
{
    return row * (row + 1) / 2;
}

double mc_sum_of_products(const double *a, const double *b, size_t count);

/* Replaces a covariance by its Cholesky factor L, and returns its rank. A variable that the earlier
 * ones determine, to within `tolerance` of its variance, gets a column of zeros. */
size_t mc_factorise(double *matrix, size_t dim, double tolerance);

/* Solve L y = x and L' y = x in place, with 0 for such variables. */
void mc_forward_substitute(const double *factor, double *x, size_t dim);
void mc_back_substitute(const double *factor, double *x, size_t dim);
