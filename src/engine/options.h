/* What a sampler is told about the run. Nothing here depends on `draws` or the layout. */
#pragma once

#include "base/pilot.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mc_metric { MC_METRIC_AUTO, MC_METRIC_UNIT, MC_METRIC_DIAG, MC_METRIC_DENSE };

/* Zero or NULL leaves a choice to the sampler. */
struct mc_sampler_options {
    uint64_t warmup;
    bool auto_step_size;
    double target_acceptance;
    const double *proposal_scale; /* [dim] scales, or a [dim][dim] covariance */
    size_t proposal_scale_count;
    bool proposal_is_covariance;
    const char *const *proposal_names; /* [dim], if a file gave any */
    const struct mc_pilot *pilot;
    double jump_probability;
    const double *temperatures;
    size_t temperature_count;
    size_t leapfrog_steps;
    size_t max_depth;
    enum mc_metric metric;
};
