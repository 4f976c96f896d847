#pragma once

#include "base/limits.h"

#include <stddef.h>

struct mc_array {
    const char *name;
    size_t axes; /* 0 for a single number */
    size_t shape[MC_MAX_AXES];
    size_t size;          /* the product of the shape */
    const double *values; /* last index fastest */
    unsigned tuples;      /* bit i: axis i is the first inside a tuple of Stan's */
};
