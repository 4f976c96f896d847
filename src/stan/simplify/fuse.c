/* A loop sinks to the first statement that it cannot pass. If that is a loop of the same length,
 * and each turn of it needs only the same turn of the first, the two become one. */
#include "stan/simplify/simplify.h"

#include <limits.h>

static bool conflict(const struct ir *a, const struct ir *b)
{
    return (ir_writes(a) || ir_writes(b)) && (a->op != IR_ACCUMULATE || b->op != IR_ACCUMULATE);
}

/* A bit for each axis, from the last, whose index is that of the loop. */
static unsigned axes_of(const struct ir *index, const struct ir *loop)
{
    if (!index || index->op != IR_INDEX)
        return index == loop;
    return axes_of(index->args[0], loop) << 1 | (index->args[2] == loop);
}

static struct ir *first_obstacle(const struct ir *loop)
{
    int first = INT_MAX;
    IR_WALK (a, loop->body)
        for (const struct ir *b = a->next_access; b && b->position < first; b = b->next_access)
            if (b->position > loop->end && conflict(a, b))
                first = b->position;
    struct ir *next = loop->next;
    while (next && next->end < first)
        next = next->next;
    return next;
}

static bool can_fuse(const struct ir *first, const struct ir *second)
{
    if (second->op != IR_FOR || second->args[0] != first->args[0])
        return false;
    IR_WALK (a, first->body)
        for (const struct ir *b = a->next_access; b && b->position <= second->end;
             b = b->next_access)
            if (b->position > second->position && conflict(a, b) &&
                !(axes_of(a->args[0], first) & axes_of(b->args[0], second)))
                return false;
    return true;
}

static bool fuse_in(struct ir_function *f, const struct ir_block *block)
{
    bool changed = false;
    IR_EACH (loop, block) {
        struct ir *second = loop->op == IR_FOR ? first_obstacle(loop) : NULL;
        if (!second || !can_fuse(loop, second)) {
            changed |= loop->body && fuse_in(f, loop->body);
            changed |= loop->otherwise && fuse_in(f, loop->otherwise);
            continue;
        }
        IR_WALK (i, loop->body)
            for (int k = 0; k < IR_ARGUMENTS; k++)
                if (i->args[k] == loop)
                    i->args[k] = second;
        ir_splice(loop->body, second->body, second->body->first);
        ir_remove(loop);
        ir_survey(f);
        changed = true;
    }
    return changed;
}

bool fuse_loops(struct ir_function *f)
{
    return fuse_in(f, f->body);
}
