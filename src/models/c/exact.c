/* Tabulates what a model knows about its own posterior. */
#include "models/c/bound.h"

#include <math.h>

/* Larger models get only their means and sds. */
enum { MOST_FOR_TABLES = 1000, GRID_POINTS = 257 };

/* By bisection, from a bracket that is widened around zero. */
static double quantile(const struct mc_bound_model *bound, int column, double probability)
{
    double (*cdf)(const struct data *, int, double) = bound->answers.cdf;
    const struct data *d = bound->binding.data;
    double low = -1, high = 1;
    while (isfinite(low) && cdf(d, column, low) > probability)
        low *= 2;
    while (isfinite(high) && cdf(d, column, high) < probability)
        high *= 2;
    for (;;) {
        double middle = low / 2 + high / 2;
        if (!isfinite(middle))
            return NAN;
        double below = cdf(d, column, middle);
        if (isnan(below))
            return NAN;
        if (fabs(below - probability) < 1e-15 || middle <= low || middle >= high)
            return middle;
        *(below < probability ? &low : &high) = middle;
    }
}

static const double *quantiles(struct mc_arena *arena, const struct mc_bound_model *bound,
                               double probability)
{
    double *values = MC_NEW(arena, double, bound->model.columns);
    for (size_t i = 0; i < bound->model.columns; i++)
        values[i] = quantile(bound, (int)i, probability);
    return values;
}

static void add_grids(struct mc_arena *arena, const struct mc_bound_model *bound,
                      struct mc_exact *exact)
{
    size_t columns = bound->model.columns;
    double *grid = MC_NEW(arena, double, columns *GRID_POINTS);
    double *density = MC_NEW(arena, double, columns *GRID_POINTS);
    for (size_t i = 0, at = 0; i < columns; i++) {
        /* A heavy tail must not leave the bulk with few points. */
        double reach = 1.5 * (exact->q95[i] - exact->q5[i]);
        double low = fmax(quantile(bound, (int)i, 1e-4), exact->q5[i] - reach);
        double high = fmin(quantile(bound, (int)i, 1 - 1e-4), exact->q95[i] + reach);
        for (int j = 0; j < GRID_POINTS; j++, at++) {
            grid[at] = low + (high - low) * j / (GRID_POINTS - 1);
            density[at] = bound->answers.density(bound->binding.data, (int)i, grid[at]);
        }
    }
    exact->grid_points = GRID_POINTS;
    exact->grid = grid;
    exact->density = density;
}

static void add_moments(struct mc_arena *arena, const struct mc_bound_model *bound,
                        struct mc_exact *exact)
{
    size_t n = bound->model.columns;
    const struct data *d = bound->binding.data;
    double *mean = MC_NEW(arena, double, n), *sd = MC_NEW(arena, double, n);
    double *covariance = n <= MOST_FOR_TABLES ? MC_NEW(arena, double, n *n) : NULL;
    for (size_t i = 0; i < n; i++) {
        mean[i] = bound->answers.mean(d, (int)i);
        sd[i] = sqrt(bound->answers.covariance(d, (int)i, (int)i));
        for (size_t j = 0; covariance && j <= i; j++)
            covariance[i * n + j] = covariance[j * n + i] =
                bound->answers.covariance(d, (int)i, (int)j);
    }
    exact->mean = mean;
    exact->sd = sd;
    exact->covariance = covariance;
}

const struct mc_exact *mc_bound_exact(struct mc_arena *arena, const struct mc_model *model)
{
    const struct mc_bound_model *bound = mc_bound(model);
    const struct mc_answers *answers = &bound->answers;
    if (!answers->mean || !answers->covariance)
        return NULL;
    struct mc_exact *exact = MC_NEW(arena, struct mc_exact, 1);
    add_moments(arena, bound, exact);
    if (answers->cdf && model->columns <= MOST_FOR_TABLES) {
        exact->q5 = quantiles(arena, bound, 0.05);
        exact->median = quantiles(arena, bound, 0.5);
        exact->q95 = quantiles(arena, bound, 0.95);
        if (answers->density)
            add_grids(arena, bound, exact);
    }
    exact->modes = (size_t)answers->modes;
    exact->mode_weight = answers->mode_weight;
    exact->mode_mean = answers->mode_mean;
    exact->mode_sd = answers->mode_sd;
    return exact;
}
