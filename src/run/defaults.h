/* The settings that follow from the model: `sampler: auto`, and the size of a costly run. */
#pragma once

#include "config/settings.h"
#include "models/model.h"

/* Collective. Neither the clock nor the layout has a say in them. */
struct mc_run_defaults mc_defaults_for(const struct mc_settings *settings,
                                       const struct mc_model *model);

/* Those of the short run of `pilot: auto`. */
struct mc_run_defaults mc_pilot_defaults(const struct mc_model *model);
