/* What the files of this pass share. */
#pragma once

#include "stan/lower/lower.h"

struct lowering;

struct scope {
    const char *name;
    const struct value *value;
    const struct scope *next;
};

/* Which elements along one axis an index picks. */
struct selection {
    struct ir *first;         /* or NULL, with `list` */
    const struct value *list; /* of indices from 1 */
    bool single;              /* the axis is dropped */
};

/* A Stan value. A container is a rule for its elements, so that a chain of operations on containers
 * makes one loop, and no array unless it is stored. */
struct value {
    struct ast_type type;
    struct ir *sizes[MOST_AXES];
    const char *text;           /* of a string, and NULL in all else */
    struct ir_function *callee; /* of a string that names the rates of an ODE */
    struct ir *scalar;
    struct ir *(*element)(struct lowering *l, const struct value *self, struct ir *const *index);

    /* In a variable. */
    struct ir_variable *variable;
    struct ir *offset; /* optional */
    bool column_major;
    /* A part of one that is. */
    const struct value *whole;
    const struct selection *selections;
    /* Computed, by a comprehension or by a function of the elements of others. */
    const struct ast *comprehension;
    const struct scope *scope;
    const char *function, *caller;
    size_t count;
    const struct value *const *operands;
};

struct arguments {
    size_t count;
    const struct value *const *items;
};

#define ARGUMENTS(...)                                                                             \
    ((struct arguments){sizeof((const struct value *[]){__VA_ARGS__}) / sizeof(struct value *),    \
                        (const struct value *[]){__VA_ARGS__}})

/* The one value that comes out of several branches. */
struct merge {
    struct ir_builder start; /* a place before them all */
    struct ast_type type;
    struct ir_variable *variable, *sizes[MOST_AXES];
};

/* The call that is being inlined. */
struct frame {
    const struct ast_function *function;
    const struct frame *outer;
    struct merge result;
    /* Holds the ast_kind of a continue, break or return until it has had its effect, else 0. */
    struct ir_variable *leaving;
};

struct lowering {
    struct compilation *c;
    struct ir_builder b;
    const struct ast_program *program;
    struct ast_functions library;
    struct ir_program *result;
    struct ir_function *function;
    const struct scope *scope;
    struct frame *frame;
    const char *caller; /* the library function that the program called, for messages */
    bool normalised;    /* inside a user's density that was called as _lpdf */
    bool in_partial;
    bool no_jacobian; /* inside X_constrain */
    bool unchecked;   /* what is computed has been before, with its checks */
};

#define INTEGER(l, number) ir_constant((l)->c, IR_INT, number)
#define REAL(l, number) ir_constant((l)->c, IR_REAL, number)
#define OP(l, ...) IR(&(l)->b, __VA_ARGS__)

static inline int rank_of(const struct value *v)
{
    return ast_rank(v->type);
}

static inline enum ir_type element_type(struct ast_type type)
{
    return type.integer ? IR_INT : IR_REAL;
}

/* values.c */
struct value *value_copy(struct lowering *l, const struct value *v);
const struct value *value_scalar(struct lowering *l, struct ir *scalar);
const struct value *value_text(struct lowering *l, const char *text);
struct ir *value_as(struct lowering *l, const struct value *scalar, enum ir_type type);
struct ir *value_element(struct lowering *l, const struct value *v, struct ir *const *index);
struct ir *value_count(struct lowering *l, const struct value *v);
/* Sets `type.integer` of a computed array from what its rule gives. */
void value_find_type(struct lowering *l, struct value *v);
/* A new variable with the type and sizes of `like`, and no contents. */
struct value *value_variable(struct lowering *l, const char *name, const struct value *like);
/* The same value, with elements that are cheap to read. */
const struct value *value_stored(struct lowering *l, const struct value *v);
/* The sizes must be known to agree, unless `from` is a scalar, which fills the place. */
void value_assign(struct lowering *l, const struct value *place, const struct value *from);
/* Enters a loop for each of the first `axes`. */
void enter_loops(struct lowering *l, const struct value *v, int axes, struct ir **index);
void leave_loops(struct lowering *l, int axes);
struct merge merge_begin(struct lowering *l);
void merge_add(struct lowering *l, struct merge *m, const struct value *v);
/* NULL if nothing was added. */
const struct value *merge_end(struct lowering *l, const struct merge *m);

/* checks.c */
/* The message is the strings and numbers, joined. */
void check_that(struct lowering *l, enum ir_fault fault, struct ir *condition,
                struct arguments message);
void check_same_sizes(struct lowering *l, enum ir_fault fault, const char *what,
                      const struct value *a, const struct value *b, int axes);

/* indexing.c */
const struct value *lower_index(struct lowering *l, const struct ast *node);
/* v[index + 1], unchecked. */
const struct value *value_part(struct lowering *l, const struct value *v, struct ir *index);
/* The variable that holds an element, and its index there. */
struct ir_variable *value_locate(struct lowering *l, const struct value *v, struct ir *const *index,
                                 struct ir **address);

/* expressions.c; NULL is the value of a call that returns nothing. */
const struct value *lower_expression(struct lowering *l, const struct ast *node);
struct ir *lower_scalar(struct lowering *l, const struct ast *node, enum ir_type type);
struct arguments lower_items(struct lowering *l, const struct ast *node);
void bind_name(struct lowering *l, const char *name, const struct value *v);
const struct value *find_name(struct lowering *l, const char *name);

/* calls.c */
const struct value *call_library(struct lowering *l, const char *name, struct arguments args);
const struct value *call_user(struct lowering *l, const char *name, bool unnormalised,
                              struct arguments args);

bool library_defines(const struct lowering *l, const char *name);

/* unnormalised.c */
const struct value *lower_unnormalised(struct lowering *l, const struct ast *call,
                                       struct arguments args, const struct value *density);

/* builtins.c: false if there is none for this name and these arguments. */
bool call_builtin(struct lowering *l, const char *name, struct arguments args,
                  const struct value **result);
bool is_scalar_builtin(const char *name, size_t count);

/* statements.c */
void lower_statement(struct lowering *l, const struct ast *node);
/* Leaves the names of the body in scope. */
const struct value *lower_body(struct lowering *l, const struct ast *body);
/* A value with the type and sizes of a declaration, and nothing else. */
struct value *lower_shape(struct lowering *l, const struct ast *declaration);

/* functions.c */
enum { LOADED_TOO_SOON = 1 }; /* marks a load of a global that the setup writes to again */
struct lowering begin_function(const struct lowering *l, const char *name, bool on_lanes);
void end_function(struct lowering *l);
struct ir_variable *argument_variable(struct lowering *l, const char *name, enum ir_type type,
                                      bool array);
/* The same number in the function of `l`, if it follows from globals alone, else NULL. */
struct ir *from_globals(struct lowering *l, const struct ir *scalar);

/* ode.c */
const struct value *lower_ode(struct lowering *l, struct arguments args);
const struct value *lower_solve(struct lowering *l, struct arguments args);
