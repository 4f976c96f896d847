/* /pilot: what the run took from its pilot. */
#pragma once

#include "base/pilot.h"
#include "hdf5/tables.h"

struct mc_group mc_pilot_group(struct mc_arena *arena, const struct mc_pilot *pilot);

/* NULL unless the file has a sound one, of this dimension. */
const struct mc_pilot *mc_read_pilot(struct mc_arena *arena, const char *path, size_t dim);
