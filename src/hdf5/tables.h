/* Reads and writes groups by the path of their file. */
#pragma once

#include "hdf5/group.h"

/* Makes a file with nothing in it, to add tables to. */
int mc_tables_create(const char *path, struct mc_error *err);

/* Adds the groups to an existing file, replacing any of the same names, and syncs. After a kill
 * or a failure the file holds either all the old groups or all the new. Call from one rank. */
int mc_tables_write(const char *path, const struct mc_group *groups, size_t count,
                    struct mc_error *err);

/* Without such a group, array_count is 0. Arrays come in the order in which they were written. */
int mc_tables_read(struct mc_arena *arena, const char *path, const char *name,
                   struct mc_group *group, struct mc_error *err);

/* The values of the named array, or NULL unless it has this type and this many of them. */
const void *mc_group_values(const struct mc_group *group, const char *name, enum mc_value_type type,
                            size_t count);
/* NULL if there is none. */
const struct mc_axis *mc_group_axis(const struct mc_group *group, const char *name);
