/* The independence sampler (Tierney 1994): every proposal is a draw from a heavy-tailed fit that
 * was made in warm-up, scaled about its mean by the step size. */
#include "adapt/mixture_fit.h"

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct mc_mixture_fit *fitting = self;
    fitting->jumps = true;
    mc_mixture_fit_describe(fitting, batch, layout, 2, batch->options->warmup);
}

static void scale_fit(const struct mc_mixture *mixture, const struct mc_batch *batch)
{
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real *factor = mc_factor_of(mc_mixture_component(mixture, v, 1), mixture->dim);
        for (size_t i = 0; i < mc_triangle(mixture->dim); i++)
            factor[i] *= batch->step_size[v];
        mc_mixture_refresh(mixture, batch, v);
    }
}

static void start(void *self, struct mc_batch *batch)
{
    mc_mixture_fit_start(self, batch);
}

static void transition(void *self, struct mc_batch *batch)
{
    struct mc_mixture_fit *fitting = self;
    if (batch->transition == batch->options->warmup)
        scale_fit(&fitting->mixture, batch);
    if (mc_batch_warming_up(batch))
        mc_mixture_fit_advance(fitting, batch);
    else
        mc_mixture_jump(&fitting->mixture, batch);
}

const struct mc_sampler MC_VARIANT(mc_sampler_independence) = {
    .name = "independence",
    .summary = "proposals from a heavy-tailed fit made in warm-up",
    .version = 3,
    .vectors = 16,
    .idle = 1,
    .self_size = sizeof(struct mc_mixture_fit),
    .describe = describe,
    .start = start,
    .transition = transition,
};
