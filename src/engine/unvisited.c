/* A tuned step fits the mode that a chain is in. So a narrow mode can catch one chain after another
 * in warm-up and let none go, and then they agree. To show that, each chain estimates by importance
 * sampling how much mass the start range holds well outside the box around its own draws. */
#include "engine/lane_worker.h"

#include <mcsweep/maths.h>

/* The estimate is renewed whenever the draws have doubled, so it does not depend on their total.
 * In more dimensions so few probes would hit nothing. */
enum { PROBES = 32, LEAST_DRAWS = 256, MOST_DIM = 16 };

void mc_unvisited_describe(struct mc_worker *worker)
{
    const struct mc_job *job = worker->job;
    struct mc_unvisited *self = &worker->unvisited;
    struct mc_layout *layout = &worker->layout;
    size_t dim = job->model->dim;
    /* A given range is on the declared scale. */
    bool uniform = !job->starts.point_count && (!job->starts.ranged || job->model->identity);
    if (!job->options.auto_step_size || !uniform || dim > MOST_DIM)
        return;
    self->least = mc_layout_state(layout, dim);
    self->most = mc_layout_state(layout, dim);
    self->lp_sum = mc_layout_state(layout, 1);
    self->mass = mc_layout_report(layout, MC_REPORTED, "unvisited_mass");
    self->position = mc_layout_scratch(layout, dim);
    self->lp = mc_layout_scratch(layout, 1);
    self->log_weight = mc_layout_scratch(layout, 1);
    self->evaluations = mc_layout_scratch(layout, 1);
    self->outside = mc_layout_scratch(layout, 1);
    self->random = mc_layout_scratch(layout, sizeof(struct mc_random) / sizeof(mc_real));
}

/* Returns the logarithm of the probe's weight, less its lp. The mass that the chain visits is
 * exp(mean lp + entropy), and the volume of the box bounds the latter. */
static mc_real place_probe(struct mc_worker *worker, size_t v, double draws)
{
    const struct mc_job *job = worker->job;
    const struct mc_unvisited *self = &worker->unvisited;
    size_t dim = job->model->dim;
    mc_real log_weight = -self->lp_sum[v] / draws;
    mc_mask outside = {0};
    for (size_t i = 0; i < dim; i++) {
        double low = job->starts.ranged ? job->starts.low : job->model->start_low[i];
        double high = job->starts.ranged ? job->starts.high : job->model->start_high[i];
        mc_real least = self->least[v * dim + i], span = self->most[v * dim + i] - least;
        mc_real x = low + (high - low) * mc_random_uniform(&self->random[v]);
        self->position[v * dim + i] = x;
        outside |= mc_abs(x - (least + span / 2)) > span;
        log_weight += mc_log((high - low) / span);
    }
    self->outside[v] = outside & worker->active[v];
    return log_weight;
}

static void estimate(struct mc_worker *worker, double draws)
{
    struct mc_batch *batch = &worker->batch;
    const struct mc_unvisited *self = &worker->unvisited;
    mc_worker_seed(worker, self->random, MC_STREAM_PROBES, 1);
    for (size_t v = 0; v < batch->vectors; v++) {
        self->mass[v] = mc_splat(0);
        self->evaluations[v] = batch->evaluations[v];
    }
    for (int probe = 0; probe < PROBES; probe++) {
        for (size_t v = 0; v < batch->vectors; v++)
            self->log_weight[v] = place_probe(worker, v, draws);
        mc_batch_explore(batch, self->outside, self->position, self->lp);
        for (size_t v = 0; v < batch->vectors; v++)
            self->mass[v] += mc_select(self->lp[v] > -INFINITY,
                                       mc_exp(self->lp[v] + self->log_weight[v]) / PROBES, 0);
    }
    /* They are no cost of the sampler. */
    for (size_t v = 0; v < batch->vectors; v++)
        batch->evaluations[v] = self->evaluations[v];
}

void mc_unvisited_update(struct mc_worker *worker, uint64_t first, size_t count)
{
    const struct mc_unvisited *self = &worker->unvisited;
    size_t vectors = worker->batch.vectors, dim = worker->batch.dim;
    for (size_t draw = 0; self->mass && draw < count; draw++) {
        const mc_real *x = &worker->trace.positions[draw * vectors * dim];
        uint64_t seen = first + draw + 1;
        for (size_t i = 0; i < vectors * dim; i++) {
            self->least[i] = seen > 1 ? mc_min(self->least[i], x[i]) : x[i];
            self->most[i] = seen > 1 ? mc_max(self->most[i], x[i]) : x[i];
        }
        for (size_t v = 0; v < vectors; v++)
            self->lp_sum[v] +=
                worker->trace.stats[(draw * vectors + v) * worker->job->format.stat_count];
        if (seen >= LEAST_DRAWS && (seen & (seen - 1)) == 0)
            estimate(worker, (double)seen);
    }
}
