#include "report/html/headline.h"

#include "report/html/labels.h"
#include "verdict/advice.h"
#include "verdict/criteria.h"

#include <math.h>
#include <string.h>

enum { MOST_NAMED = 4 };

/* NULL if the converged runs can be ranked. Thinning discards part of the ESS, by an amount that
 * differs between runs, and the least ESS of other variables is another measure. */
static const char *obstacle_to_ranking(const struct mc_report *report)
{
    if (!mc_runs_agree_on(report, "model_hash") || !mc_runs_agree_on(report, "data_hash"))
        return "";
    const struct mc_result *first = report->results->results;
    for (const struct mc_result *r = first; r < first + report->results->count; r++) {
        if (mc_converged(r->best) && r->best->shape->thin > 1)
            return " Thinned runs cannot be ranked.";
        if (r->columns != first->columns ||
            (mc_converged(r->best) && !(r->best->totals.ess_per_eval > 0)))
            return "";
        for (size_t column = 0; column < r->columns; column++)
            if (strcmp(r->names[column], first->names[column]) != 0)
                return "";
    }
    return NULL;
}

static const char *compare(struct mc_arena *arena, const struct mc_report *report,
                           const char *const *labels)
{
    const struct mc_result *results = report->results->results;
    size_t count = report->results->count, converged = 0, best = 0, equals = 0;
    for (size_t r = 0; r < count; r++)
        if (mc_converged(results[r].best) &&
            (!converged++ ||
             results[r].best->totals.ess_per_eval > results[best].best->totals.ess_per_eval))
            best = r;
    if (!converged)
        return mc_sprintf(arena, "Not converged in any of the %zu runs.", count);
    const char *obstacle = obstacle_to_ranking(report);
    if (obstacle)
        return mc_sprintf(arena, "%zu of %zu runs converged; each has its own answer below.%s",
                          converged, count, obstacle);
    if (converged == 1)
        return mc_sprintf(arena, "Only one of the %zu runs converged: %s.", count, labels[best]);

    const struct mc_point *point = results[best].best;
    const char *names = "", *kind = converged < count ? "converged " : "";
    for (size_t r = 0; r < count; r++)
        if (mc_converged(results[r].best) && mc_is_as_efficient(results[r].best, point) &&
            equals++ < MOST_NAMED)
            names = mc_sprintf(arena, "%s%s%s", names, *names ? "; " : "", labels[r]);
    if (equals > 1)
        return mc_sprintf(arena, "%zu of the %zu %sruns are equally efficient, within error: %s%s.",
                          equals, converged, kind, names, equals > MOST_NAMED ? "; and more" : "");
    return mc_sprintf(arena, "Most efficient of the %zu %sruns: %s, with %s.", converged, kind,
                      labels[best],
                      isnan(point->shape->step_size)
                          ? "its tuned step size"
                          : mc_sprintf(arena, "step size %s", mc_step_text(point).text));
}

const char *mc_headline(struct mc_arena *arena, const struct mc_report *report,
                        const char *const *labels)
{
    const char *scope = "";
    for (size_t r = 0; r < report->results->count; r++) {
        const char *own = mc_verdict_scope(arena, &report->results->results[r]);
        scope = r == 0 || strcmp(own, scope) == 0 ? own : "a part of some runs";
    }
    const char *answer = compare(arena, report, labels);
    return *scope ? mc_sprintf(arena, "Judged on only %s: %s", scope, answer) : answer;
}
