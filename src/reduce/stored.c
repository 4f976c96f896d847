#include "reduce/stored.h"

#include "base/size.h"
#include "hdf5/listing.h"
#include "hdf5/tables.h"
#include "reduce/footprint.h"
#include "reduce/sketch.h"
#include "reduce/tables.h"
#include "verdict/criteria.h"

#include <math.h>
#include <string.h>

/* Raise this when the layout or the meaning of a record changes. */
static const int64_t record_version = 1;

/* A table on its way from rows to one array for each column. */
struct collector {
    struct mc_arena *arena;
    struct mc_group *group;
    struct mc_stored_array *arrays;
    size_t rows, row;
};

static bool is_axis(const struct mc_group *group, const char *name)
{
    return mc_group_axis(group, name) != NULL;
}

static void add_array(struct collector *collector, const struct mc_cell *cell)
{
    struct mc_stored_array *array = &collector->arrays[collector->group->array_count++];
    *array = (struct mc_stored_array){
        .name = mc_strdup(collector->arena, cell->column),
        .type = cell->kind == MC_CELL_TEXT ? MC_VALUE_TEXT : MC_VALUE_REAL,
        .axes = collector->group->axis_count,
        .axis = {0, 1},
        .values = mc_alloc(collector->arena, collector->rows, sizeof(double)),
    };
}

static void collect_row(void *context, const struct mc_cell *cells, size_t count)
{
    struct collector *collector = context;
    size_t row = collector->row++, next = 0;
    if (row == 0)
        collector->group->arrays = collector->arrays =
            MC_NEW(collector->arena, struct mc_stored_array, count);
    for (const struct mc_cell *cell = cells; cell < cells + count; cell++) {
        if (is_axis(collector->group, cell->column))
            continue;
        if (row == 0)
            add_array(collector, cell);
        void *values = (void *)collector->arrays[next++].values;
        if (cell->kind != MC_CELL_TEXT)
            ((double *)values)[row] = cell->number;
        else if (*cell->text)
            ((const char **)values)[row] = mc_strdup(collector->arena, cell->text);
    }
}

static struct mc_group table_group(struct mc_arena *arena, const struct mc_result *result,
                                   enum mc_table_kind table, struct mc_group group)
{
    struct collector collector = {.arena = arena, .group = &group, .rows = 1};
    for (size_t axis = 0; axis < group.axis_count; axis++)
        collector.rows *= group.axes[axis].length;
    struct mc_result copy = *result;
    mc_table_rows(&(struct mc_results){1, &copy}, table, collect_row, &collector);
    return group;
}

static size_t covariance_bytes(const struct mc_result *result)
{
    return mc_times(mc_times(result->columns, result->columns), sizeof(double));
}

/* A word after each record says which of these follow it, in this order. Its higher bits count the
 * values of integers, which come last. */
enum { WITH_COVARIANCE = 1, WITH_FACTS = 2, WITH_LP = 4, VALUE_COUNT_SHIFT = 8 };

/* Returns the bytes. With `into` NULL it only measures. */
static size_t pack_point(const struct mc_result *result, const struct mc_point *p, char *into)
{
    uint64_t follows = (p->covariance ? WITH_COVARIANCE : 0) | (p->facts ? WITH_FACTS : 0) |
                       (p->lp ? WITH_LP : 0) | (uint64_t)p->value_count << VALUE_COUNT_SHIFT;
    const struct {
        const void *from;
        size_t bytes;
    } parts[] = {{p->record, p->record_bytes},
                 {&follows, sizeof follows},
                 {p->covariance, covariance_bytes(result)},
                 {p->facts, result->columns * sizeof *p->facts},
                 {p->lp, sizeof *p->lp},
                 {p->values, p->value_count * sizeof *p->values}};
    size_t bytes = 0;
    for (size_t i = 0; i < MC_COUNT(parts); i++) {
        if (into && parts[i].from)
            memcpy(into + bytes, parts[i].from, parts[i].bytes);
        bytes += parts[i].from ? parts[i].bytes : 0;
    }
    return bytes;
}

static uint64_t *pack(struct mc_arena *arena, const struct mc_result *result, size_t *count)
{
    size_t bytes = 0;
    for (size_t p = 0; p < result->point_count; p++)
        bytes += pack_point(result, &result->points[p], NULL);
    *count = bytes / sizeof(uint64_t);
    uint64_t *words = MC_NEW(arena, uint64_t, *count);
    for (size_t p = 0, used = 0; p < result->point_count; p++)
        used += pack_point(result, &result->points[p], (char *)words + used);
    return words;
}

