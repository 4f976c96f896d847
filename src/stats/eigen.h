/* Symmetric matrices of plain numbers, row by row, of which only the lower triangle counts. */
#pragma once

#include <stddef.h>

/* Replaces a covariance by its Cholesky factor. A variable that the earlier ones determine, to
 * within this share of its variance, gets a column of zeros. Returns the rank. */
size_t mc_factor_covariance(double *matrix, size_t n, double tolerance);

/* Replaces x by the solution of L z = x, with 0 for the variables that were left out. */
void mc_whiten(const double *factor, size_t n, double *x);

/* The largest eigenvalue of A⁻¹B, given the factor of A, for a semidefinite B. */
double mc_largest_eigenvalue(const double *factor, const double *b, size_t n);
