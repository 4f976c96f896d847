#include "report/html/focus.h"

#include "base/ordering.h"
#include "base/size.h"
#include "reduce/circular.h"
#include "reduce/tables.h"
#include "report/html/labels.h"
#include "report/html/scale.h"
#include "verdict/criteria.h"

#include <stdlib.h>

/* Shares of the best efficiency: what makes a telling picture, and what deserves "too". */
#define TELLING 0.2
#define WORSE 0.7

static double merit(const struct mc_point *point)
{
    const struct mc_totals *totals = &point->totals;
    return isnan(totals->ess_per_eval) ? totals->ess_min : totals->ess_per_eval;
}

static bool falls_short(const struct mc_point *point, const struct mc_point *best, double share)
{
    return !(merit(point) > share * merit(best));
}

/* The nearest that is clearly worse, or else the farthest. */
static size_t telling_neighbour(const struct mc_point **kept, size_t best, size_t farthest)
{
    size_t at = best;
    while (at != farthest && (at == best || !falls_short(kept[at], kept[best], TELLING)))
        at = at < farthest ? at + 1 : at - 1;
    return at;
}

static const char *title_of(struct mc_arena *arena, const struct mc_result *result,
                            const struct mc_point *point)
{
    const struct mc_point *best = result->best;
    if (isnan(point->shape->step_size))
        return NULL;
    const char *title = mc_sprintf(arena, "step size %s", mc_step_text(point).text);
    if (result->point_count == 1)
        return title;
    if (point == best)
        return mc_sprintf(arena, "%s: %s", title, mc_converged(best) ? "best" : "provisional");
    bool worse =
        falls_short(point, best, WORSE) ||
        (!mc_converged(point) && !(point->totals.ess_min > WORSE * best->totals.ess_min)) ||
        point->failures & ~best->failures &
            (MC_FAILS_STUCK | MC_FAILS_CONTRADICTED | MC_FAILS_DIVERGED);
    const char *word =
        point < best ? (worse ? "too small" : "smaller") : (worse ? "too large" : "larger");
    return mc_sprintf(arena, "%s: %s", title, word);
}

static void choose_traced(struct mc_shown_step *shown)
{
    MC_SCOPED_ARENA(arena);
    size_t chains = shown->point->shape->chains;
    size_t count = shown->traced_count = mc_smaller(chains, MC_MOST_TRACED);
    size_t worst = mc_chains_worst_first(&arena, shown->point)[0];
    const struct mc_chain_facts *facts = shown->point->chains;
    for (size_t i = 0; i < count; i++) {
        size_t first = i * chains / count, end = (i + 1) * chains / count, divergent = first;
        for (size_t chain = first; chain < end; chain++)
            divergent = facts[chain].divergences > facts[divergent].divergences ? chain : divergent;
        shown->traced[i] = first <= worst && worst < end ? worst : divergent;
    }
}

static void choose_steps(struct mc_arena *arena, struct mc_focus *focus)
{
    const struct mc_result *result = focus->result;
    const struct mc_point **kept = MC_NEW(arena, const struct mc_point *, result->point_count);
    size_t count = 0, best = 0;
    for (const struct mc_point *p = result->points; p < result->points + result->point_count; p++) {
        if (!p->step)
            continue;
        kept[count] = p;
        if (p == result->best || (kept[best] != result->best && merit(p) > merit(kept[best])))
            best = count;
        count++;
    }
    if (!count)
        return;
    size_t picks[] = {telling_neighbour(kept, best, 0), best,
                      telling_neighbour(kept, best, count - 1)};
    /* With the best on an edge, two come from the other side. */
    if (count > 2 && (best == 0 || best == count - 1)) {
        picks[0] = best ? mc_smaller(picks[0], best - 2) : 0;
        picks[2] = best ? best : mc_larger(picks[2], 2);
        picks[1] = (picks[0] + picks[2]) / 2;
    }
    for (size_t i = 0; i < MC_COUNT(picks); i++) {
        if (i && picks[i] == picks[i - 1])
            continue;
        if (picks[i] == best)
            focus->leading = focus->step_count;
        struct mc_shown_step *shown = &focus->steps[focus->step_count++];
        shown->point = kept[picks[i]];
        shown->title = title_of(arena, result, shown->point);
        choose_traced(shown);
        shown->step = shown->point->step;
        if (mc_has_angles(kept[best]))
            shown->step = mc_centred_step(arena, shown->step, kept[best]->facts, true);
    }
}

