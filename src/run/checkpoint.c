#include "run/checkpoint.h"

#include "base/hash.h"
#include "base/size.h"

#include <math.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 20, RECORD_STATS = 2 };

const struct mc_chain_stat *mc_chain_stats(struct mc_arena *arena, const struct mc_job *job,
                                           size_t *count)
{
    struct mc_chain_stat *stats =
        MC_NEW(arena, struct mc_chain_stat, RECORD_STATS + job->format.field_count);
    stats[0].name = "transitions";
    stats[1].name = "seconds";
    *count = RECORD_STATS;
    for (size_t f = 0; f < job->format.field_count; f++) {
        const struct mc_field *field = &job->format.fields[f];
        if (field->role != MC_STATE)
            stats[(*count)++] =
                (struct mc_chain_stat){field->name, field->is_array ? field->count : 0};
    }
    return stats;
}

/* Keyed by the chain, so that a record in the wrong place is unsound too. */
uint64_t mc_record_checksum(const struct mc_job *job, const struct mc_local_chain *chain,
                            const struct mc_record *record)
{
    uint64_t key = mc_hash(chain->number, &chain->step_size, sizeof chain->step_size);
    return mc_hash(key, &record->started, (job->format.record_words - 1) * sizeof(uint64_t));
}

uint64_t mc_slot_checksum(const struct mc_sweep *sweep, const struct mc_local_chain *chain,
                          const struct mc_chain_checksums *sums,
                          const struct mc_checksum_names *names)
{
    return mc_own_checksum(sums, names, sweep->shape->step_sizes ? chain->step_size : NAN,
                           (int64_t)chain->number);
}

static struct mc_record *record_at(const struct mc_job *job, uint64_t *records, size_t index)
{
    return (struct mc_record *)&records[index * job->format.record_words];
}

/* The most chains that one transfer takes. */
static size_t piece_limit(const struct mc_run_shape *shape)
{
    return mc_divide_up(PIECE_BYTES,
                        (shape->record_words + mc_checksum_words(shape)) * sizeof(uint64_t));
}

/* How many chains from `first` on lie side by side in the file, and use the same slot next. */
static size_t piece_length(const struct mc_sweep *sweep, size_t first)
{
    const struct mc_local_chain *chains = &sweep->chains[first];
    size_t limit = mc_smaller(piece_limit(sweep->shape), sweep->chain_count - first), length = 1;
    while (length < limit && chains[length].next_slot == chains[0].next_slot &&
           mc_chain_index(sweep, &chains[length]) == mc_chain_index(sweep, chains) + length)
        length++;
    return length;
}

static void read_field(const struct mc_job *job, const struct mc_field *field,
                       const struct mc_record *record, double *values)
{
    double transitions = (double)mc_after_warmup(job, record->transitions);
    memcpy(values, &record->state[field->offset], field->count * sizeof *values);
    for (size_t i = 0; i < field->count; i++) {
        if (field->role == MC_RATE)
            values[i] = transitions > 0 ? values[i] / transitions : NAN;
        else if (field->role == MC_TOTAL && transitions == 0)
            values[i] = 0;
    }
}

/* Neighbouring chains on their way into one slot. */
struct piece {
    const struct mc_sweep *sweep;
    struct mc_local_chain *chains;
    size_t index, length;
    uint64_t *records;
    const uint64_t *sums;
    struct mc_checksum_names names;
    uint64_t *checksums; /* [length][names.count] */
    void *buffer;        /* as large as the records */
};

static struct mc_chain_checksums *checksums_at(const struct piece *piece, size_t chain)
{
    return (void *)&piece->checksums[chain * piece->names.count];
}

/* Writes one array of /chain_stats from the buffer. */
static int write_stat(const struct piece *piece, size_t stat, struct mc_error *err)
{
    const struct mc_sweep *sweep = piece->sweep;
    size_t which = mc_draw_array_count(sweep->shape) + stat;
    struct mc_chain_array array = mc_chain_array_at(sweep->shape, &sweep->output.offsets, which);
    for (size_t i = 0; i < piece->length; i++)
        checksums_at(piece, i)->arrays[which] =
            mc_checksum((double *)piece->buffer + i * array.width, sizeof(double), 0, array.width);
    return mc_shared_write(sweep->output.file, array.offset + piece->index * array.row_bytes,
                           piece->buffer, piece->length * array.row_bytes, err);
}

