#include "adapt/covariance.h"

struct mc_stages mc_stages_plan(uint64_t begin, uint64_t middle, uint64_t end, size_t dim)
{
    uint64_t first = 20 + 15 * dim, share = (end - middle) / 3;
    return (struct mc_stages){.rough = {{begin, middle}, first, 1.05},
                              .fine = {{middle, end}, share > first ? share : first, 2}};
}

struct mc_window mc_stages_window(struct mc_stages *stages, uint64_t transition)
{
    if (transition < stages->recent.begin || transition >= stages->recent.end)
        stages->recent = mc_window_at(
            transition < stages->rough.span.end ? stages->rough : stages->fine, transition);
    return stages->recent;
}

void mc_factor_of_scales(const mc_real *scales, mc_real *factor, size_t dim)
{
    mc_fill(factor, mc_triangle(dim), 0);
    for (size_t i = 0; i < dim; i++)
        factor[mc_diagonal(i)] = scales[i];
}

void mc_factor_of_pilot(const struct mc_pilot *pilot, const double *entries, mc_real *factor)
{
    for (size_t i = 0; i < pilot->shape.dim; i++)
        for (size_t j = 0; j <= i; j++)
            *factor++ = mc_splat(mc_pilot_entry(pilot, entries, i, j));
}

void mc_factor_refit(const struct mc_running_moments *moments, size_t v, mc_real stretch,
                     mc_real trust, mc_real *factor)
{
    /* A walk needs about dim^2 steps to see every direction, so the past counts for as many. */
    size_t dim = moments->dim;
    mc_real past = trust + 10 + (double)dim * (double)dim;
    mc_real *blend = &moments->squares[v * moments->size], share = 1 / (moments->count[v] + past);
    mc_add_square(factor, past * stretch * stretch, blend, dim);
    for (size_t i = 0; i < moments->size; i++)
        blend[i] *= share;
    mc_copy_where(mc_packed_cholesky(blend, blend, dim), blend, factor, moments->size);
}
