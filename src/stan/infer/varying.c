#include "stan/infer/infer.h"

#include <math.h>

struct ir_block *varying_branch(const struct ir *i)
{
    for (struct ir_block *b = i->block; b->owner; b = b->parent)
        if (b->owner->op == IR_IF && b->owner->varying)
            return b;
    return NULL;
}

/* Returns whether a variable has been found to vary. */
static bool propagate(struct ir *i)
{
    struct ir_variable *v = i->variable;
    i->varying = v && v->varying;
    for (int k = 0; k < (i->op == IR_CHECK ? 1 : IR_ARGUMENTS) && i->op != IR_FOR; k++)
        i->varying |= i->args[k] && i->args[k]->varying;
    if (!ir_writes(i) || v->varying)
        return false;
    const struct ir_block *branch = varying_branch(i);
    v->varying = i->varying || i->op == IR_SOLVE ||
                 (branch && branch->depth > v->home->depth && !v->unmasked);
    return v->varying;
}

void infer_varying(struct ir_function *f)
{
    ir_survey(f);
    IR_VARIABLES (v, f)
        v->varying &= v->storage != IR_LOCAL;
    for (bool changed = f->target; changed;) {
        changed = false;
        IR_WALK (i, f->body)
            changed |= propagate(i);
    }
}

/* What must be the same in all lanes, if this instruction has such a thing. */
static const char *uniform_part(const struct ir *i, const struct ir **value)
{
    *value = i->args[i->op == IR_RESIZE];
    switch (i->op) {
    case IR_LOAD:
    case IR_STORE:
    case IR_ACCUMULATE:
        return "an index";
    case IR_RESIZE:
        return "a size";
    case IR_FOR:
        return "the range of a for loop";
    case IR_AGAIN:
        return "the end of a while loop";
    case IR_TRUNCATE:
        return "a conversion to an integer";
    case IR_DATA_ONLY:
        return i->text;
    case IR_QUOTIENT:
    case IR_REMAINDER:
        *value = i;
        return "an integer division";
    case IR_CHECK:
        return i->fault == IR_DECLINE ? "a size" : NULL;
    default:
        return NULL;
    }
}

void require_uniform_control(struct compilation *c, struct ir_function *f)
{
    IR_WALK (i, f->body) {
        const struct ir *value;
        const char *part = uniform_part(i, &value);
        if (part && value && value->varying)
            decline(c, "%s that depends on a parameter", part);
        /* A check of data is made in the setup, where parameters have no value to show. */
        for (int k = 1; i->op == IR_CHECK && !i->varying && k < IR_ARGUMENTS; k++)
            if (i->args[k] && i->args[k]->varying)
                i->args[k] = ir_constant(c, IR_REAL, NAN);
    }
}
