#include "report/aligned.h"

#include "base/printable.h"
#include "base/size.h"
#include "report/numbers.h"
#include "report/views.h"

#include <math.h>

/* A longer text shifts the rest of its own row, and widens no other. */
enum { WIDEST_COLUMN = 48, GAP = 2, SHOWN_COORDINATES = 4 };

struct column {
    size_t width;
    bool shown, left;
};

struct page {
    FILE *out;
    size_t rows;
    size_t owed; /* spaces, which are written only if more follows on the line */
    struct column columns[MC_MAX_CELLS];
};

static const char *point_text(struct mc_arena *arena, const struct mc_cell *cell)
{
    size_t count = (size_t)cell->number;
    const char *text = "";
    for (size_t i = 0; i < mc_smaller(count, SHOWN_COORDINATES); i++)
        text = mc_sprintf(arena, "%s%s%.4g", text, i ? ", " : "", cell->coordinates[i]);
    return mc_sprintf(arena, "[%s%s]", text, count > SHOWN_COORDINATES ? ", ..." : "");
}

static const char *text_of(struct mc_arena *arena, const struct mc_cell *cell,
                           struct mc_short_text *room)
{
    if (cell->kind == MC_CELL_TEXT)
        return mc_printable(arena, cell->text);
    if (cell->kind == MC_CELL_POINT && !isnan(cell->number))
        return point_text(arena, cell);
    *room = mc_rounded(cell);
    return room->text;
}

static void measure_row(void *context, const struct mc_cell *cells, size_t count)
{
    MC_SCOPED_ARENA(arena);
    struct page *page = context;
    for (size_t i = 0; i < count; i++) {
        const struct mc_cell *cell = &cells[i];
        struct column *column = &page->columns[i];
        if (page->rows == 0) {
            column->width = mc_text_width(mc_printable(&arena, cell->column));
            column->left = cell->kind == MC_CELL_TEXT || cell->kind == MC_CELL_POINT;
        }
        struct mc_short_text room;
        size_t width = mc_text_width(text_of(&arena, cell, &room));
        column->width = mc_larger(column->width, mc_smaller(width, WIDEST_COLUMN));
        column->shown |= cell->kind == MC_CELL_RHAT || cell->kind == MC_CELL_SIZE ||
                         (cell->kind == MC_CELL_TEXT ? width > 0 : !isnan(cell->number));
    }
    page->rows++;
}

static void put(struct page *page, const struct column *column, const char *text)
{
    if (!column->shown)
        return;
    size_t spare = column->width - mc_smaller(column->width, mc_text_width(text));
    page->owed += column->left ? 0 : spare;
    if (*text) {
        fprintf(page->out, "%*s%s", (int)page->owed, "", text);
        page->owed = 0;
    }
    page->owed += (column->left ? spare : 0) + GAP;
}

static void end_line(struct page *page)
{
    putc('\n', page->out);
    page->owed = 0;
}

static void print_row(void *context, const struct mc_cell *cells, size_t count)
{
    MC_SCOPED_ARENA(arena);
    struct page *page = context;
    if (page->rows++ == 0) {
        for (size_t i = 0; i < count; i++)
            put(page, &page->columns[i], mc_printable(&arena, cells[i].column));
        end_line(page);
    }
    struct mc_short_text room;
    for (size_t i = 0; i < count; i++)
        put(page, &page->columns[i], text_of(&arena, &cells[i], &room));
    end_line(page);
}

void mc_print_aligned(FILE *out, mc_row_source *rows, const void *source)
{
    struct page page = {.out = out};
    rows(source, measure_row, &page);
    page.rows = 0;
    rows(source, print_row, &page);
}

struct table {
    const struct mc_results *results;
    enum mc_table_kind kind;
};

static void table_rows(const void *source, mc_row_handler *handle, void *context)
{
    const struct table *table = source;
    mc_table_rows(table->results, table->kind, handle, context);
}

void mc_print_table(FILE *out, const struct mc_results *results, enum mc_table_kind table)
{
    mc_print_aligned(out, table_rows, &(struct table){results, table});
}
