/* What a sampler's own per-chain statistics came to at one step size, for its columns and advice.
 */
#pragma once

#include "base/arena.h"

#include <math.h>
#include <stdbool.h>

/* Stored results have so many places for a sampler's statistics, and for its arrays. */
enum { MC_OWN_STATISTICS = 5, MC_OWN_ARRAYS = 2 };

/* Values are in the order of the descriptor, and NaN where the file has none. */
struct mc_findings {
    size_t chains;
    const double *statistics[MC_OWN_STATISTICS]; /* [chain] */
    const double *medians[MC_OWN_ARRAYS];        /* of each element, over the chains */
    size_t lengths[MC_OWN_ARRAYS];
    const double *deviation;     /* [chain]: from the other chains, in sd */
    bool disagree;               /* R-hat fails */
    bool cut_off;                /* floating point cannot hold the posterior */
    size_t chains_missing_modes; /* once the sampler has counted them */

    struct mc_arena *arena;
    const char **advice;
    size_t advice_count;
};

/* Whether to misplace this share of the mass, which is only roughly known and may lie many sd away,
 * could put an estimate beyond the Monte Carlo error of so many effective draws. */
static inline bool mc_share_matters(double share, double ess)
{
    return share * sqrt(ess) > 0.3;
}

double mc_findings_sum(const struct mc_findings *findings, size_t statistic);
double mc_findings_quantile(const struct mc_findings *findings, size_t statistic, double share);

/* Adds a sentence to the verdict. */
void mc_advise(struct mc_findings *findings, const char *format, ...) MC_PRINTF(2);
