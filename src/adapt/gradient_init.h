/* Brings a gradient sampler's chains to the typical set, and out of modes of negligible mass.
 *
 * Chains that stay in different modes are all the evidence of them that R-hat has. So a chain
 * leaves its mode only if an upper bound on that mode's mass, from settled draws, is far below a
 * lower bound on the mass elsewhere. */
#pragma once

#include "adapt/metric_learning.h"
#include "adapt/pathfinder.h"

/* Arrays are [vectors], or [vectors][dim]. */
struct mc_gradient_init {
    struct mc_path heaviest; /* of the paths from several starts */
    /* Of the present window: the sum of lp, the last whitened draw, and the squared jumps. */
    mc_real *lp_sum, *previous, *jumps;
    mc_real *record_lp, *record_time; /* a window's mean lp when that last rose */
};

#define mc_gradient_init_describe MC_VARIANT(mc_gradient_init_describe)
struct mc_gradient_init mc_gradient_init_describe(struct mc_layout *layout, size_t dim);

/* Moves each chain up from a start in the far tails. With `search`, and if starts are drawn at
 * random, it also follows the paths from a few more. */
#define mc_gradient_init_start MC_VARIANT(mc_gradient_init_start)
void mc_gradient_init_start(const struct mc_gradient_init *init, struct mc_batch *batch,
                            bool search);

/* After the learner has been given the draws of these lanes. */
#define mc_gradient_init_observe MC_VARIANT(mc_gradient_init_observe)
void mc_gradient_init_observe(const struct mc_gradient_init *init,
                              const struct mc_metric_learner *learner, const struct mc_batch *batch,
                              size_t v, mc_mask lanes);

/* At the end of a window, `now`, before the learner forgets it. Forces are then out of date. */
#define mc_leave_negligible_modes MC_VARIANT(mc_leave_negligible_modes)
void mc_leave_negligible_modes(const struct mc_gradient_init *init,
                               const struct mc_metric_learner *learner, struct mc_batch *batch,
                               uint64_t now);
