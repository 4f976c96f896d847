/* From a model's variables and their options to its columns, coordinates and starts. */
#include "models/backend.h"

#include "base/size.h"
#include "models/constrained.h"
#include "models/constraint.h"
#include "models/integers.h"

#include <math.h>
#include <string.h>

bool mc_is_axis_name(const char *name)
{
    return strcmp(name, "chain") == 0 || strcmp(name, "draw") == 0 ||
           strcmp(name, "step_size") == 0;
}

static int check_name(const struct mc_model *model, size_t index, struct mc_error *err)
{
    const char *name = model->variables[index].name;
    for (size_t earlier = 0; earlier < index; earlier++)
        if (strcmp(model->variables[earlier].name, name) == 0)
            return mc_fail(err, MC_BAD_INPUT, "%s is declared twice", name);
    if (mc_is_axis_name(name))
        return mc_fail(err, MC_BAD_INPUT,
                       "a variable cannot be called '%s', an axis of the result; rename it", name);
    return MC_OK;
}

static int count_columns(struct mc_model *model, struct mc_error *err)
{
    for (size_t i = 0; i < model->variable_count; i++) {
        const struct mc_variable *variable = &model->variables[i];
        MC_TRY(check_name(model, i, err));
        model->columns = mc_plus(model->columns, variable->size);
        model->parameter_columns += variable->derived ? 0 : variable->size;
        model->generated_columns += variable->generated ? variable->size : 0;
    }
    if (model->columns > MC_MAX_COLUMNS)
        return mc_fail(err, MC_BAD_INPUT, "a draw has %zu values, but the limit is %zu",
                       model->columns, (size_t)MC_MAX_COLUMNS);
    return MC_OK;
}

static struct mc_bounds bounds_of(const struct mc_constraint *c)
{
    if (c->kind == MC_SIMPLEX || c->kind == MC_CORRELATION)
        return (struct mc_bounds){c->kind == MC_SIMPLEX ? 0 : -1, 1};
    struct mc_bounds bounds = {INFINITY, -INFINITY};
    for (size_t i = 0; i < c->size; i++)
        bounds =
            (struct mc_bounds){fmin(bounds.lower, c->lower[i]), fmax(bounds.upper, c->upper[i])};
    return bounds;
}

/* A float holds every whole number up to here, so a stored draw is exact at any precision. */
static const double largest_integer = 0x1p24;

static int check_integer(const struct mc_constraint *c, const struct mc_options *options,
                         struct mc_error *err)
{
    const char *name = c->variable->name;
    if (options->ordered || options->simplex || options->cholesky_correlation || options->periodic)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is an integer, so it cannot be ordered, periodic, a simplex or a "
                       "Cholesky factor",
                       name);
    for (size_t i = 0; i < c->size; i++) {
        double lower = c->lower[i], upper = c->upper[i];
        if (lower != floor(lower) || upper != floor(upper) || fmax(-lower, upper) > largest_integer)
            return mc_fail(err, MC_BAD_INPUT,
                           "%s is an integer, so it needs two whole bounds within %.0f of zero, "
                           "not %.10g and %.10g",
                           name, largest_integer, lower, upper);
    }
    return MC_OK;
}

static int check_periodic(const struct mc_constraint *c, const struct mc_options *options,
                          struct mc_error *err)
{
    const char *name = c->variable->name;
    if (options->ordered || options->simplex || options->cholesky_correlation)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is periodic, so it cannot be ordered, a simplex or a Cholesky factor",
                       name);
    for (size_t i = 0; i < c->size; i++)
        if (!isfinite(c->upper[i] - c->lower[i]) || c->lower[i] != c->lower[0] ||
            c->upper[i] != c->upper[0])
            return mc_fail(err, MC_BAD_INPUT,
                           "%s is periodic, so it needs a lower and an upper bound, one period "
                           "apart%s",
                           name, c->size > 1 ? ", which its elements share" : "");
    return MC_OK;
}

