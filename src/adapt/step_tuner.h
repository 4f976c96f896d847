/* Tunes a random walk's step from its acceptances and rejections (Robbins and Monro 1951).
 * The gain depends only on the time, so the step is all the state there is. */
#pragma once

#include "adapt/windows.h"
#include "engine/batch.h"
#include "lanes/matrix.h"

#include <math.h>

/* What a step is multiplied by after each outcome. */
struct mc_nudge {
    mc_real accepted, rejected;
};

/* The best step and rate on a standard normal, when this many coordinates move at once. */
static inline double mc_best_step(size_t dim)
{
    return 2.38 / sqrt((double)dim);
}

static inline double mc_best_acceptance(size_t dim)
{
    return 0.234 + 0.21 / (double)dim;
}

static inline double mc_target_acceptance(const struct mc_batch *batch, size_t dim)
{
    double given = batch->options->target_acceptance;
    return given ? given : mc_best_acceptance(dim);
}

/* For update `now` of those in `span`. */
#define mc_nudge_at MC_VARIANT(mc_nudge_at)
struct mc_nudge mc_nudge_at(struct mc_window span, uint64_t now, double target);

/* The bounds keep a step finite where every proposal is accepted, or none. */
MC_INLINE mc_real mc_nudged(mc_real step, mc_mask accepted, struct mc_nudge nudge)
{
    step *= mc_select(accepted, nudge.accepted, nudge.rejected);
    return mc_min(mc_max(step, mc_splat(1e-140)), mc_splat(1e140));
}

/* Nudges step[vectors] by the transition just made. */
static inline void mc_nudge_all(const struct mc_batch *batch, mc_real *step, struct mc_nudge nudge)
{
    for (size_t v = 0; v < batch->vectors; v++)
        step[v] = mc_nudged(step[v], batch->moved[v], nudge);
}

/* These two do all that `step_size: auto` asks of a walk. Tuning runs from `begin` to the end of
 * warm-up, on the transition just made. */
static inline void mc_start_step_size(const struct mc_batch *batch)
{
    if (batch->options->auto_step_size)
        mc_fill(batch->step_size, batch->vectors, mc_best_step(batch->dim));
}

static inline void mc_tune_step_size(const struct mc_batch *batch, uint64_t begin)
{
    if (batch->options->auto_step_size && mc_batch_warming_up(batch))
        mc_nudge_all(batch, batch->step_size,
                     mc_nudge_at((struct mc_window){begin, batch->options->warmup},
                                 batch->transition, mc_target_acceptance(batch, batch->dim)));
}
