/* Learns the directions of a low-rank metric from some of a window's draws and their gradients. */
#pragma once

#include "engine/layout.h"
#include "moves/metric.h"

enum { MC_FEWEST_KEPT_DRAWS = 16, MC_MOST_KEPT_DRAWS = 64 };

struct mc_low_rank_learner {
    const struct mc_metric_factor *metric;
    bool frugal;                    /* takes only directions that save more than they cost */
    uint64_t window_length;         /* of the present window; 0 leaves the directions as they are */
    mc_real *positions, *gradients; /* [vectors][kept draws][dim], evenly spaced in the window */
};

/* Lays out the metric's directions too. */
#define mc_low_rank_describe MC_VARIANT(mc_low_rank_describe)
struct mc_low_rank_learner mc_low_rank_describe(struct mc_metric_factor *metric, bool frugal,
                                                struct mc_layout *layout);

/* Offers a draw of some lanes, which have made `earlier` draws in this window. */
#define mc_low_rank_add MC_VARIANT(mc_low_rank_add)
void mc_low_rank_add(const struct mc_low_rank_learner *learner, size_t v, mc_mask lanes,
                     mc_real earlier, const mc_real *position, const mc_real *force);

/* Ends a window in which the metric's scale has just been multiplied by stretch[dim]: replaces
 * the directions. A variance along one is at most `excess` times that of the draws. */
#define mc_low_rank_update MC_VARIANT(mc_low_rank_update)
void mc_low_rank_update(const struct mc_low_rank_learner *learner, size_t v, const mc_real *stretch,
                        mc_real excess);