static int find_count(const struct mc_model *model, struct mc_constraint *c,
                      const struct mc_options *options, struct mc_error *err)
{
    const struct mc_variable *variable = c->variable;
    if (variable->axes == 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is one number, but only a vector or matrix has a count", variable->name);
    if (options->ordered || options->simplex || options->cholesky_correlation || options->draw)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s has a count, so it cannot be ordered, a simplex or a Cholesky factor, "
                       "or have a .draw",
                       variable->name);
    for (size_t k = 0; k < model->constraint_count; k++)
        if (strcmp(model->variables[k].name, options->count) == 0)
            c->count = &model->constraints[k];
    if (!c->count || !c->count->variable->integer || c->count->variable->axes)
        return mc_fail(err, MC_BAD_INPUT,
                       "the count of %s, '%.60s', must be a parameter that is one integer",
                       variable->name, options->count);
    if (c->count->lower[0] < 0 || c->count->upper[0] != (double)variable->shape[0])
        return mc_fail(err, MC_BAD_INPUT,
                       "%s counts the %zu %s of %s, so its bounds must be 0 or more and %zu, "
                       "not %.0f and %.0f",
                       options->count, variable->shape[0], variable->axes > 1 ? "rows" : "elements",
                       variable->name, variable->shape[0], c->count->lower[0], c->count->upper[0]);
    return MC_OK;
}

static const double *list_periods(struct mc_arena *arena, const struct mc_model *model)
{
    double *period = NULL;
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        for (size_t i = 0; c->kind == MC_PERIODIC && i < c->size; i++) {
            period = period ? period : MC_NEW(arena, double, model->dim);
            period[c->coordinate + i] = c->upper[i] - c->lower[i];
        }
    }
    return period;
}

static int place_coordinates(struct mc_arena *arena, struct mc_model *model,
                             const struct mc_options *options, double *low, double *high,
                             struct mc_error *err)
{
    struct mc_constraint *constraints = MC_NEW(arena, struct mc_constraint, model->variable_count);
    struct mc_variable *variables =
        mc_copy(arena, model->variables, model->variable_count, sizeof *variables);
    model->constraints = constraints;
    model->variables = variables;
    for (size_t k = 0, column = 0; column < model->parameter_columns; k++) {
        struct mc_constraint *c = &constraints[model->constraint_count++];
        variables[k].integer = options[k].integer;
        variables[k].periodic = options[k].periodic;
        variables[k].count = options[k].count;
        MC_TRY(mc_constraint_make(arena, &model->variables[k], &options[k], c, err));
        if (options[k].integer)
            MC_TRY(check_integer(c, &options[k], err));
        if (options[k].periodic)
            MC_TRY(check_periodic(c, &options[k], err));
        MC_TRY(mc_constraint_starts(c, &options[k], low + model->dim, high + model->dim, err));
        variables[k].bounds = bounds_of(c);
        c->column = column;
        c->coordinate = model->dim;
        column += c->size;
        model->dim += c->dim;
    }
    for (size_t k = 0; k < model->constraint_count; k++)
        if (options[k].count)
            MC_TRY(find_count(model, &constraints[k], &options[k], err));
    mc_list_integers(arena, model);
    return MC_OK;
}

int mc_model_declare(struct mc_arena *arena, struct mc_model *model,
                     const struct mc_options *options, struct mc_error *err)
{
    MC_TRY(count_columns(model, err));
    size_t most = options ? model->parameter_columns : model->dim;
    double *low = MC_NEW(arena, double, most), *high = MC_NEW(arena, double, most);
    for (size_t i = 0; i < most; i++)
        low[i] = -(high[i] = MC_START_SPREAD);
    model->start_low = low;
    model->start_high = high;
    if (options)
        MC_TRY(place_coordinates(arena, model, options, low, high, err));
    model->period = list_periods(arena, model);
    if (model->dim == 0)
        return mc_fail(err, MC_BAD_INPUT, "there is nothing to sample; declare a parameter");
    return MC_OK;
}

void mc_model_use_constraints(struct mc_model *model)
{
    MC_PICK_VARIANT(struct mc_constrained_calls, mc_constrained_calls, model->simd)->attach(model);
}
