/* How much disk a run takes, and whether it is there. */
#pragma once

#include "run/resume.h"

struct mc_disk_use {
    size_t finished; /* bytes of the output in the end */
    size_t peak;     /* of all the output's files at once */
    size_t wave;     /* step sizes that run at a time */
};

/* For reaching `draws` from what is there. Collective. Refuses a run that would exceed max_disk or
 * the free space, or whose folder cannot be written. */
int mc_disk_plan(const struct mc_plan *plan, const struct mc_paths *paths,
                 const struct mc_existing *existing, uint64_t draws, struct mc_disk_use *use,
                 struct mc_error *err);
