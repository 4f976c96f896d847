/* Draws in GetDist's form. */
#pragma once

#include "store/draws.h"

/* The files for the output ROOT.txt: ROOT.paramnames, ROOT.ranges, then ROOT_1.txt and on. */
enum { MC_GETDIST_LISTS = 2 };
const char *mc_getdist_path(struct mc_arena *arena, const char *output, size_t file);

/* Those that exist, and any other that GetDist would load with them. */
size_t mc_getdist_existing(struct mc_arena *arena, const char *output, const char ***paths);

/* Writes one of them to `path`, and syncs. A failure may leave part. */
int mc_extract_getdist(const char *path, const struct mc_step *step, size_t file,
                       struct mc_error *err);
