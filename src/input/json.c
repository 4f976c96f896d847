#include "input/item.h"

#include "base/size.h"
#include "input/nested.h"
#include "input/number.h"

#include <ctype.h>
#include <jansson.h>
#include <math.h>

static bool is_list(const void *node, size_t *length)
{
    *length = json_array_size(node);
    return json_is_array((const json_t *)node);
}

static const void *element(const void *list, size_t index)
{
    return json_array_get(list, index);
}

/* Stan writes infinities as strings. */
static bool is_number(const void *node, double *value)
{
    const json_t *json = node;
    if (json_is_string(json))
        return mc_parse_number(mc_span_trim(mc_span_of(json_string_value(json))), '.', value);
    *value = json_is_true(json) ? 1 : json_number_value(json);
    return json_is_number(json) || json_is_boolean(json);
}

/* Stan and Python also write NaN and Infinity bare, which Jansson refuses. */
static struct mc_span quote_non_finite(struct mc_arena *arena, struct mc_span text)
{
    if (!strstr(text.start, "Inf") && !strstr(text.start, "NaN"))
        return text;
    char *copy = mc_alloc(arena, mc_span_length(text), 2), *out = copy;
    for (const char *at = text.start, *end; at < text.end; at = end) {
        double number = 0;
        if (*at == '"') {
            for (end = at + 1; end < text.end && *end != '"';)
                end += *end == '\\' ? 2 : 1;
            end = end < text.end ? end + 1 : text.end;
        } else {
            end = at + mc_larger(1, strcspn(at, "\",:[]{} \t\r\n"));
            if (!isalpha((unsigned char)end[-1]) ||
                !mc_parse_number((struct mc_span){at, end}, '.', &number))
                number = 0;
        }
        const char *quote = isfinite(number) ? "" : "\"";
        out = stpcpy(out, quote);
        out = mempcpy(out, at, (size_t)(end - at));
        out = stpcpy(out, quote);
    }
    return (struct mc_span){copy, out};
}

/* The same lists, with one member of each tuple in its place. NULL if one has no such member. */
static json_t *member_of_each(json_t *node, const char *key)
{
    if (!json_is_array(node))
        return json_incref(json_object_get(node, key));
    json_t *members = json_array();
    for (size_t i = 0; i < json_array_size(node); i++)
        if (json_array_append_new(members, member_of_each(json_array_get(node, i), key)) != 0) {
            json_decref(members);
            return NULL;
        }
    return members;
}

static void add_items(struct mc_arena *arena, const char *name, json_t *node, unsigned tuples,
                      struct mc_data_items *list)
{
    static const struct mc_nesting nesting = {is_list, element, is_number, true};
    json_t *first = node;
    size_t axes = 0;
    for (; json_is_array(first) && axes < MC_MAX_AXES; axes++)
        first = json_array_get(first, 0);
    if (json_object_get(first, "1")) {
        for (size_t k = 1;; k++) {
            json_auto_t *member = member_of_each(node, mc_sprintf(arena, "%zu", k));
            if (!member)
                return;
            add_items(arena, mc_sprintf(arena, "%s.%zu", name, k), member, tuples | 1U << axes,
                      list);
        }
    }
    struct mc_data_item item = {.array.name = name};
    struct mc_error err;
    if (mc_flatten(arena, &nesting, node, &item.array, &err) != MC_OK)
        item.fault = mc_sprintf(arena, "%s: %s", list->path, err.message);
    item.array.tuples = tuples;
    list->items = mc_grow(arena, list->items, list->count, sizeof item);
    list->items[list->count++] = item;
}

int mc_items_from_json(struct mc_arena *arena, const char *path, struct mc_span text,
                       struct mc_data_items *list, struct mc_error *err)
{
    text = quote_non_finite(arena, text);
    json_error_t fault;
    json_t *root = json_loadb(text.start, mc_span_length(text),
                              JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &fault);
    if (!root)
        return mc_fail(err, MC_BAD_INPUT, "%s, line %d, column %d: not valid JSON: %s", path,
                       fault.line, fault.column, fault.text);
    bool is_object = json_is_object(root);
    *list = (struct mc_data_items){.path = path};
    for (void *at = json_object_iter(root); at; at = json_object_iter_next(root, at))
        add_items(arena, mc_strdup(arena, json_object_iter_key(at)), json_object_iter_value(at), 0,
                  list);
    json_decref(root);
    if (!is_object)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s must hold one object of named arrays, like {\"y\": [1.5, 2]}", path);
    return MC_OK;
}
