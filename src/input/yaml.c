/* Built from libyaml's events: its own loader sets no limits, and is slow on deep nesting. */
#include "input/yaml.h"

#include "base/size.h"

#include <stdlib.h>
#include <yaml.h>

struct extent {
    size_t values, bytes, depth;
};

struct anchor {
    const char *name;
    struct mc_node node;
    struct extent extent;
};

struct loader {
    struct mc_arena *arena;
    const char *path;
    struct mc_span text;
    yaml_parser_t parser;
    yaml_event_t event;
    struct anchor *anchors;
    size_t anchor_count;
    struct extent total; /* with aliases expanded; the depth is the greatest in the current node */
    struct mc_error *err;
};

static int refuse(const struct loader *loader, size_t line, const char *cause)
{
    if (!loader->path)
        return mc_fail(loader->err, MC_BAD_INPUT, "%s", cause);
    return mc_fail(loader->err, MC_BAD_INPUT, "%s, line %zu: %s", loader->path, line, cause);
}

/* The usual causes that an editor does not show. */
static const char *hidden_cause(struct mc_span text, const char *problem)
{
    if (memmem(text.start, mc_span_length(text), "\u00A0", strlen("\u00A0")))
        return "; replace the non-breaking spaces with plain ones";
    bool of_tabs = strstr(problem, "tab char") || strstr(problem, "cannot start any token");
    if (of_tabs && memchr(text.start, '\t', mc_span_length(text)))
        return "; indent with spaces, not tabs";
    return "";
}

static int advance(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_event_delete(&loader->event);
    if (yaml_parser_parse(&loader->parser, &loader->event))
        return MC_OK;
    if (parser->error == YAML_READER_ERROR)
        return mc_fail(loader->err, MC_BAD_INPUT, "%s: %s at byte %zu; save it as UTF-8",
                       loader->path ? loader->path : "the value", parser->problem,
                       parser->problem_offset + 1);
    const char *problem = parser->problem ? parser->problem : "out of memory";
    return refuse(loader, parser->problem_mark.line + 1,
                  mc_sprintf(loader->arena, "not valid YAML: %s at column %zu%s", problem,
                             parser->problem_mark.column + 1, hidden_cause(loader->text, problem)));
}

static int compare_keys(const void *a, const void *b)
{
    const struct mc_node *first = a, *second = b;
    int order = strcmp(first->key, second->key);
    return order ? order : (first->line > second->line) - (first->line < second->line);
}

static int check_keys(const struct loader *loader, const struct mc_node *map)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_node *sorted = mc_copy(&scratch, map->children, map->count, sizeof *sorted);
    qsort(sorted, map->count, sizeof *sorted, compare_keys);
    for (size_t i = 1; i < map->count; i++)
        if (strcmp(sorted[i - 1].key, sorted[i].key) == 0)
            return refuse(loader, sorted[i].line,
                          mc_sprintf(&scratch, "'%.60s' is repeated from line %zu; keep only one",
                                     sorted[i].key, sorted[i - 1].line));
    return MC_OK;
}

static int load_node(struct loader *loader, size_t depth, struct mc_node *node);

static int load_children(struct loader *loader, size_t depth, struct mc_node *node)
{
    bool is_map = node->kind == MC_NODE_MAP;
    MC_TRY(advance(loader));
    while (loader->event.type != (is_map ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT)) {
        struct mc_node key, child;
        if (is_map) {
            MC_TRY(load_node(loader, depth + 1, &key));
            if (key.kind != MC_NODE_TEXT)
                return refuse(loader, key.line, "a key must be a plain name");
        }
        MC_TRY(load_node(loader, depth + 1, &child));
        child.key = is_map ? key.text : NULL;
        child.line = is_map ? key.line : child.line;
        mc_node_append(loader->arena, node, child);
    }
    return is_map ? check_keys(loader, node) : MC_OK;
}

static int add_extent(struct loader *loader, size_t line, struct extent more)
{
    struct extent *total = &loader->total;
    total->values += more.values;
    total->bytes += more.bytes;
    total->depth = mc_larger(total->depth, more.depth);
    if (total->depth > MC_MAX_CONFIG_DEPTH)
        return refuse(loader, line,
                      mc_sprintf(loader->arena, "nested deeper than the limit of %d levels",
                                 MC_MAX_CONFIG_DEPTH));
    if (total->values > MC_MAX_CONFIG_VALUES || total->bytes > MC_MAX_CONFIG_BYTES)
        return refuse(loader, line,
                      mc_sprintf(loader->arena,
                                 "past the limit of %zu values or %zu bytes, counting each use of "
                                 "an alias; put large arrays in a data file",
                                 (size_t)MC_MAX_CONFIG_VALUES, (size_t)MC_MAX_CONFIG_BYTES));
    return MC_OK;
}

