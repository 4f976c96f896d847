/* Fits a mixture to a population. Lanes that are not named keep their bits. */
#pragma once

#include "adapt/clustering.h"
#include "adapt/mixture_fit.h"

struct mc_particle_fit {
    const struct mc_mixture_fit *fitting; /* lends its mixture and its moments */
    mc_real *factors;
};

#define mc_particle_fit_describe MC_VARIANT(mc_particle_fit_describe)
struct mc_particle_fit mc_particle_fit_describe(struct mc_layout *layout,
                                                const struct mc_mixture_fit *fitting);

/* Counts position[dim] towards a component. */
#define mc_particle_fit_observe MC_VARIANT(mc_particle_fit_observe)
void mc_particle_fit_observe(const struct mc_particle_fit *self, size_t v, mc_mask lanes,
                             mc_real component, const mc_real *position);

/* Fits each component to what it has observed since the last call. */
#define mc_particle_fit_update MC_VARIANT(mc_particle_fit_update)
void mc_particle_fit_update(const struct mc_particle_fit *self, const struct mc_batch *batch,
                            size_t v, mc_mask lanes);

/* Replaces the components by one for each cluster. That begins with the shape of the component in
 * which its mean was at home, since it may have fewer particles than dimensions. */
#define mc_particle_fit_clusters MC_VARIANT(mc_particle_fit_clusters)
void mc_particle_fit_clusters(const struct mc_particle_fit *self, const struct mc_batch *batch,
                              size_t v, mc_mask due, const struct mc_clustering *clustering);
