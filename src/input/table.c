#include "input/table.h"

#include "base/limits.h"
#include "base/size.h"
#include "input/number.h"

#include <stdlib.h>

enum { SAMPLE_ROWS = 100, SAMPLE_BYTES = 1 << 18, LEAST_SAMPLE = 8 };

struct row {
    struct mc_csv before;
    size_t fields, filled, values; /* all; not empty; numbers and NA */
    size_t extent;                 /* the fields up to the last that is not empty */
    size_t value_bytes;
};

struct sample {
    struct row rows[SAMPLE_ROWS];
    size_t count, bytes;
    char separator;
    size_t split_rows, score; /* rows of several fields, and the bytes of their values */
};

static bool is_value(struct mc_span field)
{
    double number;
    return mc_parse_value(field, '.', &number) || mc_parse_value(field, ',', &number) ||
           (mc_span_is(field, "NA") && field.start[1] == 'A');
}

static bool next_row(struct mc_csv *csv, struct row *row)
{
    *row = (struct row){.before = *csv};
    if (!mc_csv_next_row(csv))
        return false;
    for (; csv->more; row->fields++) {
        struct mc_span field = mc_csv_field(csv);
        if (field.start != field.end) {
            row->filled++;
            row->extent = row->fields + 1;
        }
        if (is_value(field)) {
            row->values++;
            row->value_bytes += mc_span_length(field);
        }
    }
    return true;
}

static void take_sample(struct mc_csv csv, struct sample *sample)
{
    sample->count = sample->split_rows = sample->score = 0;
    const char *start = csv.next;
    struct row row;
    while (sample->count < (csv.next - start < SAMPLE_BYTES ? SAMPLE_ROWS : LEAST_SAMPLE) &&
           next_row(&csv, &row)) {
        sample->rows[sample->count++] = row;
        sample->split_rows += row.fields > 1;
        sample->score += row.fields > 1 || csv.separator == ' ' ? row.value_bytes : 0;
    }
    sample->bytes = (size_t)(csv.next - start);
    sample->separator = csv.separator;
}

/* The separator under which most text reads as numbers. Blanks also stand inside text, so they
 * separate only when nothing else splits most rows. */
static char choose_separator(struct mc_span text, struct sample *sample)
{
    take_sample(mc_csv_over(text, ' '), sample);
    size_t blank_score = sample->score, best_score = 0, bytes = sample->bytes;
    char best = ' ';
    for (const char *separator = "\t;,|"; *separator; separator++) {
        if (!memchr(text.start, *separator, bytes))
            continue;
        take_sample(mc_csv_over(text, *separator), sample);
        bool plausible = 2 * sample->split_rows > sample->count || sample->score >= blank_score;
        if (plausible && sample->split_rows && (best == ' ' || sample->score > best_score)) {
            best = *separator;
            best_score = sample->score;
        }
    }
    return best;
}

static int compare_sizes(const void *a, const void *b)
{
    size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return (first > second) - (first < second);
}

static size_t usual_width(const struct sample *sample)
{
    size_t widths[SAMPLE_ROWS], count = 0;
    for (size_t i = 0; i < sample->count; i++)
        if (sample->rows[i].values)
            widths[count++] = sample->rows[i].fields;
    qsort(widths, count, sizeof *widths, compare_sizes);
    return count ? widths[count / 2] : sample->rows[sample->count - 1].fields;
}

/* Leaves out the empty fields of rows that end in separators. */
static size_t width_without_header(const struct sample *sample, size_t width)
{
    size_t extent = 0;
    for (size_t i = 0; i < sample->count; i++)
        extent = mc_larger(extent, sample->rows[i].extent);
    return mc_smaller(width, extent);
}

/* Of the rows of text above the values, the last of those that name the most columns. Rows with
 * numbers are notes above it if they are of another width, or hold fewer than the row below it. */
static const struct row *find_header(const struct sample *sample, size_t width)
{
    const struct row *header = NULL, *end = sample->rows + sample->count;
    size_t most_names = 0, widest_values = 0, most_values = 0;
    for (const struct row *row = sample->rows; row < end; row++) {
        size_t names = row->filled <= width ? row->filled : 0;
        bool below_notes = names > widest_values || (row + 1 < end && row[1].values > most_values);
        if (row->values && row->filled > width)
            continue;
        if (row->values) {
            widest_values = mc_larger(widest_values, row->filled);
            most_values = mc_larger(most_values, row->values);
        } else if (most_values ? below_notes && names > most_names : names >= most_names) {
            header = row;
            most_names = names;
        }
    }
    if (header)
        return header;
    /* Some of the names may be numbers, such as years. */
    const struct row *first = sample->rows;
    bool differs = sample->count > 1 && first[0].values < first[1].values;
    return differs && first[0].fields == first[1].fields ? first : NULL;
}

/* A spreadsheet fills the line of a title with separators. */
static bool is_title(const struct sample *sample, const struct row *row)
{
    return row->extent == 1 && row->fields > 1 && row + 1 < sample->rows + sample->count &&
           row[1].values > 1;
}

