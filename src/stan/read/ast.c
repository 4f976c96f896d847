#include "stan/read/ast.h"

struct ast *ast_new(struct compilation *c, enum ast_kind kind, const char *name, size_t count,
                    struct ast *const *items)
{
    struct ast *node = NEW(c, struct ast);
    *node = (struct ast){.kind = kind, .name = name};
    for (size_t i = 0; i < count; i++)
        APPEND(c, node->items, node->count, items[i]);
    return node;
}

struct ast *ast_number(struct compilation *c, enum ast_kind kind, double number)
{
    struct ast *node = AST_LEAF(c, kind, NULL);
    node->number = number;
    return node;
}

bool ast_contains(const struct ast *tree, enum ast_kind kind, const char *name)
{
    if (!tree)
        return false;
    if (tree->kind == kind && (!name || equal(tree->name, name)))
        return true;
    for (size_t i = 0; i < tree->count; i++)
        if (ast_contains(tree->items[i], kind, name))
            return true;
    return false;
}
