/* Writes groups as netCDF-4 expects them. */
#pragma once

#include "hdf5/h5.h"

/* How many values the array holds. */
size_t mc_stored_count(const struct mc_group *group, const struct mc_stored_array *array);

/* No less than the group takes in a file; SIZE_MAX if that overflows. */
size_t mc_group_bytes(const struct mc_group *group);

/* Of all values, with their arrays' names and labels, in any order of the arrays. NULL if some are
 * to be filled in later. */
const char *mc_group_checksum(struct mc_arena *arena, const struct mc_group *group);

/* Returns a group that nothing links to yet, and that freeing `owner` closes. A name that is taken,
 * or that netCDF forbids, is changed, and the array keeps it in the attribute `original_name`. The
 * group's checksum is its attribute `checksum`. */
hid_t mc_group_write(struct mc_arena *owner, hid_t file, const struct mc_group *group);

void mc_group_link(hid_t file, hid_t group, const char *name);
