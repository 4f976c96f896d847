/* /exact: what a model knows about its target. */
#pragma once

#include "hdf5/tables.h"
#include "store/run_header.h"

/* `axes` is as in struct mc_new_file. */
struct mc_group mc_exact_group(struct mc_arena *arena, const struct mc_exact *exact,
                               const struct mc_run_shape *shape, const struct mc_axis *const *axes);

/* About what its values and labels take in a file. */
size_t mc_exact_bytes(const struct mc_exact *exact, const struct mc_run_shape *shape);

/* The `count` columns `kept`, of `columns` in all. NULL if the group is empty. */
const struct mc_exact *mc_exact_of_group(struct mc_arena *arena, const struct mc_group *group,
                                         size_t columns, const size_t *kept, size_t count);
