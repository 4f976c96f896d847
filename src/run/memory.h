/* How much memory a run takes on each rank, and whether it may. A model's data and its
 * interpreters are not counted. */
#pragma once

#include "run/plan.h"
#include "store/draws.h"

/* The least that each stage can do with. */
struct mc_memory_use {
    size_t sampling, reducing;
};

/* With `wave` step sizes at a time. */
struct mc_memory_use mc_memory_for(const struct mc_plan *plan, size_t wave);

static inline size_t mc_memory_peak(struct mc_memory_use use)
{
    return use.sampling > use.reducing ? use.sampling : use.reducing;
}

/* The same for the smallest wave, and with any pilot that is due. */
struct mc_memory_use mc_least_memory(const struct mc_plan *plan);

/* Collective. Refuses a run that needs more than it may take. */
int mc_memory_plan(const struct mc_plan *plan, struct mc_error *err);

/* Refuses to take so many rows of an open run, for starts or a pilot, if they do not fit. */
int mc_check_earlier_run(const struct mc_resources *resources, const struct mc_model *model,
                         const struct mc_run *run, size_t rows, struct mc_error *err);

/* The most step sizes at a time, up to `wave`, that the memory allows; at least 1. */
size_t mc_wave_in_memory(const struct mc_plan *plan, size_t wave);

/* The plan's resources, less what is held while `steps` step sizes are sampled or reduced. */
struct mc_resources mc_resources_left(const struct mc_plan *plan, size_t steps);
