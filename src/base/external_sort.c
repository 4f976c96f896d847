/* Records are sorted in batches that fit the buffer. These are merged a bufferful at a time: each
 * takes from every batch up to a common key, and is sorted in memory, which can use all threads. */
#include "base/external_sort.h"

#include "base/arena.h"
#include "base/size.h"
#include "base/stop.h"

#include <string.h>

/* What is left of a batch, and the keys at both ends of what it offers to the next bufferful. */
struct batch {
    size_t next, end, offered;
    double *lowest, *highest;
};

struct merge {
    const struct mc_sorter *sorter;
    struct mc_spill_place from;
    struct batch *batches;
    size_t batch_count;
    double *bound;
    struct mc_error *err;
};

static int read_bytes(const struct merge *merge, size_t record, void *into, size_t bytes)
{
    uint64_t offset = merge->from.offset + record * merge->sorter->record_bytes;
    return mc_spill_read(merge->from.spill, offset, into, bytes, merge->err);
}

static int sort_buffer(const struct merge *merge, size_t count, struct mc_spill_place into,
                       size_t record)
{
    const struct mc_sorter *sorter = merge->sorter;
    const void *sorted = sorter->buffer;
    MC_TRY(mc_check_stop(merge->err));
    MC_TRY(sorter->sort(sorter->context, count, &sorted, merge->err));
    return mc_spill_write(into.spill, into.offset + record * sorter->record_bytes, sorted,
                          count * sorter->record_bytes, merge->err);
}

static int renew_offer(const struct merge *merge, struct batch *batch)
{
    size_t key_bytes = merge->sorter->keys * sizeof(double);
    batch->offered = mc_smaller(merge->sorter->room / merge->batch_count, batch->end - batch->next);
    if (batch->offered == 0)
        return MC_OK;
    MC_TRY(read_bytes(merge, batch->next, batch->lowest, key_bytes));
    return read_bytes(merge, batch->next + batch->offered - 1, batch->highest, key_bytes);
}

/* The least key past which some batch holds records back; NULL if none does. */
static const double *find_bound(const struct merge *merge)
{
    size_t keys = merge->sorter->keys;
    const double *least = NULL;
    for (const struct batch *b = merge->batches; b < merge->batches + merge->batch_count; b++)
        if (b->next + b->offered < b->end &&
            (!least || mc_compare_keys(b->highest, least, keys) < 0))
            least = b->highest;
    return least ? memcpy(merge->bound, least, keys * sizeof *least) : NULL;
}

static int fill_buffer(const struct merge *merge, size_t *filled)
{
    size_t keys = merge->sorter->keys, size = merge->sorter->record_bytes;
    const double *bound = find_bound(merge);
    *filled = 0;
    for (struct batch *b = merge->batches; b < merge->batches + merge->batch_count; b++) {
        if (b->offered == 0 || (bound && mc_compare_keys(b->lowest, bound, keys) > 0))
            continue;
        char *records = (char *)merge->sorter->buffer + *filled * size;
        size_t taken = b->offered;
        MC_TRY(read_bytes(merge, b->next, records, taken * size));
        while (bound && mc_compare_keys((double *)(records + (taken - 1) * size), bound, keys) > 0)
            taken--;
        *filled += taken;
        b->next += taken;
        MC_TRY(renew_offer(merge, b));
    }
    return MC_OK;
}

int mc_external_sort(const struct mc_sorter *sorter, size_t count, struct mc_spill_place from,
                     struct mc_spill_place into, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    size_t batch_count = mc_divide_up(count, sorter->room), keys = sorter->keys;
    double *ends = MC_NEW(&arena, double, (2 * batch_count + 1) * keys);
    struct merge merge = {sorter,      from, MC_NEW(&arena, struct batch, batch_count),
                          batch_count, ends, err};
    for (size_t i = 0; i < batch_count; i++) {
        size_t first = i * sorter->room, length = mc_smaller(sorter->room, count - first);
        MC_TRY(read_bytes(&merge, first, sorter->buffer, length * sorter->record_bytes));
        if (length == count)
            return sort_buffer(&merge, count, into, 0);
        MC_TRY(sort_buffer(&merge, length, from, first));
        double *own = ends + (2 * i + 1) * keys;
        merge.batches[i] = (struct batch){first, first + length, 0, own, own + keys};
        MC_TRY(renew_offer(&merge, &merge.batches[i]));
    }
    for (size_t done = 0, filled; done < count; done += filled) {
        MC_TRY(fill_buffer(&merge, &filled));
        MC_TRY(sort_buffer(&merge, filled, into, done));
    }
    return MC_OK;
}
