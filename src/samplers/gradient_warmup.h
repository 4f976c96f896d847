/* The warm-up of the gradient samplers: windows that each end with a better metric, then a stretch
 * for the step size alone. A given step size is set aside until that stretch, since it may be of
 * no use before there is a metric. */
#pragma once

#include "samplers/hamiltonian.h"

#define mc_warmup_describe MC_VARIANT(mc_warmup_describe)
void mc_warmup_describe(struct mc_hamiltonian *self, const struct mc_batch *batch,
                        struct mc_layout *layout, double best_acceptance);

/* A sampler's `start`. */
#define mc_warmup_start MC_VARIANT(mc_warmup_start)
void mc_warmup_start(void *sampler, struct mc_batch *batch);

/* Sets what holds from transition `now` on, and returns when mc_warmup_adapt is due. */
#define mc_warmup_enter MC_VARIANT(mc_warmup_enter)
uint64_t mc_warmup_enter(struct mc_hamiltonian *self, const struct mc_batch *batch, uint64_t now);

/* While self->learning: the running lanes have made a step. */
MC_INLINE void mc_warmup_watch_step(struct mc_hamiltonian *self, const struct mc_batch *batch,
                                    size_t v)
{
    const double rough = 5;
    self->rough_steps[v] +=
        mc_indicator(self->running[v] & ~mc_hamiltonian_outside(self, batch, v) &
                     (mc_hamiltonian_error(self, v) > rough));
}

/* While self->tuning: these lanes have finished a transition. */
#define mc_warmup_observe MC_VARIANT(mc_warmup_observe)
void mc_warmup_observe(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v,
                       mc_mask lanes);

#define mc_warmup_adapt MC_VARIANT(mc_warmup_adapt)
void mc_warmup_adapt(struct mc_hamiltonian *self, struct mc_batch *batch, uint64_t now);
