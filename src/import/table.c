/* A table with a row for each draw: of several chains, if a column numbers them, or else of one.
 * The logs of BEAST and MrBayes are such. */
#include "import/text/columns.h"

/* A weight, minus the log posterior, and a parameter. */
enum { LEAST_GETDIST_COLUMNS = 3 };

static bool starts_with_weights(const struct mc_table *table)
{
    double x[MC_SAMPLED_ROWS];
    size_t count = mc_sample_column(table, 0, x), whole = 0;
    while (whole < count && x[whole] >= 1 && x[whole] == floor(x[whole]))
        whole++;
    return table->columns >= LEAST_GETDIST_COLUMNS && count > 0 && whole == count;
}

static int name_columns(const struct mc_input *input)
{
    struct mc_table *table = &input->text->table;
    size_t first = table->columns > 1 && mc_counts_rows(table, 0);
    if (!first && starts_with_weights(table))
        return mc_fail(
            input->opener->err, MC_BAD_INPUT,
            "%s has no header, and its first column looks like weights. If it is in "
            "GetDist's form, put its .paramnames file beside it; if not, add a line that "
            "names the columns",
            table->path);
    table->names = MC_NEW(input->scratch, const char *, table->columns);
    table->names[0] = "draw";
    for (size_t i = first; i < table->columns; i++)
        table->names[i] = mc_sprintf(input->scratch, "x[%zu]", i + 1 - first);
    return MC_OK;
}

static int read_table(const struct mc_input *input)
{
    const char *path = input->source->path;
    bool bare = !input->text->table.names;
    if (bare)
        MC_TRY(name_columns(input));
    struct mc_text_rows rows = mc_empty_rows(input->scratch, input->text->table.columns);
    MC_TRY(mc_place_keys(input, &rows));
    MC_TRY(mc_read_wide(input, NULL, &rows));
    mc_locate_wide(input, &rows, 0, 1);
    if (bare && strcmp(path, input->opener->paths[0]) == 0)
        mc_note("%s has no header, so its columns%s are read as x[1] and on, without weights", path,
                rows.keys ? " after the iteration" : "");
    return MC_OK;
}

const struct mc_file_format mc_table_format = {.read = read_table};
