#include "run/status.h"

#include "base/size.h"
#include "reduce/reduce.h"
#include "reduce/stored.h"
#include "run/resume.h"
#include "store/extract.h"
#include "store/open_run.h"

#include <math.h>
#include <string.h>

enum { PIECE_WORDS = 1 << 17 };

/* From the records, which count warm-up too. A report of progress can do without their checksums.
 */
static int read_progress(struct mc_arena *arena, const struct mc_open_run *run,
                         struct mc_run_status *status, struct mc_error *err)
{
    const struct mc_run_shape *shape = &run->header.shape;
    size_t words = shape->record_words, chains = shape->steps * shape->chains;
    if (words < sizeof(struct mc_record) / sizeof(uint64_t))
        return mc_fail(err, MC_BAD_INPUT, "the checkpoint in %s is damaged", status->path);
    double total = (double)mc_run_count(&run->header, "warmup") +
                   (double)shape->draws * (double)mc_run_count(&run->header, "thin");
    size_t limit = mc_divide_up(PIECE_WORDS, words);
    uint64_t *records = MC_NEW(arena, uint64_t, 2 * limit * words),
             *done = MC_NEW(arena, uint64_t, limit);
    size_t moved = 0;
    status->least_done = shape->draws;
    for (size_t first = 0; first < chains; first += limit) {
        size_t count = mc_smaller(limit, chains - first);
        for (size_t slot = 0; slot < 2; slot++)
            MC_TRY(mc_shared_read(run->file, mc_record_offset(run, slot, first),
                                  &records[slot * limit * words], count * words * sizeof *records,
                                  err));
        MC_TRY(mc_shared_read(run->file, run->offsets.draws_done + first * sizeof *done, done,
                              count * sizeof *done, err));
        for (size_t i = 0; i < count; i++) {
            const struct mc_record *a = (void *)&records[i * words],
                                   *b = (void *)&records[(limit + i) * words];
            const struct mc_record *newer = a->transitions > b->transitions ? a : b;
            status->done += fmin((double)newer->transitions / total, 1) / (double)chains;
            status->cpu_seconds += newer->seconds;
            /* Each chain at its own pace, since the slow ones have the most to do. */
            if (newer->transitions > 0)
                status->cpu_seconds_left +=
                    newer->seconds * fmax(total / (double)newer->transitions - 1, 0);
            moved += newer->transitions > 0;
            status->least_done = mc_smaller(status->least_done, done[i]);
            status->most_done = mc_larger(status->most_done, done[i]);
        }
    }
    /* Those that have not begun are taken to be like the rest. */
    status->cpu_seconds_left += (status->cpu_seconds + status->cpu_seconds_left) *
                                (double)(chains - moved) / (double)mc_larger(moved, 1);
    status->steps = shape->steps;
    status->chains = shape->chains;
    status->draws = shape->draws;
    return MC_OK;
}

int mc_run_status_read(struct mc_arena *arena, const char *name, struct mc_run_status *status,
                       struct mc_error *err)
{
    struct mc_paths paths = mc_paths_of(arena, mc_finished_name(arena, name));
    *status = (struct mc_run_status){.output = paths.output};
    status->running = mc_lock_peek(&paths, &status->beat);
    const char *candidates[] = {paths.partial, paths.best, paths.output};
    for (size_t i = 0; i < MC_COUNT(candidates) && !status->path; i++)
        if (mc_file_bytes(candidates[i]))
            status->path = candidates[i];
    if (!status->path && !status->running &&
        (mc_file_bytes(paths.pilot) || mc_file_bytes(mc_paths_of(arena, paths.pilot).partial)))
        return mc_run_status_read(arena, paths.pilot, status, err);
    if (!status->path)
        return status->running ? MC_OK
                               : mc_fail(err, MC_BAD_INPUT, "there is no run at %s or %s",
                                         paths.output, paths.partial);
    status->finished = status->path == paths.output;

    struct mc_open_run run = {0};
    int outcome = mc_run_open(arena, status->path, false, &run, err);
    /* An extract, such as the joined parts of an array, is whole and has no checkpoint. */
    if (outcome != MC_OK && status->finished && mc_is_hdf5_extract(status->path)) {
        status->path = NULL;
        return MC_OK;
    }
    if (outcome == MC_OK)
        outcome = read_progress(arena, &run, status, err);
    mc_shared_close(run.file);
    MC_TRY(outcome);

    const char *keep = mc_run_attribute(&run.header, "keep");
    const char *tables = status->finished ? paths.output : paths.tables;
    status->in_waves = keep && strcmp(keep, "best") == 0;
    struct mc_result reduced = {0};
    if (status->in_waves && mc_file_bytes(tables))
        MC_TRY(mc_result_load(arena, tables, NULL, &reduced, err));
    status->steps_reduced = reduced.point_count;
    return MC_OK;
}
