/* Each chain's approximation of the target: a mixture of Student's t distributions with 4 degrees
 * of freedom, and the moves that use it. */
#pragma once

#include "lanes/matrix.h"
#include "moves/random_walk.h"

/* Component 0 is a wide one that covers the others, in case they miss something. */
enum { MC_WIDE = 0, MC_MOST_COMPONENTS = 66 };

struct mc_component {
    mc_real weight;
    /* These and the whitener follow from the weights and factors. */
    mc_real log_volume; /* of the factor */
    mc_real threshold;  /* the share of proposals that come from earlier components */
    mc_real base;       /* its density is (base (4 + distance^2)) ^ -((4 + dim) / 2) */
    mc_real values[];   /* the mean, the Cholesky factor and its inverse */
};

/* What the mixture says of a point. Its density there is sum * least ^ -((4 + dim) / 2), up to a
 * constant: in that form nothing overflows, and no exponential is needed. */
struct mc_mixture_density {
    mc_real sum, least;
    mc_real home; /* the component, other than the wide one, that contributes most */
};

struct mc_mixture {
    size_t dim, capacity, width;
    double log_constant;             /* that normalises the density */
    const double *period;            /* the model's */
    mc_real *components;             /* [vectors][capacity][width] */
    mc_real *last;                   /* the index of each chain's last component */
    struct mc_mixture_density *here; /* of the position */

    struct mc_walk walk;
    struct mc_mixture_density *there; /* of the proposal */
    mc_real *image;                   /* [dim], of one vector */
    mc_mask *overshot;                /* so the proposal is none */
    mc_real *noise, *source, *stretch, *log_ratio;
    mc_mask *remote; /* a jump into the far tails */

    /* Optional, for moves on another target than the posterior, whose log density batch->lp then
     * holds: turns walk.proposal_lp into that. */
    void (*retarget)(const struct mc_mixture *mixture, const struct mc_batch *batch);
};

MC_INLINE struct mc_component *mc_mixture_component(const struct mc_mixture *mixture, size_t v,
                                                    size_t k)
{
    return (struct mc_component *)&mixture
        ->components[(v * mixture->capacity + k) * mixture->width];
}

MC_INLINE mc_real *mc_mean_of(struct mc_component *component)
{
    return component->values;
}

MC_INLINE mc_real *mc_factor_of(struct mc_component *component, size_t dim)
{
    return component->values + dim;
}

MC_INLINE mc_real *mc_whitener_of(struct mc_component *component, size_t dim)
{
    return component->values + dim + mc_triangle(dim);
}

/* The lanes of vector v that have a component k. */
MC_INLINE mc_mask mc_mixture_has(const struct mc_mixture *mixture, size_t v, size_t k)
{
    return mixture->last[v] >= (double)k;
}

/* The squared distance between two points, in the component's sd. */
MC_INLINE mc_real mc_mahalanobis(struct mc_component *component, const mc_real *from,
                                 const mc_real *to, size_t dim)
{
    const mc_real *entry = mc_whitener_of(component, dim);
    mc_real sum = {0};
    for (size_t i = 0; i < dim; i++) {
        mc_real z = *entry++ * (to[0] - from[0]);
        for (size_t j = 1; j <= i; j++)
            z = mc_fma(*entry++, to[j] - from[j], z);
        sum = mc_fma(z, z, sum);
    }
    return sum;
}

/* The same, with angles taken the shorter way round. */
MC_INLINE mc_real mc_mixture_distance(const struct mc_mixture *mixture,
                                      struct mc_component *component, const mc_real *from,
                                      const mc_real *to, size_t dim)
{
    return mc_mahalanobis(component, from,
                          mc_image_near(mixture->period, dim, to, from, mixture->image), dim);
}

/* `capacity` counts the wide component. */
#define mc_mixture_describe MC_VARIANT(mc_mixture_describe)
struct mc_mixture mc_mixture_describe(struct mc_layout *layout, size_t dim, const double *period,
                                      size_t capacity);

/* Works out a component's whitener and log_volume from its factor. */
#define mc_component_measure MC_VARIANT(mc_component_measure)
void mc_component_measure(struct mc_component *component, size_t dim);

/* Call this after any change to the weights, means or factors of vector v. It scales the weights
 * to a sum of 1, and places the wide component. Lanes that have not changed keep their bits. */
#define mc_mixture_refresh_where MC_VARIANT(mc_mixture_refresh_where)
void mc_mixture_refresh_where(const struct mc_mixture *mixture, const struct mc_batch *batch,
                              size_t v, mc_mask changed);

static inline void mc_mixture_refresh(const struct mc_mixture *mixture,
                                      const struct mc_batch *batch, size_t v)
{
    mc_mixture_refresh_where(mixture, batch, v, ~(mc_mask){0});
}

/* What the mixture of vector v says of point[dim]. */
#define mc_mixture_density_at MC_VARIANT(mc_mixture_density_at)
struct mc_mixture_density mc_mixture_density_at(const struct mc_mixture *mixture, size_t v,
                                                const mc_real *point);

#define mc_mixture_lpdf MC_VARIANT(mc_mixture_lpdf)
mc_real mc_mixture_lpdf(const struct mc_mixture *mixture, size_t v, const mc_real *point);

/* Between mixtures of one capacity. */
#define mc_mixture_copy MC_VARIANT(mc_mixture_copy)
void mc_mixture_copy(const struct mc_mixture *from, const struct mc_mixture *to, size_t v,
                     mc_mask lanes);

/* Leaves a draw and its lp in `walk`. */
#define mc_mixture_draw MC_VARIANT(mc_mixture_draw)
void mc_mixture_draw(const struct mc_mixture *mixture, struct mc_batch *batch);

/* Each is a whole transition. A jump proposes a draw from the mixture. A local step has the shape
 * of the position's home component, times step[vectors]. */
#define mc_mixture_jump MC_VARIANT(mc_mixture_jump)
void mc_mixture_jump(const struct mc_mixture *mixture, struct mc_batch *batch);
#define mc_mixture_step MC_VARIANT(mc_mixture_step)
void mc_mixture_step(const struct mc_mixture *mixture, struct mc_batch *batch, const mc_real *step);
