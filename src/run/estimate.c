#include "run/estimate.h"

#include "base/clock.h"
#include "base/size.h"
#include "config/samplers.h"
#include "models/check/trial.h"
#include "parallel/ranks.h"
#include "run/evaluations.h"
#include "stats/stats.h"
#include "store/draws.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { TRIAL_STEPS = 4, TRIAL_WARMUP = 150, TRIAL_CHAINS = 4, TRIAL_DRAWS = 25000 };
enum { FEWEST_CHAINS = 4, FEWEST_DRAWS = 1000, SHORT_WARMUP = 500 };
static const double trial_seconds = 0.5, deep_trial_seconds = 5, long_run_seconds = 600;

/* Some chains on trial. */
struct timed_chains {
    const struct mc_worker_functions *functions;
    struct mc_worker *worker;
    const uint64_t *made; /* transitions */
    uint64_t pace;
    double seconds; /* for a transition, in the latest stretch */
};

static int start_trial(struct mc_arena *arena, const struct mc_plan *plan, const struct mc_job *job,
                       struct mc_range range, struct timed_chains *trial, struct mc_error *err)
{
    struct mc_run_shape shape = plan->header.shape;
    shape.record_words = job->format.record_words;
    struct mc_sweep *sweep = mc_sweep_create(arena, job, &shape);
    struct mc_local_chain **chains = MC_NEW(arena, struct mc_local_chain *, range.count);
    for (size_t i = 0; i < range.count; i++)
        chains[i] = &sweep->chains[range.first + i];
    *trial = (struct timed_chains){.functions = mc_worker_for(job),
                                   .made = &chains[0]->record->transitions};
    trial->worker = trial->functions->create(arena, job, range.count, plan->batching.draws);
    trial->functions->load(trial->worker, chains, range.count);
    MC_TRY(trial->functions->start(trial->worker, err));
    trial->functions->save(trial->worker);
    return MC_OK;
}

/* Up to `target` transitions or the time `end`. Returns with the pace of the last slices. */
static int advance_trial(struct timed_chains *trial, uint64_t target, double end,
                         struct mc_error *err)
{
    double begun = mc_now(), since = begun;
    for (uint64_t before = *trial->made; *trial->made < target && mc_now() < end;) {
        if (since < (begun + end) / 2 && mc_now() > (begun + end) / 2) {
            since = mc_now();
            before = *trial->made;
        }
        struct mc_time_slice slice = {
            .target = target, .seconds = (end - begun) / 8, .pace = &trial->pace};
        MC_TRY(trial->functions->advance(trial->worker, &slice, err));
        trial->functions->save(trial->worker);
        trial->seconds = (mc_now() - since) / (double)(*trial->made - before);
    }
    return MC_OK;
}

/* The seconds for each of these chains, from a trial of `job`, whose warm-up may be shorter than
 * the plan's. Far from the posterior a transition can cost a hundred times more, as with an ODE, so
 * the start counts once, and is not extrapolated. */
static int try_chains(const struct mc_plan *plan, const struct mc_job *job, struct mc_range chains,
                      double budget, double *seconds, bool *warmed_up, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct timed_chains trial;
    double begun = mc_now();
    uint64_t warmup = job->options.warmup, kept = plan->header.shape.draws * job->thin;
    MC_TRY(start_trial(&arena, plan, job, chains, &trial, err));
    double end = mc_now() + budget;
    MC_TRY(advance_trial(&trial, warmup / 2, end, err));
    MC_TRY(advance_trial(&trial, warmup, end, err));
    *warmed_up = *trial.made == warmup;
    double left = trial.seconds * (double)mc_costly_warmup_left(&plan->job, *trial.made);
    if (*warmed_up)
        MC_TRY(
            advance_trial(&trial, warmup + kept, mc_now() + fmin(budget, trial_seconds) / 2, err));
    if (*warmed_up || !job->sampler->busy_transitions)
        left += trial.seconds * (double)(kept - mc_after_warmup(job, *trial.made));
    *seconds = (mc_now() - begun + left) / (double)chains.count;
    return MC_OK;
}

