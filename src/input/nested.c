#include "input/nested.h"

#include "base/size.h"
#include "base/variable.h"

#include <math.h>
#include <string.h>

struct walk {
    struct mc_arena *arena;
    const struct mc_nesting *nesting;
    const struct mc_array *array;
    double *values; /* NULL on the first walk, which proves the shape before memory is taken */
    size_t done;
};

const char *mc_cell_name(struct mc_arena *arena, const struct mc_array *array, size_t index)
{
    struct mc_variable variable = {.name = array->name, .axes = array->axes, .size = array->size};
    memcpy(variable.shape, array->shape, sizeof variable.shape);
    return mc_element_name(arena, &variable, index);
}

static int visit(struct walk *walk, const void *node, size_t axis, struct mc_error *err)
{
    const struct mc_array *array = walk->array;
    size_t length = 0;
    bool list = walk->nesting->is_list(node, &length);
    if (list != (axis < array->axes) || (list && length != array->shape[axis]))
        return mc_fail(err, MC_BAD_INPUT, "the rows of %s differ in length", array->name);
    for (size_t i = 0; list && i < length; i++)
        MC_TRY(visit(walk, walk->nesting->element(node, i), axis + 1, err));
    if (list || !walk->values)
        return MC_OK;
    double *value = &walk->values[walk->done];
    if (!walk->nesting->is_number(node, value) || (isnan(*value) && !walk->nesting->keeps_nan))
        return mc_fail(err, MC_BAD_INPUT, "%s is not a number",
                       mc_cell_name(walk->arena, array, walk->done));
    walk->done++;
    return MC_OK;
}

int mc_flatten(struct mc_arena *arena, const struct mc_nesting *nesting, const void *root,
               struct mc_array *array, struct mc_error *err)
{
    *array = (struct mc_array){.name = array->name, .size = 1};
    size_t length;
    for (const void *node = root; node && nesting->is_list(node, &length);
         node = length ? nesting->element(node, 0) : NULL) {
        if (array->axes == MC_MAX_AXES)
            return mc_fail(err, MC_BAD_INPUT, "%s has more than the limit of %d axes", array->name,
                           MC_MAX_AXES);
        array->shape[array->axes++] = length;
        array->size = mc_times(array->size, length);
    }
    struct walk walk = {.arena = arena, .nesting = nesting, .array = array};
    MC_TRY(visit(&walk, root, 0, err));
    array->values = walk.values = mc_buffer(arena, array->size, sizeof(double));
    return visit(&walk, root, 0, err);
}
