#include "import/text/columns.h"

#include "base/size.h"
#include "base/text.h"
#include "import/stat_names.h"

#include <stdlib.h>

/* Empties the names of the columns that hold text, and no number, in the first rows. */
static void leave_out_text(const struct mc_table *table, const char **names)
{
    MC_SCOPED_ARENA(arena);
    bool *texts = MC_NEW(&arena, bool, table->columns),
         *numbers = MC_NEW(&arena, bool, table->columns);
    struct mc_csv csv = table->rows;
    bool doubt = true;
    for (size_t row = 0; doubt && row < MC_SAMPLED_ROWS && mc_csv_next_row(&csv); row++) {
        doubt = false;
        for (size_t i = 0; i < table->columns; i++) {
            struct mc_span field = mc_csv_field(&csv);
            double value;
            if (!*names[i] || numbers[i])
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
            names[i] = "";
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

static int check_markov(const struct mc_table *names, struct mc_error *err)
{
    bool weighted = mc_find_column(names, "weight weights") != MC_NO_SLOT;
    const char *method = NULL;
    if (mc_find_column(names, "log_g__ lp_approx__") != MC_NO_SLOT)
        method = "a variational or Laplace approximation";
    if (mc_find_column(names, "logL_birth nlive logvol logwt") != MC_NO_SLOT ||
        (weighted && mc_find_column(names, "logl") != MC_NO_SLOT))
        method = "nested sampling";
    return method
               ? mc_fail(err, MC_BAD_INPUT, "%s is the output of %s, which makes no Markov chain",
                         names->path, method)
               : MC_OK;
}

/* Returns the name under which the run has the statistic in a column, or NULL for a variable. */
static const char *stat_name(struct mc_arena *arena, const struct mc_table *names, size_t column,
                             const char *samplers_own)
{
    const char *name = names->names[column];
    if (strcmp(name, MC_LOG_WEIGHT) == 0)
        return MC_LOG_WEIGHT;
    if (strlen(name) > 2 && mc_ends_with(name, "__"))
        return mc_stat_of_column(arena, name);
    if (!mc_has_word(samplers_own, name))
        return NULL;
    const char *usual = mc_usual_stat_name(name);
    return mc_find_column(names, usual) == MC_NO_SLOT && usual != name ? usual
                                                                       : mc_strdup(arena, name);
}

int mc_place_values(const struct mc_input *input, const char **names, const bool *derived,
                    size_t count, struct mc_text_rows *rows)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_arena *arena = input->opener->arena;
    struct mc_source *source = input->source;
    const struct mc_table all = {.path = source->path, .columns = count, .names = names};
    MC_TRY(check_distinct(source->path, names, count, input->opener->err));
    MC_TRY(check_markov(&all, input->opener->err));
    const char *samplers_own = mc_plain_stat_columns(names, count);
    size_t lp = mc_find_column(&all, "minuslogpost"), weight = mc_find_column(&all, "weight");
    if (lp == MC_NO_SLOT || weight > lp)
        lp = weight = MC_NO_SLOT;
    size_t *fields = MC_NEW(&scratch, size_t, count), variable_count = 0;
    const char **variables = MC_NEW(&scratch, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const char *stat = i == lp       ? "lp"
                           : i == weight ? MC_WEIGHT
                                         : stat_name(arena, &all, i, samplers_own);
        if (stat) {
            source->stats =
                mc_grow(arena, source->stats, source->stat_count, sizeof *source->stats);
            source->stats[source->stat_count++] = mc_stat_named(stat);
            rows->slots[i] = rows->width++;
            rows->negated_slot = i == lp ? rows->width : rows->negated_slot;
        } else if (*names[i]) {
            fields[variable_count] = i;
            variables[variable_count++] = mc_strdup(arena, names[i]);
        }
    }
    if (variable_count == 0)
        return mc_fail(input->opener->err, MC_BAD_INPUT, "%s has no column of a variable",
                       source->path);
    struct mc_schema *schema = &source->schema;
    const size_t *origin = mc_schema_from_names(arena, variables, variable_count, schema);
    for (size_t v = 0, column = 0; derived && v < schema->variable_count; v++) {
        schema->variables[v].derived = derived[fields[origin[column]]];
        column += schema->variables[v].size;
    }
    const size_t *kept = mc_schema_select(arena, schema, &input->opener->filter);
    for (size_t column = 0; column < schema->columns; column++)
        rows->slots[fields[origin[kept[column]]]] = rows->width++;
    return MC_OK;
}

int mc_read_wide(const struct mc_input *input, const bool *derived, struct mc_text_rows *rows)
{
    const struct mc_table *table = &input->text->table;
    const char **names = MC_NEW(input->scratch, const char *, table->columns);
    for (size_t i = 0; i < table->columns; i++)
        names[i] =
            rows->slots[i] == MC_NO_SLOT ? without_group(input->scratch, table->names[i]) : "";
    leave_out_text(table, names);
    MC_TRY(mc_place_values(input, names, derived, table->columns, rows));
    MC_TRY(mc_parse_rows(input, rows));
    return mc_find_chains(input, rows);
}

void mc_locate_wide(const struct mc_input *input, const struct mc_text_rows *rows, size_t warmup,
                    size_t stride)
{
    const struct mc_opener *opener = input->opener;
    struct mc_source *source = input->source;
    struct mc_range variables = {rows->width - source->schema.columns, source->schema.columns};
    struct mc_range stats = {variables.first - source->stat_count, source->stat_count};
    source->columns[MC_POSTERIOR] = mc_locate_slots(opener, rows, variables, warmup, stride);
    source->columns[MC_SAMPLE_STATS] = mc_locate_slots(opener, rows, stats, warmup, stride);
    source->warmup_draws = opener->warmup ? warmup : 0;
    if (source->warmup_draws == 0)
        return;
    source->columns[MC_WARMUP_POSTERIOR] = mc_locate_slots(opener, rows, variables, 0, stride);
    source->columns[MC_WARMUP_STATS] = mc_locate_slots(opener, rows, stats, 0, stride);
}

void mc_locate_long(const struct mc_input *input, const struct mc_text_rows *rows,
                    const size_t *slots, const size_t *first_rows, size_t count)
{
    struct mc_source *source = input->source;
    struct mc_column *columns =
        MC_NEW(input->opener->arena, struct mc_column, source->stat_count + source->schema.columns);
    struct mc_range last = {rows->width - 1, 1};
    for (size_t i = 0; i < count; i++)
        if (slots[i] != MC_NO_SLOT)
            columns[slots[i]] = *mc_locate_slots(input->opener, rows, last, first_rows[i], 1);
    source->columns[MC_SAMPLE_STATS] = columns;
    source->columns[MC_POSTERIOR] = columns + source->stat_count;
}
