#include "cli/cli.h"

#include "base/size.h"
#include "base/text.h"
#include "cli/describe.h"
#include "models/check/probe.h"
#include "parallel/ranks.h"
#include "run/disk.h"
#include "run/estimate.h"
#include "run/memory.h"
#include "run/prepare.h"

/* A full probe makes tens of calls, and many more for a gradient. */
static const double brief_above_seconds = 0.05;

static int try_model(struct mc_arena *arena, const struct mc_plan *plan,
                     struct mc_estimate *estimate, struct mc_error *err)
{
    MC_TRY(mc_estimate_time(arena, plan, estimate, err));
    const struct mc_starts *starts = &plan->job.starts;
    bool brief = estimate->evaluation_seconds > brief_above_seconds;
    if (brief)
        mc_note("the model is slow, so it is checked at one point only");
    return mc_model_probe(plan->job.model, starts->point_count ? starts->positions : NULL, brief,
                          err);
}

static void print_time(const struct mc_estimate *estimate)
{
    if (estimate->evaluations > 0)
        printf("work:      %.0f evaluations of %s each, or more if the posterior is hard\n",
               estimate->evaluations, mc_text_of_seconds(estimate->evaluation_seconds).text);
    printf("time:      about %s to sample and %s to reduce, if the disk keeps up\n",
           mc_text_of_seconds(estimate->sampling_seconds).text,
           mc_text_of_seconds(estimate->reducing_seconds).text);
    for (size_t i = 0; i < MC_COUNT(estimate->shorter) && estimate->shorter[i].flags; i++)
        printf("shorter:   about %s, %s: %s\n",
               mc_text_of_seconds(estimate->shorter[i].seconds).text, estimate->shorter[i].when,
               estimate->shorter[i].flags);
}

static void print_costs(const struct mc_plan *plan, const struct mc_estimate *estimate,
                        const struct mc_disk_use *disk)
{
    const struct mc_model *model = plan->job.model;
    mc_describe_plan(stdout, plan);
    printf("model:     %zu dimensions, %zu values in a draw, %s\n", model->dim, model->columns,
           model->gradient ? "gradient agrees with differences" : "no gradient");
    if (mc_pilot_is_due(plan))
        printf("pilot:     %s, which takes about %s more\n", plan->settings->pilot,
               mc_text_of_seconds(estimate->pilot_seconds).text);
    else if (plan->pilot)
        printf("pilot:     %s, which is ready\n", plan->settings->pilot);
    print_time(estimate);
    struct mc_memory_use least = mc_least_memory(plan);
    printf("memory:    %s on each rank to sample, %s to reduce; buffers may fill it up to %s\n",
           mc_text_of_bytes((double)least.sampling).text,
           mc_text_of_bytes((double)least.reducing).text,
           mc_text_of_bytes((double)mc_larger(plan->resources.memory, mc_memory_peak(least))).text);
    printf("file size: %s in %s\n", mc_text_of_bytes((double)disk->finished).text,
           plan->settings->output);
    printf("peak disk: %s", mc_text_of_bytes((double)disk->peak).text);
    if (mc_plan_in_waves(plan))
        printf(", in waves of %zu step size%s", disk->wave, disk->wave > 1 ? "s" : "");
    puts("");
}

int mc_command_check(const struct mc_settings *settings, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_plan plan;
    MC_TRY(mc_plan_make(&arena, settings, &plan, err));
    struct mc_estimate estimate = {0};
    if (mc_pilot_is_due(&plan)) {
        MC_TRY(MC_ON_FIRST_RANK(mc_estimate_time(&arena, plan.pilot_run, &estimate, err), err));
        estimate = (struct mc_estimate){.pilot_seconds = estimate.sampling_seconds};
    }
    MC_TRY(MC_ON_FIRST_RANK(try_model(&arena, &plan, &estimate, err), err));

    struct mc_paths paths = mc_paths_of(&arena, settings->output);
    struct mc_existing earlier;
    struct mc_error obstacle;
    int obstructed = mc_resume_find(&arena, &plan, &paths, &earlier, &obstacle);
    if (obstructed) {
        earlier = (struct mc_existing){0};
    } else if (earlier.finished.usable && earlier.finished.shape.draws >= plan.settings->draws) {
        mc_note("%s is already finished; these figures are for a fresh run", paths.output);
        earlier = (struct mc_existing){0};
    }

    /* The figures are most wanted when the run would be refused. */
    struct mc_disk_use disk = {0};
    int status = mc_disk_plan(&plan, &paths, &earlier,
                              mc_draws_to_reach(&earlier, plan.settings->draws), &disk, err);
    if (mc_rank() == 0 && disk.peak > 0)
        print_costs(&plan, &estimate, &disk);
    return obstructed ? mc_fail(err, obstructed, "%s", obstacle.message) : status;
}
