/* What follows from the means and variances of whole chains. */
#pragma once

#include "stats/series.h"

struct mc_chain_summary {
    struct mc_moments all;
    double rhat_classic, rhat_nested;
};

/* For a measured series. Fills the extras' chain_mean, chain_sd and average_chain, without
 * the mapping's scale. */
struct mc_chain_summary mc_summarise_chains(const struct mc_series *series,
                                            const struct mc_extras *extras);
