/* How a warm-up that learns a covariance begins. Sweeps find the scale of each coordinate, and an
 * optimiser the shape of the nearest peak. A chain that is still on its way in would teach nothing
 * but its path, so it is moved there. */
#pragma once

#include "adapt/coordinates.h"
#include "adapt/optimiser.h"

struct mc_walk_init {
    struct mc_coordinates coordinates;
    struct mc_optimiser optimiser;
    mc_real *halfway_lp;
    mc_real *mean, *factor, *peak_factor;
};

#define mc_walk_init_describe MC_VARIANT(mc_walk_init_describe)
struct mc_walk_init mc_walk_init_describe(struct mc_layout *layout, size_t dim);

/* One of the transitions in mc_initial_sweeps. The last leaves first guesses at the mean and at
 * the covariance's Cholesky factor in `mean` and `factor`, which are scratch. */
#define mc_walk_init_advance MC_VARIANT(mc_walk_init_advance)
void mc_walk_init_advance(const struct mc_walk_init *init, struct mc_batch *batch);
