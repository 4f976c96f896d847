#include "store/verify.h"

#include "base/size.h"
#include "base/text.h"
#include "hdf5/h5.h"
#include "parallel/ranks.h"
#include "store/checksums.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 16, PIECE_CHAINS = 128 };
static const uint64_t taken = UINT64_MAX;

/* The lists have a place for each chain of the file. */
struct mc_row_checksums {
    struct table *table;
    struct mc_located_array of;
    size_t word, chains;
    const uint64_t *draws;          /* that each sum covers; NULL in /chain_stats */
    uint64_t *sums;                 /* of the part that is still unchecked */
    atomic_uint_least64_t *checked; /* bytes; `taken` once all are, and while a thread is at it */
};

static int refuse(const struct mc_source *source, const struct mc_source_chain *chain,
                  const char *what, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    return mc_fail_as_damaged(source->path, &source->header,
                              mc_sprintf(&arena, "%s of %s", what,
                                         mc_chain_text(&arena, chain->number, chain->step_size)),
                              err);
}

struct named_word {
    const char *name;
    size_t word;
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct named_word *)a)->name, ((const struct named_word *)b)->name);
}

/* One file's checksums, on their way to the arrays. */
struct table {
    const struct mc_located *located;
    struct mc_checksum_names names;
    uint64_t *draws, *warmup_draws; /* until a chain is loaded, the draws that the file claims */
    size_t row_count;
    struct mc_row_checksums *rows;
    struct mc_strided stored;
    atomic_bool *loaded; /* [piece of the source's chains] */
    pthread_mutex_t loading;
};

/* By name, since another tool may have added, dropped or rearranged arrays. */
static void match_arrays(struct mc_arena *arena, struct table *table)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_located *located = table->located;
    size_t count = table->names.count, chains = located->steps * located->chains;
    struct named_word *words = MC_NEW(&scratch, struct named_word, count);
    for (size_t i = 0; i < count; i++)
        words[i] = (struct named_word){table->names.names[i], i};
    qsort(words, count, sizeof *words, by_name);
    table->draws = MC_NEW(arena, uint64_t, chains);
    table->warmup_draws = MC_NEW(arena, uint64_t, chains);
    table->rows = MC_NEW(arena, struct mc_row_checksums, located->count);
    for (size_t i = 0; i < located->count; i++) {
        const struct mc_located_array *of = &located->arrays[i];
        struct named_word key = {mc_sprintf(&scratch, "%s/%s", of->group, of->name), 0};
        const struct named_word *found = bsearch(&key, words, count, sizeof key, by_name);
        size_t row = mc_larger(of->draws, 1) * of->width;
        if (!found || of->array->chain_stride != row || of->array->draw_stride != of->width ||
            (located->steps > 1 && of->array->step_stride != row * located->chains))
            continue;
        bool warmup = mc_starts_with(of->group, "warmup_");
        struct mc_row_checksums *rows = &table->rows[table->row_count++];
        *rows = (struct mc_row_checksums){.table = table,
                                          .of = *of,
                                          .word = found->word,
                                          .chains = located->chains,
                                          .draws = !of->draws ? NULL
                                                   : warmup   ? table->warmup_draws
                                                              : table->draws,
                                          .sums = MC_NEW(arena, uint64_t, chains),
                                          .checked = MC_NEW(arena, atomic_uint_least64_t, chains)};
        of->array->checksums = rows;
    }
}

static const struct mc_chain_checksums *newer_slot(const struct table *table,
                                                   const struct mc_source_chain *chain,
                                                   const uint64_t *const slots[2])
{
    const struct mc_chain_checksums *newer = NULL;
    for (size_t slot = 0; slot < 2; slot++) {
        const struct mc_chain_checksums *sums = (const void *)slots[slot];
        if (sums->own &&
            sums->own == mc_own_checksum(sums, &table->names, chain->step_size, chain->number) &&
            sums->draws <= table->located->draws &&
            (!newer || sums->draws + sums->warmup_draws > newer->draws + newer->warmup_draws))
            newer = sums;
    }
    return newer;
}

