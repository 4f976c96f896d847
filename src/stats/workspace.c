#include "stats/workspace.h"

#include "base/arena.h"
#include "base/guard.h"
#include "base/size.h"
#include "base/stop.h"
#include "base/tasks.h"
#include "parallel/ranks.h"

enum { TWIDDLE_BYTES = 2 * MC_PADDED_TILE * sizeof(double) };

MC_DECLARE_VARIANTS(struct mc_stats_kernels, mc_stats_kernels);

size_t mc_workspace_overhead(size_t threads)
{
    return threads * MC_SCRATCH_BYTES + TWIDDLE_BYTES;
}

static void release(void *workspace)
{
    struct mc_workspace *work = workspace;
    mc_arena_free(&work->stack_arena);
    while (work->idle_count > 0)
        mc_spill_close(&work->idle[--work->idle_count]);
}

struct mc_workspace *mc_workspace_new(struct mc_arena *arena, struct mc_workspace_settings settings)
{
    struct mc_workspace *work = MC_NEW(arena, struct mc_workspace, 1);
    mc_arena_on_free(arena, release, work);
    work->kernels = MC_PICK_VARIANT(struct mc_stats_kernels, mc_stats_kernels, settings.simd);
    work->rank = settings.shared ? mc_rank() : 0;
    work->ranks = settings.shared ? mc_rank_count() : 1;
    size_t affordable = settings.memory / 2 / MC_SCRATCH_BYTES;
    work->threads = mc_larger(1, mc_smaller(settings.threads, affordable));
    size_t overhead = mc_workspace_overhead(work->threads);
    work->budget = settings.memory - mc_smaller(settings.memory, overhead);
    work->scratch = mc_buffer(arena, work->threads, MC_SCRATCH_BYTES);
    work->twiddles.re = mc_buffer(arena, 1, TWIDDLE_BYTES);
    work->twiddles.im = work->twiddles.re + MC_PADDED_TILE;
    return work;
}

void mc_workspace_begin(struct mc_workspace *work, size_t wanted, size_t least,
                        struct mc_error *err)
{
    /* A larger buffer gains little, and the files' pages count against a job's limit too. */
    size_t buffer = mc_smaller(wanted, mc_larger(work->budget / 4 * 3, least));
    size_t size = wanted <= work->budget ? wanted : buffer;
    if (size > work->stack_size) {
        mc_arena_free(&work->stack_arena);
        work->stack_size = work->tabulated = 0;
        work->stack = mc_buffer(&work->stack_arena, size, 1);
        work->stack_size = size;
    }
    work->spilling = wanted > work->stack_size;
    work->stack_used = 0;
    work->status = MC_OK;
    work->err = err;
}

bool mc_workspace_note(struct mc_workspace *work, int status, const struct mc_error *err)
{
    int none = MC_OK;
    if (status != MC_OK && atomic_compare_exchange_strong(&work->status, &none, status))
        *work->err = *err;
    return status == MC_OK;
}

int mc_workspace_status(struct mc_workspace *work)
{
    struct mc_error err;
    mc_workspace_note(work, mc_check_stop(&err), &err);
    return work->status;
}

bool mc_with_other_ranks(struct mc_workspace *work)
{
    if (work->ranks > 1 && mc_workspace_status(work) != MC_OK)
        mc_abandon(work->status, work->err->message);
    return work->ranks > 1;
}

struct stage {
    struct mc_workspace *work;
    mc_stage_job *run;
    void *context;
};

static int run_job(void *context, size_t job, size_t worker, struct mc_error *unused)
{
    (void)unused;
    const struct stage *stage = context;
    if (stage->work->status == MC_OK)
        stage->run(stage->context, job, mc_scratch_of(stage->work, worker));
    return MC_OK;
}

void mc_each_job(struct mc_workspace *work, size_t jobs, mc_stage_job *run, void *context)
{
    struct mc_error err;
    struct stage stage = {work, run, context};
    mc_workspace_note(work, mc_run_tasks(jobs, work->threads, run_job, &stage, &err), &err);
}
