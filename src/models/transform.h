/* From a position to the constrained values of one vector, and gradients back again. */
#pragma once

#include "models/constraint.h"
#include "models/model.h"

#include <mcsweep/elementary.h>

/* What the chain rule needs of one coordinate u and its value x. */
struct mc_link {
    mc_real slope; /* dx / du */
    mc_real pull;  /* d log(Jacobian) / du */
    mc_real rest;  /* the share of its interval that lies above x */
};

struct mc_transformed {
    mc_real log_jacobian;
    mc_mask outside; /* a value was rounded onto its bound */
};

/* From `lower` up to, but not including, `upper`. A value that is there already keeps its bits. */
MC_INLINE mc_real mc_wrapped(mc_real u, double lower, double upper)
{
    double period = upper - lower;
    mc_real x = u - period * ((u - lower) / period - 0.5 + MC_ROUNDER - MC_ROUNDER);
    x = mc_select((x < lower) | (x >= upper), mc_splat(lower), x);
    return mc_select((u >= lower) & (u < upper), u, x);
}

/* position[dim] to values[parameter_columns] and links[dim]. */
#define mc_transform MC_VARIANT(mc_transform)
struct mc_transformed mc_transform(const struct mc_model *model, const mc_real *position,
                                   mc_real *values, struct mc_link *links);

/* by_value[parameter_columns] to gradient[dim], to which it adds that of the log Jacobian. */
#define mc_chain_rule MC_VARIANT(mc_chain_rule)
void mc_chain_rule(const struct mc_model *model, const mc_real *values, const struct mc_link *links,
                   const mc_real *by_value, mc_real *gradient);
