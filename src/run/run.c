#include "run/run.h"

#include "base/size.h"
#include "base/stop.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "run/nan_report.h"
#include "run/pilot.h"
#include "run/sample_file.h"
#include "run/session.h"

#include <inttypes.h>
#include <unistd.h>

/* MC_NOT_CONVERGED, with the reason, unless the result meets until_rhat and until_ess. */
static int check_goals(const struct mc_settings *settings, const struct mc_result *result,
                       struct mc_error *err)
{
    const struct mc_totals *totals = &result->best->totals;
    uint64_t draws = result->best->shape->draws;
    if (settings->until_rhat > 0 && !(totals->rhat < settings->until_rhat))
        return mc_fail(err, MC_NOT_CONVERGED,
                       "after %" PRIu64 " draws R-hat is %.4f, not below until_rhat %g", draws,
                       totals->rhat, settings->until_rhat);
    if (settings->until_ess > 0 && !(totals->ess_min >= settings->until_ess))
        return mc_fail(err, MC_NOT_CONVERGED,
                       "after %" PRIu64 " draws the least ESS is %.0f, below until_ess %g", draws,
                       totals->ess_min, settings->until_ess);
    return MC_OK;
}

/* Half-built files hold nothing that the others lack. */
static void remove_leftovers(const struct mc_paths *paths)
{
    MC_SCOPED_ARENA(arena);
    unlink(mc_building_path(&arena, paths->partial));
    unlink(mc_building_path(&arena, paths->next_best));
    unlink(mc_building_path(&arena, paths->tables));
    unlink(paths->next_best);
    unlink(mc_building_path(&arena, paths->best));
    mc_remove_shared_names(paths->output);
    if (!mc_file_bytes(paths->best))
        unlink(paths->tables);
}

static int run_whole_grid(struct mc_session *session, uint64_t draws, struct mc_result *result,
                          struct mc_error *err)
{
    const struct mc_paths *paths = &session->paths;
    const struct mc_existing *existing = &session->existing;
    const struct mc_existing_file *source = existing->finished.usable ? &existing->finished : NULL;
    if (existing->partial.usable &&
        (!source || existing->partial.shape.draws >= existing->finished.shape.draws))
        source = &existing->partial;
    struct mc_run_shape shape = session->plan->header.shape;
    shape.draws = draws;
    session->base = 0;
    session->span = 1;
    MC_TRY(mc_session_sample(session, paths->partial, &shape, source, err));
    MC_TRY(mc_session_reduce(session, paths->partial, result, err));
    MC_TRY(mc_session_publish(paths->partial, result, paths->output, err));
    /* Only --force lets another run's waves get this far. */
    if (mc_rank() == 0) {
        unlink(paths->best);
        unlink(paths->tables);
    }
    return MC_OK;
}

static void announce(const struct mc_session *session, uint64_t draws)
{
    const struct mc_existing *existing = &session->existing;
    if (existing->partial.usable || existing->best.usable)
        mc_note("continuing %s, to %" PRIu64 " draws", session->paths.partial, draws);
    else if (existing->finished.usable && existing->finished.shape.draws == draws)
        mc_note("mending %s, which does not match its checksums", session->paths.output);
    else if (existing->finished.usable)
        mc_note("extending %s from %" PRIu64 " to %" PRIu64 " draws%s", session->paths.output,
                existing->finished.shape.draws, draws,
                mc_plan_in_waves(session->plan) ? "; with keep: best the grid runs again" : "");
}

static int reach(struct mc_session *session, uint64_t draws, struct mc_result *result,
                 struct mc_error *err)
{
    const struct mc_plan *plan = session->plan;
    struct mc_disk_use use;
    draws = mc_draws_to_reach(&session->existing, draws);
    MC_TRY(mc_disk_plan(plan, &session->paths, &session->existing, draws, &use, err));
    if (mc_rank() == 0 && session->span == 0)
        session->events->begin(session->events->context, plan);
    announce(session, draws);
    session->first_time = 0;
    mc_arena_free(session->results); /* of fewer draws */
    if (mc_plan_in_waves(plan))
        MC_TRY(mc_session_keep_best(session, draws, use.wave, result, err));
    else
        MC_TRY(run_whole_grid(session, draws, result, err));
    session->existing = mc_just_finished(&session->paths, draws);
    return MC_OK;
}

/* Whether the output has all the draws that were asked for, and is whole. */
static int is_finished(const struct mc_session *session, bool *finished, struct mc_error *err)
{
    const struct mc_existing_file *file = &session->existing.finished;
    *finished =
        file->usable && !file->damaged && file->shape.draws >= session->plan->settings->draws;
    return *finished ? mc_check_chains(session->plan, file->path, finished, err) : MC_OK;
}

static int take_finished(struct mc_session *session, struct mc_result *result, struct mc_error *err)
{
    const char *path = session->paths.output;
    mc_note("%s is already finished, with %" PRIu64 " draws", path,
            session->existing.finished.shape.draws);
    MC_TRY(mc_session_load(session, path, result, err));
    return result->point_count ? MC_OK : mc_session_reduce(session, path, result, err);
}

