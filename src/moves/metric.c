#include "moves/metric.h"

static const mc_real *direction_of(const struct mc_metric_factor *metric, size_t v, size_t k)
{
    return &metric->directions[(v * MC_MOST_DIRECTIONS + k) * metric->dim];
}

/* Lanes without this direction keep their values, even infinite ones. */
static void stretch_along(const struct mc_metric_factor *metric, size_t v, size_t k, mc_real factor,
                          mc_real *x)
{
    const mc_real *direction = direction_of(metric, v, k);
    mc_real change = (factor - 1) * mc_inner_product(direction, x, metric->dim);
    mc_add_multiple(mc_select(factor == 1, mc_splat(0), change), direction, x, metric->dim);
}

void mc_metric_widen(const struct mc_metric_factor *metric, size_t v, mc_real *x)
{
    for (size_t k = 0, rank = mc_metric_rank(metric, v); k < rank; k++)
        stretch_along(metric, v, k, mc_metric_width(metric, v, k), x);
}

void mc_metric_narrow(const struct mc_metric_factor *metric, size_t v, mc_real *x)
{
    for (size_t k = mc_metric_rank(metric, v); k-- > 0;)
        stretch_along(metric, v, k, 1 / mc_metric_width(metric, v, k), x);
}

void mc_metric_row_lengths(const struct mc_metric_factor *metric, size_t v, mc_real *lengths)
{
    size_t dim = metric->dim;
    mc_fill(lengths, dim, 1);
    for (size_t k = 0, rank = mc_metric_rank(metric, v); k < rank; k++) {
        const mc_real *direction = direction_of(metric, v, k);
        mc_real width = mc_metric_width(metric, v, k);
        for (size_t i = 0; i < dim; i++)
            lengths[i] += (width * width - 1) * direction[i] * direction[i];
    }
    for (size_t i = 0; i < dim; i++)
        lengths[i] = metric->scale[v * dim + i] * mc_sqrt(mc_max(lengths[i], mc_splat(0)));
}
