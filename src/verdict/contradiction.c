/* Each draw in the other step size's sketch is tested in three ways: by each parameter against all
 * of the coverage's draws, by its joint distance from the coverage's sketch, and by its density. A
 * draw counts only if its chain did not simply start out there, or has long forgotten that it did.
 */
#include "verdict/contradiction.h"

#include "base/ordering.h"

#include <math.h>

/* Chance puts some draws apart from a sketch, so their share must pass this. */
#define LEAST_SHARE 0.05
/* A smaller region beyond all draws counts if so many effective draws should have fallen in it. */
#define EXPECTED_VISITS 50
/* A density is comparable down to this far, in lp, below the coverage's own 5% point. */
#define LP_ALLOWANCE 3.0

enum location {
    INSIDE,  /* or on its way in from its start */
    FRINGE,  /* apart from the sketch, but perhaps visited now and then */
    APART,   /* apart from the sketch, with no sign of such visits */
    OUTSIDE, /* certainly never visited */
};

struct comparison {
    const struct mc_coverage *coverage;
    const struct mc_point *other;
    double *work;
};

/* Where the chain came from in one column; NaN if that no longer matters. */
static double origin(const struct mc_point *other, size_t column, size_t chain)
{
    size_t at = column * other->shape->sketch_chains + chain;
    if (other->sketch.settled[at])
        return NAN;
    double first = mc_sketch_column(other, column)[chain * other->shape->sketch_draws];
    return isnan(other->sketch.start[at]) ? first : other->sketch.start[at];
}

static bool holds(struct mc_interval interval, double value)
{
    return value >= interval.low && value <= interval.high;
}

static bool went_out_of_reach(const struct mc_column_range *extent, double value, double from)
{
    if (value > extent->reachable.high)
        return isnan(from) || value > from + extent->scale;
    return value < extent->reachable.low && (isnan(from) || value < from - extent->scale);
}

/* Along the line from the coverage's nearest draw to this one, was the start less than halfway? */
static bool went_apart(const struct comparison *comparison, size_t draw, size_t nearest)
{
    const struct mc_coverage *coverage = comparison->coverage;
    size_t chain = draw / comparison->other->shape->sketch_draws;
    double length = 0, head_start = 0;
    for (size_t i = 0; i < coverage->extent_count; i++) {
        const struct mc_column_range *extent = &coverage->extents[i];
        double home = mc_sketch_column(coverage->point, extent->column)[nearest];
        double way =
            (mc_sketch_column(comparison->other, extent->column)[draw] - home) / extent->scale;
        double from = origin(comparison->other, extent->column, chain);
        length += way * way;
        head_start += isnan(from) ? 0 : way * (from - home) / extent->scale;
    }
    return head_start < length / 2;
}

static enum location locate(const struct comparison *comparison, size_t draw)
{
    const struct mc_coverage *coverage = comparison->coverage;
    const struct mc_point *other = comparison->other;
    size_t chain = draw / other->shape->sketch_draws, nearest;
    bool usual = true, visited = true, settled = true;
    for (size_t i = 0; i < coverage->extent_count; i++) {
        const struct mc_column_range *extent = &coverage->extents[i];
        double value = mc_sketch_column(other, extent->column)[draw];
        double from = origin(other, extent->column, chain);
        if (went_out_of_reach(extent, value, from))
            return OUTSIDE;
        usual &= holds(extent->usual, value);
        visited &= holds(extent->visited, value);
        settled &= !!isnan(from);
    }
    /* A spike within the bulk shows only in the density. But a slow chain that starts at the peak
     * of a wide target is also far above all usual draws. */
    bool climbed = settled || other->sketch.first_lp[chain] <= coverage->lp_high;
    double lp_margin = 1 + (coverage->lp_most - coverage->lp_median) / 2;
    if (climbed && other->sketch.lp[draw] > coverage->lp_most + lp_margin)
        return OUTSIDE;
    if (!mc_lies_apart(coverage, other, draw, comparison->work, &nearest) ||
        !went_apart(comparison, draw, nearest))
        return INSIDE;
    return visited && !usual ? FRINGE : APART;
}

/* Half the mean square of the jumps between successive counted draws of a chain. Unlike a variance
 * it is not inflated when chains sit in different places. */
static double local_variance(const struct mc_point *point, size_t column, const bool *counted)
{
    const double *values = mc_sketch_column(point, column);
    size_t draws = point->shape->sketch_draws;
    double sum = 0, pairs = 0;
    for (size_t chain = 0; chain < point->shape->sketch_chains; chain++) {
        double last = NAN;
        for (size_t draw = chain * draws; draw < (chain + 1) * draws; draw++) {
            if (counted && !counted[draw])
                continue;
            if (!isnan(last)) {
                sum += (values[draw] - last) * (values[draw] - last);
                pairs++;
            }
            last = values[draw];
        }
    }
    return sum / (2 * pairs);
}

static double median_where(struct mc_arena *arena, const double *values, const bool *counted,
                           size_t count)
{
    double *chosen = MC_NEW(arena, double, count);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        if (counted[i])
            chosen[size++] = values[i];
    return mc_sort_and_pick(chosen, size, 0.5);
}

