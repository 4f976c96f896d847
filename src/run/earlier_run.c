#include "run/earlier_run.h"

#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/reduce.h"
#include "reduce/scan.h"
#include "run/init.h"
#include "run/memory.h"
#include "store/paths.h"
#include "verdict/criteria.h"

#include <string.h>

struct picking {
    struct mc_earlier_run *run;
    size_t stored_draws, width;
    size_t first_column, columns; /* of the rows, that this scan fills */
};

static void pick(void *context, const struct mc_stretch *stretch)
{
    const struct picking *p = context;
    size_t draws = p->run->draws, end = stretch->draws.first + stretch->draws.count;
    for (size_t k = stretch->draws.first * draws / p->stored_draws; k < draws; k++) {
        size_t draw = (k + 1) * p->stored_draws / draws - 1;
        if (draw >= end)
            break;
        double *row = &p->run->rows[(stretch->chain * draws + k) * p->width + p->first_column];
        for (size_t i = 0; draw >= stretch->draws.first && i < p->columns; i++)
            row[i] = stretch->values[i][draw - stretch->draws.first];
    }
}

static int read_rows(struct mc_arena *arena, const struct mc_step *step,
                     const struct mc_model *model, size_t threads, struct mc_earlier_run *run,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    size_t columns = model->parameter_columns, *source = MC_NEW(&scratch, size_t, columns);
    const char *missing =
        mc_find_parameters(&scratch, step->run->column_names, step->run->columns, model, source);
    if (missing)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s has no draws of %s; give a run of a model with the same parameters",
                       step->run->label, missing);
    run->rows = MC_NEW(arena, double, mc_times(run->chains * run->draws, columns + 1));
    struct picking picking = {run, step->draws, columns + 1, 0, columns};
    struct mc_scan scan = {step,    MC_POSTERIOR, columns, source, {0, step->chains},
                           threads, pick,         &picking};
    MC_TRY(mc_scan_draws(&scan, err));
    if (!run->has_lp)
        return MC_OK;
    picking.first_column = columns;
    scan.column_count = picking.columns = 1;
    scan.section = MC_SAMPLE_STATS;
    scan.columns = &(size_t){(size_t)mc_find_stat(step->run, "lp")};
    return mc_scan_draws(&scan, err);
}

static int best_step(struct mc_arena *arena, const struct mc_runs *runs,
                     const struct mc_resources *resources, const struct mc_step **step,
                     struct mc_error *err)
{
    *step = runs->runs->steps;
    struct mc_request request = {
        .resources = *resources, .covariances = MC_COVARIANCE_OF_NONE, .trust_stored = true};
    struct mc_results results;
    MC_TRY(mc_reduce(arena, runs, &request, &results, err));
    for (size_t i = 0; i < runs->runs->step_count; i++)
        if (runs->runs->steps[i].step_size == results.results->best->shape->step_size)
            *step = &runs->runs->steps[i];
    /* Its draws alone do not show that, so a run that began from them would pass. */
    if (mc_agrees_on_a_part(results.results->best))
        return mc_fail(
            err, MC_BAD_INPUT,
            "the chains of %s are known to have missed a mode, as would a run that began from "
            "them; try --sampler tempering or jump from dispersed starts, or reparameterise",
            runs->runs->label);
    return MC_OK;
}

int mc_read_earlier_run(struct mc_arena *arena, const char *path, const struct mc_model *model,
                        const struct mc_resources *resources, size_t wanted,
                        struct mc_earlier_run *run, struct mc_error *err)
{
    MC_SCOPED_RUNS(runs);
    MC_SCOPED_ARENA(scratch);
    const char *files[MC_MOST_RUN_FILES];
    struct mc_selection all = {.memory = resources->memory, .threads = resources->threads};
    MC_TRY(mc_runs_open(files, mc_files_meant(&scratch, path, files), &all, &runs, err));
    const struct mc_step *step;
    MC_TRY(best_step(&scratch, &runs, resources, &step, err));
    const char *init_hash = mc_run_attribute(&step->run->header, "init_hash");
    *run = (struct mc_earlier_run){.chains = step->chains,
                                   .draws =
                                       mc_smaller(mc_divide_up(wanted, step->chains), step->draws),
                                   .has_lp = mc_find_stat(step->run, "lp") >= 0,
                                   .init_hash = mc_strdup(arena, init_hash ? init_hash : "")};
    MC_TRY(mc_agree(
        mc_check_earlier_run(resources, model, step->run, run->chains * run->draws, err), err));
    return MC_ON_FIRST_RANK(read_rows(arena, step, model, resources->threads, run, err), err);
}

int mc_take_init_from_run(struct mc_arena *arena, struct mc_settings *settings,
                          const struct mc_model *model, const struct mc_resources *resources,
                          struct mc_error *err)
{
    if (settings->init.kind != MC_INIT_RUN)
        return MC_OK;
    struct mc_earlier_run run;
    int status = mc_read_earlier_run(arena, settings->init.path, model, resources, 1, &run, err);
    if (status != MC_OK)
        return mc_fail(err, status, "init: %s", err->message);
    size_t columns = model->parameter_columns;
    double *values = MC_NEW(arena, double, mc_times(run.chains, columns));
    for (size_t chain = 0; run.rows && chain < run.chains; chain++)
        memcpy(&values[chain * columns], &run.rows[chain * (columns + 1)],
               columns * sizeof *values);
    mc_broadcast(values, run.chains * columns * sizeof *values, 0);
    settings->init = (struct mc_init){
        .kind = MC_INIT_POINTS, .rows = run.chains, .columns = columns, .values = values};
    return MC_OK;
}
