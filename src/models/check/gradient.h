/* Compares a model's gradient with central differences of its density. */
#pragma once

#include "models/check/trial.h"

struct mc_gradient_faults *mc_gradient_faults_make(struct mc_arena *arena,
                                                   const struct mc_model *model);

/* Of a parameter with more than `most` components, an even sample. */
void mc_gradient_compare(struct mc_gradient_faults *faults, struct mc_trial *trial, size_t most);

/* Names the wrong components, if there are any. */
int mc_gradient_verdict(const struct mc_gradient_faults *faults, struct mc_error *err);
