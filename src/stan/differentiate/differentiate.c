/* Reverse mode, by transforming the source. The adjoint of the target is known to be 1 from the
 * start. So a loop that only adds to the target is reversed turn by turn, and needs no tape. */
#include "stan/differentiate/differentiate.h"

#include "stan/differentiate/tape.h"
#include "stan/infer/infer.h"

#include <limits.h>

enum {
    ACTIVE = 1,   /* it varies, and the target has a derivative by it */
    SURE = 2,     /* it is wanted wherever it is computed */
    REVERSED = 4, /* a loop or branch that holds its own reverse */
};

/* What undoes a store to an array, in case the reverse sweep reads the array. */
struct restoration {
    const struct ir *forward;
    struct ir *store;
};

struct sweep {
    struct compilation *c;
    struct ir_function *f;
    struct ir_builder b;
    size_t restoration_count;
    struct restoration *restorations;
};

static bool adds_to_target(const struct ir *i)
{
    return i->op == IR_ACCUMULATE && i->variable->storage == IR_ARGUMENT;
}

static bool has_derivative(const struct ir *i, int argument)
{
    if (argument == SOURCE)
        return true;
    if (!i->args[argument]->varying || i->args[argument]->type != IR_REAL)
        return false;
    return (i->op >= IR_NEGATE && i->op <= IR_DIVIDE) || i->op == IR_SELECT || i->op == IR_STORE ||
           i->op == IR_ACCUMULATE || (i->op == IR_PARTIAL && argument < 2);
}

static struct ir *real(struct sweep *s, double number)
{
    return ir_constant(s->c, IR_REAL, number);
}

/* A scalar starts from zero each time that the reverse of `home` runs. */
static struct ir_variable *new_adjoint(struct sweep *s, const char *name, struct ir_block *home)
{
    struct ir_variable *v =
        ir_new_variable(s->c, mc_sprintf(s->c->arena, "by_%s", name), IR_REAL, !home);
    v->varying = v->zeroed = true;
    if (home) {
        struct ir_block *start = home->prologue ? home->prologue : home;
        IR_ACCESS((&(struct ir_builder){s->c, start, start->first}), IR_STORE, v, NULL, real(s, 0));
    }
    return v;
}

static struct ir_variable *adjoint_of(struct sweep *s, struct ir_variable *v)
{
    if (!v->adjoint)
        v->adjoint = new_adjoint(s, v->name, v->array ? NULL : v->home);
    return v->adjoint;
}

/* Accesses the adjoint of the element that `i` accesses. */
static struct ir *access_adjoint(struct sweep *s, const struct ir *i, enum ir_op op,
                                 struct ir *value)
{
    return ir_add(&s->b, (struct ir){.op = op,
                                     .variable = adjoint_of(s, i->variable),
                                     .args = {recall(s->c, i->args[0]), value},
                                     .speculative = i->speculative});
}

static void contribute(struct sweep *s, const struct ir *i, int argument, struct ir *amount)
{
    struct ir *x = i->args[argument];
    if (!x->adjoint)
        x->adjoint = new_adjoint(s, x->variable ? x->variable->name : "value", x->block);
    if (x->block == i->block && i->op != IR_SELECT && (i->marks & SURE || ir_writes(i)))
        x->marks |= SURE;
    IR_ACCESS(&s->b, IR_ACCUMULATE, x->adjoint, NULL, amount);
}

/* What was computed though it is not wanted may have any slope, and must still give zero. */
static struct ir *scaled(struct sweep *s, const struct ir *i, struct ir *adjoint, struct ir *slope)
{
    struct ir *product = IR(&s->b, IR_MULTIPLY, adjoint, slope);
    if (i->marks & SURE)
        return product;
    return IR(&s->b, IR_SELECT, IR(&s->b, IR_EQUAL, adjoint, real(s, 0)), real(s, 0), product);
}

/* The part of the adjoint of `i` that goes to its argument k. */
static struct ir *share(struct sweep *s, struct ir *i, int k, struct ir *adjoint)
{
    struct ir_builder *b = &s->b;
    struct ir *x;
    switch (i->op) {
    case IR_NEGATE:
        return IR(b, IR_NEGATE, adjoint);
    case IR_SUBTRACT:
        return k ? IR(b, IR_NEGATE, adjoint) : adjoint;
    case IR_ABS:
        x = recall(s->c, i->args[0]);
        return IR(b, IR_SELECT, IR(b, IR_LESS, x, real(s, 0)), IR(b, IR_NEGATE, adjoint),
                  IR(b, IR_SELECT, IR(b, IR_EQUAL, x, real(s, 0)), real(s, 0), adjoint));
    case IR_MULTIPLY:
        return scaled(s, i, adjoint, recall(s->c, i->args[1 - k]));
    case IR_DIVIDE:
        x = scaled(s, i, adjoint, IR(b, IR_DIVIDE, real(s, 1), recall(s->c, i->args[1])));
        return k ? IR(b, IR_NEGATE, scaled(s, i, x, recall(s->c, i))) : x;
    case IR_SELECT:
        x = recall(s->c, i->args[0]);
        return IR(b, IR_SELECT, x, k == 1 ? adjoint : real(s, 0), k == 1 ? real(s, 0) : adjoint);
    case IR_PARTIAL:
        return k ? scaled(s, i, adjoint, recall(s->c, i->args[2])) : adjoint;
    default:
        return adjoint;
    }
}

static void reverse_value(struct sweep *s, struct ir *i)
{
    struct ir *adjoint = IR_ACCESS(&s->b, IR_LOAD, i->adjoint, NULL);
    if (i->op == IR_LOAD)
        access_adjoint(s, i, IR_ACCUMULATE, adjoint);
    for (int k = 0; k < IR_ARGUMENTS && i->args[k]; k++)
        if (has_derivative(i, k))
            contribute(s, i, k, share(s, i, k, adjoint));
}

