#include "moves/hamiltonian.h"

#include "base/clock.h"

#include <math.h>
#include <string.h>

/* With `keeps_beat`, a lane that has made this many steps starts again at a multiple of the beat.
 */
enum { LONG = 15, BEAT = 4 };
/* If a step takes less for each coordinate, bookkeeping costs more than any lane's pause. */
static const double cheap_seconds = 40e-9;

void mc_hamiltonian_describe(struct mc_hamiltonian *self, const struct mc_batch *batch,
                             struct mc_layout *layout, size_t stat_count)
{
    self->stat_count = stat_count;
    self->step_seconds = INFINITY;
    mc_leapfrog_describe(&self->end, batch->dim, layout);
    self->force = mc_layout_state(layout, batch->dim);
    self->divergences = mc_layout_report(layout, MC_TOTAL, "divergences");
    self->first_energy = mc_layout_scratch(layout, 1);
    self->running = mc_layout_scratch(layout, 1);
    self->starting = mc_layout_scratch(layout, 1);
    self->repelled = mc_layout_scratch(layout, 1);
    self->left = mc_layout_scratch(layout, 1);
    self->noise = mc_layout_scratch(layout, batch->dim);
    self->noise_streams = mc_layout_scratch(layout, sizeof(struct mc_random) / sizeof(mc_real));
}

void mc_hamiltonian_refresh(struct mc_hamiltonian *self, struct mc_batch *batch)
{
    size_t bytes = batch->vectors * sizeof(mc_real);
    memcpy(self->end.position, batch->position, batch->dim * bytes);
    memcpy(self->end.step, batch->step_size, bytes);
    mc_leapfrog_evaluate(&self->end, batch, batch->active);
    memcpy(self->force, self->end.force, batch->dim * bytes);
}

void mc_hamiltonian_launch(struct mc_hamiltonian *self, struct mc_batch *batch)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    const struct mc_leapfrog *end = &self->end;
    mc_mask wanted = {0};
    for (size_t v = 0; v < vectors; v++) {
        wanted |= self->starting[v];
    }
    if (!mc_any(wanted))
        return;
    memcpy(self->noise_streams, batch->random, vectors * sizeof *batch->random);
    mc_random_normals(self->noise_streams, vectors, self->noise, dim);

    for (size_t v = 0; v < vectors; v++) {
        mc_mask lanes = self->starting[v];
        const mc_real *noise = &self->noise[v * dim];
        mc_random_keep(&batch->random[v], &self->noise_streams[v], lanes);
        mc_copy_where(lanes, noise, &end->momentum[v * dim], dim);
        mc_copy_where(lanes, &batch->position[v * dim], &end->position[v * dim], dim);
        mc_copy_where(lanes, &self->force[v * dim], &end->force[v * dim], dim);
        self->repelled[v] &= ~lanes;
        end->step[v] = mc_select(lanes, batch->step_size[v], end->step[v]);
        mc_real energy = 0.5 * mc_inner_product(noise, noise, dim) - batch->lp[v];
        self->first_energy[v] = mc_select(lanes, energy, self->first_energy[v]);
    }
}

void mc_hamiltonian_choose(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v,
                           mc_mask lanes)
{
    mc_real energy = mc_leapfrog_energy(&self->end, v),
            *stats = &batch->stats[v * self->stat_count];
    mc_real chance = mc_hamiltonian_chance(self, v);
    struct mc_random stream = batch->random[v];
    mc_mask accepted = lanes & (mc_random_uniform(&stream) < chance);
    mc_random_keep(&batch->random[v], &stream, lanes);

    mc_hamiltonian_adopt_end(self, batch, v, accepted);
    batch->moved[v] = accepted;
    batch->acceptance[v] = mc_indicator(accepted);
    stats[MC_ACCEPTANCE_RATE] = chance;
    stats[MC_ENERGY] = mc_select(accepted, energy, self->first_energy[v]);
}

/* After a step of vector v: returns the lanes that have finished a transition. */
static mc_mask take_in_step(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v,
                            struct mc_trajectory_rule rule,
                            const struct mc_trajectory_observer *observer)
{
    if (!mc_any(self->running[v]))
        return (mc_mask){0};
    if (observer)
        observer->step(observer->self, batch, v);
    /* The kick that ends in a divergence shows as a smaller error first. */
    mc_mask kicked = self->running[v] & (mc_hamiltonian_error(self, v) > MC_ENERGY_LIMIT / 50);
    if (!observer && mc_any(kicked))
        self->repelled[v] |= mc_leapfrog_repelled(&self->end, batch, v, kicked);
    mc_mask finished = rule.extend(self, batch, v, self->running[v]);
    if (mc_any(finished)) {
        mc_batch_deliver(batch, v, finished);
        if (observer)
            observer->transition(observer->self, batch, v, finished);
        self->left[v] -= mc_indicator(finished);
        self->running[v] &= ~finished;
    }
    return finished;
}

static void time_step(struct mc_hamiltonian *self, struct mc_batch *batch)
{
    double before = mc_now();
    mc_leapfrog_step(&self->end, batch, self->running);
    self->step_seconds = fmin(self->step_seconds, (mc_now() - before) / (double)batch->vectors);
}

/* The lanes that start now, of those that have `finished` in this step or wait since an earlier
 * one. On a cheap model all wait for every second beat, unless most are idle at the one between.
 * Lanes then draw momenta, join subtrees and deliver together. */
static mc_mask on_the_beat(const struct mc_hamiltonian *self, const struct mc_batch *batch,
                           size_t v, mc_mask finished, uint64_t *step)
{
    mc_mask running = self->running[v], idle = ~running & (self->left[v] > 0);
    if (self->step_seconds > cheap_seconds * (double)batch->dim)
        return *step % BEAT == 0
                   ? idle
                   : finished & (batch->stats[v * self->stat_count + MC_N_STEPS] < LONG);
    if (!mc_any(running) || (*step == BEAT && __builtin_popcount(mc_lane_bits(idle)) >
                                                  __builtin_popcount(mc_lane_bits(running))))
        *step = 0;
    *step %= 2 * (uint64_t)BEAT;
    return *step == 0 ? idle : (mc_mask){0};
}

/* No lane waits for another's trajectory to end, and one gradient call serves lanes at any stage
 * (Dance et al. 2025, arXiv:2503.17405). */
void mc_hamiltonian_advance(struct mc_hamiltonian *self, struct mc_batch *batch, uint64_t count,
                            struct mc_trajectory_rule rule,
                            const struct mc_trajectory_observer *observer)
{
    size_t vectors = batch->vectors;
    for (size_t v = 0; v < vectors; v++) {
        self->running[v] = self->starting[v] = batch->active[v];
        self->left[v] = mc_select(batch->active[v], mc_splat((double)count), mc_splat(0));
    }
    for (uint64_t step = 1, timed = false, going = true; going; step++, timed = true) {
        mc_hamiltonian_launch(self, batch);
        for (size_t v = 0; v < vectors; v++)
            if (mc_any(self->starting[v]))
                rule.begin(self, batch, v, self->starting[v]);
        if (timed)
            mc_leapfrog_step(&self->end, batch, self->running);
        else
            time_step(self, batch);
        going = false;
        for (size_t v = 0; v < vectors && !batch->abandoned; v++) {
            mc_mask ready = take_in_step(self, batch, v, rule, observer),
                    wanting = self->left[v] > 0;
            if (rule.keeps_beat)
                ready = on_the_beat(self, batch, v, ready, &step);
            self->starting[v] = ready & wanting;
            self->running[v] |= self->starting[v];
            going |= mc_any(wanting);
        }
    }
}
