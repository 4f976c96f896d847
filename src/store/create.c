#include "store/create.h"

#include "base/io.h"
#include "base/size.h"
#include "base/space.h"
#include "base/text.h"
#include "hdf5/group_write.h"
#include "store/checksums.h"
#include "store/exact_group.h"
#include "store/pilot_group.h"
#include "store/schema.h"
#include "store/variable_groups.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { FIXED_OVERHEAD = 44000, ARRAY_OVERHEAD = 660, AXIS_OVERHEAD = 500, GROUP_OVERHEAD = 4000 };

/* A group in the making. Its arrays begin with all its first `leading` axes. */
struct builder {
    struct mc_arena *arena;
    struct mc_group group;
    struct mc_axis *axes;
    struct mc_stored_array *arrays;
    size_t leading;
};

enum mc_value_type mc_stat_value_type(enum mc_stat_type type)
{
    return type == MC_STAT_REAL      ? MC_VALUE_REAL
           : type == MC_STAT_INTEGER ? MC_VALUE_INT32
                                     : MC_VALUE_BOOL;
}

static size_t add_axis(struct builder *builder, struct mc_axis axis)
{
    size_t index = builder->group.axis_count++;
    builder->group.axes = builder->axes =
        mc_grow(builder->arena, builder->axes, index, sizeof axis);
    builder->axes[index] = axis;
    return index;
}

static void add_leading_axis(struct builder *builder, struct mc_axis axis)
{
    builder->leading = add_axis(builder, axis) + 1;
}

static void add_chain_axes(struct builder *builder, const struct mc_run_shape *shape)
{
    if (shape->step_sizes)
        add_leading_axis(
            builder, (struct mc_axis){"step_size", shape->steps, MC_VALUE_REAL, shape->step_sizes});
    add_leading_axis(builder, mc_counted_axis(builder->arena, "chain", shape->chains,
                                              (int64_t)shape->first_chain));
}

static struct mc_stored_array *add_array(struct builder *builder, const char *name,
                                         enum mc_value_type type, uint64_t *offset)
{
    size_t index = builder->group.array_count++;
    builder->group.arrays = builder->arrays =
        mc_grow(builder->arena, builder->arrays, index, sizeof *builder->arrays);
    struct mc_stored_array *array = &builder->arrays[index];
    *array = (struct mc_stored_array){.name = name, .type = type};
    array->offset = offset;
    for (; array->axes < builder->leading; array->axes++)
        array->axis[array->axes] = array->axes;
    return array;
}

/* Variables from another tool's file may share a dimension. */
static size_t find_or_add_axis(struct builder *builder, const struct mc_stored_array *array,
                               const struct mc_axis *axis)
{
    bool own = mc_starts_with(axis->name, array->name) && strstr(axis->name, "_dim_");
    for (size_t i = builder->leading; !own && i < builder->group.axis_count; i++)
        if (builder->axes[i].name == axis->name && builder->axes[i].length == axis->length)
            return i;
    return add_axis(builder, *axis);
}

static struct mc_stored_array *add_variable(struct builder *builder,
                                            const struct mc_new_file *contents, size_t index,
                                            uint64_t *offset)
{
    const struct mc_variable *variable = &contents->header->shape.variables[index];
    const struct mc_axis *axes =
        contents->axes ? contents->axes[index] : mc_counted_axes(builder->arena, variable, 1);
    struct mc_stored_array *array = add_array(builder, variable->name, MC_VALUE_REAL, offset);
    for (size_t i = 0; i < variable->axes; i++)
        array->axis[array->axes++] = find_or_add_axis(builder, array, &axes[i]);
    return array;
}

/* Those that belong in mc_variable_groups[group]. The first stays in /posterior in any case, since
 * that group tells readers the shape of the run. */
static void add_variables(struct builder *builder, const struct mc_new_file *contents, size_t group,
                          uint64_t *offsets)
{
    const struct mc_run_shape *shape = &contents->header->shape;
    uint32_t generated = 0;
    for (size_t v = 0; v < shape->variable_count; v++) {
        const struct mc_variable *variable = &shape->variables[v];
        generated += variable->generated;
        if ((v ? mc_group_of(variable) : 0) != group)
            continue;
        struct mc_stored_array *array = add_variable(builder, contents, v, &offsets[v]);
        array->derived = variable->derived;
        array->generated = variable->generated ? generated : 0;
        array->bounds = variable->bounds;
        array->ordered = variable->ordered;
        array->integer = variable->integer;
        array->periodic = variable->periodic;
        array->counted_by = variable->count;
        array->fixed = variable->fixed;
        array->missing = &contents->missing;
    }
}

