#include "run/restore.h"

#include "base/size.h"
#include "base/stop.h"
#include "base/tasks.h"
#include "run/checkpoint.h"
#include "store/draws.h"

#include <math.h>
#include <string.h>

enum { WINDOW_BYTES = 1 << 18, TASK_BYTES = 1 << 24, COPY_BYTES = 1 << 21 };
enum { SHORT_ROW_BYTES = 1 << 12 };

bool mc_record_is_safe(const struct mc_job *job, const struct mc_record *record)
{
    for (size_t f = 0; f < job->format.field_count; f++) {
        const struct mc_field *field = &job->format.fields[f];
        if (!field->most)
            continue;
        double index;
        memcpy(&index, &record->state[field->offset], sizeof index);
        if (index != floor(index) || index < (double)field->least || index > (double)field->most)
            return false;
    }
    return record->started == 1;
}

struct restore {
    struct mc_sweep *sweep;
    const struct mc_open_run *source;
    enum mc_restoring depth;
    struct mc_checksum_names names;
    struct mc_range *tasks; /* of the sweep's chains, which lie side by side in the source */
    bool *damaged;          /* [chain] */
    char *windows;          /* [thread][WINDOW_BYTES] */
};

/* A chain's slot. */
struct slot {
    const struct mc_record *record;          /* NULL if it is unsound, or has been tried */
    const struct mc_chain_checksums *stored; /* NULL if they are unsound, or the file has none */
};

struct attempt {
    struct slot slots[2];
    int tried; /* the slot whose draws are being checked, or -1 */
    struct mc_chain_checksums *found;
};

static struct slot judge_slot(const struct restore *restore, size_t chain,
                              const struct mc_record *record, const struct mc_chain_checksums *sums)
{
    const struct mc_job *job = restore->sweep->job;
    const struct mc_local_chain *held = &restore->sweep->chains[chain];
    uint64_t last = job->options.warmup + restore->source->header.shape.draws * job->thin;
    struct slot slot = {record, sums};
    if (record->checksum != mc_record_checksum(job, held, record) ||
        !mc_record_is_safe(job, record) || record->transitions > last) {
        restore->damaged[chain] |= record->checksum != 0 && restore->depth != MC_RESTORE_FINISHED;
        slot.record = NULL;
    }
    if (!sums)
        return slot;
    if (sums->own != mc_slot_checksum(restore->sweep, held, sums, &restore->names))
        return (struct slot){0};
    /* A kill can come between a record and its checksums. */
    if (sums->draws != mc_draws_after(job, record->transitions) ||
        sums->warmup_draws != mc_warmup_draws_after(job, record->transitions) ||
        (restore->depth == MC_RESTORE_FINISHED && record->transitions != last))
        slot.record = NULL;
    return slot;
}

static int read_slots(struct mc_arena *arena, const struct restore *restore, struct mc_range chains,
                      struct attempt *attempts, struct mc_error *err)
{
    const struct mc_open_run *source = restore->source;
    size_t index = mc_index_in(&source->header.shape, &restore->sweep->chains[chains.first]);
    size_t record_words = restore->sweep->job->format.record_words, words = restore->names.count;
    bool checked = source->offsets.checksums && restore->depth != MC_RESTORE_RECORDS;
    for (size_t slot = 0; slot < 2; slot++) {
        uint64_t *records = MC_NEW(arena, uint64_t, chains.count * record_words);
        uint64_t *sums = MC_NEW(arena, uint64_t, chains.count * words);
        MC_TRY(mc_shared_read(source->file, mc_record_offset(source, slot, index), records,
                              chains.count * record_words * sizeof *records, err));
        if (checked)
            MC_TRY(mc_shared_read(source->file, mc_checksums_offset(source, slot, index), sums,
                                  chains.count * words * sizeof *sums, err));
        for (size_t i = 0; i < chains.count; i++)
            attempts[i].slots[slot] =
                judge_slot(restore, chains.first + i, (void *)&records[i * record_words],
                           checked ? (void *)&sums[i * words] : NULL);
    }
    return MC_OK;
}

/* Finds the checksums of one array's rows, for the chains from `index` on that are being tried.
 * Reading ahead takes many short rows in one call. */
static int sum_rows(const struct mc_open_run *source, size_t which, size_t index,
                    struct attempt *attempts, size_t count, char *window, struct mc_error *err)
{
    struct mc_chain_array array = mc_chain_array_at(&source->header.shape, &source->offsets, which);
    uint64_t row = array.offset + index * array.row_bytes, limit = row + count * array.row_bytes;
    uint64_t window_begin = 0, window_end = 0;
    for (struct attempt *a = attempts; a < attempts + count; a++, row += array.row_bytes) {
        if (a->tried < 0)
            continue;
        a->found->arrays[which] = 0;
        uint64_t end = row + mc_values_covered(a->found, &array) * array.value_bytes;
        for (uint64_t at = row, size; at < end; at += size) {
            if (at >= window_end) {
                if (mc_stop_requested())
                    return MC_STOPPED;
                window_begin = at;
                window_end = mc_smaller(at + WINDOW_BYTES, limit);
                MC_TRY(mc_shared_read(source->file, at, window, window_end - at, err));
            }
            size = mc_smaller(end, window_end) - at;
            a->found->arrays[which] +=
                mc_checksum(window + (at - window_begin), array.value_bytes,
                            (at - row) / array.value_bytes, size / array.value_bytes);
        }
    }
    return MC_OK;
}

