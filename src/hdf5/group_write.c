/* Dimension scales are attached by writing the two attributes that the HDF5 Dimension Scale
 * Specification defines. H5DSattach_scale rewrites a scale's whole list for each dataset, which
 * is quadratic in the number of variables. */
#include "hdf5/group_write.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/variable.h"

#include <ctype.h>
#include <hdf5_hl.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { MAX_NAME = 240, DATASET_OVERHEAD = 1024, ALIGNED_FROM = 65536, ALIGNMENT = 4096 };

struct reference {
    hobj_ref_t dataset;
    int dimension;
};

struct scale {
    const char *link;
    hobj_ref_t self;
    size_t user_count;
    struct reference *users;
};

struct writer {
    struct mc_arena *arena;
    hid_t group, creation, link_creation;
};

size_t mc_stored_count(const struct mc_group *group, const struct mc_stored_array *array)
{
    size_t count = 1;
    for (size_t i = 0; i < array->axes; i++)
        count = mc_times(count, group->axes[array->axis[i]].length);
    return count;
}

static size_t dataset_bytes(enum mc_value_type type, size_t count, const void *values)
{
    size_t bytes = mc_times(count, mc_value_bytes(type));
    if (type == MC_VALUE_TEXT)
        for (const char *const *text = values; count--; text++)
            bytes += 64 + (*text ? 2 * strlen(*text) : 0);
    return mc_plus(bytes, DATASET_OVERHEAD + (bytes >= ALIGNED_FROM ? ALIGNMENT : 0));
}

size_t mc_group_bytes(const struct mc_group *group)
{
    size_t bytes = 8 * (size_t)DATASET_OVERHEAD;
    for (const struct mc_axis *axis = group->axes; axis < group->axes + group->axis_count; axis++)
        bytes = mc_plus(bytes,
                        dataset_bytes(axis->type, axis->labels ? axis->length : 0, axis->labels));
    for (size_t i = 0; i < group->array_count; i++) {
        const struct mc_stored_array *array = &group->arrays[i];
        bytes = mc_plus(bytes,
                        dataset_bytes(array->type, mc_stored_count(group, array), array->values));
    }
    return bytes;
}

static uint64_t hash_values(uint64_t seed, enum mc_value_type type, size_t count,
                            const void *values)
{
    if (type != MC_VALUE_TEXT)
        return mc_hash(seed, values, count * mc_value_bytes(type));
    for (const char *const *text = values; count--; text++)
        seed = mc_hash_text(seed, *text ? *text : "");
    return seed;
}

const char *mc_group_checksum(struct mc_arena *arena, const struct mc_group *group)
{
    uint64_t *labels = MC_NEW(arena, uint64_t, group->axis_count), sum = 0;
    for (size_t i = 0; i < group->axis_count; i++) {
        const struct mc_axis *axis = &group->axes[i];
        labels[i] = axis->labels ? hash_values(0, axis->type, axis->length, axis->labels) : 0;
    }
    for (size_t a = 0; a < group->array_count; a++) {
        const struct mc_stored_array *array = &group->arrays[a];
        if (!array->values)
            return NULL;
        uint64_t seed = mc_hash_text(0, array->name);
        for (size_t i = 0; i < array->axes; i++)
            seed = mc_hash(seed, &labels[array->axis[i]], sizeof *labels);
        sum += hash_values(seed, array->type, mc_stored_count(group, array), array->values);
    }
    return mc_sprintf(arena, "%016" PRIx64, sum);
}

static const char *free_name(const struct writer *writer, const char *wanted)
{
    size_t length = mc_smaller(strlen(wanted), MAX_NAME);
    while (length > 0 && (wanted[length] & 0xC0) == 0x80) /* inside a UTF-8 character */
        length--;
    unsigned char first = (unsigned char)*wanted;
    bool starts_well = isalnum(first) || first == '_' || first >= 0x80;
    char *stem = mc_sprintf(writer->arena, "%s%.*s", starts_well ? "" : "_", (int)length, wanted);
    for (char *at = stem; *at; at++)
        if (*at == '/' || iscntrl((unsigned char)*at) || (*at == ' ' && !at[1]))
            *at = '_';
    const char *name = stem;
    for (size_t copy = 1; H5Lexists(writer->group, name, H5P_DEFAULT) > 0; copy++)
        name = mc_sprintf(writer->arena, "%s_%zu", stem, copy);
    return name;
}

