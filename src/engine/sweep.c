#include "engine/sweep.h"

#include "base/size.h"
#include "parallel/ranks.h"

#include <string.h>

size_t mc_sweep_share(const struct mc_run_shape *shape)
{
    return mc_divide_up(mc_times(shape->steps, shape->chains), mc_rank_count());
}

struct mc_chain_states mc_states_create(struct mc_arena *arena, const struct mc_run_shape *shape,
                                        size_t chains)
{
    return (struct mc_chain_states){
        MC_NEW(arena, uint64_t, mc_times(chains, shape->record_words)),
        MC_NEW(arena, uint64_t, mc_times(chains, mc_draw_array_count(shape)))};
}

static struct mc_sweep *empty_sweep(struct mc_arena *arena, const struct mc_job *job,
                                    const struct mc_run_shape *shape, size_t room)
{
    struct mc_sweep *sweep = MC_NEW(arena, struct mc_sweep, 1);
    *sweep = (struct mc_sweep){.job = job,
                               .shape = shape,
                               .chains = MC_NEW(arena, struct mc_local_chain, room),
                               .states = mc_states_create(arena, shape, room)};
    return sweep;
}

static void add_chain(struct mc_sweep *sweep, size_t step, size_t place)
{
    const struct mc_run_shape *shape = sweep->shape;
    size_t local = sweep->chain_count++;
    sweep->chains[local] = (struct mc_local_chain){
        .step = step,
        .place = place,
        .number = shape->first_chain + place,
        .step_size = shape->step_sizes ? shape->step_sizes[step] : 1,
        .record = (struct mc_record *)&sweep->states.records[local * shape->record_words]};
}

struct mc_sweep *mc_sweep_create(struct mc_arena *arena, const struct mc_job *job,
                                 const struct mc_run_shape *shape)
{
    struct mc_sweep *sweep = empty_sweep(arena, job, shape, mc_sweep_share(shape));
    /* Each rank takes a block of every step size's chains, so costly step sizes are shared too.
     * The chains left over go round the ranks in turn. */
    size_t ranks = mc_rank_count(), each = shape->chains / ranks, spare = shape->chains % ranks;
    for (size_t step = 0; step < shape->steps; step++) {
        size_t turn = (mc_rank() + ranks - step * spare % ranks) % ranks;
        size_t first = turn * each + mc_smaller(turn, spare);
        for (size_t place = first; place < first + each + (turn < spare); place++)
            add_chain(sweep, step, place);
    }
    return sweep;
}

struct mc_sweep *mc_sweep_of_some(struct mc_arena *arena, const struct mc_job *job,
                                  const struct mc_run_shape *shape, size_t count)
{
    size_t all = shape->steps * shape->chains, ranks = mc_rank_count();
    count = mc_smaller(count, mc_sweep_share(shape));
    struct mc_sweep *sweep = empty_sweep(arena, job, shape, count);
    for (size_t i = 0; i < count; i++) {
        size_t index = (i * ranks + mc_rank()) * all / (count * ranks);
        add_chain(sweep, index / shape->chains, index % shape->chains);
    }
    return sweep;
}

static int write_array(const struct mc_sweep *sweep, struct mc_local_chain *const *chains,
                       size_t count, const struct mc_draw_block *block, size_t which,
                       uint64_t *sums, struct mc_error *err)
{
    const struct mc_open_run *run = &sweep->output;
    size_t stored = block->warmup * mc_array_count(sweep->job) + which;
    struct mc_chain_array array = mc_chain_array_at(sweep->shape, &run->offsets, stored);
    size_t bytes = array.width * array.value_bytes;
    /* Whole rows of neighbouring chains are one piece, which matters when chains are short. */
    bool whole_rows = block->count * bytes == array.row_bytes;
    for (size_t first = 0, length; first < count; first += length) {
        size_t index = mc_chain_index(sweep, chains[first]);
        for (length = 1; whole_rows && first + length < count; length++)
            if (mc_chain_index(sweep, chains[first + length]) != index + length)
                break;
        for (size_t chain = first; chain < first + length; chain++)
            sums[chain * mc_draw_array_count(sweep->shape) + stored] =
                mc_checksum(block->arrays[which] + chain * block->stride * bytes, array.value_bytes,
                            block->first * array.width, block->count * array.width);
        MC_TRY(mc_shared_write(run->file,
                               array.offset + index * array.row_bytes + block->first * bytes,
                               block->arrays[which] + first * block->stride * bytes,
                               length * block->count * bytes, err));
    }
    return MC_OK;
}

int mc_sweep_write(const struct mc_sweep *sweep, struct mc_local_chain *const *chains, size_t count,
                   const struct mc_draw_block *block, uint64_t *sums, struct mc_error *err)
{
    memset(sums, 0, count * mc_draw_array_count(sweep->shape) * sizeof *sums);
    for (size_t array = 0; block->count > 0 && array < mc_array_count(sweep->job); array++)
        MC_TRY(write_array(sweep, chains, count, block, array, sums, err));
    return MC_OK;
}

void mc_sweep_add_sums(struct mc_sweep *sweep, struct mc_local_chain *const *chains, size_t count,
                       const uint64_t *sums)
{
    size_t arrays = mc_draw_array_count(sweep->shape);
    for (size_t i = 0; i < count; i++)
        for (size_t array = 0; array < arrays; array++)
            sweep->states.sums[(size_t)(chains[i] - sweep->chains) * arrays + array] += *sums++;
}
