#include "lanes/matrix.h"

#include "base/stop.h"

#include <float.h>

mc_mask mc_packed_cholesky(const mc_real *matrix, mc_real *lower, size_t dim)
{
    mc_mask definite = ~(mc_mask){0};
    for (size_t i = 0; i < dim && !mc_cut_short(); i++) {
        mc_real *row = &lower[mc_triangle(i)];
        mc_lower_solve(lower, &matrix[mc_triangle(i)], row, i);
        mc_real variance = matrix[mc_diagonal(i)], rest = variance - mc_inner_product(row, row, i);
        definite &= rest > 4 * DBL_EPSILON * variance;
        row[i] = mc_sqrt(mc_select(definite, rest, mc_splat(1)));
    }
    return definite;
}

void mc_lower_invert(const mc_real *lower, mc_real *inverse, size_t dim)
{
    for (size_t i = 0; i < dim && !mc_cut_short(); i++) {
        mc_real *row = &inverse[mc_triangle(i)], reciprocal = 1 / lower[mc_diagonal(i)];
        mc_lower_transposed_times(inverse, &lower[mc_triangle(i)], row, i);
        for (size_t j = 0; j < i; j++)
            row[j] *= -reciprocal;
        row[i] = reciprocal;
    }
}

mc_real mc_lower_log_determinant(const mc_real *lower, size_t dim)
{
    mc_real sum = {0};
    for (size_t i = 0; i < dim; i++)
        sum += mc_log(lower[mc_diagonal(i)]);
    return sum;
}

void mc_add_square(const mc_real *factor, mc_real weight, mc_real *matrix, size_t dim)
{
    for (size_t i = 0; i < dim && !mc_cut_short(); i++)
        for (size_t j = 0; j <= i; j++, matrix++)
            *matrix = mc_fma(
                weight, mc_inner_product(&factor[mc_triangle(i)], &factor[mc_triangle(j)], j + 1),
                *matrix);
}