int mc_result_store(const char *path, const struct mc_result *result, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    double *step_sizes = MC_NEW(&arena, double, result->point_count);
    double *r_minus_1 = MC_NEW(&arena, double, result->point_count);
    for (size_t p = 0; p < result->point_count; p++) {
        step_sizes[p] = result->points[p].shape->step_size;
        r_minus_1[p] = result->points[p].r_minus_1;
    }
    size_t word_count, no_grid = isnan(step_sizes[0]) ? 1 : 0;
    const uint64_t *words = pack(&arena, result, &word_count);
    const struct mc_axis row = {"row", 1, MC_VALUE_INTEGER, &(int64_t){1}};
    const struct mc_axis axes[] = {
        {"step_size", result->point_count, MC_VALUE_REAL, step_sizes},
        {"variable", result->columns, MC_VALUE_TEXT, result->names},
        {"word", word_count, MC_VALUE_INTEGER, NULL},
        {"record", result->point_count, MC_VALUE_INTEGER, NULL},
    };
    const struct mc_stored_array arrays[] = {
        {"version", MC_VALUE_INTEGER, .values = &record_version},
        {"model", MC_VALUE_TEXT, .values = &result->model},
        {"sampler", MC_VALUE_TEXT, .values = &result->sampler},
        {"derived", MC_VALUE_BOOL, 1, {0}, .values = result->derived},
        {"words", MC_VALUE_UNSIGNED, 1, {1}, .values = words},
        {"r_minus_1", MC_VALUE_REAL, 1, {2}, .values = r_minus_1},
    };
    const struct mc_group groups[] = {
        table_group(&arena, result, MC_TABLE_VARIABLES,
                    (struct mc_group){"summary", 2 - no_grid, .axes = axes + no_grid}),
        table_group(&arena, result, MC_TABLE_CURVE,
                    (struct mc_group){"curve", 1, .axes = no_grid ? &row : axes}),
        {"records", 3, axes + 1, MC_COUNT(arrays), .arrays = arrays},
    };
    return mc_tables_write(path, groups, MC_COUNT(groups), err);
}

struct mc_result_size mc_size_of_result(const struct mc_run_shape *run, bool covariances_kept)
{
    enum { METADATA = 256 << 10, NAME = 2 * 64, ROW = 256, CURVE_AND_LADDER = 1024 };
    /* A row's texts, and what HDF5 holds of them and converts them in. */
    enum { HELD_ROW = ROW + 150, HDF5_BUFFERS = 6 << 20 };
    size_t columns = mc_column_count(run), steps = run->steps;
    struct mc_point_shape shape = {
        .chains = run->chains,
        .draws = run->draws,
        .columns = columns,
        .start_columns = mc_smaller(columns, MC_LISTED_START),
    };
    if (run->step_sizes)
        mc_size_sketch(&shape);
    size_t matrices =
        covariances_kept ? (columns <= MC_KEPT_COVARIANCE) * steps : columns <= MC_SHOWN_COVARIANCE;
    size_t besides = matrices * columns * columns * sizeof(double) + steps * mc_facts_bytes(run);
    size_t records = mc_plus(mc_times(steps, mc_record_bytes(&shape)), besides);
    /* Covariances are kept where step sizes are reduced apart, each with names of its own. */
    size_t names = mc_name_bytes(run) * (covariances_kept ? steps : 1);
    return (struct mc_result_size){
        .stored = mc_plus(records,
                          steps * (columns * ROW + CURVE_AND_LADDER) + columns * NAME + METADATA),
        .held = mc_plus(mc_times(steps, mc_point_bytes(&shape)), besides + names),
        .storing = mc_plus(records, steps * (columns + 1) * HELD_ROW + HDF5_BUFFERS)};
}

static bool is_sound(const struct mc_point_shape *shape, size_t columns)
{
    return shape->columns == columns && shape->chains && shape->chains <= MC_MAX_CHAINS &&
           shape->draws && shape->draws <= MC_MAX_TRANSITIONS && !shape->probabilities &&
           (!shape->superchains || shape->chains % shape->superchains == 0) &&
           shape->start_columns <= columns && shape->sketch_chains <= shape->chains &&
           !shape->sketch_chains == !shape->sketch_draws &&
           mc_times(shape->sketch_chains, shape->sketch_draws) <= MC_SKETCH_SIZE;
}

/* NULL if it is not wanted, or if too little is left, which `whole` then tells. */
static void *take_part(uint64_t **next, const uint64_t *end, bool wanted, size_t bytes, bool *whole)
{
    size_t words = bytes / sizeof **next;
    *whole &= !wanted || words <= (size_t)(end - *next);
    if (!wanted || !*whole)
        return NULL;
    *next += words;
    return *next - words;
}

