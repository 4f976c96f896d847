#include "input/item.h"

#include "base/size.h"
#include "input/number.h"
#include "input/table.h"

#include <math.h>

struct reader {
    struct mc_arena *arena;
    struct mc_table table;
    struct mc_data_item *items;
    double **values;
    size_t rows, last_line;
    size_t reach;                    /* columns from here on were missing from some row */
    size_t hashed_rows, hashed_line; /* rows that start with '#', and the last of them */
    size_t total_rows, total_line;   /* rows that are labelled as sums, and the last of them */
};

static size_t count_line_ends(struct mc_span text)
{
    size_t count = 0;
    for (const char *at = text.start; at < text.end; at++)
        count += (*at == '\n') | (*at == '\r');
    return count;
}

static const char *describe_field(struct reader *reader, struct mc_span field)
{
    double number;
    if (field.start == field.end || mc_span_is(field, "NA") || mc_span_is(field, "NaN"))
        return "the value is missing; fill it in or delete the row";
    const char *cause = "is not a number; correct it or delete the row";
    if (!reader->table.rows.point &&
        (mc_may_be_grouped(field, '.') || mc_may_be_grouped(field, ',')))
        cause = "may hold a decimal mark or a thousands separator; save the file with commas "
                "between fields, decimal points and no thousands separators";
    else if (mc_parse_formatted(field, '.', &number) || mc_parse_formatted(field, ',', &number))
        cause = "has another decimal mark than the rest of its column, or a thousands separator; "
                "write all numbers alike";
    return mc_sprintf(reader->arena, "'%.*s' %s", MC_SPAN_ARGS(field), cause);
}

static void mark_fault(struct reader *reader, size_t column, size_t line, struct mc_span field)
{
    struct mc_data_item *item = &reader->items[column];
    if (item->fault)
        return;
    const char *name = item->array.name;
    item->fault = mc_sprintf(reader->arena, "%s, line %zu, column %zu%s%s%s: %s",
                             reader->table.path, line, column + 1, name ? " (" : "",
                             name ? name : "", name ? ")" : "", describe_field(reader, field));
}

static void read_value(struct reader *reader, size_t column, size_t line)
{
    struct mc_csv *csv = &reader->table.rows;
    double *value = &reader->values[column][reader->rows];
    struct mc_span field = mc_span_of("");
    csv->point = reader->table.points[column];
    bool parsed = mc_csv_number(csv, value, &field) || mc_parse_value(field, csv->point, value);
    if (parsed && !isnan(*value))
        return;
    mark_fault(reader, column, line, field);
    if (mc_span_is(field, "total") || mc_span_is(field, "totals") ||
        mc_span_is(field, "grand total") || mc_span_is(field, "sum")) {
        reader->total_rows++;
        reader->total_line = line;
    }
}

static int read_row(struct reader *reader, struct mc_error *err)
{
    const struct mc_table *table = &reader->table;
    struct mc_csv *csv = &reader->table.rows;
    size_t line = csv->line, fields = 0;
    reader->last_line = line;
    if (*csv->next == '#') {
        reader->hashed_rows++;
        reader->hashed_line = line;
    }
    for (; csv->more && fields < reader->reach; fields++)
        read_value(reader, fields, line);
    for (; reader->reach > fields; reader->reach--)
        mark_fault(reader, reader->reach - 1, line, mc_span_of(""));
    for (size_t column = fields; csv->more; column++)
        if (mc_span_length(mc_csv_field(csv)))
            fields = column + 1;
    reader->rows++;

    if (csv->open_quote)
        return mc_fail(err, MC_BAD_INPUT, "%s, line %zu: a quote is never closed", table->path,
                       line);
    /* Between blanks, nothing shows which field is missing. */
    if (fields > table->columns || (fields < table->columns && csv->separator == ' '))
        return mc_fail(err, MC_BAD_INPUT, "%s, line %zu has %zu fields, but %s %zu%s", table->path,
                       line, fields, table->names ? "the header has" : "other lines have",
                       table->columns,
                       csv->separator == ',' ? "; write decimals with a point, and quote text that "
                                               "holds a comma"
                                             : "");
    return MC_OK;
}

/* Rows that may or may not be meant as data would change the result in silence. */
static int check_rows(const struct reader *reader, struct mc_error *err)
{
    const char *path = reader->table.path;
    if (reader->rows == 0)
        return mc_fail(err, MC_BAD_INPUT, "%s has no rows of numbers", path);
    if (reader->total_rows == 1 && reader->total_line == reader->last_line)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s, line %zu looks like a row of totals; delete it, or label it otherwise "
                       "if it is data",
                       path, reader->total_line);
    if (reader->hashed_rows && reader->hashed_rows < reader->rows)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s, line %zu, column 1 starts with '#'; give a value there, or put a space "
                       "after the '#' to make the line a comment",
                       path, reader->hashed_line);
    return MC_OK;
}

int mc_items_from_csv(struct mc_arena *arena, const char *path, struct mc_span text,
                      bool needs_header, struct mc_data_items *list, struct mc_error *err)
{
    struct reader reader = {.arena = arena};
    MC_TRY(mc_table_find(arena, path, text, &reader.table, err));
    if (needs_header)
        MC_TRY(mc_table_require_header(arena, &reader.table, err));
    size_t columns = reader.reach = reader.table.columns, lines = count_line_ends(text) + 1;
    reader.items = MC_NEW(arena, struct mc_data_item, columns);
    reader.values = MC_NEW(arena, double *, columns);
    for (size_t i = 0; i < columns; i++) {
        /* A row that reaches this column has more than i bytes. */
        size_t most_rows = mc_smaller(lines, mc_span_length(text) / (i + 1) + 1);
        reader.items[i].array.values = reader.values[i] = MC_NEW(arena, double, most_rows);
        reader.items[i].array.name = reader.table.names ? reader.table.names[i] : NULL;
    }

    while (mc_csv_next_row(&reader.table.rows))
        MC_TRY(read_row(&reader, err));
    MC_TRY(check_rows(&reader, err));
    for (size_t i = 0; i < columns; i++) {
        struct mc_array *array = &reader.items[i].array;
        array->axes = 1;
        array->size = array->shape[0] = reader.rows;
    }
    *list = (struct mc_data_items){reader.items, columns, path, true, reader.table.header_line};
    return MC_OK;
}
