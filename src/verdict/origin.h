/* Tests of how the chains came to be: their weights, their walkers and their files. */
#pragma once

#include "verdict/result.h"
#include "verdict/sentences.h"

unsigned mc_origin_failures(const struct mc_result *result, const struct mc_point *point);

/* Names a chain that cuts the others far short. NULL if there is none, or no step. */
const char *mc_short_chain_advice(struct mc_arena *arena, const struct mc_step *step);

/* Of the best point. */
void mc_say_origin_failures(struct mc_arena *arena, const struct mc_result *result,
                            struct mc_sentences *sentences);
