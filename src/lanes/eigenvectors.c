#include "lanes/eigenvectors.h"

#include "base/arena.h"

void mc_row_products(const mc_real *a, size_t a_count, const mc_real *b, size_t b_count, size_t dim,
                     mc_real *products)
{
    for (size_t i = 0; i < a_count; i++)
        for (size_t j = 0; j < b_count; j++)
            products[i * b_count + j] = a == b && j < i
                                            ? products[j * b_count + i]
                                            : mc_inner_product(&a[i * dim], &b[j * dim], dim);
}

void mc_combine_rows(const mc_real *weights, const mc_real *rows, size_t count, size_t dim,
                     mc_real *sum)
{
    mc_fill(sum, dim, 0);
    for (size_t i = 0; i < count; i++)
        mc_add_multiple(weights[i], &rows[i * dim], sum, dim);
}

static void rotate(mc_real cosine, mc_real sine, mc_real *a, mc_real *b, size_t stride, size_t dim)
{
    for (size_t at = 0; at < dim * stride; at += stride) {
        mc_real first = a[at];
        a[at] = cosine * first - sine * b[at];
        b[at] = sine * first + cosine * b[at];
    }
}

/* Cyclic Jacobi (Golub and Van Loan 2013, section 8.5). */
void mc_eigenvectors(mc_real *matrix, size_t dim, mc_real *values, mc_real *vectors)
{
    enum { SWEEPS = 8 };
    for (size_t at = 0; at < dim * dim; at++)
        vectors[at] = mc_splat(at % (dim + 1) == 0);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t p = 0; p < dim; p++) {
            for (size_t q = p + 1; q < dim; q++) {
                mc_real pp = matrix[p * dim + p], qq = matrix[q * dim + q];
                mc_mask turning = mc_abs(matrix[p * dim + q]) > 1e-15 * mc_sqrt(mc_abs(pp * qq));
                mc_real ratio = (qq - pp) / (2 * matrix[p * dim + q]);
                mc_real tangent = 1 / (mc_abs(ratio) + mc_sqrt(1 + ratio * ratio));
                tangent = mc_select(turning, mc_select(ratio < 0, -tangent, tangent), mc_splat(0));
                mc_real cosine = 1 / mc_sqrt(1 + tangent * tangent), sine = tangent * cosine;
                rotate(cosine, sine, &matrix[p * dim], &matrix[q * dim], 1, dim);
                rotate(cosine, sine, &matrix[p], &matrix[q], dim, dim);
                rotate(cosine, sine, &vectors[p * dim], &vectors[q * dim], 1, dim);
            }
        }
    }
    for (size_t i = 0; i < dim; i++)
        values[i] = matrix[i * dim + i];
}

/* Gram-Schmidt, twice over, since the rows may be nearly parallel. */
static void orthonormalise(mc_real *rows, size_t count, size_t dim)
{
    for (size_t i = 0; i < count; i++) {
        mc_real *row = &rows[i * dim];
        for (size_t j = 0; j < 2 * i; j++) {
            const mc_real *earlier = &rows[j % i * dim];
            mc_add_multiple(-mc_inner_product(earlier, row, dim), earlier, row, dim);
        }
        mc_scale_all(1 / mc_sqrt(mc_inner_product(row, row, dim)), row, dim);
    }
}

/* Orthogonal iteration with a Rayleigh-Ritz step (the same book, section 8.2). */
void mc_leading_eigenvectors(const mc_real *matrix, size_t dim, size_t count, mc_real *values,
                             mc_real *vectors)
{
    enum { ITERATIONS = 6 };
    MC_SCOPED_ARENA(arena);
    mc_real *basis = MC_NEW(&arena, mc_real, count * dim), *image = vectors;
    mc_real *small = MC_NEW(&arena, mc_real, count * count);
    mc_real *rotation = MC_NEW(&arena, mc_real, count * count);
    for (size_t k = 0; k < count; k++)
        mc_copy_all(&matrix[k * dim / count * dim], &image[k * dim], dim);
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        mc_copy_all(image, basis, count * dim);
        orthonormalise(basis, count, dim);
        mc_row_products(basis, count, matrix, dim, dim, image);
    }
    mc_row_products(basis, count, image, count, dim, small);
    mc_eigenvectors(small, count, values, rotation);
    for (size_t k = 0; k < count; k++)
        mc_combine_rows(&rotation[k * count], basis, count, dim, &vectors[k * dim]);
}
