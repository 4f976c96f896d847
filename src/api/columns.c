/* A result as arrays, column by column. Each is made when it is first asked for. */
#include "api/handle.h"

#include "api/reading.h"
#include "base/size.h"
#include "base/text.h"
#include "reduce/tables.h"
#include "verdict/advice.h"

#include <string.h>

struct mc_column_table {
    size_t count;
    const char **names;
    struct mcsweep_column *columns;
};

enum { VERDICT = MC_TABLE_PROBABILITIES + 1, DRAWS, TABLE_COUNT };
static const char *const table_names[TABLE_COUNT] = {
    [MC_TABLE_CURVE] = "curve",
    [MC_TABLE_VARIABLES] = "variables",
    [MC_TABLE_CHAINS] = "chains",
    [MC_TABLE_COVARIANCE] = "covariance",
    [MC_TABLE_PROBABILITIES] = "probabilities",
    [VERDICT] = "verdict",
    [DRAWS] = "draws",
};

static struct mc_column_table table_with(struct mc_arena *arena, size_t count)
{
    return (struct mc_column_table){count, MC_NEW(arena, const char *, count),
                                    MC_NEW(arena, struct mcsweep_column, count)};
}

static const char *text_of(struct mc_arena *arena, const struct mc_cell *cell)
{
    if (cell->kind == MC_CELL_TEXT)
        return mc_strdup(arena, cell->text);
    MC_SCOPED_ARENA(scratch);
    size_t count = cell->number > 0 ? (size_t)cell->number : 0;
    const char **parts = MC_NEW(&scratch, const char *, count);
    for (size_t i = 0; i < count; i++)
        parts[i] = mc_strdup(&scratch, mc_text_of_number(cell->coordinates[i]).text);
    return mc_join_texts(arena, parts, count, ",");
}

struct gathering {
    struct mc_arena *arena;
    struct mc_column_table table;
};

static void add_row(void *context, const struct mc_cell *cells, size_t count)
{
    struct gathering *gathering = context;
    struct mc_arena *arena = gathering->arena;
    if (!gathering->table.names)
        gathering->table = table_with(arena, count);
    for (size_t i = 0; i < count; i++) {
        struct mcsweep_column *column = &gathering->table.columns[i];
        size_t row = column->rows++;
        if (row == 0)
            gathering->table.names[i] = mc_strdup(arena, cells[i].column);
        if (cells[i].kind == MC_CELL_TEXT || cells[i].kind == MC_CELL_POINT) {
            const char **texts = mc_grow(arena, (void *)column->texts, row, sizeof *texts);
            texts[row] = text_of(arena, &cells[i]);
            column->texts = texts;
        } else {
            double *numbers = mc_grow(arena, (void *)column->numbers, row, sizeof *numbers);
            numbers[row] = cells[i].number;
            column->numbers = numbers;
        }
    }
}

static int make_table(struct mc_outcome *outcome, size_t kind, struct mc_error *err)
{
    struct gathering gathering = {&outcome->arena, {0}};
    if (kind == DRAWS) {
        MC_TRY(mc_outcome_open_draws(outcome, err));
        if (outcome->runs.count > 1)
            return mc_fail(err, MC_BAD_INPUT, "the files hold %zu runs; reduce one for its draws",
                           outcome->runs.count);
        const struct mc_run *run = outcome->runs.runs;
        gathering.table = table_with(&outcome->arena, run->columns);
        memcpy(gathering.table.names, run->column_names, run->columns * sizeof(const char *));
    } else if (kind == VERDICT) {
        for (size_t r = 0; r < outcome->results.count; r++) {
            struct mc_row row = {0};
            mc_add_verdict(&outcome->arena, &row, &outcome->results.results[r]);
            add_row(&gathering, row.cells, row.count);
        }
    } else {
        mc_table_rows(&outcome->results, (enum mc_table_kind)kind, add_row, &gathering);
    }
    if (gathering.table.count == 0 && kind == MC_TABLE_PROBABILITIES)
        return mc_fail(err, MC_BAD_INPUT,
                       "there is no integer parameter, so no value has a probability");
    if (gathering.table.count == 0)
        return mc_fail(err, MC_BAD_INPUT, "this result has no %s; set table to %s beforehand",
                       table_names[kind], table_names[kind]);
    outcome->tables[kind] = gathering.table;
    return MC_OK;
}

/* Those of the best step size. An array's elements lie side by side on disk, so they are read
 * together. */
