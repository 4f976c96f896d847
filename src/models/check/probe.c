/* Calls a model on the same points in several ways that must all give the same results. */
#include "models/check/probe.h"

#include "base/clock.h"
#include "base/size.h"
#include "models/check/gradient.h"
#include "models/check/trial.h"

#include <math.h>
#include <string.h>

enum { POINTS = 16, COMPONENTS_SCREENED = 4, COMPONENTS_PROBED = 1000, MOST_THREAD_CALLS = 100000 };

/* How far two ways to compute one density may differ by rounding. */
static const double rounding = 1e-8;
static const double thread_seconds = 0.05;

/* The rows of a result: the density, that of the gradient function, the gradient, the values. */
enum { DENSITY, GRADIENT_DENSITY, GRADIENT };

struct probe {
    struct mc_arena *arena;
    struct mc_trial trial, copy;
    size_t values, rows;
    double *reference, *result;
    const uint64_t *seeds; /* the same in every lane */
    double tolerance;
    bool brief;
    struct mc_error *err;
};

static struct probe probe_of(struct mc_arena *arena, const struct mc_model *model, double tolerance,
                             struct mc_error *err)
{
    struct probe p = {.arena = arena,
                      .trial = mc_trial_make(arena, model),
                      .copy = mc_trial_make(arena, model),
                      .values = GRADIENT + model->dim,
                      .rows = GRADIENT + model->dim + model->columns,
                      .tolerance = tolerance,
                      .err = err};
    p.copy.thread = p.trial.thread;
    p.seeds = MC_NEW(arena, uint64_t, p.trial.lanes);
    p.reference = mc_trial_rows(arena, &p.trial, p.rows);
    p.result = mc_trial_rows(arena, &p.trial, p.rows);
    return p;
}

/* Every call finds `litter` in the workspace. */
static void evaluate(const struct probe *p, const struct mc_trial *trial, double litter, double *to)
{
    const struct mc_model *model = trial->model;
    struct mc_model_call call = mc_trial_call(trial);
    for (int part = 0; part < 3; part++) {
        for (size_t i = 0; i < model->workspace * trial->lanes; i++)
            ((double *)trial->thread->workspace)[i] = litter;
        if (part == 0)
            model->density(model, &call, to);
        else if (part == 1 && model->gradient)
            model->gradient(model, &call, to + trial->lanes, to + GRADIENT * trial->lanes);
        else if (part == 2)
            model->outputs(model, &call, p->seeds, to + p->values * trial->lanes);
    }
}

static bool same(double a, double b, double tolerance)
{
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) <= tolerance * (1 + fabs(a));
}

static const char *row_name(const struct probe *p, size_t row)
{
    if (row < p->values)
        return row == DENSITY ? "the density" : "the gradient";
    return mc_column_name(p->arena, p->trial.model, row - p->values);
}

/* The first index at which a result differs from the reference in these lanes, or SIZE_MAX. */
static size_t difference(const struct probe *p, const double *result, const int64_t *active)
{
    for (size_t i = 0; i < p->rows * p->trial.lanes; i++)
        if (active[i % p->trial.lanes] && !same(p->reference[i], result[i], p->tolerance))
            return i;
    return SIZE_MAX;
}

static int compare(const struct probe *p, const char *fault, const char *cure)
{
    size_t at = difference(p, p->result, p->copy.active), lanes = p->trial.lanes;
    if (at == SIZE_MAX)
        return MC_OK;
    return mc_fail(p->err, MC_BAD_INPUT, "model %s: %s: %s is %.17g and then %.17g at %s; %s",
                   p->trial.model->name, fault, row_name(p, at / lanes), p->reference[at],
                   p->result[at], mc_trial_point_text(p->arena, &p->trial, at % lanes), cure);
}

static size_t position_bytes(const struct mc_trial *trial)
{
    return trial->model->dim * trial->lanes * sizeof(double);
}

static void copy_points(const struct mc_trial *from, struct mc_trial *to)
{
    memcpy(to->active, from->active, from->lanes * sizeof *to->active);
    memcpy(to->position, from->position, position_bytes(from));
}

static int try_again(struct probe *p)
{
    copy_points(&p->trial, &p->copy);
    evaluate(p, &p->copy, 0, p->reference);
    if (memcmp(p->copy.position, p->trial.position, position_bytes(&p->trial)) != 0)
        return mc_fail(p->err, MC_BAD_INPUT,
                       "model %s: it writes to its parameters; work on a copy from mc_scratch",
                       p->trial.model->name);
    evaluate(p, &p->copy, 0, p->result);
    MC_TRY(compare(p, "results vary between calls",
                   "look for static or uninitialised variables, and random numbers"));
    if (p->trial.model->workspace == 0)
        return MC_OK;
    evaluate(p, &p->copy, 0.75, p->result);
    return compare(p, "results vary between calls", "set each scratch element before reading it");
}

/* Each point fills a vector, and is evaluated in the next lane only. */
static int try_each_point_alone(struct probe *p)
{
    size_t lanes = p->trial.lanes;
    for (size_t lane = 0; lane < lanes && !p->trial.model->pointwise; lane++) {
        size_t next = (lane + 1) % lanes;
        memset(p->copy.active, 0, lanes * sizeof *p->copy.active);
        p->copy.active[next] = p->trial.active[lane];
        for (size_t i = 0; i < p->trial.model->dim * lanes; i++)
            p->copy.position[i] = p->trial.position[i - i % lanes + lane];
        evaluate(p, &p->copy, 0, p->result);
        for (size_t row = 0; row < p->rows; row++)
            p->result[row * lanes + lane] = p->result[row * lanes + next];
        p->copy.active[next] = 0;
        p->copy.active[lane] = p->trial.active[lane];
        MC_TRY(compare(p, "lanes differ or affect each other",
                       "write mc_splat(1), as {1} sets one lane, and choose with mc_select, not by "
                       "one lane, mc_any or mc_all"));
    }
    return MC_OK;
}

