/* Value numbering. Each write gives its variable a new version, which a load is keyed by. */
#include "stan/simplify/rewriter.h"

#include <stdint.h>

/* Loops are unrolled up to this many turns, and this many instructions in all. */
enum { MOST_TURNS = 8, MOST_UNROLLED = 200 };

static struct ir **bucket(struct rewriter *r, const struct ir *i)
{
    uint64_t hash;
    memcpy(&hash, &i->number, sizeof hash);
    hash += i->op + (uintptr_t)i->variable + ((uint64_t)i->version << 8);
    for (int k = 0; k < (i->op == IR_CHECK ? 1 : IR_ARGUMENTS); k++)
        hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15U + (uintptr_t)i->args[k];
    return &r->known[(hash * 0x9e3779b97f4a7c15U >> 32) % REWRITER_BUCKETS];
}

static bool same(const struct ir *a, const struct ir *b)
{
    if (a->op != b->op || a->args[0] != b->args[0])
        return false;
    if (a->op == IR_CHECK)
        return a->fault == b->fault;
    uint64_t numbers[2];
    memcpy(&numbers[0], &a->number, sizeof(double));
    memcpy(&numbers[1], &b->number, sizeof(double));
    return memcmp((const void *)a->args, (const void *)b->args, sizeof a->args) == 0 &&
           numbers[0] == numbers[1] && a->variable == b->variable && a->version == b->version &&
           (a->op > IR_CONVERT || a->type == b->type) && (!a->text || equal(a->text, b->text));
}

/* An equal instruction that has run by now, or NULL. */
static struct ir *look_up(struct rewriter *r, const struct ir *model)
{
    for (struct ir **link = bucket(r, model); *link;) {
        struct ir *i = *link;
        if (i->block && i->block->closed)
            *link = i->same_hash;
        else if (same(i, model))
            return i;
        else
            link = &i->same_hash;
    }
    return NULL;
}

static struct ir *remember(struct rewriter *r, struct ir model, struct ir_block *block)
{
    struct ir *i = ir_new(r->c, model), **first = bucket(r, i);
    i->same_hash = *first;
    *first = i;
    if (block)
        ir_insert(block, NULL, i);
    return i;
}

struct ir *make_constant(struct rewriter *r, enum ir_type type, double number)
{
    struct ir model = {.op = IR_CONSTANT, .type = type, .number = number};
    if (type != IR_REAL && number == 0)
        model.number = 0; /* and not its negative */
    struct ir *known = look_up(r, &model);
    return known ? known : remember(r, model, NULL);
}

struct ir *make_conversion(struct rewriter *r, struct ir *value, enum ir_type type)
{
    return make_value(r, (struct ir){.op = IR_CONVERT, .type = type, .args = {value}});
}

struct ir_block *block_for_depth(const struct rewriter *r, int depth)
{
    struct ir_block *result = r->block;
    for (struct ir_block *b = r->block; b->depth > depth; b = b->parent)
        if (ir_is_loop(b->owner))
            result = b->parent;
    return result;
}

static int deepest_argument(const struct ir *i)
{
    int depth = 0;
    for (int k = 0; k < IR_ARGUMENTS; k++)
        if (i->args[k] && ir_depth(i->args[k]) > depth)
            depth = ir_depth(i->args[k]);
    return depth;
}

struct ir *make_value(struct rewriter *r, struct ir model)
{
    struct ir *known = fold(r, &model);
    if (known || (known = look_up(r, &model)))
        return known;
    return remember(r, model, block_for_depth(r, deepest_argument(&model)));
}

struct ir *make_load(struct rewriter *r, struct ir model)
{
    struct ir_variable *v = model.variable;
    const struct ir *stored = v->stored;
    if (stored && stored->op == IR_STORE && stored->args[0] == model.args[0])
        return stored->args[1];
    model.version = v->version;
    struct ir *known = look_up(r, &model);
    if (known)
        return known;
    v->marks = 1; /* its last store is wanted */
    int depth = deepest_argument(&model);
    struct ir_block *block = block_for_depth(r, v->since->depth > depth ? v->since->depth : depth);
    if (v->array && !r->f->target)
        block = r->block;
    model.speculative |= v->array && block != r->block;
    return remember(r, model, block);
}

static void new_version(struct rewriter *r, struct ir_variable *v, struct ir *stored)
{
    v->version = ++r->versions;
    v->since = r->block;
    v->stored = stored;
    v->marks = 0;
}

void make_write(struct rewriter *r, struct ir model)
{
    struct ir_variable *v = model.variable;
    bool element = model.op == IR_STORE || model.op == IR_ACCUMULATE;
    if (element)
        model.args[1] = make_conversion(r, model.args[1], v->type);
    if (model.op == IR_ACCUMULATE && ir_is(model.args[1], 0))
        return;
    /* It absorbs a write to the same place that nothing has read. Sums are kept apart until
     * differentiation, so that their terms can still go different ways. */
    struct ir *earlier = v->stored;
    if (element && earlier && !v->marks && earlier->block == r->block &&
        earlier->args[0] == model.args[0] &&
        (model.op == IR_STORE || earlier->op == IR_STORE || r->f->differentiated)) {
        if (model.op == IR_ACCUMULATE) {
            model.op = earlier->op;
            model.args[1] = MAKE(r, IR_ADD, earlier->args[1], model.args[1]);
        }
        ir_remove(earlier);
    }
    model.varying = v->varying;
    struct ir *i = ir_add(&(struct ir_builder){r->c, r->block, NULL}, model);
    new_version(r, v, element ? i : NULL);
}

