/* Sums over all chains of a variable, whichever ranks hold them. The shape alone cuts a sum into
 * terms, and these are joined in pairs up a binary tree, so every layout gives the same bits. */
#pragma once

#include "stats/halves.h"
#include "stats/spill_array.h"

struct mc_sum {
    size_t items;  /* in each chain: halves, say, or windows */
    size_t values; /* about how many draws a term covers; 0 for a whole block of chains */
    size_t size;   /* of a term, which is at most MC_TILE doubles */
    /* The term for some of this rank's items, which may be none. */
    const void *(*term)(const void *context, struct mc_slice items, void *scratch);
    void (*join)(void *into, const void *next); /* NULL adds arrays of doubles */
    const void *context;
};

/* Collective. The result lies in the first worker's scratch. */
const void *mc_sum_over_chains(struct mc_workspace *work, const struct mc_halves *halves,
                               const struct mc_sum *sum);

/* The stack that this takes. */
size_t mc_sum_bytes(const struct mc_halves *halves, size_t values, size_t size);

/* No term of moments is larger. */
enum { MC_SMALL_TERM = 256 };
