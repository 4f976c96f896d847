#include "base/variable.h"

#include "base/size.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *mc_element_name(struct mc_arena *arena, const struct mc_variable *variable,
                            size_t element)
{
    char indices[MC_MAX_AXES * 21 + 1];
    size_t stride = variable->size, length = 0;
    for (size_t i = 0; i < variable->axes; i++) {
        stride /= variable->shape[i];
        length += (size_t)snprintf(indices + length, sizeof indices - length, "%c%zu",
                                   i ? ',' : '[', element / stride % variable->shape[i] + 1);
    }
    return length ? mc_sprintf(arena, "%s%s]", variable->name, indices) : variable->name;
}

const char **mc_column_names(struct mc_arena *arena, const struct mc_variable *variables,
                             size_t count)
{
    size_t columns = 0;
    for (size_t v = 0; v < count; v++)
        columns += variables[v].size;
    const char **names = MC_NEW(arena, const char *, columns), **next = names;
    for (size_t v = 0; v < count; v++)
        for (size_t i = 0; i < variables[v].size; i++)
            *next++ = mc_element_name(arena, &variables[v], i);
    return names;
}

bool mc_element_is_fixed(const struct mc_variable *variable, size_t element)
{
    size_t axes = variable->axes, row = element, column = 0;
    if (axes >= 2) {
        column = element % variable->shape[axes - 1];
        row = element / variable->shape[axes - 1] % variable->shape[axes - 2];
    }
    return variable->fixed &
           (MC_FIXED_ALL | (row + column == 0 ? MC_FIXED_FIRST : 0) |
            (column > row ? MC_FIXED_UPPER : 0) | (column == row ? MC_FIXED_DIAGONAL : 0));
}

struct mc_indices mc_parse_indices(const char *text)
{
    struct mc_indices found = {0};
    bool marked = *text && strchr("[._", *text), bracket = *text == '[';
    int separator = bracket ? ',' : *text;
    for (const char *at = text + marked; found.axes < MC_MAX_AXES && isdigit((unsigned char)*at);) {
        char *end;
        found.index[found.axes++] = mc_smaller(strtoull(at, &end, 10), MC_MAX_COLUMNS);
        found.padded |= *at == '0' && end > at + 1;
        if (strcmp(end, bracket ? "]" : "") == 0)
            return found;
        if (*end != separator)
            break;
        at = end + 1;
    }
    return (struct mc_indices){0};
}
