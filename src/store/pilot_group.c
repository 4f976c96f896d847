#include "store/pilot_group.h"

#include "base/size.h"

#include <string.h>

enum { COORDINATE, ENTRY, MODE, DRAW, AXIS_COUNT };
static const char *const axis_names[] = {"coordinate", "entry", "mode", "draw"};

struct mc_group mc_pilot_group(struct mc_arena *arena, const struct mc_pilot *pilot)
{
    struct mc_pilot_shape shape = pilot->shape;
    size_t lengths[] = {shape.dim, mc_pilot_factor_size(shape), shape.modes, shape.draws};
    struct mc_axis *axes = MC_NEW(arena, struct mc_axis, AXIS_COUNT);
    for (size_t i = 0; i < AXIS_COUNT; i++)
        axes[i] = (struct mc_axis){.name = axis_names[i], .length = lengths[i]};
    const struct mc_stored_array arrays[] = {
        {"cholesky", MC_VALUE_REAL, 1, {ENTRY}, .values = pilot->factor},
        {"mode_weight", MC_VALUE_REAL, 1, {MODE}, .values = pilot->mode_weight},
        {"mode_mean", MC_VALUE_REAL, 2, {MODE, COORDINATE}, .values = pilot->mode_mean},
        {"mode_cholesky", MC_VALUE_REAL, 2, {MODE, ENTRY}, .values = pilot->mode_factor},
        {"draws", MC_VALUE_REAL, 2, {DRAW, COORDINATE}, .values = pilot->draws}};
    /* What is empty comes last, and is left out. */
    size_t empty_axes = !shape.draws + !shape.modes;
    return (struct mc_group){.name = "pilot",
                             .axis_count = AXIS_COUNT - empty_axes,
                             .axes = axes,
                             .array_count = shape.modes ? MC_COUNT(arrays) - empty_axes : 1,
                             .arrays = mc_copy(arena, arrays, 1, sizeof arrays)};
}

static size_t length_of(const struct mc_group *group, int axis)
{
    const struct mc_axis *found = mc_group_axis(group, axis_names[axis]);
    return found ? found->length : 0;
}

const struct mc_pilot *mc_read_pilot(struct mc_arena *arena, const char *path, size_t dim)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_group stored;
    struct mc_error ignored;
    if (mc_tables_read(&scratch, path, "pilot", &stored, &ignored) != MC_OK || stored.damaged)
        return NULL;
    struct mc_pilot_shape shape = {dim, length_of(&stored, MODE), length_of(&stored, DRAW),
                                   .dense = length_of(&stored, ENTRY) > dim};
    if (length_of(&stored, ENTRY) != mc_pilot_factor_size(shape) ||
        shape.modes > MC_MOST_PILOT_MODES || (shape.draws && !shape.modes) ||
        (shape.draws &&
         !mc_group_values(&stored, "draws", MC_VALUE_REAL, mc_times(shape.draws, dim))))
        return NULL;
    struct mc_pilot *pilot = mc_pilot_new(arena, shape);
    struct mc_group wanted = mc_pilot_group(&scratch, pilot);
    for (size_t i = 0; i < wanted.array_count; i++) {
        const struct mc_stored_array *array = &wanted.arrays[i];
        size_t count = 1;
        for (size_t k = 0; k < array->axes; k++)
            count *= wanted.axes[array->axis[k]].length;
        const double *values = mc_group_values(&stored, array->name, MC_VALUE_REAL, count);
        if (!values)
            return NULL;
        memcpy((void *)array->values, values, count * sizeof *values);
    }
    return pilot;
}
