/* What a sampler is told about the run. Nothing here depends on `draws` or the layout. */
#pragma once

#include "base/pilot.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct mc_numbers {
    const double *values;
    size_t count;
};

/* One of a sampler's own settings. It is zero if it is left to the sampler. */
struct mc_setting_value {
    const char *name;
    union {
        struct mc_numbers ladder;
        uint64_t count;
        double real;
        unsigned choice; /* the index */
    };
};

enum { MC_MOST_SETTINGS = 16 }; /* of all samplers together */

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
    struct mc_setting_value settings[MC_MOST_SETTINGS];
};

static inline struct mc_setting_value mc_setting_of(const struct mc_sampler_options *options,
                                                    const char *name)
{
    for (size_t i = 0; i < MC_MOST_SETTINGS && options->settings[i].name; i++)
        if (strcmp(options->settings[i].name, name) == 0)
            return options->settings[i];
    return (struct mc_setting_value){0};
}
