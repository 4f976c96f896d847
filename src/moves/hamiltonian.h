/* What mala, hmc and nuts share: a trajectory from fresh momentum for each transition, and lanes
 * that move at their own pace. */
#pragma once

#include "moves/leapfrog.h"

/* The first stats of every gradient sampler, under ArviZ's names. */
enum { MC_DIVERGING, MC_ENERGY, MC_ACCEPTANCE_RATE, MC_N_STEPS, MC_HAMILTONIAN_STAT_COUNT };
// clang-format off
#define MC_HAMILTONIAN_STATS                                                                       \
    {"diverging", MC_STAT_BOOL}, {"energy", MC_STAT_REAL}, {"acceptance_rate", MC_STAT_REAL},      \
    {"n_steps", MC_STAT_INTEGER}
// clang-format on

/* The first member of a sampler's own struct. Arrays are [vectors] unless they say otherwise. */
struct mc_hamiltonian {
    struct mc_leapfrog end;
    mc_real *force; /* [vectors][dim], at the chain's position */
    mc_real *first_energy, *divergences;
    size_t stat_count;
    mc_mask *running, *starting; /* lanes on a trajectory, and about to begin one */
    mc_mask *repelled;           /* by the edge of the support, somewhere on this trajectory */
    mc_real *left;               /* transitions, of the present stretch */
    mc_real *noise;              /* [vectors][dim] */
    struct mc_random *noise_streams;
    double step_seconds; /* the least that one vector was seen to take; it shapes no draw */
    double step_limit;   /* for one trajectory: early warm-up does not follow them to the end */
};

/* The sampler's own part of a trajectory, in some lanes of vector v. */
struct mc_trajectory_rule {
    /* The moving end is at the chain's position, with fresh momentum. */
    void (*begin)(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes);
    /* After a step. Returns the lanes whose transition is over and described in the batch. */
    mc_mask (*extend)(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v, mc_mask lanes);
    /* Lanes cost less if they are in phase, which is worth a pause of a few steps. */
    bool keeps_beat;
};

/* Is told of each step of vector v's running lanes, and of the transitions that they finish. */
struct mc_trajectory_observer {
    void *self;
    void (*step)(void *self, const struct mc_batch *batch, size_t v);
    void (*transition)(void *self, struct mc_batch *batch, size_t v, mc_mask lanes);
};

/* All but the metric. */
#define mc_hamiltonian_describe MC_VARIANT(mc_hamiltonian_describe)
void mc_hamiltonian_describe(struct mc_hamiltonian *self, const struct mc_batch *batch,
                             struct mc_layout *layout, size_t stat_count);

/* Finds the force at the chains' positions, after they or the metric have changed. */
#define mc_hamiltonian_refresh MC_VARIANT(mc_hamiltonian_refresh)
void mc_hamiltonian_refresh(struct mc_hamiltonian *self, struct mc_batch *batch);

/* Moves the end to the chain's position in the lanes of self->starting, with fresh momentum. */
#define mc_hamiltonian_launch MC_VARIANT(mc_hamiltonian_launch)
void mc_hamiltonian_launch(struct mc_hamiltonian *self, struct mc_batch *batch);

/* The Metropolis choice between the start of a trajectory and its end. */
#define mc_hamiltonian_choose MC_VARIANT(mc_hamiltonian_choose)
void mc_hamiltonian_choose(struct mc_hamiltonian *self, struct mc_batch *batch, size_t v,
                           mc_mask lanes);

/* Makes `count` transitions in every active lane. There is an observer while warm-up tunes. */
#define mc_hamiltonian_advance MC_VARIANT(mc_hamiltonian_advance)
void mc_hamiltonian_advance(struct mc_hamiltonian *self, struct mc_batch *batch, uint64_t count,
                            struct mc_trajectory_rule rule,
                            const struct mc_trajectory_observer *observer);

MC_INLINE void mc_hamiltonian_adopt_end(const struct mc_hamiltonian *self, struct mc_batch *batch,
                                        size_t v, mc_mask lanes)
{
    size_t dim = batch->dim;
    mc_copy_where(lanes, &self->end.position[v * dim], &batch->position[v * dim], dim);
    mc_copy_where(lanes, &self->end.force[v * dim], &self->force[v * dim], dim);
    batch->lp[v] = mc_select(lanes, self->end.lp[v], batch->lp[v]);
}

/* How far the energy has risen since the trajectory began. */
MC_INLINE mc_real mc_hamiltonian_error(const struct mc_hamiltonian *self, size_t v)
{
    return mc_leapfrog_energy(&self->end, v) - self->first_energy[v];
}

/* The chance of accepting the end on its own; 0 if its energy is not finite. */
MC_INLINE mc_real mc_hamiltonian_chance(const struct mc_hamiltonian *self, size_t v)
{
    mc_real error = mc_hamiltonian_error(self, v);
    return mc_select(mc_is_finite(error), mc_exp_of_negative(mc_min(-error, mc_splat(0))),
                     mc_splat(0));
}

/* A trajectory ends where its energy has risen by more than this. */
#define MC_ENERGY_LIMIT 1000.0

MC_INLINE mc_mask mc_hamiltonian_lost(const struct mc_hamiltonian *self, size_t v)
{
    return ~(mc_hamiltonian_error(self, v) <= MC_ENERGY_LIMIT);
}

/* The end has left the support at an ordinary speed. A failed solver is no wall: it may hide mass.
 */
MC_INLINE mc_mask mc_hamiltonian_outside(const struct mc_hamiltonian *self,
                                         const struct mc_batch *batch, size_t v)
{
    mc_mask outside = (self->end.lp[v] == -__builtin_inf()) &
                      (self->end.kinetic[v] < MC_ENERGY_LIMIT + (double)batch->dim);
    return batch->failed ? outside & ~batch->failed[v] : outside;
}

/* Records which of the lanes that end now have diverged. The edge of the support ends trajectories
 * too, but hides no mass. */
MC_INLINE void mc_hamiltonian_note_divergence(const struct mc_hamiltonian *self,
                                              struct mc_batch *batch, size_t v, mc_mask lanes)
{
    mc_mask at_wall = mc_hamiltonian_outside(self, batch, v) | self->repelled[v];
    if (batch->failed)
        batch->failed[v] &= ~lanes;
    mc_real diverged = mc_indicator(lanes & mc_hamiltonian_lost(self, v) & ~at_wall);
    batch->stats[v * self->stat_count + MC_DIVERGING] = diverged;
    self->divergences[v] += diverged;
}
