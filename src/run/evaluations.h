/* How many evaluations a chain needs, for a model that is too costly to find out by trying. */
#pragma once

#include "engine/job.h"

struct mc_evaluations {
    double warmup, per_transition; /* the second is after warm-up */
};

/* Counts them on a standard normal of the model's dimension, from the default starts. A harder
 * posterior takes more. */
int mc_count_evaluations(struct mc_job job, struct mc_evaluations *count, struct mc_error *err);

/* The transitions of warm-up, after those made, that will cost about as much as those did. */
uint64_t mc_costly_warmup_left(const struct mc_job *job, uint64_t made);
