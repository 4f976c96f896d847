/* A likelihood that reads files of its own can change while its source does not. */
#pragma once

#include "engine/job.h"

/* Collective. Evaluates the density at some of the states in a file's checkpoint. Leaves NULL if
 * it is what they recorded, and else words that can follow "a run with". */
int mc_density_difference(struct mc_arena *arena, const struct mc_job *job, const char *path,
                          const char **difference, struct mc_error *err);
