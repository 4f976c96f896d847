/* Checks a chain's row of an array against its checksum, when any of the row is first read. */
#pragma once

#include "store/source.h"

/* An array that may be read, with rows of `draws` draws, or of none in /chain_stats. */
struct mc_located_array {
    struct mc_strided *array;
    const char *group, *name;
    size_t draws, width, selected; /* the last counts the elements that may be read */
};

struct mc_located {
    size_t steps, chains, draws;
    bool sealed; /* the file has been finished */
    size_t count;
    struct mc_located_array *arrays;
};

/* Gives the arrays their checksums from /checksums/sums, whose last axis is `words`, and cuts the
 * source's chains to the draws that those cover. */
int mc_attach_checksums(struct mc_arena *arena, struct mc_source *source,
                        const struct mc_located *located, const struct mc_strided *sums,
                        const struct mc_axis *words, struct mc_error *err);

/* A check in progress, which makes use of whatever part of the row is read anyway. */
struct mc_row_check {
    const struct mc_strided *array; /* NULL if there is nothing to check */
    const struct mc_chain *chain;
    uint64_t begin, next, end; /* addresses */
    uint64_t sum;
    bool resumed; /* later, by another read */
};

/* For a read of these elements of the chain's draws. */
int mc_row_check_begin(const struct mc_strided *array, const struct mc_chain *chain,
                       struct mc_range elements, enum mc_also_read also, struct mc_row_check *check,
                       struct mc_error *err);
/* These bytes have been read from `address`, which must not fall from one call to the next. */
int mc_row_check_add(struct mc_row_check *check, uint64_t address, const void *bytes, size_t size,
                     struct mc_error *err);
/* Reads the rest, unless a later read will. Damage is MC_BAD_INPUT. */
int mc_row_check_end(struct mc_row_check *check, struct mc_error *err);
