#include "engine/queue.h"

#include "base/size.h"

#include <stdlib.h>

enum { CACHE_BYTES = 1 << 15, ROW_BYTES = 1 << 23, LEAST_ROW_BYTES = 1 << 19, STORING_VECTORS = 4 };
/* Memory that no layout declares: a thread's trace, a chain's place in the queue, and the
 * arrays, of `dim` each, that a gradient sampler holds while it starts. */
enum {
    THREAD_BYTES = 1 << 18,
    QUEUED_BYTES = 24,
    CHECKPOINT_BYTES = 1 << 21,
    PATHFINDER_ARRAYS = 48
};

static size_t lane_bytes(const struct mc_job *job)
{
    return mc_times(mc_plus(job->format.record_words, job->format.scratch_words), sizeof(double));
}

/* All but the rows of its draws. */
static size_t thread_bytes(const struct mc_job *job, size_t chains)
{
    const struct mc_model *model = job->model;
    size_t lanes = mc_simd_lanes(model->simd), vectors = mc_divide_up(chains, lanes);
    size_t passing = model->dim * (job->sampler->uses_gradient ? PATHFINDER_ARRAYS : 3) +
                     model->columns * !model->identity;
    size_t bytes = mc_times(vectors * lanes, mc_plus(lane_bytes(job), passing * sizeof(double)));
    return mc_plus(mc_plus(bytes, mc_model_thread_bytes(model, vectors)), THREAD_BYTES);
}

/* A checkpoint works on a copy of the records, and on a buffer for at least one. */
static size_t chains_bytes(const struct mc_run_shape *shape)
{
    size_t state = mc_times(mc_plus(shape->record_words, mc_draw_array_count(shape)), 8);
    size_t chain = mc_plus(mc_times(state, 2), sizeof(struct mc_local_chain) + QUEUED_BYTES);
    return mc_plus(mc_times(mc_sweep_share(shape), chain), mc_plus(state, CHECKPOINT_BYTES));
}

struct mc_batching mc_batching_choose(const struct mc_job *job, const struct mc_run_shape *shape,
                                      const struct mc_resources *resources)
{
    const struct mc_model *model = job->model;
    size_t lanes = mc_simd_lanes(model->simd), share = mc_sweep_share(shape);
    size_t room = CACHE_BYTES * (1 + job->sampler->idle);
    size_t vectors = mc_smaller(room / lanes / lane_bytes(job), job->sampler->vectors);
    /* Unless most draws are thinned out, longer writes save more than a larger batch would. */
    vectors = mc_smaller(vectors, mc_larger(job->thin, STORING_VECTORS));
    if (model->batched)
        vectors = job->sampler->vectors;

    struct mc_batching batching = {.unit = model->pointwise ? 1 : lanes};
    size_t units = mc_divide_up(share, batching.unit);
    batching.threads = model->thread_safe ? mc_smaller(resources->threads, units) : 1;
    batching.chains = mc_smaller(mc_larger(vectors, 1) * lanes,
                                 mc_divide_up(units, batching.threads) * batching.unit);

    size_t fixed = mc_plus(chains_bytes(shape),
                           mc_times(batching.threads, thread_bytes(job, batching.chains)));
    /* The trace of a sampler whose lanes drift apart may be as long as the rows. */
    size_t draw_bytes = mc_times(batching.chains, mc_draw_bytes(job));
    size_t traced = job->sampler->advance
                        ? mc_larger(batching.chains, lanes) * sizeof(double) *
                              (model->dim + model->columns + job->format.stat_count)
                        : 0;
    size_t left = mc_larger(mc_memory_left(resources, fixed) / batching.threads, LEAST_ROW_BYTES);
    size_t fitting = mc_smaller(ROW_BYTES / draw_bytes, left / (draw_bytes + traced));
    batching.draws =
        mc_larger(mc_smaller(fitting, mc_larger(shape->draws, shape->warmup_draws)), 1);
    batching.bytes =
        mc_plus(fixed, mc_times(batching.threads * batching.draws, draw_bytes + traced));
    return batching;
}

static int by_progress(const void *a, const void *b)
{
    const struct mc_local_chain *x = *(struct mc_local_chain *const *)a,
                                *y = *(struct mc_local_chain *const *)b;
    if (x->record->transitions != y->record->transitions)
        return x->record->transitions < y->record->transitions ? -1 : 1;
    return (x > y) - (x < y);
}

/* Gives each batch some chains of every step size. */
static int by_progress_and_number(const void *a, const void *b)
{
    const struct mc_local_chain *x = *(struct mc_local_chain *const *)a,
                                *y = *(struct mc_local_chain *const *)b;
    if (x->record->transitions != y->record->transitions || x->number == y->number)
        return by_progress(a, b);
    return x->number < y->number ? -1 : 1;
}

/* Into batches of even size, as many as a multiple of the threads. */
static void cut(struct mc_queue *queue, const struct mc_batching *batching,
                struct mc_local_chain **chains, size_t count)
{
    size_t units = mc_divide_up(count, batching->unit);
    size_t batches = mc_divide_up(count, batching->chains * batching->threads) * batching->threads;
    for (size_t left = mc_smaller(batches, units); left > 0; left--) {
        size_t taken = mc_divide_up(units, left);
        size_t size = mc_smaller(taken * batching->unit, count);
        mc_queue_put(queue,
                     (struct mc_queued_batch){.chains = chains,
                                              .count = size,
                                              .transitions = chains[0]->record->transitions});
        units -= taken;
        chains += size;
        count -= size;
    }
}

struct mc_queue mc_queue_create(struct mc_arena *arena, const struct mc_sweep *sweep,
                                const struct mc_batching *batching, uint64_t target)
{
    struct mc_local_chain **chains = MC_NEW(arena, struct mc_local_chain *, sweep->chain_count);
    size_t count = 0;
    for (size_t i = 0; i < sweep->chain_count; i++)
        if (mc_record_is_due(sweep->chains[i].record, target))
            chains[count++] = &sweep->chains[i];
    /* Where step sizes differ in cost and an idle lane is free, mixed batches are the most even. */
    bool mixed = sweep->job->sampler->advance && sweep->job->model->pointwise;
    qsort((void *)chains, count, sizeof(struct mc_local_chain *),
          mixed ? by_progress_and_number : by_progress);

    struct mc_queue queue = {.heap = MC_NEW(arena, struct mc_queued_batch, count)};
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count &&
               chains[end]->record->transitions == chains[first]->record->transitions)
            end++;
        cut(&queue, batching, &chains[first], end - first);
    }
    return queue;
}

static bool goes_before(const struct mc_queued_batch *a, const struct mc_queued_batch *b)
{
    return a->transitions != b->transitions ? a->transitions < b->transitions
                                            : a->chains < b->chains;
}

void mc_queue_put(struct mc_queue *queue, struct mc_queued_batch batch)
{
    size_t at = queue->count++;
    for (; at > 0 && goes_before(&batch, &queue->heap[(at - 1) / 2]); at = (at - 1) / 2)
        queue->heap[at] = queue->heap[(at - 1) / 2];
    queue->heap[at] = batch;
}

struct mc_queued_batch mc_queue_take(struct mc_queue *queue)
{
    struct mc_queued_batch *heap = queue->heap, first = heap[0], last = heap[--queue->count];
    size_t at = 0;
    for (size_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
        child += child + 1 < queue->count && goes_before(&heap[child + 1], &heap[child]);
        if (!goes_before(&heap[child], &last))
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return first;
}
