#include "reduce/transpose.h"

#include "base/size.h"
#include "base/tasks.h"

enum { TILE_ROWS = 2048 };

struct transposition {
    const struct mc_step *step;
    struct mc_range columns;
    size_t chains, draws; /* in a tile: whole chains, or a part of one */
    const struct mc_spill *into;
};

static int copy_chains(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker;
    MC_SCOPED_ARENA(arena);
    const struct transposition *t = context;
    const struct mc_step *step = t->step;
    double *tile = mc_buffer(&arena, t->columns.count * TILE_ROWS, sizeof *tile);
    size_t chain = index * t->chains;
    struct mc_block_request block = {
        MC_POSTERIOR, t->columns, {chain, mc_smaller(t->chains, step->chains - chain)}, {0, 0}};
    for (size_t draw = 0; draw < step->draws; draw += t->draws) {
        block.draws = (struct mc_range){draw, mc_smaller(t->draws, step->draws - draw)};
        MC_TRY(mc_read_in_pass(step, &block, MC_OTHER_COLUMNS, tile, err));
        size_t rows = block.chains.count * block.draws.count;
        for (size_t c = 0; c < t->columns.count; c++) {
            size_t place = (c * step->chains + chain) * step->draws + draw;
            MC_TRY(mc_spill_write(t->into, place * sizeof *tile, tile + c * rows,
                                  rows * sizeof *tile, err));
        }
    }
    return MC_OK;
}

int mc_transpose(const struct mc_step *step, struct mc_range columns, size_t threads,
                 struct mc_spill *into, struct mc_error *err)
{
    size_t bytes = columns.count * step->chains * step->draws * sizeof(double);
    if (bytes > into->size)
        MC_TRY(mc_spill_extend(into, bytes - into->size, &(uint64_t){0}, err));
    size_t draws = mc_smaller(step->draws, TILE_ROWS);
    struct transposition t = {step, columns, TILE_ROWS / draws, draws, into};
    return mc_run_tasks(mc_divide_up(step->chains, t.chains), threads, copy_chains, &t, err);
}
