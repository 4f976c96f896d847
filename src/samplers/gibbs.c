/* Metropolis within Gibbs (Tierney 1994). A transition redraws the blocks for which the model has
 * exact conditional draws, and then steps each of the other coordinates in turn. */
#include "adapt/coordinates.h"
#include "adapt/pathfinder.h"
#include "lanes/matrix.h"
#include "moves/metropolis.h"

struct gibbs {
    struct mc_coordinates coordinates;
    bool walks; /* some coordinate has no exact draw */
    mc_real *drawn, *drawn_lp;
    mc_mask *redrawn;
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct gibbs *gibbs = self;
    const bool *exact = batch->model->drawn;
    gibbs->coordinates = mc_coordinates_describe(layout, batch->dim);
    gibbs->coordinates.held = exact;
    for (size_t i = 0; i < batch->dim; i++)
        gibbs->walks |= !exact || !exact[i];
    gibbs->drawn = mc_layout_scratch(layout, exact ? batch->dim : 0);
    gibbs->drawn_lp = mc_layout_scratch(layout, 1);
    gibbs->redrawn = mc_layout_scratch(layout, 1);
}

static void start(void *self, struct mc_batch *batch)
{
    const struct gibbs *gibbs = self;
    mc_weigh_start(batch);
    mc_coordinates_start(&gibbs->coordinates, batch);
    mc_coordinates_start_step(batch);
}

/* An exact draw is a proposal whose ratio is 1, unless it has left the support. */
static void draw_blocks(const struct gibbs *gibbs, struct mc_batch *batch)
{
    size_t dim = batch->dim;
    struct mc_model_call call = {.vectors = batch->vectors,
                                 .active = batch->active,
                                 .position = batch->position,
                                 .thread = batch->thread};
    batch->model->draw(batch->model, &call, batch->random, gibbs->drawn);
    mc_batch_density(batch, batch->active, gibbs->drawn, gibbs->drawn_lp);
    for (size_t v = 0; v < batch->vectors; v++) {
        const mc_real *drawn = &gibbs->drawn[v * dim];
        mc_mask valid = mc_is_finite(gibbs->drawn_lp[v]);
        for (size_t i = 0; i < dim; i++)
            valid &= mc_is_finite(drawn[i]);
        mc_real log_ratio = mc_select(valid, mc_splat(0), mc_splat(-__builtin_inf()));
        gibbs->redrawn[v] = mc_metropolis_step(batch, v, drawn, gibbs->drawn_lp[v], log_ratio);
    }
}

static void transition(void *self, struct mc_batch *batch)
{
    const struct gibbs *gibbs = self;
    if (batch->model->draw)
        draw_blocks(gibbs, batch);
    if (!gibbs->walks)
        return;
    if (mc_batch_warming_up(batch))
        mc_coordinates_learn(&gibbs->coordinates, batch,
                             (struct mc_window){0, batch->options->warmup},
                             mc_coordinates_target(batch));
    else
        mc_coordinates_sweep(&gibbs->coordinates, batch);
    for (size_t v = 0; batch->model->draw && v < batch->vectors; v++)
        batch->moved[v] |= gibbs->redrawn[v];
}

const struct mc_sampler MC_VARIANT(mc_sampler_gibbs) = {
    .name = "gibbs",
    .summary = "one coordinate at a time with a learnt scale, or the model's exact draws",
    .version = 3,
    .vectors = 16,
    .self_size = sizeof(struct gibbs),
    .describe = describe,
    .start = start,
    .transition = transition,
};
