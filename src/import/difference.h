/* What files show of their target and their sampler. */
#pragma once

#include "store/source.h"

enum { MC_CLUES = 9 };

/* Of one file, or of all those in a pool. */
struct mc_clues {
    const struct mc_source *source;
    uint64_t variables;          /* a hash of their names, in any order */
    const char *texts[MC_CLUES]; /* NULL where nothing is told */
};

struct mc_difference {
    const char *what; /* NULL if nothing shows that they differ */
    bool doubtful;    /* jobs of one run may differ in it too */
};

struct mc_clues mc_clues_of(const struct mc_source *source);
void mc_add_clues(struct mc_clues *pool, const struct mc_clues *file);
struct mc_difference mc_difference_of(const struct mc_clues *a, const struct mc_clues *b);

bool mc_has_step_sizes(const struct mc_source *source);
