/* Angles are described about their circular mean (Fisher 1993, Statistical Analysis of Circular
 * Data): each draw is read as its image within half a period of that. */
#pragma once

#include "verdict/point.h"

/* Collective. Finds the circles of a point that has its facts. */
int mc_find_circular_means(struct mc_point *point, size_t threads, struct mc_error *err);

/* A copy of the step, whose angles are read about the means in `facts`, or else between their cuts.
 */
const struct mc_step *mc_centred_step(struct mc_arena *arena, const struct mc_step *step,
                                      const struct mc_column_facts *facts, bool for_plots);

/* From now on the point's draws are read about those means. */
void mc_centre_step(struct mc_arena *arena, struct mc_point *point);

/* Puts the circular mean, its error and the spread about it in the summaries of such draws. */
void mc_describe_angles(struct mc_point *point);
