/* Rejections leave equal draws in a row. Ranking takes each such stretch as one repeat. */
#pragma once

#include "base/arena.h"
#include "stats/series.h"

#include <stdint.h>

enum { MC_WEIGHT_BITS = 16 };

/* How far a pass over an array of repeats prefetches. */
enum { MC_REPEATS_AHEAD = 192 };

/* A repeat lies within one piece. A middle draw is a repeat of weight 0, since it gets no rank. */
struct mc_repeat {
    double value;
    uint64_t tag; /* its number in the order of the draws, above its weight */
};

static inline struct mc_repeat mc_repeat_of(double value, size_t number, size_t weight)
{
    /* Adding zero leaves one kind of zero. */
    return (struct mc_repeat){value + 0.0, number << MC_WEIGHT_BITS | weight};
}

static inline size_t mc_repeat_weight(struct mc_repeat repeat)
{
    return repeat.tag % (1 << MC_WEIGHT_BITS);
}

static inline size_t mc_repeat_draws(struct mc_repeat repeat)
{
    return mc_larger(1, mc_repeat_weight(repeat));
}

static inline size_t mc_repeat_number(struct mc_repeat repeat)
{
    return repeat.tag >> MC_WEIGHT_BITS;
}

/* The normal scores of a repeat's rank, and of the rank of its distance from the median. */
struct mc_scores {
    double bulk, folded;
};

struct mc_repeats {
    struct mc_workspace *work;
    const struct mc_halves *halves;
    const struct mc_spill_array *draws;
    struct mc_survey survey; /* of all draws, but it counts this rank's repeats */
    size_t *first_of_job;    /* [job + 1] */
};

struct mc_repeats mc_repeats_survey(const struct mc_spill_array *draws,
                                    const struct mc_halves *halves, struct mc_arena *arena);

/* Fills an array of survey.repeats repeats. */
void mc_repeats_collect(const struct mc_repeats *repeats, const struct mc_spill_array *into);

/* Gives each draw its repeat's scores, and pools both series. Only the bulk scores are stored. */
void mc_repeats_expand(const struct mc_repeats *repeats, const struct mc_spill_array *scores,
                       struct mc_series *bulk, struct mc_series *folded);
