/* Looks for the faults in a model that would give wrong draws without any other sign.
 * Each failure is MC_BAD_INPUT. */
#pragma once

#include "models/model.h"

/* A few calls, for every run of a model on lanes. Fails if the model changes its parameters, or
 * if its density clearly depends on other lanes or on earlier calls. A wrong gradient costs only
 * speed, so it is no failure here. */
int mc_model_screen(const struct mc_model *model, bool *doubtful_gradient, struct mc_error *err);

/* The same to the last bit, for gradients and derived values too, and on several threads. Then
 * compares the gradient with differences. `start` is a valid position or NULL.
 * A brief probe, for a slow model, keeps to one point and one thread. */
int mc_model_probe(const struct mc_model *model, const double *start, bool brief,
                   struct mc_error *err);
