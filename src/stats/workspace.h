/* What every stage of a summary shares: memory, threads and the first failure. */
#pragma once

#include "base/spill.h"
#include "stats/kernels.h"
#include "stats/stats.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Each worker has this much to itself, and every stage lays its own struct over it. */
enum { MC_SCRATCH_BYTES = 44 * MC_TILE };
#define MC_FITS_SCRATCH(type)                                                                      \
    _Static_assert(sizeof(type) <= MC_SCRATCH_BYTES, #type " is too large")

struct mc_workspace {
    const struct mc_stats_kernels *kernels;
    size_t threads;
    size_t rank, ranks; /* that share each variable */
    size_t budget;      /* for the stack */
    char *scratch;      /* [thread][MC_SCRATCH_BYTES] */

    struct mc_complex_array twiddles; /* of whole transforms, up to `twiddle_count` points */
    size_t twiddle_count;

    bool spilling; /* new spill arrays are files, and the rest of the stack is a buffer */
    struct mc_arena stack_arena;
    char *stack;
    size_t stack_size, stack_used;
    size_t tabulated; /* normal scores that the last variable left at the bottom of the stack */
    struct mc_spill idle[8]; /* scratch files */
    size_t idle_count;

    atomic_int status;
    struct mc_error *err;
};

/* Starts on a variable that would like `wanted` bytes of stack, and can spill with `least`. */
void mc_workspace_begin(struct mc_workspace *work, size_t wanted, size_t least,
                        struct mc_error *err);

/* What a workspace holds beside its stack. */
size_t mc_workspace_overhead(size_t threads);

/* Once this is not MC_OK, jobs are skipped and spill arrays hold nothing of use. */
int mc_workspace_status(struct mc_workspace *work);
/* Keeps the first failure. Returns whether `status` is MC_OK. */
bool mc_workspace_note(struct mc_workspace *work, int status, const struct mc_error *err);

/* Whether there are any. Comes before each collective call: a rank that has failed abandons the
 * work here, so that the others take nothing from it. */
bool mc_with_other_ranks(struct mc_workspace *work);

static inline void *mc_stack_buffer(const struct mc_workspace *work)
{
    return work->stack + work->stack_used;
}

static inline size_t mc_stack_room(const struct mc_workspace *work)
{
    return work->stack_size - work->stack_used;
}

static inline void *mc_scratch_of(const struct mc_workspace *work, size_t worker)
{
    return work->scratch + worker * MC_SCRATCH_BYTES;
}

typedef void mc_stage_job(void *context, size_t job, void *scratch);

void mc_each_job(struct mc_workspace *work, size_t jobs, mc_stage_job *run, void *context);
