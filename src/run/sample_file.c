#include "run/sample_file.h"

#include "base/replace.h"
#include "parallel/ranks.h"
#include "run/checkpoint.h"
#include "run/memory.h"
#include "run/restore.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const char *mc_building_path(struct mc_arena *arena, const char *path)
{
    return mc_sprintf(arena, "%s.new", path);
}

static int copy_source(struct mc_arena *arena, struct mc_sweep *sweep, const char *path,
                       const struct mc_open_run *source, struct mc_error *err)
{
    int status = mc_run_open_on_all(arena, path, true, &sweep->output, err);
    if (status == MC_OK)
        status = mc_restore_draws(sweep, source, err);
    if (status == MC_OK)
        status = mc_checkpoint_save(sweep, &sweep->states, err);
    mc_shared_close(sweep->output.file);
    sweep->output.file = NULL;
    return status;
}

static int build(struct mc_arena *arena, const struct mc_plan *plan,
                 const struct mc_sampling *sampling, struct mc_sweep *sweep,
                 const struct mc_open_run *source, struct mc_error *err)
{
    const char *building = mc_building_path(arena, sampling->path);
    MC_TRY(MC_ON_FIRST_RANK(mc_create_draft(building, sampling->private_as, err), err));
    MC_TRY(
        MC_ON_FIRST_RANK(mc_run_file_create(building, &sampling->header, plan->exact, err), err));
    int status =
        source->file ? mc_agree(copy_source(arena, sweep, building, source, err), err) : MC_OK;
    if (status == MC_OK)
        return MC_ON_FIRST_RANK(mc_move_into_place(building, sampling->path, err), err);
    if (mc_rank() == 0)
        unlink(building);
    return status;
}

/* Collective. Names the first chain that was damaged, if there is one on any rank. */
static int restore(const struct mc_plan *plan, const char *path, const struct mc_open_run *source,
                   enum mc_restoring depth, struct mc_sweep *sweep, bool *damaged,
                   struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_local_chain *chain = NULL;
    MC_TRY(mc_agree(mc_restore_chains(sweep, source, depth, plan->resources.threads, &chain, err),
                    err));
    int64_t before_end = chain ? INT64_MAX - (int64_t)mc_chain_index(sweep, chain) : 0;
    mc_merge_largest(&before_end, 1);
    *damaged = before_end > 0;
    if (!*damaged || depth == MC_RESTORE_FINISHED)
        return MC_OK;
    const struct mc_run_shape *shape = sweep->shape;
    size_t index = (size_t)(INT64_MAX - before_end);
    mc_note("%s is damaged, first in %s; each such chain goes back to a sound checkpoint or to its "
            "start, and will make the same draws",
            path,
            mc_chain_text(&arena, (int64_t)(shape->first_chain + index % shape->chains),
                          shape->step_sizes ? shape->step_sizes[index / shape->chains] : NAN));
    return MC_OK;
}

int mc_check_chains(const struct mc_plan *plan, const char *path, bool *sound, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_open_run run = {0};
    bool damaged = false;
    int status = mc_run_open_on_all(&arena, path, false, &run, err);
    if (status == MC_OK && run.offsets.checksums)
        status = restore(plan, path, &run, MC_RESTORE_FINISHED,
                         mc_sweep_create(&arena, &plan->job, &run.header.shape), &damaged, err);
    mc_shared_close(run.file);
    *sound = !damaged;
    return status;
}

static void announce_sampling(const struct mc_sampling *sampling, const struct mc_sweep *sweep,
                              uint64_t target)
{
    bool due = false;
    for (size_t i = 0; i < sweep->chain_count; i++)
        due |= mc_record_is_due(sweep->chains[i].record, target);
    mc_merge(&due, sizeof due);
    if (due)
        sampling->on_sampling(sampling->context);
}

/* Starts come before the file, so that a model without a valid start leaves nothing behind. */
static int prepare(struct mc_arena *arena, const struct mc_plan *plan,
                   const struct mc_sampling *sampling, struct mc_sweep *sweep,
                   const struct mc_engine_options *options, struct mc_open_run *source,
                   struct mc_error *err)
{
    bool damaged = false;
    if (sampling->source) {
        MC_TRY(mc_run_open_on_all(arena, sampling->source, false, source, err));
        MC_TRY(restore(plan, sampling->source, source, MC_RESTORE_DRAWS, sweep, &damaged, err));
    }
    announce_sampling(sampling, sweep, 0);
    MC_TRY(mc_engine_start(sweep, options, err));
    bool in_place = sampling->source && strcmp(sampling->source, sampling->path) == 0 &&
                    !sampling->rebuild &&
                    source->header.shape.draws == sampling->header.shape.draws;
    if (!in_place)
        MC_TRY(build(arena, plan, sampling, sweep, source, err));
    MC_TRY(mc_run_open_on_all(arena, sampling->path, true, &sweep->output, err));
    /* Neither slot may go on counting draws that are to be made again. */
    for (int slot = 0; in_place && damaged && slot < 2; slot++)
        MC_TRY(mc_agree(mc_checkpoint_save(sweep, &sweep->states, err), err));
    return MC_OK;
}

int mc_sample_file(const struct mc_plan *plan, const struct mc_sampling *sampling,
                   struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run_shape *shape = &sampling->header.shape;
    struct mc_sweep *sweep = mc_sweep_create(&arena, &plan->job, shape);
    struct mc_resources left = mc_resources_left(plan, shape->steps);
    struct mc_engine_options options = {.batching = mc_batching_choose(&plan->job, shape, &left),
                                        .checkpoint_every = plan->settings->checkpoint_every,
                                        .checkpoint = mc_checkpoint_save,
                                        .progress = sampling->progress,
                                        .context = sampling->context};
    struct mc_open_run source = {0};
    int status = prepare(&arena, plan, sampling, sweep, &options, &source, err);
    mc_shared_close(source.file);
    if (status == MC_OK) {
        announce_sampling(sampling, sweep, mc_sweep_target(sweep));
        status = mc_engine_sample(sweep, &options, err);
    }
    mc_shared_close(sweep->output.file);
    return status;
}
