#include "run/plan.h"

#include "base/size.h"
#include "config/samplers.h"
#include "models/integers.h"
#include "parallel/ranks.h"
#include "reduce/request.h"
#include "run/checkpoint.h"
#include "run/identity.h"
#include "run/init.h"

static int check_sampler(const struct mc_sampler *sampler, const struct mc_model *model,
                         struct mc_error *err)
{
    if (model->count_count && !sampler->moves_counts)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s cannot change the count %s of model %s; use --sampler rjmcmc",
                       sampler->name, model->counts->name, model->name);
    if (model->integer && sampler->uses_gradient)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s follows a gradient, so it cannot move the integer %s of model %s; use "
                       "--sampler gibbs or jump, or sum that parameter out",
                       sampler->name, mc_first_integer(model), model->name);
    return MC_OK;
}

static int make_job(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err)
{
    const struct mc_settings *settings = plan->settings;
    struct mc_job *job = &plan->job;
    job->sampler = mc_sampler_named(settings->sampler, plan->resources.simd);
    if (!job->sampler)
        return mc_fail(err, MC_BAD_INPUT, "there is no sampler '%s'; see 'mcsweep list'",
                       settings->sampler);
    MC_TRY(check_sampler(job->sampler, job->model, err));
    job->options = settings->options;
    job->options.pilot = plan->pilot;
    job->seed = settings->seed;
    job->thin = settings->thin;
    job->save_warmup = settings->save_warmup;
    MC_TRY(mc_starts_resolve(arena, settings, job->model, &job->starts, err));
    if (plan->pilot && plan->pilot->shape.draws)
        job->starts = (struct mc_starts){.point_count = plan->pilot->shape.draws,
                                         .positions = plan->pilot->draws,
                                         .scattered = plan->settings->chains / job->starts.sharing,
                                         .sharing = job->starts.sharing};
    MC_TRY(mc_check_scale_names(&job->options, job->model, err));
    return mc_job_prepare(arena, job, err);
}

static struct mc_run_shape make_shape(struct mc_arena *arena, const struct mc_plan *plan)
{
    const struct mc_settings *settings = plan->settings;
    const struct mc_job *job = &plan->job;
    bool automatic = job->options.auto_step_size;
    struct mc_run_shape shape = {.steps = automatic ? 1 : settings->step_sizes.count,
                                 .step_sizes = automatic ? NULL : settings->step_sizes.values,
                                 .chains = settings->shard_chains,
                                 .first_chain = settings->first_chain,
                                 .draws = settings->draws,
                                 .warmup_draws = mc_warmup_draws_after(job, job->options.warmup),
                                 .variable_count = job->model->variable_count,
                                 .variables = job->model->variables,
                                 .draw_stat_count = job->format.stat_count,
                                 .draw_stats = job->format.stats,
                                 .record_words = job->format.record_words};
    shape.chain_stats = mc_chain_stats(arena, job, &shape.chain_stat_count);
    return shape;
}

int mc_plan_lay_out(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err)
{
    const struct mc_settings *settings = plan->settings;
    MC_TRY(mc_agree(make_job(arena, plan, err), err));

    plan->header.shape = make_shape(arena, plan);
    plan->header.pilot = plan->pilot;
    plan->header.attributes =
        mc_run_attributes(arena, settings, &plan->job, &plan->header.attribute_count);
    MC_TRY(mc_agree(mc_check_same_on_all_ranks(&plan->header, err), err));
    const struct mc_model *model = plan->job.model;
    if (model->exact && !plan->exact)
        plan->exact = model->exact(arena, model);
    plan->batching = mc_batching_choose(&plan->job, &plan->header.shape, &plan->resources);
    return MC_OK;
}

size_t mc_plan_multivariate(const struct mc_plan *plan)
{
    return mc_settings_show_curve(plan->settings) ? MC_MOST_MULTIVARIATE : MC_UNASKED_MULTIVARIATE;
}
