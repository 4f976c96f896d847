/* From settings to opened runs, for all that reads chains. */
#pragma once

#include "config/settings.h"
#include "reduce/reduce.h"

/* From --variables, --discard and --thin. It leaves every step size selected. */
struct mc_selection mc_selection_of(const struct mc_settings *settings);

/* Collective. From the resource flags, --step-size, --superchains, --probs and --table. */
int mc_request_of(const struct mc_settings *settings, struct mc_request *request,
                  struct mc_error *err);

/* Collective. mc_runs_open within the request's resources, from which it takes what it holds. */
int mc_open_operands(const struct mc_settings *settings, struct mc_selection selection,
                     struct mc_request *request, struct mc_runs *runs, struct mc_error *err);

/* MC_NOT_CONVERGED, with the reason, unless every result has a converged step size. */
int mc_require_converged(const struct mc_results *results, struct mc_error *err);
