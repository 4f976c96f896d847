/* Drives this rank's chains on its threads. Both calls are collective, and end on all ranks with
 * the same status: MC_STOPPED if a stop request left work undone. */
#pragma once

#include "base/progress.h"
#include "engine/queue.h"

struct mc_engine_options {
    struct mc_batching batching;
    double checkpoint_every;
    /* Stores `states`, which are the sweep's own or a copy. */
    int (*checkpoint)(struct mc_sweep *sweep, const struct mc_chain_states *states,
                      struct mc_error *err);
    /* Optional. Called a few times a second, without the seconds that are left. */
    void (*progress)(void *context, struct mc_progress progress);
    void *context;
};

/* Starts the chains that have no state yet. It needs no output. */
int mc_engine_start(struct mc_sweep *sweep, const struct mc_engine_options *options,
                    struct mc_error *err);

/* Samples to the end, with checkpoints on the way and a last one. */
int mc_engine_sample(struct mc_sweep *sweep, const struct mc_engine_options *options,
                     struct mc_error *err);
