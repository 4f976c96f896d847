#include "run/init.h"

#include "base/size.h"
#include "base/text.h"
#include "models/integers.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct named_column {
    const char *key, *name;
    size_t column;
};

/* Tools spell an element x[1,2], x.1.2, x_1_2 or x.1.2. (R's rewriting of the first).
 * A name like energy__ is a sampler's statistic, and no other spelling of energy. */
static const char *key_of(struct mc_arena *arena, const char *name)
{
    if (mc_ends_with(name, "__"))
        return name;
    char *key = mc_strdup(arena, name), *end = key;
    for (const char *c = name; *c; c++) {
        bool separator = strchr("[],._ ", *c) != NULL;
        if (!separator)
            *end++ = *c;
        else if (end > key && end[-1] != '.')
            *end++ = '.';
    }
    end -= end > key && end[-1] == '.';
    *end = '\0';
    return key;
}

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct named_column *)a)->key, ((const struct named_column *)b)->key);
}

static int by_key_in_any_case(const void *a, const void *b)
{
    return strcasecmp(((const struct named_column *)a)->key, ((const struct named_column *)b)->key);
}

/* The one column with the wanted key; among several, the one with the very name. Else NULL. */
static const struct named_column *find_column(struct named_column wanted,
                                              const struct named_column *sorted, size_t count,
                                              int (*compare)(const void *, const void *))
{
    const struct named_column *first = bsearch(&wanted, sorted, count, sizeof *sorted, compare);
    if (!first)
        return NULL;
    while (first > sorted && compare(first - 1, &wanted) == 0)
        first--;
    const struct named_column *end = first;
    for (; end < sorted + count && compare(end, &wanted) == 0; end++)
        if (strcmp(end->name, wanted.name) == 0)
            return end;
    return end == first + 1 ? first : NULL;
}

/* Returns how many parameters have a column of their name, and the name of one that has none. */
static size_t match_keys(struct mc_arena *arena, const struct mc_init *init,
                         const struct mc_model *model, int (*compare)(const void *, const void *),
                         size_t *source, const char **missing)
{
    struct named_column *sorted = MC_NEW(arena, struct named_column, init->columns);
    for (size_t i = 0; i < init->columns; i++)
        sorted[i] = (struct named_column){key_of(arena, init->names[i]), init->names[i], i};
    qsort(sorted, init->columns, sizeof *sorted, compare);
    const char *const *names = mc_column_names(arena, model->variables, model->variable_count);
    size_t matched = 0;
    for (size_t i = model->parameter_columns; i-- > 0;) {
        struct named_column wanted = {.key = key_of(arena, names[i]), .name = names[i]};
        const struct named_column *found = find_column(wanted, sorted, init->columns, compare);
        if (found)
            source[i] = found->column;
        else
            *missing = names[i];
        matched += found != NULL;
    }
    return matched;
}

/* Case counts, unless nothing would then match. */
static size_t match_names(struct mc_arena *arena, const struct mc_init *init,
                          const struct mc_model *model, size_t *source, const char **missing)
{
    size_t matched = match_keys(arena, init, model, by_key, source, missing);
    return matched ? matched : match_keys(arena, init, model, by_key_in_any_case, source, missing);
}

const char *mc_find_parameters(struct mc_arena *arena, const char *const *names, size_t count,
                               const struct mc_model *model, size_t *source)
{
    const char *missing = NULL;
    struct mc_init header = {.columns = count, .names = names};
    return match_names(arena, &header, model, source, &missing) == model->parameter_columns
               ? NULL
               : missing;
}

/* Finds the column of init for each parameter column: by name, or else in order. */
static int choose_columns(struct mc_arena *arena, const struct mc_init *init,
                          const struct mc_model *model, size_t *source, struct mc_error *err)
{
    size_t wanted = model->parameter_columns;
    if (init->names) {
        const char *missing = NULL;
        size_t matched = match_names(arena, init, model, source, &missing);
        if (matched == wanted)
            return MC_OK;
        if (matched > 0 || init->columns != wanted)
            return mc_fail(err, MC_BAD_INPUT,
                           "init has no column '%s'; name a column after each parameter", missing);
        mc_note("no column of init has a parameter's name, so they are taken in order");
    }
    if (init->columns != wanted && (init->columns != 1 || init->rows != 1))
        return mc_fail(err, MC_BAD_INPUT,
                       "init has %zu values for each start, but model %s has %zu; give one for "
                       "each parameter",
                       init->columns, model->name, wanted);
    for (size_t i = 0; i < wanted; i++)
        source[i] = i % init->columns;
    return MC_OK;
}

int mc_check_scale_names(const struct mc_sampler_options *options, const struct mc_model *model,
                         struct mc_error *err)
{
    size_t dim = model->dim, count = options->proposal_is_covariance ? dim * dim : dim;
    if (!options->proposal_names || options->proposal_scale_count != count ||
        model->parameter_columns != dim)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    struct mc_init header = {.columns = dim, .names = options->proposal_names};
    size_t *source = MC_NEW(&arena, size_t, dim);
    const char *missing;
    for (size_t i = 0; i < dim; i++)
        source[i] = i;
    match_names(&arena, &header, model, source, &missing);
    for (size_t i = 0; i < dim; i++)
        if (source[i] != i)
            return mc_fail(err, MC_BAD_INPUT,
                           "proposal_scale has %s in column %zu, but it is parameter %zu of the "
                           "model; put the columns in the model's order",
                           header.names[source[i]], source[i] + 1, i + 1);
    return MC_OK;
}

int mc_starts_resolve(struct mc_arena *arena, const struct mc_settings *settings,
                      const struct mc_model *model, struct mc_starts *starts, struct mc_error *err)
{
    const struct mc_init *init = &settings->init;
    *starts = (struct mc_starts){
        .ranged = init->kind == MC_INIT_RANGE,
        .low = init->low,
        .high = init->high,
        .sharing = settings->superchains ? settings->chains / settings->superchains : 1};
    if (init->kind != MC_INIT_POINTS)
        return MC_OK;

    MC_SCOPED_ARENA(scratch);
    size_t *source = MC_NEW(&scratch, size_t, model->parameter_columns);
    double *point = MC_NEW(&scratch, double, model->parameter_columns);
    double *positions = MC_NEW(arena, double, mc_times(init->rows, model->dim));
    MC_TRY(choose_columns(&scratch, init, model, source, err));
    for (size_t row = 0; row < init->rows; row++) {
        for (size_t i = 0; i < model->parameter_columns; i++)
            point[i] = init->values[row * init->columns + source[i]];
        for (size_t i = 0; i < model->parameter_columns; i++) {
            if (isfinite(point[i]) || !mc_column_exists(model, point, i))
                continue;
            if (init->names && init->faults[source[i]])
                return mc_fail(err, MC_BAD_INPUT, "%s", init->faults[source[i]]);
            return mc_fail(err, MC_BAD_INPUT, "init: start %zu has no finite number in column %zu",
                           row + 1, source[i] + 1);
        }
        if (mc_model_unconstrain(model, point, &positions[row * model->dim], err) != MC_OK)
            return mc_fail(err, MC_BAD_INPUT, "init: in start %zu, %s", row + 1, err->message);
    }
    starts->point_count = init->rows;
    starts->positions = positions;
    return MC_OK;
}
