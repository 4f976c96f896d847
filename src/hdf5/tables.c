#include "hdf5/tables.h"

#include "base/io.h"
#include "base/size.h"
#include "base/space.h"
#include "hdf5/group_write.h"
#include "hdf5/listing.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int mc_tables_create(const char *path, struct mc_error *err)
{
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_TRY(mc_h5_create(path, 0, &file, err));
    mc_h5_close(&file);
    return mc_h5_check_write(path, err);
}

/* The groups are on disk, past the old end of the file, before the root's header names them. */
static int add_groups(hid_t file, const char *path, const struct mc_group *groups, size_t count,
                      struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    hid_t *written = MC_NEW(&arena, hid_t, count);
    for (size_t i = 0; i < count; i++)
        written[i] = mc_group_write(&arena, file, &groups[i]);
    /* HDF5 cuts free space off the end before it records the new length, and a file killed in
     * between does not open. A last byte that belongs to nothing is never free. */
    H5Fincrement_filesize(file, 1);
    MC_TRY(mc_h5_sync(file, path, err));
    for (size_t i = 0; i < count; i++)
        mc_group_link(file, written[i], groups[i].name);
    return mc_h5_sync(file, path, err);
}

int mc_tables_write(const char *path, const struct mc_group *groups, size_t count,
                    struct mc_error *err)
{
    MC_SCOPED_FD(fd) = open(path, O_RDWR | O_CLOEXEC);
    off_t size = lseek(fd, 0, SEEK_END);
    if (size < 0)
        return mc_fail(err, MC_FAILED, "cannot write %s: %s", path, strerror(errno));
    size_t end = (size_t)size;
    for (size_t i = 0; i < count; i++)
        end = mc_plus(end, mc_group_bytes(&groups[i]));
    MC_TRY(mc_space_reserve(fd, path, (size_t)size, end, err));

    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_TRY(mc_h5_open(path, H5F_ACC_RDWR, &file, err));
    MC_TRY(add_groups(file, path, groups, count, err));
    mc_h5_close(&file);
    return mc_h5_check_write(path, err);
}

int mc_group_read(struct mc_arena *arena, const struct mc_listing *listing, struct mc_group *group,
                  struct mc_error *err)
{
    struct mc_stored_array *arrays = MC_NEW(arena, struct mc_stored_array, listing->count);
    for (size_t d = 0; d < listing->count; d++) {
        const struct mc_dataset *dataset = &listing->datasets[d];
        arrays[d] = (struct mc_stored_array){
            .name = dataset->name, .type = dataset->type, .axes = dataset->axes};
        bool fits = dataset->axes > 0 || dataset->count == 1;
        for (size_t i = 0; fits && i < dataset->axes; i++) {
            fits = dataset->axis[i] && dataset->axis[i]->length == dataset->shape[i];
            arrays[d].axis[i] = fits ? (size_t)(dataset->axis[i] - listing->axes) : 0;
        }
        if (!fits)
            return mc_fail(err, MC_BAD_INPUT, "%s is damaged: /%s/%s does not fit its dimensions",
                           listing->path, listing->name, dataset->link);
        MC_TRY(mc_dataset_read(arena, listing, dataset, &arrays[d].values, err));
    }
    *group = (struct mc_group){
        listing->name, listing->axis_count, listing->axes, listing->count, arrays, false};
    const char *stored =
        listing->group < 0 ? NULL : mc_h5_attribute(arena, listing->group, "checksum").text;
    const char *found = stored ? mc_group_checksum(arena, group) : NULL;
    group->damaged = found && strcmp(stored, found) != 0;
    return MC_OK;
}

int mc_tables_read(struct mc_arena *arena, const char *path, const char *name,
                   struct mc_group *group, struct mc_error *err)
{
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_TRY(mc_h5_open(path, H5F_ACC_RDONLY, &file, err));
    MC_SCOPED_LISTING(listing);
    MC_TRY(mc_list_group(arena, file, path, name, &listing, err));
    return mc_group_read(arena, &listing, group, err);
}

const void *mc_group_values(const struct mc_group *group, const char *name, enum mc_value_type type,
                            size_t count)
{
    for (size_t i = 0; i < group->array_count; i++) {
        const struct mc_stored_array *array = &group->arrays[i];
        if (strcmp(array->name, name) == 0)
            return array->type == type && mc_stored_count(group, array) == count ? array->values
                                                                                 : NULL;
    }
    return NULL;
}

const struct mc_axis *mc_group_axis(const struct mc_group *group, const char *name)
{
    for (size_t i = 0; i < group->axis_count; i++)
        if (strcmp(group->axes[i].name, name) == 0)
            return &group->axes[i];
    return NULL;
}
