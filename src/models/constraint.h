/* The set in which one parameter lies, and the way from there to the unconstrained scale.
 * The way back is on lanes, in transform.h. */
#pragma once

#include "base/arena.h"
#include "base/variable.h"

#include <mcsweep/abi.h>

/* Half the width of the default start range, on the unconstrained scale. */
enum { MC_START_SPREAD = 2 };

enum mc_constraint_kind {
    MC_FREE,
    MC_BOUNDED,
    MC_PERIODIC,
    MC_ORDERED,
    MC_SIMPLEX,
    MC_CORRELATION
};

struct mc_constraint {
    enum mc_constraint_kind kind;
    const struct mc_variable *variable;
    size_t size, row;            /* all its values, and those along its last axis */
    size_t column;               /* of its first value */
    size_t coordinate, dim;      /* its part of a position */
    const double *lower, *upper; /* [size] */
    bool has_walls;              /* some element's bounds are remote, or absent */
    mc_conditional *draw;
    const struct mc_constraint *count; /* NULL, or the integer that says how many rows exist */
};

/* A logarithm or logit would round values near 0 to the precision of such bounds. They stand for
 * "no bound", so the value is its own coordinate, and they are walls. */
static inline bool mc_bounds_are_remote(double lower, double upper)
{
    return lower <= -1e9 && upper >= 1e9;
}

/* Fills in all but `column` and `coordinate`. */
int mc_constraint_make(struct mc_arena *arena, const struct mc_variable *variable,
                       const struct mc_options *options, struct mc_constraint *constraint,
                       struct mc_error *err);

/* low[dim] and high[dim], on the unconstrained scale. */
int mc_constraint_starts(const struct mc_constraint *constraint, const struct mc_options *options,
                         double *low, double *high, struct mc_error *err);

/* values[size] to position[dim]. Returns the first element that breaks the constraint, or `size`.
 */
size_t mc_unconstrain(const struct mc_constraint *constraint, const double *values,
                      double *position);

/* How many values of this parameter exist at point[parameter_columns]. They come first. */
size_t mc_existing_values(const struct mc_constraint *constraint, const double *point);
