#include "input/item.h"

#include "base/size.h"
#include "base/text.h"
#include "base/variable.h"

#include <math.h>

double *mc_join_columns(struct mc_arena *arena, struct mc_data_items columns)
{
    size_t rows = columns.items[0].array.size;
    double *joined = MC_NEW(arena, double, mc_times(rows, columns.count));
    for (size_t row = 0; row < rows; row++)
        for (size_t column = 0; column < columns.count; column++) {
            const struct mc_data_item *item = &columns.items[column];
            joined[row * columns.count + column] = item->fault ? NAN : item->array.values[row];
        }
    return joined;
}

static bool find_named(struct mc_arena *arena, struct mc_data_items list, const char *name,
                       int (*compare)(const char *, const char *), struct mc_data_item *found)
{
    size_t matches = 0;
    for (size_t i = 0; i < list.count; i++)
        if (compare(list.items[i].array.name, name) == 0 && matches++ == 0)
            *found = list.items[i];
    if (matches > 1)
        found->fault = mc_sprintf(arena, "%s has %zu %s named '%s'; rename all but one", list.path,
                                  matches, list.is_table ? "columns" : "items", name);
    return matches > 0;
}

/* The k of a column called NAME.k, NAME_k, NAME[k] or NAMEk; otherwise SIZE_MAX. */
static size_t column_number(const char *column, const char *name)
{
    if (!mc_starts_with(column, name))
        return SIZE_MAX;
    struct mc_indices indices = mc_parse_indices(column + strlen(name));
    return indices.axes == 1 ? indices.index[0] : SIZE_MAX;
}

const char *mc_matrix_name(struct mc_arena *arena, const char *column)
{
    char *name = mc_strdup(arena, column);
    for (size_t length = 1; length < strlen(column); length++) {
        name[length] = '\0';
        if (column_number(column, name) <= 1)
            return name;
        name[length] = column[length];
    }
    return "";
}

static bool find_matrix(struct mc_arena *arena, struct mc_data_items list, const char *name,
                        struct mc_data_item *found)
{
    struct mc_data_items columns = {0};
    size_t first = SIZE_MAX;
    for (size_t i = 0; i < list.count; i++) {
        size_t number = column_number(list.items[i].array.name, name);
        columns.count += number != SIZE_MAX;
        first = mc_smaller(first, number);
    }
    if (first > 1)
        return false;
    *found = (struct mc_data_item){0};
    columns.items = MC_NEW(arena, struct mc_data_item, columns.count);
    for (size_t i = 0; i < list.count && !found->fault; i++) {
        const struct mc_data_item *item = &list.items[i];
        size_t number = column_number(item->array.name, name), place = number - first;
        if (number == SIZE_MAX)
            continue;
        if (place < columns.count && !columns.items[place].array.name)
            found->fault = (columns.items[place] = *item).fault;
        else
            found->fault = mc_sprintf(arena,
                                      "%s: the columns of '%s' must be numbered without gaps or "
                                      "repeats, but there is '%s'",
                                      list.path, name, item->array.name);
    }
    size_t rows = columns.items[0].array.size;
    if (!found->fault)
        found->array = (struct mc_array){.name = name,
                                         .axes = 2,
                                         .shape = {rows, columns.count},
                                         .size = rows * columns.count,
                                         .values = mc_join_columns(arena, columns)};
    return true;
}

bool mc_find_item(struct mc_arena *arena, struct mc_data_items list, const char *name,
                  struct mc_data_item *found)
{
    if (find_named(arena, list, name, strcmp, found))
        return true;
    return list.is_table && (find_matrix(arena, list, name, found) ||
                             find_named(arena, list, name, strcasecmp, found));
}
