#include "run/defaults.h"

#include "base/size.h"
#include "config/samplers.h"
#include "parallel/ranks.h"
#include "run/identity.h"
#include "store/paths.h"
#include "store/run_file.h"

#include <string.h>

/* Above this, jump has no climb in its warm-up, and loses to nuts on differences. */
enum { MOST_JUMP_DIM = 100 };
/* Up to here a pilot looks for modes with jump, even if there is a gradient. */
enum { MOST_SEARCHED_DIM = 10 };
enum { WARMUP_AFTER_PILOT = 200 };

static bool asks_for_sweep(const struct mc_settings *settings)
{
    return mc_settings_given(settings, "step_size") ||
           mc_settings_given(settings, "proposal_scale") || settings->shard.count ||
           settings->keep == MC_KEEP_BEST;
}

/* Built-in models are the ones without a file's ending. */
static bool calls_for_rwm(const struct mc_settings *settings)
{
    return (!settings->callback && !strchr(settings->model, '.')) || asks_for_sweep(settings);
}

/* As an index in the list of samplers; SIZE_MAX if there is none. What is wrong with a file is
 * said when the run comes to continue it. */
static size_t stored_sampler(const char *path, const struct mc_settings *settings,
                             const struct mc_model *model)
{
    MC_SCOPED_ARENA(arena);
    struct mc_run_header header;
    if (!mc_run_file_peek(&arena, path, &header))
        return SIZE_MAX;
    /* A file that is to be replaced by another run has no say. */
    if (settings->force &&
        (calls_for_rwm(settings) || !mc_run_has_hash(&header, "model_hash", model->model_hash)))
        return SIZE_MAX;
    const char *name = mc_run_attribute(&header, "sampler");
    const struct mc_sampler *sampler;
    for (size_t i = 0; name && (sampler = mc_sampler_at(i, model->simd)); i++)
        if (strcmp(sampler->name, name) == 0)
            return i;
    return SIZE_MAX;
}

static const char *suited_sampler(const struct mc_model *model)
{
    if (model->count_count)
        return "rjmcmc";
    if (model->integer)
        return "gibbs";
    return model->gradient || model->dim > MOST_JUMP_DIM ? "nuts" : "jump";
}

static const char *choose_sampler(const struct mc_settings *settings, const struct mc_model *model)
{
    MC_SCOPED_ARENA(arena);
    struct mc_paths paths = mc_paths_of(&arena, settings->output);
    const char *files[] = {paths.partial, paths.best, paths.output};
    size_t stored = SIZE_MAX;
    for (size_t i = 0; mc_rank() == 0 && stored == SIZE_MAX && i < MC_COUNT(files); i++)
        stored = stored_sampler(files[i], settings, model);
    mc_broadcast(&stored, sizeof stored, 0);
    if (stored != SIZE_MAX)
        return mc_sampler_at(stored, model->simd)->name;
    if (calls_for_rwm(settings) && !model->count_count)
        return "rwm";
    return suited_sampler(model);
}

/* Every chain pays for a warm-up, so there are few. Without a gradient, the draws that an effective
 * one takes grow with the dimension. */
static struct mc_run_defaults pointwise_defaults(const struct mc_model *model, const char *sampler)
{
    struct mc_run_defaults defaults = {.sampler = sampler, .chains = model->vectorized ? 0 : 8};
    const struct mc_sampler *kernel = mc_sampler_named(sampler, model->simd);
    defaults.draws = kernel->long_moves ? 1000 : 1000 * mc_smaller(2 + model->dim, 20);
    /* The evidence's standard error comes from the spread between chains. */
    if (kernel->evidence)
        defaults.chains *= 2;
    if (kernel->searches_modes)
        defaults.warmup = mc_larger(500, mc_divide_up(model->dim * model->dim, 2));
    return defaults;
}

struct mc_run_defaults mc_defaults_for(const struct mc_settings *settings,
                                       const struct mc_model *model)
{
    const char *sampler = settings->sampler ? settings->sampler : choose_sampler(settings, model);
    /* For Stan on lanes: enough to fill them, and four times the draws of Stan's own default. */
    if (model->backend && !model->pointwise && strcmp(sampler, "nuts") == 0)
        return (struct mc_run_defaults){.sampler = sampler, .chains = 16, .draws = 1000};
    /* A C model with a sampler of the user's choice, or in a sweep, has the table's defaults. */
    if (!model->pointwise ||
        (!model->backend &&
         (settings->sampler || mc_sampler_named(sampler, model->simd)->fixed_scales)))
        return (struct mc_run_defaults){.sampler = sampler};
    struct mc_run_defaults defaults = pointwise_defaults(model, sampler);
    /* A covariance alone does not bring the chains to the posterior. */
    if (settings->pilot && (strcmp(settings->pilot, "auto") == 0 || mc_names_run(settings->pilot)))
        defaults.warmup = WARMUP_AFTER_PILOT;
    return defaults;
}

struct mc_run_defaults mc_pilot_defaults(const struct mc_model *model)
{
    const char *sampler = model->dim <= MOST_SEARCHED_DIM ? "jump" : suited_sampler(model);
    struct mc_run_defaults size = pointwise_defaults(model, sampler);
    size.draws /= 2;
    if (!model->pointwise)
        size = (struct mc_run_defaults){sampler, .warmup = 4 * size.warmup, .draws = size.draws};
    return size;
}
