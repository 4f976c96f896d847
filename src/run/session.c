#include "run/session.h"

#include "base/clock.h"
#include "base/pages.h"
#include "base/replace.h"
#include "base/stop.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "reduce/stored.h"
#include "run/identity.h"
#include "run/memory.h"
#include "run/nan_report.h"
#include "run/sample_file.h"

#include <math.h>

/* For sampling, if what came before it has used up max_time. */
static const double least_seconds = 0.25;

static void free_arena(void *arena)
{
    mc_arena_free(arena);
}

struct mc_arena *mc_arena_within(struct mc_arena *outer)
{
    struct mc_arena *inner = MC_NEW(outer, struct mc_arena, 1);
    mc_arena_on_free(outer, free_arena, inner);
    return inner;
}

void mc_session_limit_time(struct mc_session *session)
{
    double max_time = session->plan->settings->max_time;
    if (max_time > 0 && !session->timed)
        mc_stop_after(
            fmax(session->plan->begun + max_time - mc_now(), fmin(max_time, least_seconds)));
    session->timed = true;
}

static void on_sampling(void *context)
{
    mc_session_limit_time(context);
}

/* Whether the pace so far says nothing of the rest. */
static bool is_unpredictable(const struct mc_plan *plan, double done)
{
    double warmup = (double)plan->job.options.warmup;
    double all = warmup + (double)plan->header.shape.draws * (double)plan->job.thin;
    return plan->job.sampler->busy_transitions && done * all < warmup / 2;
}

static void report_progress(void *context, struct mc_progress progress)
{
    struct mc_session *session = context;
    double done = session->base + session->span * progress.done, now = mc_now();
    if (session->first_time == 0 || is_unpredictable(session->plan, progress.done)) {
        session->first_time = now;
        session->first_done = done;
    }
    double gained = done - session->first_done;
    progress.done = done;
    progress.seconds_left = gained > 0 ? (now - session->first_time) * (1 - done) / gained : NAN;
    mc_lock_set_progress(session->lock, progress);
    session->events->progress(session->events->context, progress);
}

int mc_session_sample(struct mc_session *session, const char *path,
                      const struct mc_run_shape *shape, const struct mc_existing_file *source,
                      struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_sampling sampling = {
        .path = path,
        .private_as = session->private_as,
        .header = mc_header_with_draws(&arena, session->plan->header, shape->draws),
        .source = source ? source->path : NULL,
        .rebuild = source && source->damaged,
        .progress = mc_rank() == 0 ? report_progress : NULL,
        .on_sampling = on_sampling,
        .context = session};
    sampling.header.shape = *shape;
    mc_release_free_pages();
    MC_TRY(mc_sample_file(session->plan, &sampling, err));
    session->wrote = true;
    return MC_OK;
}

void mc_session_find_nan(struct mc_session *session, const char *path,
                         const struct mc_result *result)
{
    if (mc_rank() == 0 && !session->first_nan && mc_nan_count(result) > 0)
        session->first_nan = mc_first_nan(session->arena, &session->plan->job, path);
}

int mc_session_reduce(struct mc_session *session, const char *path, struct mc_result *result,
                      struct mc_error *err)
{
    const struct mc_plan *plan = session->plan;
    struct mc_request request = {
        .resources = mc_resources_left(plan, mc_plan_in_waves(plan) ? 0 : plan->header.shape.steps),
        .multivariate = mc_plan_multivariate(plan),
        .covariances = mc_plan_in_waves(plan) ? MC_COVARIANCE_TO_KEEP : MC_COVARIANCE_OF_BEST};
    MC_SCOPED_ARENA(names);
    const char *name;
    MC_TRY(mc_shared_name(&names, path, &name, err));
    mc_release_free_pages();
    MC_TRY(mc_reduce_file(session->results, name, &request, plan->exact, result, err));
    mc_release_free_pages();
    mc_session_find_nan(session, path, result);
    return MC_OK;
}

int mc_session_load(const struct mc_session *session, const char *path, struct mc_result *result,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(names);
    MC_TRY(mc_shared_name(&names, path, &path, err));
    return mc_agree(mc_result_load(session->results, path, session->plan->exact, result, err), err);
}

static int publish(const char *path, const struct mc_result *result, const char *to,
                   struct mc_error *err)
{
    MC_TRY(mc_result_store(path, result, err));
    MC_TRY(mc_run_file_seal(path, err));
    return mc_move_into_place(path, to, err);
}

int mc_session_publish(const char *path, const struct mc_result *result, const char *to,
                       struct mc_error *err)
{
    return MC_ON_FIRST_RANK(publish(path, result, to, err), err);
}
