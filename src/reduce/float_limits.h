/* Whether floating point, and not the posterior, is what bounds a parameter's draws.
 *
 * A value that rounds onto its bound, or overflows, has no density, so chains meet a wall there and
 * can agree on a truncated target. This is judged from the draws alone, and so for any transform.
 */
#pragma once

#include "stats/stats.h"
#include "store/draws.h"

enum { MC_EXTREMES = 4 };

/* Of the quantiles that the test needs, among so many draws. The first is 0 and the last 1. */
void mc_extreme_probabilities(size_t draws, double probabilities[MC_EXTREMES]);

struct mc_column_draws {
    const struct mc_step *step;
    struct mc_range chains; /* of this rank */
    size_t column;
    const double *values; /* [chain][draw], or NULL if they are not in memory */
    size_t held_before;   /* columns that lie before them there */
};

/* Adds to the column's reasons. It looks at the draws again only if their extremes give cause.
 * Collective: each rank reads its `chains`, and all give the same summary. */
int mc_test_float_limits(const struct mc_column_draws *draws, const double extremes[MC_EXTREMES],
                         struct mc_summary *summary, struct mc_error *err);

/* The same for the gap between an element of an ordered vector and the one before it. */
int mc_test_ordered_gap(const struct mc_column_draws *draws, struct mc_summary *summary,
                        struct mc_error *err);
