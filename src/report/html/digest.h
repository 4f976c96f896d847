/* What the plots need of one step size's draws. Its size does not depend on how many there are. */
#pragma once

#include "report/html/divergences.h"
#include "report/html/scale.h"

enum { MC_TRACE_BUCKETS = 260, MC_RANK_BINS = 20 };

/* Consecutive draws, of which a trace keeps the two extremes. */
struct mc_bucket {
    struct mc_limits extent; /* of the finite ones */
    size_t low_at, high_at;  /* places, which count any saved warm-up and then the draws */
};

struct mc_thinned_trace {
    struct mc_range places;
    struct mc_bucket buckets[MC_MOST_TRACED][MC_TRACE_BUCKETS];
};

struct mc_variable_digest {
    struct mc_thinned_trace whole, close_up;
    size_t finite;
    double *pool;                               /* [finite]: those of the pooled draws that are */
    struct mc_limits bulk;                      /* all of the pool but its far tails */
    double ranks[MC_MOST_TRACED][MC_RANK_BINS]; /* the share of the chain's draws in each bin */
    double even_ranks[MC_RANK_BINS];            /* the same for the pool: flat, but for ties */
    double autocorrelation[MC_LAG_BARS];
};

struct mc_digest {
    size_t pooled;                        /* all draws, or some spread evenly over them */
    struct mc_variable_digest *variables; /* [shown column] */
    struct mc_divergences divergences[MC_MOST_TRACED];
};

int mc_digest_step(struct mc_arena *arena, const struct mc_focus *focus,
                   const struct mc_shown_step *shown, const struct mc_resources *resources,
                   struct mc_digest *digest, struct mc_error *err);

/* The `index`-th of `count` places spread evenly over `total`, off any beat of the chains' length.
 * They rise with the index, and `count` is at most `total`. */
size_t mc_spread_place(size_t index, size_t count, size_t total);