static int read_draws(struct mc_outcome *outcome, size_t column, struct mc_error *err)
{
    const struct mc_run *run = outcome->runs.runs;
    double best = outcome->results.results->best->shape->step_size;
    const struct mc_step *step = run->steps, *end = step + run->step_count;
    while (step < end && !isnan(best) && !mc_step_is_chosen(best, step->step_size))
        step++;
    if (step == end)
        return mc_fail(err, MC_BAD_INPUT, "%s has no draws of the best step size", run->label);
    struct mc_block_request block = {MC_POSTERIOR, {0, 0}, {0, step->chains}, {0, step->draws}};
    for (size_t v = 0; block.columns.first + block.columns.count <= column; v++)
        block.columns =
            (struct mc_range){block.columns.first + block.columns.count, run->variables[v].size};
    size_t rows = step->chains * step->draws;
    double *values =
        mc_buffer(&outcome->arena, mc_times(block.columns.count, rows), sizeof *values);
    MC_TRY(mc_read_block(step, &block, values, err));
    for (size_t i = 0; i < block.columns.count; i++)
        outcome->tables[DRAWS].columns[block.columns.first + i] =
            (struct mcsweep_column){rows, values + i * rows, NULL};
    return MC_OK;
}

static int find(const char *what, const char *name, const char *const *names, size_t count,
                size_t *index, struct mc_error *err)
{
    for (*index = 0; name && *index < count; ++*index)
        if (strcmp(names[*index], name) == 0)
            return MC_OK;
    MC_SCOPED_ARENA(arena);
    return mc_fail(err, MC_BAD_INPUT, "there is no %s '%.60s'; there are %s", what,
                   name ? name : "", mc_join_texts(&arena, names, count, ", "));
}

static int need_result(const mcsweep *s, struct mc_error *err)
{
    return s->outcome.results.count ? MC_OK
                                    : mc_fail(err, MC_BAD_INPUT,
                                              "there is no result: mcsweep_run, mcsweep_reduce or "
                                              "mcsweep_summarise must succeed first");
}

struct query {
    const char *table, *name;
    struct mcsweep_column found;
};

static int get_column(mcsweep *s, void *context, struct mc_error *err)
{
    struct query *query = context;
    struct mc_outcome *outcome = &s->outcome;
    size_t kind, index;
    MC_TRY(need_result(s, err));
    MC_TRY(find("table", query->table, table_names, TABLE_COUNT, &kind, err));
    if (!outcome->tables)
        outcome->tables = MC_NEW(&outcome->arena, struct mc_column_table, TABLE_COUNT);
    const struct mc_column_table *table = &outcome->tables[kind];
    if (table->count == 0)
        MC_TRY(make_table(outcome, kind, err));
    if (!query->name) {
        query->found = (struct mcsweep_column){table->count, NULL, table->names};
        return MC_OK;
    }
    MC_TRY(find("column", query->name, table->names, table->count, &index, err));
    if (kind == DRAWS && !table->columns[index].numbers)
        MC_TRY(read_draws(outcome, index, err));
    query->found = table->columns[index];
    return MC_OK;
}

int mcsweep_get_column(mcsweep *s, const char *table, const char *name,
                       struct mcsweep_column *column)
{
    struct query query = {table, name, {0}};
    int status = mc_call(s, MC_CALL_LOCAL, get_column, &query);
    if (column)
        *column = query.found;
    return status;
}

static int give_verdict(mcsweep *s, void *context, struct mc_error *err)
{
    MC_TRY(need_result(s, err));
    const struct mc_results *results = &s->outcome.results;
    struct mc_arena *arena = &s->outcome.arena;
    const char *text = "";
    for (const struct mc_result *r = results->results; r < results->results + results->count; r++) {
        struct mc_sentences sentences = mc_verdict_sentences(arena, r);
        if (results->count > 1)
            text = mc_sprintf(arena, "%s== %s ==\n", text, r->label);
        text = mc_sprintf(arena, "%s%s\n", text,
                          mc_join_texts(arena, sentences.lines, sentences.count, "\n"));
    }
    *(const char **)context = text;
    return mc_require_converged(results, err);
}

int mcsweep_verdict(mcsweep *s, const char **text)
{
    const char *found = "";
    int status = mc_call(s, MC_CALL_LOCAL, give_verdict, &found);
    if (text)
        *text = found;
    return status;
}