static int go_on_to_goals(struct mc_session *session, struct mc_result *result,
                          struct mc_error *err)
{
    const struct mc_settings *settings = session->plan->settings;
    const struct mc_existing *existing = &session->existing;
    while (check_goals(settings, result, err) != MC_OK) {
        if (existing->finished.shape.draws >= settings->max_draws)
            return mc_fail(err, MC_NOT_CONVERGED, "%s; raise max_draws to go on", err->message);
        uint64_t draws = mc_draws_to_reach(
            existing, mc_smaller(2 * existing->finished.shape.draws, settings->max_draws));
        struct mc_disk_use use;
        struct mc_error refusal;
        if (mc_disk_plan(session->plan, &session->paths, existing, draws, &use, &refusal) != MC_OK)
            return mc_fail(err, MC_NOT_CONVERGED, "%s; for %" PRIu64 " draws, %s", err->message,
                           draws, refusal.message);
        mc_note("%s", err->message);
        if (session->wrote)
            mc_session_limit_time(session);
        MC_TRY(reach(session, draws, result, err));
    }
    return MC_OK;
}

static int run_locked(struct mc_arena *arena, struct mc_session *session, struct mc_result *result,
                      struct mc_error *err)
{
    const struct mc_settings *settings = session->plan->settings;
    bool finished;
    if (mc_rank() == 0)
        remove_leftovers(&session->paths);
    MC_TRY(mc_resume_find(arena, session->plan, &session->paths, &session->existing, err));
    MC_TRY(mc_resume_check_density(session->plan, &session->existing, err));
    session->private_as = session->paths.output;
    MC_TRY(
        mc_resume_set_aside(arena, &session->paths, &session->existing, &session->private_as, err));
    MC_TRY(is_finished(session, &finished, err));
    if (finished)
        MC_TRY(take_finished(session, result, err));
    else
        MC_TRY(reach(session, settings->draws, result, err));
    int status = go_on_to_goals(session, result, err);
    if (status != MC_OK && status != MC_NOT_CONVERGED)
        return status;
    mc_session_find_nan(session, session->paths.output, result);
    const struct mc_job *job = &session->plan->job;
    bool gradient = job->sampler->uses_gradient && job->model->gradient;
    if (mc_nan_count(result) > 0)
        mc_note("the log density%s was NaN at %.0f proposals%s%s%s",
                gradient ? " or its gradient" : "", mc_nan_count(result),
                gradient ? "" : ", which were rejected",
                session->first_nan ? "; the first was " : "",
                session->first_nan ? session->first_nan : "");
    if (mc_rank() == 0 && session->plan->job.model->rejects)
        mc_note_rejections(&session->plan->job, session->paths.output);
    return status;
}

/* Where nothing can be written there is no lock, and a run with nothing left to do needs none. */
static bool report_unlocked(struct mc_arena *arena, struct mc_session *session,
                            struct mc_result *result)
{
    const struct mc_plan *plan = session->plan;
    bool finished;
    struct mc_error ignored;
    return mc_resume_find(arena, plan, &session->paths, &session->existing, &ignored) == MC_OK &&
           mc_resume_check_density(plan, &session->existing, &ignored) == MC_OK &&
           is_finished(session, &finished, &ignored) == MC_OK && finished &&
           take_finished(session, result, &ignored) == MC_OK &&
           check_goals(plan->settings, result, &ignored) == MC_OK;
}

static int run_plan(struct mc_arena *arena, const struct mc_plan *plan,
                    const struct mc_run_events *events, struct mc_result *result,
                    struct mc_error *err)
{
    const struct mc_settings *settings = plan->settings;
    struct mc_session session = {.plan = plan,
                                 .events = events,
                                 .paths = mc_paths_of(arena, settings->output),
                                 .arena = arena,
                                 .results = mc_arena_within(arena)};
    MC_SCOPED_ARENA(locked);
    bool unwritable = false;
    int status = MC_ON_FIRST_RANK(
        mc_lock_take(&locked, &session.paths, &session.lock, &unwritable, err), err);
    mc_broadcast(&unwritable, sizeof unwritable, 0);
    if (status == MC_OK)
        status = run_locked(arena, &session, result, err);
    else if (unwritable && report_unlocked(arena, &session, result))
        status = MC_OK;
    mc_stop_after(0);
    /* Bad input means that nothing was written. */
    if (status == MC_BAD_INPUT && session.wrote)
        return MC_FAILED;
    if (status == MC_STOPPED)
        mc_error_set(err, "stopped before the end; run the same command again to continue");
    return status;
}

static int run_pilot(struct mc_arena *arena, struct mc_plan *plan,
                     const struct mc_run_events *events, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    /* A refusal should not wait for the pilot. */
    struct mc_paths paths = mc_paths_of(&scratch, plan->settings->output);
    struct mc_existing existing;
    MC_TRY(mc_resume_find(&scratch, plan, &paths, &existing, err));
    struct mc_disk_use use;
    uint64_t draws = mc_draws_to_reach(&existing, plan->settings->draws);
    MC_TRY(mc_disk_plan(plan, &paths, &existing, draws, &use, err));
    struct mc_result result;
    MC_TRY(run_plan(&scratch, plan->pilot_run, events, &result, err));
    bool converged = mc_converged(result.best);
    mc_arena_free(&scratch);
    MC_TRY(mc_adopt_pilot(arena, plan, err));
    size_t modes = plan->pilot->shape.modes;
    mc_note("the pilot found %zu mode%s%s", modes, modes == 1 ? "" : "s",
            converged ? "" : ", but has not converged, so its shape is rough");
    return MC_OK;
}

int mc_run_plan(struct mc_arena *arena, const struct mc_plan *plan,
                const struct mc_run_events *events, struct mc_result *result, struct mc_error *err)
{
    struct mc_plan whole = *plan;
    if (mc_pilot_is_due(plan))
        MC_TRY(run_pilot(arena, &whole, events, err));
    int status = run_plan(arena, &whole, events, result, err);
    mc_discard_pilot_run(&whole);
    return status;
}
