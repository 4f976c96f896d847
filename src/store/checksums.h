/* /checksums: for each chain, a checksum of its row in every array of draws and of /chain_stats. */
#pragma once

#include "lanes/simd.h"
#include "store/run_header.h"

struct mc_dataset;

/* Of `count` values of 1, 4 or 8 bytes, which lie in their row from place `first` on. That of a
 * row is the sum of those of its parts, however it is cut. */
uint64_t mc_checksum(const void *values, size_t value_bytes, uint64_t first, size_t count);

struct mc_checksum_kernel {
    __typeof__(mc_checksum) *sum;
};
MC_DECLARE_VARIANTS(struct mc_checksum_kernel, mc_checksum_kernel);

/* An array with a row for each chain. A shape has those of the draws, then those of any warm-up,
 * then those of /chain_stats. */
struct mc_chain_array {
    enum { MC_OF_DRAWS, MC_OF_WARMUP, MC_OF_CHAIN } kind;
    const char *group, *name;
    size_t value_bytes, width; /* of one draw */
    uint64_t row_bytes;
    uint64_t offset; /* of the first row, if the offsets are given */
};

/* Those of the draws and of any warm-up. */
size_t mc_draw_array_count(const struct mc_run_shape *shape);
struct mc_chain_array mc_chain_array_at(const struct mc_run_shape *shape,
                                        const struct mc_run_offsets *offsets, size_t index);

/* One slot of one chain. It says how many draws it covers, since no write that also changed
 * draws_done could be atomic. */
struct mc_chain_checksums {
    uint64_t own, draws, warmup_draws;
    uint64_t arrays[];
};
enum { MC_CHECKSUM_HEAD = sizeof(struct mc_chain_checksums) / sizeof(uint64_t) };

static inline size_t mc_checksum_words(const struct mc_run_shape *shape)
{
    return MC_CHECKSUM_HEAD + mc_draw_array_count(shape) + shape->chain_stat_count;
}

/* How many values of the chain's row they cover. */
static inline uint64_t mc_values_covered(const struct mc_chain_checksums *sums,
                                         const struct mc_chain_array *array)
{
    return array->width * (array->kind == MC_OF_CHAIN    ? 1
                           : array->kind == MC_OF_WARMUP ? sums->warmup_draws
                                                         : sums->draws);
}

/* A name for each word: "posterior/x". */
struct mc_checksum_names {
    size_t count;
    const char *const *names;
    uint64_t hash;
};
struct mc_checksum_names mc_checksum_names_of(struct mc_arena *arena,
                                              const struct mc_run_shape *shape);
struct mc_checksum_names mc_checksum_names_from(const char *const *names, size_t count);

/* What `own` must be. It covers the labels too. An automatic step size is NaN. */
uint64_t mc_own_checksum(const struct mc_chain_checksums *sums,
                         const struct mc_checksum_names *names, double step_size, int64_t number);

/* The last axis of /checksums/sums, or NULL unless the dataset fits this many chains. */
const struct mc_axis *mc_checksum_axis(const struct mc_dataset *dataset, size_t chains);

const char *mc_how_to_mend(const struct mc_run_header *header);
/* Says that `part` of a file fails its checksum, and how to mend it. Returns MC_BAD_INPUT. */
int mc_fail_as_damaged(const char *path, const struct mc_run_header *header, const char *part,
                       struct mc_error *err);

/* "chain 3 at step size 2.4", or without the step size if it is NaN. */
const char *mc_chain_text(struct mc_arena *arena, int64_t number, double step_size);
