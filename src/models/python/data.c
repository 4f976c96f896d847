#include "models/python/data.h"

#include "models/python/json.h"

static void add_field(struct mc_python_data *data, const char *text)
{
    do {
        data->list = mc_grow(data->arena, data->list, data->list_size, 1);
        data->list[data->list_size++] = *text;
    } while (*text++);
}

static void add_item(struct mc_python_data *data, const char *name)
{
    if (!mc_data_has(data->source, name))
        return;
    MC_SCOPED_ARENA(arena);
    struct mc_array array = {0};
    struct mc_error fault;
    int status = mc_data_get_with_nan(data->source, name, MC_ANY_AXES, NULL, &array, &fault);
    const char *shape = "";
    for (size_t i = 0; i < array.axes; i++)
        shape = mc_sprintf(&arena, "%s %zu", shape, array.shape[i]);
    add_field(data, name);
    add_field(data, shape);
    add_field(data, status == MC_OK ? "" : fault.message);
    data->items = mc_grow(data->arena, data->items, data->count, sizeof array);
    data->items[data->count++] = array;
}

/* `wanted` is an array of names, or null for all. */
static void make_list(struct mc_python_data *data, const json_t *wanted)
{
    size_t count = 0;
    const char **all = json_is_null(wanted) ? mc_data_names(data->source, &count) : NULL;
    for (size_t i = 0; i < count; i++)
        add_item(data, all[i]);
    for (size_t i = 0; i < json_array_size(wanted); i++)
        add_item(data, json_string_value(json_array_get(wanted, i)));
    data->source = NULL;
}

int mc_python_serve_data(struct mc_python_data *data, struct mc_python_process *process,
                         struct mc_error *err)
{
    struct mc_python_bytes none = {0};
    MC_TRY(mc_python_exchange(process, MC_PYTHON_RESULT, none, none, err));
    while (process->asked) {
        json_auto_t *question = mc_python_json(process);
        if (data->source)
            make_list(data, json_object_get(question, "list"));
        struct mc_python_bytes answer = {data->list, data->list_size};
        const json_t *item = json_object_get(question, "item");
        size_t index = (size_t)json_integer_value(item);
        if (item && index < data->count)
            answer = (struct mc_python_bytes){data->items[index].values,
                                              data->items[index].size * sizeof(double)};
        MC_TRY(mc_python_exchange(process, MC_PYTHON_RESULT, answer, none, err));
    }
    return MC_OK;
}
