/* The columns that say which draw a row is. */
#include "base/size.h"
#include "base/text.h"
#include "import/text/columns.h"

#include <stdlib.h>

enum { TELLING_ROWS = 8, LEAST_ROWS = 3 };

/* Those of R's posterior, of CmdStanPy, and the plain ones. Under one tool's names, the others'
 * are free for variables. */
static const struct key_names {
    const char *chain, *draw, *other_draw;
    bool ensemble;
} conventions[] = {
    {".chain", ".iteration", ".draw", false},
    {"chain__", "iter__", "draw__", false},
    {"chain chain_id chain_idx", "draw", "iteration iter", false},
    {"walker", "draw", "iteration iter step", true},
    {NULL, ".iteration iter__ draw", ".draw draw__ iteration", false},
};

size_t mc_find_column(const struct mc_table *table, const char *names)
{
    for (size_t length; table->names && *names; names += length + (names[length] == ' ')) {
        size_t found = MC_NO_SLOT;
        length = strcspn(names, " ");
        for (size_t i = table->columns; i-- > 0;)
            if (strncasecmp(table->names[i], names, length) == 0 && !table->names[i][length]) {
                if (strncmp(table->names[i], names, length) == 0)
                    return i;
                found = i;
            }
        if (found != MC_NO_SLOT)
            return found;
    }
    return MC_NO_SLOT;
}

size_t mc_sample_column(const struct mc_table *table, size_t column, double *values)
{
    struct mc_csv csv = table->rows;
    size_t count = 0;
    for (; count < MC_SAMPLED_ROWS && mc_csv_next_row(&csv); count++) {
        for (size_t i = 0; i < column; i++)
            mc_csv_field(&csv);
        if (!mc_parse_draw(mc_csv_field(&csv), csv.point, &values[count]) || isnan(values[count]))
            break;
    }
    return count;
}

static const struct key_names *convention_of(const struct mc_table *table)
{
    const struct key_names *names = conventions;
    while (names->chain && mc_find_column(table, names->chain) == MC_NO_SLOT)
        names++;
    return names;
}

bool mc_names_chains(const struct mc_table *table)
{
    return convention_of(table)->chain != NULL;
}

bool mc_counts_rows(const struct mc_table *table, size_t column)
{
    double x[MC_SAMPLED_ROWS];
    size_t count = mc_smaller(mc_sample_column(table, column, x), TELLING_ROWS);
    bool counts = count >= LEAST_ROWS && x[1] > x[0];
    for (size_t i = 0; counts && i < count; i++)
        counts = x[i] == floor(x[i]) && (i < 3 || x[i] - x[i - 1] == x[2] - x[1]) &&
                 (i == 0 || x[i] > x[i - 1]);
    /* MrBayes once began 1, 100, 200. */
    return counts && (count == TELLING_ROWS || x[2] - x[1] == x[1] - x[0]);
}

struct mc_text_rows mc_empty_rows(struct mc_arena *arena, size_t fields)
{
    return (struct mc_text_rows){
        .slots = memset(MC_NEW(arena, size_t, fields), 0xFF, fields * sizeof(size_t))};
}

static void place(size_t column, struct mc_text_rows *rows)
{
    if (column != MC_NO_SLOT)
        rows->slots[column] = rows->width++;
}

/* As pandas and readr call a column of row numbers that they read back. */
static bool is_unnamed(const char *name)
{
    return !*name || mc_starts_with(name, "Unnamed: ") || !strcmp(name, "...1");
}

/* Such as the first column of BEAST's and MrBayes's logs, under whatever name. */
static size_t find_counter(const struct mc_table *table)
{
    size_t first = 0;
    while (first + 1 < table->columns && !*table->names[first])
        first++;
    if (first + 1 < table->columns && mc_counts_rows(table, first))
        return first;
    return first > 0 && mc_counts_rows(table, 0) ? 0 : MC_NO_SLOT;
}

static size_t find_warmup(const struct mc_table *table)
{
    double x[MC_SAMPLED_ROWS];
    size_t column = mc_find_column(table, "warmup warmup__ .warmup is_warmup in_warmup is_adapt "
                                          "tune tuning burnin burn_in");
    size_t count = column == MC_NO_SLOT ? 0 : mc_sample_column(table, column, x), flags = 0;
    while (flags < count && (x[flags] == 0 || x[flags] == 1))
        flags++;
    return count > 0 && flags == count ? column : MC_NO_SLOT;
}

int mc_place_keys(const struct mc_input *input, struct mc_text_rows *rows)
{
    struct mc_table *table = &input->text->table;
    for (size_t i = 0; i < table->columns; i++)
        if (is_unnamed(table->names[i]))
            table->names[i] = "";
    const struct key_names *names = convention_of(table);
    size_t chain = names->chain ? mc_find_column(table, names->chain) : MC_NO_SLOT;
    size_t draw = mc_find_column(table, names->draw);
    size_t other = mc_find_column(table, names->other_draw);
    if (draw == MC_NO_SLOT)
        draw = other;
    else if (other != MC_NO_SLOT)
        table->names[other] = "";
    if (draw == MC_NO_SLOT && !names->chain && !rows->grouped)
        draw = find_counter(table);
    else if (draw == MC_NO_SLOT)
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s has no column '%s', to tell the order of each chain's draws",
                       table->path, names->chain ? names->draw : "draw");
    /* Further right, a step size is a variable or a sampler's statistic, not an axis. */
    size_t first = 0;
    while (first + 1 < table->columns && (first == chain || first == draw || !*table->names[first]))
        first++;
    if (names->chain && !rows->grouped && strcmp(table->names[first], "step_size") == 0) {
        rows->grouped = true;
        place(first, rows);
    }
    rows->chained = names->chain != NULL;
    place(chain, rows);
    place(draw, rows);
    rows->keys = rows->width;
    size_t warmup = find_warmup(table);
    if (warmup != MC_NO_SLOT && rows->slots[warmup] == MC_NO_SLOT) {
        place(warmup, rows);
        rows->warmup_slot = rows->width;
    }
    input->source->ensemble = names->ensemble;
    return MC_OK;
}
