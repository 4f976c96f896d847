/* From a pilot's draws to its modes, their covariances, and points to start from. */
#pragma once

#include "base/pilot.h"

/* Rows are in the order of their chains, and of their draws in each. */
struct mc_pilot_draws {
    size_t count, dim;
    const double *rows;  /* [count][dim + 1]: a position, and its lp or else 0 */
    const size_t *chain; /* [count] */
    bool has_lp;
};

/* The most rows that a fit has use for. */
size_t mc_pilot_rows_wanted(size_t dim);

/* To plan for, before the pilot has run: one with a few modes. */
struct mc_pilot_shape mc_likely_pilot_shape(size_t dim);

int mc_pilot_fit(struct mc_arena *arena, const struct mc_pilot_draws *draws,
                 struct mc_pilot **pilot, struct mc_error *err);
