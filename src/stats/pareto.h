/* How heavy the tail of importance weights is: the k of Vehtari, Simpson, Gelman, Yao and Gabry
 * (2024), "Pareto smoothed importance sampling". */
#pragma once

#include "base/arena.h"

/* Past this, no practical number of draws makes a weighted mean reliable. */
#define MC_PARETO_LIMIT 0.7

/* The largest of a stream of weights. */
struct mc_tail {
    size_t wanted, count;
    double bound, *values;
};

struct mc_tail mc_tail_of(struct mc_arena *arena, size_t weights);
void mc_tail_add(struct mc_tail *tail, double weight);

/* NaN if too few weights stand out. */
double mc_pareto_k(struct mc_tail *tail);
