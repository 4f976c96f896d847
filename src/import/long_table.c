/* A table with a row for each draw and parameter, as ggmcmc, tidybayes and pandas's melt make. */
#include "base/hash.h"
#include "import/text/columns.h"

#define NAME_COLUMNS "parameter .variable variable param par name key"
#define VALUE_COLUMNS ".value value"

enum { BUCKETS = 1 << 16 };

struct entry {
    struct mc_span name;
    size_t number;
    struct entry *next;
};

/* In the order in which they first appear. */
struct names {
    struct mc_arena *arena;
    struct entry **buckets;
    size_t count;
    const char **all;
};

static size_t number_of(void *context, struct mc_span name)
{
    struct names *names = context;
    size_t length = mc_span_length(name);
    struct entry **bucket = &names->buckets[mc_hash(0, name.start, length) % BUCKETS];
    for (const struct entry *entry = *bucket; entry; entry = entry->next)
        if (mc_span_length(entry->name) == length && !memcmp(entry->name.start, name.start, length))
            return entry->number;
    names->all = mc_grow(names->arena, names->all, names->count, sizeof *names->all);
    names->all[names->count++] = mc_csv_text(names->arena, name);
    const char *copy = mc_span_copy(names->arena, name);
    struct entry entry = {{copy, copy + length}, names->count, *bucket};
    *bucket = mc_copy(names->arena, &entry, 1, sizeof entry);
    return names->count;
}

static bool recognises(const struct mc_input *input)
{
    const struct mc_table *table = &input->text->table;
    size_t name = mc_find_column(table, NAME_COLUMNS);
    double numbers[MC_SAMPLED_ROWS];
    return name != MC_NO_SLOT && mc_find_column(table, VALUE_COLUMNS) != MC_NO_SLOT &&
           mc_sample_column(table, name, numbers) == 0;
}

/* The source has a chain for each name and chain so far. It keeps those of the first name. */
static int check_complete(const struct mc_input *input, const struct names *names,
                          size_t *first_rows)
{
    struct mc_source *source = input->source;
    struct mc_source_chain *chains = source->chains;
    size_t all = source->chain_count, count = 0;
    while (count < all && chains[count].step_size == 1)
        count++;
    for (size_t name = 0; name < names->count; name++) {
        size_t first = name * count;
        bool same = count > 0 && first + count <= all &&
                    (first + count == all || chains[first + count].step_size > (double)name + 1);
        for (size_t i = 0; same && i < count; i++)
            same = chains[first + i].step_size == (double)name + 1 &&
                   chains[first + i].number == chains[i].number &&
                   chains[first + i].draws == chains[i].draws;
        if (!same)
            return mc_fail(input->opener->err, MC_BAD_INPUT,
                           "%s has other chains or draws of %.100s than of %.100s; a long table "
                           "needs a row for each draw and name",
                           source->path, names->all[name], names->all[0]);
        first_rows[name] = chains[first].position;
    }
    for (source->chain_count = 0; source->chain_count < count;)
        chains[source->chain_count++].step_size = NAN;
    return MC_OK;
}

static int read_long_table(const struct mc_input *input)
{
    const struct mc_table *table = &input->text->table;
    struct mc_arena *arena = input->scratch;
    if (mc_find_column(table, ".log_weight minuslogpost") != MC_NO_SLOT)
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s is a long table with weights; give each variable a column", table->path);
    struct names names = {arena, MC_NEW(arena, struct entry *, BUCKETS), 0, NULL};
    struct mc_text_rows rows = mc_empty_rows(arena, table->columns);
    rows.slots[mc_find_column(table, NAME_COLUMNS)] = rows.width++;
    rows.grouped = true;
    rows.number_of = number_of;
    rows.context = &names;
    MC_TRY(mc_place_keys(input, &rows));
    rows.slots[mc_find_column(table, VALUE_COLUMNS)] = rows.width++;
    MC_TRY(mc_parse_rows(input, &rows));
    MC_TRY(mc_find_chains(input, &rows));

    size_t *first_rows = MC_NEW(arena, size_t, names.count);
    MC_TRY(check_complete(input, &names, first_rows));
    struct mc_text_rows values = mc_empty_rows(arena, names.count);
    MC_TRY(mc_place_values(input, names.all, NULL, names.count, &values));
    if (values.negated_slot)
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s is a long table with weights; give each variable a column", table->path);
    mc_locate_long(input, &rows, values.slots, first_rows, names.count);
    return MC_OK;
}

const struct mc_file_format mc_long_table_format = {.recognises = recognises,
                                                    .read = read_long_table};
