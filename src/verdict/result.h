/* What a reduction gives, and the verdict on it. */
#pragma once

#include "config/samplers.h"
#include "verdict/point.h"

/* One run's curve. */
struct mc_result {
    const char *label;                    /* its first file */
    const char *model, *sampler;          /* "" if unknown */
    const struct mc_run_header *settings; /* NULL if they are not known */
    const char *output; /* the file that a command with those settings wrote, or NULL */
    bool unfinished, foreign;
    bool picked; /* `best` is the step size that the user chose, and not known to be the best */
    size_t columns;
    size_t omitted_columns, omitted_chains; /* of the run, which were not judged */
    const char *dropped;                    /* the chains that the user left out, or NULL */
    const char *const *names;               /* [column] */
    const int8_t *derived;                  /* [column]: nonzero if it may be constant */
    const struct mc_exact *exact;
    size_t probability_count;
    const double *probabilities;

    size_t point_count;
    struct mc_point *points; /* by rising step size; never empty */

    /* The recommended point if it has no failures, else the provisional best. Never NULL. */
    const struct mc_point *best;
    double good_from, good_to; /* the converged step sizes that are as good within error */
    bool flattened;            /* thinning has left the best as good as independent draws */
    double next_from, next_to; /* the grid to try when the best lies on an edge, else NaN */
};

struct mc_results {
    size_t count;
    struct mc_result *results; /* in the order of the runs, less those without the chosen step */
};

/* NULL for another tool's chains. */
static inline const struct mc_sampler *mc_sampler_of(const struct mc_result *result)
{
    return result->foreign ? NULL : mc_sampler_named(result->sampler, mc_simd_portable);
}

static inline bool mc_converged(const struct mc_point *point)
{
    return point->failures == 0;
}

static inline bool mc_recommended(const struct mc_result *result, const struct mc_point *point)
{
    return point == result->best && mc_converged(point) && !result->picked;
}
