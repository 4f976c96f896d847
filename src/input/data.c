#include "input/data.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "input/file.h"
#include "input/item.h"
#include "input/nested.h"

#include <limits.h>
#include <math.h>

enum { MAX_LISTED = 20 };

struct mc_data {
    struct mc_arena *arena;
    const char *path;
    struct mc_data_items set, file;
    const char **asked; /* every name that the model looked for */
    size_t asked_count;
    struct mc_array *read;
    size_t read_count;
    bool file_was_read;
};

static int read_file(struct mc_data *data, struct mc_error *err)
{
    struct mc_span text;
    MC_TRY(mc_read_text(data->arena, data->path, "data file", MC_MAX_DATA_BYTES, &text, err));
    if (*mc_span_trim(text).start == '{' || mc_ends_with(data->path, ".json"))
        return mc_items_from_json(data->arena, data->path, text, &data->file, err);
    return mc_items_from_csv(data->arena, data->path, text, true, &data->file, err);
}

int mc_data_open(struct mc_arena *arena, const char *path, const struct mc_array *set,
                 size_t set_count, struct mc_data **data, struct mc_error *err)
{
    struct mc_data_item *items = MC_NEW(arena, struct mc_data_item, set_count);
    for (size_t i = 0; i < set_count; i++)
        items[i].array = set[i];
    *data = MC_NEW(arena, struct mc_data, 1);
    **data =
        (struct mc_data){.arena = arena, .path = path, .set = {items, set_count, .path = "set"}};
    return path ? read_file(*data, err) : MC_OK;
}

/* The list that has the item, or NULL. */
static const struct mc_data_items *find(const struct mc_data *data, const char *name,
                                        struct mc_data_item *found)
{
    if (mc_find_item(data->arena, data->set, name, found))
        return &data->set;
    return mc_find_item(data->arena, data->file, name, found) ? &data->file : NULL;
}

/* Returns a copy of the name that lasts. */
static const char *record_asking(struct mc_data *data, const char *name)
{
    for (size_t i = 0; i < data->asked_count; i++)
        if (strcmp(data->asked[i], name) == 0)
            return data->asked[i];
    data->asked = mc_grow(data->arena, data->asked, data->asked_count, sizeof *data->asked);
    return data->asked[data->asked_count++] = mc_strdup(data->arena, name);
}

bool mc_data_has(struct mc_data *data, const char *name)
{
    struct mc_data_item item;
    return find(data, record_asking(data, name), &item) != NULL;
}

static void add_name(struct mc_data *data, const char *name, const char **names, size_t *count)
{
    for (size_t i = 0; i < *count; i++)
        if (strcmp(names[i], name) == 0)
            return;
    if (*name && mc_data_has(data, name))
        names[(*count)++] = name;
}

const char **mc_data_names(struct mc_data *data, size_t *count)
{
    const char **names = MC_NEW(data->arena, const char *, data->set.count + 2 * data->file.count);
    *count = 0;
    for (size_t i = 0; i < data->set.count; i++)
        add_name(data, data->set.items[i].array.name, names, count);
    for (size_t i = 0; i < data->file.count; i++)
        add_name(data, data->file.items[i].array.name, names, count);
    for (size_t i = 0; data->file.is_table && i < data->file.count; i++)
        add_name(data, mc_matrix_name(data->arena, data->file.items[i].array.name), names, count);
    return names;
}

static const char *list_names(struct mc_arena *arena, const char *const *names, size_t count)
{
    const char *text = count ? names[0] : "nothing";
    for (size_t i = 1; i < mc_smaller(count, MAX_LISTED); i++)
        text = mc_sprintf(arena, "%s, %s", text, names[i]);
    return count > MAX_LISTED ? mc_sprintf(arena, "%s and %zu more", text, count - MAX_LISTED)
                              : text;
}

static const char *list_file(const struct mc_data *data)
{
    const char **names = MC_NEW(data->arena, const char *, data->file.count);
    size_t count = 0;
    for (size_t i = 0; i < data->file.count; i++)
        if (*data->file.items[i].array.name)
            names[count++] = data->file.items[i].array.name;
    const char *text = list_names(data->arena, names, count);
    if (data->file.header_line > 1)
        return mc_sprintf(data->arena, "%s (in line %zu)", text, data->file.header_line);
    return text;
}

static const char *describe_shape(struct mc_arena *arena, size_t axes, const size_t *shape)
{
    const char *lengths = "";
    bool known = false;
    for (size_t i = 0; shape && i < axes; i++) {
        known |= shape[i] != MC_ANY_LENGTH;
        lengths =
            mc_sprintf(arena, "%s%s%s", lengths, i ? " x " : " of ",
                       shape[i] == MC_ANY_LENGTH ? "any" : mc_sprintf(arena, "%zu", shape[i]));
    }
    static const char *const kinds[] = {"a single number", "a vector", "a matrix"};
    return mc_sprintf(arena, "%s%s",
                      axes < MC_COUNT(kinds) ? kinds[axes]
                                             : mc_sprintf(arena, "an array with %zu axes", axes),
                      known ? lengths : "");
}

