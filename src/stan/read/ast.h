/* The syntax tree of both a Stan program and the library's definitions. */
#pragma once

#include "stan/compilation.h"

enum { MOST_AXES = 8 };

enum ast_form { FORM_SCALAR, FORM_VECTOR, FORM_ROW_VECTOR, FORM_MATRIX };

struct ast_type {
    int arrays;
    enum ast_form form;
    bool integer;
};

static inline int ast_rank(struct ast_type type)
{
    return type.arrays + (type.form != FORM_SCALAR) + (type.form == FORM_MATRIX);
}

/* The comments list a node's items. One in brackets may be NULL. */
enum ast_kind {
    AST_INTEGER,
    AST_REAL,
    AST_STRING, /* also the name of a function that is passed to another */
    AST_NAME,
    AST_CALL,          /* arguments */
    AST_USER_CALL,     /* arguments */
    AST_C_CALL,        /* arguments of a function of the lane headers */
    AST_INDEX,         /* container, indices */
    AST_RANGE,         /* [first], [last]; a name in a loop or comprehension */
    AST_CONDITIONAL,   /* condition, if true, if false */
    AST_COMPREHENSION, /* ranges, element */
    AST_BLOCK,         /* statements */
    AST_DECLARE,       /* sizes */
    AST_LET,           /* value */
    AST_VAR,           /* value */
    AST_ASSIGN,        /* place, value */
    AST_IF,            /* condition, statement, [statement] */
    AST_FOR,           /* range, statement */
    AST_WHILE,         /* condition, statement */
    AST_CONTINUE,
    AST_BREAK,
    AST_RETURN, /* [value] */
    AST_TARGET, /* value */
};

struct ast {
    enum ast_kind kind;
    const char *name;
    double number;
    /* Of a declaration or comprehension; of a call, if `typed`, as stanc sees it. */
    struct ast_type type;
    bool typed;
    bool data;         /* stanc takes the expression for data */
    bool unnormalised; /* a call of a density as `~` or _lupdf */
    size_t count;
    struct ast **items;
};

/* What a parameter accepts. All but the first are for the library. */
enum ast_pattern {
    PATTERN_TYPE,   /* its type, or integers for reals */
    PATTERN_SCALAR, /* an integer or a real, which stays so */
    PATTERN_LIST,   /* anything with one axis */
    PATTERN_TABLE,  /* anything with two */
    PATTERN_ANY
};

struct ast_parameter {
    const char *name;
    enum ast_pattern pattern;
    struct ast_type type;
    struct ast *checks; /* of its domains, with which the body opens; in the library only */
};

struct ast_function {
    const char *name;
    size_t count;
    struct ast_parameter *parameters;
    struct ast *body;
    struct ast *partials; /* optional: its items are the derivatives by each parameter */
};

struct ast_functions {
    size_t count;
    struct ast_function *items;
};

enum ast_block { BLOCK_PARAMETERS, BLOCK_TRANSFORMED, BLOCK_GENERATED };

struct ast_output {
    enum ast_block block;
    struct ast *constrained, *unconstrained; /* declarations */
    struct ast *transform; /* a call without its first argument, or NULL; its name is a stem */
};

struct ast_program {
    struct ast_functions functions;
    struct ast *inputs; /* its items name the data */
    struct ast *data, *density;
    struct ast *transformed, *generated; /* the two parts of what runs for a stored draw */
    size_t output_count;
    struct ast_output *outputs;
};

struct ast *ast_new(struct compilation *c, enum ast_kind kind, const char *name, size_t count,
                    struct ast *const *items);
#define AST(c, kind, name, ...)                                                                    \
    ast_new(c, kind, name, sizeof((struct ast *[]){__VA_ARGS__}) / sizeof(struct ast *),           \
            (struct ast *[]){__VA_ARGS__})
#define AST_LEAF(c, kind, name) ast_new(c, kind, name, 0, NULL)
struct ast *ast_number(struct compilation *c, enum ast_kind kind, double number);

/* Whether the tree has a node of this kind and, unless it is NULL, this name. */
bool ast_contains(const struct ast *tree, enum ast_kind kind, const char *name);

struct ast_program read_mir(struct compilation *c, const char *text);
/* The definitions in library/. */
struct ast_functions read_library(struct compilation *c);