static int try_threads(struct probe *p)
{
    struct mc_trial trials[2] = {p->copy, mc_trial_make(p->arena, p->trial.model)};
    double *other = mc_trial_rows(p->arena, &p->trial, p->rows), end = mc_now() + thread_seconds;
    trials[1].thread = p->trial.thread;
    copy_points(&p->trial, &trials[0]);
    if (!mc_trial_draw(&trials[1], POINTS, NULL))
        copy_points(&p->trial, &trials[1]);
#pragma omp parallel for num_threads(2)
    for (int thread = 0; thread < 2; thread++) {
        MC_SCOPED_ARENA(own);
        if (thread == 1)
            trials[1].thread = mc_model_thread_new(&own, p->trial.model, 1);
        for (int calls = 0; calls == 0 || (calls < MOST_THREAD_CALLS && mc_now() < end); calls++) {
            evaluate(p, &trials[thread], 0, thread ? other : p->result);
            if (thread == 0 && difference(p, p->result, p->trial.active) != SIZE_MAX)
                break;
        }
    }
    return compare(p, "results vary when two threads call it",
                   "keep working memory in local variables or mc_scratch, or give "
                   ".thread_safe = false");
}

/* Samplers use both. */
static int compare_densities(const struct probe *p)
{
    const struct mc_trial *trial = &p->trial;
    for (size_t lane = 0; trial->model->gradient && lane < trial->lanes; lane++) {
        double plain = p->reference[lane], other = p->reference[trial->lanes + lane];
        if (trial->active[lane] && !same(plain, other, rounding))
            return mc_fail(p->err, MC_BAD_INPUT,
                           "model %s: its density function returns %.12g but its gradient function "
                           "returns %.12g at %s; "
                           "both must return the same log density",
                           trial->model->name, plain, other,
                           mc_trial_point_text(p->arena, trial, lane));
    }
    return MC_OK;
}

static int try_points(struct probe *p)
{
    MC_TRY(try_again(p));
    MC_TRY(try_each_point_alone(p));
    return compare_densities(p);
}

int mc_model_screen(const struct mc_model *model, bool *doubtful_gradient, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct probe p = probe_of(&arena, model, 1e-6, err);
    if (!mc_trial_draw(&p.trial, 0, NULL))
        return MC_OK;
    MC_TRY(try_points(&p));
    if (model->gradient) {
        struct mc_gradient_faults *faults = mc_gradient_faults_make(&arena, model);
        mc_gradient_compare(faults, &p.trial, COMPONENTS_SCREENED);
        *doubtful_gradient = mc_gradient_verdict(faults, err) != MC_OK;
    }
    return MC_OK;
}

static void mark_values_seen(const struct probe *p, bool *seen)
{
    size_t lanes = p->trial.lanes;
    for (size_t i = 0; i < p->trial.model->columns; i++)
        for (size_t lane = 0; lane < lanes; lane++)
            seen[i] |=
                p->trial.active[lane] && !isnan(p->reference[(p->values + i) * lanes + lane]);
}

/* At a start the likelihood's slope is often so steep that it hides a mistake in a prior's. */
static int try_gradient_uphill(struct probe *p, const double *start)
{
    if (!mc_trial_draw(&p->trial, 0, start))
        return MC_OK;
    struct mc_gradient_faults *faults = mc_gradient_faults_make(p->arena, p->trial.model);
    mc_trial_climb(&p->trial);
    mc_gradient_compare(faults, &p->trial, COMPONENTS_PROBED);
    return mc_gradient_verdict(faults, p->err);
}

static int try_everything(struct probe *p, const double *start)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = p->trial.model;
    struct mc_error *err = p->err;
    struct mc_gradient_faults *faults = mc_gradient_faults_make(&arena, model);
    bool *seen = MC_NEW(&arena, bool, model->columns), any = false;
    size_t rounds = p->brief ? 1 : model->pointwise ? 2 : mc_divide_up(POINTS, p->trial.lanes);
    for (size_t round = 0; round < rounds; round++) {
        if (!mc_trial_draw(&p->trial, round, start))
            continue;
        MC_TRY(try_points(p));
        if (!any && model->thread_safe && !p->brief)
            MC_TRY(try_threads(p));
        any = true;
        mark_values_seen(p, seen);
        if (model->gradient)
            mc_gradient_compare(faults, &p->trial, p->brief ? 1 : COMPONENTS_PROBED);
    }
    if (!any)
        return mc_fail(err, MC_BAD_INPUT,
                       "model %s: it cannot be tried, as its density is not finite in its start "
                       "range; give its parameters a start, or give init a point",
                       model->name);
    for (size_t i = model->parameter_columns; !model->backend && i < model->columns; i++)
        if (!seen[i])
            return mc_fail(err, MC_BAD_INPUT,
                           "model %s: %s is NaN at every point tried; set it in %s", model->name,
                           mc_column_name(&arena, model, i),
                           i < model->columns - model->generated_columns ? ".derive" : ".generate");
    MC_TRY(mc_gradient_verdict(faults, err));
    return model->gradient && !p->brief ? try_gradient_uphill(p, start) : MC_OK;
}

int mc_model_probe(const struct mc_model *model, const double *start, bool brief,
                   struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct probe p = probe_of(&arena, model, 0, err);
    p.brief = brief;
    if (brief && model->pointwise)
        p.trial.points = 1;
    int status = try_everything(&p, start);
    MC_TRY(mc_model_thread_status(p.trial.thread, err));
    return status;
}
