/* The groups of a file of draws, built before any draw is written. */
#pragma once

#include "hdf5/tables.h"
#include "store/run_header.h"

enum { MC_FORMAT_VERSION = 1 };

struct mc_new_file {
    const struct mc_run_header *header;
    const struct mc_exact *exact; /* or NULL */
    double missing;               /* what netCDF readers are to take for no draw */
    /* Optional, for draws that were gathered from elsewhere: */
    const struct mc_axis *const *axes; /* [variable][axis], in place of labels from 1 */
    const uint64_t *seeds;             /* [step][chain] */
    const int64_t *chain_numbers;      /* [step][chain]; negative where there is no chain */
};

/* About the size of the finished file, without its tables; SIZE_MAX if that overflows. */
size_t mc_run_file_bytes(const struct mc_run_shape *shape, const struct mc_exact *exact);

/* Makes a new file with its space reserved. A failure may leave part of one. */
int mc_create_file(struct mc_arena *arena, const char *path, const struct mc_new_file *contents,
                   struct mc_run_offsets *offsets, struct mc_error *err);

enum mc_value_type mc_stat_value_type(enum mc_stat_type type);
