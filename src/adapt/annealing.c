#include "adapt/annealing.h"

#include "adapt/step_tuner.h"
#include "base/size.h"

#include <mcsweep/maths.h>

enum { LEARNING, LAST_PASS, DONE };
enum { MOST_SEARCHES = 32, IDLE_PASSES = 4 };
/* Of the particles, after a rise in beta. */
static const double effective_share = 0.7;
/* Particles have moved enough once their squared jumps add up to so many variances, in every
 * coordinate (after Salomone, South, Drovandi and Kroese 2018). An independent draw adds 2. */
static const double least_travel = 3;
/* No temperature may take more of the transitions that are left. */
static const double most_share_of_time = 1.0 / 32;
/* In sd of a component. */
static const double widest_step = 4;

static void temper_proposal(const struct mc_mixture *moves, const struct mc_batch *batch)
{
    const struct mc_annealing *self = (const struct mc_annealing *)moves;
    for (size_t v = 0; v < batch->vectors; v++) {
        self->lp[v] = moves->walk.proposal_lp[v];
        self->log_reference[v] =
            mc_reference_lpdf(&self->reference, v, &moves->walk.proposal[v * batch->dim]);
        moves->walk.proposal_lp[v] =
            mc_tempered(self->lp[v], self->log_reference[v], self->beta[v]);
    }
}

void mc_annealing_describe(struct mc_annealing *self, struct mc_layout *layout,
                           const struct mc_mixture_fit *fitting, size_t particles)
{
    size_t dim = fitting->mixture.dim;
    self->moves = fitting->mixture;
    self->moves.retarget = temper_proposal;
    self->step = fitting->step;
    self->end = fitting->stages.rough.span.end;
    self->fit = mc_particle_fit_describe(layout, fitting);
    self->reference = mc_reference_describe(layout, &fitting->mixture);
    self->peaks = mc_mixture_describe(layout, dim, self->moves.period, self->moves.capacity);
    self->search = mc_mode_search_describe(layout, &self->peaks, &fitting->init.optimiser, NULL);
    self->adapting = mc_population_describe(layout, dim, particles);
    self->estimating = mc_population_describe(layout, dim, particles);
    self->clustering = mc_clustering_describe(layout, self->adapting, dim);

    self->passes = mc_layout_report(layout, MC_REPORTED, "passes");
    self->temperatures = mc_layout_report(layout, MC_REPORTED, "temperatures");
    self->modes = mc_layout_report(layout, MC_REPORTED, "modes");
    self->log_evidence = mc_layout_report(layout, MC_REPORTED, "log_evidence");
    self->highest_lp = mc_layout_state(layout, 1);
    self->highest_pass = mc_layout_state(layout, 1);
    self->stage = mc_layout_index(layout, NULL, LEARNING, DONE);
    self->beta = mc_layout_state(layout, 1);
    self->sweeps = mc_layout_state(layout, 1);
    self->crossings = mc_layout_state(layout, 1);
    self->travel = mc_layout_state(layout, dim);

    self->due = mc_layout_scratch(layout, 1);
    self->arrived = mc_layout_scratch(layout, 1);
    self->moving = mc_layout_scratch(layout, 1);
    self->random = mc_layout_scratch(layout, sizeof(struct mc_random) / sizeof(mc_real));
    self->position = mc_layout_scratch(layout, dim);
    self->height = mc_layout_scratch(layout, 1);
    self->lp = mc_layout_scratch(layout, 1);
    self->log_reference = mc_layout_scratch(layout, 1);
    self->home = mc_layout_scratch(layout, 1);
    self->accepted = mc_layout_scratch(layout, 1);
}

void mc_annealing_start(const struct mc_annealing *self, struct mc_batch *batch)
{
    mc_reference_start(&self->reference, batch);
    mc_fill(self->log_evidence, batch->vectors, NAN);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_mixture_copy(&self->moves, &self->reference.fit, v, ~(mc_mask){0});
        mc_mixture_copy(&self->moves, &self->peaks, v, ~(mc_mask){0});
    }
}

typedef void particle_task(const struct mc_annealing *self, const struct mc_population *population,
                           struct mc_batch *batch, size_t n);

/* In the lanes of `moving`; the other lanes' streams stay as they are. The task sees the particle
 * at hand as the batch's chain. */
