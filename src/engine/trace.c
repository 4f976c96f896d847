/* Turns stored draws from lanes into each chain's rows, as the file holds them. */
#include "engine/lane_worker.h"

#include "base/hash.h"
#include "base/size.h"

#include <string.h>

/* In lockstep the trace stays in cache. Otherwise its length bounds how far lanes may drift. */
enum { LOCKSTEP_BYTES = 1 << 17, DRIFTING_BYTES = 1 << 22 };

void mc_trace_create(struct mc_arena *arena, struct mc_worker *worker, size_t chains, size_t draws)
{
    const struct mc_job *job = worker->job;
    const struct mc_model *model = job->model;
    struct mc_trace *trace = &worker->trace;
    size_t vectors = worker->layout.vectors, stats = job->format.stat_count;
    size_t columns = model->identity ? 0 : model->columns;
    size_t bytes = job->sampler->advance ? DRIFTING_BYTES : LOCKSTEP_BYTES;
    size_t fitting = bytes / (vectors * (model->dim + columns + stats) * sizeof(mc_real));
    trace->capacity = mc_larger(mc_smaller(fitting, draws), 1);

    size_t slots = trace->capacity * vectors;
    trace->positions = MC_NEW(arena, mc_real, slots * model->dim);
    trace->values = model->identity ? trace->positions : MC_NEW(arena, mc_real, slots * columns);
    trace->stats = MC_NEW(arena, mc_real, slots * stats);
    trace->seeds = MC_NEW(arena, uint64_t, vectors * MC_LANES);
    trace->row_capacity = draws;
    trace->rows = MC_NEW(arena, char *, mc_array_count(job));
    for (size_t array = 0; array < mc_array_count(job); array++)
        trace->rows[array] = mc_alloc(arena, chains * draws, mc_array_bytes(job, array));
}

/* In the order of format.stats. */
MC_INLINE void keep_vector(struct mc_worker *worker, size_t draw, size_t v, const mc_mask *lanes)
{
    const struct mc_batch *batch = &worker->batch;
    size_t dim = batch->dim, own = worker->job->sampler->stat_count;
    size_t slot = draw * batch->vectors + v, count = worker->job->format.stat_count;
    mc_real *position = &worker->trace.positions[slot * dim];
    mc_real *stats = &worker->trace.stats[slot * count];
#define KEEP(to, from) ((to) = lanes ? mc_select(*lanes, from, to) : (from))
    for (size_t i = 0; i < dim; i++)
        KEEP(position[i], batch->position[v * dim + i]);
    KEEP(stats[0], batch->lp[v]);
    KEEP(stats[1], mc_indicator(batch->moved[v]));
    for (size_t i = 0; i < own; i++)
        KEEP(stats[2 + i], batch->stats[v * own + i]);
    if (count > 2 + own)
        KEEP(stats[2 + own], batch->step_size[v]);
}

void mc_trace_keep(struct mc_worker *worker, size_t draw)
{
    for (size_t v = 0; v < worker->batch.vectors; v++)
        keep_vector(worker, draw, v, NULL);
}

void mc_trace_keep_lane(struct mc_worker *worker, size_t draw, size_t vector, size_t lane)
{
    mc_mask lanes = {0};
    lanes[lane] = -1;
    keep_vector(worker, draw, vector, &lanes);
}

/* `count` draws of `size` columns, from one vector of the trace to the rows of its chains. */
struct transposition {
    const mc_real *from;
    size_t from_stride; /* between draws */
    char *to;
    size_t to_stride; /* between chains, in values */
    size_t count, size, lanes;
};

MC_INLINE void transpose(struct transposition p, size_t lanes, enum mc_stat_type type)
{
    for (size_t draw = 0, at = 0; draw < p.count; draw++) {
        for (size_t i = 0; i < p.size; i++, at++) {
            const mc_real *value = &p.from[draw * p.from_stride + i];
#pragma GCC unroll 8
            for (size_t lane = 0; lane < lanes; lane++) {
                size_t index = lane * p.to_stride + at;
                if (type == MC_STAT_REAL)
                    ((double *)p.to)[index] = (*value)[lane];
                else if (type == MC_STAT_INTEGER)
                    ((int32_t *)p.to)[index] = (int32_t)(*value)[lane];
                else
                    p.to[index] = (char)(*value)[lane];
            }
        }
    }
}

