/* Starts, points and proposal scales: rows of numbers, typed in place or in a CSV file. */
#include "config/keys.h"
#include "config/values.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "input/file.h"
#include "input/item.h"
#include "input/nested.h"
#include "input/number.h"
#include "input/table.h"

#include <math.h>

/* Pandas numbers the columns from 0. Other numbers mean that the header is a flawed row of values,
 * which would be lost in silence. */
static int check_names(struct mc_data_items list, struct mc_error *err)
{
    for (size_t i = 0; i < list.count && list.items[i].array.name; i++) {
        const struct mc_data_item *item = &list.items[i];
        double number;
        if (mc_parse_number(mc_span_of(item->array.name), '.', &number) &&
            (*list.items[0].array.name || strcmp(list.items[1].array.name, "0") != 0))
            return mc_fail(err, MC_BAD_INPUT,
                           "%s, line %zu is neither all names nor all numbers; correct it",
                           list.path, list.header_line);
        if (i > 0 && !*item->array.name && !item->fault)
            return mc_fail(err, MC_BAD_INPUT,
                           "%s, line %zu gives no name to column %zu; name it or delete it",
                           list.path, list.header_line, i + 1);
    }
    return MC_OK;
}

/* Without its index, pandas writes the numbers of the columns above rows with decimal points. */
static int check_first_row(const char *path, struct mc_span text, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_table table;
    MC_TRY(mc_table_find(&arena, path, text, &table, err));
    struct mc_csv *csv = &table.rows;
    bool counts = mc_csv_next_row(csv);
    for (size_t i = 0; counts && csv->more; i++)
        counts = mc_span_is(mc_csv_field(csv), mc_text_of_number((double)i).text);
    if (!counts || !strchr(csv->next, '.'))
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "%s: its first row may be values, or pandas' numbers for the columns; delete "
                   "it, or write its 0 as 0.0",
                   path);
}

/* Stan's file of initial values: one row, with a column for each element. */
static int read_json_row(struct mc_arena *arena, const char *path, struct mc_span text,
                         struct mc_init *row, struct mc_error *err)
{
    struct mc_data_items list;
    MC_TRY(mc_items_from_json(arena, path, text, &list, err));
    size_t columns = 0;
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i].fault)
            return mc_fail(err, MC_BAD_INPUT, "%s", list.items[i].fault);
        columns += list.items[i].array.size;
    }
    if (columns == 0)
        return mc_fail(err, MC_BAD_INPUT, "%s holds no values", path);
    double *values = MC_NEW(arena, double, columns);
    const char **names = MC_NEW(arena, const char *, columns);
    *row = (struct mc_init){.rows = 1,
                            .values = values,
                            .names = names,
                            .faults = MC_NEW(arena, const char *, columns)};
    for (const struct mc_data_item *item = list.items; item < list.items + list.count; item++)
        for (size_t i = 0; i < item->array.size; i++) {
            names[row->columns] = mc_cell_name(arena, &item->array, i);
            values[row->columns++] = item->array.values[i];
        }
    return MC_OK;
}

/* Columns without a name hold R's or pandas' row labels, or nothing. */
static int read_rows(struct mc_value *value, struct mc_init *rows, struct mc_error *err)
{
    struct mc_arena *arena = value->arena;
    const char *path = value->text = mc_value_path(value);
    struct mc_span text;
    struct mc_data_items list;
    MC_TRY(mc_read_text(arena, path, "CSV file", MC_MAX_DATA_BYTES, &text, err));
    if (value->key->type == &mc_init_type && *mc_span_trim(text).start == '{')
        return read_json_row(arena, path, text, rows, err);
    struct mc_covariance table = {0};
    if (value->key->type == &mc_scales_type)
        MC_TRY(mc_read_covariance_table(arena, path, text, &table, err));
    *rows = (struct mc_init){
        .rows = table.size, .columns = table.size, .values = table.values, .names = table.names};
    if (table.size > 0)
        return MC_OK;
    MC_TRY(mc_items_from_csv(arena, path, text, false, &list, err));
    MC_TRY(check_names(list, err));
    /* A row too many shows in the output of evaluate. */
    if (list.header_line == 0 && value->key->type != &mc_points_type)
        MC_TRY(check_first_row(path, text, err));

    const char **names = MC_NEW(arena, const char *, list.count);
    const char **faults = MC_NEW(arena, const char *, list.count);
    struct mc_data_items kept = {.items = list.items};
    for (size_t i = 0; i < list.count; i++) {
        struct mc_data_item item = list.items[i];
        if (!item.array.name && item.fault)
            return mc_fail(err, MC_BAD_INPUT, "%s", item.fault);
        if (item.array.name && !*item.array.name)
            continue;
        names[kept.count] = item.array.name;
        faults[kept.count] = item.fault;
        kept.items[kept.count++] = item;
    }
    if (kept.count == 0)
        return mc_fail(err, MC_BAD_INPUT, "%s has no named columns", path);
    *rows = (struct mc_init){.rows = kept.items[0].array.size,
                             .columns = kept.count,
                             .values = mc_join_columns(arena, kept),
                             .names = names[0] ? names : NULL,
                             .faults = names[0] ? faults : NULL};
    return MC_OK;
}

