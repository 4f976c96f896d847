/* The leapfrog integrator of Hamilton's equations, for all gradient samplers. */
#pragma once

#include "engine/batch.h"
#include "moves/metric.h"

/* The moving end of each lane's trajectory. Arrays are [vectors], or [vectors][dim]. */
struct mc_leapfrog {
    struct mc_metric_factor metric;
    mc_real *position, *momentum, *force;
    mc_real *lp, *kinetic;
    mc_real *step;    /* negative to go back in time */
    double most_kick; /* that half a step gives a coordinate's momentum */
    mc_real *probe, *probe_lp;
    mc_mask *probing;
};

/* All but the metric. */
#define mc_leapfrog_describe MC_VARIANT(mc_leapfrog_describe)
void mc_leapfrog_describe(struct mc_leapfrog *end, size_t dim, struct mc_layout *layout);

/* Finds lp and the force at the position. The force is the whitened gradient, by central
 * differences if the model has no other, and 0 where that is not finite; a model's NaN is counted.
 * Any force that depends on position alone leaves the integrator reversible and volume-preserving,
 * and the samplers exact. */
#define mc_leapfrog_evaluate MC_VARIANT(mc_leapfrog_evaluate)
void mc_leapfrog_evaluate(const struct mc_leapfrog *end, struct mc_batch *batch,
                          const mc_mask *lanes);

/* One step in these lanes. The others keep their position and lose the rest. */
#define mc_leapfrog_step MC_VARIANT(mc_leapfrog_step)
void mc_leapfrog_step(const struct mc_leapfrog *end, struct mc_batch *batch, const mc_mask *lanes);

/* Those of these lanes of vector v that a steep force pushes away from the edge of the support, as
 * where a density falls to 0 like a power. It may cost an evaluation. */
#define mc_leapfrog_repelled MC_VARIANT(mc_leapfrog_repelled)
mc_mask mc_leapfrog_repelled(const struct mc_leapfrog *end, struct mc_batch *batch, size_t v,
                             mc_mask lanes);

MC_INLINE mc_real mc_leapfrog_energy(const struct mc_leapfrog *end, size_t v)
{
    return end->kinetic[v] - end->lp[v];
}
