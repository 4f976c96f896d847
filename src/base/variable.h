/* A named scalar or array in a draw. Its elements are consecutive columns, last index fastest. */
#pragma once

#include "base/arena.h"
#include "base/limits.h"

#include <stdbool.h>
#include <stddef.h>

struct mc_variable {
    const char *name;
    size_t axes; /* 0 for a scalar */
    size_t shape[MC_MAX_AXES];
    size_t size;             /* the product of the shape */
    bool derived;            /* computed from the parameters, so it may be constant */
    bool generated;          /* derived, and with no say in the verdict or the curve */
    bool ordered;            /* ascending along its last axis */
    bool correlation_factor; /* a Cholesky factor of a correlation matrix, or a fixed element of one
                              */
};

/* Whether its constraint leaves it only one value. */
static inline bool mc_element_is_fixed(const struct mc_variable *variable, size_t element)
{
    size_t row = variable->axes == 2 ? variable->shape[1] : 1;
    return variable->correlation_factor && (element == 0 || element % row > element / row);
}

/* "mu", "x[1]" or "m[2,3]". */
const char *mc_element_name(struct mc_arena *arena, const struct mc_variable *variable,
                            size_t element);
/* The same for each column. */
const char **mc_column_names(struct mc_arena *arena, const struct mc_variable *variables,
                             size_t count);
