#include "report/html/table.h"

#include "base/size.h"
#include "report/html/curves.h"
#include "report/html/glossary.h"
#include "report/html/labels.h"
#include "report/html/markup.h"
#include "report/numbers.h"
#include "verdict/advice.h"

#include <math.h>
#include <string.h>

struct mc_html_row {
    const char **texts;
    const char *link;
    bool marked;
};

struct mc_html_column {
    const char *name;
    bool words, shown;
};

void mc_table_add(struct mc_html_table *table, const struct mc_cell *cells, size_t count,
                  bool marked)
{
    struct mc_arena *arena = table->arena;
    if (!table->row_count) {
        table->column_count = count;
        table->columns = MC_NEW(arena, struct mc_html_column, count);
        for (size_t i = 0; i < count; i++)
            table->columns[i] = (struct mc_html_column){mc_strdup(arena, cells[i].column),
                                                        .words = cells[i].kind == MC_CELL_TEXT};
    }
    const char **texts = MC_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++) {
        const struct mc_cell *cell = &cells[i];
        bool words = cell->kind == MC_CELL_TEXT;
        texts[i] = words ? mc_shortened(arena, cell->text, MC_LONGEST_NAME)
                         : mc_strdup(arena, mc_rounded(cell).text);
        table->columns[i].shown |= words ? *cell->text != '\0' : !isnan(cell->number);
    }
    table->rows = mc_grow(arena, table->rows, table->row_count, sizeof *table->rows);
    table->rows[table->row_count++] = (struct mc_html_row){texts, table->link, marked};
}

/* The column that stays in view while the others scroll. */
static size_t naming_column(const struct mc_html_table *table)
{
    size_t first = table->column_count;
    for (size_t i = table->column_count; i-- > 0;) {
        if (strcmp(table->columns[i].name, "variable") == 0)
            return i;
        first = table->columns[i].shown ? i : first;
    }
    return first;
}

static void put_cell(FILE *out, const char *tag, const struct mc_html_column *column, bool names,
                     const char *text, const char *link)
{
    fprintf(out, "<%s", tag);
    if (names || column->words)
        fprintf(out, " class=\"%s%s%s\"", names ? "name" : "", names && column->words ? " " : "",
                column->words ? "words" : "");
    fputs(">", out);
    if (names && link)
        fprintf(out, "<a href=\"#%s\">", link);
    mc_put_text(out, text);
    fprintf(out, "%s</%s>", names && link ? "</a>" : "", tag);
}

static void explain_columns(FILE *out, const struct mc_html_table *table)
{
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        const char *name = table->columns[i].name, *meaning = mc_column_meaning(name);
        if (!meaning || !table->columns[i].shown)
            continue;
        if (!count++)
            fputs("<details class=\"columns\"><summary>What the columns mean</summary><dl>\n", out);
        mc_put_element(out, "dt", name);
        mc_put_element(out, "dd", meaning);
    }
    fputs(count ? "</dl></details>\n" : "", out);
}

void mc_table_write(FILE *out, const struct mc_html_table *table, const char *class)
{
    const struct mc_html_column *columns = table->columns;
    size_t naming = naming_column(table);
    fprintf(out, "<div class=\"scroll\"><table class=\"%s\">\n<thead><tr>", class);
    for (size_t i = 0; i < table->column_count; i++)
        if (columns[i].shown)
            put_cell(out, "th", &columns[i], i == naming, columns[i].name, NULL);
    fputs("</tr></thead>\n<tbody>\n", out);
    for (const struct mc_html_row *row = table->rows; row < table->rows + table->row_count; row++) {
        fputs(row->marked ? "<tr class=\"best\">" : "<tr>", out);
        for (size_t i = 0; i < table->column_count; i++)
            if (columns[i].shown)
                put_cell(out, "td", &columns[i], i == naming, row->texts[i], row->link);
        fputs("</tr>\n", out);
    }
    fputs("</tbody></table></div>\n", out);
    explain_columns(out, table);
}

/* The result tables have more columns than a page has room for. */
static struct mc_row narrowed(const struct mc_cell *cells, size_t count)
{
    static const char *const left_out[] = {"converged", "recommended", "rhat_split", "rhat_classic",
                                           "ess_mean",  "mcse_sd",     "acf1"};
    struct mc_row row = {0};
    for (const struct mc_cell *cell = cells; cell < cells + count; cell++) {
        bool kept = true;
        for (size_t i = 0; i < MC_COUNT(left_out); i++)
            kept &= strcmp(cell->column, left_out[i]) != 0;
        if (kept)
            row.cells[row.count++] = *cell;
    }
    return row;
}

