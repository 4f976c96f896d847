/* An array that is in memory if the whole variable fits, and else in a scratch file. Stages see
 * it through blocks of fixed size, so both cases run the same arithmetic. */
#pragma once

#include "base/spill.h"
#include "stats/workspace.h"

struct mc_spill_array {
    struct mc_workspace *work;
    size_t count, size; /* of its elements */
    struct mc_spill bytes;
};

/* Arrays in memory form a stack: close them in the reverse order. The contents start undefined. */
struct mc_spill_array mc_spill_array_open(struct mc_workspace *work, size_t count, size_t size);
/* For one that is read over and over: in memory even while others spill, if it leaves them
 * `reserve` bytes of the stack. */
struct mc_spill_array mc_spill_array_hold(struct mc_workspace *work, size_t count, size_t size,
                                          size_t reserve);
void mc_spill_array_close(struct mc_spill_array *array);
#define MC_SCOPED_SPILL_ARRAY(name, work, count, size)                                             \
    struct mc_spill_array name __attribute__((cleanup(mc_spill_array_close))) =                    \
        mc_spill_array_open(work, count, size)

/* Makes room for `count` elements in the latest array, and keeps the first `kept`. If it has to
 * grow it moves to a file, and later arrays are files too. */
void mc_spill_array_reserve(struct mc_spill_array *array, size_t kept, size_t count);

/* The same bytes, as other elements. It is not to be closed. */
static inline struct mc_spill_array mc_spill_array_as(const struct mc_spill_array *array,
                                                      size_t count, size_t size)
{
    return (struct mc_spill_array){array->work, count, size, array->bytes};
}

/* How much of the stack such an array takes. */
size_t mc_stack_bytes(size_t count, size_t size);

/* Copies elements out. A failure sets the workspace's status, and gives zeros. */
void mc_spill_array_get(const struct mc_spill_array *array, size_t first, size_t count, void *into);
/* Copies elements in, unless they are in place already. */
void mc_spill_array_put(const struct mc_spill_array *array, size_t first, size_t count,
                        const void *from);

/* Where to prepare elements for mc_spill_array_put: in place if possible, else in the buffer. */
static inline void *mc_spill_array_place(const struct mc_spill_array *array, size_t first,
                                         void *buffer)
{
    return array->bytes.memory ? array->bytes.memory + first * array->size : buffer;
}

/* The same, with the elements' present values. */
static inline void *mc_spill_array_view(const struct mc_spill_array *array, size_t first,
                                        size_t count, void *buffer)
{
    if (!array->bytes.memory)
        mc_spill_array_get(array, first, count, buffer);
    return mc_spill_array_place(array, first, buffer);
}

/* Reads ahead, for many small views in rising order. */
enum { MC_CURSOR_BYTES = 64 << 10 };
struct mc_cursor {
    const struct mc_spill_array *array;
    size_t first, count;
    double buffer[MC_CURSOR_BYTES / sizeof(double)];
};

static inline void mc_cursor_start(struct mc_cursor *cursor, const struct mc_spill_array *array)
{
    cursor->array = array;
    cursor->first = cursor->count = 0;
}

const void *mc_cursor_buffered(struct mc_cursor *cursor, size_t first, size_t count);

/* Valid until the next view, and at most MC_CURSOR_BYTES long. */
static inline const void *mc_cursor_view(struct mc_cursor *cursor, size_t first, size_t count)
{
    const struct mc_spill_array *array = cursor->array;
    return array->bytes.memory ? array->bytes.memory + first * array->size
                               : mc_cursor_buffered(cursor, first, count);
}

#define MC_CURSOR_AT(cursor, type, index) (*(const type *)mc_cursor_view(cursor, index, 1))
