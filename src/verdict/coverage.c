#include "verdict/coverage.h"

#include "base/cholesky.h"
#include "base/ordering.h"
#include "base/size.h"

#include <math.h>

enum { MOST_JOINT_DIM = 1024, DRAWS_PER_CORRELATED_DIM = 6 };

const double *mc_sketch_column(const struct mc_point *point, size_t column)
{
    return point->sketch.place + column * mc_sketch_count(point->shape);
}

/* Pushes the farthest draw outwards, the more so the farther it lies beyond the 5% tail: by half
 * for a normal tail, by orders of magnitude for Cauchy's. */
static double extrapolate(double median, double tail, double farthest, double power)
{
    double heaviness = (farthest - median) / (tail - median);
    return median + (farthest - median) * pow(isfinite(heaviness) ? fmax(heaviness, 2) : 2, power);
}

static struct mc_column_range extent_of(const struct mc_point *point, size_t column, size_t count,
                                        double power)
{
    const struct mc_summary *variable = &point->variables[column];
    const double *values = mc_sketch_column(point, column);
    double median = variable->median, low = median, high = median;
    for (size_t i = 0; i < count; i++) {
        low = values[i] < low ? values[i] : low;
        high = values[i] > high ? values[i] : high;
    }
    double least = point->sketch.least[column], most = point->sketch.most[column];
    return (struct mc_column_range){
        .column = column,
        .centre = median,
        .scale = (variable->q95 - variable->q5) / 3.29, /* the sd, were it normal */
        .usual = {median + 1.5 * (low - median), median + 1.5 * (high - median)},
        .visited = {least, most},
        .reachable = {extrapolate(median, variable->q5, least, power),
                      extrapolate(median, variable->q95, most, power)},
    };
}

static void whiten(const struct mc_coverage *coverage, const struct mc_point *point, size_t draw,
                   double *white)
{
    for (size_t i = 0; i < coverage->dim; i++) {
        const struct mc_column_range *extent = &coverage->extents[i * coverage->stride];
        white[i] = (mc_sketch_column(point, extent->column)[draw] - extent->centre) / extent->scale;
    }
    if (coverage->factor)
        mc_forward_substitute(coverage->factor, white, coverage->dim);
}

static void whiten_own_draws(struct mc_coverage *coverage)
{
    for (size_t draw = 0; draw < coverage->count; draw++)
        whiten(coverage, coverage->point, draw, coverage->white + draw * coverage->dim);
}

/* Of the second moments of the standardised draws. */
static double *factorise(struct mc_arena *arena, const struct mc_coverage *coverage)
{
    size_t dim = coverage->dim;
    double *factor = MC_NEW(arena, double, mc_packed_row(dim));
    for (size_t draw = 0; draw < coverage->count; draw++) {
        const double *values = coverage->white + draw * dim;
        for (size_t i = 0; i < dim; i++)
            for (size_t j = 0; j <= i; j++)
                factor[mc_packed_row(i) + j] += values[i] * values[j] / (double)coverage->count;
    }
    mc_factorise(factor, dim, 1e-10);
    return factor;
}

/* The squared distance to the nearest of the coverage's draws but `skip`. Stops early at one that
 * is near enough. */
static double search(const struct mc_coverage *coverage, const double *white, size_t skip,
                     double near_enough, size_t *nearest)
{
    double least = INFINITY;
    for (size_t draw = 0; draw < coverage->count && least > near_enough; draw++) {
        const double *other = coverage->white + draw * coverage->dim;
        double distance = 0;
        for (size_t i = 0; i < coverage->dim; i++)
            distance += (white[i] - other[i]) * (white[i] - other[i]);
        if (distance < least && draw != skip) {
            least = distance;
            *nearest = draw;
        }
    }
    return least;
}

bool mc_lies_apart(const struct mc_coverage *coverage, const struct mc_point *other, size_t draw,
                   double *work, size_t *nearest)
{
    whiten(coverage, other, draw, work);
    *nearest = 0;
    return search(coverage, work, SIZE_MAX, coverage->gap, nearest) > coverage->gap;
}

static void map_draws(struct mc_arena *arena, struct mc_coverage *coverage)
{
    coverage->stride = mc_divide_up(coverage->extent_count, MOST_JOINT_DIM);
    coverage->dim = mc_divide_up(coverage->extent_count, coverage->stride);
    coverage->white = MC_NEW(arena, double, coverage->count * coverage->dim);
    whiten_own_draws(coverage);
    if (coverage->dim * DRAWS_PER_CORRELATED_DIM <= coverage->count) {
        coverage->factor = factorise(arena, coverage);
        whiten_own_draws(coverage);
    }
    double widest = 1; /* in one dimension neighbours lie far closer than modes need to */
    for (size_t draw = 0, nearest; draw < coverage->count; draw++)
        widest = fmax(widest, search(coverage, coverage->white + draw * coverage->dim, draw, widest,
                                     &nearest));
    coverage->gap = 2 * widest;
}

const struct mc_coverage *mc_coverage_of(struct mc_arena *arena, const struct mc_result *result,
                                         const struct mc_point *point)
{
    struct mc_coverage *coverage = MC_NEW(arena, struct mc_coverage, 1);
    size_t count = mc_sketch_count(point->shape);
    *coverage = (struct mc_coverage){
        .point = point,
        .count = count,
        .extents = MC_NEW(arena, struct mc_column_range, result->columns),
        .lp_most = -INFINITY,
    };
    /* Among many parameters, some are bound to stray farther by chance. */
    double power = fmin(0.5, 0.2 + 0.1 * log10((double)mc_deciding_columns(point)));
    for (size_t column = 0; count && column < result->columns; column++) {
        struct mc_column_range extent = extent_of(point, column, count, power);
        bool counted = point->variables[column].reasons & MC_REASON_COUNTED;
        if (!result->derived[column] && !counted && extent.scale > 0 &&
            isfinite(point->variables[column].sd))
            coverage->extents[coverage->extent_count++] = extent;
    }
    if (!coverage->extent_count)
        return NULL;

    double *lp = mc_copy(arena, point->sketch.lp, count, sizeof *lp);
    coverage->lp_low = mc_sort_and_pick(lp, count, 0.05);
    coverage->lp_median = lp[count / 2];
    coverage->lp_high = lp[count - 1 - count / 20];
    for (size_t chain = 0; chain < point->shape->chains; chain++)
        coverage->lp_most = fmax(coverage->lp_most, point->chains[chain].most_lp);
    map_draws(arena, coverage);
    return coverage;
}
