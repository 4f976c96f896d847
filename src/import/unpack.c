#include "import/unpack.h"

#include "base/size.h"

#include <math.h>

enum { AMPLE_BOX_BYTES = 2 << 20 };

struct box {
    hsize_t start[MC_MAX_STORED_AXES], shape[MC_MAX_STORED_AXES];
};

/* Whole chunks, so that each is inflated once, and as long along the last axes as `room` values
 * allow. Returns how many values it holds. */
static size_t choose_box(hid_t id, const struct mc_dataset *dataset, size_t room, hsize_t *shape)
{
    MC_SCOPED_ID(creation) = H5Dget_create_plist(id);
    if (H5Pget_layout(creation) == H5D_CHUNKED)
        H5Pget_chunk(creation, (int)dataset->axes, shape);
    size_t count = 1;
    for (size_t i = 0; i < dataset->axes; i++)
        count *= shape[i] = mc_smaller(mc_larger(shape[i], 1), dataset->shape[i]);
    for (size_t i = dataset->axes; i-- > 0 && count < room;) {
        size_t longer = mc_smaller(shape[i] * (room / count), dataset->shape[i]);
        count = count / shape[i] * longer;
        shape[i] = longer;
    }
    return count;
}

static int scatter(const struct mc_opener *opener, const struct mc_dataset *dataset,
                   const struct box *box, const char *values, uint64_t offset)
{
    size_t size = mc_value_bytes(dataset->type), outer = dataset->axes, run = size, runs = 1;
    do
        run *= box->shape[--outer];
    while (outer > 0 && box->shape[outer] == dataset->shape[outer]);
    for (size_t i = 0; i < outer; i++)
        runs *= box->shape[i];
    for (size_t r = 0; r < runs; r++) {
        size_t place = 0, stride = size, rest = r;
        for (size_t i = dataset->axes; i-- > 0; stride *= dataset->shape[i]) {
            place += (box->start[i] + (i < outer ? rest % box->shape[i] : 0)) * stride;
            rest /= i < outer ? box->shape[i] : 1;
        }
        MC_TRY(mc_spill_write(opener->spool, offset + place, values + r * run, run, opener->err));
    }
    return MC_OK;
}

static void decode(struct mc_packing packing, double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bool missing = values[i] == packing.fill || values[i] == packing.missing;
        values[i] = missing ? NAN : values[i] * packing.scale + packing.offset;
    }
}

/* False after the last. */
static bool next_box(const struct mc_dataset *dataset, const hsize_t *shape, hsize_t *start)
{
    for (size_t i = dataset->axes; i-- > 0; start[i] = 0) {
        start[i] += shape[i];
        if (start[i] < dataset->shape[i])
            return true;
    }
    return false;
}

int mc_unpack(const struct mc_opener *opener, const struct mc_spill *file,
              const struct mc_listing *listing, const struct mc_dataset *dataset,
              struct mc_strided *array)
{
    *array = (struct mc_strided){.bytes = file,
                                 .offset = dataset->offset,
                                 .type = dataset->type,
                                 .missing = dataset->packed ? 0 : dataset->default_fill};
    if (dataset->plain || dataset->count == 0)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(id) = H5I_INVALID_HID;
    MC_TRY(mc_dataset_open(listing, dataset, &id, opener->err));
    size_t size = mc_value_bytes(dataset->type);
    array->bytes = opener->spool;
    MC_TRY(mc_spill_extend(opener->spool, dataset->count * size, &array->offset, opener->err));

    hsize_t shape[MC_MAX_STORED_AXES] = {0};
    size_t room = mc_smaller(opener->memory / 4, AMPLE_BOX_BYTES) / size;
    void *values = mc_alloc(&arena, choose_box(id, dataset, room, shape), size);
    MC_SCOPED_ID(type) = mc_h5_type(dataset->type);
    MC_SCOPED_ID(stored) = H5Dget_space(id);
    struct box box = {0};
    do {
        MC_TRY(mc_check_stop(opener->err));
        for (size_t i = 0; i < dataset->axes; i++)
            box.shape[i] = mc_smaller(shape[i], dataset->shape[i] - box.start[i]);
        MC_SCOPED_ID(held) = H5Screate_simple((int)dataset->axes, box.shape, NULL);
        H5Sselect_hyperslab(stored, H5S_SELECT_SET, box.start, NULL, box.shape, NULL);
        H5Dread(id, type, held, stored, H5P_DEFAULT, values);
        MC_TRY(mc_h5_check_read(listing->path, opener->err));
        if (dataset->packed)
            decode(dataset->packing, values, (size_t)H5Sget_simple_extent_npoints(held));
        MC_TRY(scatter(opener, dataset, &box, values, array->offset));
    } while (next_box(dataset, shape, box.start));
    return MC_OK;
}
