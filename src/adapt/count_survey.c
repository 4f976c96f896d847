#include "adapt/count_survey.h"

#include "adapt/covariance.h"

enum { MOST_SWEEPS = 10 };
/* Above the chain's own count, the survey ends once the log mass has fallen by this much. */
static const double negligible = 15;

struct mc_count_survey mc_count_survey_describe(struct mc_layout *layout, size_t dim, size_t widest)
{
    struct mc_count_survey survey = {.optimiser = mc_optimiser_describe(layout, widest)};
    survey.point = mc_layout_scratch(layout, dim);
    survey.position = mc_layout_scratch(layout, widest);
    survey.lp = mc_layout_scratch(layout, 1);
    survey.evaluations = mc_layout_scratch(layout, 1);
    survey.log_mass = mc_layout_scratch(layout, 1);
    survey.most_log_mass = mc_layout_scratch(layout, 1);
    survey.wanted = mc_layout_scratch(layout, 1);
    return survey;
}

/* The model as a function of the coordinates of one fit. `point` has the others. */
struct restriction {
    struct mc_model model;
    struct mc_batch *whole;
    const size_t *coordinates;
    mc_real *point;
};

static void expand(const struct restriction *r, size_t v, mc_mask lanes, const mc_real *positions)
{
    for (size_t dim = r->model.dim, i = 0; i < dim; i++)
        mc_copy_where(lanes, &positions[v * dim + i],
                      &r->point[v * r->whole->dim + r->coordinates[i]], 1);
}

static void restricted_density(const struct mc_model *model, const struct mc_model_call *call,
                               void *lp)
{
    const struct restriction *r = (const struct restriction *)model;
    for (size_t v = 0; v < call->vectors; v++)
        expand(r, v, ((const mc_mask *)call->active)[v], call->position);
    mc_batch_explore(r->whole, call->active, r->point, lp);
}

static void keep_peak(const struct mc_count_survey *survey, const struct restriction *r, size_t v,
                      struct mc_count_fit *fit)
{
    const struct mc_optimiser *optimiser = &survey->optimiser;
    size_t dim = r->model.dim;
    mc_real *factor = fit->values + dim;
    mc_mask usable = mc_optimiser_factor(optimiser, dim, v, factor) & survey->wanted[v];
    mc_copy_all(&optimiser->point[v * dim], fit->values, dim);
    fit->usable = mc_indicator(usable);
    fit->log_volume = mc_lower_log_determinant(factor, dim) + (double)dim * MC_LOG_SQRT_2PI;
    survey->log_mass[v] = mc_select(usable, optimiser->lp[v] + fit->log_volume, -INFINITY);
    survey->most_log_mass[v] = mc_max(survey->log_mass[v], survey->most_log_mass[v]);
    /* The next count begins here, and not at the optimiser's last trial. */
    expand(r, v, ~usable, survey->position);
    expand(r, v, usable, optimiser->point);
}

static void fit_count(const struct mc_count_survey *survey, const struct mc_count_fits *fits,
                      struct mc_batch *batch, const mc_real *scale, size_t k)
{
    size_t dim = mc_count_fit_dim(fits, k), vectors = batch->vectors;
    struct restriction r = {{.dim = dim, .period = fits->period, .density = restricted_density},
                            batch,
                            fits->coordinates,
                            survey->point};
    struct mc_batch part = {.model = &r.model,
                            .options = batch->options,
                            .vectors = vectors,
                            .dim = dim,
                            .active = batch->active,
                            .position = survey->position,
                            .lp = survey->lp,
                            .evaluations = survey->evaluations,
                            .thread = batch->thread};
    mc_batch_explore(batch, survey->wanted, survey->point, survey->lp);
    for (size_t v = 0; v < vectors; v++) {
        mc_real *guess = mc_count_fit_at(fits, v, k)->values;
        for (size_t i = 0; i < dim; i++) {
            survey->position[v * dim + i] = survey->point[v * batch->dim + fits->coordinates[i]];
            guess[i] = scale[v * batch->dim + fits->coordinates[i]];
        }
        mc_factor_of_scales(guess, guess + dim, dim);
        survey->wanted[v] &= survey->lp[v] > -INFINITY;
        mc_optimiser_begin(&survey->optimiser, &part, v, survey->wanted[v], guess + dim);
    }
    for (int sweep = 0; sweep < MOST_SWEEPS && !batch->abandoned &&
                        mc_optimiser_sweep(&survey->optimiser, &part, sweep);)
        sweep++;
    batch->abandoned |= part.abandoned;
    for (size_t v = 0; v < vectors; v++)
        keep_peak(survey, &r, v, mc_count_fit_at(fits, v, k));
}

void mc_survey_counts(const struct mc_count_survey *survey, const struct mc_count_fits *fits,
                      struct mc_batch *batch, const mc_real *scale)
{
    const struct mc_count *count = fits->count;
    size_t dim = batch->dim;
    mc_copy_all(batch->position, survey->point, batch->vectors * dim);
    mc_fill(survey->log_mass, batch->vectors, -INFINITY);
    mc_fill(survey->most_log_mass, batch->vectors, -INFINITY);
    for (size_t k = count->least; k < fits->end && !batch->abandoned; k++) {
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_mask near = mc_count_at(count, &batch->position[v * dim]) + 1 >= (double)k;
            mc_mask heavy = survey->log_mass[v] > survey->most_log_mass[v] - negligible;
            survey->wanted[v] = batch->active[v] & (near | heavy);
            survey->point[v * dim + count->coordinate] = mc_splat((double)k);
        }
        fit_count(survey, fits, batch, scale, k);
    }
}