/* A check that is the same at every turn is made once, before the loop. */
static void make_check(struct rewriter *r, struct ir model)
{
    if (ir_is(model.args[0], true) || look_up(r, &model))
        return;
    struct ir_block *block = r->block;
    if (block->owner && block->owner->op == IR_FOR && deepest_argument(&model) < block->depth) {
        r->block = block->parent;
        struct ir *empty =
            MAKE(r, IR_LESS_EQUAL, block->owner->args[0], make_constant(r, IR_INT, 0));
        model.args[0] = MAKE(r, IR_OR, model.args[0], empty);
        make_check(r, model);
        r->block = block;
        return;
    }
    model.varying = model.args[0]->varying;
    remember(r, model, block);
}

struct ir *copy_of(struct rewriter *r, const struct ir *old)
{
    return !old                     ? NULL
           : old->op == IR_CONSTANT ? make_constant(r, old->type, old->number)
                                    : old->copy;
}

/* Makes x = x + y an accumulation. */
static void recognise_sum(struct rewriter *r, const struct ir *old, struct ir *model)
{
    const struct ir *sum = old->args[1];
    for (int k = 0; k < (sum->op == IR_ADD ? 2 : sum->op == IR_SUBTRACT); k++) {
        const struct ir *load = sum->args[k];
        if (load->op != IR_LOAD || load->variable != old->variable || sum->uses > 1 ||
            load->version != old->variable->version || copy_of(r, load->args[0]) != model->args[0])
            continue;
        struct ir *term = copy_of(r, sum->args[1 - k]);
        model->op = IR_ACCUMULATE;
        model->args[1] = sum->op == IR_ADD ? term : MAKE(r, IR_NEGATE, term);
        return;
    }
}

static void copy_block(struct rewriter *r, const struct ir_block *old);

static void forget_writes(struct rewriter *r, const struct ir_block *old)
{
    IR_WALK (i, old)
        if (ir_writes(i))
            new_version(r, i->variable, NULL);
}

static struct ir_block *copy_inside(struct rewriter *r, struct ir *owner,
                                    const struct ir_block *old)
{
    struct ir_block *block = r->block = ir_new_block(r->c, r->block, owner);
    if (ir_is_loop(owner)) {
        owner->body = block;
        forget_writes(r, old);
    }
    copy_block(r, old);
    block->closed = true;
    r->block = block->parent;
    forget_writes(r, old);
    return block;
}

/* Such a loop or branch stays one, since each push has one pop, and they are kept or removed
 * together. */
static bool uses_tape(const struct ir_block *block)
{
    IR_WALK (i, block)
        if (i->op == IR_PUSH || i->op == IR_POP)
            return true;
    return false;
}

static void copy_control(struct rewriter *r, struct ir *old, struct ir model)
{
    const struct ir *head = model.args[0];
    bool fixed = head && head->op == IR_CONSTANT && !uses_tape(old->body) &&
                 !(old->otherwise && uses_tape(old->otherwise));
    if (fixed && old->op == IR_IF) {
        copy_block(r, ir_is(head, false) ? old->otherwise : old->body);
    } else if (fixed && (head->number <= 1 ||
                         (r->f->target && head->number <= MOST_TURNS &&
                          head->number * (old->end - old->position) <= MOST_UNROLLED))) {
        for (int turn = 0; turn < head->number; turn++) {
            old->copy = make_constant(r, IR_INT, turn);
            copy_block(r, old->body);
        }
    } else {
        if (head && old->op == IR_FOR && head->op == IR_SIZE && ir_is(head->args[1], 1))
            model.args[0] = head->args[0];
        struct ir *i = old->copy = ir_new(r->c, model);
        i->body = copy_inside(r, i, old->body);
        i->otherwise = old->otherwise ? copy_inside(r, i, old->otherwise) : NULL;
        ir_insert(r->block, NULL, i);
    }
}

static void copy_instruction(struct rewriter *r, struct ir *old)
{
    struct ir model = ir_model_of(old);
    for (int k = 0; k < IR_ARGUMENTS; k++)
        model.args[k] = copy_of(r, old->args[k]);
    model.pair = copy_of(r, old->pair);
    if (old->op == IR_STORE)
        recognise_sum(r, old, &model);
    if (ir_is_pure(old)) {
        old->copy = make_value(r, model);
    } else if (old->op == IR_LOAD) {
        old->version = old->variable->version;
        old->copy = make_load(r, model);
    } else if (ir_writes(old) && old->variable == r->f->target && r->f->masked) {
        add_to_target(r, old->args[1], 1);
    } else if (ir_writes(old)) {
        make_write(r, model);
    } else if (old->op == IR_CHECK) {
        make_check(r, model);
    } else if (old->body) {
        copy_control(r, old, model);
    } else {
        old->copy = ir_add(&(struct ir_builder){r->c, r->block, NULL}, model);
    }
}

static void copy_block(struct rewriter *r, const struct ir_block *old)
{
    IR_EACH (i, old)
        copy_instruction(r, i);
}

void rewrite(struct compilation *c, struct ir_function *f)
{
    struct rewriter *r = NEW(c, struct rewriter);
    r->c = c;
    r->f = f;
    r->block = ir_new_block(c, NULL, NULL);
    IR_VARIABLES (v, f)
        new_version(r, v, NULL);
    copy_block(r, f->body);
    finish_products(r);
    f->body = r->block;
}
