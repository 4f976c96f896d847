/* Amends the summaries of chains that are not of equal length, equal weight and independent. */
#pragma once

#include "verdict/result.h"

/* Takes the mean, sd and quantiles from `whole`, the summary of all draws as one chain. */
void mc_describe_all_draws(struct mc_point *point, const struct mc_point *whole);

/* Lowers each ESS to what weights and shared random streams allow, and raises the errors to match.
 */
void mc_limit_ess(struct mc_point *point);
