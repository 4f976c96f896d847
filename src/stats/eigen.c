#include "stats/eigen.h"

#include "base/arena.h"

#include <math.h>
#include <string.h>

/* Partial sums let the additions overlap. */
static double dot(const double *a, const double *b, size_t n)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= n; i += 4)
        for (size_t k = 0; k < 4; k++)
            sums[k] += a[i + k] * b[i + k];
    for (; i < n; i++)
        sums[0] += a[i] * b[i];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

static void add_multiple(double factor, const double *x, double *into, size_t n)
{
    for (size_t i = 0; i < n; i++)
        into[i] += factor * x[i];
}

static void solve_rows(const double *factor, size_t n, size_t rows, double *x)
{
    for (size_t i = 0; i < rows; i++) {
        const double *row = factor + i * n;
        x[i] = row[i] > 0 ? (x[i] - dot(row, x, i)) / row[i] : 0;
    }
}

void mc_whiten(const double *factor, size_t n, double *x)
{
    solve_rows(factor, n, n, x);
}

size_t mc_factor_covariance(double *matrix, size_t n, double tolerance)
{
    size_t rank = 0;
    for (size_t i = 0; i < n; i++) {
        double *row = matrix + i * n;
        solve_rows(matrix, n, i, row);
        double rest = row[i] - dot(row, row, i);
        row[i] = rest > tolerance * row[i] ? sqrt(rest) : 0;
        rank += row[i] > 0;
    }
    return rank;
}

/* into = L⁻¹ B L⁻ᵀ x. Spoils x. */
static void apply(const double *factor, const double *b, size_t n, double *x, double *into)
{
    for (size_t i = n; i-- > 0;) {
        const double *row = factor + i * n;
        x[i] = row[i] > 0 ? x[i] / row[i] : 0;
        add_multiple(-x[i], row, x, i);
    }
    for (size_t i = 0; i < n; i++) {
        into[i] = dot(b + i * n, x, i + 1);
        add_multiple(x[i], b + i * n, into, i);
    }
    mc_whiten(factor, n, into);
}

/* Of a tridiagonal matrix, by bisection on the signs of Sturm's sequence. */
static double largest_of_tridiagonal(const double *diagonal, const double *beside, size_t n)
{
    double low = 0, high = 0;
    for (size_t i = 0; i < n; i++)
        high = fmax(high, diagonal[i] + beside[i] + (i ? beside[i - 1] : 0));
    for (int halving = 0; halving < 60; halving++) {
        double middle = (low + high) / 2, pivot = middle - diagonal[0];
        for (size_t i = 1; i < n && pivot > 0; i++)
            pivot = middle - diagonal[i] - beside[i - 1] * beside[i - 1] / pivot;
        *(pivot > 0 ? &high : &low) = middle;
    }
    return high;
}

/* Lanczos's method, with each new vector made orthogonal to all earlier ones, twice. */
double mc_largest_eigenvalue(const double *factor, const double *b, size_t n)
{
    enum { SETTLED_STEPS = 8 };
    MC_SCOPED_ARENA(arena);
    double *basis = mc_buffer(&arena, (n + 1) * n, sizeof *basis), *x = MC_NEW(&arena, double, n);
    double *diagonal = MC_NEW(&arena, double, n), *beside = MC_NEW(&arena, double, n);
    for (size_t i = 0; i < n; i++)
        basis[i] = 0.5 + fmod((double)(i + 1) * (double)(i + 1) * M_SQRT1_2, 1);
    double largest = 0, length = sqrt(dot(basis, basis, n));
    for (size_t k = 0, settled = 0; k < n && settled < SETTLED_STEPS && length > 1e-14 * largest;
         k++) {
        double *vector = basis + k * n, *next = vector + n;
        for (size_t i = 0; i < n; i++)
            x[i] = vector[i] /= length;
        apply(factor, b, n, x, next);
        diagonal[k] = dot(vector, next, n);
        for (size_t j = 0; j < 2 * (k + 1); j++) {
            const double *earlier = basis + j % (k + 1) * n;
            add_multiple(-dot(earlier, next, n), earlier, next, n);
        }
        beside[k] = length = sqrt(dot(next, next, n));
        double found = largest_of_tridiagonal(diagonal, beside, k + 1);
        settled = found - largest <= 1e-14 * found ? settled + 1 : 0;
        largest = found;
    }
    return largest;
}
