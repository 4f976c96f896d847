#include "base/cholesky.h"

#include <math.h>

/* Partial sums let the additions overlap. */
double mc_sum_of_products(const double *a, const double *b, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

void mc_forward_substitute(const double *factor, double *x, size_t dim)
{
    for (size_t i = 0; i < dim; i++) {
        const double *row = factor + mc_packed_row(i);
        x[i] = row[i] > 0 ? (x[i] - mc_sum_of_products(row, x, i)) / row[i] : 0;
    }
}

void mc_back_substitute(const double *factor, double *x, size_t dim)
{
    for (size_t i = dim; i-- > 0;) {
        const double *row = factor + mc_packed_row(i);
        double solved = x[i] = row[i] > 0 ? x[i] / row[i] : 0;
        for (size_t j = 0; j < i; j++)
            x[j] -= row[j] * solved;
    }
}

size_t mc_factorise(double *matrix, size_t dim, double tolerance)
{
    size_t rank = 0;
    for (size_t i = 0; i < dim; i++) {
        double *row = matrix + mc_packed_row(i);
        mc_forward_substitute(matrix, row, i);
        double rest = row[i] - mc_sum_of_products(row, row, i);
        row[i] = rest > tolerance * row[i] ? sqrt(rest) : 0;
        rank += row[i] > 0;
    }
    return rank;
}
