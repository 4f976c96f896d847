/* The warm-up of the gradient samplers: windows that each end with a better metric, then a stretch
 * for the step size alone. A given step size is set aside until that stretch, since it may be of
 * no use before there is a metric. */
#pragma once

#include "adapt/dual_averaging.h"
#include "adapt/gradient_init.h"
#include "adapt/metric_learning.h"
#include "adapt/windows.h"
#include "moves/hamiltonian.h"

/* Arrays are [vectors]. */
struct mc_gradient_warmup {
    struct mc_hamiltonian *hamiltonian;
    struct mc_metric_learner learner;
    mc_real *centre,
        *image; /* [vectors][dim], if there are angles: the window's mean, and a draw */
    struct mc_gradient_init init;
    struct mc_window metric_span; /* all but the last stretch */
    uint64_t first_window;
    struct mc_averaging *averaging;
    mc_real *given_step_size;
    mc_real *target, *rough_steps; /* the acceptance aimed at; this window's large energy errors */
    double first_target;
    bool chooses_target;   /* anew for the last stretch, from the rough steps before it */
    bool tuning, learning; /* in the present stretch of transitions */
};

/* The first member of a sampler's own struct. */
struct mc_gradient_sampler {
    struct mc_hamiltonian hamiltonian;
    struct mc_gradient_warmup warmup;
};

/* A sampler's `prepare`. */
#define mc_warmup_prepare MC_VARIANT(mc_warmup_prepare)
int mc_warmup_prepare(struct mc_arena *arena, const struct mc_model *model,
                      const struct mc_sampler_options *options, const void **prepared,
                      struct mc_error *err);

/* With a best_acceptance of 0, warm-up chooses one unless the user has. */
#define mc_warmup_describe MC_VARIANT(mc_warmup_describe)
void mc_warmup_describe(struct mc_gradient_sampler *sampler, const struct mc_batch *batch,
                        struct mc_layout *layout, size_t stat_count, double best_acceptance);

/* A sampler's `start`. */
#define mc_warmup_start MC_VARIANT(mc_warmup_start)
void mc_warmup_start(void *sampler, struct mc_batch *batch);

/* A sampler's `advance`, in warm-up and after it. One that has `transition` uses the three below.
 */
#define mc_warmup_advance MC_VARIANT(mc_warmup_advance)
void mc_warmup_advance(struct mc_gradient_warmup *self, struct mc_batch *batch, uint64_t count,
                       struct mc_trajectory_rule rule);

/* Sets what holds from transition `now` on, and returns when mc_warmup_adapt is due. */
#define mc_warmup_enter MC_VARIANT(mc_warmup_enter)
uint64_t mc_warmup_enter(struct mc_gradient_warmup *self, const struct mc_batch *batch,
                         uint64_t now);

/* While tuning: these lanes have finished a transition. */
#define mc_warmup_observe MC_VARIANT(mc_warmup_observe)
void mc_warmup_observe(void *warmup, struct mc_batch *batch, size_t v, mc_mask lanes);

#define mc_warmup_adapt MC_VARIANT(mc_warmup_adapt)
void mc_warmup_adapt(struct mc_gradient_warmup *self, struct mc_batch *batch, uint64_t now);
