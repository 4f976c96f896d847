#include "models/check/trial.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/size.h"

#include <mcsweep/abi.h>

#include <float.h>
#include <math.h>
#include <string.h>

enum { TRIES = 100, CLIMBS = 150, POINTWISE_POINTS = 2, VALUES_SHOWN = 8 };

double *mc_trial_rows(struct mc_arena *arena, const struct mc_trial *trial, size_t rows)
{
    return mc_alloc(arena, rows, trial->lanes * sizeof(double));
}

struct mc_trial mc_trial_make(struct mc_arena *arena, const struct mc_model *model)
{
    struct mc_trial trial = {.model = model, .lanes = mc_simd_lanes(model->simd)};
    trial.points = model->pointwise ? POINTWISE_POINTS : trial.lanes;
    trial.active = MC_NEW(arena, int64_t, trial.lanes);
    trial.position = mc_trial_rows(arena, &trial, model->dim);
    trial.thread = mc_model_thread_new(arena, model, 1);
    return trial;
}

struct mc_model_call mc_trial_call(const struct mc_trial *trial)
{
    return (struct mc_model_call){1, trial->active, trial->position, trial->thread};
}

static void draw_point(struct mc_trial *trial, size_t lane, uint64_t seed, const double *near)
{
    const struct mc_model *model = trial->model;
    for (size_t i = 0; i < model->dim; i++) {
        double u = (double)(mc_hash(seed, &i, sizeof i) >> 11) * 0x1p-53;
        double low = model->start_low[i], high = model->start_high[i];
        trial->position[i * trial->lanes + lane] =
            near ? near[i] * (1 + 1e-3 * (u - 0.5)) : low + (high - low) * u;
    }
}

double *mc_points_in_start_range(struct mc_arena *arena, const struct mc_model *model, size_t count)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_trial trial = mc_trial_make(&scratch, model);
    struct mc_model_call call = mc_trial_call(&trial);
    size_t width = model->parameter_columns;
    double *points = MC_NEW(arena, double, mc_times(count, width));
    double *values = mc_trial_rows(&scratch, &trial, width);
    trial.active[0] = -1;
    for (size_t k = 0; k < count; k++) {
        draw_point(&trial, 0, k, NULL);
        model->constrain(model, &call, values);
        for (size_t i = 0; i < width; i++)
            points[k * width + i] = values[i * trial.lanes];
    }
    return points;
}

void mc_trial_scatter(struct mc_trial *trial)
{
    for (size_t lane = 0; lane < trial->lanes; lane++) {
        trial->active[lane] = lane < trial->points ? -1 : 0;
        draw_point(trial, lane, lane, NULL);
    }
}

bool mc_trial_draw(struct mc_trial *trial, uint64_t seed, const double *start)
{
    MC_SCOPED_ARENA(arena);
    size_t wanted = trial->points, missing = wanted;
    double *lp = mc_trial_rows(&arena, trial, 1);
    int64_t *found = MC_NEW(&arena, int64_t, trial->lanes);
    for (int tries = 0; missing && !trial->thread->status && tries < (start ? 2 : 1) * TRIES;
         tries++) {
        for (size_t lane = 0; lane < trial->lanes; lane++) {
            trial->active[lane] = lane < wanted ? ~found[lane] : 0;
            seed = mc_hash(seed, &lane, sizeof lane);
            if (!found[lane])
                draw_point(trial, lane, seed, tries < TRIES ? NULL : start);
        }
        struct mc_model_call call = mc_trial_call(trial);
        trial->model->density(trial->model, &call, lp);
        for (size_t lane = 0; lane < wanted; lane++) {
            if (trial->active[lane] && isfinite(lp[lane])) {
                found[lane] = -1;
                missing--;
            }
        }
    }
    memcpy(trial->active, found, trial->lanes * sizeof *found);
    return missing < wanted;
}

static void keep_if_higher(struct mc_trial *trial, const double *position, const double *lp,
                           const double *gradient, double *highest)
{
    size_t lanes = trial->lanes, size = trial->model->dim * lanes;
    for (size_t lane = 0; lane < lanes; lane++) {
        double sum = lp[lane];
        for (size_t i = lane; i < size; i += lanes)
            sum += gradient[i];
        if (!trial->active[lane] || !isfinite(sum) || lp[lane] <= highest[lane])
            continue;
        highest[lane] = lp[lane];
        for (size_t i = lane; i < size; i += lanes)
            trial->position[i] = position[i];
    }
}

/* Rprop (Riedmiller and Braun 1993) reads only signs, so the scales do not matter. It keeps within
 * a few start ranges, since a density without a mode would lead it to where rounding rules. */