static bool unpack_parts(uint64_t **next, const uint64_t *end, const struct mc_result *result,
                         struct mc_point *p)
{
    uint64_t follows = *(*next)++;
    bool whole = true;
    p->covariance =
        take_part(next, end, follows & WITH_COVARIANCE, covariance_bytes(result), &whole);
    p->facts =
        take_part(next, end, follows & WITH_FACTS, result->columns * sizeof *p->facts, &whole);
    p->lp = take_part(next, end, follows & WITH_LP, sizeof *p->lp, &whole);
    p->value_count = follows >> VALUE_COUNT_SHIFT;
    p->values =
        take_part(next, end, p->value_count, mc_times(p->value_count, sizeof *p->values), &whole);
    for (size_t i = 0; whole && i < p->value_count; i++)
        whole = p->facts && p->values[i].column < result->columns;
    for (size_t column = 0; !p->facts && column < result->columns; column++)
        whole &= !(p->variables[column].reasons & MC_REASON_UNCHANGED);
    return whole;
}

static bool unpack(struct mc_arena *arena, uint64_t *words, size_t count, struct mc_result *result)
{
    for (uint64_t *next = words, *end = words + count; next < end;) {
        struct mc_point_shape shape;
        size_t left = (size_t)(end - next) * sizeof *next;
        if (left < sizeof shape)
            return false;
        memcpy(&shape, next, sizeof shape);
        if (!is_sound(&shape, result->columns) || mc_record_bytes(&shape) >= left)
            return false;
        struct mc_point point = mc_point_in(next, &shape);
        next += point.record_bytes / sizeof *next;
        if (!unpack_parts(&next, end, result, &point))
            return false;
        for (size_t chain = 0; chain < shape.chains; chain++)
            if (point.chains[chain].deviant_column >= result->columns)
                return false;
        result->points = mc_grow(arena, result->points, result->point_count, sizeof point);
        result->points[result->point_count++] = point;
    }
    return true;
}

int mc_read_records(struct mc_arena *arena, const char *path, struct mc_result *result,
                    struct mc_error *err)
{
    *result = (struct mc_result){.label = mc_strdup(arena, path)};
    struct mc_group group;
    MC_TRY(mc_tables_read(arena, path, "records", &group, err));
    const int64_t *version = mc_group_values(&group, "version", MC_VALUE_INTEGER, 1);
    if (!group.damaged && (!version || *version != record_version))
        return MC_OK;
    const struct mc_axis *names = mc_group_axis(&group, "variable");
    const struct mc_axis *word = mc_group_axis(&group, "word");
    const char *const *model = mc_group_values(&group, "model", MC_VALUE_TEXT, 1);
    const char *const *sampler = mc_group_values(&group, "sampler", MC_VALUE_TEXT, 1);
    if (!group.damaged && names && names->type == MC_VALUE_TEXT && names->labels && names->length &&
        word && model && sampler) {
        void *words = (void *)mc_group_values(&group, "words", MC_VALUE_UNSIGNED, word->length);
        result->model = *model;
        result->sampler = *sampler;
        result->columns = names->length;
        result->names = names->labels;
        result->derived = mc_group_values(&group, "derived", MC_VALUE_BOOL, names->length);
        if (words && result->derived && unpack(arena, words, word->length, result)) {
            const double *r_minus_1 =
                mc_group_values(&group, "r_minus_1", MC_VALUE_REAL, result->point_count);
            for (size_t p = 0; r_minus_1 && p < result->point_count; p++)
                result->points[p].r_minus_1 = r_minus_1[p];
            return MC_OK;
        }
    }
    mc_note("%s: the stored results are damaged, so only its draws are used; the run's own command "
            "mends them",
            path);
    result->point_count = 0;
    return MC_OK;
}

size_t mc_records_footprint(const char *path)
{
    /* The list of points doubles as it grows, and is then merged. */
    enum { LISTS = 5, NAME = 100 };
    MC_SCOPED_ARENA(arena);
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_SCOPED_LISTING(records);
    MC_SCOPED_LISTING(curve);
    struct mc_error ignored;
    if (mc_h5_open(path, H5F_ACC_RDONLY, &file, &ignored) != MC_OK ||
        mc_list_group(&arena, file, path, "records", &records, &ignored) != MC_OK ||
        mc_list_group(&arena, file, path, "curve", &curve, &ignored) != MC_OK)
        return 0;
    size_t bytes =
        curve.count ? mc_times(curve.datasets->count, LISTS * sizeof(struct mc_point)) : 0;
    for (const struct mc_dataset *d = records.datasets; d < records.datasets + records.count; d++)
        bytes = mc_plus(bytes,
                        mc_times(d->count, strcmp(d->name, "derived") ? sizeof(uint64_t) : NAME));
    return bytes;
}

int mc_result_load(struct mc_arena *arena, const char *path, const struct mc_exact *exact,
                   struct mc_result *result, struct mc_error *err)
{
    MC_TRY(mc_read_records(arena, path, result, err));
    result->exact = exact;
    if (result->point_count)
        mc_judge(result);
    return MC_OK;
}
