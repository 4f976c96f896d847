#include "run/named_covariance.h"

#include "base/cholesky.h"
#include "base/size.h"
#include "models/check/trial.h"
#include "run/init.h"

#include <math.h>
#include <string.h>

/* values[parameter_columns] at position[dim]. */
static void constrain(struct mc_trial *trial, const double *position, double *values)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = trial->model;
    double *rows = mc_trial_rows(&arena, trial, model->parameter_columns);
    trial->active[0] = -1;
    for (size_t i = 0; i < model->dim; i++)
        trial->position[i * trial->lanes] = position[i];
    struct mc_model_call call = mc_trial_call(trial);
    model->constrain(model, &call, rows);
    for (size_t i = 0; i < model->parameter_columns; i++)
        values[i] = rows[i * trial->lanes];
}

/* Stan's transforms are its own, so they are tried. They may put elements in another order, which
 * counts as a constraint. */
bool mc_model_is_unconstrained(const struct mc_model *model)
{
    MC_SCOPED_ARENA(arena);
    size_t dim = model->dim;
    if (model->parameter_columns != dim)
        return false;
    struct mc_trial trial = mc_trial_make(&arena, model);
    double *position = MC_NEW(&arena, double, dim), *values = MC_NEW(&arena, double, dim);
    for (size_t i = 0; i < dim; i++)
        position[i] = 1 / (double)(i + 3);
    constrain(&trial, position, values);
    return memcmp(position, values, dim * sizeof *values) == 0;
}

/* [parameter_columns][parameter_columns]. NULL, with the name of one, if some have no row. */
static double *in_model_order(struct mc_arena *arena, const struct mc_covariance *covariance,
                              const struct mc_model *model, const char **missing)
{
    size_t columns = model->parameter_columns, *source = MC_NEW(arena, size_t, columns);
    *missing = mc_find_parameters(arena, covariance->names, covariance->size, model, source);
    if (*missing)
        return NULL;
    double *values = MC_NEW(arena, double, columns *columns);
    for (size_t i = 0; i < columns; i++)
        for (size_t j = 0; j < columns; j++)
            values[i * columns + j] = covariance->values[source[i] * covariance->size + source[j]];
    return values;
}

int mc_match_proposal_covariance(struct mc_arena *arena, struct mc_sampler_options *options,
                                 const struct mc_model *model, struct mc_error *err)
{
    if (!options->proposal_is_covariance || !options->proposal_names)
        return MC_OK;
    struct mc_covariance given = {(size_t)sqrt((double)options->proposal_scale_count),
                                  options->proposal_names, options->proposal_scale};
    const char *missing;
    const double *values = in_model_order(arena, &given, model, &missing);
    if (!values)
        return MC_OK;
    if (!mc_model_is_unconstrained(model))
        return mc_fail(err, MC_BAD_INPUT,
                       "proposal_scale is for the unconstrained coordinates, but this covariance "
                       "names parameters that have bounds or constraints; give it to --pilot, "
                       "which converts it, or delete its names if it is unconstrained already");
    options->proposal_scale = values;
    options->proposal_scale_count = model->dim * model->dim;
    options->proposal_names = NULL;
    return MC_OK;
}

/* [dim][parameter_columns]: the derivatives of the values by each coordinate. */
static double *slopes_at(struct mc_arena *arena, const struct mc_model *model,
                         const double *position)
{
    size_t dim = model->dim, columns = model->parameter_columns;
    struct mc_trial trial = mc_trial_make(arena, model);
    double *slopes = MC_NEW(arena, double, dim *columns), *behind = MC_NEW(arena, double, columns);
    double *x = position ? mc_copy(arena, position, dim, sizeof *x) : MC_NEW(arena, double, dim);
    for (size_t i = 0; i < dim; i++) {
        double centre = x[i], step = 0x1p-14 * fmax(fabs(centre), 1), *row = &slopes[i * columns];
        if (model->integer && model->integer[i])
            step = 1;
        x[i] = centre - step;
        constrain(&trial, x, behind);
        x[i] = centre + step;
        constrain(&trial, x, row);
        x[i] = centre;
        bool angle = model->period && model->period[i] > 0; /* whose value may have wrapped round */
        for (size_t j = 0; j < columns; j++)
            row[j] = angle ? islessgreater(row[j], behind[j]) : (row[j] - behind[j]) / (2 * step);
    }
    return slopes;
}

static double dot(const double *a, const double *b, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

/* In place, to the pseudo-inverse of the Jacobian: a simplex has more values than coordinates. */
static bool invert(double *slopes, size_t dim, size_t columns)
{
    MC_SCOPED_ARENA(arena);
    double *gram = MC_NEW(&arena, double, dim *(dim + 1) / 2), *entry = gram;
    for (size_t i = 0; i < dim; i++)
        for (size_t j = 0; j <= i; j++)
            *entry++ = dot(&slopes[i * columns], &slopes[j * columns], columns);
    if (mc_factorise(gram, dim, 1e-14) < dim)
        return false;
    double *column = MC_NEW(&arena, double, dim);
    for (size_t j = 0; j < columns; j++) {
        for (size_t i = 0; i < dim; i++)
            column[i] = slopes[i * columns + j];
        mc_forward_substitute(gram, column, dim);
        mc_back_substitute(gram, column, dim);
        for (size_t i = 0; i < dim; i++)
            slopes[i * columns + j] = column[i];
    }
    return true;
}

int mc_unconstrain_covariance(const struct mc_covariance *covariance, const struct mc_model *model,
                              const double *position, double *factor, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t dim = model->dim, columns = model->parameter_columns;
    const char *missing;
    const double *declared = in_model_order(&arena, covariance, model, &missing);
    if (!declared)
        return mc_fail(err, MC_BAD_INPUT, "it has no row for %s", missing);
    double *inverse = slopes_at(&arena, model, position), *half = MC_NEW(&arena, double, columns);
    if (!invert(inverse, dim, columns))
        return mc_fail(err, MC_BAD_INPUT,
                       "it cannot be converted at a point so near a bound; give init another");
    double *entry = factor;
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j < columns; j++)
            half[j] = dot(&declared[j * columns], &inverse[i * columns], columns);
        for (size_t j = 0; j <= i; j++)
            *entry++ = dot(half, &inverse[j * columns], columns);
    }
    if (mc_factorise(factor, dim, 1e-14) < dim)
        return mc_fail(err, MC_BAD_INPUT,
                       "it is not positive definite; check its correlations, or give it with more "
                       "digits");
    return MC_OK;
}
