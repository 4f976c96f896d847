/* Chains are sorted into groups by a hash of their first draws, and a group is split by ever more
 * of them. So little is read of chains that differ. */
#include "base/hash.h"
#include "base/size.h"
#include "import/chains.h"

#include <stdlib.h>

/* Independent chains are equal by chance if they never move, or take few values and are short.
 * A change of value counts as about this many bits against that. */
enum { BITS_OF_WHOLE = 1, BITS_OF_REAL = 16, SPARE_BITS = 16 };
enum { FIRST_DRAWS = 4, GROWTH = 4, BLOCK_COLUMNS = 1024 };

struct candidate {
    struct mc_chain *chain;
    uint64_t hash;
    size_t bits;
};

struct search {
    size_t columns, bits_needed;
    struct mc_chain *first, *batch;
    bool *copies; /* [chain] */
    double *values;
    struct mc_error *err;
};

static int by_hash_and_length(const void *first, const void *second)
{
    const struct candidate *a = first, *b = second;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->chain->draws != b->chain->draws)
        return a->chain->draws > b->chain->draws ? -1 : 1;
    return (a->chain > b->chain) - (a->chain < b->chain);
}

static int hash_block(const struct search *search, struct candidate *group,
                      struct mc_block_request block)
{
    for (size_t i = 0; i < block.chains.count; i++)
        search->batch[i] = *group[i].chain;
    MC_TRY(mc_read_chains(search->batch, block, search->values, search->err));
    for (size_t row = 0; row < block.columns.count * block.chains.count; row++) {
        struct candidate *candidate = &group[row % block.chains.count];
        const double *x = search->values + row * block.draws.count;
        candidate->hash = mc_hash(candidate->hash, x, block.draws.count * sizeof *x);
        for (size_t i = 1; i < block.draws.count && candidate->bits < search->bits_needed; i++)
            if (islessgreater(x[i], x[i - 1]))
                candidate->bits += x[i] == floor(x[i]) ? BITS_OF_WHOLE : BITS_OF_REAL;
    }
    return MC_OK;
}

static int hash_draws(const struct search *search, struct candidate *group, size_t count,
                      struct mc_range draws)
{
    size_t width = mc_smaller(search->columns, BLOCK_COLUMNS);
    size_t at_once = mc_smaller(MC_BLOCK_VALUES / width / draws.count, BLOCK_COLUMNS);
    for (size_t first = 0; first < count; first += at_once)
        for (size_t column = 0; column < search->columns; column += width)
            MC_TRY(hash_block(
                search, group + first,
                (struct mc_block_request){MC_POSTERIOR,
                                          {column, mc_smaller(width, search->columns - column)},
                                          {0, mc_smaller(at_once, count - first)},
                                          draws}));
    return MC_OK;
}

/* The hashes cover the draws before `done`. */
static int split(const struct search *search, struct candidate *group, size_t count, size_t done)
{
    size_t most = MC_BLOCK_VALUES / mc_smaller(search->columns, BLOCK_COLUMNS);
    while (count > 1) {
        qsort(group, count, sizeof *group, by_hash_and_length);
        if (group[0].hash != group[count - 1].hash)
            break;
        for (; count > 1 && group[count - 1].chain->draws == done; count--)
            search->copies[group[count - 1].chain - search->first] =
                group[count - 1].bits >= search->bits_needed;
        if (count == 1)
            break;
        size_t more = mc_smaller(mc_smaller(mc_larger(GROWTH * done, FIRST_DRAWS), most),
                                 group[count - 1].chain->draws - done);
        MC_TRY(hash_draws(search, group, count, (struct mc_range){done, more}));
        done += more;
    }
    for (size_t first = 0, end; count > 1 && first < count; first = end) {
        for (end = first + 1; end < count && group[end].hash == group[first].hash;)
            end++;
        MC_TRY(split(search, group + first, end - first, done));
    }
    return MC_OK;
}

int mc_drop_copies(struct mc_chain_set *set, struct mc_error *err)
{
    /* Of our own chains, only those with one random stream can be copies, and nothing is chance. */
    bool own = !set->pool->run.foreign;
    if (own && set->pool->count == 1)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    struct search search = {
        .columns = set->pool->run.columns,
        .bits_needed = own ? 0 : SPARE_BITS + (size_t)(2 * log2((double)set->count)),
        .first = set->chains,
        .batch = mc_buffer(&arena, BLOCK_COLUMNS, sizeof(struct mc_chain)),
        .copies = MC_NEW(&arena, bool, set->count),
        .values = mc_buffer(&arena, MC_BLOCK_VALUES, sizeof(double)),
        .err = err,
    };
    struct candidate *all = MC_NEW(&arena, struct candidate, set->count);
    for (size_t i = 0; i < set->count; i++) {
        struct mc_chain *chain = all[i].chain = &set->chains[i];
        all[i].hash = own ? mc_hash(chain->seed, &chain->number, sizeof chain->number) : 0;
    }
    MC_TRY(split(&search, all, set->count, 0));
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (!search.copies[i])
            set->chains[kept++] = set->chains[i];
    set->count = kept;
    return MC_OK;
}
