/* A format of chains. To add one, write a file that defines its struct mc_file_format, and list it
 * here and in meson.build. */
#pragma once

#include "hdf5/h5.h"
#include "store/source.h"

/* The first that recognises a file reads it. */
#define MC_EACH_FORMAT(X)                                                                          \
    X(emcee)                                                                                       \
    X(netcdf)                                                                                      \
    X(stan_csv)                                                                                    \
    X(getdist)                                                                                     \
    X(coda)                                                                                        \
    X(long_table)                                                                                  \
    X(table)

/* What the readers of all files share. */
struct mc_opener {
    struct mc_arena *arena;
    struct mc_spill *spool;
    struct mc_filter filter;
    bool warmup;
    size_t memory, threads;
    size_t path_count;
    const char *const *paths;
    struct mc_error *err;
};

/* A file that is open far enough to tell its format. */
struct mc_input {
    const struct mc_opener *opener;
    struct mc_source *source; /* with its path and file */
    struct mc_arena *scratch; /* ends with the reading of this file */
    hid_t hdf5;
    struct mc_text_table *text; /* NULL for HDF5 */
};

struct mc_file_format {
    bool hdf5;
    bool (*recognises)(const struct mc_input *input); /* NULL takes anything */
    int (*read)(const struct mc_input *input);
    /* Optional. What a file is that belongs with such chains and holds none; else NULL. */
    const char *(*companion)(const char *path);
};

#define MC_DECLARE_FORMAT(name) extern const struct mc_file_format mc_##name##_format;
MC_EACH_FORMAT(MC_DECLARE_FORMAT)

/* Adds to what a file says of itself, unless `text` is NULL. */
void mc_add_attribute(const struct mc_input *input, const char *name, const char *text,
                      enum mc_attribute_type type);
