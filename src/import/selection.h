/* Which draws to read from files, and how. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Zero in all but `memory` selects every posterior draw. */
struct mc_selection {
    const char *const *variables; /* "mu", "x[2,3]", "beta*"; columns keep the file's order */
    size_t variable_count;
    double step_size;           /* 0 for all */
    size_t discard;             /* draws dropped from the start of each chain, or... */
    double discard_share;       /* ...this share of its rows */
    const char *const *dropped; /* chains: "3", "10-12", or "SEED:3" */
    size_t dropped_count;
    size_t thin; /* keeps every thin-th of the rest */
    bool warmup; /* also open any saved warm-up */
    enum mc_pooling { MC_POOL_ALIKE, MC_POOL_ALL, MC_POOL_NONE } pooling;
    const struct mc_draws_array *array; /* stands for the one file, whose path only names it */
    size_t memory;  /* bounds what converting text and compressed files may hold */
    size_t threads; /* that may parse text; 0: one */
};