static bool reshape(struct mc_array *array, size_t axes, const size_t *shape)
{
    /* JSON cannot show the lengths that follow a zero. */
    while (shape && array->size == 0 && array->axes < mc_smaller(axes, MC_MAX_AXES) &&
           shape[array->axes] != MC_ANY_LENGTH) {
        array->shape[array->axes] = shape[array->axes];
        array->axes++;
    }
    while (array->axes > axes && array->shape[array->axes - 1] == 1)
        array->axes--;
    while (array->axes < mc_smaller(axes, MC_MAX_AXES))
        array->shape[array->axes++] = 1;
    for (size_t i = 0; shape && i < mc_smaller(axes, MC_MAX_AXES); i++)
        if (shape[i] != MC_ANY_LENGTH && shape[i] != array->shape[i])
            return false;
    return array->axes == axes;
}

static bool was_read(const struct mc_data *data, const char *name)
{
    for (size_t i = 0; i < data->read_count; i++)
        if (strcmp(data->read[i].name, name) == 0)
            return true;
    return false;
}

int mc_data_get_with_nan(struct mc_data *data, const char *name, size_t axes, const size_t *shape,
                         struct mc_array *array, struct mc_error *err)
{
    struct mc_data_item item;
    name = record_asking(data, name);
    const struct mc_data_items *source = find(data, name, &item);
    if (!source) {
        if (data->path)
            return mc_fail(err, MC_BAD_INPUT, "the model needs the data item '%s', but %s has %s",
                           name, data->path, list_file(data));
        return mc_fail(err, MC_BAD_INPUT,
                       "the model needs the data item '%s'; give --data FILE or --set %s=VALUE",
                       name, name);
    }
    if (item.fault)
        return mc_fail(err, MC_BAD_INPUT, "%s", item.fault);
    *array = item.array;
    array->name = name;
    if (axes != MC_ANY_AXES && !reshape(array, axes, shape))
        return mc_fail(err, MC_BAD_INPUT, "'%s' in %s is %s, but the model needs %s", name,
                       source->path, describe_shape(data->arena, item.array.axes, item.array.shape),
                       describe_shape(data->arena, axes, shape));
    if (!was_read(data, name)) {
        if (strcmp(item.array.name, name) != 0)
            mc_note("the column '%s' of %s is read as '%s'", item.array.name, source->path, name);
        data->file_was_read |= source == &data->file;
        data->read = mc_grow(data->arena, data->read, data->read_count, sizeof *data->read);
        data->read[data->read_count++] = *array;
    }
    return MC_OK;
}

int mc_data_get(struct mc_data *data, const char *name, size_t axes, const size_t *shape,
                struct mc_array *array, struct mc_error *err)
{
    MC_TRY(mc_data_get_with_nan(data, name, axes, shape, array, err));
    for (size_t i = 0; i < array->size; i++)
        if (isnan(array->values[i]))
            return mc_fail(err, MC_BAD_INPUT, "%s: %s is not a number", data->path,
                           mc_cell_name(data->arena, array, i));
    return MC_OK;
}

int mc_data_get_integers(struct mc_data *data, const char *name, size_t axes, const size_t *shape,
                         struct mc_array *array, struct mc_error *err)
{
    MC_TRY(mc_data_get(data, name, axes, shape, array, err));
    for (size_t i = 0; i < array->size; i++) {
        double value = array->values[i];
        struct mc_data_item item;
        if (value != floor(value) || fabs(value) > INT_MAX)
            return mc_fail(err, MC_BAD_INPUT,
                           "%s in %s is %s, but the model needs a whole number of at most %d",
                           mc_cell_name(data->arena, array, i), find(data, name, &item)->path,
                           mc_text_of_number(value).text, INT_MAX);
    }
    return MC_OK;
}

int mc_data_check_used(const struct mc_data *data, const char *model, struct mc_error *err)
{
    const char *asked = list_names(data->arena, data->asked, data->asked_count);
    for (size_t i = 0; i < data->set.count; i++)
        if (!was_read(data, data->set.items[i].array.name))
            return mc_fail(err, MC_BAD_INPUT,
                           "set gives '%s', which the model %s does not read; it takes %s",
                           data->set.items[i].array.name, model, asked);
    bool hidden = false;
    for (size_t i = 0; i < data->set.count; i++) {
        struct mc_data_item item;
        hidden |= mc_find_item(data->arena, data->file, data->set.items[i].array.name, &item);
    }
    if (data->file.count && !data->file_was_read && !hidden)
        return mc_fail(err, MC_BAD_INPUT,
                       "the model %s reads nothing from %s: it takes %s, and the file has %s",
                       model, data->path, asked, list_file(data));
    return MC_OK;
}

uint64_t mc_data_hash(const struct mc_data *data)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < data->read_count; i++) {
        const struct mc_array *array = &data->read[i];
        hash = mc_hash_text(hash, array->name);
        hash = mc_hash(hash, array->shape, array->axes * sizeof *array->shape);
        hash = mc_hash(hash, array->values, array->size * sizeof *array->values);
    }
    return hash;
}
