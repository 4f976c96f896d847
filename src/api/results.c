/* The three ways to a result: a run, files, and an array. */
#include "api/handle.h"

#include "api/reading.h"
#include "base/io.h"
#include "base/path.h"
#include "import/array.h"
#include "run/prepare.h"
#include "run/run.h"

#include <limits.h>

static int settings_for(mcsweep *s, enum mc_command command, struct mc_settings *settings,
                        struct mc_error *err)
{
    mc_outcome_clear(&s->outcome);
    if (!s->parsed)
        return mc_agree(mc_settings_of_pairs(&s->outcome.arena, command, s->pairs, settings, err),
                        err);
    *settings = *s->parsed;
    return MC_OK;
}

/* From the operands, or from `array` if there is one. */
static int reduce(struct mc_outcome *outcome, const struct mc_settings *settings,
                  const struct mc_draws_array *array, struct mc_error *err)
{
    struct mc_request request;
    MC_TRY(mc_request_of(settings, &request, err));
    struct mc_selection selection = mc_selection_of(settings);
    selection.array = array;
    MC_TRY(mc_open_operands(settings, selection, &request, &outcome->runs, err));
    MC_TRY(mc_reduce(&outcome->arena, &outcome->runs, &request, &outcome->results, err));
    return settings->require_converged ? mc_require_converged(&outcome->results, err) : MC_OK;
}

static int reduce_files(mcsweep *s, void *context, struct mc_error *err)
{
    struct mc_settings settings;
    MC_TRY(settings_for(s, MC_REDUCE, &settings, err));
    settings.files = *(struct mc_words *)context;
    bool named = settings.files.words && settings.files.count > 0;
    for (size_t i = 0; named && i < settings.files.count; i++)
        named = settings.files.words[i] != NULL;
    return named ? reduce(&s->outcome, &settings, NULL, err)
                 : mc_fail(err, MC_BAD_INPUT, "no file is named");
}

int mcsweep_reduce(mcsweep *s, const char *const *paths, size_t count)
{
    return mc_call(s, MC_CALL_FOR_RESULT, reduce_files, &(struct mc_words){paths, count});
}

static int summarise(mcsweep *s, void *context, struct mc_error *err)
{
    static const char *const label = "the array";
    struct mc_settings settings;
    MC_TRY(settings_for(s, MC_REDUCE, &settings, err));
    settings.files = (struct mc_words){&label, 1};
    s->outcome.lent = true;
    return reduce(&s->outcome, &settings, context, err);
}

int mcsweep_summarise(mcsweep *s, const double *values, size_t chains, size_t draws,
                      size_t variables, const char *const *names)
{
    return mc_call(s, MC_CALL_FOR_RESULT, summarise,
                   &(struct mc_draws_array){values, chains, draws, variables, names});
}

int mc_outcome_open_draws(struct mc_outcome *outcome, struct mc_error *err)
{
    if (outcome->lent)
        return mc_fail(err, MC_BAD_INPUT, "the draws of mcsweep_summarise are not kept");
    if (outcome->runs.count)
        return MC_OK;
    mc_runs_close(&outcome->runs);
    struct mc_selection everything = {.memory = mc_memory_limit()};
    return mc_runs_open(&outcome->output, 1, &everything, &outcome->runs, err);
}

static void announce(void *context, const struct mc_plan *plan)
{
    const mcsweep *s = context;
    if (s->begin)
        s->begin(plan, s->listener);
}

static void report_progress(void *context, struct mc_progress progress)
{
    mcsweep *s = context;
    s->slow_rank = progress.slow_rank;
    if (s->progress)
        s->progress(progress.done, progress.seconds_left, s->listener);
}

/* A run keeps the covariances of its best step size alone, so the others take another pass. */
static int add_covariances(struct mc_outcome *outcome, const struct mc_settings *settings,
                           struct mc_error *err)
{
    struct mc_settings again = {.files = {&outcome->output, 1},
                                .thin = 1,
                                .table = settings->table,
                                .threads = settings->threads,
                                .memory = settings->memory,
                                .simd = settings->simd};
    return reduce(outcome, &again, NULL, err);
}

static int sample(mcsweep *s, const struct mc_settings *settings, struct mc_error *err)
{
    struct mc_outcome *outcome = &s->outcome;
    struct mc_plan plan;
    MC_TRY(mc_plan_make(&outcome->arena, settings, &plan, err));
    struct mc_run_events events = {.begin = announce, .progress = report_progress, .context = s};
    struct mc_result *result = MC_NEW(&outcome->arena, struct mc_result, 1);
    struct mc_error missed;
    int status = mc_run_plan(&outcome->arena, &plan, &events, result, &missed);
    if (status != MC_OK && status != MC_NOT_CONVERGED)
        return mc_fail(err, status, "%s", missed.message);
    outcome->results = (struct mc_results){1, result};
    result->settings = mc_copy(&outcome->arena, &plan.header, 1, sizeof plan.header);
    result->output = settings->callback ? NULL : settings->output;
    outcome->output = settings->output;
    if (settings->table == MC_SHOW_COVARIANCE)
        MC_TRY(add_covariances(outcome, settings, err));
    if (status == MC_NOT_CONVERGED)
        return mc_fail(err, status, "%s", missed.message);
    return settings->require_converged ? mc_require_converged(&outcome->results, err) : MC_OK;
}

/* The file loses its name once every rank has it open, so nothing is left when the program ends. */
static int sample_into_scratch(mcsweep *s, struct mc_settings *settings, struct mc_error *err)
{
    if (mc_ranks_on_node() < mc_rank_count())
        return mc_fail(err, MC_BAD_INPUT,
                       "the ranks are on several nodes; set output to a file that all can reach");
    MC_SCOPED_ARENA(arena);
    char *folder = mc_alloc(&arena, PATH_MAX, 1);
    MC_TRY(MC_ON_FIRST_RANK(mc_scratch_folder(&arena, folder, err), err));
    mc_broadcast(folder, PATH_MAX, 0);
    settings->output = mc_path_from(&s->outcome.arena, folder, "draws.h5");
    int status = sample(s, settings, err);
    if (status == MC_STOPPED)
        return mc_fail(err, status, "stopped before the end; only a run with an output can go on");
    if (status != MC_OK && status != MC_NOT_CONVERGED)
        return status;
    s->outcome.results.results->output = NULL; /* no advice may name it */
    MC_TRY(mc_agree(mc_outcome_open_draws(&s->outcome, err), err));
    return status;
}

static int run(mcsweep *s, void *context, struct mc_error *err)
{
    (void)context;
    struct mc_settings settings;
    MC_TRY(settings_for(s, MC_RUN, &settings, err));
    if (s->parsed)
        return sample(s, &settings, err);
    bool has_callback = s->callback.functions.density || s->callback.parameter_count;
    if (has_callback == mc_settings_given(&settings, "model"))
        return mc_fail(err, MC_BAD_INPUT, "%s: either call mcsweep_set_density, or set model",
                       has_callback ? "there are two models" : "there is no model");
    if (has_callback)
        mc_settings_use_callback(&settings, &s->callback);
    return mc_settings_given(&settings, "output") ? sample(s, &settings, err)
                                                  : sample_into_scratch(s, &settings, err);
}

int mcsweep_run(mcsweep *s)
{
    return mc_call(s, MC_CALL_FOR_RESULT, run, NULL);
}
