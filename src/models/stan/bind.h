/* Makes a model of a compiled Stan program and its data. */
#pragma once

#include "models/backend.h"

/* If the program is on lanes and fails because lanes cannot take these data, sets `*declined`,
 * unless that is NULL, and the message is only the reason. */
int mc_stan_bind(struct mc_arena *arena, const struct mc_model_request *request,
                 const struct mc_plugin *plugin, uint64_t hash, struct mc_model **model,
                 bool *declined, struct mc_error *err);
