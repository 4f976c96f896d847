#include "verdict/origin.h"

#include "stats/pareto.h"

#include <inttypes.h>

/* As emcee's manual advises: a shorter chain understates its own autocorrelation time. */
#define LEAST_AUTOCORRELATION_TIMES 50
/* With weights more even than this, a low ESS is only a lack of draws. */
#define LEAST_KISH_SHARE 0.1
#define SHORT_CHAIN_RATIO 1.5

static size_t slowest_column(const struct mc_result *result, const struct mc_point *point)
{
    size_t slowest = 0;
    for (size_t column = 1; column < result->columns; column++)
        if (isnan(point->variables[slowest].tau) ||
            point->variables[column].tau > point->variables[slowest].tau)
            slowest = column;
    return slowest;
}

static bool has_dominant_weights(const struct mc_point *point)
{
    const struct mc_weighting *weights = &point->step->weights;
    return weights->pareto_k > MC_PARETO_LIMIT ||
           (weights->kish_ess < point->totals.ess_needed &&
            weights->kish_ess < LEAST_KISH_SHARE * (double)weights->rows);
}

unsigned mc_origin_failures(const struct mc_result *result, const struct mc_point *point)
{
    const struct mc_step *step = point->step;
    if (!step)
        return 0;
    bool brief = step->run->ensemble &&
                 (double)step->draws < LEAST_AUTOCORRELATION_TIMES *
                                           point->variables[slowest_column(result, point)].tau;
    return (has_dominant_weights(point) ? MC_FAILS_WEIGHTS : 0) |
           (brief ? MC_FAILS_SHORT_ENSEMBLE : 0) | (point->drifts ? MC_FAILS_DRIFT : 0) |
           (step->chains == 1 && step->run->kept_apart_by ? MC_FAILS_LONE_CHAIN : 0);
}

#define SAY(...) mc_say(arena, sentences, __VA_ARGS__)

const char *mc_short_chain_advice(struct mc_arena *arena, const struct mc_step *step)
{
    if (!step || (step->run->unfinished && !step->run->foreign))
        return NULL;
    const struct mc_chain *shortest = step->chain, *longest = step->chain;
    for (const struct mc_chain *c = step->chain; c < step->chain + step->chains; c++) {
        shortest = c->draws < shortest->draws ? c : shortest;
        longest = c->draws > longest->draws ? c : longest;
    }
    if ((double)longest->draws < SHORT_CHAIN_RATIO * (double)shortest->draws)
        return NULL;
    return mc_sprintf(arena,
                      "Chain %" PRId64
                      " has only %zu draws, and the diagnostics cut the others, of "
                      "up to %zu, to that. Lengthen it, or leave it out with --drop-chains.",
                      shortest->number, shortest->draws, longest->draws);
}

void mc_say_origin_failures(struct mc_arena *arena, const struct mc_result *result,
                            struct mc_sentences *sentences)
{
    const struct mc_point *best = result->best;
    const struct mc_step *step = best->step;
    if (best->failures & MC_FAILS_WEIGHTS)
        SAY("A few weights dominate: Kish's ESS is %.0f of %zu draws%s. Sample from nearer the "
            "target.",
            step->weights.kish_ess, step->weights.rows,
            step->weights.pareto_k > MC_PARETO_LIMIT
                ? mc_sprintf(arena, ", and their Pareto k is %.2f, where the limit is %g",
                             step->weights.pareto_k, MC_PARETO_LIMIT)
                : "");
    if (best->failures & MC_FAILS_SHORT_ENSEMBLE) {
        size_t column = slowest_column(result, best);
        SAY("The ensemble has run for %.1f autocorrelation times of %s, and needs %d. Its walkers "
            "are not independent, so their agreement proves nothing.",
            floor(10 * (double)step->draws / best->variables[column].tau) / 10,
            result->names[column], LEAST_AUTOCORRELATION_TIMES);
    }
    if (best->failures & MC_FAILS_DRIFT)
        SAY("Past their common length, the longer chains move elsewhere in %s.",
            result->names[best->drifting_column]);
    if (best->failures & MC_FAILS_LONE_CHAIN)
        SAY("This is one chain, and files given with it differ only in %s. Give --pool if they are "
            "chains of one run, or --pool=false if they are not.",
            step->run->kept_apart_by);
}
