/* Puts scores, which come in the order of rank, at the numbers of their repeats. For a file they
 * are first gathered in buckets, each for a range of numbers that fits the stack. */
#pragma once

#include "stats/repeats.h"

enum { MC_SCATTER_BATCH = 4096 };

struct mc_numbered_scores {
    size_t number;
    struct mc_scores scores;
};

struct mc_scatter_scratch {
    struct mc_numbered_scores grouped[MC_SCATTER_BATCH];
    uint16_t ends[1 << 19]; /* [bucket] */
};

/* At most MC_SCATTER_BATCH repeats. */
struct mc_scored_repeats {
    size_t count;
    const uint64_t *tags;
    const double *bulk, *folded;
};

struct mc_scatter {
    const struct mc_spill_array *scores;
    struct mc_spill_array buckets;
    int bucket_bits;
    size_t bucket_size, bucket_count;
    atomic_size_t *filled; /* [bucket] */
};

struct mc_scatter mc_scatter_begin(const struct mc_spill_array *scores, struct mc_arena *arena);
/* Any thread may call it. */
void mc_scatter_add(struct mc_scatter *scatter, struct mc_scored_repeats batch,
                    struct mc_scatter_scratch *scratch);
/* After every number has been added once. */
void mc_scatter_end(struct mc_scatter *scatter);
