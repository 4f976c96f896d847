#include "run/estimate.h"

#include "base/clock.h"
#include "base/size.h"
#include "parallel/ranks.h"
#include "stats/stats.h"

#include <math.h>

enum { TRIAL_STEPS = 4, TRIAL_CHAINS = 4, TRIAL_DRAWS = 25000 };
static const double trial_seconds = 0.5;

/* The seconds that one batch, which begins at the sweep's chain `first`, takes for each chain. */
static int try_batch(const struct mc_plan *plan, const struct mc_sweep *sweep, size_t first,
                     double budget, double *seconds, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_job *job = &plan->job;
    size_t count = mc_smaller(plan->batching.chains, sweep->chain_count - first);
    struct mc_local_chain **chains = MC_NEW(&arena, struct mc_local_chain *, count);
    for (size_t i = 0; i < count; i++)
        chains[i] = &sweep->chains[first + i];

    const struct mc_worker_functions *functions = mc_worker_for(job);
    struct mc_worker *worker = functions->create(&arena, job, count, plan->batching.draws);
    double begun = mc_now(), each = 0;
    functions->load(worker, chains, count);
    MC_TRY(functions->start(worker, err));
    functions->save(worker);
    const uint64_t *made = &chains[0]->record->transitions;
    uint64_t pace = 0, target = mc_sweep_target(sweep);
    /* The last slice sets the pace, since early warm-up can be far slower than the rest. */
    do {
        struct mc_time_slice slice = {.target = target, .seconds = budget / 4, .pace = &pace};
        double then = mc_now(), before = (double)*made;
        MC_TRY(functions->advance(worker, &slice, err));
        functions->save(worker);
        each = (mc_now() - then) / ((double)*made - before);
    } while (*made < target && mc_now() < begun + budget);
    *seconds = (mc_now() - begun + each * (double)(target - *made)) / (double)count;
    return MC_OK;
}

static int time_sampling(const struct mc_plan *plan, double *seconds, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_sweep *sweep = mc_sweep_create(&arena, &plan->job, &plan->header.shape);
    size_t batches = mc_divide_up(sweep->chain_count, plan->batching.chains);
    size_t trials = mc_smaller(batches, TRIAL_STEPS), tried = 0;
    double sum = 0, end = mc_now() + 4 * trial_seconds;
    for (; tried < trials && mc_now() < end; tried++) {
        size_t first = (2 * tried + 1) * batches / (2 * trials) * plan->batching.chains;
        double each;
        MC_TRY(try_batch(plan, sweep, first, trial_seconds / (double)trials, &each, err));
        sum += each;
    }
    *seconds = sum / (double)tried * (double)sweep->chain_count / (double)plan->batching.threads;
    return MC_OK;
}

/* On made-up draws that are all distinct, which is the slower case. */
static int time_reducing(const struct mc_plan *plan, double *seconds, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t count = (size_t)TRIAL_CHAINS * TRIAL_DRAWS;
    double *values = MC_NEW(&arena, double, count);
    for (size_t i = 1; i < count; i++)
        values[i] = 0.9 * values[i - 1] + sin((double)(i * i));
    struct mc_draws draws = {.chains = TRIAL_CHAINS, .draws = TRIAL_DRAWS, .values = values};
    struct mc_workspace *workspace = mc_workspace_new((struct mc_workspace_settings){
        .simd = plan->resources.simd, .threads = 1, .memory = SIZE_MAX});
    struct mc_summary summary;
    double begun = mc_now();
    int status = mc_summarise(workspace, &draws, NULL, &summary, err);
    double each = (mc_now() - begun) / (double)count;
    mc_workspace_free(workspace);

    const struct mc_run_shape *shape = &plan->header.shape;
    *seconds = each * (double)(shape->steps * shape->chains) * (double)shape->draws *
               (double)plan->job.model->columns /
               (double)(mc_rank_count() * plan->resources.threads);
    return status;
}

int mc_estimate_time(const struct mc_plan *plan, struct mc_estimate *estimate, struct mc_error *err)
{
    MC_TRY(time_sampling(plan, &estimate->sampling_seconds, err));
    return time_reducing(plan, &estimate->reducing_seconds, err);
}
