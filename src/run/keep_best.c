/* keep: best. Each wave of step sizes is a run file of its own, which is reduced and deleted.
 * One more file holds the draws of the best step size so far, and becomes the output in the end.
 * The tables so far have a third, since HDF5 would not reuse their space in that one. */
#include "run/session.h"

#include "base/replace.h"
#include "base/size.h"
#include "hdf5/tables.h"
#include "parallel/ranks.h"
#include "reduce/stored.h"
#include "run/sample_file.h"

#include <math.h>
#include <unistd.h>

struct waves {
    struct mc_session *session;
    struct mc_run_shape grid;
    struct mc_result *result;
    double kept;           /* the step size whose draws are in the best file, or 0 */
    bool *due;             /* [step] */
    struct mc_arena *list; /* of the result's points, which each wave replaces */
};

static double best_step(const struct waves *waves)
{
    return waves->result->best->shape->step_size;
}

/* A later wave can show the kept step size to be wrong. The true best then runs again. */
static size_t mark_due(struct waves *waves)
{
    const struct mc_result *result = waves->result;
    size_t count = 0;
    for (size_t step = 0, point = 0; step < waves->grid.steps; step++) {
        bool known = point < result->point_count &&
                     result->points[point].shape->step_size == waves->grid.step_sizes[step];
        point += known;
        waves->due[step] = !known;
        count += !known;
    }
    if (count == 0 && waves->kept != best_step(waves)) {
        waves->due[mc_step_index(&waves->grid, best_step(waves))] = true;
        count = 1;
    }
    return count;
}

static bool can_continue(const struct waves *waves, const struct mc_existing_file *partial)
{
    if (!partial->usable || partial->shape.draws != waves->grid.draws)
        return false;
    for (size_t i = 0; i < partial->shape.steps; i++)
        if (!waves->due[mc_step_index(&waves->grid, partial->shape.step_sizes[i])])
            return false;
    return true;
}

static struct mc_run_shape next_wave(struct mc_arena *arena, const struct waves *waves,
                                     size_t limit)
{
    struct mc_run_shape wave = waves->grid;
    double *step_sizes = MC_NEW(arena, double, limit);
    wave.step_sizes = step_sizes;
    wave.steps = 0;
    for (size_t step = 0; step < waves->grid.steps && wave.steps < limit; step++)
        if (waves->due[step])
            step_sizes[wave.steps++] = waves->grid.step_sizes[step];
    return wave;
}

/* Moves the draws of the best step size to their own file, if this wave has them. */
static int keep_best(struct waves *waves, const struct mc_run_shape *wave, struct mc_error *err)
{
    const struct mc_paths *paths = &waves->session->paths;
    double best = best_step(waves);
    if (mc_step_index(wave, best) == SIZE_MAX)
        return MC_OK;
    waves->kept = best;
    struct mc_run_shape one = *wave;
    one.steps = 1;
    one.step_sizes = &best;
    if (wave->steps > 1)
        MC_TRY(mc_session_sample(waves->session, paths->next_best, &one,
                                 &(struct mc_existing_file){.path = paths->partial}, err));
    const char *from = wave->steps > 1 ? paths->next_best : paths->partial;
    return MC_ON_FIRST_RANK(mc_move_into_place(from, paths->best, err), err);
}

static int keep_tables(const struct waves *waves, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const char *path = waves->session->paths.tables, *building = mc_building_path(&arena, path);
    MC_TRY(mc_create_draft(building, waves->session->private_as, err));
    MC_TRY(mc_tables_create(building, err));
    MC_TRY(mc_result_store(building, waves->result, err));
    return mc_move_into_place(building, path, err);
}

static int add_to_tables(struct waves *waves, const char *path, struct mc_error *err)
{
    struct mc_result more;
    MC_TRY(mc_session_reduce(waves->session, path, &more, err));
    MC_SCOPED_ARENA(list);
    mc_result_join(&list, waves->result, &more);
    mc_arena_free(waves->list);
    *waves->list = list;
    list.blocks = NULL;
    return MC_OK;
}