/* Density times volume, relative to the coverage's: a wide mode is thin, yet may hold most mass.
 */
static double relative_mass(struct mc_arena *arena, const struct comparison *comparison,
                            const bool *away, size_t count)
{
    const struct mc_coverage *coverage = comparison->coverage;
    double log_mass =
        median_where(arena, comparison->other->sketch.lp, away, count) - coverage->lp_median;
    for (size_t i = 0; i < coverage->extent_count; i++) {
        size_t column = coverage->extents[i].column;
        log_mass += log(local_variance(comparison->other, column, away) /
                        local_variance(coverage->point, column, NULL)) /
                    2;
    }
    return exp(log_mass);
}

static struct mc_contradiction describe(struct mc_arena *arena, const struct comparison *comparison,
                                        const bool *counted, size_t count, double share)
{
    struct mc_contradiction found = {comparison->other->shape->step_size, share, 0, NAN};
    double farthest = -1;
    for (size_t i = 0; i < comparison->coverage->extent_count; i += comparison->coverage->stride) {
        const struct mc_column_range *extent = &comparison->coverage->extents[i];
        double value = median_where(arena, mc_sketch_column(comparison->other, extent->column),
                                    counted, count);
        if (fabs(value - extent->centre) / extent->scale > farthest) {
            farthest = fabs(value - extent->centre) / extent->scale;
            found.column = extent->column;
            found.value = value;
        }
    }
    return found;
}

/* Each step size has its angles about its own means, so the other's are taken about the coverage's.
 */
static const struct mc_point *aligned(struct mc_arena *arena, const struct mc_point *other,
                                      const struct mc_coverage *coverage)
{
    if (!mc_has_angles(coverage->point))
        return other;
    size_t count = mc_sketch_count(other->shape), chains = other->shape->sketch_chains,
           columns = other->shape->columns;
    struct mc_point *copy = mc_copy(arena, other, 1, sizeof *other);
    double *place = copy->sketch.place = MC_NEW(arena, double, columns *count);
    double *start = copy->sketch.start = MC_NEW(arena, double, columns *chains);
    for (size_t i = 0; i < columns * count; i++)
        place[i] = mc_near_centre(coverage->point->facts[i / count].circle, other->sketch.place[i]);
    for (size_t i = 0; i < columns * chains; i++)
        start[i] =
            mc_near_centre(coverage->point->facts[i / chains].circle, other->sketch.start[i]);
    return copy;
}

bool mc_may_contradict(const struct mc_point *other, const struct mc_coverage *coverage)
{
    enum { STRIDE = 11 };
    MC_SCOPED_ARENA(arena);
    other = aligned(&arena, other, coverage);
    struct comparison comparison = {coverage, other, MC_NEW(&arena, double, coverage->dim)};
    size_t count = mc_sketch_count(other->shape);
    for (size_t draw = 0; draw < count; draw += STRIDE)
        if (locate(&comparison, draw) != INSIDE)
            return true;
    return false;
}

/* Whether over `least_share` of the draws lie at least as far out as `nearest`, with a density or a
 * mass that matters. */
static bool finds_region(struct mc_arena *arena, const struct comparison *comparison,
                         const enum location *where, enum location nearest, double least_share,
                         struct mc_contradiction *found)
{
    const struct mc_point *other = comparison->other;
    size_t count = mc_sketch_count(other->shape), away_count = 0, dense_count = 0;
    bool *away = MC_NEW(arena, bool, count), *dense = MC_NEW(arena, bool, count);
    for (size_t draw = 0; draw < count; draw++) {
        double above_low = other->sketch.lp[draw] - comparison->coverage->lp_low;
        away[draw] = where[draw] >= nearest;
        dense[draw] = where[draw] == OUTSIDE ? above_low >= -LP_ALLOWANCE
                                             : away[draw] && where[draw] == APART && above_low >= 0;
        away_count += away[draw];
        dense_count += dense[draw];
    }
    double few = fmax(least_share * (double)count, 1);
    bool is_dense = (double)dense_count > few;
    if (!is_dense &&
        !((double)away_count > few && relative_mass(arena, comparison, away, count) >= least_share))
        return false;
    *found = describe(arena, comparison, is_dense ? dense : away, count,
                      (double)(is_dense ? dense_count : away_count) / (double)count);
    return true;
}

bool mc_contradicts(const struct mc_point *other, const struct mc_coverage *coverage,
                    struct mc_contradiction *found)
{
    MC_SCOPED_ARENA(arena);
    other = aligned(&arena, other, coverage);
    struct comparison comparison = {coverage, other, MC_NEW(&arena, double, coverage->dim)};
    size_t count = mc_sketch_count(other->shape);
    enum location *where = MC_NEW(&arena, enum location, count);
    for (size_t draw = 0; draw < count; draw++)
        where[draw] = locate(&comparison, draw);
    return finds_region(&arena, &comparison, where, FRINGE, LEAST_SHARE, found) ||
           finds_region(&arena, &comparison, where, OUTSIDE,
                        EXPECTED_VISITS / coverage->point->totals.ess_min, found);
}
