/* What stands behind the struct mc_model of a Stan program. */
#pragma once

#include "models/backend.h"

#include <mcsweep/stan.h>

#include <stdatomic.h>

struct mc_stan_model {
    struct mc_model model; /* first, so that one pointer serves for both */
    const struct mc_stan_program *program;
    void *instance;
    struct mc_variable *variables;
    atomic_flag *noted_fault; /* in generated quantities */
};

static inline const struct mc_stan_model *mc_stan_of(const struct mc_model *model)
{
    return (const struct mc_stan_model *)model;
}

/* Runs the program's setup, which gives the instance, variables, dim and workspace. */
int mc_stan_run_setup(struct mc_arena *arena, struct mc_stan_model *stan,
                      const struct mc_model_request *request, bool *declined, struct mc_error *err);

/* Sets `fixed` and `ordered` of the parameters. */
void mc_stan_mark_constraints(struct mc_stan_model *stan);

/* A call of the program, and what went wrong in it. */
struct mc_stan_outcome {
    struct mc_stan_call call;          /* first, so that one pointer serves for both */
    unsigned lanes[MC_STAN_FATAL + 1]; /* by kind of fault */
    struct mc_error *reason;           /* of the first fatal fault, or else the latest */
};

struct mc_stan_outcome mc_stan_outcome_new(const struct mc_model *model, void *workspace,
                                           unsigned lanes, struct mc_error *reason);

/* After `generate`: as in CmdStan, what a rejection leaves unwritten is NaN, and the run goes on.
 */
void mc_stan_note_generated(const struct mc_model *model, const struct mc_stan_outcome *outcome);

/* After `unconstrain`. Stan lets a value lie on its bound, but no chain can start there. */
int mc_stan_check_position(const struct mc_stan_outcome *outcome, size_t dim,
                           const double *position);

/* Each gives the model its functions: of a program in C++, and of one on lanes. */
void mc_stan_use_rows(struct mc_model *model);
struct mc_stan_lane_calls {
    void (*attach)(struct mc_model *model);
};
MC_DECLARE_VARIANTS(struct mc_stan_lane_calls, mc_stan_lane_calls);
