/* An array that the reverse sweep reads is restored as the sweep passes each store to it (Hascoet
 * and Pascual 2013). So the tape grows with the stores, and not with the loads. */
#include "stan/differentiate/tape.h"

enum { MOST_STEPS = 5 }; /* in a chain of recomputed values */

struct ir *push_and_pop(struct ir_builder *forward, struct ir_builder *reverse, struct ir *value)
{
    struct ir *push = IR(forward, IR_PUSH, value);
    push->varying = value->varying;
    return ir_add(
        reverse,
        (struct ir){.op = IR_POP, .type = value->type, .pair = push, .varying = value->varying});
}

/* The position after which a write would spoil a second load. */
static int spoiled_after(const struct ir *load)
{
    int position = load->position;
    for (const struct ir_block *b = load->block; b->prologue; b = b->parent)
        if (ir_is_loop(b->owner))
            position = b->owner->position;
    return position;
}

static bool can_reload(const struct ir *load)
{
    const struct ir_variable *v = load->variable;
    if (v->last_write < spoiled_after(load))
        return true;
    IR_ACCESSES (i, v)
        if (i->op == IR_SOLVE ||
            (ir_writes(i) && i->position > load->position && ir_encloses(load->block, i->block)))
            return false;
    return v->array && v->varying;
}

static struct ir *plain(struct ir *value)
{
    while (value->op == IR_DETACH || value->op == IR_PARTIAL)
        value = value->args[0];
    return value;
}

/* Whether it is cheap, and needs no push in its own block. The setup works out what does not vary.
 */
static bool can_recompute(const struct ir *value, int steps)
{
    if (value->op == IR_LOAD)
        return can_reload(value);
    if (!value->varying)
        return true;
    if (value->op == IR_CALL || value->op == IR_DIVIDE || steps == 0)
        return false;
    for (int k = 0; k < IR_ARGUMENTS && value->args[k]; k++) {
        const struct ir *x = plain(value->args[k]);
        if (x->varying && x->block == value->block && !x->copy && !can_recompute(x, steps - 1))
            return false;
    }
    return true;
}

struct ir *recall(struct compilation *c, struct ir *value)
{
    if (!value || (value = plain(value))->op == IR_CONSTANT || !ir_scope(value)->prologue)
        return value;
    if (value->copy)
        return value->copy;
    struct ir_block *block = value->block;
    struct ir_builder prologue = {c, block->prologue, NULL};
    if (!can_recompute(value, MOST_STEPS)) {
        value->copy = push_and_pop(&(struct ir_builder){c, block, block->pushes}, &prologue, value);
        block->pushes = value->copy->pair;
        return value->copy;
    }
    struct ir model = ir_model_of(value);
    for (int k = 0; k < IR_ARGUMENTS; k++)
        model.args[k] = recall(c, model.args[k]);
    if (value->op == IR_LOAD && spoiled_after(value) < value->variable->restore_after)
        value->variable->restore_after = spoiled_after(value);
    return value->copy = ir_add(&prologue, model);
}
