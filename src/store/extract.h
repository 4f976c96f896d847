/* A new file of the draws that were joined and selected. */
#pragma once

#include "store/draws.h"

/* Writes these steps of the run to `path`, and syncs. A single step size
 * gets no axis. A failure may leave part of a file. */
int mc_extract_hdf5(const char *path, const struct mc_run *run, struct mc_range steps,
                    struct mc_error *err);

/* Whether mc_extract_hdf5 wrote the file. */
bool mc_is_hdf5_extract(const char *path);
/* The same, and from no chains but this run's, so that it could be made again. */
bool mc_is_extract_of(const char *path, const struct mc_run *run);
