#include "run/resume.h"

#include "base/replace.h"
#include "base/size.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "run/density_check.h"
#include "run/identity.h"

#include <sys/stat.h>
#include <unistd.h>

size_t mc_file_bytes(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (size_t)status.st_size : 0;
}

size_t mc_agreed_file_bytes(const char *path)
{
    size_t bytes = mc_rank() == 0 ? mc_file_bytes(path) : 0;
    mc_broadcast(&bytes, sizeof bytes, 0);
    return bytes;
}

static bool has_planned_steps(const struct mc_plan *plan, const struct mc_run_shape *shape)
{
    const struct mc_run_shape *grid = &plan->header.shape;
    for (size_t i = 0; shape->step_sizes && i < shape->steps; i++)
        if (mc_step_index(grid, shape->step_sizes[i]) == SIZE_MAX ||
            (i > 0 && shape->step_sizes[i] <= shape->step_sizes[i - 1]))
            return false;
    return shape->steps == grid->steps || (shape->steps > 0 && mc_plan_in_waves(plan));
}

static int refuse_unless_forced(const struct mc_plan *plan, const struct mc_existing_file *file,
                                const char *difference, struct mc_error *err)
{
    if (plan->settings->force)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "%s holds a run with %s; choose another output with -o, or add --force to "
                   "replace it",
                   file->path, difference);
}

static int examine(struct mc_arena *arena, const struct mc_plan *plan, const char *path,
                   struct mc_existing_file *file, struct mc_error *err)
{
    struct mc_run_header header;
    struct mc_run_offsets offsets;
    if (mc_run_file_inspect(arena, path, &header, &offsets, err) != MC_OK)
        return mc_fail(err, MC_BAD_INPUT, "%s; move it away, or choose another output with -o",
                       err->message);
    if (!offsets.draws)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is not a run that can be continued; move it away, or choose another "
                       "output with -o",
                       path);
    const char *difference = mc_run_difference(arena, &plan->header, &header);
    if (!difference && !has_planned_steps(plan, &header.shape))
        difference = "other step sizes";
    const char *release = mc_release_to_continue(&plan->header, &header);
    if (release && !plan->settings->force)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s holds a run of mcsweep %.40s, whose %s makes other draws; continue it "
                       "with that release, "
                       "choose another output with -o, or add --force to start again",
                       path, release, mc_run_attribute(&header, "sampler"));
    if (difference)
        MC_TRY(refuse_unless_forced(plan, file, difference, err));
    file->usable = !difference;
    file->outdated = difference && mc_run_is_outdated(&plan->header, &header);
    file->damaged = file->usable && mc_rank() == 0 &&
                    (header.shape.first_chain != plan->header.shape.first_chain ||
                     !mc_run_file_is_intact(path, &offsets));
    file->shape = header.shape;
    return MC_OK;
}

static int find(struct mc_arena *arena, const struct mc_plan *plan, const char *path,
                struct mc_existing_file *file, struct mc_error *err)
{
    struct stat status;
    bool special = mc_rank() == 0 && stat(path, &status) == 0 && !S_ISREG(status.st_mode);
    MC_TRY(mc_agree(
        special ? mc_fail(err, MC_BAD_INPUT, "%s is not a regular file; name one with -o", path)
                : MC_OK,
        err));
    *file = (struct mc_existing_file){.path = path, .bytes = mc_agreed_file_bytes(path)};
    /* An empty file, as mktemp makes, holds nothing to lose. */
    if (!file->bytes)
        return MC_OK;
    MC_SCOPED_ARENA(names);
    MC_TRY(mc_shared_name(&names, path, &path, err));
    MC_TRY(mc_agree(examine(arena, plan, path, file, err), err));
    mc_broadcast(&file->damaged, sizeof file->damaged, 0);
    return MC_OK;
}

