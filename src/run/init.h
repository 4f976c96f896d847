#pragma once

#include "config/settings.h"
#include "engine/job.h"

/* Sets source[parameter_columns] to the place of each parameter among the names, however tools
 * spell it. Returns NULL, or one that is not among them. */
const char *mc_find_parameters(struct mc_arena *arena, const char *const *names, size_t count,
                               const struct mc_model *model, size_t *source);

/* Fits the `init` and `superchains` settings to the model's parameters. */
int mc_starts_resolve(struct mc_arena *arena, const struct mc_settings *settings,
                      const struct mc_model *model, struct mc_starts *starts, struct mc_error *err);

/* Scales go by position, so names above them must not say otherwise. */
int mc_check_scale_names(const struct mc_sampler_options *options, const struct mc_model *model,
                         struct mc_error *err);
