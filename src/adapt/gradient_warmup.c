#include "adapt/gradient_warmup.h"

#include "base/size.h"
#include "engine/angles.h"

#include <math.h>
#include <string.h>

/* A shorter warm-up tunes the step size only. */
enum { SHORTEST_WITH_METRIC = 10 };
enum { MOST_TRIALS = 200 };
/* A shorter window says too little of a mode. */
enum { SHORTEST_WEIGHED = 15 };
enum { FIRST_WINDOW = 5, FIRST_WINDOW_AFTER_PILOT = 24, PILOT_WINDOWS = 6 };

int mc_warmup_prepare(struct mc_arena *arena, const struct mc_model *model,
                      const struct mc_sampler_options *options, const void **prepared,
                      struct mc_error *err)
{
    (void)arena;
    (void)prepared;
    if (mc_setting_of(options, "metric").choice == MC_METRIC_DENSE && model->dim > MC_DENSE_LIMIT)
        return mc_fail(
            err, MC_BAD_INPUT,
            "metric: dense is for at most %d parameters, and the model has %zu; use low_rank",
            MC_DENSE_LIMIT, model->dim);
    return MC_OK;
}

void mc_warmup_describe(struct mc_gradient_sampler *sampler, const struct mc_batch *batch,
                        struct mc_layout *layout, size_t stat_count, double best_acceptance)
{
    struct mc_gradient_warmup *self = &sampler->warmup;
    self->hamiltonian = &sampler->hamiltonian;
    mc_hamiltonian_describe(self->hamiltonian, batch, layout, stat_count);
    const struct mc_sampler_options *options = batch->options;
    mc_learner_describe(&self->learner, &self->hamiltonian->end.metric,
                        mc_setting_of(options, "metric").choice, batch->dim, layout);
    self->averaging = mc_layout_state(layout, sizeof(struct mc_averaging) / sizeof(mc_real));
    self->given_step_size = mc_layout_state(layout, 1);
    double target = options->target_acceptance > 0 ? options->target_acceptance : best_acceptance;
    self->chooses_target = target == 0;
    self->first_target = self->chooses_target ? 0.8 : target;

    uint64_t warmup = options->warmup;
    uint64_t last_stretch = (uint64_t)fmax(0.15 * (double)warmup, fmin(0.4 * (double)warmup, 40));
    if (warmup >= SHORTEST_WITH_METRIC)
        self->metric_span = (struct mc_window){0, warmup - last_stretch};
    self->first_window = options->pilot ? FIRST_WINDOW_AFTER_PILOT : FIRST_WINDOW;
    self->init = mc_gradient_init_describe(layout, batch->dim);
    self->rough_steps = mc_layout_state(layout, 1);
    self->target = mc_layout_state(layout, 1);
    if (batch->model->period) {
        self->centre = mc_layout_state(layout, batch->dim);
        self->image = mc_layout_scratch(layout, batch->dim);
    }
}

/* Along a flat angle no gradient bounds the metric, and no error the step size. */
static void limit_metric(const struct mc_gradient_warmup *self, const struct mc_batch *batch)
{
    const struct mc_metric_factor *metric = self->learner.metric;
    const double *period = self->learner.kind == MC_METRIC_UNIT ? NULL : batch->model->period;
    for (size_t dim = batch->dim, v = 0; period && v < batch->vectors; v++) {
        mc_real *scale = &metric->scale[v * dim],
                *row = metric->lower ? &metric->lower[v * mc_triangle(dim)] : NULL;
        for (size_t i = 0; i < dim; i++) {
            mc_real shrink = mc_limit_sd(period, i, scale[i]) / scale[i];
            scale[i] *= shrink;
            for (size_t j = 0; row && j <= i; j++)
                *row++ *= shrink;
        }
    }
}

static mc_real limit_step(const struct mc_gradient_warmup *self, const struct mc_batch *batch,
                          size_t v, mc_real step_size)
{
    const double *period = batch->model->period;
    for (size_t dim = batch->dim, i = 0; period && i < dim; i++)
        if (period[i] > 0)
            step_size = mc_min(step_size, period[i] / 2 / self->learner.metric->scale[v * dim + i]);
    return step_size;
}

/* The chain's position, with each angle at its image nearest to the mean of the window so far. */
static const mc_real *unwrap(const struct mc_gradient_warmup *self, const struct mc_batch *batch,
                             size_t v, mc_mask lanes)
{
    size_t dim = batch->dim;
    const mc_real *position = &batch->position[v * dim];
    if (!self->centre)
        return position;
    mc_real *centre = &self->centre[v * dim], count = self->learner.position_variances.count[v];
    position = mc_image_near(batch->model->period, dim, position, centre, self->image);
    for (size_t i = 0; i < dim; i++)
        centre[i] =
            mc_select(lanes, centre[i] + (position[i] - centre[i]) / (count + 1), centre[i]);
    return position;
}

/* Doubles or halves the step size until single steps change between likely and unlikely to be
 * accepted, and keeps the likely side (after Hoffman and Gelman 2014, algorithm 4). */
