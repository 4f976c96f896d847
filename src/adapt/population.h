/* Each chain's equally weighted particles, on the path reference^(1 - beta) posterior^beta. */
#pragma once

#include "engine/batch.h"

struct mc_particle {
    mc_real lp, log_reference;
    mc_real position[];
};

struct mc_population {
    size_t count, width;
    mc_real *particles;    /* [vectors][count][width] */
    mc_real *log_integral; /* its estimate, for the tempered target */
    mc_real *weights;      /* [count], of one vector at a time */
    mc_real *copies;       /* [count], likewise */
};

MC_INLINE struct mc_particle *mc_particle_at(const struct mc_population *population, size_t v,
                                             size_t n)
{
    return (struct mc_particle *)&population
        ->particles[(v * population->count + n) * population->width];
}

MC_INLINE mc_real mc_log_ratio_of(const struct mc_particle *particle)
{
    return particle->lp - particle->log_reference;
}

/* For beta > 0. */
MC_INLINE mc_real mc_tempered(mc_real lp, mc_real log_reference, mc_real beta)
{
    return log_reference + beta * (lp - log_reference);
}

#define mc_population_describe MC_VARIANT(mc_population_describe)
struct mc_population mc_population_describe(struct mc_layout *layout, size_t dim, size_t count);

/* The beta, at most 1, at which the effective size has fallen to `share` of the particles that
 * have any density (Jasra, Stephens, Doucet and Tsagaris 2011). */
#define mc_population_next_beta MC_VARIANT(mc_population_next_beta)
mc_real mc_population_next_beta(const struct mc_population *population, size_t v, mc_real beta,
                                double share);

/* In these lanes: weighs the particles for a rise in beta, adds to log_integral, and resamples them
 * systematically, from one uniform number. If none has any density, log_integral becomes -Inf. */
#define mc_population_resample MC_VARIANT(mc_population_resample)
void mc_population_resample(const struct mc_population *population, size_t v, mc_mask lanes,
                            mc_real rise, mc_real uniform);