static void for_each_particle(const struct mc_annealing *self,
                              const struct mc_population *population, struct mc_batch *batch,
                              particle_task *task)
{
    const struct mc_batch chains = *batch;
    mc_mask any = {0};
    for (size_t v = 0; v < batch->vectors; v++) {
        any |= self->moving[v];
        self->random[v] = batch->random[v];
    }
    batch->active = self->moving;
    batch->random = self->random;
    batch->position = self->position;
    batch->lp = self->height;
    for (size_t n = 0; mc_any(any) && n < population->count && !batch->abandoned; n++)
        task(self, population, batch, n);
    batch->active = chains.active;
    batch->random = chains.random;
    batch->position = chains.position;
    batch->lp = chains.lp;
    for (size_t v = 0; v < batch->vectors; v++)
        mc_random_keep(&batch->random[v], &self->random[v], self->moving[v]);
}

static uint64_t searches(const struct mc_annealing *self)
{
    return mc_smaller(self->end / 8, MOST_SEARCHES);
}

static void draw(const struct mc_annealing *self, const struct mc_population *population,
                 struct mc_batch *batch, size_t n)
{
    mc_reference_draw(&self->reference, batch, batch->transition > searches(self));
    for (size_t v = 0; v < batch->vectors; v++) {
        struct mc_particle *particle = mc_particle_at(population, v, n);
        const mc_real *position = &batch->position[v * batch->dim];
        mc_real log_reference = mc_reference_lpdf(&self->reference, v, position);
        mc_copy_where(batch->active[v], position, particle->position, batch->dim);
        mc_copy_where(batch->active[v], &batch->lp[v], &particle->lp, 1);
        mc_copy_where(batch->active[v], &log_reference, &particle->log_reference, 1);
    }
}

static void keep_move(const struct mc_annealing *self, const struct mc_population *population,
                      const struct mc_batch *batch, size_t n)
{
    for (size_t v = 0; v < batch->vectors; v++) {
        struct mc_particle *particle = mc_particle_at(population, v, n);
        mc_mask moved = batch->moved[v];
        const mc_real *position = &self->position[v * batch->dim];
        const mc_real *image = mc_image_near(self->moves.period, batch->dim, position,
                                             particle->position, self->moves.image);
        for (size_t i = 0; population == &self->adapting && i < batch->dim; i++)
            self->travel[v * batch->dim + i] += mc_square(image[i] - particle->position[i]);
        mc_copy_where(moved, position, particle->position, batch->dim);
        mc_copy_where(moved, &self->lp[v], &particle->lp, 1);
        mc_copy_where(moved, &self->log_reference[v], &particle->log_reference, 1);
    }
}

/* A jump and then a local step. */
static void move(const struct mc_annealing *self, const struct mc_population *population,
                 struct mc_batch *batch, size_t n)
{
    size_t dim = batch->dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        const struct mc_particle *particle = mc_particle_at(population, v, n);
        mc_copy_all(particle->position, &self->position[v * dim], dim);
        self->height[v] = mc_tempered(particle->lp, particle->log_reference, self->beta[v]);
        self->moves.here[v] = mc_mixture_density_at(&self->moves, v, particle->position);
    }
    mc_mixture_jump(&self->moves, batch);
    keep_move(self, population, batch, n);
    for (size_t v = 0; v < batch->vectors; v++)
        self->home[v] = self->moves.here[v].home;
    mc_mixture_step(&self->moves, batch, self->step);
    keep_move(self, population, batch, n);
    for (size_t v = 0; population == &self->adapting && v < batch->vectors; v++) {
        self->accepted[v] += batch->acceptance[v];
        self->crossings[v] += mc_indicator(self->home[v] != self->moves.here[v].home);
        mc_particle_fit_observe(&self->fit, v, batch->active[v], self->moves.here[v].home,
                                &self->position[v * dim]);
    }
}

static mc_mask has_mixed(const struct mc_annealing *self, size_t v, size_t dim)
{
    const struct mc_population *population = &self->adapting;
    mc_mask mixed = ~(mc_mask){0};
    for (size_t i = 0; i < dim; i++) {
        mc_real origin = mc_particle_at(population, v, 0)->position[i], sum = {0}, squares = {0};
        for (size_t n = 0; n < population->count; n++) {
            mc_real offset = mc_nearest_image(mc_particle_at(population, v, n)->position[i], origin,
                                              self->moves.period ? self->moves.period[i] : 0) -
                             origin;
            sum += offset;
            squares += offset * offset;
        }
        mixed &= self->travel[v * dim + i] >
                 least_travel * (squares - sum * sum / (double)population->count);
    }
    return mixed;
}