static int parse_rows(struct mc_value *value, struct mc_init *rows, struct mc_error *err)
{
    struct mc_node node = value->node;
    struct mc_span first = {node.text, node.text + strcspn(node.text, ",")};
    double number;
    if (node.kind == MC_NODE_TEXT && *node.text != '[' &&
        !mc_parse_number(mc_span_trim(first), '.', &number))
        return read_rows(value, rows, err);
    struct mc_array array;
    MC_TRY(mc_expand(value->arena, &node, err));
    MC_TRY(mc_node_array(value->arena, &node, value->key->name, &array, err));
    if (array.axes > 2 || array.size == 0)
        return mc_fail(err, MC_BAD_INPUT, "give a list of numbers, or a list of such rows");
    size_t count = array.axes == 2 ? array.shape[0] : 1;
    *rows = (struct mc_init){.rows = count, .columns = array.size / count, .values = array.values};
    return MC_OK;
}

bool mc_names_run(const char *path)
{
    return mc_has_extension(path, ".h5") || mc_has_extension(path, ".hdf5") ||
           mc_has_extension(path, ".nc") || mc_has_extension(path, ".partial");
}

static int parse_init(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_init *init = field;
    struct mc_node ends = mc_split(value->arena, value->node.text, ':');
    if (ends.count > 1 && mc_parse_finite(ends.children[0].text, &init->low)) {
        init->kind = MC_INIT_RANGE;
        if (ends.count > 2 || !mc_parse_finite(ends.children[1].text, &init->high) ||
            init->low >= init->high || !isfinite(init->high - init->low))
            return mc_fail(err, MC_BAD_INPUT, "'%.60s' is not a range LO:HI with LO below HI",
                           value->text);
        return MC_OK;
    }
    if (mc_names_run(value->text)) {
        *init = (struct mc_init){MC_INIT_RUN, .path = value->text = mc_value_path(value)};
        return MC_OK;
    }
    MC_TRY(parse_rows(value, init, err));
    init->kind = MC_INIT_POINTS;
    for (size_t i = 0; i < init->rows * init->columns && !init->names; i++)
        if (!isfinite(init->values[i]))
            return mc_fail(err, MC_BAD_INPUT, "a start must be finite");
    return MC_OK;
}

static uint64_t hash_init(const void *field)
{
    const struct mc_init *init = field;
    double outline[] = {init->kind, init->low, init->high, (double)init->columns};
    uint64_t hash = mc_hash(0, outline, sizeof outline);
    for (size_t i = 0; init->names && i < init->columns; i++)
        hash = mc_hash_text(hash, init->names[i]);
    return mc_hash(hash, init->values, init->rows * init->columns * sizeof *init->values);
}
const struct mc_key_type mc_init_type = {parse_init, .takes_lists = true, .hash = hash_init};

static int parse_points(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_init *rows = field;
    MC_TRY(parse_rows(value, rows, err));
    for (size_t i = 0; rows->faults && i < rows->columns; i++)
        if (rows->faults[i])
            return mc_fail(err, MC_BAD_INPUT, "%s", rows->faults[i]);
    return MC_OK;
}
const struct mc_key_type mc_points_type = {parse_points, .takes_lists = true};

static int parse_scales(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_init rows;
    MC_TRY(parse_points(value, &rows, err));
    size_t count = rows.rows * rows.columns;
    /* [[4]] is a variance, where 4 and [4] are scales. */
    bool covariance = (rows.rows > 1 && rows.columns > 1) ||
                      (count == 1 && value->text[0] == '[' && strchr(value->text + 1, '['));
    if (covariance && rows.rows != rows.columns)
        return mc_fail(err, MC_BAD_INPUT, "a covariance must be square, but this is %zu x %zu",
                       rows.rows, rows.columns);
    for (size_t i = 0; i < count; i++) {
        bool is_scale = !covariance || i % (rows.columns + 1) == 0;
        if (!isfinite(rows.values[i]) || (is_scale && rows.values[i] <= 0))
            return mc_fail(err, MC_BAD_INPUT,
                           "scales and variances must be positive and finite, but one is %s",
                           mc_text_of_number(rows.values[i]).text);
    }
    struct mc_sampler_options *options = field;
    options->proposal_scale = rows.values;
    options->proposal_scale_count = count;
    options->proposal_is_covariance = covariance;
    options->proposal_names = rows.rows == 1 || covariance ? rows.names : NULL;
    return MC_OK;
}

int mc_read_covariance(struct mc_arena *arena, const char *path, struct mc_covariance *covariance,
                       struct mc_error *err)
{
    struct mc_value value = {mc_key_named("proposal_scale", MC_RUN),
                             {.text = path},
                             .folder = "",
                             .text = path,
                             .arena = arena};
    struct mc_init rows;
    MC_TRY(read_rows(&value, &rows, err));
    if (!rows.names || rows.rows != rows.columns)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is neither a run, whose name ends in .h5, nor a square covariance under "
                       "a line of names; one without names goes to --proposal-scale",
                       path);
    for (size_t i = 0; rows.faults && i < rows.columns; i++)
        if (rows.faults[i])
            return mc_fail(err, MC_BAD_INPUT, "%s", rows.faults[i]);
    *covariance = (struct mc_covariance){rows.rows, rows.names, rows.values};
    return MC_OK;
}

static uint64_t hash_scales(const void *field)
{
    const struct mc_sampler_options *options = field;
    return mc_hash(options->proposal_is_covariance, options->proposal_scale,
                   options->proposal_scale_count * sizeof *options->proposal_scale);
}
const struct mc_key_type mc_scales_type = {parse_scales, .takes_lists = true, .hash = hash_scales};
