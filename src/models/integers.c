#include "models/integers.h"

#include "models/constraint.h"

#include <math.h>

static struct mc_count count_of(struct mc_arena *arena, const struct mc_model *model,
                                const struct mc_constraint *counter)
{
    const struct mc_constraint *first = model->constraints, *end = first + model->constraint_count;
    struct mc_count count = {.name = counter->variable->name, .coordinate = counter->coordinate};
    for (const struct mc_constraint *c = first; c < end; c++)
        if (c->count == counter)
            count.width += c->size / c->variable->shape[0];
    if (count.width == 0)
        return count;
    count.least = (size_t)counter->lower[0];
    count.most = (size_t)counter->upper[0];
    size_t *next = MC_NEW(arena, size_t, count.most * count.width);
    count.rows = next;
    for (size_t row = 0; row < count.most; row++)
        for (const struct mc_constraint *c = first; c < end; c++)
            for (size_t i = 0, width = c->size / count.most; c->count == counter && i < width; i++)
                *next++ = c->coordinate + row * width + i;
    return count;
}

void mc_list_integers(struct mc_arena *arena, struct mc_model *model)
{
    if (!mc_first_integer(model))
        return;
    bool *integer = MC_NEW(arena, bool, model->dim);
    struct mc_count *counts = MC_NEW(arena, struct mc_count, model->constraint_count);
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        if (!c->variable->integer)
            continue;
        for (size_t i = 0; i < c->dim; i++)
            integer[c->coordinate + i] = true;
        counts[model->count_count] = count_of(arena, model, c);
        model->count_count += counts[model->count_count].width > 0;
    }
    model->integer = integer;
    model->counts = counts;
}

const char *mc_first_integer(const struct mc_model *model)
{
    for (size_t k = 0; k < model->constraint_count; k++)
        if (model->variables[k].integer)
            return model->variables[k].name;
    return NULL;
}

bool mc_column_exists(const struct mc_model *model, const double *point, size_t column)
{
    for (size_t k = 0; model->count_count && k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        if (column < c->column + c->size)
            return column < c->column + mc_existing_values(c, point);
    }
    return true;
}

void mc_round_integers(const struct mc_model *model, double *point)
{
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        for (size_t i = c->column; c->variable->integer && i < c->column + c->size; i++)
            point[i] = floor(point[i] + 0.5);
    }
}