static void add_stats(struct builder *builder, const struct mc_new_file *contents,
                      uint64_t *offsets)
{
    const struct mc_run_shape *shape = &contents->header->shape;
    for (size_t s = 0; s < shape->draw_stat_count; s++) {
        const struct mc_draw_stat *stat = &shape->draw_stats[s];
        struct mc_stored_array *array =
            add_array(builder, stat->name, mc_stat_value_type(stat->type), &offsets[s]);
        array->missing = stat->type == MC_STAT_REAL ? &contents->missing : NULL;
    }
}

static void write_group(hid_t file, const struct mc_group *group)
{
    if (group->array_count == 0)
        return;
    MC_SCOPED_ARENA(arena);
    mc_group_link(file, mc_group_write(&arena, file, group), group->name);
}

static void write_draw_groups(hid_t file, const struct mc_new_file *contents, const char *prefix,
                              size_t draws, uint64_t *offsets)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run_shape *shape = &contents->header->shape;
    for (size_t group = 0; group <= MC_VARIABLE_GROUPS; group++) {
        bool stats = group == MC_VARIABLE_GROUPS;
        struct builder builder = {.arena = &arena};
        builder.group.name =
            mc_sprintf(&arena, "%s%s", prefix, stats ? "sample_stats" : mc_variable_groups[group]);
        add_chain_axes(&builder, shape);
        add_leading_axis(&builder, (struct mc_axis){.name = "draw", .length = draws});
        if (stats)
            add_stats(&builder, contents, offsets + shape->variable_count);
        else
            add_variables(&builder, contents, group, offsets);
        write_group(file, &builder.group);
    }
}

/* Under the names of their replicates, which is how ArviZ pairs them. */
static void write_observed(hid_t file, const struct mc_new_file *contents)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run_shape *shape = &contents->header->shape;
    struct builder builder = {.arena = &arena, .group.name = "observed_data"};
    for (size_t v = 0; v < shape->variable_count; v++)
        if (shape->variables[v].observed)
            add_variable(&builder, contents, v, NULL)->values = shape->variables[v].observed;
    write_group(file, &builder.group);
}

static void write_chain_stats(hid_t file, const struct mc_new_file *contents,
                              struct mc_run_offsets *offsets)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run_shape *shape = &contents->header->shape;
    struct builder builder = {.arena = &arena, .group.name = "chain_stats"};
    add_chain_axes(&builder, shape);
    add_array(&builder, "draws_done", MC_VALUE_INTEGER, &offsets->draws_done);
    if (contents->seeds) {
        add_array(&builder, "seed", MC_VALUE_UNSIGNED, NULL)->values = contents->seeds;
        add_array(&builder, "chain_number", MC_VALUE_INTEGER, NULL)->values =
            contents->chain_numbers;
    }
    for (size_t s = 0; s < shape->chain_stat_count; s++) {
        const struct mc_chain_stat *stat = &shape->chain_stats[s];
        struct mc_stored_array *array =
            add_array(&builder, stat->name, MC_VALUE_REAL, &offsets->chain_stats[s]);
        struct mc_variable list = {.name = stat->name, .axes = 1, .shape = {stat->length}};
        if (stat->length > 0)
            array->axis[array->axes++] = add_axis(&builder, *mc_counted_axes(&arena, &list, 1));
    }
    write_group(file, &builder.group);
}

/* Two slots for each chain, which checkpoints write in turn. */
static void write_slots(hid_t file, const struct mc_run_shape *shape, const char *group,
                        const char *name, struct mc_axis words, uint64_t *offset)
{
    MC_SCOPED_ARENA(arena);
    struct builder builder = {.arena = &arena, .group.name = group};
    add_leading_axis(&builder, mc_counted_axis(&arena, "slot", 2, 0));
    add_chain_axes(&builder, shape);
    add_leading_axis(&builder, words);
    add_array(&builder, name, MC_VALUE_UNSIGNED, offset);
    write_group(file, &builder.group);
}

static void write_root_attributes(hid_t file, const struct mc_run_header *header)
{
    mc_h5_set(file, "format_version", MC_VALUE_INT32, &(int32_t){MC_FORMAT_VERSION});
    mc_h5_set(file, "mcsweep_version", MC_VALUE_TEXT, &(const char *){MC_VERSION});
    for (size_t i = 0; i < header->attribute_count; i++)
        if (H5Aexists(file, header->attributes[i].name) == 0)
            mc_h5_set_attribute(file, &header->attributes[i]);
}

