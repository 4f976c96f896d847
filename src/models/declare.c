/* From a model's variables and their options to its columns, coordinates and starts. */
#include "models/backend.h"

#include "base/size.h"
#include "models/constrained.h"
#include "models/constraint.h"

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
        MC_TRY(mc_constraint_make(arena, &model->variables[k], &options[k], c, err));
        MC_TRY(mc_constraint_starts(c, &options[k], low + model->dim, high + model->dim, err));
        variables[k].bounds = bounds_of(c);
        c->column = column;
        c->coordinate = model->dim;
        column += c->size;
        model->dim += c->dim;
    }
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
    if (model->dim == 0)
        return mc_fail(err, MC_BAD_INPUT, "there is nothing to sample; declare a parameter");
    return MC_OK;
}

void mc_model_use_constraints(struct mc_model *model)
{
    MC_PICK_VARIANT(struct mc_constrained_calls, mc_constrained_calls, model->simd)->attach(model);
}
