/* Small linear algebra, with a matrix of its own in each lane.
 * Lower triangles, and symmetric matrices, are packed by rows: (i, j) is at mc_triangle(i) + j.
 * In every function here the result may overwrite the argument before it. */
#pragma once

#include <mcsweep/elementary.h>

/* The number of elements in the first `rows` rows. */
static inline size_t mc_triangle(size_t rows)
{
    return rows * (rows + 1) / 2;
}

static inline size_t mc_diagonal(size_t i)
{
    return mc_triangle(i) + i;
}

MC_INLINE void mc_fill(mc_real *to, size_t count, double value)
{
    for (size_t i = 0; i < count; i++)
        to[i] = mc_splat(value);
}

MC_INLINE void mc_copy_all(const mc_real *from, mc_real *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[i];
}

MC_INLINE void mc_copy_where(mc_mask lanes, const mc_real *from, mc_real *to, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = mc_select(lanes, from[i], to[i]);
}

MC_INLINE void mc_scale_all(mc_real factor, mc_real *x, size_t count)
{
    for (size_t i = 0; i < count; i++)
        x[i] *= factor;
}

/* y += factor x */
MC_INLINE void mc_add_multiple(mc_real factor, const mc_real *x, mc_real *y, size_t count)
{
    for (size_t i = 0; i < count; i++)
        y[i] = mc_fma(factor, x[i], y[i]);
}

MC_INLINE mc_real mc_inner_product(const mc_real *a, const mc_real *b, size_t count)
{
    mc_real even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 1 < count; i += 2) {
        even = mc_fma(a[i], b[i], even);
        odd = mc_fma(a[i + 1], b[i + 1], odd);
    }
    return (i < count ? mc_fma(a[i], b[i], even) : even) + odd;
}

/* Rows i and i + 1 of L x, for an even i. Each is summed as by mc_inner_product. */
MC_INLINE void mc_lower_two_rows(const mc_real *lower, size_t i, const mc_real *x, mc_real *first,
                                 mc_real *second)
{
    const mc_real *a = &lower[mc_triangle(i)], *b = a + i + 1;
    mc_real a_even = {0}, a_odd = {0}, b_even = {0}, b_odd = {0};
    for (size_t j = 0; j < i; j += 2) {
        a_even = mc_fma(a[j], x[j], a_even);
        a_odd = mc_fma(a[j + 1], x[j + 1], a_odd);
        b_even = mc_fma(b[j], x[j], b_even);
        b_odd = mc_fma(b[j + 1], x[j + 1], b_odd);
    }
    a_even = mc_fma(a[i], x[i], a_even);
    *second = mc_fma(b[i], x[i], b_even) + mc_fma(b[i + 1], x[i + 1], b_odd);
    *first = a_even + a_odd;
}

/* y = L x */
MC_INLINE void mc_lower_times(const mc_real *lower, const mc_real *x, mc_real *y, size_t dim)
{
    if (dim % 2)
        y[dim - 1] = mc_inner_product(&lower[mc_triangle(dim - 1)], x, dim);
    for (size_t i = dim - dim % 2; i > 0; i -= 2)
        mc_lower_two_rows(lower, i - 2, x, &y[i - 2], &y[i - 1]);
}

/* Elements j to j + count of L' x, summed in registers. `count` is a constant up to 4. */
MC_INLINE void mc_lower_columns(const mc_real *lower, size_t j, size_t count, const mc_real *x,
                                mc_real *y, size_t dim)
{
    mc_real sums[4];
    const mc_real *row = &lower[mc_diagonal(j)];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 4
        for (size_t k = 0; k < i; k++)
            sums[k] = mc_fma(row[k], x[j + i], sums[k]);
        sums[i] = row[i] * x[j + i];
        row += j + i + 1;
    }
    for (size_t i = j + count; i < dim; row += ++i) {
#pragma GCC unroll 4
        for (size_t k = 0; k < count; k++)
            sums[k] = mc_fma(row[k], x[i], sums[k]);
    }
#pragma GCC unroll 4
    for (size_t k = 0; k < count; k++)
        y[j + k] = sums[k];
}

/* y = L' x */
MC_INLINE void mc_lower_transposed_times(const mc_real *lower, const mc_real *x, mc_real *y,
                                         size_t dim)
{
    size_t j = 0;
    for (; j + 4 <= dim; j += 4)
        mc_lower_columns(lower, j, 4, x, y, dim);
    if (dim & 2)
        mc_lower_columns(lower, j, 2, x, y, dim);
    if (dim & 1)
        mc_lower_columns(lower, dim - 1, 1, x, y, dim);
}

/* Solves L y = x. */
MC_INLINE void mc_lower_solve(const mc_real *lower, const mc_real *x, mc_real *y, size_t dim)
{
    for (size_t i = 0; i < dim; lower += ++i)
        y[i] = (x[i] - mc_inner_product(lower, y, i)) / lower[i];
}

/* Finds L with L L' = matrix. Returns the lanes where the matrix is positive definite beyond
 * rounding error; in the others L is of no use. Like all that takes dim^3 steps, it gives way to a
 * stop request: see mc_cut_short. */
#define mc_packed_cholesky MC_VARIANT(mc_packed_cholesky)
mc_mask mc_packed_cholesky(const mc_real *matrix, mc_real *lower, size_t dim);

#define mc_lower_invert MC_VARIANT(mc_lower_invert)
void mc_lower_invert(const mc_real *lower, mc_real *inverse, size_t dim);

#define mc_lower_log_determinant MC_VARIANT(mc_lower_log_determinant)
mc_real mc_lower_log_determinant(const mc_real *lower, size_t dim);

/* Adds weight * L L' to a packed matrix. */
#define mc_add_square MC_VARIANT(mc_add_square)
void mc_add_square(const mc_real *factor, mc_real weight, mc_real *matrix, size_t dim);
