#include "run/evaluations.h"

#include "base/clock.h"
#include "base/size.h"
#include "engine/sweep.h"
#include "models/callback.h"
#include "parallel/ranks.h"

#include <math.h>

enum { CHAINS = 2, TRANSITIONS = 50, DRAWS_HELD = 64 };
static const double most_seconds = 1;

struct normal {
    size_t dim;
    double calls;
};

static double normal_gradient(const double *x, double *gradient, void *context)
{
    struct normal *normal = context;
    double lp = 0;
    normal->calls++;
    for (size_t i = 0; i < normal->dim; i++) {
        lp -= x[i] * x[i] / 2;
        if (gradient)
            gradient[i] = -x[i];
    }
    return lp;
}

static double normal_density(const double *x, void *context)
{
    return normal_gradient(x, NULL, context);
}

static int replace_model(struct mc_arena *arena, struct mc_job *job, struct normal *normal,
                         struct mc_error *err)
{
    struct mc_callback callback = {
        .parameter_count = 1,
        .parameters = &(struct mc_callback_parameter){"x", normal->dim, -INFINITY, INFINITY},
        .functions = {normal_density, job->model->gradient ? normal_gradient : NULL, normal,
                      false}};
    struct mc_model_request request = {
        .name = "normal", .simd = job->model->simd, .callback = &callback};
    struct mc_model *model;
    MC_TRY(mc_callback_load(arena, &request, &model, err));
    job->model = model;
    job->starts = (struct mc_starts){.sharing = 1};
    job->thin = 1;
    job->options.pilot = NULL;
    return mc_job_prepare(arena, job, err);
}

uint64_t mc_costly_warmup_left(const struct mc_job *job, uint64_t made)
{
    uint64_t busy = job->sampler->busy_transitions;
    uint64_t end = busy ? mc_smaller(busy, job->options.warmup) : job->options.warmup;
    return end - mc_smaller(made, end);
}

int mc_count_evaluations(struct mc_job job, struct mc_evaluations *count, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct normal normal = {.dim = job.model->dim};
    MC_TRY(replace_model(&arena, &job, &normal, err));
    struct mc_run_shape shape = {
        .steps = 1, .chains = CHAINS * mc_rank_count(), .record_words = job.format.record_words};
    struct mc_sweep *sweep = mc_sweep_create(&arena, &job, &shape);
    struct mc_local_chain *chains[CHAINS] = {&sweep->chains[0], &sweep->chains[1]};
    const struct mc_worker_functions *functions = mc_worker_for(&job);
    struct mc_worker *worker = functions->create(&arena, &job, CHAINS, DRAWS_HELD);
    functions->load(worker, chains, CHAINS);
    MC_TRY(functions->start(worker, err));
    functions->save(worker);

    /* If time runs out, the rest is taken to go as the part that was run. */
    const uint64_t *made = &chains[0]->record->transitions;
    uint64_t warmup = job.options.warmup, pace = 0;
    double end = mc_now() + most_seconds, in_warmup = normal.calls;
    do {
        struct mc_time_slice slice = {
            .target = warmup + TRANSITIONS, .seconds = most_seconds / 4, .pace = &pace};
        MC_TRY(functions->advance(worker, &slice, err));
        functions->save(worker);
        if (*made <= warmup)
            in_warmup =
                normal.calls * (1 + (double)mc_costly_warmup_left(&job, *made) / (double)*made);
    } while (*made < warmup + TRANSITIONS && (*made == warmup || mc_now() < end));
    double each = *made > warmup ? (normal.calls - in_warmup) / (double)(*made - warmup)
                  : job.sampler->busy_transitions ? CHAINS
                                                  : normal.calls / (double)*made;
    *count = (struct mc_evaluations){in_warmup / CHAINS, each / CHAINS};
    return MC_OK;
}
