/* From draws to a judged curve. */
#pragma once

#include "import/open.h"
#include "reduce/request.h"
#include "verdict/result.h"

/* Collective; every rank gets all results. Open the runs with all their step sizes, and close
 * them only after the last use of the results. */
int mc_reduce(struct mc_arena *arena, const struct mc_runs *runs, const struct mc_request *request,
              struct mc_results *results, struct mc_error *err);

/* Collective. Reduces the draws of one run file. The result lives in the arena alone, apart from
 * `exact`, which may be NULL. */
int mc_reduce_file(struct mc_arena *arena, const char *path, const struct mc_request *request,
                   const struct mc_exact *exact, struct mc_result *result, struct mc_error *err);

/* Adds the points of `more`, which replace any of the same step size, and judges afresh. `into` may
 * be all zero. Records are shared, not copied. */
void mc_result_join(struct mc_arena *arena, struct mc_result *into, const struct mc_result *more);