size_t *mc_columns_worst_first(struct mc_arena *arena, const struct mc_result *result)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_point *best = result->best;
    struct mc_keyed *order = MC_NEW(&scratch, struct mc_keyed, result->columns);
    for (size_t column = 0; column < result->columns; column++) {
        const struct mc_summary *variable = &best->variables[column];
        double rhat = mc_deciding_rhat(best, column);
        order[column] =
            (struct mc_keyed){rhat >= MC_RHAT_LIMIT ? -rhat : variable->ess_bulk, column};
    }
    for (size_t column = 0; best->facts && column < result->columns; column++)
        if (best->variables[column].reasons & MC_REASON_COUNTED)
            order[column].key = NAN;
    /* Those without an ESS have little to show and come last, unless the verdict names them. */
    if (best->failures & (MC_FAILS_RHAT | MC_FAILS_UNDEFINED))
        order[best->totals.rhat_column].key = -INFINITY;
    order[best->totals.ess_column].key = -INFINITY;
    if (best->failures & MC_FAILS_FLOAT_LIMIT)
        order[best->totals.limited_column].key = -INFINITY;
    if (best->failures & MC_FAILS_UNCHANGED)
        order[best->totals.unchanged_column].key = -INFINITY;
    if (best->failures & MC_FAILS_STRAY_CHAIN)
        order[best->totals.stray_column].key = -INFINITY;
    mc_sort_keyed(order, mc_deciding_columns(best));
    size_t *columns = MC_NEW(arena, size_t, result->columns);
    for (size_t i = 0; i < result->columns; i++)
        columns[i] = order[i].index;
    return columns;
}

/* The bars reach well past the decay at the best step size, and towards that of the others. */
static size_t lag_step_of(const struct mc_focus *focus, size_t column)
{
    const struct mc_point *leading = focus->steps[focus->leading].point;
    double tau = fmax(leading->variables[column].tau, 1), slowest = tau;
    for (size_t s = 0; s < focus->step_count; s++)
        slowest = fmax(slowest, focus->steps[s].point->variables[column].tau);
    double reach = fmin(2 * fmin(slowest, 2 * tau), (double)leading->shape->draws / 10);
    return (size_t)mc_round_step(fmax(reach / (MC_LAG_BARS - 1), 1));
}

static int compare_columns(const void *first, const void *second)
{
    size_t a = *(const size_t *)first, b = *(const size_t *)second;
    return (a > b) - (a < b);
}

struct mc_focus mc_focus_on(struct mc_arena *arena, const struct mc_result *result, size_t run,
                            size_t bytes)
{
    enum { STEP_BYTES = 35000, LEAST_COLUMNS = 2 };
    struct mc_focus focus = {
        .result = result, .run = run, .columns = mc_columns_worst_first(arena, result)};
    choose_steps(arena, &focus);
    size_t fitting = focus.step_count ? bytes / STEP_BYTES / focus.step_count : MC_OPEN_COLUMNS;
    focus.column_count = mc_smaller(result->columns, mc_larger(fitting, LEAST_COLUMNS));
    size_t ranked = result->columns > MC_OPEN_COLUMNS
                        ? mc_smaller(focus.column_count, MC_OPEN_COLUMNS)
                    : focus.column_count < result->columns ? focus.column_count
                                                           : 0;
    qsort(focus.columns + ranked, focus.column_count - ranked, sizeof *focus.columns,
          compare_columns);
    focus.lag_steps = MC_NEW(arena, size_t, focus.column_count);
    for (size_t i = 0; focus.step_count && i < focus.column_count; i++)
        focus.lag_steps[i] = lag_step_of(&focus, focus.columns[i]);
    return focus;
}

const char *mc_plots_id(struct mc_arena *arena, const struct mc_focus *focus, size_t column)
{
    for (size_t i = 0; focus->step_count && i < focus->column_count; i++)
        if (focus->columns[i] == column)
            return mc_sprintf(arena, "draws-%zu-%zu", focus->run, column + 1);
    return NULL;
}