/* NumPy's savetxt writes the header as a comment just above the values. */
static bool find_commented_header(struct mc_span text, struct mc_csv values, size_t width,
                                  struct row *header)
{
    mc_csv_next_row(&values);
    const char *end = mc_span_trim((struct mc_span){text.start, values.next}).end, *start = end;
    while (start > text.start && start[-1] != '\n' && start[-1] != '\r')
        start--;
    if (start == end || *start != '#')
        return false;
    struct mc_csv line = mc_csv_over((struct mc_span){start + 1, end}, values.separator);
    line.line = values.line - 1;
    return next_row(&line, header) && header->fields == width && !header->values;
}

/* R's write.table leaves the column of row names out of the header. */
static bool starts_with_row_names(struct mc_csv csv)
{
    for (size_t row = 1; row <= SAMPLE_ROWS && mc_csv_next_row(&csv); row++) {
        bool quoted = *csv.next == '"';
        double number;
        struct mc_span field;
        if (mc_csv_number(&csv, &number, &field) && !quoted &&
            (number != (double)row || csv.separator == ','))
            return false;
    }
    return true;
}

/* Returns the cursor after the header. */
static struct mc_csv read_names(struct mc_arena *arena, const struct row *header, size_t width,
                                struct mc_table *table)
{
    struct mc_csv csv = header->before;
    const char **names = MC_NEW(arena, const char *, header->fields + 1);
    names[0] = "";
    mc_csv_next_row(&csv);
    table->header_line = csv.line;
    for (size_t i = 1; i <= header->fields; i++)
        names[i] = mc_csv_text(arena, mc_csv_field(&csv));
    names[1] += names[1][0] == '#' && names[1][1];
    bool row_names = header->fields + 1 == width && starts_with_row_names(csv);
    table->names = row_names ? names : names + 1;
    table->columns = header->fields + row_names;
    return csv;
}

/* By a vote among the numbers that can be read in only one way. Failing those, "1,234" is a
 * fraction between semicolons and "1.234" anywhere else; otherwise the mark stays in doubt.
 * A column's own vote comes first, since an unused one may hold such text as "5.2024". */
static void choose_points(struct mc_arena *arena, struct mc_table *table)
{
    static const char marks[] = {'.', ','};
    struct mc_csv csv = table->rows;
    size_t sure[2] = {0}, doubtful[2] = {0};
    int *lead_of_commas = MC_NEW(arena, int, table->columns);
    for (size_t row = 0; (row < SAMPLE_ROWS || sure[0] + sure[1] == 0) && mc_csv_next_row(&csv);
         row++)
        for (size_t column = 0; csv.more && column < table->columns; column++) {
            struct mc_span field = mc_csv_field(&csv);
            double number;
            for (size_t i = 0; i < 2; i++)
                if (memchr(field.start, marks[i], mc_span_length(field)) &&
                    mc_parse_number(field, marks[i], &number)) {
                    bool is_sure = !mc_may_be_grouped(field, marks[i]);
                    (is_sure ? sure : doubtful)[i]++;
                    lead_of_commas[column] += i ? is_sure : -is_sure;
                }
        }
    size_t usual = csv.separator == ';';
    if (sure[0] + sure[1])
        table->rows.point = marks[sure[1] > sure[0]];
    else
        table->rows.point = (char)(doubtful[!usual] && !doubtful[usual] ? '\0' : marks[usual]);
    char otherwise = (char)(sure[0] && sure[1] ? '\0' : table->rows.point);
    table->points = MC_NEW(arena, char, table->columns);
    for (size_t i = 0; i < table->columns; i++)
        table->points[i] = (char)(lead_of_commas[i] ? marks[lead_of_commas[i] > 0] : otherwise);
}

int mc_table_find(struct mc_arena *arena, const char *path, struct mc_span text,
                  struct mc_table *table, struct mc_error *err)
{
    struct sample sample;
    char separator = choose_separator(text, &sample);
    if (separator != sample.separator)
        take_sample(mc_csv_over(text, separator), &sample);
    if (sample.count == 0)
        return mc_fail(err, MC_BAD_INPUT, "%s is empty", path);
    for (size_t i = 0; i < sample.count; i++)
        if (sample.rows[i].fields > MC_MAX_COLUMNS)
            return mc_fail(err, MC_BAD_INPUT, "%s has more than the limit of %zu columns", path,
                           (size_t)MC_MAX_COLUMNS);

    size_t width = usual_width(&sample);
    const struct row *header = find_header(&sample, width);
    struct row comment;
    *table = (struct mc_table){.path = path, .columns = width, .rows = sample.rows[0].before};
    if (header && is_title(&sample, header))
        table->rows = header[1].before;
    else if (header)
        table->rows = read_names(arena, header, width, table);
    else if (find_commented_header(text, table->rows, width, &comment))
        read_names(arena, &comment, width, table);
    if (!table->names)
        table->columns = width_without_header(&sample, width);
    choose_points(arena, table);
    return MC_OK;
}

int mc_table_require_header(struct mc_arena *arena, struct mc_table *table, struct mc_error *err)
{
    if (!table->names)
        return mc_fail(err, MC_BAD_INPUT, "%s has no header; add a line that names the columns",
                       table->path);
    /* Under a single name, commas separate nothing. */
    if (table->columns == 1 && table->rows.separator == ',') {
        table->rows.separator = '\t';
        choose_points(arena, table);
    }
    return MC_OK;
}
