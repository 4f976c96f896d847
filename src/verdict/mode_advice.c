/* How well the samplers that cross between modes did so. */
#include "base/ordering.h"
#include "verdict/advice.h"

#include <math.h>

enum { LISTED_RATES = 12 };
static const double least_swap_rate = 0.15, few_round_trips = 10, least_jump_acceptance = 0.05;

/* The quantile of one fact over the chains. */
#define PICK(fact, share) pick(point, offsetof(struct mc_chain_facts, fact), share)

static double pick(const struct mc_point *point, size_t offset, double share)
{
    MC_SCOPED_ARENA(arena);
    double *values = MC_NEW(&arena, double, point->shape->chains);
    for (size_t chain = 0; chain < point->shape->chains; chain++)
        values[chain] = *(const double *)((const char *)&point->chains[chain] + offset);
    return mc_sort_and_pick(values, point->shape->chains, share);
}

static void advise_on_jumps(struct mc_arena *arena, const struct mc_point *point,
                            struct mc_sentences *sentences)
{
    double least = PICK(modes, 0), most = PICK(modes, 1), acceptance = PICK(jump_acceptance, 0.5);
    if (isnan(most))
        return;
    mc_say(arena, sentences,
           "Warm-up found %s%.0f mode%s for each chain, and %.0f%% of jumps were accepted.",
           least < most ? mc_sprintf(arena, "%.0f to ", least) : "", most, most == 1 ? "" : "s",
           100 * acceptance);
    if (most > 1)
        mc_say(arena, sentences, "A typical chain crossed between modes %.0f times.",
               PICK(crossings, 0.5));
    if (least < most)
        mc_say(arena, sentences,
               "Some chains may have missed a mode: a longer warmup searches more.");
    else if (acceptance < least_jump_acceptance)
        mc_say(arena, sentences,
               "The fitted mixture is a poor match: try a longer warmup, or tempering.");
}

static const char *list_rates(struct mc_arena *arena, const double *rates, size_t count)
{
    const char *text = "";
    double least = 1, most = 0;
    for (size_t i = 0; i < count; i++) {
        if (count <= LISTED_RATES)
            text = mc_sprintf(arena, "%s%s%.2f", text, i ? ", " : "", rates[i]);
        least = fmin(least, rates[i]);
        most = fmax(most, rates[i]);
    }
    return *text ? text : mc_sprintf(arena, "%.2f to %.2f", least, most);
}

static void advise_on_ladder(struct mc_arena *arena, const struct mc_point *point,
                             struct mc_sentences *sentences)
{
    const double *temperature = point->temperature, *rate = point->swap_rate;
    size_t top = 0, worst = 0;
    double hottest = 1;
    for (; top < point->shape->swaps && top + 1 < point->shape->rungs && !isnan(rate[top]); top++) {
        worst = rate[top] < rate[worst] ? top : worst;
        hottest = fmax(hottest, temperature[top + 1]);
    }
    if (top == 0)
        return;
    double trips = PICK(round_trips, 0.5), needed = PICK(needed_temperature, 0.5);
    mc_say(
        arena, sentences,
        "The ladder has %zu rungs up to T = %.4g, with swap rates of %s. A typical chain made %.0f "
        "round trips.",
        top + 1, hottest, list_rates(arena, rate, top), trips);
    bool is_short = rate[worst] < least_swap_rate;
    if (is_short)
        mc_say(
            arena, sentences,
            "The ladder is too short: only %.2g%% of swaps between T = %.4g and %.4g succeed. Give "
            "more temperatures there.",
            100 * rate[worst], temperature[worst], temperature[worst + 1]);
    else if (trips < few_round_trips)
        mc_say(arena, sentences, "That is too few round trips to weigh modes by: run more draws.");
    if (hottest < needed)
        mc_say(arena, sentences,
               "The ladder is not hot enough to reach a mode on the far side of the model's start "
               "range: give temperatures up to at least %.0f.",
               ceil(needed));
    else if (point->failures & MC_FAILS_RHAT && trips >= few_round_trips && !is_short)
        mc_say(
            arena, sentences,
            "Chains disagree in spite of the round trips. Either the ladder is not hot enough, or "
            "a narrow mode is seldom entered: give higher temperatures, or try jump.");
}

void mc_add_mode_advice(struct mc_arena *arena, const struct mc_point *point,
                        struct mc_sentences *sentences)
{
    advise_on_jumps(arena, point, sentences);
    advise_on_ladder(arena, point, sentences);
}