/* False if the chain has draws that no sound checksums cover, or has lost some that they do. */
static bool take_chain(const struct table *table, struct mc_source_chain *chain, size_t index,
                       const struct mc_chain_checksums *sums)
{
    const struct mc_located *located = table->located;
    if (sums ? located->sealed && sums->draws != table->draws[index]
             : located->sealed || chain->draws)
        return false;
    if (!located->sealed)
        chain->draws = sums ? mc_smaller(chain->draws, sums->draws) : 0;
    table->draws[index] = sums ? sums->draws : 0;
    table->warmup_draws[index] = sums ? sums->warmup_draws : 0;
    /* Each checkpoint overwrites a chain's statistics, so until the last they may be torn. */
    bool at_rest = located->sealed || chain->draws == located->draws;
    for (struct mc_row_checksums *rows = table->rows; rows < table->rows + table->row_count;
         rows++) {
        rows->sums[index] = sums ? ((const uint64_t *)sums)[rows->word] : 0;
        atomic_init(&rows->checked[index], rows->draws || at_rest ? 0 : taken);
    }
    return true;
}

static int take_chains(const struct table *table, const struct mc_source *source, size_t from,
                       struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_strided *stored = &table->stored;
    size_t words = table->names.count, bytes = words * sizeof(uint64_t);
    size_t all = table->located->steps * table->located->chains;
    size_t limit = mc_smaller(1 + PIECE_BYTES / mc_larger(bytes, 1), PIECE_CHAINS), first = 0,
           end = 0;
    uint64_t *piece = mc_buffer(&arena, 2 * limit * words, sizeof *piece);
    for (size_t i = from; i < mc_smaller(from + PIECE_CHAINS, source->chain_count); i++) {
        struct mc_source_chain *chain = &source->chains[i];
        size_t index = chain->step * table->located->chains + chain->position;
        if (index < first || index >= end) {
            first = index;
            end = mc_smaller(first + limit, all);
            for (size_t slot = 0; slot < 2; slot++)
                MC_TRY(mc_spill_read(stored->bytes, stored->offset + (slot * all + first) * bytes,
                                     &piece[slot * limit * words], (end - first) * bytes, err));
        }
        const uint64_t *slots[] = {&piece[(index - first) * words],
                                   &piece[(limit + index - first) * words]};
        if (!take_chain(table, chain, index, newer_slot(table, chain, slots)))
            return refuse(source, chain, "the count of the draws", err);
    }
    return MC_OK;
}