static void try_newest(const struct mc_job *job, struct attempt *attempt)
{
    const struct mc_record *first = attempt->slots[0].record, *second = attempt->slots[1].record;
    attempt->tried = second && (!first || second->transitions > first->transitions) ? 1
                     : first                                                        ? 0
                                                                                    : -1;
    uint64_t transitions = attempt->tried < 0 ? 0 : (attempt->tried ? second : first)->transitions;
    attempt->found->draws = mc_draws_after(job, transitions);
    attempt->found->warmup_draws = mc_warmup_draws_after(job, transitions);
}

static void accept_if_sound(const struct restore *restore, size_t chain, struct attempt *attempt,
                            size_t arrays)
{
    struct mc_sweep *sweep = restore->sweep;
    struct slot *slot = &attempt->slots[attempt->tried];
    if (!slot->stored ||
        memcmp(slot->stored->arrays, attempt->found->arrays, arrays * sizeof(uint64_t)) == 0) {
        size_t kept = mc_draw_array_count(sweep->shape);
        memcpy(sweep->chains[chain].record, slot->record,
               sweep->job->format.record_words * sizeof(uint64_t));
        memcpy(&sweep->states.sums[chain * kept], attempt->found->arrays, kept * sizeof(uint64_t));
        sweep->chains[chain].next_slot = !attempt->tried;
        attempt->slots[!attempt->tried].record = NULL;
    }
    slot->record = NULL;
}

static bool was_set_back(const struct restore *restore, const struct mc_record *record,
                         const struct attempt *attempt, uint64_t draws_done)
{
    const struct mc_job *job = restore->sweep->job;
    uint64_t draws = mc_draws_after(job, record->transitions);
    if (restore->depth == MC_RESTORE_FINISHED)
        return !record->started || draws_done != draws;
    uint64_t kept = draws + mc_warmup_draws_after(job, record->transitions);
    for (const struct slot *slot = attempt->slots; slot < attempt->slots + 2; slot++)
        if (slot->stored && slot->stored->draws + slot->stored->warmup_draws > kept)
            return true;
    return draws_done > draws;
}

static int restore_some(void *context, size_t task, size_t worker, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct restore *restore = context;
    const struct mc_sweep *sweep = restore->sweep;
    const struct mc_open_run *source = restore->source;
    struct mc_range chains = restore->tasks[task];
    size_t index = mc_index_in(&source->header.shape, &sweep->chains[chains.first]);
    size_t words = restore->names.count;
    size_t arrays = restore->depth == MC_RESTORE_FINISHED ? words - MC_CHECKSUM_HEAD
                    : restore->depth == MC_RESTORE_DRAWS  ? mc_draw_array_count(sweep->shape)
                                                          : 0;
    struct attempt *attempts = MC_NEW(&arena, struct attempt, chains.count);
    uint64_t *found = MC_NEW(&arena, uint64_t, chains.count * words);
    uint64_t *done = MC_NEW(&arena, uint64_t, chains.count);
    MC_TRY(read_slots(&arena, restore, chains, attempts, err));
    MC_TRY(mc_shared_read(source->file, source->offsets.draws_done + index * sizeof *done, done,
                          chains.count * sizeof *done, err));

    /* A copy made while a job ran has a checkpoint newer than its draws. The older may do. */
    for (int round = 0; round < 2; round++) {
        for (size_t i = 0; i < chains.count; i++) {
            attempts[i].found = (void *)&found[i * words];
            try_newest(sweep->job, &attempts[i]);
        }
        for (size_t array = 0; array < arrays; array++)
            MC_TRY(sum_rows(source, array, index, attempts, chains.count,
                            restore->windows + worker * WINDOW_BYTES, err));
        for (size_t i = 0; i < chains.count; i++)
            if (attempts[i].tried >= 0)
                accept_if_sound(restore, chains.first + i, &attempts[i], arrays);
    }
    for (size_t i = 0; i < chains.count; i++)
        restore->damaged[chains.first + i] |=
            was_set_back(restore, sweep->chains[chains.first + i].record, &attempts[i], done[i]);
    return MC_OK;
}

/* The chains from `first` on that lie side by side in any file of the run; `most` at most. */
static size_t count_neighbours(const struct mc_sweep *sweep, size_t first, size_t most)
{
    const struct mc_local_chain *chains = &sweep->chains[first];
    size_t count = 1;
    while (count < mc_smaller(sweep->chain_count - first, most) &&
           chains[count].step == chains->step && chains[count].number == chains->number + count)
        count++;
    return count;
}

