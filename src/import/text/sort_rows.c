#include "base/external_sort.h"
#include "base/float_order.h"
#include "base/size.h"
#include "import/text/rows.h"

#include <math.h>

struct entry {
    uint64_t key;
    size_t row;
};

struct buffers {
    const struct mc_text_rows *rows;
    double *values, *sorted;
    struct entry *entries;
};

/* A radix sort from the last key's lowest byte up. Small whole numbers differ in few bytes. */
static const struct entry *order_of(const struct mc_text_rows *rows, const double *values,
                                    size_t count, struct entry *entries, struct entry *spare)
{
    for (size_t i = 0; i < count; i++)
        entries[i].row = i;
    for (size_t key = rows->keys; key-- > 0;) {
        uint64_t varying = 0;
        for (size_t i = 0; i < count; i++) {
            entries[i].key = mc_ordered_bits(values[entries[i].row * rows->width + key]);
            varying |= entries[i].key ^ entries->key;
        }
        while (varying) {
            int shift = __builtin_ctzll(varying);
            varying &= ~(UINT64_C(255) << shift);
            size_t starts[257] = {0};
            for (size_t i = 0; i < count; i++)
                starts[(entries[i].key >> shift & 255) + 1]++;
            for (size_t digit = 1; digit < 256; digit++)
                starts[digit] += starts[digit - 1];
            struct entry *sorted = spare;
            for (size_t i = 0; i < count; i++)
                sorted[starts[entries[i].key >> shift & 255]++] = entries[i];
            spare = entries;
            entries = sorted;
        }
    }
    return entries;
}

static int sort_buffer(void *context, size_t count, const void **sorted, struct mc_error *unused)
{
    (void)unused;
    const struct buffers *b = context;
    size_t width = b->rows->width;
    const struct entry *order = order_of(b->rows, b->values, count, b->entries, b->entries + count);
    for (size_t i = 0; i < count; i++)
        memcpy(b->sorted + i * width, b->values + order[i].row * width, width * sizeof(double));
    *sorted = b->sorted;
    return MC_OK;
}

int mc_sort_rows(const struct mc_opener *opener, struct mc_text_rows *rows)
{
    MC_SCOPED_ARENA(arena);
    size_t row_bytes = rows->width * sizeof(double);
    size_t fitting = opener->memory / 4 / (row_bytes + sizeof(struct entry));
    size_t room =
        mc_smaller(mc_larger(fitting, (size_t)sqrt((double)rows->count) + 1), rows->count);
    struct buffers buffers = {rows, mc_buffer(&arena, room, row_bytes),
                              mc_buffer(&arena, room, row_bytes),
                              MC_NEW(&arena, struct entry, 2 * room)};
    struct mc_sorter sorter = {row_bytes, rows->keys, buffers.values, room, sort_buffer, &buffers};
    struct mc_spill_place from = {opener->spool, rows->offset};
    if (room < rows->count)
        MC_TRY(mc_spill_extend(opener->spool, rows->count * row_bytes, &rows->offset, opener->err));
    return mc_external_sort(&sorter, rows->count, from,
                            (struct mc_spill_place){opener->spool, rows->offset}, opener->err);
}
