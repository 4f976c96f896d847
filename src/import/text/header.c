#include "import/text/header.h"

#include "base/size.h"
#include "base/text.h"
#include "import/stan_csv.h"
#include "import/stat_names.h"

#include <math.h>
#include <stdlib.h>

enum { SAMPLED_ROWS = 100 };

/* Those of R's posterior, of CmdStanPy, and the plain ones. Under one tool's names, the others'
 * are free for variables. */
static const struct key_names {
    const char *chain, *draw, *other_draw;
} conventions[] = {
    {".chain", ".iteration", ".draw"},
    {"chain__", "iter__", "draw__"},
    {"chain", "draw", "iteration"},
};

static size_t find(const struct mc_table *table, const char *name)
{
    size_t found = MC_NO_SLOT;
    for (size_t i = table->columns; i-- > 0;) {
        if (strcmp(table->names[i], name) == 0)
            return i;
        found = strcasecmp(table->names[i], name) == 0 ? i : found;
    }
    return found;
}

static const struct key_names *convention_of(const struct mc_table *table)
{
    for (size_t i = 0; table->names && i < MC_COUNT(conventions); i++)
        if (find(table, conventions[i].chain) != MC_NO_SLOT)
            return &conventions[i];
    return NULL;
}

bool mc_names_chains(const struct mc_table *table)
{
    return convention_of(table) != NULL;
}

/* As pandas and readr call a column of row numbers that they read back. */
static bool is_unnamed(const char *name)
{
    return !*name || mc_starts_with(name, "Unnamed: ") || !strcmp(name, "...1");
}

/* Gives the keys their slots, and marks them and their like as taken. */
static int place_keys(const struct mc_table *table, bool *taken, size_t *slots, size_t *keys,
                      struct mc_error *err)
{
    const struct key_names *names = convention_of(table);
    size_t draw = names ? find(table, names->draw) : MC_NO_SLOT;
    size_t other = names ? find(table, names->other_draw) : MC_NO_SLOT;
    if (draw == MC_NO_SLOT && other == MC_NO_SLOT)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s has no column '%s', and is not CmdStan's output: a table of draws needs "
                       "a header with chain and draw, or .chain and .iteration",
                       table->path, names ? names->draw : "chain");
    size_t chain = find(table, names->chain);
    taken[chain] = taken[mc_smaller(draw, other)] = true;
    if (draw != MC_NO_SLOT && other != MC_NO_SLOT)
        taken[mc_larger(draw, other)] = true;
    /* Further right, a step size is a variable or a sampler's statistic, not an axis. */
    size_t first = 0;
    while (first + 1 < table->columns && taken[first])
        first++;
    if (!taken[first] && strcmp(table->names[first], "step_size") == 0) {
        taken[first] = true;
        slots[first] = (*keys)++;
    }
    slots[chain] = (*keys)++;
    slots[draw == MC_NO_SLOT ? other : draw] = (*keys)++;
    return MC_OK;
}

/* Marks as taken the columns that hold text, and no number, in the first rows. */
static void leave_out_text(const struct mc_table *table, bool *taken)
{
    MC_SCOPED_ARENA(arena);
    bool *texts = MC_NEW(&arena, bool, table->columns),
         *numbers = MC_NEW(&arena, bool, table->columns);
    struct mc_csv csv = table->rows;
    bool doubt = true;
    for (size_t row = 0; doubt && row < SAMPLED_ROWS && mc_csv_next_row(&csv); row++) {
        doubt = false;
        for (size_t i = 0; i < table->columns; i++) {
            struct mc_span field = mc_csv_field(&csv);
            double value;
            if (taken[i] || numbers[i])
                continue;
            bool number = mc_parse_draw(field, '.', &value) || mc_parse_draw(field, ',', &value);
            numbers[i] = number && !isnan(value);
            texts[i] |= !number;
            doubt |= !numbers[i];
        }
    }
    for (size_t i = 0; i < table->columns; i++)
        if (texts[i] && !numbers[i]) {
            mc_note("%s: the column %.100s holds text, and is left out", table->path,
                    table->names[i]);
            taken[i] = true;
        }
}

/* ArviZ's to_dataframe names a column ('group', 'name', labels...) if there are several groups. */
static const char *without_group(struct mc_arena *arena, const char *column)
{
    const char *start = strstr(column, "', '");
    if (strncmp(column, "('", 2) != 0 || !start)
        return column;
    start += strlen("', '");
    const char *name = mc_sprintf(arena, "%.*s", (int)strcspn(start, "'"), start);
    if (mc_starts_with(column, "('posterior'"))
        return name;
    bool stat = mc_starts_with(column, "('sample_stats'");
    return stat ? mc_column_of_stat(arena, mc_usual_stat_name(name)) : "";
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int check_distinct(const char *path, const char **names, size_t count, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const char **sorted = mc_copy(&arena, names, count, sizeof *names);
    qsort(sorted, count, sizeof *sorted, by_text);
    for (size_t i = 1; i < count; i++)
        if (*sorted[i] && strcmp(sorted[i - 1], sorted[i]) == 0)
            return mc_fail(err, MC_BAD_INPUT, "%s has two columns called %.100s; rename one", path,
                           sorted[i]);
    return MC_OK;
}

int mc_read_header(const struct mc_opener *opener, struct mc_table *table, struct mc_source *source,
                   struct mc_text_rows *rows, const size_t **slots)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_arena *arena = opener->arena;
    bool stan = source->origin == MC_FROM_STAN;
    if (table->columns > MC_MAX_COLUMNS)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has more than the limit of %zu columns",
                       table->path, (size_t)MC_MAX_COLUMNS);
    while (table->names && table->columns > 1 && !*table->names[table->columns - 1])
        table->columns--;
    size_t count = table->names ? table->columns : 0, variable_count = 0;
    size_t *slot = MC_NEW(arena, size_t, count), *fields = MC_NEW(&scratch, size_t, count);
    const char **names = MC_NEW(&scratch, const char *, count);
    bool *taken = MC_NEW(&scratch, bool, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = (stan ? mc_name_of_stan_column : without_group)(&scratch, table->names[i]);
        taken[i] = is_unnamed(names[i]);
        slot[i] = MC_NO_SLOT;
    }
    *rows = (struct mc_text_rows){0};
    *slots = slot;
    MC_TRY(check_distinct(table->path, names, count, opener->err));
    if (!stan)
        MC_TRY(place_keys(table, taken, slot, &rows->keys, opener->err));
    if (table->names)
        leave_out_text(table, taken);
    for (size_t i = 0; i < count; i++) {
        if (taken[i])
            continue;
        if (strlen(names[i]) > 2 && mc_ends_with(names[i], "__")) {
            source->stats =
                mc_grow(arena, source->stats, source->stat_count, sizeof *source->stats);
            source->stats[source->stat_count] = mc_stat_of_column(arena, names[i]);
            slot[i] = rows->keys + source->stat_count++;
        } else {
            fields[variable_count] = i;
            names[variable_count++] = mc_strdup(arena, names[i]);
        }
    }
    if (variable_count == 0)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has no column of a variable", table->path);
    const size_t *origin = mc_schema_from_names(arena, names, variable_count, &source->schema);
    const size_t *kept = mc_schema_select(arena, &source->schema, &opener->filter);
    rows->width = rows->keys + source->stat_count;
    for (size_t column = 0; column < source->schema.columns; column++)
        slot[fields[origin[kept[column]]]] = rows->width++;
    return MC_OK;
}
