/* One thread's means of moving chains: it loads records into lanes, drives the sampler, and hands
 * back draws and new records. This is the boundary between plain code and lane code. */
#pragma once

#include "engine/job.h"

struct mc_worker;

/* Consecutive draws of the loaded chains. */
struct mc_draw_block {
    bool warmup;
    uint64_t first;
    size_t count;
    size_t stride;       /* draws from one chain to the next */
    char *const *arrays; /* [array][chain][stride], in the file's types */
};

struct mc_time_slice {
    uint64_t target; /* transitions; a slice may end sooner */
    double seconds;  /* about how long it may take */
    uint64_t *pace;  /* transitions between looks at the clock; keep it between slices */
    struct mc_draw_block draws;
    double evaluations; /* that it took, over its chains */
};

/* `start` and `advance` give MC_STOPPED if a stop request made them drop their work. */
struct mc_worker_functions {
    void (*measure)(struct mc_arena *arena, const struct mc_job *job,
                    struct mc_chain_format *format);
    /* Room for this many chains, and this many draws of each. */
    struct mc_worker *(*create)(struct mc_arena *arena, const struct mc_job *job, size_t chains,
                                size_t draws);
    /* To advance, the chains must have made the same number of transitions. */
    void (*load)(struct mc_worker *worker, struct mc_local_chain *const *chains, size_t count);
    int (*start)(struct mc_worker *worker, struct mc_error *err);
    int (*advance)(struct mc_worker *worker, struct mc_time_slice *slice, struct mc_error *err);
    void (*save)(const struct mc_worker *worker);
    /* For each loaded chain, the lp of its record and that which the model gives there now. */
    int (*evaluate)(struct mc_worker *worker, bool with_gradient, double *stored, double *found,
                    struct mc_error *err);
};

MC_DECLARE_VARIANTS(struct mc_worker_functions, mc_worker_functions);

static inline const struct mc_worker_functions *mc_worker_for(const struct mc_job *job)
{
    return MC_PICK_VARIANT(struct mc_worker_functions, mc_worker_functions, job->model->simd);
}

/* Fills in what follows from the job's model, sampler and options. */
static inline int mc_job_prepare(struct mc_arena *arena, struct mc_job *job, struct mc_error *err)
{
    job->prepared = NULL;
    if (job->sampler->prepare)
        MC_TRY(job->sampler->prepare(arena, job->model, &job->options, &job->prepared, err));
    mc_worker_for(job)->measure(arena, job, &job->format);
    return MC_OK;
}
