#include "base/ordering.h"
#include "base/size.h"
#include "verdict/criteria.h"

#include <math.h>

bool mc_column_is_skipped(const struct mc_result *result, const struct mc_point *point,
                          size_t column)
{
    unsigned reasons = point->variables[column].reasons;
    bool may_be_constant =
        result->derived[column] || (point->facts && point->facts[column].integer);
    return !mc_column_decides(point, column) || reasons & MC_REASON_COUNTED ||
           (may_be_constant && reasons & MC_REASON_CONSTANT);
}

/* Once it has met an undefined value, the extreme is undefined. */
static bool surpasses(double value, double extreme)
{
    return !isnan(extreme) && !(value <= extreme);
}

/* Nested R-hat asks whether superchains have forgotten their starts. That means nothing unless each
 * has one start, and these differ. Starts that are not known are taken on trust. */
static bool suits_nested_rhat(const struct mc_point *point)
{
    const struct mc_point_shape *shape = point->shape;
    if (!shape->superchains)
        return false;
    size_t size = shape->chains / shape->superchains;
    bool apart = shape->start_columns == 0;
    for (size_t column = 0; column < shape->start_columns; column++) {
        const double *start = point->starts + column * shape->chains;
        for (size_t chain = 0; chain < shape->chains; chain++) {
            if (islessgreater(start[chain], start[chain - chain % size]))
                return false;
            apart |= start[chain] != start[0];
        }
    }
    return apart;
}

static void total_variables(const struct mc_result *result, const struct mc_point *point,
                            struct mc_totals *totals)
{
    double plain = -INFINITY, nested = -INFINITY, ess = INFINITY;
    size_t plain_column = 0, nested_column = 0;
    for (size_t column = 0; column < result->columns; column++) {
        const struct mc_summary *variable = &point->variables[column];
        if (mc_column_is_skipped(result, point, column))
            continue;
        if (surpasses(variable->rhat, plain)) {
            plain = variable->rhat;
            plain_column = column;
        }
        if (surpasses(variable->rhat_nested, nested)) {
            nested = variable->rhat_nested;
            nested_column = column;
        }
        if (surpasses(-variable->ess_bulk, -ess)) {
            ess = variable->ess_bulk;
            totals->ess_column = column;
        }
    }
    const struct mc_summary *lp = point->lp;
    if (lp && !(lp->reasons & MC_REASON_CONSTANT)) {
        totals->rhat_of_lp =
            totals->nested ? surpasses(lp->rhat_nested, nested) : surpasses(lp->rhat, plain);
        totals->ess_of_lp = surpasses(-lp->ess_bulk, -ess);
        plain = surpasses(lp->rhat, plain) ? lp->rhat : plain;
        nested = surpasses(lp->rhat_nested, nested) ? lp->rhat_nested : nested;
        ess = totals->ess_of_lp ? lp->ess_bulk : ess;
    }
    totals->rhat_max = plain < 0 ? NAN : plain;
    totals->rhat_nested_max = nested < 0 ? NAN : nested;
    totals->rhat = totals->nested ? totals->rhat_nested_max : totals->rhat_max;
    totals->rhat_column = totals->nested ? nested_column : plain_column;
    totals->ess_min = isinf(ess) ? NAN : ess;
}

static size_t count_columns_with(const struct mc_point *point, unsigned reasons, size_t *first)
{
    size_t count = 0;
    for (size_t column = 0; column < point->shape->columns; column++)
        if (point->variables[column].reasons & reasons && !count++)
            *first = column;
    return count;
}

/* Chains that nested R-hat compares are short, and need not each cross. */
static void total_integers(const struct mc_result *result, const struct mc_point *point,
                           struct mc_totals *totals)
{
    totals->certain = true;
    for (size_t column = mc_deciding_columns(point); column-- > 0;) {
        unsigned reasons = point->variables[column].reasons;
        if (reasons & MC_REASON_UNCHANGED && (!totals->nested || reasons & MC_REASON_CONSTANT)) {
            totals->unchanged_columns++;
            totals->unchanged_column = column;
        }
        totals->certain &= reasons & MC_REASON_AGREED ||
                           (column && result->derived[column] && reasons & MC_REASON_CONSTANT);
    }
    totals->certain &= !result->omitted_columns;
}

