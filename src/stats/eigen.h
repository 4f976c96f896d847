/* One generalised eigenvalue. Matrices are packed as in base/cholesky.h. */
#pragma once

#include <stddef.h>

/* The largest eigenvalue of A⁻¹B, given the factor of A, for a semidefinite B. */
double mc_largest_eigenvalue(const double *factor, const double *b, size_t n);
