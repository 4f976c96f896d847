#include "stan/infer/infer.h"

static bool set(unsigned *marks, unsigned mark)
{
    bool fresh = !(*marks & mark);
    *marks |= mark;
    return fresh;
}

/* Returns whether it marked anything that a backward pass may have left behind. */
static bool visit(struct ir *i, struct dependence d)
{
    struct ir *owner = i->block->owner;
    if ((i->variable && ir_writes(i) && i->variable->marks & d.mark) ||
        (i->op == IR_AGAIN && owner->marks & d.mark))
        i->marks |= d.mark;
    if (!(i->marks & d.mark))
        return false;
    bool again = owner && set(&owner->marks, d.mark) && owner->op == IR_REPEAT;
    for (int k = 0; k < IR_ARGUMENTS; k++)
        if (i->args[k] && (!d.follows || d.follows(i, k)))
            i->args[k]->marks |= d.mark;
    if ((i->op == IR_LOAD || i->op == IR_POP) && (!d.follows || d.follows(i, SOURCE)))
        again |= set(i->pair ? &i->pair->marks : &i->variable->marks, d.mark);
    return again;
}

void mark_dependences(struct compilation *c, struct ir_function *f, struct dependence d)
{
    struct ir **all = NULL;
    size_t count = 0;
    IR_WALK (i, f->body) {
        APPEND(c, all, count, i);
        i->marks = d.is_root(i) ? i->marks | d.mark : i->marks & ~d.mark;
        if (i->variable)
            i->variable->marks &= ~d.mark;
    }
    for (bool again = true; again;) {
        again = false;
        for (size_t k = count; k-- > 0;)
            again |= visit(all[k], d);
    }
}
