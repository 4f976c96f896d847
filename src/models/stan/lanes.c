/* Calls a Stan program that was translated to lane C, one vector at a time. */
#include "models/stan/bound.h"
#include "models/streams.h"

#include <mcsweep/lanes.h>

#include <math.h>
#include <string.h>

/* The program's own part of the workspace is followed by room for a draw. */
static mc_real *spare_draw(const struct mc_model *model, const struct mc_model_thread *thread)
{
    return (mc_real *)thread->workspace + model->workspace - model->columns;
}

static const mc_real *position_of(const struct mc_model *model, const struct mc_model_call *call,
                                  size_t v)
{
    return (const mc_real *)call->position + v * model->dim;
}

static struct mc_stan_outcome begin(const struct mc_model *model, const struct mc_model_call *call,
                                    size_t v, struct mc_error *reason)
{
    unsigned lanes = call->thread->status ? 0 : mc_lane_bits(((const mc_mask *)call->active)[v]);
    return mc_stan_outcome_new(model, call->thread->workspace, lanes, reason);
}

static void fail_if_fatal(const struct mc_model *model, const struct mc_model_call *call, size_t v,
                          const struct mc_stan_outcome *outcome)
{
    unsigned fatal = outcome->lanes[MC_STAN_FATAL];
    if (!fatal)
        return;
    MC_SCOPED_ARENA(arena);
    struct mc_error ignored;
    struct mc_model_thread *thread = call->thread;
    struct mc_stan_outcome again = mc_stan_outcome_new(model, thread->workspace, fatal, &ignored);
    mc_real *values = spare_draw(model, thread);
    mc_stan_of(model)->program->constrain(&again.call, position_of(model, call, v), values);
    double *point = MC_NEW(&arena, double, model->parameter_columns);
    for (size_t i = 0; i < model->parameter_columns; i++)
        point[i] = values[i][__builtin_ctz(fatal)];
    thread->status = mc_fail(&thread->error, MC_BAD_INPUT, "model %s failed at %s: %s", model->name,
                             mc_model_point_text(&arena, model, point), outcome->reason->message);
}

static __attribute__((cold, noinline)) void discard_faults(const struct mc_model *model,
                                                           const struct mc_stan_outcome *outcome,
                                                           mc_real *lp, mc_real *gradient)
{
    for (int lane = 0; lane < MC_LANES; lane++) {
        if (outcome->call.lanes >> lane & 1)
            continue;
        (*lp)[lane] = outcome->lanes[MC_STAN_REJECTED] >> lane & 1 ? mc_rejection() : NAN;
        for (size_t i = 0; gradient && i < model->dim; i++)
            gradient[i][lane] = 0;
    }
}

static void gradient(const struct mc_model *model, const struct mc_model_call *call, void *lp,
                     void *gradients)
{
    for (size_t v = 0; v < call->vectors; v++) {
        struct mc_stan_outcome outcome = begin(model, call, v, &call->thread->error);
        unsigned wanted = outcome.call.lanes;
        mc_real *result = (mc_real *)lp + v;
        mc_real *slopes = gradients ? (mc_real *)gradients + v * model->dim : NULL;
        if (wanted)
            mc_stan_of(model)->program->density(&outcome.call, position_of(model, call, v), result,
                                                slopes);
        if (outcome.call.lanes != wanted || call->thread->status) {
            fail_if_fatal(model, call, v, &outcome);
            discard_faults(model, &outcome, result, slopes);
        }
    }
}

static void density(const struct mc_model *model, const struct mc_model_call *call, void *lp)
{
    gradient(model, call, lp, NULL);
}

static void constrain(const struct mc_model *model, const struct mc_model_call *call, void *values)
{
    mc_real *draw = spare_draw(model, call->thread);
    for (size_t v = 0; v < call->vectors; v++) {
        struct mc_error ignored;
        struct mc_stan_outcome outcome = begin(model, call, v, &ignored);
        if (!outcome.call.lanes)
            continue;
        mc_stan_of(model)->program->constrain(&outcome.call, position_of(model, call, v), draw);
        memcpy((mc_real *)values + v * model->parameter_columns, draw,
               model->parameter_columns * sizeof *draw);
    }
}

static void outputs(const struct mc_model *model, const struct mc_model_call *call,
                    const uint64_t *seeds, void *values)
{
    const struct mc_stan_program *program = mc_stan_of(model)->program;
    for (size_t v = 0; v < call->vectors; v++) {
        struct mc_error reason;
        struct mc_stan_outcome outcome = begin(model, call, v, &reason);
        unsigned wanted = outcome.call.lanes;
        if (!wanted)
            continue;
        const mc_real *position = position_of(model, call, v);
        mc_real *draw = (mc_real *)values + v * model->columns;
        program->constrain(&outcome.call, position, draw);
        if (model->generated_columns && outcome.call.lanes) {
            struct mc_streams streams;
            struct mc_rng rng = mc_rng_of_lanes(model->simd, &streams, seeds + v * MC_LANES,
                                                (const mc_mask *)call->active + v);
            program->generate(&outcome.call, position, rng, draw);
        }
        if (outcome.call.lanes == wanted)
            continue;
        for (size_t i = model->columns - model->generated_columns; i < model->columns; i++)
            for (int lane = 0; lane < MC_LANES; lane++)
                draw[i][lane] = outcome.call.lanes >> lane & 1 ? draw[i][lane] : NAN;
        fail_if_fatal(model, call, v, &outcome);
        mc_stan_note_generated(model, &outcome);
    }
}

static int unconstrain(const struct mc_model *model, const double *point, double *position,
                       struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    mc_real *workspace = mc_buffer(&arena, model->workspace, sizeof *workspace);
    mc_real *values = MC_NEW(&arena, mc_real, model->parameter_columns);
    mc_real *coordinates = MC_NEW(&arena, mc_real, model->dim);
    for (size_t i = 0; i < model->parameter_columns; i++)
        values[i] = mc_splat(point[i]);
    struct mc_stan_outcome outcome = mc_stan_outcome_new(model, workspace, 1, err);
    mc_stan_of(model)->program->unconstrain(&outcome.call, values, coordinates);
    for (size_t i = 0; i < model->dim; i++)
        position[i] = coordinates[i][0];
    return mc_stan_check_position(&outcome, model->dim, position);
}

static void attach(struct mc_model *model)
{
    model->workspace += model->columns;
    model->density = density;
    model->gradient = gradient;
    model->constrain = constrain;
    model->outputs = outputs;
    model->unconstrain = unconstrain;
}

const struct mc_stan_lane_calls MC_VARIANT(mc_stan_lane_calls) = {attach};