/* If a batch cannot warm up in time, fewer chains do so for fewer transitions. */
static int try_batch(const struct mc_plan *plan, struct mc_range chains, double share,
                     double *seconds, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_job job = plan->job;
    bool warmed_up;
    double begun = mc_now();
    MC_TRY(try_chains(plan, &job, chains, share * trial_seconds, seconds, &warmed_up, err));
    double budget = begun + share * deep_trial_seconds - mc_now();
    if (warmed_up || budget <= 0)
        return MC_OK;
    uint64_t warmup = job.options.warmup;
    job.options.warmup = mc_smaller(warmup, mc_larger(TRIAL_WARMUP, warmup / 10));
    MC_TRY(mc_job_prepare(&arena, &job, err));
    if (!job.model->batched)
        chains.count = mc_smaller(chains.count, plan->batching.unit);
    return try_chains(plan, &job, chains, budget, seconds, &warmed_up, err);
}

static int time_sampling(const struct mc_plan *plan, double *seconds, struct mc_error *err)
{
    const struct mc_run_shape *shape = &plan->header.shape;
    size_t chains = mc_sweep_share(shape), batch = plan->batching.chains;
    size_t batches = mc_divide_up(chains, batch), tried = 0;
    size_t trials = mc_smaller(mc_smaller(batches, shape->steps), TRIAL_STEPS);
    double sum = 0, end = mc_now() + deep_trial_seconds;
    for (; tried < trials && mc_now() < end; tried++) {
        size_t first = (2 * tried + 1) * batches / (2 * trials) * batch;
        double each;
        MC_TRY(try_batch(plan, (struct mc_range){first, mc_smaller(batch, chains - first)},
                         1 / (double)trials, &each, err));
        sum += each;
    }
    *seconds = sum / (double)tried * (double)chains / (double)plan->batching.threads;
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
    struct mc_workspace *workspace = mc_workspace_new(
        &arena, (struct mc_workspace_settings){
                    .simd = plan->resources.simd, .threads = 1, .memory = SIZE_MAX});
    struct mc_summary summary;
    double begun = mc_now();
    int status = mc_summarise(workspace, &draws, NULL, &summary, err);
    double each = (mc_now() - begun) / (double)count;

    const struct mc_run_shape *shape = &plan->header.shape;
    *seconds = each * (double)(shape->steps * shape->chains) * (double)shape->draws *
               (double)plan->job.model->columns /
               (double)(mc_rank_count() * plan->resources.threads);
    return status;
}

/* Of one call of a pointwise model, and of storing one draw. */
struct costs {
    double evaluation, draw;
};

/* They stay zero if the start range has no valid point. Each call is made twice, since the first
 * may compile. */
static int time_calls(const struct mc_job *job, struct costs *costs, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = job->model;
    struct mc_trial trial = mc_trial_make(&arena, model);
    trial.points = 1;
    bool found = mc_trial_draw(&trial, 0, job->starts.point_count ? job->starts.positions : NULL);
    struct mc_model_call call = mc_trial_call(&trial);
    double *lp = mc_trial_rows(&arena, &trial, 1);
    double *values = mc_trial_rows(&arena, &trial, mc_larger(model->columns, model->dim));
    bool gradient = model->gradient && job->sampler->uses_gradient;
    /* The search for the point has called the density already. */
    for (int round = !gradient; found && round < 2; round++) {
        double begun = mc_now();
        if (gradient)
            model->gradient(model, &call, lp, values);
        else
            model->density(model, &call, lp);
        costs->evaluation = mc_now() - begun;
    }
    if (found) {
        double begun = mc_now();
        model->outputs(model, &call, MC_NEW(&arena, uint64_t, trial.lanes), values);
        costs->draw = mc_now() - begun;
    }
    return mc_model_thread_status(trial.thread, err);
}

