/* All step sizes have one target. So one of them is contradicted when another's chains moved to a
 * region that it never visits, of comparable density. */
#pragma once

#include "verdict/coverage.h"

/* A quick look at a few of the other step size's draws. It can miss a share near the limit. */
bool mc_may_contradict(const struct mc_point *other, const struct mc_coverage *coverage);

/* Sets `found` only if the answer is yes. */
bool mc_contradicts(const struct mc_point *other, const struct mc_coverage *coverage,
                    struct mc_contradiction *found);
