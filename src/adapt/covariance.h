/* Learns the Cholesky factor of a covariance from a chain, window by window. */
#pragma once

#include "adapt/moments.h"
#include "adapt/windows.h"
#include "base/pilot.h"

/* Learning has two stages. Many short windows let the factor grow into directions that the chain
 * has hardly moved in, and forget its way in from the start. A few long ones make it precise. */
struct mc_stages {
    struct mc_schedule rough, fine;
    struct mc_window recent;
};

#define mc_stages_plan MC_VARIANT(mc_stages_plan)
struct mc_stages mc_stages_plan(uint64_t begin, uint64_t middle, uint64_t end, size_t dim);

#define mc_stages_window MC_VARIANT(mc_stages_window)
struct mc_window mc_stages_window(struct mc_stages *stages, uint64_t transition);

#define mc_factor_of_scales MC_VARIANT(mc_factor_of_scales)
void mc_factor_of_scales(const mc_real *scales, mc_real *factor, size_t dim);

/* `entries` is one of the pilot's factors. */
#define mc_factor_of_pilot MC_VARIANT(mc_factor_of_pilot)
void mc_factor_of_pilot(const struct mc_pilot *pilot, const double *entries, mc_real *factor);

/* Blends the points of vector v with `stretch` times the factor so far, and spoils the moments.
 * That is the only regularisation, so units and correlations do not matter. The factor counts for
 * `trust` more points than usual. A lane whose blend cannot be factorised keeps its factor. */
#define mc_factor_refit MC_VARIANT(mc_factor_refit)
void mc_factor_refit(const struct mc_running_moments *moments, size_t v, mc_real stretch,
                     mc_real trust, mc_real *factor);
