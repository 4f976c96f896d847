/* Finds an index out of range, which C would let pass with a wrong density. */
#pragma once

#include "models/c/bound.h"

/* Takes a model on lanes that is loaded but not yet set up, and leaves it so. Fails, naming the
 * array, if a setup and one call of each function reach outside an array that mcsweep provides. */
int mc_model_try_indices(const struct mc_bound_model *bound, struct mc_data *data,
                         struct mc_error *err);
