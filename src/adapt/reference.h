/* The normalised, heavy-tailed density that annealing starts from. At first each coordinate has
 * Student's t with 2 degrees of freedom, and 71% of its mass in the range of starts; an angle is
 * uniform. Later it is a mixture that was fitted to the posterior. */
#pragma once

#include "moves/mixture.h"

struct mc_reference {
    mc_real *centre, *reach; /* [vectors][dim]: the middle of the range, and half its width */
    mc_real *log_constant;
    mc_mask *fitted; /* the lanes that have gone over to `fit` */
    struct mc_mixture fit;
};

#define mc_reference_describe MC_VARIANT(mc_reference_describe)
struct mc_reference mc_reference_describe(struct mc_layout *layout, const struct mc_mixture *like);

#define mc_reference_start MC_VARIANT(mc_reference_start)
void mc_reference_start(const struct mc_reference *reference, struct mc_batch *batch);

/* Draws batch->position and gives its batch->lp. The active lanes must be all fitted, or none. */
#define mc_reference_draw MC_VARIANT(mc_reference_draw)
void mc_reference_draw(const struct mc_reference *reference, struct mc_batch *batch, bool fitted);

/* At point[dim], of vector v. */
#define mc_reference_lpdf MC_VARIANT(mc_reference_lpdf)
mc_real mc_reference_lpdf(const struct mc_reference *reference, size_t v, const mc_real *point);
