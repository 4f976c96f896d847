#include "run/prepare.h"

#include "base/clock.h"
#include "base/size.h"
#include "base/text.h"
#include "config/samplers.h"
#include "input/data.h"
#include "parallel/ranks.h"
#include "run/defaults.h"
#include "run/earlier_run.h"
#include "run/memory.h"
#include "run/named_covariance.h"
#include "run/pilot.h"

static bool gives_evidence(const struct mc_settings *settings, enum mc_simd simd)
{
    return settings->sampler && mc_sampler_named(settings->sampler, simd)->evidence;
}

int mc_plan_open_model(struct mc_arena *arena, const struct mc_settings *settings,
                       enum mc_simd simd, size_t threads, const struct mc_model **model,
                       struct mc_error *err)
{
    struct mc_data *data = NULL;
    MC_TRY(mc_agree(
        mc_data_open(arena, settings->data, settings->set.items, settings->set.count, &data, err),
        err));
    struct mc_model_request request = {.name = settings->model,
                                       .data = data,
                                       .stan_backend = settings->stan_backend,
                                       .callback = settings->callback,
                                       .command = settings->own_path,
                                       .seed = settings->seed,
                                       .threads = threads,
                                       .normalised = gives_evidence(settings, simd),
                                       .simd = simd};
    return mc_agree(mc_model_open(arena, &request, model, err), err);
}

/* Before the model is known, which decides how many chains there are by default. */
static size_t likely_threads(const struct mc_plan *plan)
{
    enum { FEWEST_DEFAULT_CHAINS = 8 };
    const struct mc_settings *settings = plan->settings;
    size_t chains =
        mc_settings_given(settings, "chains") ? settings->chains : FEWEST_DEFAULT_CHAINS;
    return settings->command == MC_RUN
               ? mc_smaller(plan->resources.threads, chains / mc_rank_count())
               : 1;
}

int mc_plan_make(struct mc_arena *arena, const struct mc_settings *given, struct mc_plan *plan,
                 struct mc_error *err)
{
    struct mc_settings *settings = mc_copy(arena, given, 1, sizeof *given);
    *plan = (struct mc_plan){.settings = settings, .begun = mc_now()};
    if (settings->shard.count > 1 && (settings->until_rhat > 0 || settings->until_ess > 0))
        return mc_fail(err, MC_BAD_INPUT,
                       "until_rhat and until_ess judge the whole run, which no shard sees; leave "
                       "them out, and raise draws if the joined run needs it");
    MC_TRY(mc_resources_choose(settings->threads, settings->memory, settings->simd,
                               &plan->resources, err));
    MC_TRY(mc_plan_open_model(arena, settings, plan->resources.simd, likely_threads(plan),
                              &plan->job.model, err));
    const struct mc_model *model = plan->job.model;
    MC_TRY(mc_take_init_from_run(arena, settings, model, &plan->resources, err));
    if (settings->pilot_only) {
        MC_TRY(mc_pilot_settings(arena, model, settings->output, settings, err));
    } else {
        struct mc_run_defaults defaults = mc_defaults_for(settings, model);
        MC_TRY(mc_agree(mc_settings_complete(arena, defaults, settings, err), err));
    }
    if (settings->pilot && gives_evidence(settings, model->simd))
        return mc_fail(
            err, MC_BAD_INPUT,
            "%s takes no pilot, since it anneals from the range of starts; leave pilot out",
            settings->sampler);
    /* An existing output may have decided the sampler only now. */
    if (!given->sampler && gives_evidence(settings, model->simd) &&
        mc_ends_with(settings->model, ".stan"))
        MC_TRY(mc_plan_open_model(arena, settings, model->simd, 1, &plan->job.model, err));
    MC_TRY(mc_agree(mc_match_proposal_covariance(arena, &settings->options, model, err), err));
    MC_TRY(mc_find_pilot(arena, plan, err));
    MC_TRY(mc_plan_lay_out(arena, plan, err));
    if (mc_pilot_is_due(plan))
        MC_TRY(mc_plan_pilot(arena, plan, err));
    return mc_memory_plan(plan, err);
}