static void write_all(struct mc_arena *arena, hid_t file, const struct mc_new_file *contents,
                      struct mc_run_offsets *offsets)
{
    const struct mc_run_shape *shape = &contents->header->shape;
    size_t arrays = shape->variable_count + shape->draw_stat_count;
    *offsets = (struct mc_run_offsets){
        .draws = MC_NEW(arena, uint64_t, arrays),
        .warmup_draws = MC_NEW(arena, uint64_t, arrays),
        .chain_stats = MC_NEW(arena, uint64_t, shape->chain_stat_count),
    };
    write_root_attributes(file, contents->header);
    write_draw_groups(file, contents, "", shape->draws, offsets->draws);
    if (shape->warmup_draws > 0)
        write_draw_groups(file, contents, "warmup_", shape->warmup_draws, offsets->warmup_draws);
    write_observed(file, contents);
    write_chain_stats(file, contents, offsets);
    if (contents->exact) {
        struct mc_group exact = mc_exact_group(arena, contents->exact, shape, contents->axes);
        write_group(file, &exact);
    }
    if (contents->header->pilot) {
        struct mc_group pilot = mc_pilot_group(arena, contents->header->pilot);
        write_group(file, &pilot);
    }
    struct mc_checksum_names names = mc_checksum_names_of(arena, shape);
    write_slots(file, shape, "checksums", "sums",
                (struct mc_axis){"array", names.count, MC_VALUE_TEXT, names.names},
                &offsets->checksums);
    if (shape->record_words > 0)
        write_slots(file, shape, "checkpoint", "records",
                    (struct mc_axis){.name = "word", .length = shape->record_words},
                    &offsets->records);
}

size_t mc_run_file_bytes(const struct mc_run_shape *shape, const struct mc_exact *exact)
{
    size_t draw = 0,
           chain = mc_plus(8, mc_times(mc_plus(shape->record_words, mc_checksum_words(shape)), 16));
    size_t labels = mc_times(mc_plus(shape->chains, shape->steps), 8);
    size_t metadata = mc_times(shape->variable_count + shape->draw_stat_count, ARRAY_OVERHEAD);
    for (size_t v = 0; v < shape->variable_count; v++) {
        draw = mc_plus(draw, mc_times(shape->variables[v].size, 8));
        if (mc_group_of(&shape->variables[v])) /* a group of its own, and the data */
            metadata =
                mc_plus(metadata, mc_plus(labels + GROUP_OVERHEAD, shape->variables[v].size * 16));
        for (size_t i = 0; i < shape->variables[v].axes; i++)
            metadata = mc_plus(metadata,
                               mc_plus(AXIS_OVERHEAD, mc_times(shape->variables[v].shape[i], 8)));
    }
    for (size_t s = 0; s < shape->draw_stat_count; s++)
        draw = mc_plus(draw, mc_stat_bytes(shape->draw_stats[s].type));
    for (size_t s = 0; s < shape->chain_stat_count; s++)
        chain = mc_plus(chain, mc_times(mc_larger(shape->chain_stats[s].length, 1), 8));
    chain = mc_plus(chain, mc_times(draw, mc_plus(shape->draws, shape->warmup_draws)));
    size_t copies = shape->warmup_draws ? 2 : 1;
    metadata = mc_plus(mc_times(metadata, copies), mc_times(labels, 2 * copies + 3));
    metadata = mc_plus(metadata, exact ? mc_exact_bytes(exact, shape) : 0);
    return mc_plus(mc_times(mc_times(shape->steps, shape->chains), chain),
                   mc_plus(metadata, FIXED_OVERHEAD));
}

int mc_create_file(struct mc_arena *arena, const char *path, const struct mc_new_file *contents,
                   struct mc_run_offsets *offsets, struct mc_error *err)
{
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    MC_TRY(mc_h5_create(path, mc_run_file_bytes(&contents->header->shape, contents->exact), &file,
                        err));
    MC_SCOPED_FD(fd) = fcntl(mc_h5_descriptor(file), F_DUPFD_CLOEXEC, 0);
    write_all(arena, file, contents, offsets);
    mc_h5_close(&file);
    MC_TRY(mc_h5_check_write(path, err));
    MC_TRY(mc_space_reserve(fd, path, 0, (size_t)lseek(fd, 0, SEEK_END), err));
    return mc_space_sync(fd, path, err);
}
