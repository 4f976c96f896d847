/* Sorts as many rows at a time as memory holds, and merges those stretches. */
#include "base/float_order.h"
#include "base/size.h"
#include "import/text/rows.h"

enum { OUTPUT_BYTES = 64 << 10 };

struct entry {
    uint64_t key;
    size_t row;
};

struct output {
    const struct mc_opener *opener;
    uint64_t offset;
    size_t row_bytes, capacity, size;
    char *buffer;
};

static int flush(struct output *out)
{
    MC_TRY(mc_check_stop(out->opener->err));
    size_t size = out->size;
    out->offset += size;
    out->size = 0;
    return mc_bytes_write(out->opener->spool, out->offset - size, out->buffer, size,
                          out->opener->err);
}

static int put(struct output *out, const double *row)
{
    memcpy(out->buffer + out->size, row, out->row_bytes);
    out->size += out->row_bytes;
    return out->size < out->capacity ? MC_OK : flush(out);
}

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

static int sort_stretches(const struct mc_text_rows *rows, size_t length, struct output *out)
{
    MC_SCOPED_ARENA(arena);
    double *values = mc_alloc(&arena, length, out->row_bytes);
    struct entry *entries = MC_NEW(&arena, struct entry, 2 * length);
    for (size_t first = 0; first < rows->count; first += length) {
        size_t count = mc_smaller(length, rows->count - first);
        MC_TRY(mc_bytes_read(out->opener->spool, out->offset, values, count * out->row_bytes,
                             out->opener->err));
        const struct entry *order = order_of(rows, values, count, entries, entries + length);
        for (size_t i = 0; i < count; i++)
            MC_TRY(put(out, values + order[i].row * rows->width));
        MC_TRY(flush(out));
    }
    return MC_OK;
}

struct stretch {
    size_t next, end; /* its rows that are not yet in the buffer */
    double *buffer, *head, *tail;
};

static int refill(const struct mc_opener *opener, const struct mc_text_rows *rows, size_t held,
                  struct stretch *stretch)
{
    size_t count = mc_smaller(held, stretch->end - stretch->next);
    size_t row_bytes = rows->width * sizeof(double);
    stretch->head = stretch->buffer;
    stretch->tail = stretch->buffer + count * rows->width;
    stretch->next += count;
    return mc_bytes_read(opener->spool, rows->offset + (stretch->next - count) * row_bytes,
                         stretch->buffer, count * row_bytes, opener->err);
}

static void sift_down(struct stretch *heap, size_t count, size_t at, size_t keys)
{
    struct stretch moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child +=
            child + 1 < count && mc_compare_keys(heap[child + 1].head, heap[child].head, keys) < 0;
        if (mc_compare_keys(moved.head, heap[child].head, keys) <= 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

static int merge_stretches(const struct mc_text_rows *rows, size_t length, struct output *out)
{
    MC_SCOPED_ARENA(arena);
    size_t count = mc_divide_up(rows->count, length), held = mc_larger(length / count, 1);
    struct stretch *heap = MC_NEW(&arena, struct stretch, count);
    for (size_t i = count; i-- > 0;) {
        heap[i] = (struct stretch){.next = i * length,
                                   .end = mc_smaller((i + 1) * length, rows->count),
                                   .buffer = mc_alloc(&arena, held, out->row_bytes)};
        MC_TRY(refill(out->opener, rows, held, &heap[i]));
        sift_down(heap, count, i, rows->keys);
    }
    while (count > 0) {
        MC_TRY(put(out, heap->head));
        heap->head += rows->width;
        if (heap->head == heap->tail && heap->next < heap->end)
            MC_TRY(refill(out->opener, rows, held, heap));
        else if (heap->head == heap->tail)
            *heap = heap[--count];
        sift_down(heap, count, 0, rows->keys);
    }
    return flush(out);
}

int mc_sort_rows(const struct mc_opener *opener, struct mc_text_rows *rows)
{
    MC_SCOPED_ARENA(arena);
    size_t row_bytes = rows->width * sizeof(double);
    size_t fitting = opener->memory / 2 / (row_bytes + 2 * sizeof(struct entry));
    size_t length = mc_smaller(mc_larger(fitting, 2), rows->count);
    struct output out = {.opener = opener, .offset = rows->offset, .row_bytes = row_bytes};
    out.capacity = mc_divide_up(OUTPUT_BYTES, row_bytes) * row_bytes;
    out.buffer = mc_alloc(&arena, out.capacity, 1);
    MC_TRY(sort_stretches(rows, length, &out));
    if (length == rows->count)
        return MC_OK;
    MC_TRY(mc_bytes_extend(opener->spool, rows->count * row_bytes, &out.offset, opener->err));
    uint64_t merged = out.offset;
    MC_TRY(merge_stretches(rows, length, &out));
    rows->offset = merged;
    return MC_OK;
}
