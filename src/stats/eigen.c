#include "stats/eigen.h"

#include "base/arena.h"
#include "base/cholesky.h"

#include <math.h>

static void add_multiple(double factor, const double *x, double *into, size_t n)
{
    for (size_t i = 0; i < n; i++)
        into[i] += factor * x[i];
}

/* into = L⁻¹ B L⁻ᵀ x. Spoils x. */
static void apply(const double *factor, const double *b, size_t n, double *x, double *into)
{
    mc_back_substitute(factor, x, n);
    for (size_t i = 0; i < n; i++) {
        into[i] = mc_sum_of_products(b + mc_packed_row(i), x, i + 1);
        add_multiple(x[i], b + mc_packed_row(i), into, i);
    }
    mc_forward_substitute(factor, into, n);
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
    double largest = 0, length = sqrt(mc_sum_of_products(basis, basis, n));
    for (size_t k = 0, settled = 0; k < n && settled < SETTLED_STEPS && length > 1e-14 * largest;
         k++) {
        double *vector = basis + k * n, *next = vector + n;
        for (size_t i = 0; i < n; i++)
            x[i] = vector[i] /= length;
        apply(factor, b, n, x, next);
        diagonal[k] = mc_sum_of_products(vector, next, n);
        for (size_t j = 0; j < 2 * (k + 1); j++) {
            const double *earlier = basis + j % (k + 1) * n;
            add_multiple(-mc_sum_of_products(earlier, next, n), earlier, next, n);
        }
        beside[k] = length = sqrt(mc_sum_of_products(next, next, n));
        double found = largest_of_tridiagonal(diagonal, beside, k + 1);
        settled = found - largest <= 1e-14 * found ? settled + 1 : 0;
        largest = found;
    }
    return largest;
}
