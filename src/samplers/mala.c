/* The Metropolis-adjusted Langevin algorithm (Roberts and Tweedie 1996). One leapfrog step of size
 * e from fresh momentum is its proposal, N(x + e^2 M grad / 2, e^2 M), and the change of kinetic
 * energy is its Hastings term (Neal 2011, section 5.2). There is no trajectory to cut short, so no
 * transition is a divergence: a wild proposal is an ordinary rejection.
 *
 * In a tail lighter than a normal's the full drift overshoots, so that no move into it could be
 * undone, and none is accepted. So the drift is truncated as Roberts and Tweedie propose, in each
 * coordinate by itself (Brosse, Durmus, Moulines and Sabanis 2019), at 1.5 sd of the noise. Both
 * half steps truncate alike, which keeps the Hastings term exact. */
#include "adapt/gradient_warmup.h"
#include "base/size.h"

static const struct mc_draw_stat stats[] = {MC_HAMILTONIAN_STATS};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    /* The best acceptance in many dimensions (Roberts and Rosenthal 1998). */
    mc_warmup_describe(self, batch, layout, MC_COUNT(stats), 0.574);
    ((struct mc_gradient_sampler *)self)->hamiltonian.end.most_kick = 1.5;
}

static void transition(void *sampler, struct mc_batch *batch)
{
    struct mc_gradient_sampler *mala = sampler;
    struct mc_hamiltonian *self = &mala->hamiltonian;
    uint64_t change = mc_warmup_enter(&mala->warmup, batch, batch->transition);
    for (size_t v = 0; v < batch->vectors; v++)
        self->starting[v] = batch->active[v];
    mc_hamiltonian_launch(self, batch);
    mc_leapfrog_step(&self->end, batch, batch->active);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_hamiltonian_choose(self, batch, v, batch->active[v]);
        batch->stats[v * MC_COUNT(stats) + MC_N_STEPS] = mc_splat(1);
        if (mala->warmup.tuning)
            mc_warmup_observe(&mala->warmup, batch, v, batch->active[v]);
    }
    if (batch->transition + 1 == change)
        mc_warmup_adapt(&mala->warmup, batch, change);
}

static const struct mc_setting settings[] = {MC_METRIC_SETTING, {0}};

const struct mc_sampler MC_VARIANT(mc_sampler_mala) = {
    .name = "mala",
    .summary = "Langevin proposals, which follow the gradient",
    .version = 4,
    .vectors = 8,
    .self_size = sizeof(struct mc_gradient_sampler),
    .uses_gradient = true,
    .stats = stats,
    .stat_count = MC_COUNT(stats),
    .prepare = mc_warmup_prepare,
    .settings = settings,
    .describe = describe,
    .start = mc_warmup_start,
    .transition = transition,
};
