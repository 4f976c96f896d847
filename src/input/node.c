#include "base/size.h"
#include "input/nested.h"
#include "input/number.h"
#include "input/yaml.h"

#include <math.h>

void mc_node_append(struct mc_arena *arena, struct mc_node *parent, struct mc_node child)
{
    parent->children = mc_grow(arena, parent->children, parent->count, sizeof child);
    parent->children[parent->count++] = child;
}

/* With `out` NULL, these only measure. */
static size_t put(char *out, size_t at, const char *text)
{
    if (out)
        stpcpy(out + at, text);
    return at + strlen(text);
}

static size_t put_node(char *out, size_t at, const struct mc_node *node)
{
    if (node->kind == MC_NODE_TEXT)
        return put(out, at, node->text);
    bool is_map = node->kind == MC_NODE_MAP;
    at = put(out, at, is_map ? "{" : "[");
    for (size_t i = 0; i < node->count; i++) {
        at = put(out, at, i ? ", " : "");
        if (is_map)
            at = put(out, put(out, at, node->children[i].key), ": ");
        at = put_node(out, at, &node->children[i]);
    }
    return put(out, at, is_map ? "}" : "]");
}

const char *mc_node_text(struct mc_arena *arena, const struct mc_node *node)
{
    char *text = mc_alloc(arena, put_node(NULL, 0, node) + 1, 1);
    put_node(text, 0, node);
    return text;
}

static bool is_list(const void *any, size_t *length)
{
    const struct mc_node *node = any;
    *length = node->count;
    return node->kind == MC_NODE_LIST;
}

static const void *element(const void *list, size_t index)
{
    return &((const struct mc_node *)list)->children[index];
}

static bool is_number(const void *node, double *value)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{".inf", INFINITY}, {"-.inf", -INFINITY}, {"true", 1}, {"false", 0}};
    struct mc_span text = mc_span_of(((const struct mc_node *)node)->text);
    for (size_t i = 0; i < MC_COUNT(words); i++)
        if (mc_span_is(text, words[i].word)) {
            *value = words[i].value;
            return true;
        }
    return mc_parse_number(text, '.', value);
}

int mc_node_array(struct mc_arena *arena, const struct mc_node *node, const char *name,
                  struct mc_array *array, struct mc_error *err)
{
    static const struct mc_nesting nesting = {is_list, element, is_number, false};
    array->name = name;
    return mc_flatten(arena, &nesting, node, array, err);
}