static int run_wave(struct waves *waves, size_t due, size_t limit, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_session *session = waves->session;
    const char *path = session->paths.partial;
    struct mc_existing_file *partial = &session->existing.partial;
    bool continued = can_continue(waves, partial);
    partial->usable = false;
    struct mc_run_shape wave = next_wave(&arena, waves, limit);
    if (continued) {
        wave.steps = partial->shape.steps;
        wave.step_sizes = partial->shape.step_sizes;
    } else if (mc_rank() == 0) {
        unlink(path);
    }
    session->base = 1 - (double)due / (double)waves->grid.steps;
    session->span = (double)wave.steps / (double)waves->grid.steps;
    MC_TRY(mc_session_sample(session, path, &wave, continued ? partial : NULL, err));
    MC_TRY(add_to_tables(waves, path, err));
    MC_TRY(keep_best(waves, &wave, err));
    return MC_ON_FIRST_RANK(keep_tables(waves, err), err);
}

static bool has_all_draws(const struct waves *waves, const struct mc_existing_file *file)
{
    return file->usable && file->shape.steps == 1 && file->shape.draws == waves->grid.draws;
}

/* Damaged tables are made again, like those of waves that are still to run. */
static void take_tables(struct waves *waves, const char *path)
{
    struct mc_error cause;
    if (mc_session_load(waves->session, path, waves->result, &cause) == MC_OK)
        return;
    mc_note("the tables in %s are damaged, so the grid runs again", path);
    *waves->result = (struct mc_result){0};
}

/* From an unfinished sweep, or from a finished one that is to be mended. */
static int resume_waves(struct waves *waves, struct mc_error *err)
{
    struct mc_session *session = waves->session;
    const struct mc_paths *paths = &session->paths;
    const struct mc_existing_file *best = &session->existing.best;
    const struct mc_existing_file *finished = &session->existing.finished;
    if (!has_all_draws(waves, best)) {
        if (mc_rank() == 0)
            unlink(paths->tables);
        best = finished;
    }
    if (!has_all_draws(waves, best))
        return MC_OK;
    if (mc_agreed_file_bytes(paths->tables))
        take_tables(waves, paths->tables);
    else if (has_all_draws(waves, finished))
        take_tables(waves, paths->output);

    /* This checks the kept draws, and makes again any that are damaged. */
    struct mc_run_shape kept = waves->grid;
    kept.steps = 1;
    kept.step_sizes = best->shape.step_sizes;
    waves->kept = kept.step_sizes[0];
    session->span = 1 / (double)waves->grid.steps;
    session->base = fmax(1 - (double)(mark_due(waves) + 1) * session->span, 0);
    MC_TRY(mc_session_sample(session, paths->best, &kept, best, err));
    /* A kill can come between the draws and their tables. */
    mark_due(waves);
    bool behind = waves->due[mc_step_index(&waves->grid, waves->kept)];
    return behind ? add_to_tables(waves, paths->best, err) : MC_OK;
}

int mc_session_keep_best(struct mc_session *session, uint64_t draws, size_t wave,
                         struct mc_result *result, struct mc_error *err)
{
    const struct mc_paths *paths = &session->paths;
    struct waves waves = {
        .session = session, .grid = session->plan->header.shape, .result = result};
    waves.grid.draws = draws;
    waves.due = MC_NEW(session->results, bool, waves.grid.steps);
    waves.list = mc_arena_within(session->results);
    *result = (struct mc_result){0};
    MC_TRY(resume_waves(&waves, err));
    for (size_t due; (due = mark_due(&waves)) > 0;)
        MC_TRY(run_wave(&waves, due, wave, err));
    if (mc_rank() == 0)
        unlink(paths->partial);
    MC_TRY(mc_session_publish(paths->best, result, paths->output, err));
    if (mc_rank() == 0)
        unlink(paths->tables);
    return MC_OK;
}
