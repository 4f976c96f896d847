/* A density that Stan computes without its constant terms. Those are needed only if the simplifier
 * cannot carry the density to the target as it is. */
#include "stan/lower/lowering.h"

static struct ir *dropped_terms(struct lowering *l, const struct ast *call, struct arguments args)
{
    const char *name = mc_sprintf(l->c->arena, "dropped_%s", call->name);
    if (!library_defines(l, name))
        return NULL;
    const struct value **items = NULL;
    size_t count = 0;
    for (size_t i = 0; i < args.count; i++) {
        APPEND(l->c, items, count, args.items[i]);
        APPEND(l->c, items, count, value_scalar(l, INTEGER(l, call->items[i]->data)));
    }
    struct lowering again = *l;
    again.caller = call->name;
    again.unchecked = true;
    return value_as(l, call_library(&again, name, (struct arguments){count, items}), IR_REAL);
}

const struct value *lower_unnormalised(struct lowering *l, const struct ast *call,
                                       struct arguments args, const struct value *density)
{
    struct ir *whole = value_as(l, density, IR_REAL), *dropped = dropped_terms(l, call, args);
    struct ir *unknown = ir_add(&l->b, (struct ir){.op = IR_UNSUPPORTED});
    unknown->text = mc_sprintf(l->c->arena, "%s: %s", CONSTANTS_MATTER, call->name);
    /* With no parameter among its arguments, Stan leaves out all of it. */
    struct ir *fixed = OP(l, IR_IS_DATA, whole, INTEGER(l, false));
    struct ir *result = OP(l, IR_UNNORMALISED, whole,
                           dropped ? OP(l, IR_SELECT, fixed, unknown, dropped) : unknown);
    /* It also takes every integer for a constant. */
    for (size_t i = 0; i < args.count; i++) {
        struct ir *x = args.items[i]->scalar;
        if (!x || (x->type == IR_REAL && x->op != IR_CONVERT))
            continue;
        x = OP(l, IR_DATA_ONLY, ir_convert(&l->b, x, IR_REAL));
        x->text = "an integer argument of ~ or _lupdf";
        check_that(l, IR_DECLINE, OP(l, IR_EQUAL, x, x), ARGUMENTS(value_text(l, x->text)));
    }
    return value_scalar(l, result);
}
