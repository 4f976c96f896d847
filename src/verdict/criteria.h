/* Judging records: which step sizes are converged, and which is best. */
#pragma once

#include "verdict/result.h"

#define MC_RHAT_LIMIT 1.01
/* Beyond these, a step size is far from any that works. */
#define MC_LOW_ACCEPTANCE 0.03
#define MC_HIGH_ACCEPTANCE 0.95
#define MC_DIVERGENCE_LIMIT 0.001
/* Where a tail is this heavy (an exponential has 9), the little mass that lies behind even one
 * divergence can move the mean by many standard errors. */
#define MC_HEAVY_KURTOSIS 15
enum { MC_LEAST_ESS = 400, MC_LEAST_ESS_PER_CHAIN = 50 };

/* Sets the totals and failures of all points, and the choice among them. Those that are only
 * sketches are then dropped; at least one point must be more. */
void mc_judge(struct mc_result *result);

/* Within two standard errors of the difference. */
bool mc_is_as_efficient(const struct mc_point *point, const struct mc_point *best);

/* Narrows a judged result to one of its points. */
void mc_keep_only(struct mc_result *result, struct mc_point *point);

struct mc_totals mc_totals_of(const struct mc_result *result, const struct mc_point *point);

/* One that says nothing about mixing: a generated quantity, a constant derived one or integer, or
 * an element with a count, whose meaning changes with that. */
bool mc_column_is_skipped(const struct mc_result *result, const struct mc_point *point,
                          size_t column);
/* Its chains agree, and yet are known to have missed some of the mass. */
bool mc_agrees_on_a_part(const struct mc_point *point);
