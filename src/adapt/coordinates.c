#include "adapt/coordinates.h"

#include "adapt/step_tuner.h"
#include "engine/angles.h"
#include "lanes/matrix.h"
#include "lanes/noise.h"
#include "moves/metropolis.h"

#include <math.h>

struct mc_coordinates mc_coordinates_describe(struct mc_layout *layout, size_t dim)
{
    struct mc_coordinates coordinates = {
        .scale = mc_layout_report_array(layout, MC_REPORTED, "coordinate_scale", dim)};
    coordinates.noise = mc_layout_scratch(layout, dim);
    coordinates.previous = mc_layout_scratch(layout, 1);
    coordinates.proposal_lp = mc_layout_scratch(layout, 1);
    coordinates.step = mc_layout_scratch(layout, 1);
    coordinates.moving = mc_layout_scratch(layout, 1);
    return coordinates;
}

void mc_coordinates_start(const struct mc_coordinates *coordinates, const struct mc_batch *batch)
{
    mc_fill(coordinates->scale, batch->vectors * batch->dim, 1);
}

void mc_coordinates_start_step(const struct mc_batch *batch)
{
    if (batch->options->auto_step_size)
        mc_fill(batch->step_size, batch->vectors,
                mc_step_for_acceptance(mc_coordinates_target(batch)));
}

double mc_coordinates_target(const struct mc_batch *batch)
{
    return batch->options->auto_step_size ? mc_target_acceptance(batch, 1) : mc_best_acceptance(1);
}

double mc_step_for_acceptance(double rate)
{
    /* Rounded, so that the last bits of a C library's tangent do not reach the draws. */
    return (float)(2 / tan(M_PI / 2 * rate));
}

/* Stretches the noise of coordinate i, and returns the lanes in which it exists. */
static const mc_mask *stretch(const struct mc_coordinates *c, const struct mc_batch *batch,
                              size_t i)
{
    if (!c->stretch)
        return batch->active;
    for (size_t v = 0, at = i; v < batch->vectors; v++, at += batch->dim) {
        c->noise[at] *= c->stretch[at];
        c->moving[v] = batch->active[v] & (c->stretch[at] > 0);
    }
    return c->moving;
}

/* The proposal stands in the position while the model looks at it, which saves copying the rest. */
static void move(const struct mc_coordinates *c, struct mc_batch *batch, size_t i,
                 const mc_real *step, const struct mc_nudge *nudge)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_real *position = batch->position;
    const mc_mask *moving = stretch(c, batch, i);
    for (size_t v = 0, at = i; v < vectors; v++, at += dim) {
        c->previous[v] = position[at];
        position[at] = mc_fma(step[v] * c->scale[at], c->noise[at], position[at]);
    }
    mc_batch_density(batch, moving, position, c->proposal_lp);
    for (size_t v = 0, at = i; v < vectors; v++, at += dim) {
        mc_real proposal = position[at], lp = c->proposal_lp[v];
        position[at] = c->previous[v];
        struct mc_site site = {&position[at], &batch->lp[v], 1};
        mc_mask accepted = mc_metropolis(&batch->random[v], site, &proposal, lp, lp - batch->lp[v]);
        batch->acceptance[v] += mc_indicator(accepted);
        if (!nudge)
            continue;
        mc_real scale = mc_nudged(c->scale[at], accepted, *nudge);
        mc_real limited = mc_limit_sd(batch->model->period, i, scale);
        c->scale[at] = mc_select(moving[v], limited, c->scale[at]);
    }
}

static void sweep(const struct mc_coordinates *c, struct mc_batch *batch, const mc_real *step,
                  const struct mc_nudge *nudge)
{
    mc_random_noise(batch->random, batch->vectors, c->noise, batch->dim);
    mc_fill(batch->acceptance, batch->vectors, 0);
    double moves = 0;
    for (size_t i = 0; i < batch->dim && !batch->abandoned; i++) {
        if (c->held && c->held[i])
            continue;
        move(c, batch, i, step, nudge);
        moves++;
    }
    for (size_t v = 0; v < batch->vectors; v++) {
        batch->moved[v] = batch->acceptance[v] > 0;
        mc_real made = mc_splat(moves);
        for (size_t i = 0; c->stretch && i < batch->dim; i++)
            made -= mc_indicator(c->stretch[v * batch->dim + i] == 0);
        batch->acceptance[v] /= mc_max(made, mc_splat(1));
    }
}

void mc_coordinates_sweep(const struct mc_coordinates *coordinates, struct mc_batch *batch)
{
    sweep(coordinates, batch, batch->step_size, NULL);
}

void mc_coordinates_learn(const struct mc_coordinates *coordinates, struct mc_batch *batch,
                          struct mc_window span, double target)
{
    struct mc_nudge nudge = mc_nudge_at(span, batch->transition, target);
    mc_fill(coordinates->step, batch->vectors, mc_step_for_acceptance(target));
    /* Untuned steps land anywhere. */
    batch->exploring = batch->active;
    sweep(coordinates, batch, coordinates->step, &nudge);
    batch->exploring = NULL;
}
