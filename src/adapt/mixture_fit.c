#include "adapt/mixture_fit.h"

#include "adapt/pathfinder.h"
#include "adapt/step_tuner.h"
#include "base/size.h"

/* How many points the old weights and the old means count for. */
static const double past_weights = 50, past_mean = 10;
/* And a pilot's fit, for each coordinate. */
static const double pilot_trust = 50;

/* A pilot that has found the modes takes their place. */
static struct mc_window sweeps_of(const struct mc_batch *batch)
{
    return mc_pilot_has_modes(batch->options->pilot) ? (struct mc_window){0}
                                                     : mc_initial_sweeps(batch);
}

void mc_mixture_fit_describe(struct mc_mixture_fit *fitting, const struct mc_batch *batch,
                             struct mc_layout *layout, size_t capacity, uint64_t end)
{
    size_t dim = batch->dim;
    fitting->stages = mc_stages_plan(sweeps_of(batch).end, batch->options->warmup / 2, end, dim);
    if (batch->options->pilot) {
        struct mc_stages *stages = &fitting->stages;
        stages->rough.first = mc_larger(stages->rough.first, MC_SHORTEST_WINDOW_AFTER_PILOT);
        stages->fine.first = mc_larger(stages->fine.first, MC_SHORTEST_WINDOW_AFTER_PILOT);
    }
    fitting->mixture = mc_mixture_describe(layout, dim, batch->model->period, capacity);
    fitting->init = mc_walk_init_describe(layout, dim);
    for (size_t k = 1; k < capacity; k++) {
        fitting->moments[k] = mc_moments_describe(layout, dim, true);
        fitting->misfits[k] = mc_moments_describe(layout, 1, false);
    }
    fitting->step = mc_layout_state(layout, 1);
}

static void fit_one(const struct mc_mixture *mixture, const struct mc_batch *batch, size_t v,
                    const mc_real *mean, const mc_real *factor)
{
    struct mc_component *only = mc_mixture_component(mixture, v, 1);
    mixture->last[v] = only->weight = mc_splat(1);
    mc_copy_all(mean, mc_mean_of(only), mixture->dim);
    mc_copy_all(factor, mc_factor_of(only, mixture->dim), mc_triangle(mixture->dim));
    mc_mixture_refresh(mixture, batch, v);
}

/* A fit with room for one component gets the covariance within all modes. */
static void fit_pilot(const struct mc_mixture *mixture, const struct mc_batch *batch, size_t v)
{
    const struct mc_pilot *pilot = batch->options->pilot;
    size_t dim = mixture->dim,
           modes = mc_smaller(pilot->shape.modes, mc_larger(mixture->capacity - 2, 1));
    mixture->last[v] = mc_splat((double)modes);
    for (size_t k = 0; k < modes; k++) {
        struct mc_component *component = mc_mixture_component(mixture, v, k + 1);
        component->weight = mc_splat(pilot->mode_weight[k]);
        for (size_t i = 0; i < dim; i++)
            mc_mean_of(component)[i] = mc_splat(pilot->mode_mean[k * dim + i]);
        mc_factor_of_pilot(pilot, modes > 1 ? mc_pilot_mode_factor(pilot, k) : pilot->factor,
                           mc_factor_of(component, dim));
    }
    mc_mixture_refresh(mixture, batch, v);
}

void mc_mixture_fit_start(const struct mc_mixture_fit *fitting, struct mc_batch *batch)
{
    const struct mc_model *model = batch->model;
    const struct mc_pilot *pilot = batch->options->pilot;
    mc_fill(fitting->step, batch->vectors, mc_best_step(batch->dim));
    if (mc_pilot_has_modes(pilot)) {
        for (size_t v = 0; v < batch->vectors; v++)
            fit_pilot(&fitting->mixture, batch, v);
        return;
    }
    mc_real *middle = fitting->mixture.walk.proposal, *scales = fitting->mixture.noise;
    for (size_t i = 0; i < batch->dim; i++) {
        double width = model->start_high[i] - model->start_low[i];
        middle[i] = mc_splat(mc_start_centre(model, i));
        scales[i] = mc_splat(fitting->jumps && width > 0 ? width / 6 : 1);
    }
    mc_factor_of_scales(scales, fitting->init.factor, batch->dim);
    if (pilot)
        mc_factor_of_pilot(pilot, pilot->factor, fitting->init.factor);
    for (size_t v = 0; v < batch->vectors; v++)
        fit_one(&fitting->mixture, batch, v, middle, fitting->init.factor);
    mc_weigh_start(batch);
    mc_coordinates_start(&fitting->init.coordinates, batch);
}

