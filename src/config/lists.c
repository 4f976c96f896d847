#include "config/keys.h"
#include "config/values.h"

struct mc_node mc_split(struct mc_arena *arena, const char *text, char separator)
{
    struct mc_node list = {.kind = MC_NODE_LIST, .text = ""};
    long depth = 0;
    char *copy = mc_strdup(arena, text);
    for (char *start = copy, *at = copy;; at++) {
        depth += (*at == '[') - (*at == ']');
        bool last = !*at;
        if (!last && (*at != separator || depth > 0 || list.count == MC_MAX_CONFIG_VALUES))
            continue;
        struct mc_span part = mc_span_trim((struct mc_span){start, at});
        start[part.end - start] = '\0';
        mc_node_append(arena, &list, (struct mc_node){.text = part.start});
        if (last)
            return list;
        start = at + 1;
    }
}

int mc_expand(struct mc_arena *arena, struct mc_node *node, struct mc_error *err)
{
    if (*node->text == '[' || *node->text == '{')
        return mc_yaml_parse(arena, NULL, mc_span_of(node->text), node, err);
    if (strchr(node->text, ','))
        *node = mc_split(arena, node->text, ',');
    if (node->count > MC_MAX_CONFIG_VALUES)
        return mc_fail(err, MC_BAD_INPUT, "past the limit of %zu values in a list",
                       (size_t)MC_MAX_CONFIG_VALUES);
    return MC_OK;
}

/* The node of a key that repeats is the list of all that was given, the config's first. */
static int parse_words(struct mc_value *value, void *field, struct mc_error *err)
{
    const char **words = NULL;
    size_t count = 0;
    for (size_t i = 0; i < value->node.count; i++) {
        struct mc_node parts = mc_split(value->arena, value->node.children[i].text, ',');
        for (size_t j = 0; j < parts.count; j++) {
            if (!*parts.children[j].text)
                return mc_fail(err, MC_BAD_INPUT, "a name is empty; remove the extra comma");
            words = mc_grow(value->arena, words, count, sizeof *words);
            words[count++] = parts.children[j].text;
        }
    }
    *(struct mc_words *)field = (struct mc_words){words, count};
    return MC_OK;
}
const struct mc_key_type mc_words_type = {parse_words, .takes_lists = true};

/* "NAME=VALUE" and "{NAME: VALUE}" as maps. */
static int as_map(struct mc_arena *arena, struct mc_node *node, struct mc_error *err)
{
    const char *text = node->text, *equals = strchr(text, '=');
    if (*text == '{') {
        MC_TRY(mc_expand(arena, node, err));
    } else if (equals && equals > text) {
        if (strchr(equals + 1, '='))
            return mc_fail(err, MC_BAD_INPUT, "'%.60s' holds several items; give --set for each",
                           text);
        struct mc_node item = {.text = mc_span_copy(arena, mc_span_trim(mc_span_of(equals + 1)))};
        MC_TRY(mc_expand(arena, &item, err));
        item.key = mc_span_copy(arena, mc_span_trim((struct mc_span){text, equals}));
        *node = (struct mc_node){.kind = MC_NODE_MAP, .text = "", .line = node->line};
        mc_node_append(arena, node, item);
    }
    if (node->kind != MC_NODE_MAP)
        return mc_fail(err, MC_BAD_INPUT,
                       "'%.60s' is neither NAME=VALUE nor a map like {dim: 10, sd: [1, 2]}",
                       mc_node_text(arena, node));
    return MC_OK;
}

/* An item from a flag replaces the config's, which is told by having a line. */
static int merge(struct mc_arena *arena, struct mc_node *all, struct mc_node map, size_t line,
                 struct mc_error *err)
{
    size_t earlier = all->count;
    for (size_t i = 0; i < map.count; i++) {
        struct mc_node item = map.children[i];
        item.line = line;
        size_t place = 0;
        while (place < earlier && strcmp(all->children[place].key, item.key) != 0)
            place++;
        if (place == earlier)
            mc_node_append(arena, all, item);
        else if (all->children[place].line)
            all->children[place] = item;
        else
            return mc_fail(err, MC_BAD_INPUT, "'%.60s' is given twice; keep only one", item.key);
    }
    return MC_OK;
}

static int parse_items(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_node all = {.kind = MC_NODE_MAP, .text = ""};
    for (size_t i = 0; i < value->node.count; i++) {
        struct mc_node map = value->node.children[i];
        MC_TRY(as_map(value->arena, &map, err));
        MC_TRY(merge(value->arena, &all, map, value->node.children[i].line, err));
    }
    struct mc_items *set = field;
    *set = (struct mc_items){MC_NEW(value->arena, struct mc_array, all.count), all.count};
    for (size_t i = 0; i < all.count; i++)
        MC_TRY(mc_node_array(value->arena, &all.children[i], all.children[i].key, &set->items[i],
                             err));
    value->text = mc_node_text(value->arena, &all);
    return MC_OK;
}
const struct mc_key_type mc_items_type = {parse_items, .takes_lists = true};
