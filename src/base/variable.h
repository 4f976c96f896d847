/* A named scalar or array in a draw. Its elements are consecutive columns, last index fastest. */
#pragma once

#include "base/arena.h"
#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

/* The elements that a constraint leaves only one value, in each matrix of the last two axes. */
enum mc_fixed {
    MC_FIXED_FIRST = 1,
    MC_FIXED_UPPER = 2,
    MC_FIXED_DIAGONAL = 4,
    MC_FIXED_ALL = 8,
    MC_CORRELATION_FACTOR = MC_FIXED_FIRST | MC_FIXED_UPPER
};

/* That hold for every element, and may be infinite. Both are 0 if nothing is known. */
struct mc_bounds {
    double lower, upper;
};

static inline bool mc_are_known(struct mc_bounds bounds)
{
    return bounds.lower < bounds.upper;
}

struct mc_variable {
    const char *name;
    size_t axes; /* 0 for a scalar */
    size_t shape[MC_MAX_AXES];
    size_t size;    /* the product of the shape */
    bool derived;   /* computed from the parameters, so it may be constant */
    bool generated; /* derived, and with no say in the verdict or the curve */
    bool ordered;   /* ascending along its last axis */
    bool integer;   /* whole numbers, its bounds included */
    bool periodic;  /* its bounds are one point of a circle */
    /* NULL, or the name of an integer scalar k: only the first k indices of the first axis exist.
     * The other elements are NaN. */
    const char *count;
    unsigned fixed; /* a sum of enum mc_fixed */
    struct mc_bounds bounds;
    const double *observed; /* [size]: the data that it replicates, or NULL */
};

/* The ending of the name of a generated quantity that replicates data. */
#define MC_REPLICATE "_rep"

bool mc_element_is_fixed(const struct mc_variable *variable, size_t element);

/* "mu", "x[1]" or "m[2,3]". */
const char *mc_element_name(struct mc_arena *arena, const struct mc_variable *variable,
                            size_t element);
/* The same for each column. */
const char **mc_column_names(struct mc_arena *arena, const struct mc_variable *variables,
                             size_t count);

struct mc_indices {
    size_t axes; /* 0 unless the text is all indices */
    size_t index[MC_MAX_AXES];
    bool padded; /* with leading zeros */
};

/* Reads the end of an element's name: "[2,3]", ".2.3", "_2_3" or "2". */
struct mc_indices mc_parse_indices(const char *text);
