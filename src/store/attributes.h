/* The attributes of a file's root group. */
#pragma once

#include "hdf5/h5.h"
#include "store/run_header.h"

/* `own` is false, and there are no attributes, if another tool wrote the file. A format that is
 * newer than this program is refused. */
int mc_read_attributes(struct mc_arena *arena, hid_t file, const char *path, bool *own,
                       struct mc_run_header *header, struct mc_error *err);
