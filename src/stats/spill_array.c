#include "stats/spill_array.h"

#include "base/size.h"

#include <string.h>

enum { ALIGNMENT = 64, MOST_IDLE_BYTES = 16 << 20 };

size_t mc_stack_bytes(size_t count, size_t size)
{
    return mc_times(mc_divide_up(mc_times(count, size), ALIGNMENT), ALIGNMENT);
}

/* Making a file and its pages costs more than filling them, so small files are used again. */
static void open_file(struct mc_workspace *work, size_t bytes, struct mc_spill *file)
{
    struct mc_error err;
    if (work->idle_count > 0 && bytes <= MOST_IDLE_BYTES)
        *file = work->idle[--work->idle_count];
    if (bytes > file->size)
        mc_workspace_note(work, mc_spill_extend(file, bytes - file->size, &(uint64_t){0}, &err),
                          &err);
}

static struct mc_spill_array open_array(struct mc_workspace *work, size_t count, size_t size,
                                        bool in_file)
{
    struct mc_spill_array array = {.work = work, .count = count, .size = size, .bytes.fd = -1};
    if (in_file) {
        open_file(work, count * size, &array.bytes);
    } else {
        array.bytes.memory = work->stack + work->stack_used;
        work->stack_used += mc_stack_bytes(count, size);
    }
    return array;
}

struct mc_spill_array mc_spill_array_open(struct mc_workspace *work, size_t count, size_t size)
{
    return open_array(work, count, size, work->spilling);
}

struct mc_spill_array mc_spill_array_hold(struct mc_workspace *work, size_t count, size_t size,
                                          size_t reserve)
{
    bool fits = mc_plus(mc_stack_bytes(count, size), reserve) <= mc_stack_room(work);
    return open_array(work, count, size, work->spilling && !fits);
}

void mc_spill_array_close(struct mc_spill_array *array)
{
    struct mc_workspace *work = array->work;
    if (array->bytes.memory)
        work->stack_used = (size_t)(array->bytes.memory - work->stack);
    if (array->bytes.fd >= 0 && array->bytes.size <= MOST_IDLE_BYTES && work->status == MC_OK &&
        work->idle_count < MC_COUNT(work->idle)) {
        work->idle[work->idle_count++] = array->bytes;
        array->bytes.fd = -1;
    }
    mc_spill_close(&array->bytes);
}

void mc_spill_array_get(const struct mc_spill_array *array, size_t first, size_t count, void *into)
{
    struct mc_error err;
    size_t bytes = count * array->size;
    bool lost = !array->bytes.memory && array->bytes.fd < 0;
    if (lost || !mc_workspace_note(
                    array->work,
                    mc_spill_read(&array->bytes, first * array->size, into, bytes, &err), &err))
        memset(into, 0, bytes);
}

void mc_spill_array_put(const struct mc_spill_array *array, size_t first, size_t count,
                        const void *from)
{
    struct mc_error err;
    int status =
        mc_spill_write(&array->bytes, first * array->size, from, count * array->size, &err);
    mc_workspace_note(array->work, status, &err);
}

void mc_spill_array_reserve(struct mc_spill_array *array, size_t kept, size_t count)
{
    if (count <= array->count)
        return;
    if (array->bytes.memory) {
        struct mc_spill_array held = *array;
        array->work->spilling = true;
        *array = mc_spill_array_open(held.work, count, held.size);
        mc_spill_array_put(array, 0, kept, held.bytes.memory);
        mc_spill_array_close(&held);
        return;
    }
    struct mc_error err;
    size_t more = (count - array->count) * array->size;
    mc_workspace_note(array->work, mc_spill_extend(&array->bytes, more, &(uint64_t){0}, &err),
                      &err);
    array->count = count;
}

const void *mc_cursor_buffered(struct mc_cursor *cursor, size_t first, size_t count)
{
    const struct mc_spill_array *array = cursor->array;
    if (first < cursor->first || first + count > cursor->first + cursor->count) {
        cursor->first = first;
        /* What follows a long view would be too little for the next. */
        cursor->count = count * array->size >= MC_CURSOR_BYTES / 8
                            ? count
                            : mc_smaller(array->count - first, MC_CURSOR_BYTES / array->size);
        mc_spill_array_get(array, first, cursor->count, cursor->buffer);
    }
    return (const char *)cursor->buffer + (first - cursor->first) * array->size;
}