static void sweep(const struct mc_annealing *self, struct mc_batch *batch)
{
    for (size_t v = 0; v < batch->vectors; v++)
        self->moving[v] = batch->active[v] & (self->stage[v] == (double)LAST_PASS) &
                          (self->beta[v] < 1) & (self->estimating.log_integral[v] > -INFINITY);
    for_each_particle(self, &self->estimating, batch, move);
    for (size_t v = 0; v < batch->vectors; v++)
        self->moving[v] = batch->active[v] & (self->stage[v] < (double)DONE);
    mc_fill(self->accepted, batch->vectors, 0);
    for_each_particle(self, &self->adapting, batch, move);

    double most_sweeps = most_share_of_time * (double)(self->end - batch->transition);
    for (size_t v = 0; v < batch->vectors && !batch->abandoned; v++) {
        mc_mask lanes = self->moving[v];
        mc_real excess =
            self->accepted[v] / (double)self->adapting.count - mc_best_acceptance(batch->dim);
        mc_real step = mc_min(self->step[v] * mc_exp(2 * excess), mc_splat(widest_step));
        mc_copy_where(lanes, &step, &self->step[v], 1);
        mc_particle_fit_update(&self->fit, batch, v, lanes);
        self->sweeps[v] += mc_indicator(lanes);
        lanes &= has_mixed(self, v, batch->dim) | (self->sweeps[v] >= most_sweeps);
        mc_mask done = lanes & (self->beta[v] == 1) & (self->stage[v] == (double)LAST_PASS);
        self->stage[v] += mc_indicator(done);
        self->due[v] = lanes & ~done;
        self->arrived[v] = self->due[v] & (self->beta[v] == 1);
    }
}

/* Components that local steps connect share one mode, such as a funnel or a curved ridge, and each
 * pass may reach further into it. Then they go on until several have found no higher density. */
static mc_mask has_learnt_enough(const struct mc_annealing *self, size_t v, mc_mask lanes)
{
    mc_real highest = mc_splat(-INFINITY);
    for (size_t n = 0; n < self->adapting.count; n++)
        highest = mc_max(mc_particle_at(&self->adapting, v, n)->lp, highest);
    mc_mask higher = lanes & ((self->passes[v] == 1) | (highest > self->highest_lp[v] + 1));
    mc_copy_where(higher, &highest, &self->highest_lp[v], 1);
    mc_copy_where(higher, &self->passes[v], &self->highest_pass[v], 1);
    return lanes &
           ((self->crossings[v] == 0) | (self->passes[v] >= self->highest_pass[v] + IDLE_PASSES));
}

/* What a pass has learnt becomes the next one's reference. */
static void freeze(const struct mc_annealing *self, const struct mc_batch *batch, size_t v)
{
    mc_mask lanes = self->arrived[v];
    self->stage[v] += mc_indicator(has_learnt_enough(self, v, lanes));
    self->modes[v] += mc_mode_search_supplement(&self->search, &self->moves, v, lanes,
                                                self->adapting.log_integral[v]);
    mc_mixture_refresh_where(&self->moves, batch, v, lanes);
    mc_mixture_copy(&self->moves, &self->reference.fit, v, lanes);
    self->reference.fitted[v] |= lanes;
}

/* Where no adapting particle has any density, the chain's start is the first of them. */
static void ensure_survivor(const struct mc_annealing *self, const struct mc_batch *batch, size_t v)
{
    mc_mask none = self->arrived[v];
    for (size_t n = 0; n < self->adapting.count; n++)
        none &= mc_particle_at(&self->adapting, v, n)->lp == -INFINITY;
    struct mc_particle *first = mc_particle_at(&self->adapting, v, 0);
    mc_copy_where(none, &batch->position[v * batch->dim], first->position, batch->dim);
    mc_copy_where(none, &batch->lp[v], &first->lp, 1);
    mc_real log_reference = mc_reference_lpdf(&self->reference, v, first->position);
    mc_copy_where(none, &log_reference, &first->log_reference, 1);
}

/* In the lanes that have arrived. */
static void begin_pass(const struct mc_annealing *self, struct mc_batch *batch)
{
    for (size_t v = 0; v < batch->vectors; v++)
        self->moving[v] = self->arrived[v];
    for_each_particle(self, &self->adapting, batch, draw);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_mask lanes = self->arrived[v];
        if (mc_any(lanes))
            ensure_survivor(self, batch, v);
        self->passes[v] += mc_indicator(lanes);
        self->beta[v] = mc_select(lanes, mc_splat(0), self->beta[v]);
        self->adapting.log_integral[v] =
            mc_select(lanes, mc_splat(0), self->adapting.log_integral[v]);
        self->moving[v] &= self->stage[v] == (double)LAST_PASS;
    }
    for_each_particle(self, &self->estimating, batch, draw);
}

