/* The files that belong to one output of a run. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct mc_paths {
    const char *output, *partial, *lock;
    /* With keep: best. The best draws so far, their successor, and the tables so far, which count
     * only beside a usable `best`. */
    const char *best, *next_best, *tables;
    const char *pilot; /* the output of the short run that comes first */
};

/* If the output is a symbolic link, they lie beside its target. */
struct mc_paths mc_paths_of(struct mc_arena *arena, const char *output);

/* The output that a partial or best file will become. Any other path comes back as it is. */
const char *mc_finished_name(struct mc_arena *arena, const char *path);

/* The files of draws that a user means by `name`: itself, or those of its unfinished run. Returns
 * how many there are, which is at least one. */
enum { MC_MOST_RUN_FILES = 2 };
size_t mc_files_meant(struct mc_arena *arena, const char *name, const char **files);

/* Whether it holds the best draws of a sweep that has waves to go. */
bool mc_is_best_so_far(const char *path);
/* The best draws so far are whole: it is their run that is not, so they go by its name. */
const char *mc_run_label(struct mc_arena *arena, const char *path);
/* The file that has the tables which go with these draws. */
const char *mc_tables_beside(struct mc_arena *arena, const char *path);