void mc_trial_climb(struct mc_trial *trial)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = trial->model;
    size_t lanes = trial->lanes, size = model->dim * lanes;
    double *x = mc_copy(&arena, trial->position, size, sizeof *x), end = mc_now() + 1;
    double *gradient = MC_NEW(&arena, double, size), *step = MC_NEW(&arena, double, size);
    double *lp = MC_NEW(&arena, double, lanes), *highest = MC_NEW(&arena, double, lanes);
    struct mc_model_call call = {1, trial->active, x, trial->thread};
    for (size_t lane = 0; lane < lanes; lane++)
        highest[lane] = -INFINITY;
    for (int climb = 0; climb < CLIMBS && mc_now() < end; climb++) {
        model->gradient(model, &call, lp, gradient);
        keep_if_higher(trial, x, lp, gradient, highest);
        for (size_t i = 0; i < size; i++) {
            double low = model->start_low[i / lanes], high = model->start_high[i / lanes];
            double length =
                climb ? step[i] * (step[i] * gradient[i] > 0 ? 1.2 : 0.5) : (high - low) / 100;
            step[i] = copysign(fmin(fabs(length), high - low), gradient[i]);
            x[i] = fmax(low - 2 * (high - low), fmin(high + 2 * (high - low), x[i] + step[i]));
        }
    }
    /* The top itself may be a cusp. */
    for (size_t i = 0; i < size; i++)
        trial->position[i] += 1e-6 * (model->start_high[i / lanes] - model->start_low[i / lanes]);
}

const char *mc_column_name(struct mc_arena *arena, const struct mc_model *model, size_t column)
{
    const struct mc_variable *variable = model->variables;
    for (; column >= variable->size; variable++)
        column -= variable->size;
    return mc_element_name(arena, variable, column);
}

const char *mc_trial_point_text(struct mc_arena *arena, const struct mc_trial *trial, size_t lane)
{
    const struct mc_model *model = trial->model;
    double *values = mc_trial_rows(arena, trial, model->parameter_columns);
    struct mc_model_call call = mc_trial_call(trial);
    model->constrain(model, &call, values);
    const char *text = "";
    for (size_t i = 0; i < mc_smaller(model->parameter_columns, VALUES_SHOWN); i++)
        text = mc_sprintf(arena, "%s%s%s = %g", text, i ? ", " : "",
                          mc_column_name(arena, model, i), values[i * trial->lanes + lane]);
    return model->parameter_columns > VALUES_SHOWN ? mc_sprintf(arena, "%s...", text) : text;
}

static void densities(const struct mc_trial *trial, double *lp)
{
    struct mc_model_call call = mc_trial_call(trial);
    trial->model->density(trial->model, &call, lp);
}

static void central_differences(const struct mc_trial *trial, size_t coordinate, double *slope)
{
    MC_SCOPED_ARENA(arena);
    size_t lanes = trial->lanes;
    double *x = &trial->position[coordinate * lanes],
           *centre = mc_copy(&arena, x, lanes, sizeof *x);
    double *sides = mc_trial_rows(&arena, trial, 2), *lp = mc_trial_rows(&arena, trial, 2);
    for (size_t side = 0; side < 2; side++) {
        for (size_t lane = 0; lane < lanes; lane++) {
            double step = cbrt(DBL_EPSILON) * fmax(fabs(centre[lane]), 1);
            sides[side * lanes + lane] = x[lane] = centre[lane] + (side ? -step : step);
        }
        densities(trial, &lp[side * lanes]);
    }
    for (size_t lane = 0; lane < lanes; lane++) {
        x[lane] = centre[lane];
        slope[lane] = (lp[lane] - lp[lanes + lane]) / (sides[lane] - sides[lanes + lane]);
    }
}

/* The lanes beyond `count` repeat the last point. */
static void evaluate_lanes(struct mc_trial *trial, const double *positions, size_t count,
                           double *lp, double *gradient)
{
    const struct mc_model *model = trial->model;
    for (size_t lane = 0; lane < trial->lanes; lane++) {
        trial->active[lane] = lane < count ? -1 : 0;
        const double *point = &positions[mc_smaller(lane, count - 1) * model->dim];
        for (size_t i = 0; i < model->dim; i++)
            trial->position[i * trial->lanes + lane] = point[i];
    }
    struct mc_model_call call = mc_trial_call(trial);
    if (model->gradient)
        model->gradient(model, &call, lp, gradient);
    else
        densities(trial, lp);
}

int mc_trial_evaluate(struct mc_trial *trial, const double *positions, size_t count, double *rows,
                      struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t dim = trial->model->dim, lanes = trial->lanes;
    double *lp = mc_trial_rows(&arena, trial, 1 + dim), *gradient = lp + lanes;
    evaluate_lanes(trial, positions, count, lp, gradient);
    for (size_t lane = 0; lane < count; lane++)
        trial->active[lane] = isfinite(lp[lane]) ? -1 : 0;
    for (size_t i = 0; !trial->model->gradient && i < dim; i++)
        central_differences(trial, i, &gradient[i * lanes]);
    for (size_t lane = 0; lane < count; lane++) {
        *rows++ = mc_is_rejection(lp[lane]) ? -INFINITY : lp[lane];
        for (size_t i = 0; i < dim; i++)
            *rows++ = trial->active[lane] ? gradient[i * lanes + lane] : NAN;
    }
    return mc_model_thread_status(trial->thread, err);
}

const char *mc_model_reason(struct mc_arena *arena, const struct mc_model *model,
                            const double *position)
{
    MC_SCOPED_ARENA(own);
    struct mc_trial trial = mc_trial_make(&own, model);
    double *lp = mc_trial_rows(&own, &trial, 1 + model->dim);
    evaluate_lanes(&trial, position, 1, lp, lp + trial.lanes);
    return mc_strdup(arena, trial.thread->error.message);
}
