/* Decides which files are one run. */
#pragma once

#include "import/selection.h"
#include "store/source.h"

/* Files with the same variables, which are their columns in the same order. */
struct mc_pool {
    size_t count;
    struct mc_source **sources;
    struct mc_run run; /* without its steps */
    /* Columns of the statistics, past those of the run, or -1. */
    int weight, log_weight;
};

/* Says with mc_note what keeps files apart. Fails only if they must be pooled, and cannot be. */
int mc_pool_sources(struct mc_arena *arena, struct mc_source *sources, size_t count,
                    enum mc_pooling pooling, struct mc_pool **pools, size_t *pool_count,
                    struct mc_error *err);
