/* Reversible jump (Green 1995). A transition steps each existing coordinate in turn. Then, for each
 * count, it tries births and deaths, a swap of two rows, and moves between and within normal
 * approximations. Each of these leaves the posterior invariant, and all are frozen after warm-up.
 */
#include "adapt/birth_learning.h"
#include "adapt/coordinates.h"
#include "adapt/count_survey.h"
#include "adapt/pathfinder.h"
#include "base/size.h"

/* In a transition, for each count. */
enum { BIRTHS_AND_DEATHS = 4, FITTED_JUMPS = 2 };
/* Bound the sum of dim^2 over the fitted counts, and so the survey's cost and the chain's state. */
enum { FIT_BUDGET_PER_TRANSITION = 8, MOST_FIT_BUDGET = 20000 };

struct counted {
    struct mc_birth_learning learning;
    struct mc_count_fits fits;
};

struct rjmcmc {
    struct mc_coordinates coordinates;
    struct counted *counted; /* [model->count_count] */
    struct mc_count_survey survey;
    struct mc_row_proposal proposal;
    mc_real *stretch, *count_changes;
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct rjmcmc *rj = self;
    const struct mc_model *model = batch->model;
    rj->coordinates = mc_coordinates_describe(layout, batch->dim);
    if (model->count_count == 0)
        return;
    bool *held = MC_NEW(layout->arena, bool, batch->dim);
    rj->counted = MC_NEW(layout->arena, struct counted, model->count_count);
    size_t widest = 0,
           budget = mc_smaller(mc_times(FIT_BUDGET_PER_TRANSITION, batch->options->warmup),
                               MOST_FIT_BUDGET);
    for (size_t c = 0; c < model->count_count; c++) {
        held[model->counts[c].coordinate] = true;
        rj->counted[c].learning = mc_birth_learning_describe(layout, &model->counts[c]);
        rj->counted[c].fits = mc_count_fits_describe(layout, model, &model->counts[c], budget);
        widest = mc_larger(widest, rj->counted[c].fits.widest);
    }
    rj->coordinates.held = held;
    rj->coordinates.stretch = rj->stretch = mc_layout_scratch(layout, batch->dim);
    rj->survey = mc_count_survey_describe(layout, batch->dim, widest);
    rj->proposal = mc_row_proposal_describe(layout, batch->dim);
    rj->count_changes = mc_layout_report(layout, MC_RATE, "count_change_rate");
}

static void start(void *self, struct mc_batch *batch)
{
    const struct rjmcmc *rj = self;
    mc_weigh_start(batch);
    mc_coordinates_start(&rj->coordinates, batch);
    mc_coordinates_start_step(batch);
    for (size_t c = 0; c < batch->model->count_count; c++)
        mc_birth_learning_start(&rj->counted[c].learning, batch);
}

/* Rows change places, and one place may hold a sharp component and then a vague one. So their steps
 * are stretched at random, by up to 34 times either way. */
static void stretch_steps(const struct rjmcmc *rj, struct mc_batch *batch, size_t v)
{
    const struct mc_model *model = batch->model;
    mc_real *stretch = &rj->stretch[v * batch->dim];
    mc_fill(stretch, batch->dim, 1);
    for (const struct mc_count *c = model->counts; c < model->counts + model->count_count; c++) {
        mc_real existing = mc_count_at(c, &batch->position[v * batch->dim]) * (double)c->width;
        for (size_t i = 0; i < c->most * c->width; i++) {
            mc_real u = mc_random_uniform(&batch->random[v]);
            stretch[c->rows[i]] = mc_select(existing > (double)i, (u + 0.03) / (1.03 - u), 0);
        }
    }
}

static void decide_on_count(const struct rjmcmc *rj, struct mc_batch *batch)
{
    mc_row_proposal_decide(&rj->proposal, batch);
    for (size_t v = 0; v < batch->vectors; v++)
        rj->count_changes[v] += mc_indicator(rj->proposal.accepted[v]);
}

static void move_rows(const struct rjmcmc *rj, const struct mc_births *births,
                      struct mc_batch *batch)
{
    for (int attempt = 0; attempt < BIRTHS_AND_DEATHS; attempt++) {
        for (size_t v = 0; v < batch->vectors; v++)
            mc_propose_birth_or_death(births, batch, v, &rj->proposal);
        decide_on_count(rj, batch);
    }
    for (size_t v = 0; v < batch->vectors; v++)
        mc_propose_swap(births, batch, v, &rj->proposal);
    mc_row_proposal_decide(&rj->proposal, batch);
}

static void move_by_fits(const struct rjmcmc *rj, const struct mc_count_fits *fits,
                         struct mc_batch *batch)
{
    for (int attempt = 0; attempt < FITTED_JUMPS; attempt++) {
        for (size_t v = 0; v < batch->vectors; v++)
            mc_propose_other_count(fits, batch, v, &rj->proposal);
        decide_on_count(rj, batch);
    }
    for (size_t v = 0; v < batch->vectors; v++)
        mc_propose_same_count(fits, batch, v, &rj->proposal);
    mc_row_proposal_decide(&rj->proposal, batch);
}

static void transition(void *self, struct mc_batch *batch)
{
    const struct rjmcmc *rj = self;
    uint64_t warmup = batch->options->warmup, surveyed = warmup / 2;
    bool learns = mc_batch_warming_up(batch);
    for (size_t v = 0; rj->stretch && v < batch->vectors; v++)
        stretch_steps(rj, batch, v);
    if (learns)
        mc_coordinates_learn(&rj->coordinates, batch, (struct mc_window){0, warmup},
                             mc_coordinates_target(batch));
    else
        mc_coordinates_sweep(&rj->coordinates, batch);
    for (size_t c = 0; c < batch->model->count_count; c++) {
        const struct counted *counted = &rj->counted[c];
        move_rows(rj, &counted->learning.births, batch);
        if (learns && batch->transition == surveyed)
            mc_survey_counts(&rj->survey, &counted->fits, batch, rj->coordinates.scale);
        if (counted->fits.widest && batch->transition >= surveyed)
            move_by_fits(rj, &counted->fits, batch);
        if (learns)
            mc_birth_learning_update(&counted->learning, batch, rj->coordinates.scale);
    }
}

const struct mc_sampler MC_VARIANT(mc_sampler_rjmcmc) = {
    .name = "rjmcmc",
    .summary = "reversible jump: births and deaths, for models with a count",
    .moves_counts = true,
    .version = 1,
    .vectors = 16,
    .idle = 2,
    .self_size = sizeof(struct rjmcmc),
    .describe = describe,
    .start = start,
    .transition = transition,
};
