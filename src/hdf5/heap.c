/* See "Global Heap" in the HDF5 File Format Specification. Addresses and lengths have 8 bytes. */
#include "hdf5/heap.h"

#include "base/io.h"
#include "base/size.h"

#include <sys/stat.h>

enum { HEADER = 16, ALIGNMENT = 8 };

struct collection {
    struct mc_arena arena;
    uint64_t address;
    unsigned char *bytes;
    size_t size, next; /* where the search for an object starts */
};

static herr_t leave_as_stored(hid_t from, hid_t to, H5T_cdata_t *state, size_t count, size_t stride,
                              size_t background_stride, void *values, void *background,
                              hid_t transfer)
{
    (void)count, (void)stride, (void)background_stride, (void)values, (void)background,
        (void)transfer;
    if (state->command != H5T_CONV_INIT)
        return 0;
    state->need_bkg = H5T_BKG_NO;
    return H5Tget_size(to) == sizeof(struct mc_heap_id) && H5Tget_size(from) == H5Tget_size(to)
               ? 0
               : -1;
}

static hid_t id_type = H5I_INVALID_HID;

hid_t mc_heap_id_type(void)
{
    if (id_type < 0) {
        id_type = H5Tcreate(H5T_OPAQUE, sizeof(struct mc_heap_id));
        hid_t list = H5Tvlen_create(H5T_NATIVE_UCHAR);
        H5Tregister(H5T_PERS_SOFT, "heap id", list, id_type, leave_as_stored);
        H5Tclose(list);
    }
    return id_type;
}

void mc_heap_forget_type(void)
{
    if (id_type < 0)
        return;
    H5Tunregister(H5T_PERS_SOFT, "heap id", H5I_INVALID_HID, H5I_INVALID_HID, leave_as_stored);
    H5Tclose(id_type);
    id_type = H5I_INVALID_HID;
}

static uint64_t little_endian(const unsigned char *bytes, size_t size)
{
    uint64_t value = 0;
    while (size-- > 0)
        value = value << 8 | bytes[size];
    return value;
}

static bool load(struct collection *heap, int fd, uint64_t address, uint64_t file_size)
{
    unsigned char header[HEADER];
    mc_arena_free(&heap->arena);
    if (!mc_read_at(fd, header, HEADER, address) || memcmp(header, "GCOL", 4) != 0)
        return false;
    *heap = (struct collection){
        .address = address, .size = little_endian(header + 8, 8), .next = HEADER};
    if (heap->size > file_size)
        return false;
    heap->bytes = mc_alloc(&heap->arena, heap->size, 1);
    return mc_read_at(fd, heap->bytes, heap->size, address);
}

/* Objects are mostly wanted in the order in which they lie. */
static bool find(struct collection *heap, uint64_t index, struct mc_span *object)
{
    for (size_t pass = 0; pass < 2; pass++, heap->next = HEADER)
        while (heap->next + HEADER <= heap->size) {
            const unsigned char *header = heap->bytes + heap->next;
            uint64_t number = little_endian(header, 2), size = little_endian(header + 8, 8);
            if (number == 0 || size > heap->size - heap->next - HEADER)
                break;
            heap->next += HEADER + mc_divide_up(size, ALIGNMENT) * ALIGNMENT;
            if (number == index) {
                object->start = (const char *)header + HEADER;
                object->end = object->start + size;
                return true;
            }
        }
    return false;
}

static void unload(struct collection *heap)
{
    mc_arena_free(&heap->arena);
}

/* Values are packed in blocks, since a label takes a tenth of what an allocation does. */
struct room {
    char *next;
    size_t left;
};

/* `more` values follow. The copy ends in a zero, and is aligned for a reference. */
static struct mc_span keep(struct mc_arena *arena, struct room *room, struct mc_span object,
                           size_t more)
{
    enum { BLOCK = 1 << 16 };
    size_t length = mc_span_length(object), size = (length / ALIGNMENT + 1) * ALIGNMENT;
    if (!room->next || size > room->left) {
        room->left = size + mc_smaller(mc_times(more, size), BLOCK);
        room->next = mc_alloc(arena, room->left, 1);
    }
    char *copy = memcpy(room->next, object.start, length);
    room->next += size;
    room->left -= size;
    return (struct mc_span){copy, copy + length};
}

struct mc_span *mc_heap_read(struct mc_arena *arena, int fd, uint64_t base,
                             const struct mc_heap_id *ids, size_t count)
{
    struct stat file;
    bool sound = fstat(fd, &file) == 0;
    struct mc_span *values = MC_NEW(arena, struct mc_span, count);
    struct collection heap __attribute__((cleanup(unload))) = {0};
    struct room room = {0};
    for (size_t i = 0, total = 0; sound && i < count; i++) {
        uint64_t address = little_endian(ids[i].bytes + 4, 8), size = (uint64_t)file.st_size;
        struct mc_span object = values[i] = mc_span_of("");
        if (address == 0 || little_endian(ids[i].bytes, 4) == 0)
            continue;
        sound = (base + address == heap.address || load(&heap, fd, base + address, size)) &&
                find(&heap, little_endian(ids[i].bytes + 12, 4), &object);
        total += mc_span_length(object);
        sound &= total <= size;
        values[i] = keep(arena, &room, object, count - i - 1);
    }
    return sound ? values : NULL;
}