static void reverse_write(struct sweep *s, struct ir *i)
{
    struct ir_variable *v = i->variable;
    struct ir_builder forward = {s->c, i->block, i};
    if (i->op == IR_RESIZE && i->marks & ACTIVE)
        IR_ACCESS(&forward, IR_RESIZE, adjoint_of(s, v), NULL, i->args[1]);
    if (i->op != IR_STORE && i->op != IR_ACCUMULATE)
        return;
    if (i->marks & ACTIVE) {
        struct ir *adjoint = v == s->f->target ? real(s, 1) : access_adjoint(s, i, IR_LOAD, NULL);
        if (i->op == IR_STORE)
            access_adjoint(s, i, IR_STORE, real(s, 0));
        if (has_derivative(i, 1))
            contribute(s, i, 1, adjoint);
    }
    if (v->array && v->varying) {
        struct ir *old = push_and_pop(&forward, &s->b, ir_load_of(&forward, i));
        struct restoration r = {i, IR_ACCESS(&s->b, IR_STORE, v, recall(s->c, i->args[0]), old)};
        r.store->speculative = i->speculative;
        APPEND(s->c, s->restorations, s->restoration_count, r);
    }
}

/* How often a repeat has run, as a value that follows it. */
static struct ir *count_turns(struct sweep *s, struct ir *loop)
{
    struct ir_variable *turns = ir_new_variable(s->c, "turns", IR_INT, false);
    turns->last_write = INT_MAX;
    struct ir_builder b = {s->c, loop->block, loop};
    IR_ACCESS(&b, IR_STORE, turns, NULL, ir_constant(s->c, IR_INT, 0));
    b = (struct ir_builder){s->c, loop->body, loop->body->first};
    IR_ACCESS(&b, IR_ACCUMULATE, turns, NULL, ir_constant(s->c, IR_INT, 1));
    b = (struct ir_builder){s->c, loop->block, loop->next};
    return IR_ACCESS(&b, IR_LOAD, turns, NULL);
}

static void reverse_instructions(struct sweep *s, const struct ir_block *block);

static void reverse_control(struct sweep *s, struct ir *i)
{
    struct ir *head = recall(s->c, i->op == IR_REPEAT ? count_turns(s, i) : i->args[0]);
    struct ir *reverse = ir_enter(&s->b, i->op == IR_IF ? IR_IF : IR_FOR, head);
    struct ir_block *sides[][2] = {{i->body, reverse->body}, {i->otherwise, reverse->otherwise}};
    for (int k = 0; k < 2 && sides[k][0]; k++) {
        struct ir_builder prologue = {s->c, ir_new_block(s->c, NULL, NULL), NULL};
        sides[k][0]->prologue = prologue.block;
        if (i->op == IR_FOR)
            i->copy = IR(&prologue, IR_SUBTRACT,
                         IR(&prologue, IR_SUBTRACT, head, ir_constant(s->c, IR_INT, 1)), reverse);
        s->b.block = sides[k][1];
        reverse_instructions(s, sides[k][0]);
        ir_splice(prologue.block, s->b.block, s->b.block->first);
    }
    ir_leave(&s->b);
}

/* Instructions that this pass added have no position. */
static void reverse_instructions(struct sweep *s, const struct ir_block *block)
{
    for (struct ir *i = block->last; i; i = i->previous) {
        if (i->position == 0 || i->marks & REVERSED)
            continue;
        if (i->body)
            reverse_control(s, i);
        else if (ir_writes(i))
            reverse_write(s, i);
        else if (i->adjoint)
            reverse_value(s, i);
    }
}

/* Whether the lanes' only result from this block is what it adds to the target, and the adjoints of
 * what it reads stay those of the same values. */
static bool only_adds_to_target(const struct sweep *s, const struct ir_block *block)
{
    IR_WALK (i, block) {
        const struct ir_variable *v = i->variable;
        if (!v || !v->varying || v == s->f->target || ir_encloses(block, v->home))
            continue;
        if (ir_writes(i) || (i->marks & ACTIVE && v->last_write > block->owner->position))
            return false;
    }
    return true;
}

static void reverse_in_place(struct sweep *s, struct ir_block *block)
{
    IR_EACH (i, block) {
        if (!i->body || !only_adds_to_target(s, i->body) ||
            (i->otherwise && !only_adds_to_target(s, i->otherwise)))
            continue;
        i->marks |= REVERSED;
        reverse_in_place(s, i->body);
        if (i->otherwise)
            reverse_in_place(s, i->otherwise);
    }
    s->b = (struct ir_builder){s->c, block, NULL};
    reverse_instructions(s, block);
}

void differentiate(struct compilation *c, struct ir_function *f)
{
    struct sweep s = {.c = c, .f = f};
    ir_survey(f);
    IR_WALK (i, f->body)
        i->marks = 0;
    IR_VARIABLES (v, f)
        v->restore_after = INT_MAX;
    mark_dependences(c, f, (struct dependence){ACTIVE, adds_to_target, has_derivative});
    struct ir_variable *gradient = f->position->adjoint =
        ir_new_variable(c, "gradient", IR_REAL, true);
    gradient->storage = IR_ARGUMENT;
    gradient->output = gradient->varying = true;
    reverse_in_place(&s, f->body);
    for (size_t k = 0; k < s.restoration_count; k++) {
        struct restoration r = s.restorations[k];
        if (r.forward->position < r.store->variable->restore_after)
            ir_remove(r.store);
    }
    f->differentiated = true;
}
