/* Lists of lists of numbers, from JSON or YAML, as arrays. */
#pragma once

#include "base/arena.h"
#include "input/array.h"

#include <stdbool.h>

/* How to walk one format's tree. */
struct mc_nesting {
    bool (*is_list)(const void *node, size_t *length);
    const void *(*element)(const void *list, size_t index);
    bool (*is_number)(const void *node, double *value);
    bool keeps_nan;
};

/* Leaves the array's name alone, and quotes it in messages. */
int mc_flatten(struct mc_arena *arena, const struct mc_nesting *nesting, const void *root,
               struct mc_array *array, struct mc_error *err);

/* "y[2,1]" for an index into the values. */
const char *mc_cell_name(struct mc_arena *arena, const struct mc_array *array, size_t index);