static void search_step_size(struct mc_hamiltonian *self, struct mc_batch *batch)
{
    const double likely_error = 0.3;
    mc_mask *searching = self->starting, *growing = self->running;
    memcpy(searching, batch->active, batch->vectors * sizeof(mc_mask));
    bool going = true;
    for (int trial = 0; going && trial < MOST_TRIALS && !batch->abandoned; trial++) {
        mc_hamiltonian_launch(self, batch);
        mc_leapfrog_step(&self->end, batch, searching);
        going = false;
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_mask likely = mc_hamiltonian_error(self, v) < likely_error;
            if (trial == 0)
                growing[v] = likely;
            batch->step_size[v] *= mc_select(searching[v] & ~likely, mc_splat(0.5), mc_splat(1));
            searching[v] &= ~(likely ^ growing[v]);
            batch->step_size[v] *= mc_select(searching[v] & likely, mc_splat(2), mc_splat(1));
            going |= mc_any(searching[v]);
        }
    }
}

static bool tunes_at(const struct mc_gradient_warmup *self, const struct mc_batch *batch,
                     uint64_t now)
{
    return now < (batch->options->auto_step_size ? batch->options->warmup : self->metric_span.end);
}

/* After any change of the metric, and when tuning ends. */
static void settle_step_size(struct mc_gradient_warmup *self, struct mc_batch *batch, uint64_t now)
{
    bool automatic = batch->options->auto_step_size, tuning = tunes_at(self, batch, now);
    if (!automatic && !tuning)
        memcpy(batch->step_size, self->given_step_size, batch->vectors * sizeof(mc_real));
    limit_metric(self, batch);
    mc_hamiltonian_refresh(self->hamiltonian, batch);
    if (tuning || (automatic && now == 0)) {
        search_step_size(self->hamiltonian, batch);
        for (size_t v = 0; v < batch->vectors; v++)
            batch->step_size[v] = limit_step(self, batch, v, batch->step_size[v]);
    }
    for (size_t v = 0; v < batch->vectors; v++)
        mc_averaging_restart(&self->averaging[v], batch->step_size[v]);
}

static struct mc_window window_at(const struct mc_gradient_warmup *self, uint64_t now)
{
    return mc_window_at(
        (struct mc_schedule){self->metric_span, .first = self->first_window, .growth = 1.4}, now);
}

/* Another window must be left, in which to learn the new place. */
static bool may_leave_mode_after(const struct mc_gradient_warmup *self, struct mc_window window)
{
    return window.end - window.begin >= SHORTEST_WEIGHED && window.end < self->metric_span.end;
}

/* Those of its heaviest mode, if a low-rank metric can learn from them. */
static size_t usable_pilot_draws(const struct mc_gradient_warmup *self,
                                 const struct mc_pilot *pilot)
{
    if (self->learner.kind != MC_METRIC_LOW_RANK || !mc_pilot_has_modes(pilot))
        return 0;
    size_t count = pilot->shape.draws / pilot->shape.modes;
    return count < MC_FEWEST_KEPT_DRAWS ? 0 : count;
}

/* A pilot in many dimensions has no covariance, but its draws serve as windows. It takes several
 * for the scale and the directions to fit each other. */
static void learn_from_pilot_draws(struct mc_gradient_warmup *self, struct mc_batch *batch)
{
    const struct mc_pilot *pilot = batch->options->pilot;
    const struct mc_leapfrog *end = &self->hamiltonian->end;
    size_t count = usable_pilot_draws(self, pilot), dim = batch->dim;
    size_t length = self->learner.low_rank.window_length = mc_smaller(count, MC_MOST_KEPT_DRAWS);
    mc_fill(end->step, batch->vectors, 1);
    for (size_t n = 0; n < PILOT_WINDOWS * length && !batch->abandoned; n++) {
        const double *draw = &pilot->draws[n % count * pilot->shape.modes * dim];
        for (size_t at = 0; at < batch->vectors * dim; at++)
            end->position[at] = mc_splat(draw[at % dim]);
        mc_leapfrog_evaluate(end, batch, batch->active);
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_learner_add(&self->learner, v, batch->active[v], &end->position[v * dim],
                           &end->force[v * dim]);
            if ((n + 1) % length == 0)
                mc_learner_update(&self->learner, v, length, false);
        }
    }
}

void mc_warmup_start(void *sampler, struct mc_batch *batch)
{
    struct mc_gradient_warmup *self = &((struct mc_gradient_sampler *)sampler)->warmup;
    memcpy(self->given_step_size, batch->step_size, batch->vectors * sizeof(mc_real));
    mc_fill(self->target, batch->vectors, self->first_target);
    mc_fill(batch->step_size, batch->vectors, 1);
    const struct mc_pilot *pilot = batch->options->pilot;
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_learner_start(&self->learner, v);
        if (pilot)
            mc_learner_take_pilot(&self->learner, v, pilot);
    }
    learn_from_pilot_draws(self, batch);
    if (self->metric_span.end > 0) {
        struct mc_window last = window_at(self, self->metric_span.end - 1);
        mc_gradient_init_start(&self->init, batch,
                               may_leave_mode_after(self, window_at(self, last.begin - 1)));
        mc_hamiltonian_refresh(self->hamiltonian, batch);
        for (size_t v = 0; !pilot && v < batch->vectors; v++)
            mc_learner_guess(&self->learner, v, &self->hamiltonian->force[v * batch->dim]);
    }
    settle_step_size(self, batch, 0);
}