static int write_stats(const struct piece *piece, struct mc_error *err)
{
    const struct mc_job *job = piece->sweep->job;
    double *values = piece->buffer;
    size_t stat = 0;
    for (; stat < RECORD_STATS; stat++) {
        for (size_t i = 0; i < piece->length; i++) {
            const struct mc_record *record = record_at(job, piece->records, i);
            values[i] = stat ? record->seconds : (double)mc_after_warmup(job, record->transitions);
        }
        MC_TRY(write_stat(piece, stat, err));
    }
    for (size_t f = 0; f < job->format.field_count; f++) {
        const struct mc_field *field = &job->format.fields[f];
        if (field->role == MC_STATE)
            continue;
        for (size_t i = 0; i < piece->length; i++)
            read_field(job, field, record_at(job, piece->records, i), &values[i * field->count]);
        MC_TRY(write_stat(piece, stat++, err));
    }
    return MC_OK;
}

/* In this order, so that no checksum or count is ever ahead of what it speaks of. */
static int write_piece(const struct piece *piece, struct mc_error *err)
{
    const struct mc_sweep *sweep = piece->sweep;
    const struct mc_job *job = sweep->job;
    const struct mc_open_run *run = &sweep->output;
    size_t slot = piece->chains->next_slot, arrays = mc_draw_array_count(sweep->shape);
    for (size_t i = 0; i < piece->length; i++) {
        struct mc_record *record = record_at(job, piece->records, i);
        record->checksum = mc_record_checksum(job, &piece->chains[i], record);
        piece->chains[i].next_slot = !slot;
    }
    MC_TRY(mc_shared_write(run->file, mc_record_offset(run, slot, piece->index), piece->records,
                           piece->length * job->format.record_words * sizeof(uint64_t), err));
    MC_TRY(write_stats(piece, err));

    uint64_t *done = piece->buffer;
    for (size_t i = 0; i < piece->length; i++) {
        uint64_t transitions = record_at(job, piece->records, i)->transitions;
        struct mc_chain_checksums *sums = checksums_at(piece, i);
        sums->draws = done[i] = mc_draws_after(job, transitions);
        sums->warmup_draws = mc_warmup_draws_after(job, transitions);
        memcpy(sums->arrays, &piece->sums[i * arrays], arrays * sizeof(uint64_t));
        sums->own = mc_slot_checksum(sweep, &piece->chains[i], sums, &piece->names);
    }
    if (run->offsets.checksums)
        MC_TRY(mc_shared_write(run->file, mc_checksums_offset(run, slot, piece->index),
                               piece->checksums,
                               piece->length * piece->names.count * sizeof(uint64_t), err));
    return mc_shared_write(run->file, run->offsets.draws_done + piece->index * sizeof *done, done,
                           piece->length * sizeof *done, err);
}

int mc_checkpoint_save(struct mc_sweep *sweep, const struct mc_chain_states *states,
                       struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run_shape *shape = sweep->shape;
    size_t limit = mc_smaller(piece_limit(shape), sweep->chain_count);
    struct piece piece = {.sweep = sweep,
                          .names = mc_checksum_names_of(&arena, shape),
                          .checksums = MC_NEW(&arena, uint64_t, limit * mc_checksum_words(shape)),
                          .buffer = MC_NEW(&arena, uint64_t, limit * shape->record_words)};
    MC_TRY(mc_shared_sync(sweep->output.file, err));
    for (size_t first = 0; first < sweep->chain_count; first += piece.length) {
        piece.chains = &sweep->chains[first];
        piece.index = mc_chain_index(sweep, piece.chains);
        piece.length = piece_length(sweep, first);
        piece.records = &states->records[first * shape->record_words];
        piece.sums = &states->sums[first * mc_draw_array_count(shape)];
        MC_TRY(write_piece(&piece, err));
    }
    return mc_shared_sync(sweep->output.file, err);
}
