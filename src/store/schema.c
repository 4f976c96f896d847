#include "store/schema.h"

#include "base/size.h"
#include "base/text.h"
#include "input/span.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

struct mc_axis mc_counted_axis(struct mc_arena *arena, const char *name, size_t length,
                               int64_t first)
{
    int64_t *labels = MC_NEW(arena, int64_t, length);
    for (size_t i = 0; i < length; i++)
        labels[i] = first + (int64_t)i;
    return (struct mc_axis){name, length, MC_VALUE_INTEGER, labels};
}

const struct mc_axis *mc_counted_axes(struct mc_arena *arena, const struct mc_variable *variable,
                                      int64_t first)
{
    struct mc_axis *axes = variable->axes ? MC_NEW(arena, struct mc_axis, variable->axes) : NULL;
    for (size_t i = 0; i < variable->axes; i++)
        axes[i] = mc_counted_axis(arena, mc_sprintf(arena, "%s_dim_%zu", variable->name, i),
                                  variable->shape[i], first);
    return axes;
}

double mc_axis_number(const struct mc_axis *axis, size_t index)
{
    if (!axis->labels || axis->type == MC_VALUE_TEXT || axis->type == MC_VALUE_BOOL)
        return NAN;
    if (axis->type == MC_VALUE_REAL)
        return ((const double *)axis->labels)[index];
    return axis->type == MC_VALUE_INT32 ? ((const int32_t *)axis->labels)[index]
                                        : (double)((const int64_t *)axis->labels)[index];
}

static const char *axis_label(struct mc_arena *arena, const struct mc_axis *axis, size_t index)
{
    if (!axis->labels)
        return mc_sprintf(arena, "%zu", index);
    switch (axis->type) {
    case MC_VALUE_TEXT:
        return ((const char *const *)axis->labels)[index];
    case MC_VALUE_REAL:
        return mc_strdup(arena, mc_text_of_number(((const double *)axis->labels)[index]).text);
    case MC_VALUE_BOOL:
        return ((const int8_t *)axis->labels)[index] ? "True" : "False";
    case MC_VALUE_INT32:
        return mc_sprintf(arena, "%" PRId32, ((const int32_t *)axis->labels)[index]);
    default:
        return mc_sprintf(arena, "%" PRId64, ((const int64_t *)axis->labels)[index]);
    }
}

static void add_variable(struct mc_arena *arena, struct mc_schema *schema,
                         const struct mc_variable *variable, const struct mc_axis *axes)
{
    size_t index = schema->variable_count++;
    schema->variables = mc_grow(arena, schema->variables, index, sizeof *variable);
    schema->variables[index] = *variable;
    schema->axes = mc_grow(arena, schema->axes, index, sizeof(const struct mc_axis *));
    schema->axes[index] = axes;
}

static void add_column(struct mc_arena *arena, struct mc_schema *schema, const char *name)
{
    schema->names = mc_grow(arena, schema->names, schema->columns, sizeof name);
    schema->names[schema->columns++] = name;
}

static const char *element_name(struct mc_arena *arena, const struct mc_variable *variable,
                                const struct mc_axis *axes, size_t element)
{
    MC_SCOPED_ARENA(scratch);
    const char *rest = "]";
    for (size_t i = variable->axes; i-- > 0; element /= variable->shape[i])
        rest = mc_sprintf(&scratch, "%c%s%s", i ? ',' : '[',
                          axis_label(&scratch, &axes[i], element % variable->shape[i]), rest);
    return mc_sprintf(arena, "%s%s", variable->name, rest);
}

void mc_schema_add(struct mc_arena *arena, struct mc_schema *schema,
                   const struct mc_variable *variable, const struct mc_axis *axes)
{
    add_variable(arena, schema, variable, axes);
    for (size_t i = 0; i < variable->size; i++)
        add_column(arena, schema,
                   variable->axes ? element_name(arena, variable, axes, i) : variable->name);
}

/* Without axes unless the name ends in plain indices between brackets. */
static struct mc_indices parse_element(const char *name)
{
    struct mc_indices indices = mc_parse_indices(name + strcspn(name, "["));
    return *name == '[' || indices.padded ? (struct mc_indices){0} : indices;
}

