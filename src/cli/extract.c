#include "cli/cli.h"

#include "api/reading.h"
#include "base/path.h"
#include "base/replace.h"
#include "base/text.h"
#include "parallel/ranks.h"
#include "reduce/stored.h"
#include "report/draws_csv.h"
#include "report/draws_getdist.h"
#include "store/extract.h"
#include "store/paths.h"

#include <sys/stat.h>
#include <unistd.h>

static bool wants_csv(const struct mc_settings *settings)
{
    return mc_has_extension(settings->output, ".csv");
}

static bool wants_getdist(const struct mc_settings *settings)
{
    return mc_has_extension(settings->output, ".txt");
}

static bool wants_hdf5(const struct mc_settings *settings)
{
    const char *path = settings->output;
    return mc_has_extension(path, ".h5") || mc_has_extension(path, ".nc") ||
           mc_has_extension(path, ".hdf5");
}

static bool discards(const struct mc_settings *settings)
{
    return settings->discard.count > 0 || settings->discard.share > 0;
}

static int check_replaceable(const struct mc_settings *settings, const char *path,
                             struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_paths paths = mc_paths_of(&arena, path);
    if (access(paths.partial, F_OK) == 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is the output of an unfinished run; name another file with -o", path);
    MC_TRY(mc_check_replaceable(paths.output, err));
    struct stat output, input;
    if (stat(path, &output) != 0)
        return MC_OK;
    for (size_t i = 0; i < settings->files.count; i++)
        if (stat(settings->files.words[i], &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return mc_fail(err, MC_BAD_INPUT, "%s is one of the inputs; name another file with -o",
                           path);
    return MC_OK;
}

static int check_output(const struct mc_settings *settings, struct mc_error *err)
{
    const char *path = settings->output, **existing;
    if (!path)
        return mc_fail(err, MC_BAD_INPUT, "name the file to write, with -o OUT.h5 or -o OUT.csv");
    if (!wants_hdf5(settings) && !wants_csv(settings) && !wants_getdist(settings))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s names no format; let it end in .h5, .nc or .csv, or in .txt for GetDist",
                       path);
    MC_SCOPED_ARENA(arena);
    size_t count = wants_getdist(settings) ? mc_getdist_existing(&arena, path, &existing) : 0;
    for (size_t i = 0; i < count; i++)
        MC_TRY(check_replaceable(settings, existing[i], err));
    if (count > 0 && !settings->force)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s exists; name another root, or replace all its chains with --force",
                       existing[0]);
    return check_replaceable(settings, path, err);
}

/* An extract of the same chains can be made again. Anything else may be the only copy. */
static int check_nothing_lost(const struct mc_settings *settings, const struct mc_run *run,
                              struct mc_error *err)
{
    const char *path = settings->output;
    struct stat output;
    if (settings->force || stat(path, &output) != 0 || output.st_size == 0 ||
        mc_is_extract_of(path, run))
        return MC_OK;
    return mc_fail(
        err, MC_BAD_INPUT, "%s exists%s; name another file, or replace it with --force", path,
        wants_csv(settings) || run->foreign ? "" : ", and is no extract of the same runs");
}

static int reduce_to_best(const struct mc_runs *runs, struct mc_request *request, double *best,
                          struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_results results;
    request->trust_stored = true;
    MC_TRY(mc_reduce(&arena, runs, request, &results, err));
    *best = results.results->best->shape->step_size;
    mc_note(mc_converged(results.results->best)
                ? "the recommended step size is %s"
                : "no step size is converged; the provisional best is %s",
            mc_text_of_number(*best).text);
    return MC_OK;
}

/* By all variables and all draws after --discard, since thinning would flatten the curve. */
static int find_best(const struct mc_settings *settings, const struct mc_runs *selected,
                     struct mc_request *request, double *best, struct mc_error *err)
{
    if (settings->thin <= 1 && settings->variables.count == 0)
        return reduce_to_best(selected, request, best, err);
    struct mc_selection all = mc_selection_of(settings);
    all.variable_count = all.thin = 0;
    struct mc_runs whole;
    int status = mc_open_operands(settings, all, request, &whole, err);
    if (status == MC_OK)
        status = reduce_to_best(&whole, request, best, err);
    mc_runs_close(&whole);
    return status;
}

static int choose_steps(const struct mc_settings *settings, const struct mc_runs *runs,
                        struct mc_request *request, struct mc_range *steps, struct mc_error *err)
{
    const struct mc_run *run = runs->runs;
    if (runs->count > 1)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s and %s cannot be pooled, and one file holds one run; extract them apart",
                       run[0].label, run[1].label);
    *steps = (struct mc_range){0, run->step_count};
    /* GetDist would take the chains of every step size as equally good. */
    if ((settings->step.kind != MC_BEST_STEP && !wants_getdist(settings)) || run->step_count == 1)
        return MC_OK;
    double best;
    MC_TRY(find_best(settings, runs, request, &best, err));
    for (steps->count = 1; steps->first < run->step_count; steps->first++)
        if (run->steps[steps->first].step_size == best)
            return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "%s kept no draws of step size %s; name another with --step-size", run->label,
                   mc_text_of_number(best).text);
}

