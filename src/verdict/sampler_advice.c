#include "verdict/advice.h"

#include <math.h>

/* Betancourt (2017) finds trouble below this. */
#define LEAST_BFMI 0.3

static void advise_on_trajectories(struct mc_arena *arena, const struct mc_point *point,
                                   struct mc_sentences *sentences)
{
    const struct mc_totals *totals = &point->totals;
    if (totals->divergences > 0 && !(point->failures & MC_FAILS_DIVERGED))
        mc_say(arena, sentences,
               "%.0f divergence%s in %.0f transitions: few, but draws near them may be biased.",
               totals->divergences, totals->divergences == 1 ? "" : "s", totals->transitions);
    else if (totals->divergences == 0)
        mc_say(arena, sentences, "No divergences.");
    if (totals->depth_hits > 0)
        mc_say(
            arena, sentences,
            "%.0f transitions (%.3g%%) hit the depth limit. That costs efficiency, not accuracy: "
            "raise max_depth.",
            totals->depth_hits, 100 * totals->depth_hits / totals->transitions);
    if (totals->bfmi_min < LEAST_BFMI)
        mc_say(arena, sentences,
               "The least E-BFMI is %.2g, below %g, so chains explore the tails slowly: "
               "reparameterise the model.",
               totals->bfmi_min, LEAST_BFMI);
    else if (!isnan(totals->bfmi_min))
        mc_say(arena, sentences, "The least E-BFMI is %.2f, which is healthy.", totals->bfmi_min);
}

void mc_add_sampler_advice(struct mc_arena *arena, const struct mc_result *result,
                           struct mc_sentences *sentences)
{
    const struct mc_point *point = result->best;
    /* Exactly 1 is what a sampler has that tunes no step. */
    double step = point->totals.adapted_step_size;
    if (isnan(point->shape->step_size) && !isnan(step) && step != 1)
        mc_say(arena, sentences, "Warm-up tuned the step size to about %.3g.", step);
    const struct mc_sampler *sampler = mc_sampler_of(result);
    if (sampler && sampler->advise) {
        struct mc_findings findings = mc_findings_of(arena, point);
        sampler->advise(&findings);
        for (size_t i = 0; i < findings.advice_count; i++)
            mc_say(arena, sentences, "%s", findings.advice[i]);
    }
    advise_on_trajectories(arena, point, sentences);
}