static hid_t create_dataset(const struct writer *writer, const char *link, enum mc_value_type type,
                            hid_t space, const void *values)
{
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(stored) = mc_h5_type(type);
    /* Text is a list of references into a heap, which HDF5 insists on clearing first. */
    H5Pset_fill_time(writer->creation,
                     type == MC_VALUE_TEXT ? H5D_FILL_TIME_IFSET : H5D_FILL_TIME_NEVER);
    hssize_t count = values ? H5Sget_simple_extent_npoints(space) : 0;
    if (count > 0 && type == MC_VALUE_TEXT) {
        const char **texts = mc_copy(&arena, values, (size_t)count, sizeof *texts);
        for (hssize_t i = 0; i < count; i++)
            texts[i] = texts[i] ? texts[i] : "";
        values = texts;
    }
    hid_t dataset = H5Dcreate2(writer->group, link, stored, space, writer->link_creation,
                               writer->creation, H5P_DEFAULT);
    MC_SCOPED_ID(transfer) = mc_h5_transfer();
    if (count > 0)
        H5Dwrite(dataset, stored, H5S_ALL, H5S_ALL, transfer, values);
    return dataset;
}

static struct scale write_scale(const struct writer *writer, const struct mc_axis *axis)
{
    struct scale scale = {.link = free_name(writer, axis->name)};
    hsize_t length = axis->length;
    MC_SCOPED_ID(space) = H5Screate_simple(1, &length, NULL);
    MC_SCOPED_ID(dataset) = create_dataset(
        writer, scale.link, axis->labels ? axis->type : MC_VALUE_REAL, space, axis->labels);
    H5DSset_scale(
        dataset, axis->labels ? scale.link
                              : mc_sprintf(writer->arena, MC_BARE_DIMENSION "%10zu", axis->length));
    H5Rcreate(&scale.self, writer->group, scale.link, H5R_OBJECT, H5I_INVALID_HID);
    return scale;
}

static void attach_scales(const struct writer *writer, hid_t dataset, const char *link,
                          const struct mc_stored_array *array, struct scale *scales)
{
    hvl_t attached[MC_MAX_STORED_AXES];
    hobj_ref_t self = 0;
    H5Rcreate(&self, writer->group, link, H5R_OBJECT, H5I_INVALID_HID);
    for (size_t i = 0; i < array->axes; i++) {
        struct scale *scale = &scales[array->axis[i]];
        attached[i] = (hvl_t){.len = 1, .p = &scale->self};
        scale->users =
            mc_grow(writer->arena, scale->users, scale->user_count, sizeof *scale->users);
        scale->users[scale->user_count].dataset = self;
        scale->users[scale->user_count++].dimension = (int)i;
    }
    MC_SCOPED_ID(type) = H5Tvlen_create(H5T_STD_REF_OBJ);
    mc_h5_set_values(dataset, DIMENSION_LIST, type, array->axes, attached);
}

static void list_users(const struct writer *writer, const struct scale *scale)
{
    MC_SCOPED_ID(dataset) = H5Dopen2(writer->group, scale->link, H5P_DEFAULT);
    MC_SCOPED_ID(type) = H5Tcreate(H5T_COMPOUND, sizeof(struct reference));
    H5Tinsert(type, "dataset", offsetof(struct reference, dataset), H5T_STD_REF_OBJ);
    H5Tinsert(type, "dimension", offsetof(struct reference, dimension), H5T_NATIVE_INT);
    mc_h5_set_values(dataset, REFERENCE_LIST, type, scale->user_count, scale->users);
}