MC_INLINE void transpose_as(struct transposition p, enum mc_stat_type type)
{
    if (p.lanes < MC_LANES)
        transpose(p, p.lanes, type);
    else if (p.size == 1)
        transpose((struct transposition){p.from, p.from_stride, p.to, p.to_stride, p.count, 1, 0},
                  MC_LANES, type);
    else
        transpose(p, MC_LANES, type);
}

/* A stream of its own for each transition, so that no state is kept and thinning changes nothing.
 */
static void seed_generated(struct mc_worker *worker, const struct mc_draw_block *block, size_t draw)
{
    const struct mc_job *job = worker->job;
    uint64_t transition = (block->warmup ? 0 : job->options.warmup) +
                          (block->first + block->count + draw + 1) * job->thin;
    for (size_t lane = 0; lane < worker->chain_count; lane++) {
        const struct mc_local_chain *chain = worker->chains[lane];
        struct mc_stream_key key = {
            .seed = job->seed, .chain = chain->number, .purpose = MC_STREAM_GENERATED};
        memcpy(&key.step_size_bits, &chain->step_size, sizeof chain->step_size);
        worker->trace.seeds[lane] = mc_hash(transition, &key, sizeof key);
    }
}

static void complete_draws(struct mc_worker *worker, size_t count,
                           const struct mc_draw_block *block)
{
    const struct mc_batch *batch = &worker->batch;
    const struct mc_model *model = batch->model;
    for (size_t draw = 0; draw < count; draw++) {
        size_t slot = draw * batch->vectors;
        struct mc_model_call call = {.vectors = batch->vectors,
                                     .active = batch->active,
                                     .position = &worker->trace.positions[slot * model->dim],
                                     .thread = batch->thread};
        if (model->generated_columns)
            seed_generated(worker, block, draw);
        model->outputs(model, &call, worker->trace.seeds,
                       &worker->trace.values[slot * model->columns]);
    }
}

void mc_trace_flush(struct mc_worker *worker, size_t count, struct mc_draw_block *block)
{
    const struct mc_job *job = worker->job;
    const struct mc_model *model = job->model;
    size_t vectors = worker->batch.vectors, variables = model->variable_count;
    if (!block->warmup) {
        mc_unvisited_update(worker, block->first + block->count, count);
        mc_visits_update(worker, count);
    }
    if (!model->identity)
        complete_draws(worker, count, block);

    for (size_t v = 0; count > 0 && v < vectors; v++) {
        for (size_t array = 0, column = 0; array < mc_array_count(job); array++) {
            bool is_stat = array >= variables;
            size_t width = is_stat ? job->format.stat_count : model->columns;
            size_t size = is_stat ? 1 : model->variables[array].size;
            size_t first_draw = v * MC_LANES * block->stride + block->count;
            struct transposition part = {
                .from = is_stat ? &worker->trace.stats[v * width + array - variables]
                                : &worker->trace.values[v * width + column],
                .from_stride = vectors * width,
                .to = block->arrays[array] + first_draw * mc_array_bytes(job, array),
                .to_stride = block->stride * size,
                .count = count,
                .size = size,
                .lanes = mc_smaller(MC_LANES, worker->chain_count - v * MC_LANES)};
            enum mc_stat_type type =
                is_stat ? job->format.stats[array - variables].type : MC_STAT_REAL;
            if (type == MC_STAT_REAL)
                transpose_as(part, MC_STAT_REAL);
            else if (type == MC_STAT_BOOL)
                transpose_as(part, MC_STAT_BOOL);
            else
                transpose_as(part, MC_STAT_INTEGER);
            column += size;
        }
    }
    block->count += count;
}
