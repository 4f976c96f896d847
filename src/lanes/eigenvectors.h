/* Eigenvectors of symmetric matrices, one in each lane. Matrices are whole squares here, and
 * vectors are rows. The number of steps is fixed, so no lane's result depends on its neighbours. */
#pragma once

#include "lanes/matrix.h"

/* Fills values[dim] and vectors[dim][dim], in no order. Spoils the matrix. For small matrices. */
#define mc_eigenvectors MC_VARIANT(mc_eigenvectors)
void mc_eigenvectors(mc_real *matrix, size_t dim, mc_real *values, mc_real *vectors);

/* Fills values[count] and vectors[count][dim] with roughly the largest of a positive definite
 * matrix. The vectors are orthonormal, and orthogonal in the matrix's inner product too. */
#define mc_leading_eigenvectors MC_VARIANT(mc_leading_eigenvectors)
void mc_leading_eigenvectors(const mc_real *matrix, size_t dim, size_t count, mc_real *values,
                             mc_real *vectors);

/* products[i][j] = a[i] . b[j], for rows of length dim. */
#define mc_row_products MC_VARIANT(mc_row_products)
void mc_row_products(const mc_real *a, size_t a_count, const mc_real *b, size_t b_count, size_t dim,
                     mc_real *products);

/* sum[dim] = the sum of weights[i] rows[i]. */
#define mc_combine_rows MC_VARIANT(mc_combine_rows)
void mc_combine_rows(const mc_real *weights, const mc_real *rows, size_t count, size_t dim,
                     mc_real *sum);
