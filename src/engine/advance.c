/* One time slice of a batch: transitions in chunks, with a look at the clock between them. */
#include "engine/lane_worker.h"

#include "base/clock.h"
#include "base/size.h"
#include "base/stop.h"
#include "engine/angles.h"

#include <string.h>

/* A chunk grows until it takes about this share of a slice. Lanes that move at their own pace
 * wait for each other at its end, so theirs are longer. */
static const double lockstep_share = 0.2, drifting_share = 0.5;
enum { PACE_GROWTH = 16 };

/* The part of a run that a slice lies in. */
struct phase {
    uint64_t begin, end;
    uint64_t thin; /* beyond any count if nothing is stored */
};

static void accumulate(struct mc_worker *worker, size_t v, mc_mask lanes)
{
    const struct mc_batch *batch = &worker->batch;
    worker->acceptance_sum[v] += (mc_real)(lanes & (mc_mask)batch->acceptance[v]);
    worker->moves[v] += mc_indicator(lanes & batch->moved[v]);
}

void mc_worker_deliver(struct mc_batch *batch, size_t vector, mc_mask finished)
{
    struct mc_worker *worker = (struct mc_worker *)batch;
    finished &= batch->active[vector];
    accumulate(worker, vector, finished);
    mc_wrap_angles(batch->model, &batch->position[vector * batch->dim]);
    for (unsigned bits = mc_lane_bits(finished); bits; bits &= bits - 1) {
        size_t lane = (size_t)__builtin_ctz(bits), chain = vector * MC_LANES + lane;
        if (--worker->until_stored[chain] == 0) {
            mc_trace_keep_lane(worker, worker->next_draw[chain]++, vector, lane);
            worker->until_stored[chain] = worker->job->thin;
        }
    }
}

static void run_drifting(struct mc_worker *worker, uint64_t count, uint64_t until_stored)
{
    for (size_t chain = 0; chain < worker->chain_count; chain++) {
        worker->until_stored[chain] = until_stored;
        worker->next_draw[chain] = 0;
    }
    worker->job->sampler->advance(worker->sampler, &worker->batch, count);
    worker->batch.transition += count;
}

static void run_in_lockstep(struct mc_worker *worker, uint64_t count, uint64_t until_stored)
{
    struct mc_batch *batch = &worker->batch;
    for (size_t draw = 0; count > 0 && !batch->abandoned; count--) {
        worker->job->sampler->transition(worker->sampler, batch);
        batch->transition++;
        for (size_t v = 0, vectors = batch->vectors; v < vectors; v++)
            accumulate(worker, v, ~(mc_mask){0});
        for (size_t v = 0; batch->model->period && v < batch->vectors; v++)
            mc_wrap_angles(batch->model, &batch->position[v * batch->dim]);
        if (--until_stored == 0) {
            mc_trace_keep(worker, draw++);
            until_stored = worker->job->thin;
        }
    }
}

/* Makes up to `count` transitions, as many as the trace has room for, and returns how many. */
static uint64_t run_chunk(struct mc_worker *worker, const struct phase *phase, uint64_t count,
                          struct mc_draw_block *block)
{
    uint64_t since_stored = (worker->batch.transition - phase->begin) % phase->thin;
    size_t room = mc_smaller(worker->trace.capacity, block->stride - block->count);
    count = mc_smaller(count, mc_times(room + 1, phase->thin) - 1 - since_stored);
    if (worker->job->sampler->advance)
        run_drifting(worker, count, phase->thin - since_stored);
    else
        run_in_lockstep(worker, count, phase->thin - since_stored);
    if (!worker->batch.abandoned)
        mc_trace_flush(worker, (since_stored + count) / phase->thin, block);
    return count;
}

static void zero_totals(struct mc_worker *worker)
{
    for (size_t f = 0; f < worker->layout.field_count; f++) {
        const struct mc_field *field = &worker->layout.fields[f];
        if (field->role == MC_TOTAL || field->role == MC_RATE)
            memset(field->lanes, 0, worker->batch.vectors * field->count * sizeof(mc_real));
    }
}

static double evaluations_so_far(const struct mc_worker *worker)
{
    double sum = 0;
    for (size_t chain = 0; chain < worker->chain_count; chain++)
        sum += worker->batch.evaluations[chain / MC_LANES][chain % MC_LANES];
    return sum;
}

int mc_worker_advance(struct mc_worker *worker, struct mc_time_slice *slice, struct mc_error *err)
{
    const struct mc_job *job = worker->job;
    struct mc_batch *batch = &worker->batch;
    bool warmup = mc_batch_warming_up(batch);
    struct phase phase = {.begin = warmup ? 0 : job->options.warmup,
                          .end = warmup ? mc_smaller(job->options.warmup, slice->target)
                                        : slice->target,
                          .thin = warmup && !job->save_warmup ? UINT64_MAX : job->thin};
    if (batch->transition == job->options.warmup)
        zero_totals(worker);
    double earlier_evaluations = evaluations_so_far(worker);

    uint64_t first = (batch->transition - phase.begin) / phase.thin;
    uint64_t left = (phase.end - phase.begin) / phase.thin - first;
    slice->draws = (struct mc_draw_block){.warmup = warmup,
                                          .first = first,
                                          .stride = mc_smaller(left, worker->trace.row_capacity),
                                          .arrays = worker->trace.rows};
    if (slice->draws.stride < left)
        phase.end = phase.begin + (first + slice->draws.stride) * phase.thin;

    double chunk_seconds =
        slice->seconds * (job->sampler->advance ? drifting_share : lockstep_share);
    double now = mc_now(), deadline = now + slice->seconds;
    do {
        uint64_t pace = mc_larger(*slice->pace, 1);
        batch->slow = pace == 1;
        uint64_t made = run_chunk(worker, &phase, mc_smaller(pace, phase.end - batch->transition),
                                  &slice->draws);
        MC_TRY(mc_worker_outcome(worker, MC_FAILED, err));
        double before = now;
        now = mc_now();
        double fitting = (double)made * chunk_seconds / (now - before + 1e-9);
        *slice->pace = mc_smaller((uint64_t)fitting, mc_larger(pace, made * PACE_GROWTH));
    } while (batch->transition < phase.end && now < deadline && !mc_stop_requested());
    slice->evaluations = evaluations_so_far(worker) - earlier_evaluations;
    return MC_OK;
}