static void raise_beta(const struct mc_annealing *self, struct mc_batch *batch, size_t v)
{
    mc_mask due = self->due[v], estimates = due & (self->stage[v] == (double)LAST_PASS);
    struct mc_random random = batch->random[v];
    mc_real beta = mc_population_next_beta(&self->adapting, v, self->beta[v], effective_share);
    mc_real rise = beta - self->beta[v];
    mc_population_resample(&self->adapting, v, due, rise, mc_random_uniform(&random));
    mc_population_resample(&self->estimating, v, estimates, rise, mc_random_uniform(&random));
    mc_random_keep(&batch->random[v], &random, due);

    mc_copy_where(due, &beta, &self->beta[v], 1);
    mc_copy_where(estimates & (beta == 1), &self->estimating.log_integral[v],
                  &self->log_evidence[v], 1);
    self->crossings[v] = mc_select(due, mc_splat(0), self->crossings[v]);
    self->temperatures[v] += mc_indicator(due);
    self->sweeps[v] = mc_select(due, mc_splat(0), self->sweeps[v]);
    for (size_t i = v * batch->dim; i < (v + 1) * batch->dim; i++)
        self->travel[i] = mc_select(due, mc_splat(0), self->travel[i]);
}

/* The last pass keeps its components, so that no light mode is lost by chance. */
static void refit(const struct mc_annealing *self, struct mc_batch *batch)
{
    size_t most = self->moves.capacity - 1;
    for (size_t v = 0; v < batch->vectors; v++)
        self->due[v] &= self->stage[v] == (double)LEARNING;
    mc_cluster(&self->clustering, batch, self->due, &self->reference, self->beta, most);
    for (size_t v = 0; v < batch->vectors && !batch->abandoned; v++) {
        if (!mc_any(self->due[v]))
            continue;
        mc_copy_where(self->due[v], &self->clustering.count[v], &self->modes[v], 1);
        mc_cluster_layers(&self->clustering, v, self->beta[v], batch->dim, most);
        mc_particle_fit_clusters(&self->fit, batch, v, self->due[v], &self->clustering);
    }
}

static void anneal(const struct mc_annealing *self, struct mc_batch *batch)
{
    bool first = batch->transition == searches(self);
    if (!first)
        sweep(self, batch);
    for (size_t v = 0; v < batch->vectors && !batch->abandoned; v++) {
        if (first)
            self->due[v] = self->arrived[v] = batch->active[v];
        else if (mc_any(self->arrived[v]))
            freeze(self, batch, v);
    }
    if (!batch->abandoned)
        begin_pass(self, batch);
    for (size_t v = 0; v < batch->vectors && !batch->abandoned; v++)
        if (mc_any(self->due[v]))
            raise_beta(self, batch, v);
    if (!batch->abandoned)
        refit(self, batch);
}

static void hand_over(const struct mc_annealing *self, struct mc_batch *batch, size_t v)
{
    const struct mc_particle *particle = mc_particle_at(&self->adapting, v, 0);
    mc_mask lanes = batch->moved[v] = batch->active[v];
    mc_copy_where(lanes, particle->position, &batch->position[v * batch->dim], batch->dim);
    mc_copy_where(lanes, &particle->lp, &batch->lp[v], 1);
    mc_mixture_refresh(&self->moves, batch, v);
}

void mc_annealing_advance(const struct mc_annealing *self, struct mc_batch *batch)
{
    mc_mask going = {0};
    for (size_t v = 0; v < batch->vectors; v++)
        going |= batch->active[v] & (self->stage[v] < (double)DONE);
    if (batch->transition >= searches(self) && mc_any(going))
        anneal(self, batch);
    else if (mc_any(going) && mc_optimiser_is_affordable(batch))
        mc_mode_search_round(&self->search, batch, batch->transition);
    for (size_t v = 0; v < batch->vectors; v++) {
        batch->acceptance[v] = mc_splat(0);
        batch->moved[v] = (mc_mask){0};
        if (batch->transition + 1 == self->end && !batch->abandoned)
            hand_over(self, batch, v);
    }
}
