/* Each window of lines is cut into a piece for each thread. */
#include "base/size.h"
#include "base/tasks.h"
#include "import/text/rows.h"
#include "input/number.h"

#include <ctype.h>
#include <math.h>

enum { LEAST_PIECE = 128 << 10, COMPARED_ROWS = 1000 };

struct parser {
    const struct mc_table *table;
    const struct mc_text_rows *rows;
    struct piece *pieces; /* [thread] */
};

enum fault { SOUND, TOO_FEW, TOO_MANY, OPEN_QUOTE, NO_NUMBER };

struct piece {
    struct mc_csv csv; /* its lines count from 0 */
    double *values;
    size_t rows, warmup_rows;
    enum fault fault;
    size_t line, column;
    struct mc_span field;
};

bool mc_parse_draw(struct mc_span field, char point, double *value)
{
    if (mc_parse_value(field, point, value))
        return true;
    *value = NAN;
    return field.start == field.end || mc_span_is(field, "NA") || mc_span_is(field, "#N/A");
}

/* As in "chain:3" or "Chain 3". */
static bool parse_label(struct mc_span field, double *value)
{
    while (field.start < field.end && (isalpha((unsigned char)*field.start) ||
                                       (*field.start && strchr(" :_-.#", *field.start))))
        field.start++;
    return mc_parse_number(field, '.', value);
}

static bool read_key(struct mc_csv *csv, bool is_chain, double *value, struct mc_span *field)
{
    const char *start = csv->next;
    bool number = mc_csv_number(csv, value, field);
    if (number)
        *field = (struct mc_span){start, csv->next - csv->more};
    else
        number = mc_parse_formatted(*field, csv->point, value) ||
                 (is_chain && parse_label(*field, value));
    *value += 0.0; /* no negative zero */
    return number && fabs(*value) < 0x1p53 && (!is_chain || *value == (double)(int64_t)*value);
}

static enum fault parse_row(const struct parser *parser, struct piece *piece, double *row)
{
    struct mc_csv *csv = &piece->csv;
    const struct mc_text_rows *rows = parser->rows;
    size_t columns = parser->table->columns, keys = rows->keys;
    for (size_t column = 0; column < columns; column++) {
        size_t slot = rows->slots[column];
        enum fault fault = SOUND;
        if (!csv->more)
            fault = TOO_FEW;
        else if (slot == MC_NO_SLOT)
            mc_csv_field(csv);
        else if (slot == 0 && rows->number_of)
            row[0] = (double)rows->number_of(rows->context, mc_csv_field(csv));
        else if (slot < keys)
            fault = read_key(csv, slot == keys - 2, &row[slot], &piece->field) ? SOUND : NO_NUMBER;
        else if (!mc_csv_number(csv, &row[slot], &piece->field) &&
                 !mc_parse_draw(piece->field, csv->point, &row[slot]))
            fault = NO_NUMBER;
        if (fault != SOUND) {
            piece->column = column;
            return csv->open_quote ? OPEN_QUOTE : fault;
        }
    }
    while (csv->more)
        if (mc_span_length(mc_csv_field(csv)))
            return TOO_MANY;
    return csv->open_quote ? OPEN_QUOTE : SOUND;
}

static void parse_piece(const struct parser *parser, struct piece *shared)
{
    struct piece piece = *shared; /* neighbours share its cache line */
    const struct mc_text_rows *rows = parser->rows;
    while (mc_csv_next_row(&piece.csv)) {
        piece.line = piece.csv.line;
        double *row = piece.values + piece.rows * rows->width;
        piece.fault = parse_row(parser, &piece, row);
        if (piece.fault != SOUND)
            break;
        if (rows->negated_slot)
            row[rows->negated_slot - 1] = 0 - row[rows->negated_slot - 1];
        if (rows->warmup_slot && row[rows->warmup_slot - 1] == 1)
            piece.warmup_rows++;
        else
            piece.rows++;
    }
    *shared = piece;
}

static int parse_own_piece(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker, (void)err;
    const struct parser *parser = context;
    parse_piece(parser, &parser->pieces[index]);
    return MC_OK;
}

static struct piece piece_of(const struct parser *parser, struct mc_span text, double *values)
{
    struct piece piece = {.csv = mc_csv_over(text, parser->table->rows.separator)};
    piece.csv.point = parser->table->rows.point;
    piece.csv.line = 0;
    piece.values = values;
    return piece;
}

/* A whole row has a byte for each column, and one that proves too short is the last. */
static size_t most_values(const struct parser *parser, size_t bytes, size_t pieces)
{
    return (bytes / parser->table->columns + 2 * pieces) * parser->rows->width;
}

static int report(const struct parser *parser, const struct piece *piece, size_t first_line,
                  struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_table *table = parser->table;
    const char *place = mc_sprintf(&arena, "%s, line %zu", table->path, first_line + piece->line);
    const char *name = table->names[piece->column];
    double unused;
    if (piece->fault == OPEN_QUOTE)
        return mc_fail(err, MC_BAD_INPUT, "%s: a quote is never closed", place);
    if (piece->fault != NO_NUMBER)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s has %s fields than the %zu of the table; mend or delete it", place,
                       piece->fault == TOO_FEW ? "fewer" : "more", table->columns);
    if (mc_span_is(piece->field, name))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s repeats the header; name the files one by one instead of joining them",
                       place);
    const char *cause = "is not a number";
    if (parser->rows->slots[piece->column] < parser->rows->keys)
        cause = "does not number a chain or a draw";
    else if (mc_parse_value(piece->field, '.', &unused) ||
             mc_parse_value(piece->field, ',', &unused))
        cause = "leaves the decimal mark in doubt; write all numbers with a point and without "
                "thousands separators";
    return mc_fail(err, MC_BAD_INPUT, "%s, column %.100s: '%.*s' %s", place, name,
                   MC_SPAN_ARGS(piece->field), cause);
}

