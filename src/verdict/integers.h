/* What the verdict says of integer parameters. */
#pragma once

#include "verdict/result.h"
#include "verdict/sentences.h"

/* Why chains that keep one value are not converged, and what to do. */
void mc_say_unchanged(struct mc_arena *arena, const struct mc_result *result,
                      struct mc_sentences *sentences);

/* How chains crossed between the values of each count. */
void mc_say_crossings(struct mc_arena *arena, const struct mc_result *result,
                      struct mc_sentences *sentences);
