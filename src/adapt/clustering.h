/* Sorts a population into modes by the hill-valley test (Ursem 1999): two points are in different
 * modes if the density between them falls below both. That needs no scale and no count of modes. */
#pragma once

#include "adapt/population.h"
#include "adapt/reference.h"

struct mc_clustering {
    struct mc_population population;
    mc_real *labels; /* [vectors][particles]: from 1 up, or less for a particle in no cluster */
    mc_real *count;  /* of clusters */
    /* The highest particle that has no label yet, and how many have joined it. */
    mc_real *top, *members;
    mc_real *point, *point_lp;
    mc_mask *joining;
};

#define mc_clustering_describe MC_VARIANT(mc_clustering_describe)
struct mc_clustering mc_clustering_describe(struct mc_layout *layout,
                                            struct mc_population population, size_t dim);

/* Makes between 1 and `most` clusters in each of these lanes. */
#define mc_cluster MC_VARIANT(mc_cluster)
void mc_cluster(const struct mc_clustering *self, struct mc_batch *batch, const mc_mask *lanes,
                const struct mc_reference *reference, const mc_real *beta, size_t most);

/* Then cuts those that are far from normal, such as a funnel, into layers of like density. */
#define mc_cluster_layers MC_VARIANT(mc_cluster_layers)
void mc_cluster_layers(const struct mc_clustering *self, size_t v, mc_real beta, size_t dim,
                       size_t most);
