/* Hamiltonian Monte Carlo (Duane et al. 1987; Neal 2011). The number of steps is drawn afresh for
 * each trajectory, so that no length can resonate with a period of the target. */
#include "adapt/gradient_warmup.h"
#include "base/size.h"
#include "lanes/variates.h"

#include <math.h>

/* Without leapfrog_steps: a third of the period of the widest coordinate, within a bound. */
static const double usual_time = 2, most_usual_steps = 512;

static const struct mc_draw_stat stats[] = {MC_HAMILTONIAN_STATS};

struct hmc {
    struct mc_gradient_sampler base;
    uint64_t mean_steps; /* 0 if it is not given */
    mc_real *length;
    mc_mask *bounced; /* in the last step */
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct hmc *hmc = self;
    mc_warmup_describe(&hmc->base, batch, layout, MC_COUNT(stats), 0);
    hmc->mean_steps = mc_setting_of(batch->options, "leapfrog_steps").count;
    hmc->length = mc_layout_scratch(layout, 1);
    hmc->bounced = mc_layout_scratch(layout, 1);
}

/* From half the mean to one and a half times it, evenly on both sides. */
static mc_real draw_length(const struct hmc *hmc, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    mc_real mean = mc_splat((double)hmc->mean_steps);
    if (hmc->mean_steps == 0)
        mean = mc_min(usual_time * hmc->base.warmup.learner.reach[v] / batch->step_size[v],
                      mc_splat(fmin(most_usual_steps, hmc->base.hamiltonian.step_limit)));
    mc_real width = mc_min(mean + 1, 2 * mean - 1);
    mc_real length = mean + width * (mc_uniform_where(&batch->random[v], lanes) - 0.5);
    return mc_max(length + MC_ROUNDER - MC_ROUNDER, mc_splat(1));
}

static void begin(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    struct hmc *hmc = (struct hmc *)self;
    mc_real *steps = &batch->stats[v * MC_COUNT(stats) + MC_N_STEPS];
    hmc->length[v] = mc_select(lanes, draw_length(hmc, batch, v, lanes), hmc->length[v]);
    *steps = mc_select(lanes, mc_splat(0), *steps);
    hmc->bounced[v] &= ~lanes;
}

/* Outside the support the momentum is reversed, which keeps volume and reversibility, so a wall
 * does not limit the length of trajectories. One that bounces in its first or last step is
 * rejected: else a step that overshoots the whole support would count as accepted. */
static mc_mask bounce(const struct hmc *hmc, const struct mc_batch *batch, size_t v, mc_mask lanes,
                      mc_real steps)
{
    const struct mc_leapfrog *end = &hmc->base.hamiltonian.end;
    mc_mask last = steps >= hmc->length[v];
    end->lp[v] = mc_select(lanes & last & hmc->bounced[v], mc_splat(-INFINITY), end->lp[v]);
    lanes &= mc_hamiltonian_outside(&hmc->base.hamiltonian, batch, v) & (steps > 1) & ~last;
    hmc->bounced[v] = lanes;
    for (size_t dim = end->metric.dim, i = v * dim; mc_any(lanes) && i < (v + 1) * dim; i++)
        end->momentum[i] = mc_select(lanes, -end->momentum[i], end->momentum[i]);
    return lanes;
}

static mc_mask extend(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    const struct hmc *hmc = (struct hmc *)self;
    mc_real steps = batch->stats[v * MC_COUNT(stats) + MC_N_STEPS] += 1;
    lanes &= ~bounce(hmc, batch, v, lanes, steps);
    mc_mask finished = lanes & ((steps >= hmc->length[v]) | mc_hamiltonian_lost(self, v));
    if (mc_any(finished)) {
        mc_hamiltonian_choose(self, batch, v, finished);
        mc_hamiltonian_note_divergence(self, batch, v, finished);
    }
    return finished;
}

static void advance(void *self, struct mc_batch *batch, uint64_t count)
{
    mc_warmup_advance(&((struct hmc *)self)->base.warmup, batch, count,
                      (struct mc_trajectory_rule){.begin = begin, .extend = extend});
}

// clang-format off
static const struct mc_setting settings[] = {
    {"leapfrog_steps", "N", "The mean number of leapfrog steps in a trajectory.",
     MC_SETTING_COUNT, .least = 1, .most = 1e6},
    MC_METRIC_SETTING,
    {"warmup", .fallback = "1000"},
    {"draws", .fallback = "2000"},
    {0},
};
// clang-format on

const struct mc_sampler MC_VARIANT(mc_sampler_hmc) = {
    .name = "hmc",
    .summary = "Hamiltonian Monte Carlo with trajectories of jittered length",
    .version = 4,
    .vectors = 1, /* step sizes differ in cost, and small batches keep all threads busy */
    .self_size = sizeof(struct hmc),
    .uses_gradient = true,
    .long_moves = true,
    .stats = stats,
    .stat_count = MC_COUNT(stats),
    .prepare = mc_warmup_prepare,
    .settings = settings,
    .describe = describe,
    .start = mc_warmup_start,
    .advance = advance,
};