/* Whether a file of the run has rows of step sizes that kept no draws, as after keep: best. */
static bool has_rows_without_draws(const struct mc_run *run)
{
    for (size_t i = 0; !run->foreign && i < run->path_count; i++) {
        MC_SCOPED_ARENA(arena);
        struct mc_result stored;
        struct mc_error ignored;
        if (mc_result_load(&arena, mc_tables_beside(&arena, run->paths[i]), NULL, &stored,
                           &ignored) != MC_OK)
            continue;
        /* Both lists rise. */
        for (size_t p = 0, s = 0; stored.point_count > 1 && p < stored.point_count; p++) {
            double step_size = stored.points[p].shape->step_size;
            while (s < run->step_count && run->steps[s].step_size < step_size)
                s++;
            if (s == run->step_count || run->steps[s].step_size != step_size)
                return true;
        }
    }
    return false;
}

/* Such rows cannot be made again from the output, so they go along unless something is selected. */
static int find_tables(struct mc_arena *arena, const struct mc_settings *settings,
                       const struct mc_runs *runs, struct mc_request request,
                       struct mc_results *tables, struct mc_error *err)
{
    bool wanted = wants_hdf5(settings) && settings->thin <= 1 &&
                  settings->step.kind == MC_EVERY_STEP && settings->variables.count == 0 &&
                  !discards(settings) && !settings->drop_chains.count &&
                  has_rows_without_draws(runs->runs);
    mc_broadcast(&wanted, sizeof wanted, 0);
    request.trust_stored = true;
    request.covariances = MC_COVARIANCE_TO_KEEP;
    return wanted ? mc_reduce(arena, runs, &request, tables, err) : MC_OK;
}

/* All the files are written before any takes its name. */
static int write_getdist(const char *output, const struct mc_step *step, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t count = MC_GETDIST_LISTS + step->chains, begun = 0;
    const char **drafts = MC_NEW(&arena, const char *, count), **old;
    int status = MC_OK;
    for (; begun < count && status == MC_OK; begun++) {
        const char *path = mc_getdist_path(&arena, output, begun);
        drafts[begun] = mc_sprintf(&arena, "%s.extracting", path);
        status = mc_create_draft(drafts[begun], path, err);
        if (status == MC_OK)
            status = mc_extract_getdist(drafts[begun], step, begun, err);
    }
    for (size_t i = mc_getdist_existing(&arena, output, &old); status == MC_OK && i-- > 0;)
        unlink(old[i]);
    for (size_t i = begun; i-- > 0;) {
        if (status == MC_OK)
            status = mc_move_into_place(drafts[i], mc_getdist_path(&arena, output, i), err);
        if (status != MC_OK)
            unlink(drafts[i]);
    }
    return status;
}

static int write_output(const struct mc_settings *settings, const struct mc_run *run,
                        struct mc_range steps, const struct mc_result *tables,
                        const struct mc_resources *resources, struct mc_error *err)
{
    const struct mc_step *step = &run->steps[steps.first];
    if (wants_getdist(settings))
        return write_getdist(settings->output, step, err);
    if (step->whole)
        mc_note("%s gets only the first %zu draws of each chain; -o ROOT.txt keeps them all",
                settings->output, step->draws);
    MC_SCOPED_ARENA(arena);
    const char *path = mc_follow_links(&arena, settings->output);
    const char *draft = mc_sprintf(&arena, "%s.extracting", path);
    bool csv = wants_csv(settings);
    MC_TRY(mc_create_draft(draft, path, err));
    int status =
        csv ? mc_extract_csv(draft, run, steps, settings->variables.count == 0, resources, err)
            : mc_extract_hdf5(draft, run, steps, err);
    if (status == MC_OK && tables)
        status = mc_result_store(draft, tables, err);
    if (status == MC_OK)
        status = mc_move_into_place(draft, path, err);
    if (status != MC_OK)
        unlink(draft);
    else if (csv && steps.count > 1)
        mc_note("%s holds the chains of %zu step sizes, told apart by its first column; "
                "--step-size best takes one",
                path, steps.count);
    return status;
}

int mc_command_extract(const struct mc_settings *settings, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    MC_TRY(MC_ON_FIRST_RANK(check_output(settings, err), err));
    struct mc_request request;
    MC_TRY(mc_request_of(settings, &request, err));
    struct mc_selection selection = mc_selection_of(settings);
    selection.step_size = request.step_size;
    selection.warmup = !discards(settings) && wants_hdf5(settings);
    struct mc_runs runs;
    struct mc_range steps;
    struct mc_results tables = {0};
    int status = mc_open_operands(settings, selection, &request, &runs, err);
    if (status == MC_OK)
        status = MC_ON_FIRST_RANK(check_nothing_lost(settings, runs.runs, err), err);
    if (status == MC_OK)
        status = choose_steps(settings, &runs, &request, &steps, err);
    if (status == MC_OK)
        status = find_tables(&arena, settings, &runs, request, &tables, err);
    if (status == MC_OK)
        status = MC_ON_FIRST_RANK(
            write_output(settings, runs.runs, steps, tables.results, &request.resources, err), err);
    mc_runs_close(&runs);
    return status;
}
