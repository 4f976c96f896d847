/* All lanes run both sides of a branch on a parameter, and a mask keeps each side's effects to its
 * own lanes. The selections also give the other lanes a derivative of exactly zero. */
#include "stan/simplify/simplify.h"

struct mask {
    struct ir *lanes; /* NULL outside any such branch */
    int depth;        /* of the innermost */
};

static void mask_effect(struct ir_builder *b, struct ir *i, struct mask mask)
{
    struct ir_variable *v = i->variable;
    /* The setup does not stop at an index that is out of range here, since no lane may get to it.
     */
    i->speculative |= v && v->array && i->args[0];
    if (i->op == IR_CHECK && i->fault != IR_DECLINE) {
        i->args[0] = IR(b, IR_OR, i->args[0], IR(b, IR_NOT, mask.lanes));
    } else if (v && (i->op == IR_STORE || i->op == IR_ACCUMULATE) && v->varying && !v->unmasked) {
        struct ir *otherwise = ir_constant(b->c, v->type, 0);
        if (i->op == IR_STORE && v->home->depth < mask.depth)
            otherwise = ir_load_of(b, i);
        i->args[1] = IR(b, IR_SELECT, mask.lanes, i->args[1], otherwise);
    }
}

static void mask_block(struct compilation *c, struct ir_block *block, struct mask mask)
{
    IR_EACH (i, block) {
        struct ir_builder b = {c, block, i};
        struct ir_block *sides[] = {i->body, i->otherwise};
        bool varies = i->op == IR_IF && i->varying;
        for (int k = 0; k < 2 && sides[k]; k++) {
            struct mask inner = mask;
            if (varies) {
                struct ir *side = k ? IR(&b, IR_NOT, i->args[0]) : i->args[0];
                inner = (struct mask){mask.lanes ? IR(&b, IR_AND, mask.lanes, side) : side,
                                      sides[k]->depth};
            }
            mask_block(c, sides[k], inner);
            if (varies)
                ir_splice(sides[k], block, i);
        }
        if (varies)
            ir_remove(i);
        else if (mask.lanes)
            mask_effect(&b, i, mask);
    }
}

void apply_masks(struct compilation *c, struct ir_function *f)
{
    mask_block(c, f->body, (struct mask){0});
    f->masked = true;
}