static void observe(const struct mc_mixture_fit *fitting, const struct mc_batch *batch, size_t v)
{
    for (size_t k = 1; mc_any(mc_mixture_has(&fitting->mixture, v, k)); k++) {
        mc_mask lanes = fitting->mixture.here[v].home == (double)k;
        if (!mc_any(lanes))
            continue;
        struct mc_component *home = mc_mixture_component(&fitting->mixture, v, k);
        const mc_real *position =
            mc_image_near(fitting->mixture.period, batch->dim, &batch->position[v * batch->dim],
                          mc_mean_of(home), fitting->mixture.image);
        mc_real misfit =
            batch->lp[v] + mc_mahalanobis(home, mc_mean_of(home), position, batch->dim) / 2;
        mc_moments_add(&fitting->moments[k], v, lanes, position);
        mc_moments_add(&fitting->misfits[k], v, lanes, &misfit);
    }
}

/* How many points a component is worth. One that matches the density itself, as an optimiser's
 * often does, is better than all that the chain could tell: n independent points leave a misfit
 * with a variance near dim^2 / 2n, and a chain takes about 2 dim steps for each. */
static mc_real prior_count(const struct mc_running_moments *misfits, size_t v, double dim)
{
    mc_real variance;
    mc_moments_estimate(misfits, v, &variance);
    /* A few points, or a chain that stood still, prove nothing. */
    return dim * dim * dim / (variance + 3 * dim / (misfits->count[v] + 1));
}

static void refit(const struct mc_mixture_fit *fitting, const struct mc_batch *batch, size_t v)
{
    const struct mc_mixture *mixture = &fitting->mixture;
    size_t dim = mixture->dim;
    /* The step tells how far off a factor's size is, but not which of several it was. */
    mc_mask alone = mixture->last[v] == 1;
    mc_real stretch = mc_select(alone, fitting->step[v] / mc_best_step(dim), mc_splat(1));
    fitting->step[v] /= stretch;
    for (size_t k = 1; mc_any(mc_mixture_has(mixture, v, k)); k++) {
        const struct mc_running_moments *moments = &fitting->moments[k];
        struct mc_component *component = mc_mixture_component(mixture, v, k);
        mc_real count = moments->count[v], *mean = mc_mean_of(component);
        component->weight = count + past_weights * component->weight;
        mc_real trust = prior_count(&fitting->misfits[k], v, (double)dim);
        if (batch->options->pilot)
            trust += pilot_trust * (double)dim;
        mc_real share = count / (count + past_mean + trust);
        for (size_t i = 0; i < dim; i++)
            mean[i] += share * (moments->mean[v * dim + i] - mean[i]);
        mc_factor_refit(moments, v, stretch, trust, mc_factor_of(component, dim));
        mc_moments_clear(&fitting->misfits[k], v, ~(mc_mask){0});
        mc_moments_clear(moments, v, ~(mc_mask){0});
    }
    mc_mixture_refresh(mixture, batch, v);
}

void mc_mixture_fit_advance(struct mc_mixture_fit *fitting, struct mc_batch *batch)
{
    size_t dim = batch->dim;
    uint64_t now = batch->transition;
    struct mc_window sweeps = sweeps_of(batch);
    if (now < sweeps.end) {
        mc_walk_init_advance(&fitting->init, batch);
        for (size_t v = 0; now + 1 == sweeps.end && v < batch->vectors; v++) {
            mc_real *factor = &fitting->init.factor[v * mc_triangle(dim)];
            if (batch->options->pilot)
                mc_factor_of_pilot(batch->options->pilot, batch->options->pilot->factor, factor);
            fit_one(&fitting->mixture, batch, v, &fitting->init.mean[v * dim], factor);
        }
        return;
    }
    struct mc_window window = mc_stages_window(&fitting->stages, now);
    if (fitting->jumps && now >= fitting->stages.rough.span.end && now % 2) {
        mc_mixture_jump(&fitting->mixture, batch);
    } else {
        mc_mixture_step(&fitting->mixture, batch, fitting->step);
        mc_nudge_all(batch, fitting->step, mc_nudge_at(window, now, mc_best_acceptance(dim)));
    }
    bool instructive =
        !batch->options->pilot || window.end - window.begin >= MC_SHORTEST_WINDOW_AFTER_PILOT;
    for (size_t v = 0; instructive && v < batch->vectors; v++) {
        observe(fitting, batch, v);
        if (now + 1 == window.end)
            refit(fitting, batch, v);
    }
}
