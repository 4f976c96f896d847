#pragma once

#include "engine/job.h"

/* "a = 1, b = [2, 3] in chain 4 at step size 0.5", from point[parameter_columns].
 * Chains count from 0, as in the file. */
const char *mc_point_text(struct mc_arena *arena, const struct mc_job *job, size_t chain,
                          double step_size, const double *point);
