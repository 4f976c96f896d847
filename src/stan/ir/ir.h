/* The intermediate representation: scalar operations in structured loops and branches.
 * An instruction is also its value, which the rest of its block and the blocks inside can use.
 * Anything else passes through variables. A scalar variable is stored to before it is read, each
 * time that the innermost block around all its uses runs. */
#pragma once

#include "stan/compilation.h"

enum ir_type { IR_NONE, IR_BOOL, IR_INT, IR_REAL };

/* The comments list an instruction's arguments. Indices count from 0, and are NULL for a scalar. */
enum ir_op {
    /* Pure operations. None of them can trap, so they may run where their value is not wanted. */
    IR_CONSTANT, /* belongs to no block */
    IR_CONVERT,  /* to a wider type */
    IR_TRUNCATE,
    IR_NEGATE,
    IR_ABS,
    IR_ADD,
    IR_SUBTRACT,
    IR_MULTIPLY,
    IR_DIVIDE,
    IR_QUOTIENT,
    IR_REMAINDER,
    IR_SIZE,  /* a product of lengths: 0 if one is negative, and never overflowing */
    IR_INDEX, /* outer, length, inner: outer * length + inner */
    IR_LESS,
    IR_LESS_EQUAL,
    IR_EQUAL,
    IR_UNEQUAL,
    IR_IN_RANGE, /* index, length */
    IR_NOT,
    IR_AND,
    IR_OR,
    IR_IS_DATA,      /* value, whether stanc says so; declined unless `varying` agrees with stanc */
    IR_SELECT,       /* condition, if true, if false */
    IR_CALL,         /* of the function `text` of the lane headers; it has no derivative */
    IR_DETACH,       /* its argument, without a derivative */
    IR_PARTIAL,      /* value, x, slope: the value, with slope added to its derivative by x */
    IR_UNNORMALISED, /* a density, and the constant terms of it that Stan leaves out */
    IR_DATA_ONLY,    /* its argument, which is declined as `text` if it varies */
    IR_UNSUPPORTED,  /* declined as `text` if anything needs it */

    IR_LOAD, /* index */
    IR_DRAW, /* arguments of the function `text` of variates.h */
    IR_POP,  /* what the push `pair` saved */
    IR_PUSH, /* value */

    /* These write to their variable. */
    IR_STORE,      /* index, value */
    IR_ACCUMULATE, /* index, value to add */
    IR_LOG_FACTOR, /* NULL, value: multiplies a product, of which a load gives the logarithm */
    IR_RESIZE,     /* NULL, length; keeps the contents if the length is the same */
    IR_READ,       /* the data item `text`, with `number` axes */
    IR_COMPRESS,   /* NULL, rows, keys, width: mc_stan_compress, in place */
    IR_SOLVE,      /* the ODE whose rates are `callee`, in place */

    IR_SHAPE,   /* length of axis `number`, for the next read or declaration */
    IR_DECLARE, /* the output `text`, with `number` axes, in the block args[0], between bounds */
    IR_CHECK,   /* condition, then numbers for the printf format `text` */

    IR_IF,     /* condition */
    IR_FOR,    /* count; its value, inside its body, is the index */
    IR_REPEAT, /* runs its body at least once */
    IR_AGAIN,  /* condition: whether the repeat, in whose body it stands, goes on */
};

#define CONSTANTS_MATTER                                                                           \
    "a ~ statement or _lupdf whose constant terms matter, as under a branch on a parameter"

/* What a check that fails means. */
enum ir_fault { IR_REJECT, IR_FATAL, IR_DECLINE };

enum { IR_ARGUMENTS = 4 };

struct ir_block {
    struct ir *first, *last;
    struct ir *owner; /* NULL for the body of a function */
    struct ir_block *parent;
    int depth;

    bool closed;               /* simplify: nothing more is being added */
    struct ir_block *prologue; /* differentiate: set if the reverse sweep runs later */
    struct ir *pushes;         /* differentiate: the first of those at its end */
};

struct ir {
    enum ir_op op;
    enum ir_type type;
    struct ir *args[IR_ARGUMENTS];
    double number;
    const char *text;
    struct ir_variable *variable;
    struct ir_function *callee;
    struct ir *pair;
    enum ir_fault fault;
    bool varying;     /* depends on the parameters, and so differs from lane to lane */
    bool speculative; /* an access whose index may be out of range, in which case it is unwanted */
    struct ir_block *block, *body, *otherwise;
    struct ir *previous, *next;

    /* Set by ir_survey. */
    int position, end; /* of itself and of the last instruction inside it */
    int uses;
    struct ir *user; /* the last */
    struct ir *next_access;

    /* For use within a pass. */
    struct ir *copy, *same_hash;
    struct ir_variable *adjoint;
    int version;
    unsigned marks;
    const char *name;
};