/* Takes the leading names that are elements of one array, and says what its indices count from. */
static size_t measure_array(const char *const *names, size_t count, struct mc_variable *array,
                            size_t *base)
{
    struct mc_indices first = parse_element(names[0]);
    size_t highest[MC_MAX_AXES] = {0}, taken = 0, stem = strcspn(names[0], "[");
    *base = 1;
    for (; taken < count && strncmp(names[taken], names[0], stem + 1) == 0; taken++) {
        struct mc_indices element = parse_element(names[taken]);
        if (element.axes == 0 || element.axes != first.axes)
            break;
        for (size_t i = 0; i < element.axes; i++) {
            highest[i] = mc_larger(highest[i], element.index[i]);
            *base = mc_smaller(*base, element.index[i]);
        }
    }
    *array = (struct mc_variable){.axes = first.axes, .size = 1};
    for (size_t i = 0; i < array->axes; i++) {
        array->shape[i] = highest[i] + 1 - *base;
        array->size = mc_times(array->size, array->shape[i]);
    }
    return mc_larger(taken, 1);
}

size_t *mc_schema_from_names(struct mc_arena *arena, const char *const *names, size_t count,
                             struct mc_schema *schema)
{
    size_t *origin = MC_NEW(arena, size_t, count);
    *schema = (struct mc_schema){0};
    while (schema->columns < count) {
        size_t start = schema->columns, base;
        struct mc_variable array;
        size_t taken = measure_array(names + start, count - start, &array, &base);
        bool whole = array.axes > 0 && array.size == taken;
        for (size_t column = start; column < start + taken; column++) {
            struct mc_indices element = parse_element(names[column]);
            size_t place = whole ? 0 : column - start;
            for (size_t i = 0; whole && i < array.axes; i++)
                place = place * array.shape[i] + element.index[i] - base;
            origin[start + place] = column;
            if (!whole)
                add_variable(arena, schema, &(struct mc_variable){.name = names[column], .size = 1},
                             NULL);
        }
        if (whole) {
            array.name = mc_sprintf(arena, "%.*s", (int)strcspn(names[start], "["), names[start]);
            add_variable(arena, schema, &array, mc_counted_axes(arena, &array, (int64_t)base));
        }
        for (size_t column = start; column < start + taken; column++)
            add_column(arena, schema, names[origin[column]]);
    }
    return origin;
}

/* An array's name matches its elements, a final * any ending, and a blank after a comma nothing. */
static bool matches(const char *pattern, const char *name)
{
    while (*pattern && *pattern == *name) {
        bool comma = *name == ',';
        pattern += 1 + (comma && pattern[1] == ' ');
        name += 1 + (comma && name[1] == ' ');
    }
    return *pattern ? strcmp(pattern, "*") == 0 : !*name || *name == '[';
}

static bool wanted(const struct mc_filter *filter, const char *name)
{
    bool any = filter->count == 0;
    for (size_t i = 0; i < filter->count; i++)
        if (matches(filter->patterns[i], name))
            any = filter->matched[i] = true;
    return any;
}

size_t *mc_schema_select(struct mc_arena *arena, struct mc_schema *schema,
                         const struct mc_filter *filter)
{
    size_t *kept = MC_NEW(arena, size_t, schema->columns), column = 0;
    struct mc_schema selected = {0};
    for (size_t v = 0; v < schema->variable_count; v++) {
        const struct mc_variable *variable = &schema->variables[v];
        size_t first = selected.columns;
        for (size_t end = column + variable->size; column < end; column++)
            if (wanted(filter, schema->names[column])) {
                kept[selected.columns] = column;
                add_column(arena, &selected, schema->names[column]);
            }
        if (!variable->generated)
            selected.omitted += variable->size - (selected.columns - first);
        if (variable->size > 0 && selected.columns - first == variable->size) {
            add_variable(arena, &selected, variable, schema->axes[v]);
            continue;
        }
        for (size_t i = first; i < selected.columns; i++)
            add_variable(
                arena, &selected,
                &(struct mc_variable){
                    .name = selected.names[i],
                    .size = 1,
                    .derived = variable->derived,
                    .bounds = variable->bounds,
                    .integer = variable->integer,
                    .periodic = variable->periodic,
                    .count = variable->count,
                    .generated = variable->generated,
                    .fixed = MC_FIXED_ALL *
                             mc_element_is_fixed(variable, kept[i] + variable->size - column)},
                NULL);
    }
    *schema = selected;
    return kept;
}
