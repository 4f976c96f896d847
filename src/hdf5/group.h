/* Groups of arrays over named axes: /summary, /curve and whatever else is kept beside the draws. */
#pragma once

#include "base/arena.h"
#include "base/variable.h"

#include <stdbool.h>
#include <stdint.h>

enum mc_value_type {
    MC_VALUE_REAL,     /* double */
    MC_VALUE_INTEGER,  /* int64_t */
    MC_VALUE_TEXT,     /* const char *; NULL is stored as "" */
    MC_VALUE_UNSIGNED, /* uint64_t */
    MC_VALUE_INT32,
    MC_VALUE_BOOL, /* int8_t */
};

/* A dimension scale. */
struct mc_axis {
    const char *name;
    size_t length;
    enum mc_value_type type;
    const void *labels; /* [length], or NULL for none */
};

enum { MC_MAX_STORED_AXES = MC_MAX_AXES + 3 };

struct mc_stored_array {
    const char *name;
    enum mc_value_type type;
    size_t axes;                     /* 0 for a single value */
    size_t axis[MC_MAX_STORED_AXES]; /* indices into the group's axes, each at most once */
    const void *values;              /* last index fastest */

    /* Only for the arrays of a new file that are filled in later: */
    uint64_t *offset;      /* receives where the values belong */
    const double *missing; /* the value that stands for none, or NULL */
    bool derived, ordered, integer, periodic;
    const char *counted_by; /* or NULL */
    struct mc_bounds bounds;
    unsigned fixed;     /* as in struct mc_variable */
    uint32_t generated; /* its place among the generated quantities, from 1; else 0 */
};

struct mc_group {
    const char *name;
    size_t axis_count;
    const struct mc_axis *axes;
    size_t array_count;
    const struct mc_stored_array *arrays;
    bool damaged; /* as it was read, it does not match its checksum */
};
