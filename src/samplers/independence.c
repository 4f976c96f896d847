/* The independence sampler (Tierney 1994): every proposal is a draw from a heavy-tailed fit that
 * was made in warm-up, scaled about its mean by the step size. */
#include "samplers/fitting.h"

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct mc_fitting *fitting = self;
    fitting->jumps = true;
    mc_fitting_describe(fitting, batch, layout, 2, batch->options->warmup);
}

static void scale_fit(const struct mc_fit *fit, const struct mc_batch *batch)
{
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real *factor = mc_factor_of(mc_fit_component(fit, v, 1), fit->dim);
        for (size_t i = 0; i < mc_triangle(fit->dim); i++)
            factor[i] *= batch->step_size[v];
        mc_fit_refresh(fit, batch, v);
    }
}

static void start(void *self, struct mc_batch *batch)
{
    mc_fitting_start(self, batch);
}

static void transition(void *self, struct mc_batch *batch)
{
    struct mc_fitting *fitting = self;
    if (batch->transition == batch->options->warmup)
        scale_fit(&fitting->fit, batch);
    if (mc_batch_warming_up(batch))
        mc_fitting_advance(fitting, batch);
    else
        mc_fit_jump(&fitting->fit, batch);
}

const struct mc_sampler MC_VARIANT(mc_sampler_independence) = {
    .name = "independence",
    .summary = "proposals from a heavy-tailed fit made in warm-up",
    .version = 2,
    .vectors = 16,
    .idle = 1,
    .self_size = sizeof(struct mc_fitting),
    .describe = describe,
    .start = start,
    .transition = transition,
};
