/* What a chain's draws show by themselves: where they end, and how often they move. */
#include "base/size.h"
#include "import/chains.h"

#include <string.h>

enum { BLOCK_COLUMNS = 128, BLOCK_DRAWS = MC_BLOCK_VALUES / BLOCK_COLUMNS, PROBED_CHAINS = 16 };

/* Raises `end` past the last number that the columns have among the draws. */
static int find_end(const struct mc_chain *chain, struct mc_block_request block, double *values,
                    size_t *end, struct mc_error *err)
{
    MC_TRY(mc_read_chains(chain, block, values, err));
    for (size_t i = 0; i < block.columns.count * block.draws.count; i++)
        if (!isnan(values[i]))
            *end = mc_larger(*end, block.draws.first + i % block.draws.count + 1);
    return MC_OK;
}

/* A draw with an lp was made, even if the variables that are selected are NaN in it. */
static int find_length(const struct mc_run *run, const struct mc_chain *chain, double *values,
                       size_t *length, struct mc_error *err)
{
    int lp = mc_find_stat(run, "lp");
    *length = 0;
    for (size_t end = chain->draws, count = 1; end > 0 && *length == 0; count = BLOCK_DRAWS) {
        struct mc_block_request block = {MC_POSTERIOR, {0, 1}, {0, 1}, {0, mc_smaller(count, end)}};
        block.draws.first = end - block.draws.count;
        while (*length < end && block.columns.count > 0) {
            MC_TRY(find_end(chain, block, values, length, err));
            block.columns.first += block.columns.count;
            block.columns.count = mc_smaller(BLOCK_COLUMNS, run->columns - block.columns.first);
        }
        block.section = MC_SAMPLE_STATS;
        block.columns = (struct mc_range){(size_t)lp, 1};
        if (*length < end && lp >= 0)
            MC_TRY(find_end(chain, block, values, length, err));
        end = block.draws.first;
    }
    return MC_OK;
}

int mc_trim_padding(struct mc_chain_set *set, size_t *trimmed, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    double *values = mc_buffer(&arena, MC_BLOCK_VALUES, sizeof *values);
    size_t *lengths = MC_NEW(&arena, size_t, set->count), longest = 0;
    for (size_t i = 0; i < set->count; i++) {
        MC_TRY(find_length(&set->pool->run, &set->chains[i], values, &lengths[i], err));
        longest = mc_larger(longest, lengths[i]);
    }
    for (size_t i = 0; longest > 0 && i < set->count; i++) {
        *trimmed += lengths[i] < set->chains[i].draws;
        set->chains[i].draws = lengths[i];
    }
    return MC_OK;
}

/* Among the first `draws`. */
static int count_moves(const struct mc_chain *chain, size_t columns, size_t draws, double *values,
                       size_t *moves, struct mc_error *err)
{
    size_t width = mc_smaller(columns, BLOCK_COLUMNS), rows = MC_BLOCK_VALUES / width;
    bool moved[MC_BLOCK_VALUES];
    *moves = 0;
    for (size_t draw = 0; draw + 1 < draws; draw += rows - 1) {
        size_t count = mc_smaller(rows, draws - draw);
        memset(moved, 0, count);
        for (size_t first = 0; first < columns; first += width) {
            struct mc_block_request block = {
                MC_POSTERIOR, {first, mc_smaller(width, columns - first)}, {0, 1}, {draw, count}};
            MC_TRY(mc_read_chains(chain, block, values, err));
            for (const double *x = values; x < values + block.columns.count * count; x += count)
                for (size_t i = 1; i < count; i++)
                    moved[i] |= islessgreater(x[i], x[i - 1]);
        }
        for (size_t i = 1; i < count; i++)
            *moves += moved[i];
    }
    return MC_OK;
}

int mc_count_moves(struct mc_chain_set *set, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    double *values = mc_buffer(&arena, MC_BLOCK_VALUES, sizeof *values);
    size_t columns = set->pool->run.columns, moves;
    bool repeats = false;
    for (size_t i = 0; !repeats && i < mc_smaller(set->count, PROBED_CHAINS); i++) {
        size_t draws = mc_smaller(set->chains[i].draws, BLOCK_DRAWS);
        MC_TRY(count_moves(&set->chains[i], columns, draws, values, &moves, err));
        repeats = moves + 1 < draws;
    }
    for (struct mc_chain *c = set->chains; repeats && c < set->chains + set->count; c++) {
        MC_TRY(count_moves(c, columns, c->draws, values, &moves, err));
        c->acceptance = (double)moves / ((double)c->draws - 1);
    }
    return MC_OK;
}
