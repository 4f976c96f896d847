#include "samplers/gradient_warmup.h"

#include "base/size.h"
#include "samplers/approach.h"

#include <math.h>
#include <string.h>

/* A shorter warm-up tunes the step size only. */
enum { SHORTEST_WITH_METRIC = 10 };
enum { MOST_TRIALS = 200 };
/* The tries from several starts take a tenth of the warm-up. */
enum { FEWEST_TRIES = 3, MOST_TRIES = 5, SHORTEST_TRY = 15, LONGEST_TRY = 200 };

static struct mc_try describe_try(struct mc_layout *layout, size_t dim)
{
    struct mc_try kept = {.position = mc_layout_state(layout, dim)};
    kept.lp = mc_layout_state(layout, 1);
    kept.log_volume = mc_layout_state(layout, 1);
    return kept;
}

void mc_warmup_describe(struct mc_hamiltonian *self, const struct mc_batch *batch,
                        struct mc_layout *layout, double best_acceptance)
{
    const struct mc_sampler_options *options = batch->options;
    mc_learner_describe(&self->learner, &self->end.metric, options->metric, batch->dim, layout);
    self->averaging = mc_layout_state(layout, sizeof(struct mc_averaging) / sizeof(mc_real));
    self->given_step_size = mc_layout_state(layout, 1);
    double target = options->target_acceptance > 0 ? options->target_acceptance : best_acceptance;
    self->chooses_target = target == 0;
    self->first_target = self->chooses_target ? 0.8 : target;

    uint64_t warmup = options->warmup;
    uint64_t last_stretch = (uint64_t)fmax(0.15 * (double)warmup, fmin(0.4 * (double)warmup, 40));
    uint64_t tries = mc_smaller(warmup / 10 / SHORTEST_TRY, MOST_TRIES);
    if (batch->draw_start && tries >= FEWEST_TRIES)
        self->try_length = mc_smaller(warmup / 10 / tries, LONGEST_TRY);
    if (warmup >= SHORTEST_WITH_METRIC)
        self->metric_span = (struct mc_window){tries * self->try_length, warmup - last_stretch};
    self->own = describe_try(layout, batch->dim);
    self->rival = describe_try(layout, batch->dim);
    self->rough_steps = mc_layout_state(layout, 1);
    self->target = mc_layout_state(layout, 1);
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

static bool tunes_at(const struct mc_hamiltonian *self, const struct mc_batch *batch, uint64_t now)
{
    return now < (batch->options->auto_step_size ? batch->options->warmup : self->metric_span.end);
}

/* After any change of the metric, and when tuning ends. */
static void settle_step_size(struct mc_hamiltonian *self, struct mc_batch *batch, uint64_t now)
{
    bool automatic = batch->options->auto_step_size, tuning = tunes_at(self, batch, now);
    if (!automatic && !tuning)
        memcpy(batch->step_size, self->given_step_size, batch->vectors * sizeof(mc_real));
    mc_hamiltonian_refresh(self, batch);
    if (tuning || (automatic && now == 0))
        search_step_size(self, batch);
    for (size_t v = 0; v < batch->vectors; v++)
        mc_averaging_restart(&self->averaging[v], batch->step_size[v]);
}

/* Forgets all but the position. */
static void begin_afresh(struct mc_hamiltonian *self, struct mc_batch *batch, bool further_try)
{
    for (size_t v = 0; v < batch->vectors; v++) {
        batch->step_size[v] = mc_splat(1);
        mc_learner_start(&self->learner, v);
    }
    if (self->metric_span.end == 0)
        return;
    mc_approach_climb(self, batch, further_try);
    for (size_t v = 0; v < batch->vectors; v++)
        mc_learner_guess(&self->learner, v, &self->force[v * batch->dim]);
}

void mc_warmup_start(void *sampler, struct mc_batch *batch)
{
    struct mc_hamiltonian *self = sampler;
    memcpy(self->given_step_size, batch->step_size, batch->vectors * sizeof(mc_real));
    mc_sample_file(self->target, batch->vectors, self->first_target);
    begin_afresh(self, batch, false);
    settle_step_size(self, batch, 0);
}

/* Each try has windows of its own. */
static struct mc_window window_at(const struct mc_hamiltonian *self, uint64_t now)
{
    struct mc_schedule schedule = {.span = self->metric_span, .first = 5, .growth = 1.4};
    if (now < self->metric_span.begin) {
        uint64_t begin = now - now % self->try_length;
        schedule.span = (struct mc_window){begin, begin + self->try_length};
    }
    return mc_window_at(schedule, now);
}

uint64_t mc_warmup_enter(struct mc_hamiltonian *self, const struct mc_batch *batch, uint64_t now)
{
    struct mc_window window = window_at(self, now);
    self->tuning = tunes_at(self, batch, now);
    self->learning = window.end > 0;
    self->step_limit = INFINITY;
    /* A better metric does more for the chain than a long trajectory, and comes sooner. */
    if (self->learning && window.end < self->metric_span.end)
        self->step_limit = 2 * (double)(window.end - window.begin);
    return self->learning ? window.end : self->tuning ? batch->options->warmup : UINT64_MAX;
}

void mc_warmup_observe(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    mc_real acceptance = batch->stats[v * self->stat_count + MC_ACCEPTANCE_RATE];
    mc_real step_size =
        mc_averaging_update(&self->averaging[v], lanes, self->target[v], acceptance);
    batch->step_size[v] = mc_select(lanes, step_size, batch->step_size[v]);
    if (self->learning)
        mc_learner_add(&self->learner, v, lanes, &batch->position[v * batch->dim],
                       &self->force[v * batch->dim]);
}

/* A nearly normal posterior is sampled fastest with long steps, and one whose curvature varies
 * needs short ones or it diverges. Divergences are too rare to count in one chain's warm-up, but
 * the smaller errors that foretell them are not. */
static mc_real final_target(mc_real rough_steps_per_transition)
{
    return mc_min(0.73 + 0.7 * rough_steps_per_transition, mc_splat(0.94));
}

void mc_warmup_adapt(struct mc_hamiltonian *self, struct mc_batch *batch, uint64_t now)
{
    struct mc_window last = window_at(self, now - 1), next = window_at(self, now);
    for (size_t v = 0; v < batch->vectors; v++) {
        batch->step_size[v] = mc_averaging_result(&self->averaging[v]);
        if (self->learning)
            mc_learner_update(&self->learner, v, next.end - next.begin,
                              next.end == self->metric_span.end);
        if (now == self->metric_span.end && self->chooses_target)
            self->target[v] = final_target(self->rough_steps[v] / (double)(last.end - last.begin));
        self->rough_steps[v] = mc_splat(0);
    }
    if (now <= self->metric_span.begin && now % self->try_length == 0) {
        mc_approach_end_try(self, batch, now == self->try_length, now == self->metric_span.begin);
        begin_afresh(self, batch, now < self->metric_span.begin);
    }
    /* Only while a window is left in which to learn the new place. */
    if (self->try_length && now >= batch->options->warmup / 3 && now < self->metric_span.end)
        mc_approach_leave_trap(self, batch);
    settle_step_size(self, batch, now);
}
