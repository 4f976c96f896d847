#include "stan/ir/ir.h"

/* Over all passes. Inlining can make a program grow exponentially. */
enum { MOST_INSTRUCTIONS = 1500000 };

struct ir *ir_following(const struct ir *i, const struct ir_block *within)
{
    if (i->body && i->body->first)
        return i->body->first;
    if (i->otherwise && i->otherwise->first)
        return i->otherwise->first;
    while (!i->next && i->block != within) {
        const struct ir *owner = i->block->owner;
        if (i->block == owner->body && owner->otherwise && owner->otherwise->first)
            return owner->otherwise->first;
        i = owner;
    }
    return i->next;
}

bool ir_encloses(const struct ir_block *outer, const struct ir_block *inner)
{
    while (inner && inner != outer)
        inner = inner->parent;
    return inner != NULL;
}

struct ir *ir_outermost_loop(const struct ir_block *block)
{
    struct ir *loop = NULL;
    for (; block; block = block->parent)
        if (ir_is_loop(block->owner))
            loop = block->owner;
    return loop;
}

/* NOLINTBEGIN(clang-analyzer-core.NullDereference): the operation says what it has */
static enum ir_type type_of(const struct ir *i)
{
    switch (i->op) {
    case IR_CONSTANT:
    case IR_CONVERT:
        return i->type;
    case IR_TRUNCATE:
        return IR_INT;
    case IR_LESS ... IR_IS_DATA:
        return IR_BOOL;
    case IR_SELECT:
        return i->args[1]->type;
    case IR_CALL:
    case IR_UNSUPPORTED:
        return IR_REAL;
    case IR_LOAD:
        return i->variable->type;
    default:
        return i->args[0]->type;
    }
}
/* NOLINTEND(clang-analyzer-core.NullDereference) */

struct ir *ir_new(struct compilation *c, struct ir model)
{
    if (++c->instructions > MOST_INSTRUCTIONS)
        decline(c, "a program that is too large once its functions are inlined");
    struct ir *i = NEW(c, struct ir);
    *i = model;
    if (i->op <= IR_LOAD) {
        i->type = type_of(i);
        i->varying = i->variable && i->variable->varying;
        for (int k = 0; k < IR_ARGUMENTS; k++)
            i->varying |= i->args[k] && i->args[k]->varying;
    }
    return i;
}

struct ir *ir_constant(struct compilation *c, enum ir_type type, double number)
{
    return ir_new(c, (struct ir){.op = IR_CONSTANT, .type = type, .number = number});
}

struct ir_variable *ir_new_variable(struct compilation *c, const char *name, enum ir_type type,
                                    bool array)
{
    struct ir_variable *v = NEW(c, struct ir_variable);
    *v = (struct ir_variable){.name = name, .id = ++c->variables, .type = type, .array = array};
    return v;
}

struct ir_block *ir_new_block(struct compilation *c, struct ir_block *parent, struct ir *owner)
{
    struct ir_block *block = NEW(c, struct ir_block);
    *block = (struct ir_block){
        .owner = owner, .parent = parent, .depth = parent ? parent->depth + 1 : 0};
    return block;
}

struct ir ir_model_of(const struct ir *i)
{
    return (struct ir){.op = i->op,
                       .type = i->type,
                       .args = {i->args[0], i->args[1], i->args[2], i->args[3]},
                       .number = i->number,
                       .text = i->text,
                       .variable = i->variable,
                       .callee = i->callee,
                       .pair = i->pair,
                       .fault = i->fault,
                       .varying = i->varying,
                       .speculative = i->speculative};
}

void ir_insert(struct ir_block *block, struct ir *before, struct ir *i)
{
    i->block = block;
    i->next = before;
    i->previous = before ? before->previous : block->last;
    *(i->previous ? &i->previous->next : &block->first) = i;
    *(before ? &before->previous : &block->last) = i;
    if (i->body)
        i->body->parent = block;
    if (i->otherwise)
        i->otherwise->parent = block;
}

/* Its own links stay, so that a loop over its block can go on. */
void ir_remove(struct ir *i)
{
    *(i->previous ? &i->previous->next : &i->block->first) = i->next;
    *(i->next ? &i->next->previous : &i->block->last) = i->previous;
}

void ir_splice(struct ir_block *from, struct ir_block *to, struct ir *before)
{
    for (struct ir *i; (i = from->first);) {
        ir_remove(i);
        ir_insert(to, before, i);
    }
}

struct ir *ir_add(struct ir_builder *b, struct ir model)
{
    struct ir *i = ir_new(b->c, model);
    ir_insert(b->block, b->before, i);
    return i;
}

struct ir *ir_load_of(struct ir_builder *b, const struct ir *access)
{
    struct ir *load = IR_ACCESS(b, IR_LOAD, access->variable, access->args[0]);
    load->speculative = access->speculative;
    return load;
}

struct ir *ir_convert(struct ir_builder *b, struct ir *value, enum ir_type type)
{
    if (value->type == type)
        return value;
    if (type == IR_BOOL)
        return IR(b, IR_UNEQUAL, value, ir_constant(b->c, value->type, 0));
    if (type < value->type)
        decline(b->c, "a real number in the place of an integer");
    if (value->op == IR_CONSTANT)
        return ir_constant(b->c, type, value->number);
    return ir_add(b, (struct ir){.op = IR_CONVERT, .type = type, .args = {value}});
}

struct ir *ir_enter(struct ir_builder *b, enum ir_op op, struct ir *argument)
{
    struct ir *i = IR(b, op, argument);
    i->type = op == IR_FOR ? IR_INT : IR_NONE;
    i->otherwise = op == IR_IF ? ir_new_block(b->c, b->block, i) : NULL;
    b->block = i->body = ir_new_block(b->c, b->block, i);
    b->before = NULL;
    return i;
}

void ir_leave(struct ir_builder *b)
{
    b->before = b->block->owner->next;
    b->block = b->block->parent;
}

static void note_access(struct ir *i)
{
    struct ir_variable *v = i->variable;
    *(v->first_access ? &v->last_access->next_access : &v->first_access) = i;
    v->last_access = i;
    while (!ir_encloses(v->home, i->block))
        v->home = v->home->parent;
    if (ir_writes(i))
        v->last_write = i->position;
}

void ir_survey(struct ir_function *f)
{
    IR_WALK (i, f->body) {
        i->uses = 0;
        i->next_access = NULL;
        i->block->depth = i->block->parent ? i->block->parent->depth + 1 : 0;
        if (i->variable)
            i->variable->first_access = NULL;
    }
    int position = 0;
    struct ir_variable **last = &f->variables;
    IR_WALK (i, f->body) {
        i->position = i->end = ++position;
        for (struct ir_block *b = i->block; b && b->owner; b = b->parent)
            b->owner->end = position;
        for (int k = 0; k < IR_ARGUMENTS; k++)
            if (i->args[k])
                i->args[k]->uses++, i->args[k]->user = i;
        struct ir_variable *v = i->variable;
        if (v && !v->first_access) {
            v->home = v->storage == IR_LOCAL ? i->block : f->body;
            v->last_write = 0;
            *last = v;
            last = &v->next;
        }
        if (v)
            note_access(i);
    }
    *last = NULL;
}