static size_t cut_into_tasks(struct mc_arena *arena, struct restore *restore)
{
    const struct mc_sweep *sweep = restore->sweep;
    const struct mc_run_shape *shape = &restore->source->header.shape;
    size_t bytes = (shape->draws + shape->warmup_draws) * mc_draw_bytes(sweep->job) +
                   16 * (shape->record_words + restore->names.count) * sizeof(uint64_t);
    size_t most = mc_divide_up(TASK_BYTES, bytes), count = 0;
    for (size_t first = 0, end; first < sweep->chain_count; first = end) {
        end = first + count_neighbours(sweep, first, most);
        restore->tasks = mc_grow(arena, restore->tasks, count, sizeof *restore->tasks);
        restore->tasks[count++] = (struct mc_range){first, end - first};
    }
    return count;
}

int mc_restore_chains(struct mc_sweep *sweep, const struct mc_open_run *source,
                      enum mc_restoring depth, size_t threads,
                      const struct mc_local_chain **damaged, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct restore restore = {.sweep = sweep,
                              .source = source,
                              .depth = depth,
                              .names = mc_checksum_names_of(&arena, sweep->shape),
                              .damaged = MC_NEW(&arena, bool, sweep->chain_count),
                              .windows = mc_buffer(&arena, threads, WINDOW_BYTES)};
    MC_TRY(mc_run_tasks(cut_into_tasks(&arena, &restore), threads, restore_some, &restore, err));
    *damaged = NULL;
    for (size_t i = sweep->chain_count; i-- > 0;)
        *damaged = restore.damaged[i] ? &sweep->chains[i] : *damaged;
    return MC_OK;
}

/* One array of some chains that lie side by side in both files. */
struct copy {
    const struct mc_sweep *sweep;
    const struct mc_open_run *source;
    const struct mc_local_chain *chains;
    struct mc_chain_array from, to; /* with the offsets of the first of them */
    char *buffer;
};

static size_t bytes_made(const struct copy *copy, size_t chain)
{
    const struct mc_job *job = copy->sweep->job;
    uint64_t transitions = copy->chains[chain].record->transitions;
    struct mc_chain_checksums made = {.draws = mc_draws_after(job, transitions),
                                      .warmup_draws = mc_warmup_draws_after(job, transitions)};
    return mc_values_covered(&made, &copy->from) * copy->from.value_bytes;
}

static int copy_long_row(const struct copy *copy, size_t chain, struct mc_error *err)
{
    uint64_t from = copy->from.offset + chain * copy->from.row_bytes;
    uint64_t to = copy->to.offset + chain * copy->to.row_bytes;
    for (size_t done = 0, bytes = bytes_made(copy, chain); done < bytes; done += COPY_BYTES) {
        if (mc_stop_requested())
            return MC_STOPPED;
        size_t size = mc_smaller(COPY_BYTES, bytes - done);
        MC_TRY(mc_shared_read(copy->source->file, from + done, copy->buffer, size, err));
        MC_TRY(mc_shared_write(copy->sweep->output.file, to + done, copy->buffer, size, err));
    }
    return MC_OK;
}

/* In one read and one write. The rows may have grown, so they move apart from the last on. */
static int copy_short_rows(const struct copy *copy, size_t count, struct mc_error *err)
{
    size_t old = copy->from.row_bytes, new = copy->to.row_bytes;
    MC_TRY(mc_shared_read(copy->source->file, copy->from.offset, copy->buffer, count * old, err));
    for (size_t chain = count; chain-- > 0;) {
        size_t made = bytes_made(copy, chain);
        memmove(copy->buffer + chain * new, copy->buffer + chain * old, made);
        memset(copy->buffer + chain * new + made, 0, new - made);
    }
    return mc_shared_write(copy->sweep->output.file, copy->to.offset, copy->buffer, count * new,
                           err);
}

static int copy_array(struct copy copy, size_t array, size_t count, struct mc_error *err)
{
    const struct mc_run_shape *old = &copy.source->header.shape;
    copy.from = mc_chain_array_at(old, &copy.source->offsets, array);
    copy.to = mc_chain_array_at(copy.sweep->shape, &copy.sweep->output.offsets, array);
    copy.from.offset += mc_index_in(old, copy.chains) * copy.from.row_bytes;
    copy.to.offset += mc_chain_index(copy.sweep, copy.chains) * copy.to.row_bytes;
    if (copy.to.row_bytes <= SHORT_ROW_BYTES)
        return mc_stop_requested() ? MC_STOPPED : copy_short_rows(&copy, count, err);
    for (size_t chain = 0; chain < count; chain++)
        MC_TRY(copy_long_row(&copy, chain, err));
    return MC_OK;
}

int mc_restore_draws(const struct mc_sweep *sweep, const struct mc_open_run *source,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    char *buffer = mc_buffer(&arena, COPY_BYTES, 1);
    for (size_t first = 0, count; first < sweep->chain_count; first += count) {
        count = count_neighbours(sweep, first, COPY_BYTES / SHORT_ROW_BYTES);
        struct copy copy = {sweep, source, &sweep->chains[first], .buffer = buffer};
        for (size_t array = 0; array < mc_draw_array_count(sweep->shape); array++)
            MC_TRY(copy_array(copy, array, count, err));
    }
    return MC_OK;
}
