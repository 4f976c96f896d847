#include "api/reading.h"

#include "store/paths.h"
#include "verdict/advice.h"

struct mc_selection mc_selection_of(const struct mc_settings *settings)
{
    return (struct mc_selection){
        .variables = settings->variables.words,
        .variable_count = settings->variables.count,
        .dropped = settings->drop_chains.words,
        .dropped_count = settings->drop_chains.count,
        .discard = settings->discard.count,
        .discard_share = settings->discard.share,
        .pooling = settings->pool                        ? MC_POOL_ALL
                   : mc_settings_given(settings, "pool") ? MC_POOL_NONE
                                                         : MC_POOL_ALIKE,
        .thin = settings->thin,
    };
}

static enum mc_covariances covariances_for(const struct mc_settings *settings)
{
    if (settings->table == MC_SHOW_COVARIANCE)
        return MC_COVARIANCE_OF_ALL;
    bool overview = settings->table == MC_SHOW_SUMMARY && settings->format == MC_FORMAT_TEXT;
    return overview ? MC_COVARIANCE_OF_BEST : MC_COVARIANCE_OF_NONE;
}

int mc_request_of(const struct mc_settings *settings, struct mc_request *request,
                  struct mc_error *err)
{
    *request = (struct mc_request){
        .superchains = settings->superchains,
        .probability_count = settings->probs.count,
        .probabilities = settings->probs.values,
        .covariances = covariances_for(settings),
        .multivariate = mc_settings_show_curve(settings)     ? MC_MOST_MULTIVARIATE
                        : settings->table == MC_SHOW_SUMMARY ? MC_UNASKED_MULTIVARIATE
                                                             : 0,
        .step_size = settings->step.kind == MC_ONE_STEP ? settings->step.value : 0,
        .best_only = settings->step.kind == MC_BEST_STEP,
    };
    return mc_resources_choose(settings->threads, settings->memory, settings->simd,
                               &request->resources, err);
}

int mc_open_operands(const struct mc_settings *settings, struct mc_selection selection,
                     struct mc_request *request, struct mc_runs *runs, struct mc_error *err)
{
    selection.memory = request->resources.memory;
    selection.threads = request->resources.threads;
    MC_SCOPED_ARENA(arena);
    const char **files = MC_NEW(&arena, const char *, settings->files.count *MC_MOST_RUN_FILES);
    size_t count = 0;
    for (size_t i = 0; i < settings->files.count; i++)
        count += mc_files_meant(&arena, settings->files.words[i], files + count);
    MC_TRY(mc_runs_open(files, count, &selection, runs, err));
    request->resources.held += runs->memory;
    return MC_OK;
}

int mc_require_converged(const struct mc_results *results, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    for (const struct mc_result *r = results->results; r < results->results + results->count; r++)
        if (!mc_converged(r->best))
            return mc_fail(err, MC_NOT_CONVERGED, "%s%snot converged. %s",
                           results->count > 1 ? r->label : "", results->count > 1 ? " is " : "",
                           mc_verdict_sentences(&arena, r).lines[1]);
    return MC_OK;
}
