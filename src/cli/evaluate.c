#include "cli/cli.h"

#include "base/size.h"
#include "base/text.h"
#include "models/check/trial.h"
#include "parallel/ranks.h"
#include "run/init.h"
#include "run/prepare.h"

#include <math.h>
#include <stdio.h>

static int check_points(const struct mc_init *points, const struct mc_model *model,
                        struct mc_error *err)
{
    if (points->columns != model->dim)
        return mc_fail(err, MC_BAD_INPUT,
                       "--at has %zu values for each point, but model %s has %zu on the "
                       "unconstrained scale",
                       points->columns, model->name, model->dim);
    for (size_t i = 0; i < points->rows * points->columns; i++)
        if (!isfinite(points->values[i]))
            return mc_fail(err, MC_BAD_INPUT, "--at: point %zu has no finite number in column %zu",
                           i / points->columns + 1, i % points->columns + 1);
    return MC_OK;
}

/* Columns go by position, so names above them must not say otherwise. */
static int check_order(const struct mc_init *points, const struct mc_model *model,
                       struct mc_error *err)
{
    if (!points->names)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    size_t *source = MC_NEW(&arena, size_t, model->parameter_columns), next = 0;
    for (size_t i = 0; i < model->parameter_columns; i++)
        source[i] = SIZE_MAX;
    mc_find_parameters(&arena, points->names, points->columns, model, source);
    for (size_t i = 0; i < model->parameter_columns; i++) {
        if (source[i] < next)
            return mc_fail(err, MC_BAD_INPUT,
                           "--at has %s before %s; put the columns in the model's order",
                           points->names[source[i]], points->names[next]);
        next = source[i] == SIZE_MAX ? next : source[i];
    }
    return MC_OK;
}

static void print_number(double value, char end)
{
    printf("%s%c",
           isnan(value)   ? "NaN"
           : isinf(value) ? (value > 0 ? "Inf" : "-Inf")
                          : mc_text_of_number(value).text,
           end);
}

static void print_row(const struct mc_init *points, size_t index, const struct mc_model *model,
                      const double *row)
{
    MC_SCOPED_ARENA(arena);
    bool finite = true;
    for (size_t i = 0; i <= model->dim; i++)
        finite &= isfinite(row[i]);
    const char *reason = model->rejects && !finite
                             ? mc_model_reason(&arena, model, &points->values[index * model->dim])
                             : "";
    if (*reason)
        mc_note("point %zu: %s", index + 1, reason);
    for (size_t i = 0; i <= model->dim; i++)
        print_number(row[i], i < model->dim ? ',' : '\n');
}

static int print_rows(const struct mc_init *points, const struct mc_model *model,
                      struct mc_error *err)
{
    MC_TRY(check_points(points, model, err));
    MC_TRY(check_order(points, model, err));
    if (!model->gradient)
        mc_note("model %s gives no gradient, so these are central differences", model->name);
    MC_SCOPED_ARENA(arena);
    struct mc_trial trial = mc_trial_make(&arena, model);
    double *rows = mc_trial_rows(&arena, &trial, 1 + model->dim);
    fputs("lp", stdout);
    for (size_t i = 0; i < model->dim; i++)
        printf(",gradient[%zu]", i + 1);
    putchar('\n');
    for (size_t first = 0; first < points->rows && !ferror(stdout); first += trial.lanes) {
        size_t count = mc_smaller(trial.lanes, points->rows - first);
        MC_TRY(mc_trial_evaluate(&trial, &points->values[first * model->dim], count, rows, err));
        for (size_t i = 0; i < count; i++)
            print_row(points, first + i, model, &rows[i * (1 + model->dim)]);
    }
    return MC_OK;
}

int mc_command_evaluate(const struct mc_settings *settings, struct mc_error *err)
{
    if (!mc_settings_given(settings, "at"))
        return mc_fail(err, MC_BAD_INPUT, "no point is named; give --at POINTS.csv or --at 0.5,-1");
    MC_SCOPED_ARENA(arena);
    enum mc_simd simd;
    const struct mc_model *model;
    MC_TRY(mc_agree(mc_simd_choose(settings->simd, &simd, err), err));
    MC_TRY(mc_plan_open_model(&arena, settings, simd, 1, &model, err));
    return mc_rank() == 0 ? print_rows(&settings->at, model, err) : MC_OK;
}
