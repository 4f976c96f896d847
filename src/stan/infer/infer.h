/* What depends on the parameters, and what each result needs. */
#pragma once

#include "stan/ir/ir.h"

/* Sets `varying` on instructions and variables. A variable varies everywhere or nowhere. */
void infer_varying(struct ir_function *f);
/* The innermost branch around an instruction that lanes may differ on, or NULL. */
struct ir_block *varying_branch(const struct ir *i);
/* Declines a function in which the lanes would need different loops, sizes or indices. */
void require_uniform_control(struct compilation *c, struct ir_function *f);

/* In the place of an argument's number: the writes that a load reads, or the push of a pop. */
enum { SOURCE = IR_ARGUMENTS };

struct dependence {
    unsigned mark;
    bool (*is_root)(const struct ir *i);
    bool (*follows)(const struct ir *i, int argument); /* NULL follows all */
};

/* Marks the roots, the instructions and variables that they depend on, and the loops and branches
 * around those. The mark is cleared on all others. */
void mark_dependences(struct compilation *c, struct ir_function *f, struct dependence d);
