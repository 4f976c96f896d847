#include "input/item.h"

#include "base/size.h"
#include "input/json_events.h"
#include "input/nested.h"
#include "input/number.h"

enum { MOST_DEPTH = 100 };

struct value {
    enum { OTHER, NUMBER, KEY, LIST, OBJECT } kind;
    uint32_t count; /* of a list's elements, or of an object's keys and values, which alternate */
    union {
        double number;
        const char *key;
        const struct value *children;
    };
};

/* One array has room for all values. Those that wait for their list or object to end are stacked
 * from its start, and then move to its other end. */
struct builder {
    struct value *top, *placed;
    size_t depth;
};

static size_t most_values(struct mc_span text)
{
    size_t count = 1;
    for (const char *at = text.start; at < text.end; at++)
        count += (*at == ',') | (*at == ':') | (*at == '[') | (*at == '{');
    return count;
}

static bool build(void *context, enum mc_json_event event, const char *text, size_t length)
{
    struct builder *b = context;
    struct value value = {.kind = KEY, .key = text};
    if (event == MC_JSON_BEGIN)
        return ++b->depth <= MOST_DEPTH;
    if (event == MC_JSON_SCALAR) { /* Stan writes infinities as strings */
        struct mc_span span = mc_span_trim((struct mc_span){text, text + length});
        value.kind = mc_parse_number(span, '.', &value.number) ? NUMBER : OTHER;
    } else if (event != MC_JSON_KEY) {
        value.kind = event == MC_JSON_LIST_END ? LIST : OBJECT;
        value.count = (uint32_t)(value.kind == LIST ? length : 2 * length);
        b->top -= value.count;
        b->placed -= value.count;
        value.children = memmove(b->placed, b->top, value.count * sizeof value);
        b->depth--;
    }
    *b->top++ = value;
    return true;
}

static bool is_list(const void *node, size_t *length)
{
    const struct value *value = node;
    *length = value->count;
    return value->kind == LIST;
}

static const void *element(const void *list, size_t index)
{
    return &((const struct value *)list)->children[index];
}

static bool is_number(const void *node, double *number)
{
    const struct value *value = node;
    *number = value->number;
    return value->kind == NUMBER;
}

/* The same lists, with one member of each tuple in its place. False unless each has just one. */
static bool member_of_each(struct mc_arena *arena, struct value node, const char *key,
                           struct value *found)
{
    if (node.kind == LIST) {
        struct value *members = MC_NEW(arena, struct value, node.count);
        *found = (struct value){LIST, node.count, .children = members};
        for (size_t i = 0; i < node.count; i++)
            if (!member_of_each(arena, node.children[i], key, &members[i]))
                return false;
        return true;
    }
    size_t matches = 0;
    for (size_t i = 0; i < node.count; i += 2)
        if (strcmp(node.children[i].key, key) == 0 && matches++ == 0)
            *found = node.children[i + 1];
    return matches == 1;
}

static void add_items(struct mc_arena *arena, const char *name, struct value node, unsigned tuples,
                      struct mc_data_items *list)
{
    static const struct mc_nesting nesting = {is_list, element, is_number, true};
    struct value first = node, member;
    size_t axes = 0;
    for (; first.kind == LIST && first.count > 0 && axes < MC_MAX_AXES; axes++)
        first = *first.children;
    if (first.kind == OBJECT && member_of_each(arena, first, "1", &member)) {
        for (size_t k = 1;; k++) {
            MC_SCOPED_ARENA(scratch);
            if (!member_of_each(&scratch, node, mc_sprintf(&scratch, "%zu", k), &member))
                return;
            add_items(arena, mc_sprintf(arena, "%s.%zu", name, k), member, tuples | 1U << axes,
                      list);
        }
    }
    struct mc_data_item item = {.array.name = name};
    struct mc_error err;
    if (mc_flatten(arena, &nesting, &node, &item.array, &err) != MC_OK)
        item.fault = mc_sprintf(arena, "%s: %s", list->path, err.message);
    item.array.tuples = tuples;
    list->items = mc_grow(arena, list->items, list->count, sizeof item);
    list->items[list->count++] = item;
}

static int refuse(const char *path, const char *text, size_t offset, const char *cause,
                  struct mc_error *err)
{
    size_t line = 1, column = 1;
    for (size_t i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + 1;
    }
    struct mc_span rest = {text + offset, text + offset + strcspn(text + offset, "\r\n")};
    return mc_fail(err, MC_BAD_INPUT, "%s, line %zu, column %zu: not valid JSON at '%.*s': %s",
                   path, line, column, MC_SPAN_ARGS(rest), cause);
}

int mc_items_from_json(struct mc_arena *arena, const char *path, struct mc_span text,
                       struct mc_data_items *list, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    size_t room = most_values(text);
    struct value *values = mc_buffer(&scratch, room, sizeof *values);
    struct builder builder = {values, values + room, 0};
    size_t offset;
    const char *fault = mc_json_read(mc_span_copy(&scratch, text), build, &builder, &offset);
    if (fault)
        return refuse(path, text.start, offset,
                      builder.depth > MOST_DEPTH ? "It is nested too deeply." : fault, err);
    struct value root = *values;
    if (root.kind != OBJECT)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s must hold one object of named arrays, like {\"y\": [1.5, 2]}", path);
    *list = (struct mc_data_items){.path = path};
    for (size_t i = 0; i < root.count; i += 2)
        add_items(arena, mc_strdup(arena, root.children[i].key), root.children[i + 1], 0, list);
    return MC_OK;
}
