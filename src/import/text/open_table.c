#include "base/size.h"
#include "import/text/rows.h"

enum { HEAD_ROWS = 12 };
/* One thread works within its cache. Several meet after each window, so theirs are longer. */
enum { LEAST_WINDOW = 64 << 10, WINDOW_PER_THREAD = 2 << 20 };

/* Finds the first `most` rows, and returns how many of them the text has. */
static size_t count_rows(struct mc_span text, size_t most, struct mc_span *rows)
{
    struct mc_csv csv = mc_csv_over(text, ',');
    size_t count = 0;
    *rows = (struct mc_span){text.end, text.end};
    for (; count <= most && mc_csv_next_row(&csv); count++) {
        if (count == 0)
            rows->start = csv.next;
        if (count == most) {
            rows->end = csv.next;
            break;
        }
    }
    return count;
}

static int find_table(struct mc_lines *lines, struct mc_table *table, struct mc_error *err)
{
    struct mc_span rows;
    while (count_rows(lines->text, 2, &rows) < 2 && !lines->last)
        MC_TRY(mc_lines_widen(lines, err));
    /* Stan's own files need no search for their separator and header. */
    bool plain =
        mc_span_length(rows) > strlen("lp__,") && !memcmp(rows.start, "lp__,", strlen("lp__,"));
    while (!plain && count_rows(lines->text, HEAD_ROWS, &rows) < HEAD_ROWS && !lines->last)
        MC_TRY(mc_lines_widen(lines, err));
    struct mc_span text = lines->text;
    if (!plain)
        return mc_table_find(lines->arena, lines->path, text, table, err);
    *table = (struct mc_table){.path = lines->path, .rows = mc_csv_over(text, ',')};
    for (mc_csv_next_row(&table->rows); table->rows.more;) {
        table->names = mc_grow(lines->arena, table->names, table->columns, sizeof *table->names);
        table->names[table->columns++] = mc_csv_text(lines->arena, mc_csv_field(&table->rows));
    }
    return MC_OK;
}

/* MontePython has blanks between its first two columns, and tabs between the others. */
static void split_at_all_blanks(struct mc_table *table)
{
    struct mc_csv tabs = table->rows, blanks = table->rows;
    struct mc_span field;
    double number;
    blanks.separator = ' ';
    if (table->names || tabs.separator != '\t' || !mc_csv_next_row(&tabs) ||
        mc_parse_draw(mc_csv_field(&tabs), tabs.point, &number))
        return;
    size_t numbers = 0;
    for (mc_csv_next_row(&blanks); blanks.more; numbers++)
        if (!mc_csv_number(&blanks, &number, &field))
            return;
    table->rows.separator = ' ';
    table->columns = numbers;
}

int mc_open_text_table(const struct mc_input *input)
{
    const struct mc_opener *opener = input->opener;
    struct mc_text_table *text = input->text;
    size_t window =
        mc_smaller(opener->threads > 1 ? opener->threads * WINDOW_PER_THREAD : LEAST_WINDOW,
                   opener->memory / 16);
    MC_TRY(mc_lines_open(input->scratch, input->source->path, input->source->file.fd,
                         mc_larger(window, LEAST_WINDOW), &text->lines, opener->err));
    struct mc_table *table = &text->table;
    MC_TRY(find_table(&text->lines, table, opener->err));
    split_at_all_blanks(table);
    if (table->columns > MC_MAX_COLUMNS)
        return mc_fail(opener->err, MC_BAD_INPUT, "%s has more than the limit of %zu columns",
                       table->path, (size_t)MC_MAX_COLUMNS);
    while (table->names && table->columns > 1 && !*table->names[table->columns - 1])
        table->columns--;
    struct mc_span above = {text->lines.text.start, table->rows.next};
    text->above = mc_span_of(mc_span_copy(input->scratch, above));
    return MC_OK;
}
