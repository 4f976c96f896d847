#include "models/stan/bind.h"

#include "base/hash.h"
#include "models/stan/bound.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

MC_PRINTF(4)
static void record_fault(struct mc_stan_call *call, enum mc_stan_fault kind, unsigned lanes,
                         const char *format, ...)
{
    struct mc_stan_outcome *outcome = (struct mc_stan_outcome *)call;
    lanes &= call->lanes;
    if (lanes && !outcome->lanes[MC_STAN_FATAL]) {
        va_list args;
        va_start(args, format);
        vsnprintf(outcome->reason->message, sizeof outcome->reason->message, format, args);
        va_end(args);
    }
    outcome->lanes[kind] |= lanes;
    call->lanes &= ~lanes;
}

struct mc_stan_outcome mc_stan_outcome_new(const struct mc_model *model, void *workspace,
                                           unsigned lanes, struct mc_error *reason)
{
    return (struct mc_stan_outcome){
        .call = {mc_stan_of(model)->instance, workspace, lanes, record_fault}, .reason = reason};
}

void mc_stan_note_generated(const struct mc_model *model, const struct mc_stan_outcome *outcome)
{
    if ((outcome->lanes[MC_STAN_REJECTED] || outcome->lanes[MC_STAN_UNKNOWN]) &&
        !atomic_flag_test_and_set(mc_stan_of(model)->noted_fault))
        mc_note("generated quantities are NaN in some draws, as in this one: %s",
                outcome->reason->message);
}

int mc_stan_check_position(const struct mc_stan_outcome *outcome, size_t dim,
                           const double *position)
{
    if (!outcome->call.lanes)
        return MC_BAD_INPUT;
    for (size_t i = 0; i < dim; i++)
        if (!isfinite(position[i]))
            return mc_fail(outcome->reason, MC_BAD_INPUT,
                           "a parameter lies on its bound (coordinate %zu); move it inside", i + 1);
    return MC_OK;
}

int mc_stan_bind(struct mc_arena *arena, const struct mc_model_request *request,
                 const struct mc_plugin *plugin, uint64_t hash, struct mc_model **model,
                 bool *declined, struct mc_error *err)
{
    const struct mc_stan_program *program = plugin->stan;
    if (request->normalised && !program->normalised)
        return mc_fail(
            err, MC_BAD_INPUT,
            "%s was compiled without the constants that ~ drops, which the evidence needs; "
            "give the .stan file instead",
            request->name);
    struct mc_stan_model *stan = MC_NEW(arena, struct mc_stan_model, 1);
    /* Another seed then gives another posterior. */
    if (program->random_data)
        hash = mc_hash(hash, &request->seed, sizeof request->seed);
    *stan = (struct mc_stan_model){
        .model = {.name = mc_strdup(arena, request->name),
                  .backend = program->backend ? program->backend : "lanes " MC_VERSION,
                  .simd = request->simd,
                  .pointwise = plugin->pointwise,
                  .thread_safe = true,
                  .rejects = true,
                  .model_hash = hash},
        .program = program,
        .noted_fault = MC_NEW(arena, atomic_flag, 1)};
    *model = &stan->model;
    MC_TRY(mc_stan_run_setup(arena, stan, request, declined, err));
    MC_TRY(mc_model_declare(arena, *model, NULL, err));
    if (plugin->pointwise)
        mc_stan_use_rows(*model);
    else
        MC_PICK_VARIANT(struct mc_stan_lane_calls, mc_stan_lane_calls, request->simd)
            ->attach(*model);
    mc_stan_mark_constraints(stan);
    return MC_OK;
}
