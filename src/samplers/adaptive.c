/* Adaptive Metropolis (Haario, Saksman and Tamminen 2001): a random walk whose proposals have the
 * shape of the chain's own covariance. Warm-up learns that, and then the step size. */
#include "adapt/mixture_fit.h"
#include "adapt/step_tuner.h"

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    uint64_t warmup = batch->options->warmup;
    mc_mixture_fit_describe(self, batch, layout, 2, warmup - warmup / 7);
}

static void start(void *self, struct mc_batch *batch)
{
    mc_mixture_fit_start(self, batch);
    mc_start_step_size(batch);
}

static void transition(void *self, struct mc_batch *batch)
{
    struct mc_mixture_fit *fitting = self;
    uint64_t fitted = fitting->stages.fine.span.end;
    if (batch->transition < fitted) {
        mc_mixture_fit_advance(fitting, batch);
        return;
    }
    size_t dim = batch->dim;
    mc_real *noise = fitting->mixture.walk.proposal;
    mc_random_noise(batch->random, batch->vectors, noise, dim);
    for (size_t v = 0; v < batch->vectors; v++, noise += dim)
        mc_lower_times(mc_factor_of(mc_mixture_component(&fitting->mixture, v, 1), dim), noise,
                       noise, dim);
    mc_walk_step(fitting->mixture.walk, batch, batch->step_size);
    mc_tune_step_size(batch, fitted);
}

const struct mc_sampler MC_VARIANT(mc_sampler_adaptive) = {
    .name = "adaptive",
    .summary = "a random walk whose covariance is learnt in warm-up",
    .version = 3,
    .vectors = 16,
    .idle = 4,
    .self_size = sizeof(struct mc_mixture_fit),
    .describe = describe,
    .start = start,
    .transition = transition,
};
