/* Calls CmdStan's C++, one point at a time. */
#include "models/stan/bound.h"
#include "models/streams.h"

#include <math.h>
#include <string.h>

static int status_of(const struct mc_stan_outcome *outcome, struct mc_rows *rows, size_t row)
{
    if (!outcome->lanes[MC_STAN_FATAL])
        return MC_OK;
    rows->failed = row;
    return MC_BAD_INPUT;
}

static int evaluate(const struct mc_model *model, struct mc_rows *rows, double *lp,
                    double *gradient, struct mc_error *err)
{
    for (size_t row = 0; row < rows->count; row++) {
        struct mc_stan_outcome outcome = mc_stan_outcome_new(model, NULL, 1, err);
        double *slopes = gradient ? gradient + row * model->dim : NULL;
        mc_stan_of(model)->program->density(&outcome.call, rows->points + row * model->dim,
                                            &lp[row], slopes);
        MC_TRY(status_of(&outcome, rows, row));
        if (outcome.call.lanes)
            continue;
        lp[row] = outcome.lanes[MC_STAN_REJECTED] ? mc_rejection() : NAN;
        if (slopes)
            memset(slopes, 0, model->dim * sizeof *slopes);
    }
    return MC_OK;
}

static int outputs(const struct mc_model *model, struct mc_rows *rows, const uint64_t *seeds,
                   double *values, struct mc_error *err)
{
    const struct mc_stan_program *program = mc_stan_of(model)->program;
    for (size_t row = 0; row < rows->count; row++, values += model->columns) {
        struct mc_error reason;
        struct mc_stan_outcome outcome = mc_stan_outcome_new(model, NULL, 1, &reason);
        const double *position = rows->points + row * model->dim;
        if (!seeds) {
            program->constrain(&outcome.call, position, values);
            continue;
        }
        struct mc_streams stream;
        program->generate(&outcome.call, position, mc_rng_of_point(&stream, seeds[row]), values);
        if (status_of(&outcome, rows, row) != MC_OK)
            return mc_fail(err, MC_BAD_INPUT, "%s", reason.message);
        mc_stan_note_generated(model, &outcome);
    }
    return MC_OK;
}

static int unconstrain(const struct mc_model *model, const double *point, double *position,
                       struct mc_error *err)
{
    struct mc_stan_outcome outcome = mc_stan_outcome_new(model, NULL, 1, err);
    mc_stan_of(model)->program->unconstrain(&outcome.call, point, position);
    return mc_stan_check_position(&outcome, model->dim, position);
}

void mc_stan_use_rows(struct mc_model *model)
{
    static const struct mc_row_functions functions = {
        .has_gradient = true, .evaluate = evaluate, .outputs = outputs};
    mc_model_use_rows(model, &functions);
    model->unconstrain = unconstrain;
}
