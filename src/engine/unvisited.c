/* A tuned step fits the mode that a chain is in. So a narrow mode can catch one chain after another
 * in warm-up and let none go, and then they agree. To show that, each chain estimates by importance
 * sampling how much mass the start range holds well outside the box around its own draws.
 * Warm-up's own best draws are judged in the same way, since it finds far narrower modes. */
#include "engine/lane_worker.h"

#include "engine/angles.h"

#include <mcsweep/maths.h>

/* The estimate is renewed whenever the draws have doubled, so it does not depend on their total.
 * In more dimensions so few probes would hit nothing. */
enum { PROBES = 32, LEAST_DRAWS = 256, MOST_DIM = 16 };
/* Beyond this the box overrates the visited mass so much that nothing would show. */
enum { MOST_FOUND_DIM = 64 };

void mc_unvisited_describe(struct mc_worker *worker)
{
    const struct mc_job *job = worker->job;
    struct mc_unvisited *self = &worker->unvisited;
    struct mc_layout *layout = &worker->layout;
    size_t dim = job->model->dim;
    /* A given range is on the declared scale. */
    bool uniform = !job->starts.point_count && (!job->starts.ranged || job->model->identity);
    bool probes = job->options.auto_step_size && uniform && dim <= MOST_DIM;
    bool finds = !job->sampler->fixed_scales && job->options.warmup > 0 && dim <= MOST_FOUND_DIM;
    /* No one box holds the draws of a model that changes its dimension. */
    if ((!probes && !finds) || job->model->count_count)
        return;
    self->least = mc_layout_state(layout, dim);
    self->most = mc_layout_state(layout, dim);
    self->lp_sum = mc_layout_state(layout, 1);
    self->most_lp = mc_layout_state(layout, 1);
    if (finds) {
        worker->batch.found = self->found;
        for (struct mc_found_mass *f = self->found; f < self->found + MC_FOUND_POINTS; f++) {
            f->position = mc_layout_state(layout, dim);
            f->lp = mc_layout_state(layout, 1);
            f->log_weight = mc_layout_state(layout, 1);
        }
        self->found_mass = mc_layout_report(layout, MC_REPORTED, "abandoned_mass");
    }
    if (!probes)
        return;
    self->mass = mc_layout_report(layout, MC_REPORTED, "unvisited_mass");
    self->position = mc_layout_scratch(layout, dim);
    self->lp = mc_layout_scratch(layout, 1);
    self->log_weight = mc_layout_scratch(layout, 1);
    self->evaluations = mc_layout_scratch(layout, 1);
    self->outside = mc_layout_scratch(layout, 1);
    self->random = mc_layout_scratch(layout, sizeof(struct mc_random) / sizeof(mc_real));
}

/* The mass that the chain visits is exp(mean lp + entropy), and the volume of the box bounds the
 * latter. */
static mc_real log_visited_mass(const struct mc_worker *worker, size_t v, double draws)
{
    const struct mc_unvisited *self = &worker->unvisited;
    mc_real log_mass = self->lp_sum[v] / draws;
    for (size_t dim = worker->batch.dim, i = v * dim; i < (v + 1) * dim; i++)
        log_mass += mc_log(self->most[i] - self->least[i]);
    return log_mass;
}

/* Element i of points[vectors][dim]. An angle is taken on the side of the circle where the box is.
 */
static mc_real beside_box(const struct mc_worker *worker, const mc_real *points, size_t i)
{
    const struct mc_unvisited *self = &worker->unvisited;
    const double *period = worker->batch.model->period;
    return period ? mc_nearest_image(points[i], (self->least[i] + self->most[i]) / 2,
                                     period[i % worker->batch.dim])
                  : points[i];
}

static mc_mask is_outside(const struct mc_worker *worker, size_t v, const mc_real *points)
{
    const struct mc_unvisited *self = &worker->unvisited;
    mc_mask outside = {0};
    for (size_t dim = worker->batch.dim, i = v * dim; i < (v + 1) * dim; i++) {
        mc_real span = self->most[i] - self->least[i];
        outside |= mc_abs(beside_box(worker, points, i) - (self->least[i] + span / 2)) > span;
    }
    return outside & worker->active[v];
}

/* Returns the logarithm of the probe's weight, less its lp. */
static mc_real place_probe(struct mc_worker *worker, size_t v, double draws)
{
    const struct mc_job *job = worker->job;
    const struct mc_unvisited *self = &worker->unvisited;
    size_t dim = job->model->dim;
    mc_real log_weight = -log_visited_mass(worker, v, draws);
    for (size_t i = 0; i < dim; i++) {
        double low = job->starts.ranged ? job->starts.low : job->model->start_low[i];
        double high = job->starts.ranged ? job->starts.high : job->model->start_high[i];
        self->position[v * dim + i] = low + (high - low) * mc_random_uniform(&self->random[v]);
        log_weight += mc_log(high - low);
    }
    self->outside[v] = is_outside(worker, v, self->position);
    return log_weight;
}

/* A narrow mode within the box shows by its height. */
static void weigh_found(const struct mc_worker *worker, size_t v, double draws)
{
    const struct mc_unvisited *self = &worker->unvisited;
    mc_real log_mass = mc_splat(-INFINITY);
    for (const struct mc_found_mass *f = self->found; f < self->found + MC_FOUND_POINTS; f++) {
        mc_mask missed = is_outside(worker, v, f->position) | (f->lp[v] > self->most_lp[v] + 2);
        log_mass = mc_select(missed, mc_max(f->log_weight[v], log_mass), log_mass);
    }
    self->found_mass[v] = mc_exp(log_mass - log_visited_mass(worker, v, draws));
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
    for (size_t draw = 0; self->least && draw < count; draw++) {
        const mc_real *x = &worker->trace.positions[draw * vectors * dim];
        uint64_t seen = first + draw + 1;
        for (size_t i = 0; i < vectors * dim; i++) {
            mc_real value = beside_box(worker, x, i);
            self->least[i] = seen > 1 ? mc_min(self->least[i], value) : x[i];
            self->most[i] = seen > 1 ? mc_max(self->most[i], value) : x[i];
        }
        for (size_t v = 0; v < vectors; v++) {
            mc_real lp = worker->trace.stats[(draw * vectors + v) * worker->job->format.stat_count];
            self->lp_sum[v] += lp;
            self->most_lp[v] = seen > 1 ? mc_max(self->most_lp[v], lp) : lp;
        }
        if (seen < LEAST_DRAWS || (seen & (seen - 1)) != 0)
            continue;
        for (size_t v = 0; self->found_mass && v < vectors; v++)
            weigh_found(worker, v, (double)seen);
        if (self->mass)
            estimate(worker, (double)seen);
    }
}
