/* A YAML document as a tree, within the limits on depth and size. */
#pragma once

#include "base/arena.h"
#include "input/array.h"
#include "input/span.h"

struct mc_node {
    enum { MC_NODE_TEXT, MC_NODE_LIST, MC_NODE_MAP } kind;
    const char *text; /* "" for a list or map */
    bool is_null;     /* its text is null or ~, without quotes */
    const char *key;  /* in the map above */
    size_t line;      /* of the key, if there is one */
    struct mc_node *children;
    size_t count;
};

/* An empty document is an empty map. A repeated key is refused. `path` is for messages, and NULL
 * for text that was typed in place. */
int mc_yaml_parse(struct mc_arena *arena, const char *path, struct mc_span text,
                  struct mc_node *root, struct mc_error *err);

void mc_node_append(struct mc_arena *arena, struct mc_node *parent, struct mc_node child);

/* The node on one line, in YAML's flow style. */
const char *mc_node_text(struct mc_arena *arena, const struct mc_node *node);

/* A number, or lists of them. `name` is for the array and for messages. */
int mc_node_array(struct mc_arena *arena, const struct mc_node *node, const char *name,
                  struct mc_array *array, struct mc_error *err);
