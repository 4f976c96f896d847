/* Metropolis steps for one coordinate after another, each with a learnt scale. However unlike the
 * scales are, a few dozen sweeps find them all, so other samplers begin with this too. */
#pragma once

#include "adapt/windows.h"
#include "engine/batch.h"

struct mc_coordinates {
    mc_real *scale;   /* [vectors][dim]: about each coordinate's sd, given the others */
    const bool *held; /* [dim]: those that sweeps leave alone; may be NULL */
    /* NULL, or [vectors][dim]: a factor for each step of the next sweep, which is 0 where the
     * coordinate does not exist. */
    const mc_real *stretch;
    mc_real *noise, *previous, *proposal_lp, *step;
    mc_mask *moving;
};

/* The sweeps with which another sampler's warm-up begins. */
static inline struct mc_window mc_initial_sweeps(const struct mc_batch *batch)
{
    uint64_t share = batch->options->warmup / 5;
    return (struct mc_window){0, share < 200 ? share : 200};
}

#define mc_coordinates_describe MC_VARIANT(mc_coordinates_describe)
struct mc_coordinates mc_coordinates_describe(struct mc_layout *layout, size_t dim);

#define mc_coordinates_start MC_VARIANT(mc_coordinates_start)
void mc_coordinates_start(const struct mc_coordinates *coordinates, const struct mc_batch *batch);

/* For a sampler whose step size is that of its sweeps: the rate to learn for, and its step. */
#define mc_coordinates_target MC_VARIANT(mc_coordinates_target)
double mc_coordinates_target(const struct mc_batch *batch);
#define mc_coordinates_start_step MC_VARIANT(mc_coordinates_start_step)
void mc_coordinates_start_step(const struct mc_batch *batch);

/* The step, in sd, that a normal coordinate accepts at this rate. */
#define mc_step_for_acceptance MC_VARIANT(mc_step_for_acceptance)
double mc_step_for_acceptance(double rate);

/* A whole transition, in which batch->step_size multiplies the scales. */
#define mc_coordinates_sweep MC_VARIANT(mc_coordinates_sweep)
void mc_coordinates_sweep(const struct mc_coordinates *coordinates, struct mc_batch *batch);

/* One of the transitions in `span`, over which the scales are tuned: with the step of
 * mc_step_for_acceptance(target), each coordinate then moves at that rate. */
#define mc_coordinates_learn MC_VARIANT(mc_coordinates_learn)
void mc_coordinates_learn(const struct mc_coordinates *coordinates, struct mc_batch *batch,
                          struct mc_window span, double target);
