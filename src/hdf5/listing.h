/* What a group of an HDF5 file holds. Nothing here follows a path that the file names: links to
 * elsewhere, external storage and virtual datasets are refused. */
#pragma once

#include "base/field.h"
#include "base/variable.h"
#include "hdf5/h5.h"

/* By netCDF's conventions a stored number means itself times `scale` plus `offset`, unless it is
 * one of the marks for a missing value. */
struct mc_packing {
    double scale, offset, fill, missing;
};

struct mc_dataset {
    const char *link;        /* in its group */
    const char *name;        /* the same, unless netCDF forbade that */
    enum mc_value_type type; /* that it is best read as */
    bool readable;           /* it holds numbers or text */
    bool derived, ordered, integer, periodic;
    const char *counted_by; /* or NULL */
    struct mc_bounds bounds;
    unsigned fixed;     /* as in struct mc_variable */
    uint32_t generated; /* its place among the generated quantities, from 1; else 0 */
    struct mc_packing packing;
    double default_fill; /* what netCDF leaves where nothing was written; 0 with a _FillValue */
    bool packed;         /* its values are to be decoded */
    size_t axes, count;
    size_t shape[MC_MAX_STORED_AXES];
    const struct mc_axis *axis[MC_MAX_STORED_AXES]; /* NULL where no scale is attached */
    bool has_scales;                                /* it says so, whether or not they were found */
    bool plain;      /* the file holds it as a C array of `type`... */
    uint64_t offset; /* ...from here on, and is long enough */
};

struct mc_listing {
    const char *path, *name;
    hid_t group; /* negative if there is no such group */
    size_t axis_count;
    struct mc_axis *axes; /* the dimension scales; `draw` is left without labels */
    size_t count;
    struct mc_dataset *datasets; /* all others, in order of creation if the file records that */
};

#define MC_SCOPED_LISTING(name)                                                                    \
    struct mc_listing name __attribute__((cleanup(mc_listing_close))) = {.group = H5I_INVALID_HID}
void mc_listing_close(struct mc_listing *listing);

int mc_list_group(struct mc_arena *arena, hid_t file, const char *path, const char *name,
                  struct mc_listing *listing, struct mc_error *err);

/* NULL if there is none. */
const struct mc_dataset *mc_find_dataset(const struct mc_listing *listing, const char *name);
/* Whether it has scales, and one of them is missing or does not fit. HDF5 keeps the references to
 * them where it has no checksums. */
bool mc_has_lost_scale(const struct mc_dataset *dataset);
/* Which of the dataset's axes has this name, or -1. */
int mc_find_axis(const struct mc_dataset *dataset, const char *name);

struct mc_draw_stat mc_dataset_as_stat(const struct mc_dataset *dataset);

/* Opens a dataset for reading, unless most of it was never written or it needs a plug-in. */
int mc_dataset_open(const struct mc_listing *listing, const struct mc_dataset *dataset, hid_t *id,
                    struct mc_error *err);
/* All its values, as its `type`. */
int mc_dataset_read(struct mc_arena *arena, const struct mc_listing *listing,
                    const struct mc_dataset *dataset, const void **values, struct mc_error *err);
/* All the values of all its datasets. */
int mc_group_read(struct mc_arena *arena, const struct mc_listing *listing, struct mc_group *group,
                  struct mc_error *err);

/* As a scalar: the caller knows which of the dataset's axes are the variable's own. */
struct mc_variable mc_variable_of(const struct mc_dataset *dataset);
