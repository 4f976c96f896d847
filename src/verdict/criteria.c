#include "verdict/criteria.h"

#include "base/ordering.h"
#include "base/text.h"
#include "verdict/contradiction.h"
#include "verdict/origin.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* Up to this many step sizes, each is compared with every other. */
enum { ALL_PAIRS = 32, SAMPLED_OTHERS = 8 };
/* Past this ESS for each stored draw, a better step size has little room to show itself. */
#define FLAT_SHARE 0.7
/* Chance alone does not put a mean this many standard errors from the truth. */
#define BEYOND_CHANCE 6
/* Nor does it keep most chains from a region in which each should have so many effective draws. */
#define MISSED_VISITS 10

static bool diverges_too_often(const struct mc_totals *totals)
{
    double limit = totals->heavy_columns ? 0 : MC_DIVERGENCE_LIMIT;
    return totals->divergences > 0 && totals->divergences >= limit * totals->transitions;
}

static unsigned own_failures(const struct mc_totals *totals)
{
    if (totals->certain)
        return 0;
    return (totals->unchanged_columns ? MC_FAILS_UNCHANGED : 0) |
           (totals->limited_columns ? MC_FAILS_FLOAT_LIMIT : 0) |
           (totals->stuck_chains ? MC_FAILS_STUCK : 0) |
           (diverges_too_often(totals) ? MC_FAILS_DIVERGED : 0) |
           (isnan(totals->rhat) || isnan(totals->ess_min) ? MC_FAILS_UNDEFINED : 0) |
           (totals->rhat >= MC_RHAT_LIMIT ? MC_FAILS_RHAT : 0) |
           (totals->ess_min < totals->ess_needed ? MC_FAILS_ESS : 0) |
           (totals->chains_missing_modes ? MC_FAILS_MISSED_MODE : 0) |
           (totals->stray_columns ? MC_FAILS_STRAY_CHAIN : 0);
}

/* These tests rest on the ESS, which means nothing until the chains have mixed. */
static unsigned failures_of_mixed_chains(const struct mc_point *point)
{
    const struct mc_totals *totals = &point->totals;
    double visits_due = totals->unvisited_mass * totals->ess_min / (double)point->shape->chains;
    return (!totals->nested && visits_due > MISSED_VISITS ? MC_FAILS_UNVISITED : 0) |
           (!totals->nested && totals->abandoning_chains ? MC_FAILS_ABANDONED_MODE : 0) |
           (totals->objection ? MC_FAILS_OWN_TEST : 0) |
           (totals->exact_error > BEYOND_CHANCE ? MC_FAILS_EXACT_MEAN : 0);
}

/* Without counts of evaluations, draws stand for them. Without an ESS, R-hat must do. */
static double efficiency(const struct mc_point *point)
{
    if (isnan(point->totals.ess_min))
        return -point->totals.rhat;
    if (!isnan(point->totals.evaluations))
        return point->totals.ess_per_eval;
    return point->totals.ess_min / (double)(point->shape->chains * point->shape->draws);
}

/* Smaller is better: the converged, then those that only need longer, then the rest. */
static double standing(const struct mc_point *point)
{
    double stuck = (double)point->totals.stuck_chains / (double)point->shape->chains;
    if (mc_converged(point))
        return 0;
    if (stuck > 0.1)
        return 4 + stuck;
    if (point->failures & MC_FAILS_UNDEFINED)
        return 3;
    return point->failures & (MC_FAILS_DIVERGED | MC_FAILS_EXACT_MEAN) ? 2 : 1;
}

/* Indices of the points that are to be shown, best first. */
static size_t rank_points(struct mc_arena *arena, const struct mc_result *result, size_t *ranking)
{
    struct mc_keyed *by_efficiency = MC_NEW(arena, struct mc_keyed, result->point_count);
    struct mc_keyed *by_standing = MC_NEW(arena, struct mc_keyed, result->point_count);
    size_t count = 0;
    for (size_t p = 0; p < result->point_count; p++)
        if (!result->points[p].sketch_only)
            by_efficiency[count++] = (struct mc_keyed){-efficiency(&result->points[p]), p};
    mc_sort_keyed(by_efficiency, count);
    for (size_t i = 0; i < count; i++)
        by_standing[i] = (struct mc_keyed){standing(&result->points[by_efficiency[i].index]), i};
    mc_sort_keyed(by_standing, count);
    for (size_t i = 0; i < count; i++)
        ranking[i] = by_efficiency[by_standing[i].index].index;
    return count;
}

/* Chains that disagree among themselves cover no one region, and have failed already. */
static bool has_coverage(const struct mc_point *point)
{
    return point->totals.rhat < 1.1 && point->totals.ess_min >= 100;
}

bool mc_agrees_on_a_part(const struct mc_point *point)
{
    unsigned failures = point->failures | failures_of_mixed_chains(point);
    return has_coverage(point) &&
           failures & (MC_FAILS_UNVISITED | MC_FAILS_ABANDONED_MODE | MC_FAILS_LOST_MODE);
}

struct search {
    struct mc_result *result;
    size_t proven_count;
    size_t proven[ALL_PAIRS]; /* points that are known to cover much: compared first, and always */
};

static void remember(struct search *search, size_t other)
{
    if (search->proven_count < ALL_PAIRS)
        search->proven[search->proven_count++] = other;
}

