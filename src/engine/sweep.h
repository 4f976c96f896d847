/* This rank's share of the chains of one file, and the writing of their draws. */
#pragma once

#include "engine/worker.h"
#include "store/checksums.h"
#include "store/open_run.h"

/* What a checkpoint keeps of a sweep's chains. */
struct mc_chain_states {
    uint64_t *records; /* [chain][record_words] */
    uint64_t *sums;    /* [chain][array]: checksums of the draws that the record counts */
};

struct mc_sweep {
    const struct mc_job *job;
    const struct mc_run_shape *shape;
    size_t chain_count;
    struct mc_local_chain *chains; /* in the order of the file */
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

static inline size_t mc_chain_index(const struct mc_sweep *sweep,
                                    const struct mc_local_chain *chain)
{
    return chain->step * sweep->shape->chains + chain->place;
}

/* The chain's place in another file of the same run, which has its step size. */
static inline size_t mc_index_in(const struct mc_run_shape *shape,
                                 const struct mc_local_chain *chain)
{
    return mc_step_index(shape, chain->step_size) * shape->chains + chain->place;
}

/* Fills sums[count][array] with the block's checksums, to be added when the records are saved. */
int mc_sweep_write(const struct mc_sweep *sweep, struct mc_local_chain *const *chains, size_t count,
                   const struct mc_draw_block *block, uint64_t *sums, struct mc_error *err);
void mc_sweep_add_sums(struct mc_sweep *sweep, struct mc_local_chain *const *chains, size_t count,
                       const uint64_t *sums);
