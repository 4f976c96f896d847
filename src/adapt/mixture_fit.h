/* The warm-up that fits a mixture: initialisation, adaptive Metropolis with one component, and
 * then local steps and jumps in turn, while each component learns from the points at home in it. */
#pragma once

#include "adapt/covariance.h"
#include "adapt/walk_init.h"
#include "moves/mixture.h"

struct mc_mixture_fit {
    bool jumps; /* without them, all of it is adaptive Metropolis */
    struct mc_mixture mixture;
    struct mc_walk_init init;
    struct mc_stages stages; /* components may be added between the two */
    struct mc_running_moments moments[MC_MOST_COMPONENTS];
    /* Of lp less the log density of each component's normal, at its points. */
    struct mc_running_moments misfits[MC_MOST_COMPONENTS];
    mc_real *step;
};

/* The fit is final after `end` transitions. */
#define mc_mixture_fit_describe MC_VARIANT(mc_mixture_fit_describe)
void mc_mixture_fit_describe(struct mc_mixture_fit *fitting, const struct mc_batch *batch,
                             struct mc_layout *layout, size_t capacity, uint64_t end);

/* Until something is learnt, the fit is to the model's start range; without jumps, its
 * covariance is the identity. */
#define mc_mixture_fit_start MC_VARIANT(mc_mixture_fit_start)
void mc_mixture_fit_start(const struct mc_mixture_fit *fitting, struct mc_batch *batch);

/* One of the transitions before `end`. */
#define mc_mixture_fit_advance MC_VARIANT(mc_mixture_fit_advance)
void mc_mixture_fit_advance(struct mc_mixture_fit *fitting, struct mc_batch *batch);
