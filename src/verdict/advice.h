/* The verdict in words. Names in it are as the user gave them: escape it for the medium. */
#pragma once

#include "verdict/result.h"
#include "verdict/sentences.h"

/* The first sentence as a heading, which says "Converged" or "Not converged". */
const char *mc_verdict_heading(struct mc_arena *arena, const struct mc_result *result);

/* The first sentence is the answer. The others give reasons and say what to try. */
struct mc_sentences mc_verdict_sentences(struct mc_arena *arena, const struct mc_result *result);

/* "2 of the 10 variables", if only a part of the run was judged; else "". */
const char *mc_verdict_scope(struct mc_arena *arena, const struct mc_result *result);

/* Adds what is particular to a sampler: divergences, tree depth, energy, and its own advice. */
void mc_add_sampler_advice(struct mc_arena *arena, const struct mc_result *result,
                           struct mc_sentences *sentences);

/* The gravest of a point's failures in a word or two; "" if it is converged. */
const char *mc_failure_label(const struct mc_point *point);