static const char *next_line(const char *at, const char *end)
{
    while (at < end && !mc_ends_line(*at))
        at++;
    at += at + 1 < end && at[0] == '\r' && at[1] == '\n';
    return at + (at < end);
}

static size_t cut_into_pieces(const struct parser *parser, struct mc_span text, size_t threads,
                              double *values, struct piece *pieces)
{
    size_t count = mc_larger(mc_smaller(threads, mc_span_length(text) / LEAST_PIECE), 1);
    for (size_t i = 0; i < count; i++) {
        const char *end = next_line(text.start + mc_span_length(text) / (count - i), text.end);
        struct mc_span own = {text.start, end};
        pieces[i] = piece_of(parser, own, values);
        values += most_values(parser, mc_span_length(own), 1);
        text.start = end;
    }
    return count;
}

/* Editors leave a whole last line without its end, and so does a kill within its last number.
 * Nothing tells them apart, but a number among the others of its column can do no harm. */
static int is_harmless(const struct mc_opener *opener, const struct mc_text_rows *rows, size_t slot,
                       const double *row, bool *harmless)
{
    double least = INFINITY, most = -INFINITY, value;
    *harmless = slot == MC_NO_SLOT || slot < rows->keys || rows->count < 2;
    for (size_t back = 1; !*harmless && back <= mc_smaller(rows->count, COMPARED_ROWS); back++) {
        size_t index = (rows->count - back) * rows->width + slot;
        MC_TRY(mc_spill_read(opener->spool, rows->offset + index * sizeof value, &value,
                             sizeof value, opener->err));
        least = fmin(least, value);
        most = fmax(most, value);
        *harmless = row[slot] >= least - (most - least) && row[slot] <= most + (most - least);
    }
    return MC_OK;
}

static int keep(const struct mc_opener *opener, const struct piece *piece,
                struct mc_text_rows *rows)
{
    rows->count += piece->rows;
    return mc_spill_append(opener->spool, piece->values, piece->rows * rows->width * sizeof(double),
                           opener->err);
}

static int keep_last(const struct mc_opener *opener, const struct parser *parser,
                     const struct piece *last, size_t line, struct mc_text_rows *rows)
{
    const struct mc_table *table = parser->table;
    bool whole = last->fault == SOUND && last->rows == 0;
    if (last->fault == SOUND && last->rows > 0 && !rows->ends_lines)
        MC_TRY(is_harmless(opener, rows, rows->slots[table->columns - 1], last->values, &whole));
    if (!whole)
        mc_note("%s: its last line, %zu, is cut off, and is left out", table->path, line);
    else if (last->rows > 0)
        mc_note("%s: its last line, %zu, has no line end, and is read as it stands", table->path,
                line);
    return whole ? keep(opener, last, rows) : MC_OK;
}

int mc_parse_rows(const struct mc_input *input, struct mc_text_rows *rows)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_opener *opener = input->opener;
    const struct mc_table *table = &input->text->table;
    struct mc_lines *lines = &input->text->lines;
    size_t threads = rows->number_of ? 1 : opener->threads, warmup = 0;
    struct piece *pieces = MC_NEW(&arena, struct piece, threads);
    struct parser parser = {table, rows, pieces};
    struct mc_span text = {table->rows.next, lines->text.end}, tail;
    size_t line = table->rows.line, room = 0;
    double *values = NULL;
    rows->offset = opener->spool->size;
    for (;; text = lines->text) {
        for (tail.end = text.end; text.end > text.start && !mc_ends_line(text.end[-1]);)
            text.end--;
        tail.start = text.end;
        size_t needed = most_values(&parser, (size_t)(tail.end - text.start), threads);
        if (!values || needed > room)
            values = mc_buffer(&arena, room = needed + needed / 8, sizeof *values);
        size_t count = cut_into_pieces(&parser, text, threads, values, pieces);
        MC_TRY(mc_run_tasks(count, count, parse_own_piece, &parser, opener->err));
        for (size_t i = 0; i < count; line += pieces[i++].csv.line) {
            if (pieces[i].fault != SOUND)
                return report(&parser, &pieces[i], line, opener->err);
            MC_TRY(keep(opener, &pieces[i], rows));
            warmup += pieces[i].warmup_rows;
        }
        if (lines->last)
            break;
        MC_TRY(mc_lines_next(lines, opener->err));
    }

    struct piece last = piece_of(&parser, tail, values);
    parse_piece(&parser, &last);
    if (last.fault == TOO_MANY && !memchr(tail.start, '\0', mc_span_length(tail)))
        return report(&parser, &last, line, opener->err);
    if (warmup)
        mc_note("%s: left out %zu rows that are marked as warm-up", table->path, warmup);
    return keep_last(opener, &parser, &last, line, rows);
}
