/* The HDF5 library as this folder uses it. One thread at a time. */
#pragma once

#include "base/attribute.h"
#include "hdf5/group.h"
#include "input/span.h"

#include <hdf5.h>

/* How the name of a dimension scale begins if it has no labels. */
#define MC_BARE_DIMENSION "This is a netCDF dimension but not a netCDF variable."

/* Declares an identifier of any kind that is closed when it goes out of scope. */
#define MC_SCOPED_ID(name) hid_t name __attribute__((cleanup(mc_h5_close)))
void mc_h5_close(hid_t *id);

/* A call on an invalid identifier fails harmlessly, and the first failure since a file was opened
 * is remembered. So a run of calls needs one check, at its end. */
int mc_h5_check_read(const char *path, struct mc_error *err);
int mc_h5_check_write(const char *path, struct mc_error *err);

bool mc_is_hdf5(int fd);
int mc_h5_open(const char *path, unsigned flags, hid_t *file, struct mc_error *err);
int mc_h5_create(const char *path, size_t bytes, hid_t *file, struct mc_error *err);
/* Creation properties of a file, group or dataset. */
hid_t mc_h5_properties(hid_t class);
/* Transfer properties for values of variable length. */
hid_t mc_h5_transfer(void);
/* The descriptor of an open file, which HDF5 goes on owning. */
int mc_h5_descriptor(hid_t file);
/* Puts all changes on the disk, unless something has failed. */
int mc_h5_sync(hid_t file, const char *path, struct mc_error *err);

/* The caller closes it. */
hid_t mc_h5_type(enum mc_value_type type);
size_t mc_value_bytes(enum mc_value_type type);

/* `count` values, or a scalar if it is 0. */
void mc_h5_set_values(hid_t object, const char *name, hid_t type, size_t count, const void *values);
void mc_h5_set(hid_t object, const char *name, enum mc_value_type type, const void *value);
void mc_h5_set_attribute(hid_t object, const struct mc_attribute *attribute);

/* The links of a group or the attributes of an object: in order of creation if the file records
 * that, else by name. */
struct mc_members {
    size_t count;
    struct mc_member {
        const char *name;
        int64_t order;
        bool elsewhere; /* a soft or external link */
    } * members;
};
struct mc_members mc_h5_links(struct mc_arena *arena, hid_t group);
struct mc_members mc_h5_attributes(struct mc_arena *arena, hid_t object);

/* An attribute that holds one number or one text. Otherwise its `text` is NULL. */
struct mc_attribute mc_h5_attribute(struct mc_arena *arena, hid_t object, const char *name);
double mc_h5_number(hid_t object, const char *name, double otherwise);
/* The bytes of each variable-length value of a dataset or attribute, or NULL. */
const struct mc_span *mc_h5_lists(struct mc_arena *arena, hid_t object, size_t count);
/* All the strings of a dataset or attribute, or NULL. */
const char **mc_h5_texts(struct mc_arena *arena, hid_t object, size_t count);