/* No diagnostic sees a mode that every chain misses, but a model that knows its answers does. */
static void compare_with_exact(const struct mc_exact *exact, const struct mc_point *point,
                               struct mc_totals *totals)
{
    for (size_t i = 0, end = exact && exact->mean ? mc_deciding_columns(point) : 0; i < end; i++) {
        const struct mc_summary *variable = &point->variables[i];
        double errors = fabs(variable->mean - exact->mean[i]) / variable->mcse_mean;
        bool has_error = !exact->sd || !isinf(exact->sd[i]);
        if (has_error && errors > totals->exact_error) {
            totals->exact_error = errors;
            totals->exact_column = i;
        }
    }
}

static void total_chains(const struct mc_point *point, struct mc_totals *totals)
{
    double chains = (double)point->shape->chains, log_steps = 0;
    totals->bfmi_min = NAN;
    bool any_counted = false; /* pooled files need not all record divergences */
    for (size_t chain = 0; chain < point->shape->chains; chain++)
        any_counted |= !isnan(point->chains[chain].divergences);
    for (size_t chain = 0; chain < point->shape->chains; chain++) {
        const struct mc_chain_facts *facts = &point->chains[chain];
        totals->acceptance += facts->acceptance;
        totals->evaluations += facts->evaluations;
        totals->nan_count += facts->nan_count;
        if (!any_counted || !isnan(facts->divergences)) {
            totals->transitions += facts->transitions;
            totals->divergences += facts->divergences;
        }
        totals->depth_hits += facts->depth_hits;
        totals->bfmi_min = fmin(totals->bfmi_min, facts->bfmi);
        totals->stuck_chains += mc_chain_is_stuck(facts);
        totals->abandoning_chains +=
            facts->abandoned && mc_share_matters(ldexp(1, -facts->abandoned), totals->ess_min);
        log_steps += log(facts->adapted_step_size);
    }
    totals->acceptance /= chains;
    totals->adapted_step_size = exp(log_steps / chains);
}

static double median_unvisited_mass(const struct mc_point *point)
{
    MC_SCOPED_ARENA(arena);
    double *masses = MC_NEW(&arena, double, point->shape->chains);
    for (size_t chain = 0; chain < point->shape->chains; chain++)
        masses[chain] = point->chains[chain].unvisited_mass;
    return mc_sort_and_pick(masses, point->shape->chains, 0.5);
}

/* The lowest few ESSs, rising. More would overstate their effect, as variables share chains. */
enum { RIVALS = 12 };
struct rivals {
    size_t count;
    double ess[RIVALS], se[RIVALS];
};

static struct rivals find_rivals(const struct mc_point *point)
{
    struct rivals rivals = {0};
    for (size_t column = 0, end = mc_deciding_columns(point); column < end; column++) {
        double ess = point->variables[column].ess_bulk, se = point->variables[column].ess_bulk_se;
        if (!(se > 0) || point->variables[column].reasons & MC_REASON_COUNTED ||
            (rivals.count == RIVALS && ess >= rivals.ess[RIVALS - 1]))
            continue;
        size_t at = mc_smaller(rivals.count, RIVALS - 1);
        rivals.count = at + 1;
        for (; at > 0 && rivals.ess[at - 1] > ess; at--) {
            rivals.ess[at] = rivals.ess[at - 1];
            rivals.se[at] = rivals.se[at - 1];
        }
        rivals.ess[at] = ess;
        rivals.se[at] = se;
    }
    return rivals;
}

/* Noise spreads the estimates wider than the truth: James and Stein's factor undoes that. Half of
 * it matches repeated runs best, since an ESS strays farther down than a normal value would. */
