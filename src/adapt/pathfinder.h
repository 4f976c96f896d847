/* Finds the typical set along an optimiser's path, after Pathfinder (Zhang, Carpenter, Gelman and
 * Vehtari 2022). At each point of the path, L-BFGS gives a normal approximation, and a draw from it
 * an importance weight. The weights are highest where the mass is, so a path that runs on into the
 * neck of a funnel does no harm. */
#pragma once

#include "engine/batch.h"

/* Arrays are [vectors], or [vectors][dim]. */
struct mc_path {
    mc_real *position, *lp;
    mc_real *log_weight; /* of the position: -Inf unless more is known */
    double least_gain;   /* in weight for each move of the position, and in lp for the first */
    mc_real *scale;      /* about the sd of each coordinate there */
    /* The greatest log weight. A weight's mean is at most the target's mass, so by Markov's
     * inequality this is a lower bound, but for a few units (Grosse, Ghahramani and Adams 2015). */
    mc_real *log_mass;
    mc_real *top; /* the lp at which the optimiser could rise no further; else +Inf */
};

/* Tolerances: to find the typical set, and to be sure of a peak. */
#define MC_ROUGH_PATH 0.1
#define MC_FINE_PATH 1e-4

/* More than lp varies within the typical set. */
static inline double mc_typical_range(size_t dim)
{
    return 10 + (double)dim;
}

#define mc_path_create MC_VARIANT(mc_path_create)
struct mc_path mc_path_create(struct mc_arena *arena, const struct mc_batch *batch);

/* Follows the path from path.position in these lanes, until it gains less than `tolerance`. The
 * position moves to each point whose lp and weight are both far higher than its own. So it ends
 * where the path enters the typical set, and starts that were dispersed within that stay so. */
#define mc_pathfinder MC_VARIANT(mc_pathfinder)
void mc_pathfinder(struct mc_batch *batch, const mc_mask *lanes, double tolerance,
                   struct mc_path path);

/* A path from the chains' positions, which it moves if `moves`. */
#define mc_path_of_chains MC_VARIANT(mc_path_of_chains)
struct mc_path mc_path_of_chains(struct mc_arena *arena, const struct mc_batch *batch, bool moves);

/* Notes the mass of the mode that each chain starts in, which warm-up may lose. The chains and
 * their streams stay as they are. */
#define mc_weigh_start MC_VARIANT(mc_weigh_start)
void mc_weigh_start(struct mc_batch *batch);
