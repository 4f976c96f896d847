/* A covariance whose rows are named after parameters, and so is on their declared scale. */
#pragma once

#include "config/settings.h"
#include "models/model.h"

/* Whether every parameter is its own unconstrained coordinate. */
bool mc_model_is_unconstrained(const struct mc_model *model);

/* Puts the proposal's covariance in the model's order, if it names every parameter. It is refused
 * if they have constraints. */
int mc_match_proposal_covariance(struct mc_arena *arena, struct mc_sampler_options *options,
                                 const struct mc_model *model, struct mc_error *err);

/* Gives the packed Cholesky factor on the unconstrained scale, to first order about `position`,
 * which may be NULL for an unconstrained model. */
int mc_unconstrain_covariance(const struct mc_covariance *covariance, const struct mc_model *model,
                              const double *position, double *factor, struct mc_error *err);
