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

/* A whole transition. On entry, `proposal` holds the noise, which must be symmetric about 0. */
MC_INLINE void mc_walk_step(struct mc_walk walk, struct mc_batch *batch, const mc_real *step)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_real *proposal = walk.proposal;
    for (size_t v = 0; v < vectors; v++)
        for (size_t i = v * dim; i < (v + 1) * dim; i++)
            proposal[i] = mc_fma(step[v], proposal[i], batch->position[i]);
    mc_batch_density(batch, batch->active, proposal, walk.proposal_lp);
    /* Along a flat angle nothing else would stop the tuned step from growing. */
    bool bounded =
        batch->model->period && batch->options->auto_step_size && mc_batch_warming_up(batch);
    for (size_t v = 0; bounded && v < vectors; v++)
        walk.proposal_lp[v] = mc_select(
            mc_overshoots(batch->model->period, dim, &batch->position[v * dim], &proposal[v * dim]),
            mc_splat(-__builtin_inf()), walk.proposal_lp[v]);
    for (size_t v = 0; v < vectors; v++)
        mc_metropolis_step(batch, v, &proposal[v * dim], walk.proposal_lp[v],
                           walk.proposal_lp[v] - batch->lp[v]);
}