enum ir_storage {
    IR_LOCAL,
    IR_GLOBAL,  /* written by the setup only */
    IR_ARGUMENT /* the caller provides it, under its name */
};

struct ir_variable {
    const char *name;
    int id;
    enum ir_type type;
    enum ir_storage storage;
    bool array, varying;
    bool output;   /* what is stored to it is wanted, though nothing loads it */
    bool unmasked; /* lanes that take different branches still agree on it */
    bool product;  /* see IR_LOG_FACTOR */
    bool zeroed;   /* an array that starts each call as zeros */
    struct ir_variable *adjoint;

    /* Set by ir_survey. */
    struct ir_block *home; /* the innermost block around all its accesses */
    struct ir *first_access, *last_access;
    int last_write; /* a position */
    struct ir_variable *next;

    /* For use within a pass. */
    int version;
    struct ir_block *since;
    struct ir *stored;
    int restore_after;
    unsigned marks;
};

struct ir_function {
    const char *name;
    struct ir_block *body;
    /* On lanes only, else NULL. The target leaves out terms of data alone, which are `constant`. */
    struct ir_variable *position, *target, *constant;
    bool masked, differentiated;   /* how far it has come */
    struct ir_variable *variables; /* the first of those that ir_survey found */
};

struct ir_program {
    size_t count;
    struct ir_function **functions; /* the setup first, and each before those that call it */
    struct ir_variable *dim;
};

/* Adds to `block`, in front of `before` or else at the end. */
struct ir_builder {
    struct compilation *c;
    struct ir_block *block;
    struct ir *before;
};

#define IR_EACH(i, block) for (struct ir *i = (block)->first; i; i = i->next)
/* Visits every instruction inside a block, nested ones too, in order. */
#define IR_WALK(i, block) for (struct ir *i = (block)->first; i; i = ir_following(i, block))
#define IR_ACCESSES(i, v) for (struct ir *i = (v)->first_access; i; i = i->next_access)
#define IR_VARIABLES(v, f) for (struct ir_variable *v = (f)->variables; v; v = v->next)
struct ir *ir_following(const struct ir *i, const struct ir_block *within);

static inline bool ir_is_pure(const struct ir *i)
{
    return i->op < IR_LOAD;
}

static inline bool ir_writes(const struct ir *i)
{
    return i->op >= IR_STORE && i->op <= IR_SOLVE;
}

static inline bool ir_is_loop(const struct ir *i)
{
    return i && (i->op == IR_FOR || i->op == IR_REPEAT);
}

static inline bool ir_is(const struct ir *i, double constant)
{
    return i->op == IR_CONSTANT && i->number == constant;
}

/* The block in which a value is defined, or NULL for a constant. */
static inline struct ir_block *ir_scope(const struct ir *i)
{
    return i->op == IR_FOR ? i->body : i->block;
}

static inline int ir_depth(const struct ir *i)
{
    return i->op == IR_CONSTANT ? 0 : ir_scope(i)->depth;
}

bool ir_encloses(const struct ir_block *outer, const struct ir_block *inner);
/* The outermost loop around a block, or NULL. */
struct ir *ir_outermost_loop(const struct ir_block *block);

/* An instruction like `model`, in no block. Pure ones and loads get their type and `varying`. */
struct ir *ir_new(struct compilation *c, struct ir model);
struct ir *ir_constant(struct compilation *c, enum ir_type type, double number);
struct ir_variable *ir_new_variable(struct compilation *c, const char *name, enum ir_type type,
                                    bool array);
struct ir_block *ir_new_block(struct compilation *c, struct ir_block *parent, struct ir *owner);
/* The same operation on the same arguments, without its place or the notes of any pass. */
struct ir ir_model_of(const struct ir *i);

void ir_insert(struct ir_block *block, struct ir *before, struct ir *i);
void ir_remove(struct ir *i);
/* Moves all that `from` holds. Depths are right again after ir_survey. */
void ir_splice(struct ir_block *from, struct ir_block *to, struct ir *before);

struct ir *ir_add(struct ir_builder *b, struct ir model);
#define IR(b, operation, ...) ir_add(b, (struct ir){.op = (operation), .args = {__VA_ARGS__}})
#define IR_ACCESS(b, operation, v, ...)                                                            \
    ir_add(b, (struct ir){.op = (operation), .variable = (v), .args = {__VA_ARGS__}})
/* Loads the element that an instruction accesses. */
struct ir *ir_load_of(struct ir_builder *b, const struct ir *access);
/* A number is true if it is not zero. */
struct ir *ir_convert(struct ir_builder *b, struct ir *value, enum ir_type type);

/* Adds a branch or loop, and moves the builder into its body. */
struct ir *ir_enter(struct ir_builder *b, enum ir_op op, struct ir *argument);
void ir_leave(struct ir_builder *b);

/* Numbers the instructions, and finds their uses and the accesses of each variable. */
void ir_survey(struct ir_function *f);
