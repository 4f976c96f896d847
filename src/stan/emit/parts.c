#include "stan/emit/emitter.h"
#include "stan/infer/infer.h"

/* Whether the setup leaves the value that this load must see. */
static bool is_final(const struct ir *load)
{
    const struct ir *loop = ir_outermost_loop(load->block);
    return load->variable->last_write < (loop ? loop : load)->position;
}

static bool is_costly(const struct ir *i)
{
    if (i->varying || i->op > IR_POP)
        return false;
    bool costly = i->op == IR_CALL || i->op == IR_DIVIDE || i->op == IR_POP ||
                  (i->op == IR_LOAD && !is_final(i));
    for (int k = 0; k < IR_ARGUMENTS; k++)
        costly |= i->args[k] && i->args[k]->block == i->block && i->args[k]->marks & RECORDED;
    return costly;
}

static bool is_lane_result(const struct ir *i)
{
    return i->varying && (i->op == IR_CHECK || (ir_writes(i) && i->variable->output));
}

static bool lanes_follow(const struct ir *i, int argument)
{
    return !(i->marks & RECORDED) && i->op != IR_RESIZE && (argument != SOURCE || i->varying);
}

static bool is_setup_result(const struct ir *i)
{
    if (i->varying)
        return i->marks & PART_LANES && (i->op == IR_RESIZE || i->op == IR_PUSH || i->op == IR_POP);
    return i->op == IR_CHECK ||
           (i->marks & PART_LANES && (i->marks & RECORDED || i->op == IR_LOAD));
}

static bool setup_follows(const struct ir *i, int argument)
{
    (void)argument;
    return !i->varying || i->op == IR_RESIZE;
}

void mark_parts(struct compilation *c, struct ir_function *f)
{
    ir_survey(f);
    IR_VARIABLES (v, f)
        v->marks = f->target ? 0 : PART_SCALAR;
    IR_WALK (i, f->body) {
        if (i->op == IR_UNSUPPORTED)
            decline(c, "%s", i->text);
        i->marks = !f->target ? PART_SCALAR : is_costly(i) ? RECORDED : 0;
    }
    if (!f->target)
        return;
    mark_dependences(c, f, (struct dependence){PART_LANES, is_lane_result, lanes_follow});
    mark_dependences(c, f, (struct dependence){PART_SETUP, is_setup_result, setup_follows});
    IR_WALK (i, f->body) {
        if (!(i->marks & PART_LANES))
            i->marks &= ~RECORDED;
        else if (i->op == IR_LOAD && !(i->marks & RECORDED))
            i->variable->marks |= PART_LANES;
    }
}

bool part_computes(enum part part, const struct ir *i)
{
    return part == PART_SCALAR || (part == PART_LANES ? lanes_follow(i, 0) : setup_follows(i, 0));
}

/* A value that reads memory may not be put off past a write. */
static bool can_inline(const struct ir *i)
{
    if (i->op > IR_LOAD || i->op == IR_CALL || i->marks & RECORDED)
        return false;
    if (i->op == IR_LOAD && !i->variable->array && i->variable->last_write == 0)
        return true;
    if (i->uses != 1 || i->user->block != i->block || i->user->op == IR_FOR)
        return i->uses == 0;
    for (const struct ir *between = i; i->marks & READS_MEMORY && between != i->user;
         between = between->next)
        if (ir_writes(between) || between->body)
            return false;
    return true;
}

void mark_inlined(struct ir_function *f, enum part part)
{
    IR_WALK (i, f->body) {
        i->uses = 0;
        i->marks &= ~(INLINED | READS_MEMORY);
        for (int k = 0; k < IR_ARGUMENTS && i->marks & part && part_computes(part, i); k++)
            if (i->args[k])
                i->args[k]->uses++, i->args[k]->user = i;
    }
    IR_WALK (i, f->body) {
        if (i->op == IR_LOAD && i->variable->last_write)
            i->marks |= READS_MEMORY;
        for (int k = 0; k < IR_ARGUMENTS; k++)
            if (i->args[k] && i->args[k]->marks & INLINED)
                i->marks |= i->args[k]->marks & READS_MEMORY;
        if (can_inline(i))
            i->marks |= INLINED;
    }
}