static void write_array(const struct writer *writer, const struct mc_group *group,
                        const struct mc_stored_array *array, struct scale *scales)
{
    hsize_t shape[MC_MAX_STORED_AXES];
    for (size_t i = 0; i < array->axes; i++)
        shape[i] = group->axes[array->axis[i]].length;
    const char *link = free_name(writer, array->name);
    MC_SCOPED_ID(space) = H5Screate_simple((int)array->axes, shape, NULL);
    MC_SCOPED_ID(dataset) = create_dataset(writer, link, array->type, space, array->values);
    if (array->axes > 0)
        attach_scales(writer, dataset, link, array, scales);
    if (strcmp(link, array->name) != 0)
        mc_h5_set(dataset, "original_name", MC_VALUE_TEXT, &array->name);
    if (array->type == MC_VALUE_BOOL) /* as xarray marks them */
        mc_h5_set(dataset, "dtype", MC_VALUE_TEXT, &(const char *){"bool"});
    if (array->missing)
        mc_h5_set(dataset, "_FillValue", MC_VALUE_REAL, array->missing);
    if (array->derived)
        mc_h5_set(dataset, "derived", MC_VALUE_INT32, &(int32_t){1});
    if (array->generated)
        mc_h5_set(dataset, "generated", MC_VALUE_INT32, &array->generated);
    if (mc_are_known(array->bounds) && isfinite(array->bounds.lower))
        mc_h5_set(dataset, "lower", MC_VALUE_REAL, &array->bounds.lower);
    if (mc_are_known(array->bounds) && isfinite(array->bounds.upper))
        mc_h5_set(dataset, "upper", MC_VALUE_REAL, &array->bounds.upper);
    if (array->integer)
        mc_h5_set(dataset, "integer", MC_VALUE_INT32, &(int32_t){1});
    if (array->periodic)
        mc_h5_set(dataset, "periodic", MC_VALUE_INT32, &(int32_t){1});
    if (array->counted_by)
        mc_h5_set(dataset, "count", MC_VALUE_TEXT, &array->counted_by);
    if (array->ordered)
        mc_h5_set(dataset, "ordered", MC_VALUE_INT32, &(int32_t){1});
    if (array->fixed == MC_CORRELATION_FACTOR)
        mc_h5_set(dataset, "correlation_factor", MC_VALUE_INT32, &(int32_t){1});
    else if (array->fixed)
        mc_h5_set(dataset, "fixed_elements", MC_VALUE_INT32, &(int32_t){(int32_t)array->fixed});
    if (array->offset)
        *array->offset = mc_stored_count(group, array) ? H5Dget_offset(dataset) : 0;
}

static void close_id(void *id)
{
    mc_h5_close(id);
}

hid_t mc_group_write(struct mc_arena *owner, hid_t file, const struct mc_group *group)
{
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(group_creation) = mc_h5_properties(H5P_GROUP_CREATE);
    MC_SCOPED_ID(creation) = mc_h5_properties(H5P_DATASET_CREATE);
    MC_SCOPED_ID(link_creation) = H5Pcreate(H5P_LINK_CREATE);
    H5Pset_char_encoding(link_creation, H5T_CSET_UTF8);
    hid_t *id = MC_NEW(owner, hid_t, 1);
    *id = H5Gcreate_anon(file, group_creation, H5P_DEFAULT);
    mc_arena_on_free(owner, close_id, id);
    /* HDF5 deletes an unnamed group on closing it, unless a link raises its count from 0. But a
     * header that has left the cache comes back with a count of 1. So one is held until the link.
     */
    H5Oincr_refcount(*id);
    struct writer writer = {&arena, *id, creation, link_creation};
    struct scale *scales = MC_NEW(&arena, struct scale, group->axis_count);
    for (size_t i = 0; i < group->axis_count; i++)
        scales[i] = write_scale(&writer, &group->axes[i]);
    H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
    for (size_t i = 0; i < group->array_count; i++)
        write_array(&writer, group, &group->arrays[i], scales);
    for (size_t i = 0; i < group->axis_count; i++)
        if (scales[i].user_count > 0)
            list_users(&writer, &scales[i]);
    const char *checksum = mc_group_checksum(&arena, group);
    if (checksum)
        mc_h5_set(writer.group, "checksum", MC_VALUE_TEXT, &checksum);
    return writer.group;
}

void mc_group_link(hid_t file, hid_t group, const char *name)
{
    if (H5Lexists(file, name, H5P_DEFAULT) > 0)
        H5Ldelete(file, name, H5P_DEFAULT);
    H5Odecr_refcount(group);
    H5Olink(group, file, name, H5P_DEFAULT, H5P_DEFAULT);
}