uint64_t mc_warmup_enter(struct mc_gradient_warmup *self, const struct mc_batch *batch,
                         uint64_t now)
{
    struct mc_window window = window_at(self, now);
    self->tuning = tunes_at(self, batch, now);
    self->learning = window.end > 0;
    uint64_t length = window.end - window.begin;
    bool spares_directions = length < MC_SHORTEST_WINDOW_AFTER_PILOT &&
                             usable_pilot_draws(self, batch->options->pilot) > 0;
    self->learner.low_rank.window_length = spares_directions ? 0 : length;
    self->hamiltonian->step_limit = INFINITY;
    /* A better metric does more for the chain than a long trajectory, and comes sooner. */
    if (self->learning && window.end < self->metric_span.end)
        self->hamiltonian->step_limit = 2 * (double)length;
    return self->learning ? window.end : self->tuning ? batch->options->warmup : UINT64_MAX;
}

static void watch_step(void *warmup, const struct mc_batch *batch, size_t v)
{
    const double rough = 5;
    const struct mc_gradient_warmup *self = warmup;
    const struct mc_hamiltonian *h = self->hamiltonian;
    if (self->learning)
        self->rough_steps[v] += mc_indicator(h->running[v] & ~mc_hamiltonian_outside(h, batch, v) &
                                             (mc_hamiltonian_error(h, v) > rough));
}

void mc_warmup_observe(void *warmup, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    const struct mc_gradient_warmup *self = warmup;
    mc_real acceptance = batch->stats[v * self->hamiltonian->stat_count + MC_ACCEPTANCE_RATE];
    mc_real step_size =
        mc_averaging_update(&self->averaging[v], lanes, self->target[v], acceptance);
    batch->step_size[v] =
        mc_select(lanes, limit_step(self, batch, v, step_size), batch->step_size[v]);
    if (!self->learning)
        return;
    mc_learner_add(&self->learner, v, lanes, unwrap(self, batch, v, lanes),
                   &self->hamiltonian->force[v * batch->dim]);
    mc_gradient_init_observe(&self->init, &self->learner, batch, v, lanes);
}

/* A nearly normal posterior is sampled fastest with long steps, and one whose curvature varies
 * needs short ones or it diverges. Divergences are too rare to count in one chain's warm-up, but
 * the smaller errors that foretell them are not. */
static mc_real final_target(mc_real rough_steps_per_transition)
{
    return mc_min(0.73 + 0.7 * rough_steps_per_transition, mc_splat(0.94));
}

void mc_warmup_adapt(struct mc_gradient_warmup *self, struct mc_batch *batch, uint64_t now)
{
    struct mc_window last = window_at(self, now - 1), next = window_at(self, now);
    /* After a pilot, a short window only corrects the scales, and too little to tune afresh. */
    bool tunes_on = batch->options->pilot && self->learning && tunes_at(self, batch, now) &&
                    last.end - last.begin < MC_SHORTEST_WINDOW_AFTER_PILOT;
    bool spares_correlations =
        batch->options->pilot && next.end - next.begin < MC_SHORTEST_WINDOW_AFTER_PILOT;
    if (may_leave_mode_after(self, last))
        mc_leave_negligible_modes(&self->init, &self->learner, batch, now);
    for (size_t v = 0; v < batch->vectors; v++) {
        if (!tunes_on)
            batch->step_size[v] =
                limit_step(self, batch, v, mc_averaging_result(&self->averaging[v]));
        if (self->learning)
            mc_learner_update(&self->learner, v, next.end - next.begin,
                              next.end == self->metric_span.end);
        if (spares_correlations)
            self->learner.gathering[v] = mc_splat(0);
        if (now == self->metric_span.end && self->chooses_target)
            self->target[v] = final_target(self->rough_steps[v] / (double)(last.end - last.begin));
        self->rough_steps[v] = mc_splat(0);
    }
    if (tunes_on) {
        limit_metric(self, batch);
        mc_hamiltonian_refresh(self->hamiltonian, batch);
    } else {
        settle_step_size(self, batch, now);
    }
}

void mc_warmup_advance(struct mc_gradient_warmup *self, struct mc_batch *batch, uint64_t count,
                       struct mc_trajectory_rule rule)
{
    const struct mc_trajectory_observer observer = {self, watch_step, mc_warmup_observe};
    for (uint64_t now = batch->transition, end = now + count; now < end && !batch->abandoned;) {
        uint64_t change = mc_warmup_enter(self, batch, now), until = mc_smaller(change, end);
        mc_hamiltonian_advance(self->hamiltonian, batch, until - now, rule,
                               self->tuning ? &observer : NULL);
        now = until;
        if (now == change && !batch->abandoned)
            mc_warmup_adapt(self, batch, now);
    }
}
