/* The exchange of a sample sort (Blelloch et al. 1991) among the ranks that share a variable.
 *
 * Each rank receives the repeats within one range of distances from the median, the first rank the
 * nearest. So it holds a stretch of the folded order and two of the plain order, one on each side,
 * and no tie is split. */
#pragma once

#include "stats/repeats.h"

struct mc_exchange {
    const struct mc_spill_array *places; /* uint16_t [own repeat], among those sent in its round */
    size_t own, received;                /* repeats */
    double centre;
    size_t rounds;
    size_t *starts;   /* [round][rank + 1], of the parts that were sent */
    uint32_t *counts; /* [round][turn], of those that were received */
};

/* Collective. Needs the first two members, and numbers the repeats in the order of their arrival.
 * `into` must be the latest array, and moves to a file if it is too short for them. */
void mc_send_repeats(struct mc_exchange *exchange, const struct mc_spill_array *own,
                     struct mc_spill_array *into, struct mc_arena *arena);

/* Collective. From the scores of the repeats that were received, to those of a rank's own. */
void mc_fetch_scores(const struct mc_exchange *exchange, const struct mc_spill_array *scores,
                     const struct mc_spill_array *own);
