/* This rank's share of the chains of one file, and the writing of their draws. */
#pragma once

#include "parallel/shared_file.h"
#include "run/worker.h"
#include "store/checksums.h"

/* A run file, open for this rank. */
struct mc_open_run {
    struct mc_run_header header;
    struct mc_run_offsets offsets;
    struct mc_shared_file *file;
};

/* What a checkpoint keeps of a sweep's chains. */
struct mc_chain_states {
    uint64_t *records; /* [chain][record_words] */
    uint64_t *sums;    /* [chain][array]: checksums of the draws that the record counts */
};

struct mc_sweep {
    const struct mc_job *job;
    const struct mc_run_shape *shape;
    size_t chain_count;
    struct mc_held_chain *chains; /* in the order of the file */
    struct mc_chain_states states;
    struct mc_open_run output;
};

/* The most chains that any rank gets. */
size_t mc_sweep_share(const struct mc_run_shape *shape);

/* The chains are not yet started, and there is no output. */
struct mc_sweep *mc_sweep_create(struct mc_arena *arena, const struct mc_job *job,
                                 const struct mc_run_shape *shape);

/* The same for a few chains, which are spread over the file and differ from rank to rank. */
struct mc_sweep *mc_sweep_of_some(struct mc_arena *arena, const struct mc_job *job,
                                  const struct mc_run_shape *shape, size_t count);

struct mc_chain_states mc_states_create(struct mc_arena *arena, const struct mc_run_shape *shape,
                                        size_t chains);

static inline uint64_t mc_sweep_target(const struct mc_sweep *sweep)
{
    return sweep->job->options.warmup + sweep->shape->draws * sweep->job->thin;
}

static inline size_t mc_chain_index(const struct mc_sweep *sweep, const struct mc_held_chain *chain)
{
    return chain->step * sweep->shape->chains + chain->number;
}

/* SIZE_MAX if the shape lacks this step size. */
size_t mc_step_index(const struct mc_run_shape *shape, double step_size);

/* The chain's place in another file of the same run, which has its step size. */
static inline size_t mc_index_in(const struct mc_run_shape *shape,
                                 const struct mc_held_chain *chain)
{
    return mc_step_index(shape, chain->step_size) * shape->chains + chain->number;
}

/* Close run->file afterwards. */
int mc_run_open(struct mc_arena *arena, const char *path, bool writable, struct mc_open_run *run,
                struct mc_error *err);

/* Collective. The same, for the file that rank 0 has at `path`. */
int mc_run_open_on_all(struct mc_arena *arena, const char *path, bool writable,
                       struct mc_open_run *run, struct mc_error *err);

/* Fills sums[count][array] with the block's checksums, to be added when the records are saved. */
int mc_sweep_write(const struct mc_sweep *sweep, struct mc_held_chain *const *chains, size_t count,
                   const struct mc_draw_block *block, uint64_t *sums, struct mc_error *err);
void mc_sweep_add_sums(struct mc_sweep *sweep, struct mc_held_chain *const *chains, size_t count,
                       const uint64_t *sums);

/* Copies into the output the draws that the chains' records count. MC_STOPPED on request. */
int mc_sweep_copy_draws(const struct mc_sweep *sweep, const struct mc_open_run *source,
                        struct mc_error *err);
