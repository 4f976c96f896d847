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
    return coordinates;
}

void mc_coordinates_start(const struct mc_coordinates *coordinates, const struct mc_batch *batch)
{
    mc_fill(coordinates->scale, batch->vectors * batch->dim, 1);
}

double mc_step_for_acceptance(double rate)
{
    /* Rounded, so that the last bits of a C library's tangent do not reach the draws. */
    return (float)(2 / tan(M_PI / 2 * rate));
}

/* The proposal stands in the position while the model looks at it, which saves copying the rest. */
static void move(const struct mc_coordinates *c, struct mc_batch *batch, size_t i,
                 const mc_real *step, const struct mc_nudge *nudge)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_real *position = batch->position;
    for (size_t v = 0, at = i; v < vectors; v++, at += dim) {
        c->previous[v] = position[at];
        position[at] = mc_fma(step[v] * c->scale[at], c->noise[at], position[at]);
    }
    mc_batch_density(batch, batch->active, position, c->proposal_lp);
    for (size_t v = 0, at = i; v < vectors; v++, at += dim) {
        mc_real proposal = position[at], lp = c->proposal_lp[v];
        position[at] = c->previous[v];
        struct mc_site site = {&position[at], &batch->lp[v], 1};
        mc_mask accepted = mc_metropolis(&batch->random[v], site, &proposal, lp, lp - batch->lp[v]);
        batch->acceptance[v] += mc_indicator(accepted);
        if (nudge)
            c->scale[at] =
                mc_limit_sd(batch->model->period, i, mc_nudged(c->scale[at], accepted, *nudge));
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
        batch->acceptance[v] /= moves;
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
