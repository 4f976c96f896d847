/* For one matrix of plain doubles; lanes/matrix.h has the same for a matrix in each lane.
 * Symmetric matrices and their factors are lower triangles, packed by rows. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

/* Solves L y = x, in place. */
static inline void mc_forward_substitute(const double *factor, double *x, size_t dim)
{
    for (size_t i = 0; i < dim; factor += ++i) {
        for (size_t j = 0; j < i; j++)
            x[i] -= factor[j] * x[j];
        x[i] /= factor[i];
    }
}

/* Solves L' y = x, in place. */
static inline void mc_back_substitute(const double *factor, double *x, size_t dim)
{
    for (size_t i = dim; i-- > 0;) {
        const double *row = &factor[i * (i + 1) / 2];
        x[i] /= row[i];
        for (size_t j = 0; j < i; j++)
            x[j] -= row[j] * x[i];
    }
}

/* In place. False unless the matrix is positive definite beyond rounding error. */
static inline bool mc_factorise(double *matrix, size_t dim)
{
    double *row = matrix;
    for (size_t i = 0; i < dim; row += ++i) {
        mc_forward_substitute(matrix, row, i);
        double rest = row[i];
        for (size_t j = 0; j < i; j++)
            rest -= row[j] * row[j];
        if (!(rest > 1e-14 * row[i]))
            return false;
        row[i] = sqrt(rest);
    }
    return true;
}