struct curve_rows {
    struct mc_html_table table;
    const struct mc_result *result;
    size_t most, seen;
};

static void add_curve_row(void *context, const struct mc_cell *cells, size_t count)
{
    struct curve_rows *rows = context;
    const struct mc_point *point = &rows->result->points[rows->seen];
    if (!mc_point_is_picked(rows->result, rows->seen++, rows->most))
        return;
    bool best = point == rows->result->best && rows->result->point_count > 1;
    const char *passed = best && mc_recommended(rows->result, point) ? "recommended" : "converged";
    struct mc_row row = narrowed(cells, count);
    for (struct mc_cell *cell = row.cells; cell < row.cells + row.count; cell++)
        if (mc_starts_with(cell->column, "ess_per_eval")) {
            cell->column = mc_ends_with(cell->column, "_se") ? "±" : "ess/1000 evals";
            cell->number *= 1000;
            cell->scale = 100 * rows->result->best->totals.ess_per_eval;
        }
    mc_add_text(&row, "verdict", mc_converged(point) ? passed : mc_failure_label(point));
    mc_table_add(&rows->table, row.cells, row.count, best);
}

size_t mc_write_curve_table(FILE *out, const struct mc_result *result, size_t most)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result copy = *result;
    struct curve_rows rows = {{.arena = &arena}, result, most, 0};
    mc_table_rows(&(struct mc_results){1, &copy}, MC_TABLE_CURVE, add_curve_row, &rows);
    mc_table_write(out, &rows.table, "curve");
    return rows.table.row_count;
}

struct summary_row {
    struct mc_html_table *table;
    bool marked;
    bool counts; /* some variable has one, and all rows need the same columns */
};

static void add_summary_row(void *context, const struct mc_cell *cells, size_t count)
{
    const struct summary_row *summary = context;
    struct mc_row row = narrowed(cells, count);
    if (summary->counts && strcmp(cells[count - 1].column, "exists") != 0)
        mc_add_scaled(&row, "exists", 1, 0.1);
    /* A long note would push that column off the page. */
    for (size_t i = 0; summary->counts && i + 1 < row.count; i++)
        if (strcmp(row.cells[i].column, "note") == 0) {
            struct mc_cell note = row.cells[i];
            row.cells[i] = row.cells[i + 1];
            row.cells[i + 1] = note;
        }
    mc_table_add(summary->table, row.cells, row.count, summary->marked);
}

void mc_write_probability_table(FILE *out, const struct mc_result *result)
{
    MC_SCOPED_ARENA(arena);
    struct mc_html_table table = {.arena = &arena};
    mc_likely_value_rows(result, add_summary_row, &(struct summary_row){.table = &table});
    mc_table_write(out, &table, "probabilities");
}

static const double *from(const double *values, size_t index)
{
    return values ? values + index : NULL;
}

void mc_write_summary_table(FILE *out, const struct mc_focus *focus,
                            const struct mc_point *const *points, size_t point_count,
                            const size_t *columns, size_t column_count)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_result *result = focus->result;
    struct mc_html_table table = {.arena = &arena};
    const struct mc_exact *exact = result->exact ? result->exact : &(struct mc_exact){0};
    bool counts = false;
    for (size_t i = 0; i < column_count; i++)
        counts |= (result->best->variables[columns[i]].reasons & MC_REASON_COUNTED) != 0;
    for (const size_t *column = columns; column < columns + column_count; column++)
        for (size_t p = 0; p < point_count; p++) {
            table.link = mc_plots_id(&arena, focus, *column);
            /* Each row is the table of a result with one point and one column. */
            struct mc_point point = *points[p];
            point.variables += *column;
            point.facts = point.facts ? point.facts + *column : NULL;
            point.quantiles += *column * point.shape->probabilities;
            struct mc_result one = *result;
            one.points = &point;
            one.point_count = one.columns = 1;
            one.names += *column;
            one.exact = &(struct mc_exact){.mean = from(exact->mean, *column),
                                           .sd = from(exact->sd, *column)};
            struct summary_row row = {&table, point_count > 1 && points[p] == result->best, counts};
            mc_table_rows(&(struct mc_results){1, &one}, MC_TABLE_VARIABLES, add_summary_row, &row);
        }
    mc_table_write(out, &table, "summary");
}
