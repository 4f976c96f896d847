/* The region that one step size's chains visit, as far as its record tells. */
#pragma once

#include "verdict/result.h"

struct mc_interval {
    double low, high;
};

/* One parameter. */
struct mc_column_range {
    size_t column;
    double centre, scale;
    struct mc_interval usual;     /* holds the sketch, with a margin */
    struct mc_interval visited;   /* holds all draws, tightly */
    struct mc_interval reachable; /* and what tails like theirs could bring in a longer run */
};

struct mc_coverage {
    const struct mc_point *point;
    size_t extent_count;
    struct mc_column_range *extents;
    double lp_low, lp_median, lp_high, lp_most; /* the 5%, 50%, 95% and 100% points */

    /* Joint distances are measured in every stride-th extent. */
    size_t dim, stride;
    double *factor; /* packed Cholesky factor of the correlations, or NULL to ignore them */
    size_t count;   /* of draws in the sketch */
    double *white;  /* [count][dim] */
    double gap;     /* a squared distance well above any between those draws and their nearest */
};

/* NULL if the point has no sketch, or no parameter with a spread. */
const struct mc_coverage *mc_coverage_of(struct mc_arena *arena, const struct mc_result *result,
                                         const struct mc_point *point);

/* The values of one column in a point's sketch: [chain][draw]. */
const double *mc_sketch_column(const struct mc_point *point, size_t column);

/* Whether a draw of another sketch is farther than the gap from all of the coverage's. If so, it
 * gives the nearest. `work` has room for `dim` values. */
bool mc_lies_apart(const struct mc_coverage *coverage, const struct mc_point *other, size_t draw,
                   double *work, size_t *nearest);