static void shrink(struct rivals *rivals)
{
    double count = (double)rivals->count, ess = 0, variance = 0, squares = 0;
    for (size_t i = 0; i < rivals->count; i++) {
        ess += rivals->ess[i] / count;
        variance += rivals->se[i] * rivals->se[i] / count;
    }
    for (size_t i = 0; i < rivals->count; i++)
        squares += (rivals->ess[i] - ess) * (rivals->ess[i] - ess);
    double noise = count > 3 ? fmin(1, (count - 3) * variance / squares) / 2 : 0;
    for (size_t i = 0; i < rivals->count; i++) {
        rivals->ess[i] += noise * (ess - rivals->ess[i]);
        rivals->se[i] += noise * (sqrt(variance) - rivals->se[i]);
    }
}

/* The least of several noisy values scatters less than each of them. This integrates its
 * distribution, taking them as independent and normal. */
static double scatter_of_least_ess(const struct mc_point *point, const struct mc_summary *least)
{
    enum { CELLS = 48 };
    struct rivals rivals = find_rivals(point);
    if (rivals.count < 2 || !(least->ess_bulk_se > 0))
        return least->ess_bulk_se;
    shrink(&rivals);
    double width = 12.0 / CELLS, above = 1, mean = 0, square = 0;
    for (int cell = 0; cell < CELLS; cell++) {
        double centre = -7 + (cell + 0.5) * width, still_above = 1;
        double edge = rivals.ess[0] + (centre + width / 2) * rivals.se[0];
        for (size_t i = 0; i < rivals.count; i++)
            still_above *= erfc((edge - rivals.ess[i]) / rivals.se[i] / M_SQRT2) / 2;
        mean += (above - still_above) * centre;
        square += (above - still_above) * centre * centre;
        above = still_above;
    }
    return rivals.se[0] * sqrt(fmax(square - mean * mean, 0));
}

struct mc_totals mc_totals_of(const struct mc_result *result, const struct mc_point *point)
{
    struct mc_totals totals = {.nested = suits_nested_rhat(point)};
    total_variables(result, point, &totals);
    totals.limited_columns = count_columns_with(
        point, MC_REASON_LOWER_LIMIT | MC_REASON_UPPER_LIMIT | MC_REASON_QUANTISED,
        &totals.limited_column);
    totals.stray_columns = count_columns_with(point, MC_REASON_STRAY_CHAIN, &totals.stray_column);
    totals.heavy_columns = count_columns_with(point, MC_REASON_HEAVY_TAIL, &totals.heavy_column);
    total_integers(result, point, &totals);
    compare_with_exact(result->exact, point, &totals);
    total_chains(point, &totals);
    totals.unvisited_mass = median_unvisited_mass(point);
    const struct mc_sampler *sampler = mc_sampler_of(result);
    if (sampler && (sampler->chains_missing_modes || sampler->objection)) {
        MC_SCOPED_ARENA(arena);
        struct mc_findings findings = mc_findings_of(&arena, point);
        totals.objection = sampler->objection && sampler->objection(&findings, totals.ess_min);
        if (sampler->chains_missing_modes)
            totals.chains_missing_modes = sampler->chains_missing_modes(&findings, totals.ess_min);
    }
    size_t by_chains = totals.nested ? 0 : MC_LEAST_ESS_PER_CHAIN * point->shape->chains;
    totals.ess_needed = (double)mc_larger(MC_LEAST_ESS, by_chains);
    totals.ess_per_eval = totals.ess_per_eval_se = NAN;
    if (totals.evaluations > 0 && !isnan(totals.ess_min)) {
        const struct mc_summary *least =
            totals.ess_of_lp ? point->lp : &point->variables[totals.ess_column];
        totals.ess_per_eval = totals.ess_min / totals.evaluations;
        totals.ess_per_eval_se =
            (totals.ess_of_lp ? least->ess_bulk_se : scatter_of_least_ess(point, least)) /
            totals.evaluations;
    }
    return totals;
}
