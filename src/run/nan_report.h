/* Where the density was NaN. The model's author will want a point to try. */
#pragma once

#include "engine/job.h"
#include "reduce/reduce.h"

double mc_nan_count(const struct mc_result *result);

/* The first such point of the first chain in a run file that met one, as text; else NULL. */
const char *mc_first_nan(struct mc_arena *arena, const struct mc_job *job, const char *path);

/* Says how many proposals a model that rejects did reject in this file, and why at first. */
void mc_note_rejections(const struct mc_job *job, const char *path);
