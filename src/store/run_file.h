/* The file that a run writes.
 *
 * One rank builds all HDF5 metadata before sampling. Every array that sampling fills is contiguous
 * and allocated by then, so ranks write plain bytes at known offsets, and a kill cannot damage the
 * file's structure. Only mc_run_file_create and mc_run_file_seal change metadata. */
#pragma once

#include "base/arena.h"
#include "base/attribute.h"
#include "base/exact.h"
#include "base/field.h"
#include "base/pilot.h"
#include "base/variable.h"

#include <stdint.h>

struct mc_run_shape {
    size_t steps;
    const double *step_sizes; /* NULL with an automatic step size: one step, and no such axis */
    size_t chains;
    uint64_t draws;
    uint64_t warmup_draws; /* stored in /warmup_posterior and /warmup_sample_stats; 0 for none */
    size_t variable_count;
    const struct mc_variable *variables;
    size_t draw_stat_count;
    const struct mc_draw_stat *draw_stats; /* lp and accepted first */
    size_t chain_stat_count;
    const struct mc_chain_stat *chain_stats; /* all but draws_done */
    size_t record_words;                     /* of one chain's checkpoint */
    size_t first_chain;                      /* its number, which is 0 unless the file is a shard */
};

/* Where each array begins, in bytes. Chains are numbered step * chains + chain. */
struct mc_run_offsets {
    /* [variable_count + draw_stat_count], each (chain, draw[, elements]). */
    uint64_t *draws, *warmup_draws;
    uint64_t *chain_stats; /* [chain_stat_count], each (chain[, length]) float64 */
    uint64_t draws_done;   /* (chain) int64 */
    uint64_t records;      /* /checkpoint/records: (2, chain, record_words) uint64 */
    uint64_t checksums;    /* /checksums/sums: (2, chain, words) uint64; 0 if the file has none */
    bool mislabelled;      /* the labels of its chains or checksums are damaged */
};

struct mc_run_header {
    struct mc_run_shape shape;
    size_t attribute_count;
    const struct mc_attribute *attributes;
    const struct mc_pilot *pilot; /* to be stored in a new file, or NULL */
};

/* SIZE_MAX if the shape lacks this step size. */
size_t mc_step_index(const struct mc_run_shape *shape, double step_size);

/* About the size of the finished file, without its tables; SIZE_MAX if that overflows. */
size_t mc_run_file_bytes(const struct mc_run_shape *shape, const struct mc_exact *exact);

/* Replaces whatever is at `path`, reserves the disk space and syncs. Unwritten arrays read as zero.
 * `exact` may be NULL. An unwritable path or too little space is MC_BAD_INPUT; no file is left. */
int mc_run_file_create(const char *path, const struct mc_run_header *header,
                       const struct mc_exact *exact, struct mc_error *err);

/* Reads only. A foreign or damaged file is MC_BAD_INPUT. The offsets are checked against the
 * file's size, and are absent (`offsets->draws` is NULL) in a file that cannot be continued. */
int mc_run_file_inspect(struct mc_arena *arena, const char *path, struct mc_run_header *header,
                        struct mc_run_offsets *offsets, struct mc_error *err);

/* Its header alone. False if the path is anything but a readable run file. */
bool mc_run_file_peek(struct mc_arena *arena, const char *path, struct mc_run_header *header);

/* Whether all that sampling does not write is sound: the labels, /exact, /pilot and the tables. */
bool mc_run_file_is_intact(const char *path, const struct mc_run_offsets *offsets);

/* NULL if there is none. */
const char *mc_run_attribute(const struct mc_run_header *header, const char *name);
/* An attribute that is a whole number; 0 if there is none. */
uint64_t mc_run_count(const struct mc_run_header *header, const char *name);

/* Once every draw is written: zeros stop standing for missing values. Syncs; safe to repeat. */
int mc_run_file_seal(const char *path, struct mc_error *err);
