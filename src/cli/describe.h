#pragma once

#include "run/plan.h"

#include <stdio.h>

/* What will be sampled, and on which ranks, threads, CPUs and SIMD variant. */
void mc_describe_plan(FILE *out, const struct mc_plan *plan);

/* What follows the share that is sampled: ", about 5 min left; rank 3 is the slowest". */
const char *mc_text_of_outlook(struct mc_arena *arena, double seconds_left, long slow_rank);
