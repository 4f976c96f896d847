#include "base/printable.h"
#include "report/numbers.h"
#include "report/views.h"
#include "verdict/advice.h"

#include <jansson.h>

/* JSON has no infinity, but readers take this for it. As null, an R-hat would pass for small. */
static const struct mc_spelling spelling = {"null", "1e999", "-1e999", "[", "]"};

static void write_text(FILE *out, const char *text)
{
    MC_SCOPED_ARENA(arena);
    json_t *string = json_string(text);
    if (!string)
        string = json_string(mc_printable(&arena, text)); /* it was not UTF-8 */
    json_dumpf(string, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(string);
}

static void write_members(FILE *out, const struct mc_cell *cells, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        fputs(i ? ", \"" : "\"", out);
        fputs(cells[i].column, out);
        fputs("\": ", out);
        if (cells[i].kind == MC_CELL_TEXT)
            write_text(out, cells[i].text);
        else
            mc_write_exactly(out, &cells[i], &spelling);
    }
}

struct array {
    FILE *out;
    bool begun;
};

static void write_row(void *context, const struct mc_cell *cells, size_t count)
{
    struct array *array = context;
    fputs(array->begun ? ",\n  {" : "\n  {", array->out);
    array->begun = true;
    write_members(array->out, cells, count);
    putc('}', array->out);
}

static void write_table(FILE *out, const struct mc_results *results, enum mc_table_kind table)
{
    putc('[', out);
    mc_table_rows(results, table, write_row, &(struct array){.out = out});
    fputs("\n]", out);
}

void mc_write_json(FILE *out, const struct mc_results *results, enum mc_table_kind table)
{
    write_table(out, results, table);
    putc('\n', out);
}

static void write_verdict(FILE *out, const struct mc_result *result)
{
    MC_SCOPED_ARENA(arena);
    struct mc_row row = {0};
    mc_add_verdict(&arena, &row, result);
    fputs("\n  {", out);
    write_members(out, row.cells, row.count);
    fputs(", \"text\": [", out);
    struct mc_sentences sentences = mc_verdict_sentences(&arena, result);
    for (size_t i = 0; i < sentences.count; i++) {
        fputs(i ? ", " : "", out);
        write_text(out, sentences.lines[i]);
    }
    fputs("]}", out);
}

void mc_write_json_overview(FILE *out, const struct mc_results *results)
{
    fputs("{\"verdicts\": [", out);
    for (size_t r = 0; r < results->count; r++) {
        fputs(r ? "," : "", out);
        write_verdict(out, &results->results[r]);
    }
    fputs("\n], \"curve\": ", out);
    write_table(out, results, MC_TABLE_CURVE);
    fputs(", \"variables\": ", out);
    write_table(out, results, MC_TABLE_VARIABLES);
    bool integers = false;
    for (size_t r = 0; r < results->count; r++)
        integers |= results->results[r].best->value_count > 0;
    if (integers) {
        fputs(", \"probabilities\": ", out);
        write_table(out, results, MC_TABLE_PROBABILITIES);
    }
    fputs("}\n", out);
}