int mc_resume_find(struct mc_arena *arena, const struct mc_plan *plan, const struct mc_paths *paths,
                   struct mc_existing *existing, struct mc_error *err)
{
    MC_TRY(find(arena, plan, paths->output, &existing->finished, err));
    MC_TRY(find(arena, plan, paths->partial, &existing->partial, err));
    return find(arena, plan, paths->best, &existing->best, err);
}

struct mc_existing mc_just_finished(const struct mc_paths *paths, uint64_t draws)
{
    struct mc_existing_file output = {paths->output, mc_agreed_file_bytes(paths->output),
                                      .usable = true, .shape.draws = draws};
    return (struct mc_existing){output, {.path = paths->partial}, {.path = paths->best}};
}

int mc_resume_check_density(const struct mc_plan *plan, struct mc_existing *existing,
                            struct mc_error *err)
{
    struct mc_existing_file *files[] = {&existing->finished, &existing->partial, &existing->best};
    for (size_t i = 0; i < MC_COUNT(files); i++) {
        MC_SCOPED_ARENA(arena);
        const char *difference = NULL;
        if (files[i]->usable)
            MC_TRY(mc_density_difference(&arena, &plan->job, files[i]->path, &difference, err));
        if (!difference)
            continue;
        MC_TRY(refuse_unless_forced(plan, files[i], difference, err));
        files[i]->usable = false;
        files[i]->outdated = true;
    }
    /* The waves of a sweep are one run. */
    if (existing->partial.outdated && existing->best.usable)
        existing->best.outdated = true;
    return MC_OK;
}

/* The ending keeps them from a pattern such as *.h5, which would pool them with the new run. */
static struct mc_paths unused_paths(struct mc_arena *arena, const char *output)
{
    for (size_t number = 1;; number++) {
        struct mc_paths paths = mc_paths_of(arena, mc_sprintf(arena, "%s.old%zu", output, number));
        if (access(paths.output, F_OK) && access(paths.partial, F_OK) && access(paths.best, F_OK))
            return paths;
    }
}

static int rename_outdated(struct mc_arena *arena, const struct mc_paths *paths,
                           const struct mc_existing *existing, const char **output,
                           struct mc_error *err)
{
    MC_TRY(mc_check_replaceable(paths->output, err));
    struct mc_paths to = unused_paths(arena, paths->output);
    *output = existing->finished.outdated ? to.output : paths->output;
    if (existing->best.outdated && mc_file_bytes(paths->tables))
        MC_TRY(mc_move_into_place(paths->tables, to.tables, err));
    const struct mc_existing_file *files[] = {&existing->best, &existing->partial,
                                              &existing->finished};
    const char *names[] = {to.best, to.partial, to.output};
    for (size_t i = 0; i < MC_COUNT(files); i++) {
        if (!files[i]->outdated)
            continue;
        MC_TRY(mc_move_into_place(files[i]->path, names[i], err));
        mc_note("%s was made with another log density or version, and is kept as %s",
                files[i]->path, names[i]);
    }
    return MC_OK;
}

int mc_resume_set_aside(struct mc_arena *arena, const struct mc_paths *paths,
                        struct mc_existing *existing, const char **output, struct mc_error *err)
{
    if (existing->finished.outdated || existing->partial.outdated || existing->best.outdated)
        MC_TRY(MC_ON_FIRST_RANK(rename_outdated(arena, paths, existing, output, err), err));
    struct mc_existing_file *files[] = {&existing->finished, &existing->partial, &existing->best};
    for (size_t i = 0; i < MC_COUNT(files); i++)
        if (files[i]->outdated)
            *files[i] = (struct mc_existing_file){.path = files[i]->path};
    return MC_OK;
}

uint64_t mc_draws_to_reach(const struct mc_existing *existing, uint64_t wanted)
{
    const struct mc_existing_file *files[] = {&existing->finished, &existing->partial,
                                              &existing->best};
    for (size_t i = 0; i < MC_COUNT(files); i++)
        if (files[i]->usable)
            wanted = mc_larger(wanted, files[i]->shape.draws);
    return wanted;
}
