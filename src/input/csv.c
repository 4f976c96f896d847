#include "input/csv.h"

#include "input/number.h"

#include <endian.h>
#include <stdint.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool separates(const struct mc_csv *csv, char c)
{
    return c == csv->separator || (c == '\t' && csv->separator == ' ');
}

static const char *skip_padding(const struct mc_csv *csv, const char *at)
{
    while (at < csv->end && is_blank(*at) && (*at != csv->separator || *at == ' '))
        at++;
    return at;
}

/* Aligned columns have a space in place of a plus sign, which a loop would mispredict. */
static const char *skip_spaces(const struct mc_csv *csv, const char *at)
{
    uint64_t word;
    if (csv->end - at < (ptrdiff_t)sizeof word)
        return at;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ ' ' * UINT64_C(0x0101010101010101);
    return at + __builtin_ctzll(word | UINT64_C(1) << 63) / 8;
}

/* Counts CRLF once, at its LF. */
static bool breaks_line(const struct mc_csv *csv, const char *at)
{
    return *at == '\n' || (*at == '\r' && (at + 1 == csv->end || at[1] != '\n'));
}

/* `at` is on a separator or at the end of the line. */
static inline void end_field(struct mc_csv *csv, const char *at)
{
    if (csv->separator == ' ')
        at = skip_padding(csv, skip_spaces(csv, at));
    csv->more = at < csv->end && !mc_ends_line(*at);
    csv->next = at + (csv->more && csv->separator != ' ');
}

static struct mc_span rest_of_line(const struct mc_csv *csv, const char *at)
{
    struct mc_span line = {at, at};
    while (line.end < csv->end && !mc_ends_line(*line.end))
        line.end++;
    return line;
}

/* Rows start with '#' too: "#1,0.5", and a spreadsheet's "#N/A" or "#DIV/0!". */
static bool is_comment(const struct mc_csv *csv, struct mc_span line)
{
    if (mc_span_length(line) == 1 || is_blank(line.start[1]))
        return true;
    bool splits = csv->separator != ' ' && memchr(line.start, csv->separator, mc_span_length(line));
    return !splits && !mc_span_is(line, "#N/A") && line.end[-1] != '!' && line.end[-1] != '?';
}

bool mc_csv_next_row(struct mc_csv *csv)
{
    while (csv->more)
        mc_csv_field(csv);
    for (const char *at = csv->next; at < csv->end; at++) {
        if (*at == '#' && at == csv->next && is_comment(csv, rest_of_line(csv, at))) {
            at = rest_of_line(csv, at).end - 1;
        } else if (mc_ends_line(*at)) {
            csv->line += breaks_line(csv, at);
            csv->next = at + 1;
        } else if (!is_blank(*at) && *at != csv->separator) {
            csv->more = true;
            return true;
        }
    }
    csv->next = csv->end;
    return false;
}

static const char *closing_quote(struct mc_csv *csv, const char *at)
{
    for (; at < csv->end; at++) {
        if (*at != '"')
            csv->line += breaks_line(csv, at);
        else if (at + 1 < csv->end && at[1] == '"')
            at++;
        else
            return at;
    }
    csv->open_quote = true;
    return at;
}

struct mc_span mc_csv_field(struct mc_csv *csv)
{
    if (!csv->more)
        return (struct mc_span){csv->next, csv->next};
    const char *start = skip_padding(csv, csv->next), *at = start, *quote = NULL;
    if (at < csv->end && *at == '"')
        at = quote = closing_quote(csv, at + 1);
    while (at < csv->end && !separates(csv, *at) && !mc_ends_line(*at))
        at++;
    end_field(csv, at);
    struct mc_span field = mc_span_trim((struct mc_span){start, at});
    /* With text after the closing quote, the quotes are part of the field. */
    if (quote && field.end - 1 == quote)
        return mc_span_trim((struct mc_span){start + 1, quote});
    return field;
}

bool mc_csv_number(struct mc_csv *csv, double *value, struct mc_span *field)
{
    struct mc_span rest = {skip_padding(csv, csv->next), csv->end};
    bool plain = csv->more && csv->point != csv->separator;
    const char *at = plain ? mc_scan_number(rest, csv->point, value) : NULL;
    /* A branch lets the next number begin before this one has been read to its end. */
    if (at && at < csv->end && *at == csv->separator && *at != ' ') {
        csv->next = at + 1;
        return true;
    }
    if (at && (at == csv->end || separates(csv, *at) || mc_ends_line(*at))) {
        end_field(csv, at);
        return true;
    }
    *field = mc_csv_field(csv);
    return mc_parse_number(*field, csv->point, value);
}

char *mc_csv_text(struct mc_arena *arena, struct mc_span field)
{
    char *text = mc_alloc(arena, mc_span_length(field) + 1, 1), *out = text;
    for (const char *at = field.start; at < field.end; at++) {
        *out++ = *at;
        at += *at == '"' && at + 1 < field.end && at[1] == '"';
    }
    return text;
}