static int load_alias(struct loader *loader, size_t depth, struct mc_node *node)
{
    const char *name = (const char *)loader->event.data.alias.anchor;
    for (size_t i = loader->anchor_count; i-- > 0;)
        if (strcmp(loader->anchors[i].name, name) == 0) {
            struct extent extent = loader->anchors[i].extent;
            extent.depth += depth;
            MC_TRY(add_extent(loader, node->line, extent));
            *node = loader->anchors[i].node;
            return advance(loader);
        }
    return refuse(loader, node->line,
                  mc_sprintf(loader->arena, "the alias *%.60s has no anchor before it", name));
}

static int add_anchor(struct loader *loader, struct anchor anchor)
{
    if (loader->anchor_count == MC_MAX_CONFIG_ANCHORS)
        return refuse(
            loader, anchor.node.line,
            mc_sprintf(loader->arena, "more than the limit of %d anchors", MC_MAX_CONFIG_ANCHORS));
    loader->anchors = mc_grow(loader->arena, loader->anchors, loader->anchor_count, sizeof anchor);
    loader->anchors[loader->anchor_count++] = anchor;
    return MC_OK;
}

/* Starts on the node's first event, and ends after its last. */
static int load_node(struct loader *loader, size_t depth, struct mc_node *node)
{
    const yaml_event_t *event = &loader->event;
    *node = (struct mc_node){.text = "", .line = event->start_mark.line + 1};
    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, depth, node);
    const yaml_char_t *label;
    if (event->type == YAML_SCALAR_EVENT) {
        label = event->data.scalar.anchor;
        struct mc_span text = mc_span_trim(mc_span_of((const char *)event->data.scalar.value));
        node->text = mc_span_copy(loader->arena, text);
        node->is_null = event->data.scalar.plain_implicit &&
                        (mc_span_is(text, "null") || mc_span_is(text, "~"));
    } else if (event->type == YAML_SEQUENCE_START_EVENT) {
        label = event->data.sequence_start.anchor;
        node->kind = MC_NODE_LIST;
    } else {
        label = event->data.mapping_start.anchor;
        node->kind = MC_NODE_MAP;
    }
    const char *name = label ? mc_strdup(loader->arena, (const char *)label) : NULL;

    struct extent before = loader->total, *total = &loader->total;
    total->depth = 0;
    MC_TRY(add_extent(loader, node->line, (struct extent){1, strlen(node->text), depth}));
    if (node->kind != MC_NODE_TEXT)
        MC_TRY(load_children(loader, depth, node));
    struct extent own = {total->values - before.values, total->bytes - before.bytes,
                         total->depth - depth};
    total->depth = mc_larger(total->depth, before.depth);
    if (name)
        MC_TRY(add_anchor(loader, (struct anchor){name, *node, own}));
    return advance(loader);
}

static int load_stream(struct loader *loader, struct mc_node *root)
{
    *root = (struct mc_node){.kind = MC_NODE_MAP, .text = ""};
    bool found = false;
    MC_TRY(advance(loader));
    MC_TRY(advance(loader));
    while (loader->event.type == YAML_DOCUMENT_START_EVENT) {
        struct mc_node document;
        MC_TRY(advance(loader));
        MC_TRY(load_node(loader, 1, &document));
        MC_TRY(advance(loader));
        if (document.kind == MC_NODE_TEXT && !*document.text)
            continue;
        if (found)
            return refuse(loader, document.line, "a second document begins; remove the '---'");
        found = true;
        *root = document;
    }
    return MC_OK;
}

static void unload(struct loader *loader)
{
    yaml_event_delete(&loader->event);
    yaml_parser_delete(&loader->parser);
}

int mc_yaml_parse(struct mc_arena *arena, const char *path, struct mc_span text,
                  struct mc_node *root, struct mc_error *err)
{
    struct loader loader
        __attribute__((cleanup(unload))) = {.arena = arena, .path = path, .text = text, .err = err};
    if (!yaml_parser_initialize(&loader.parser))
        return mc_fail(err, MC_FAILED, "out of memory");
    yaml_parser_set_input_string(&loader.parser, (const yaml_char_t *)text.start,
                                 mc_span_length(text));
    return load_stream(&loader, root);
}
