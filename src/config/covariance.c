/* Reads back the table of covariances that mcsweep prints, which has a row for each pair. */
#include "config/values.h"

#include "base/size.h"
#include "input/file.h"
#include "input/number.h"
#include "input/table.h"

#include <math.h>

struct pair {
    const char *first, *second;
    double value;
};

static size_t column_called(const struct mc_table *table, const char *name)
{
    for (size_t i = 0; table->names && i < table->columns; i++)
        if (strcasecmp(table->names[i], name) == 0)
            return i;
    return SIZE_MAX;
}

static void read_pairs(struct mc_arena *arena, struct mc_table *table, const size_t wanted[3],
                       struct pair **pairs, size_t *count)
{
    struct mc_csv *csv = &table->rows;
    struct mc_span *fields = MC_NEW(arena, struct mc_span, table->columns);
    while (mc_csv_next_row(csv)) {
        for (size_t i = 0; i < table->columns; i++)
            fields[i] = mc_csv_field(csv);
        struct pair pair = {mc_csv_text(arena, fields[wanted[0]]),
                            mc_csv_text(arena, fields[wanted[1]]), NAN};
        /* A derived quantity may have no covariance. */
        if (!mc_parse_value(fields[wanted[2]], table->points[wanted[2]], &pair.value))
            pair.value = NAN;
        *pairs = mc_grow(arena, *pairs, *count, sizeof pair);
        (*pairs)[(*count)++] = pair;
    }
}

int mc_read_covariance_table(struct mc_arena *arena, const char *path, struct mc_span text,
                             struct mc_covariance *covariance, struct mc_error *err)
{
    struct mc_table table;
    *covariance = (struct mc_covariance){0};
    MC_TRY(mc_table_find(arena, path, text, &table, err));
    size_t wanted[] = {column_called(&table, "variable_1"), column_called(&table, "variable_2"),
                       column_called(&table, "covariance")};
    if (wanted[0] == SIZE_MAX || wanted[1] == SIZE_MAX || wanted[2] == SIZE_MAX)
        return MC_OK;
    struct pair *pairs = NULL;
    size_t count = 0, size = 0;
    read_pairs(arena, &table, wanted, &pairs, &count);
    while (size < count && strcmp(pairs[size].first, pairs[0].first) == 0)
        size++;
    const char **names = MC_NEW(arena, const char *, size);
    double *values = MC_NEW(arena, double, count);
    /* With one variable, several step sizes would pass for a row. */
    bool square = size > 0 && count == mc_times(size, size) &&
                  (size == 1 || strcmp(pairs[0].second, pairs[1].second) != 0);
    for (size_t i = 0; square && i < count; i++) {
        names[i % size] = pairs[i % size].second;
        values[i] = pairs[i].value;
        square = strcmp(pairs[i].first, pairs[i / size].second) == 0 &&
                 strcmp(pairs[i].second, pairs[i % size].second) == 0;
    }
    if (!square)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is not the whole table of one step size; write that with 'mcsweep "
                       "reduce RUN.h5 --step-size best --table covariance --format csv'",
                       path);
    *covariance = (struct mc_covariance){size, names, values};
    return MC_OK;
}