static void unlock(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Makes sure of the checksums of one of the source's chains. */
static int load_chain(struct table *table, const struct mc_source *source, size_t chain,
                      struct mc_error *err)
{
    atomic_bool *loaded = &table->loaded[chain / PIECE_CHAINS];
    if (*loaded)
        return MC_OK;
    pthread_mutex_t *held __attribute__((cleanup(unlock))) = &table->loading;
    pthread_mutex_lock(held);
    if (!*loaded)
        MC_TRY(take_chains(table, source, chain - chain % PIECE_CHAINS, err));
    *loaded = true;
    return MC_OK;
}

int mc_attach_checksums(struct mc_arena *arena, struct mc_source *source,
                        const struct mc_located *located, const struct mc_strided *sums,
                        const struct mc_axis *words, struct mc_error *err)
{
    struct table *table = MC_NEW(arena, struct table, 1);
    *table = (struct table){
        .located = mc_copy(arena, located, 1, sizeof *located),
        .names = mc_checksum_names_from(words->labels, words->length),
        .stored = *sums,
        .loaded = MC_NEW(arena, atomic_bool, mc_divide_up(source->chain_count, PIECE_CHAINS)),
        .loading = PTHREAD_MUTEX_INITIALIZER,
    };
    match_arrays(arena, table);
    for (const struct mc_source_chain *c = source->chains; c < source->chains + source->chain_count;
         c++)
        table->draws[c->step * located->chains + c->position] = c->draws;
    /* Checksums cut no chain of a finished file, so ranks load only those of the chains they read.
     */
    if (located->sealed && !mc_is_only_rank())
        return MC_OK;
    for (size_t chain = 0; chain < source->chain_count; chain += PIECE_CHAINS)
        MC_TRY(load_chain(table, source, chain, err));
    return MC_OK;
}

static size_t place_of(const struct mc_row_checksums *rows, const struct mc_chain *chain)
{
    const struct mc_source_chain *stored = &chain->source->chains[chain->index];
    return stored->step * rows->chains + stored->position;
}

int mc_row_check_begin(const struct mc_strided *array, const struct mc_chain *chain,
                       struct mc_range elements, enum mc_also_read also, struct mc_row_check *check,
                       struct mc_error *err)
{
    const struct mc_row_checksums *rows = array->checksums;
    *check = (struct mc_row_check){0};
    if (!rows)
        return MC_OK;
    MC_TRY(load_chain(rows->table, chain->source, chain->index, err));
    size_t index = place_of(rows, chain), width = rows->of.width;
    /* Ranks that share out an array's elements each check the chains that fall to theirs. */
    bool anothers = also == MC_OTHER_COLUMNS && rows->of.selected == width &&
                    index % rows->chains * width / rows->chains - elements.first >= elements.count;
    uint64_t checked = anothers || rows->checked[index] == taken
                           ? taken
                           : atomic_exchange(&rows->checked[index], taken);
    if (checked == taken)
        return MC_OK;
    size_t size = mc_value_bytes(array->type);
    uint64_t begin = array->offset + index * array->chain_stride * size;
    uint64_t draws = rows->draws ? mc_smaller(rows->draws[index], rows->of.draws) : 1;
    *check = (struct mc_row_check){.array = array,
                                   .chain = chain,
                                   .begin = begin,
                                   .next = begin + checked,
                                   .end = begin + draws * width * size,
                                   .resumed = also == MC_LATER_DRAWS};
    return MC_OK;
}

static void add_next(struct mc_row_check *check, const void *bytes, size_t size)
{
    size_t each = mc_value_bytes(check->array->type);
    check->sum += mc_checksum(bytes, each, (check->next - check->begin) / each, size / each);
    check->next += size;
}

static int read_up_to(struct mc_row_check *check, uint64_t address, struct mc_error *err)
{
    uint64_t buffer[PIECE_BYTES / sizeof(uint64_t)];
    while (check->next < address) {
        size_t size = mc_smaller(sizeof buffer, address - check->next);
        MC_TRY(mc_check_stop(err));
        MC_TRY(mc_spill_read(check->array->bytes, check->next, buffer, size, err));
        add_next(check, buffer, size);
    }
    return MC_OK;
}

int mc_row_check_add(struct mc_row_check *check, uint64_t address, const void *bytes, size_t size,
                     struct mc_error *err)
{
    uint64_t end = mc_smaller(address + size, check->end);
    if (end <= check->next)
        return MC_OK;
    MC_TRY(read_up_to(check, mc_smaller(address, end), err));
    if (check->next < end)
        add_next(check, (const char *)bytes + (check->next - address), end - check->next);
    return MC_OK;
}

int mc_row_check_end(struct mc_row_check *check, struct mc_error *err)
{
    if (!check->array)
        return MC_OK;
    const struct mc_row_checksums *rows = check->array->checksums;
    size_t index = place_of(rows, check->chain);
    if (!check->resumed)
        MC_TRY(read_up_to(check, check->end, err));
    rows->sums[index] -= check->sum;
    if (!check->resumed && rows->sums[index] == 0)
        return MC_OK;
    rows->checked[index] = check->next - check->begin;
    if (check->resumed)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    const struct mc_source *source = check->chain->source;
    return refuse(source, &source->chains[check->chain->index],
                  mc_sprintf(&arena, "/%s/%.200s", rows->of.group, rows->of.name), err);
}