static bool is_contradicted(struct search *search, struct mc_point *point, size_t stride)
{
    const struct mc_result *result = search->result;
    MC_SCOPED_ARENA(arena);
    const struct mc_coverage *coverage =
        has_coverage(point) ? mc_coverage_of(&arena, result, point) : NULL;
    if (!coverage)
        return false;
    for (size_t i = 0; i < search->proven_count; i++)
        if (mc_contradicts(&result->points[search->proven[i]], coverage, &point->contradiction))
            return true;
    for (size_t p = stride / 2; p < result->point_count; p += stride) {
        const struct mc_point *other = &result->points[p];
        if (other != point && (stride == 1 || mc_may_contradict(other, coverage)) &&
            mc_contradicts(other, coverage, &point->contradiction)) {
            remember(search, p);
            return true;
        }
    }
    return false;
}

/* The best is the first in the ranking that nothing contradicts, and it has faced every other step
 * size. In a fine grid the rest face it, those that contradicted its betters, and a sample. */
static size_t choose_best(struct mc_result *result, const size_t *ranking, size_t count)
{
    struct search search = {.result = result};
    size_t best = SIZE_MAX, points = result->point_count;
    size_t later_stride = points <= ALL_PAIRS ? 1 : points / SAMPLED_OTHERS;
    for (size_t i = 0; i < count && points > 1; i++) {
        struct mc_point *point = &result->points[ranking[i]];
        bool searching = best == SIZE_MAX && standing(point) < 3;
        if (!searching && point->failures & ~MC_FAILS_EXACT_MEAN)
            continue;
        if (is_contradicted(&search, point, searching ? 1 : later_stride)) {
            point->failures |= MC_FAILS_CONTRADICTED;
        } else if (searching) {
            best = ranking[i];
            remember(&search, best);
        }
    }
    return best == SIZE_MAX ? ranking[0] : best;
}

bool mc_is_as_efficient(const struct mc_point *point, const struct mc_point *best)
{
    double error = hypot(best->totals.ess_per_eval_se, point->totals.ess_per_eval_se);
    return point == best || best->totals.ess_per_eval - point->totals.ess_per_eval <= 2 * error;
}

static void find_equally_good(struct mc_result *result)
{
    result->good_from = result->good_to = NAN;
    for (size_t p = 0; p < result->point_count; p++) {
        const struct mc_point *point = &result->points[p];
        if (mc_converged(point) && mc_is_as_efficient(point, result->best)) {
            result->good_from = fmin(result->good_from, point->shape->step_size);
            result->good_to = fmax(result->good_to, point->shape->step_size);
        }
    }
}

static double two_digits(double value)
{
    struct mc_short_text decimal;
    snprintf(decimal.text, sizeof decimal.text, "%.1e", value);
    return strtod(decimal.text, NULL);
}

/* An acceptance rate near 0 or 1 says that the optimum is far off. If the whole grid has one, which
 * of its step sizes is best is chance. */
static void suggest_grid(struct mc_result *result)
{
    const struct mc_point *first = result->points, *last = first + result->point_count - 1;
    const struct mc_point *best = mc_converged(result->best)                     ? result->best
                                  : first->totals.acceptance < MC_LOW_ACCEPTANCE ? first
                                  : last->totals.acceptance > MC_HIGH_ACCEPTANCE ? last
                                                                                 : result->best;
    bool lowest = best == first, highest = best == last;
    double step = best->shape->step_size, acceptance = best->totals.acceptance;
    if (!lowest && !highest)
        return;
    if (lowest && acceptance < 1e-3) {
        result->next_from = two_digits(step / (acceptance > 0 ? 1e3 : 1e6));
        result->next_to = two_digits(step / 2);
    } else if (highest && acceptance > 0.99) {
        result->next_from = two_digits(step * 2);
        result->next_to = two_digits(step * fmax(1e3, 3 / fmax(1 - acceptance, 1e-6)));
    } else {
        result->next_from = two_digits(step / (!lowest ? 2 : acceptance < 0.05 ? 30 : 10));
        result->next_to = two_digits(step * (!highest ? 2 : acceptance > 0.9 ? 30 : 10));
    }
}

static bool is_flattened(const struct mc_point *best)
{
    const struct mc_point_shape *shape = best->shape;
    return shape->thin > 1 && !isnan(shape->step_size) &&
           best->totals.ess_min > FLAT_SHARE * (double)(shape->chains * shape->draws);
}

void mc_judge(struct mc_result *result)
{
    MC_SCOPED_ARENA(arena);
    for (size_t p = 0; p < result->point_count; p++) {
        struct mc_point *point = &result->points[p];
        point->totals = mc_totals_of(result, point);
        point->failures = own_failures(&point->totals) | mc_origin_failures(result, point);
        point->failures |= point->dropped_mode.found ? MC_FAILS_DROPPED_MODE : 0;
        if (!point->failures)
            point->failures = failures_of_mixed_chains(point);
        if (point->chains->lost_modes)
            point->failures |= MC_FAILS_LOST_MODE;
    }
    size_t *ranking = MC_NEW(&arena, size_t, result->point_count);
    size_t shown = rank_points(&arena, result, ranking);
    size_t best = choose_best(result, ranking, shown), kept = 0;

    for (size_t p = 0; p < result->point_count; p++) {
        if (p == best)
            result->best = &result->points[kept];
        if (!result->points[p].sketch_only)
            result->points[kept++] = result->points[p];
    }
    bool whole = kept == result->point_count;
    result->point_count = kept;
    result->picked = !whole && kept == 1;
    find_equally_good(result);
    result->next_from = result->next_to = NAN;
    result->flattened = is_flattened(result->best);
    if (whole && !result->flattened && !result->unfinished)
        suggest_grid(result);
}

void mc_keep_only(struct mc_result *result, struct mc_point *point)
{
    if (point != result->best) {
        result->picked = true;
        result->flattened = false;
        result->good_from = result->good_to = result->next_from = result->next_to = NAN;
    }
    result->best = result->points = point;
    result->point_count = 1;
}
