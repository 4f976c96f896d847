#include "lanes/definite.h"

#include "base/stop.h"

mc_mask mc_definite_invert(const mc_real *matrix, mc_real *inverse, size_t dim,
                           mc_real *log_determinant)
{
    mc_mask definite = mc_packed_cholesky(matrix, inverse, dim);
    if (log_determinant)
        *log_determinant += 2 * mc_lower_log_determinant(inverse, dim);
    mc_lower_invert(inverse, inverse, dim);
    /* W' W in place, as the sum of the outer products of W's rows. */
    for (size_t k = 0; k < dim && !mc_cut_short(); k++) {
        mc_real *row = &inverse[mc_triangle(k)], *sum = inverse, last = row[k];
        for (size_t i = 0; i < k; i++) {
            mc_real weight = row[i];
            for (size_t j = 0; j <= i; j++, sum++)
                *sum = mc_fma(weight, row[j], *sum);
        }
        for (size_t j = 0; j <= k; j++)
            row[j] *= last;
    }
    return definite;
}

static mc_real trace_of_product(const mc_real *a, const mc_real *b, size_t dim)
{
    mc_real trace = 2 * mc_inner_product(a, b, mc_triangle(dim));
    for (size_t i = 0; i < dim; i++)
        trace -= a[mc_diagonal(i)] * b[mc_diagonal(i)];
    return trace;
}

/* The iteration of Denman and Beavers (1976), scaled by determinants (Higham 2008, section 6.5). */
mc_mask mc_geometric_mean(mc_real *a, mc_real *b, size_t dim, mc_mask lanes, mc_real *work)
{
    enum { MOST_ITERATIONS = 40 };
    size_t size = mc_triangle(dim);
    mc_real *a_inverse = work, *b_inverse = work + size;
    mc_mask done = {0};
    for (int iteration = 0; iteration < MOST_ITERATIONS && mc_any(lanes) && !mc_cut_short();
         iteration++) {
        mc_real log_determinant = {0};
        lanes &= mc_definite_invert(a, a_inverse, dim, &log_determinant);
        lanes &= mc_definite_invert(b, b_inverse, dim, &log_determinant);
        mc_real own = 0.5 * mc_exp(log_determinant / (-2 * (double)dim)), other = 0.25 / own;
        for (size_t i = 0; i < size; i++) {
            a[i] = mc_select(lanes, own * a[i] + other * b_inverse[i], a[i]);
            b[i] = own * b[i] + other * a_inverse[i];
        }
        /* The eigenvalues of a b fall to 1 from above. */
        done |= lanes & (trace_of_product(a, b, dim) < (double)dim * 1.002);
        lanes &= ~done;
    }
    return done;
}

mc_mask mc_bounded_geometric_mean(mc_real *a, mc_real *b, mc_real floor, size_t dim, mc_mask lanes,
                                  mc_real *work)
{
    lanes &= mc_definite_invert(a, work, dim, NULL);
    mc_add_multiple(floor * floor, work, b, mc_triangle(dim));
    return mc_geometric_mean(a, b, dim, lanes, work);
}

mc_real mc_lower_norm(const mc_real *lower, size_t dim, mc_real *work)
{
    enum { POWER_ITERATIONS = 8 };
    /* A start with no pattern that the leading direction is likely to be orthogonal to. */
    for (size_t i = 0; i < dim; i++)
        work[i] = mc_splat((double)((i + 1) * (i + 8) * 37 % 101) - 40.5);
    mc_real length = mc_sqrt(mc_inner_product(work, work, dim));
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        mc_real shrink = 1 / length;
        for (size_t i = 0; i < dim; i++)
            work[i] *= shrink;
        mc_lower_times(lower, work, work, dim);
        mc_lower_transposed_times(lower, work, work, dim);
        length = mc_sqrt(mc_inner_product(work, work, dim));
    }
    return mc_sqrt(length);
}
