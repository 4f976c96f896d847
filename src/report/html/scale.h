/* The scale of a plot: its extent, where a value lies on it, and its ticks. */
#pragma once

#include "base/text.h"

#include <math.h>
#include <stddef.h>

struct mc_limits {
    double low, high;
};

#define MC_NO_LIMITS ((struct mc_limits){INFINITY, -INFINITY})

static inline bool mc_is_empty(struct mc_limits extent)
{
    return !(extent.low <= extent.high);
}

/* Does nothing unless the value is finite. */
void mc_extend(struct mc_limits *extent, double value);

/* Panels side by side share one extent, but for those that would squash the `leading` one. */
void mc_share_extents(struct mc_limits *extents, size_t count, size_t leading);

enum mc_spacing {
    MC_LINEAR,
    MC_WHOLE, /* linear, with ticks at whole numbers */
    MC_LOG,
    MC_LOG_ABOVE_ONE,
    MC_UNMARKED, /* linear, without ticks */
};

struct mc_scale {
    const char *label;
    enum mc_spacing spacing;
    struct mc_limits extent; /* finite, and wider than a point */
};

/* A scale over any extent, even an empty one, with this share of it added at either end. */
struct mc_scale mc_scale_over(const char *label, enum mc_spacing spacing, struct mc_limits extent,
                              double margin);
/* A linear one from 0 to somewhat above `top`. */
struct mc_scale mc_scale_from_zero(const char *label, double top);

/* From 0 to 1. Values beyond the extent lie on its edge. */
double mc_share_of(const struct mc_scale *scale, double value);

/* The least of 1, 2, 5, 10, 20 and so on, or of their tenths, that is at least `value`. */
double mc_round_step(double value);

enum { MC_MOST_TICKS = 16 };

struct mc_ticks {
    size_t count;
    double values[MC_MOST_TICKS];
    struct mc_short_text texts[MC_MOST_TICKS];
};

/* About `wanted` of them, or fewer. */
struct mc_ticks mc_ticks_of(const struct mc_scale *scale, double wanted);
