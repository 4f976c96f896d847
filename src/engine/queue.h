/* Cuts chains into batches, and hands out the batch that is furthest behind. So all chains advance
 * in rounds, and costly batches are never left to the end. */
#pragma once

#include "engine/sweep.h"
#include "parallel/resources.h"

struct mc_batching {
    size_t threads;
    size_t unit;   /* chains that cost no more than one */
    size_t chains; /* the most in a batch */
    size_t draws;  /* of each chain, between writes */
    size_t bytes;  /* that this rank needs for sampling */
};

struct mc_batching mc_batching_choose(const struct mc_job *job, const struct mc_run_shape *shape,
                                      const struct mc_resources *resources);

struct mc_queued_batch {
    struct mc_local_chain **chains;
    size_t count;
    uint64_t transitions, pace;
};

struct mc_queue {
    struct mc_queued_batch *heap;
    size_t count;
};

/* Of the chains that are short of `target` transitions; with 0, of those not yet started. */
struct mc_queue mc_queue_create(struct mc_arena *arena, const struct mc_sweep *sweep,
                                const struct mc_batching *batching, uint64_t target);
void mc_queue_put(struct mc_queue *queue, struct mc_queued_batch batch);
/* The queue must not be empty. */
struct mc_queued_batch mc_queue_take(struct mc_queue *queue);
