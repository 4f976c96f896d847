/* One step of a random walk: the position plus a step times a vector of noise. */
#pragma once

#include "engine/angles.h"
#include "lanes/noise.h"
#include "moves/metropolis.h"

struct mc_walk {
    mc_real *proposal, *proposal_lp;
};

static inline struct mc_walk mc_walk_describe(struct mc_layout *layout, size_t dim)
{
    mc_real *proposal = mc_layout_scratch(layout, dim);
    return (struct mc_walk){proposal, mc_layout_scratch(layout, 1)};
}

MC_INLINE void mc_walk_step_in(size_t dim, struct mc_walk walk, struct mc_batch *batch,
                               const mc_real *step)
{
    mc_real *proposal = walk.proposal;
    const mc_real *position = batch->position;
    for (size_t v = 0, vectors = batch->vectors; v < vectors; v++)
        for (size_t i = 0; i < dim; i++)
            proposal[v * dim + i] = mc_fma(step[v], proposal[v * dim + i], position[v * dim + i]);
    mc_batch_density(batch, batch->active, proposal, walk.proposal_lp);
    /* Along a flat angle nothing else would stop the tuned step from growing. */
    bool bounded =
        batch->model->period && batch->options->auto_step_size && mc_batch_warming_up(batch);
    for (size_t v = 0; bounded && v < batch->vectors; v++)
        walk.proposal_lp[v] = mc_select(
            mc_overshoots(batch->model->period, dim, &batch->position[v * dim], &proposal[v * dim]),
            mc_splat(-__builtin_inf()), walk.proposal_lp[v]);
    /* No store can change a copy, so its fields stay in registers. */
    struct mc_batch own = *batch;
    own.dim = dim;
    for (size_t v = 0; v < own.vectors; v++)
        mc_metropolis_step(&own, v, &proposal[v * dim], walk.proposal_lp[v],
                           walk.proposal_lp[v] - own.lp[v]);
}

/* A whole transition. On entry, `proposal` holds the noise, which must be symmetric about 0.
 * In few dimensions the loops would cost more than their work, unless their lengths are known. */
MC_INLINE void mc_walk_step(struct mc_walk walk, struct mc_batch *batch, const mc_real *step)
{
    if (batch->dim == 1)
        mc_walk_step_in(1, walk, batch, step);
    else if (batch->dim == 2)
        mc_walk_step_in(2, walk, batch, step);
    else
        mc_walk_step_in(batch->dim, walk, batch, step);
}