static size_t cores_of(const struct mc_plan *plan)
{
    return mc_rank_count() * (plan->job.model->thread_safe ? plan->resources.threads : 1);
}

static double chain_evaluations(const struct mc_plan *plan, struct mc_evaluations count,
                                uint64_t draws)
{
    return count.warmup + count.per_transition * (double)(draws * plan->job.thin);
}

static double run_seconds(const struct mc_plan *plan, struct costs costs,
                          struct mc_evaluations count, size_t chains, uint64_t draws)
{
    double all = (double)(plan->header.shape.steps * chains);
    return (chain_evaluations(plan, count, draws) * costs.evaluation + (double)draws * costs.draw) *
           fmax(all / (double)cores_of(plan), 1);
}

static int find_shorter_runs(struct mc_arena *arena, const struct mc_plan *plan, struct costs costs,
                             struct mc_evaluations count, struct mc_estimate *estimate,
                             struct mc_error *err)
{
    const struct mc_run_shape *shape = &plan->header.shape;
    size_t chains =
        mc_smaller(shape->chains, mc_larger(FEWEST_CHAINS, cores_of(plan) / shape->steps));
    uint64_t draws = mc_smaller(shape->draws, FEWEST_DRAWS);
    const char *size = mc_sprintf(arena, "--chains %zu --draws %" PRIu64 "%s", chains, draws,
                                  plan->settings->shard.count ? "" : " --until-rhat 1.01");
    struct mc_shorter_run *next = estimate->shorter;
    if (chains < shape->chains || draws < shape->draws)
        *next++ = (struct mc_shorter_run){size, "if that is enough to converge",
                                          run_seconds(plan, costs, count, chains, draws)};
    if (!plan->job.sampler->searches_modes || !plan->job.options.auto_step_size)
        return MC_OK;
    struct mc_job job = plan->job;
    job.sampler = mc_sampler_named("independence", job.model->simd);
    job.options.warmup = mc_larger(SHORT_WARMUP, mc_divide_up(job.model->dim * job.model->dim, 2));
    MC_TRY(mc_count_evaluations(job, &count, err));
    *next = (struct mc_shorter_run){
        mc_sprintf(arena, "%s --sampler independence --warmup %" PRIu64, size, job.options.warmup),
        "for one mode that is near normal", run_seconds(plan, costs, count, chains, draws)};
    return MC_OK;
}

static int count_sampling(struct mc_arena *arena, const struct mc_plan *plan, struct costs costs,
                          struct mc_estimate *estimate, struct mc_error *err)
{
    const struct mc_run_shape *shape = &plan->header.shape;
    struct mc_evaluations count;
    MC_TRY(mc_count_evaluations(plan->job, &count, err));
    estimate->evaluation_seconds = costs.evaluation;
    estimate->evaluations =
        (double)(shape->steps * shape->chains) * chain_evaluations(plan, count, shape->draws);
    estimate->sampling_seconds = run_seconds(plan, costs, count, shape->chains, shape->draws);
    if (estimate->sampling_seconds < long_run_seconds)
        return MC_OK;
    return find_shorter_runs(arena, plan, costs, count, estimate, err);
}

int mc_estimate_time(struct mc_arena *arena, const struct mc_plan *plan,
                     struct mc_estimate *estimate, struct mc_error *err)
{
    struct costs costs = {0};
    if (plan->job.model->pointwise)
        MC_TRY(time_calls(&plan->job, &costs, err));
    if (costs.evaluation > (plan->job.sampler->busy_transitions ? 0 : MC_COSTLY_SECONDS))
        MC_TRY(count_sampling(arena, plan, costs, estimate, err));
    else
        MC_TRY(time_sampling(plan, &estimate->sampling_seconds, err));
    return time_reducing(plan, &estimate->reducing_seconds, err);
}
