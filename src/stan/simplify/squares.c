/* Sufficient statistics. A loop may add the squares of residuals that are linear in values of the
 * parameters, with coefficients from the data. That sum is |A x|^2, which equals |R x|^2 if A = QR.
 * So the setup fills a table with A and leaves R in it, and the lanes loop over the few rows of R.
 * Rows that read different elements, as by a group's index, are factored apart. */
#include "stan/simplify/simplify.h"

#include <math.h>

enum { MOST_PARTS = 200 }; /* of one residual */

struct column {
    struct ir *value; /* the same at every turn, or a load at an index from the data; NULL for 1 */
    struct ir *coefficient;
};

struct residual {
    struct ir_builder b;
    struct ir *loop;
    size_t count, part_count;
    struct column *columns;
    const struct ir *parts[MOST_PARTS];
};

static bool is_invariant(const struct ir *i, const struct ir *loop)
{
    return ir_depth(i) < loop->body->depth;
}

static bool is_keyed(const struct residual *r, struct column column)
{
    return column.value && !is_invariant(column.value, r->loop);
}

static bool is_group_load(const struct ir *i, const struct ir *loop)
{
    return i->op == IR_LOAD && i->args[0] && !i->args[0]->varying &&
           i->variable->last_write < loop->position && !moves_with(i->args[0], loop);
}

static void add_column(struct residual *r, struct ir *value, struct ir *coefficient)
{
    for (size_t k = 0; k < r->count; k++)
        if (r->columns[k].value == value) {
            r->columns[k].coefficient = IR(&r->b, IR_ADD, r->columns[k].coefficient, coefficient);
            return;
        }
    APPEND(r->b.c, r->columns, r->count, ((struct column){value, coefficient}));
}

/* Adds `factor` times `i`. False if that is not linear. */
static bool expand(struct residual *r, struct ir *i, struct ir *factor)
{
    struct ir *const *x = i->args;
    if (r->part_count == MOST_PARTS)
        return false;
    r->parts[r->part_count++] = i;
    if (!i->varying) {
        add_column(r, NULL, IR(&r->b, IR_MULTIPLY, factor, i));
        return true;
    }
    if (is_invariant(i, r->loop) || is_group_load(i, r->loop)) {
        add_column(r, i, factor);
        return true;
    }
    switch (i->op) {
    case IR_ADD:
        return expand(r, x[0], factor) && expand(r, x[1], factor);
    case IR_SUBTRACT:
        return expand(r, x[0], factor) && expand(r, x[1], IR(&r->b, IR_NEGATE, factor));
    case IR_NEGATE:
        return expand(r, x[0], IR(&r->b, IR_NEGATE, factor));
    case IR_MULTIPLY:
        return x[0]->varying != x[1]->varying &&
               expand(r, x[x[1]->varying], IR(&r->b, IR_MULTIPLY, factor, x[x[0]->varying]));
    case IR_DIVIDE:
        return !x[1]->varying && expand(r, x[0], IR(&r->b, IR_DIVIDE, factor, x[1]));
    default:
        return false;
    }
}

/* Takes the factors that are the same at every turn out of `i`, and multiplies `scale` by them. */
static struct ir *unscaled(struct residual *r, struct ir *i, struct ir **scale)
{
    if (i->op == IR_NEGATE) {
        *scale = IR(&r->b, IR_NEGATE, *scale);
        return unscaled(r, i->args[0], scale);
    }
    if (i->op != IR_MULTIPLY || !is_invariant(i->args[0], r->loop) || !i->args[1]->varying)
        return i;
    *scale = IR(&r->b, IR_MULTIPLY, *scale, i->args[0]);
    return unscaled(r, i->args[1], scale);
}

/* x, if this is the library's square(x). */
static struct ir *root_of(const struct ir *i)
{
    if (i->op != IR_PARTIAL || i->args[0]->op != IR_DETACH)
        return NULL;
    const struct ir *product = i->args[0]->args[0];
    struct ir *x = i->args[1];
    return product->op == IR_MULTIPLY && product->args[0] == x && product->args[1] == x ? x : NULL;
}

/* Whether it rejects only where a part of the residual, and so the whole, is not finite. */
static bool guards(const struct residual *r, const struct ir *check)
{
    const struct ir *test = check->args[0], *x = NULL;
    if (check->op != IR_CHECK || !check->varying || check->fault != IR_REJECT)
        return false;
    if (test->op == IR_EQUAL && test->args[0] == test->args[1])
        x = test->args[0];
    if (test->op == IR_LESS && test->args[0]->op == IR_ABS && ir_is(test->args[1], INFINITY))
        x = test->args[0]->args[0];
    for (size_t k = 0; k < r->part_count; k++)
        if (r->parts[k] == x)
            return true;
    return false;
}

static struct ir *integer(struct residual *r, size_t number)
{
    return ir_constant(r->b.c, IR_INT, (double)number);
}

static void require_finite(struct ir_builder *b, struct ir *x, struct ir check)
{
    check.op = IR_CHECK;
    check.args[0] = IR(b, IR_LESS, IR(b, IR_ABS, x), ir_constant(b->c, IR_REAL, INFINITY));
    ir_add(b, check);
}

/* mc_stan_compress gives the layout. */
struct table {
    struct ir_variable *variable;
    size_t keys, width;
};

static struct ir *cell(struct residual *r, struct table t, struct ir *row, size_t column)
{
    return IR(&r->b, IR_INDEX, row, integer(r, t.width), integer(r, 2 + column));
}

static struct table fill_table(struct residual *r)
{
    struct ir *loop = r->loop;
    struct table t = {.variable = ir_new_variable(r->b.c, "coefficients", IR_REAL, true)};
    for (size_t k = 0; k < r->count; k++)
        t.keys += is_keyed(r, r->columns[k]);
    t.width = 1 + t.keys + r->count;
    for (size_t k = 0, key = 0; k < r->count; k++) {
        struct column column = r->columns[k];
        if (is_keyed(r, column))
            IR_ACCESS(&r->b, IR_STORE, t.variable, cell(r, t, loop, key++), column.value->args[0]);
        require_finite(&r->b, column.coefficient,
                       (struct ir){.fault = IR_DECLINE, .text = "data that are not finite"});
        IR_ACCESS(&r->b, IR_STORE, t.variable, cell(r, t, loop, t.keys + k), column.coefficient);
    }
    r->b = (struct ir_builder){r->b.c, loop->block, loop};
    IR_ACCESS(
        &r->b, IR_RESIZE, t.variable, NULL,
        IR(&r->b, IR_ADD, integer(r, 1), IR(&r->b, IR_SIZE, loop->args[0], integer(r, t.width))));
    r->b.before = loop->next;
    IR_ACCESS(&r->b, IR_COMPRESS, t.variable, NULL, loop->args[0], integer(r, t.keys),
              integer(r, t.width));
    return t;
}

static struct ir *read_integer(struct residual *r, struct table t, struct ir *index)
{
    return IR(&r->b, IR_TRUNCATE, IR_ACCESS(&r->b, IR_LOAD, t.variable, index));
}

static struct ir *residual_of_row(struct residual *r, struct table t, struct ir *row)
{
    struct ir *sum = ir_constant(r->b.c, IR_REAL, 0);
    for (size_t k = 0, key = 0; k < r->count; k++) {
        struct ir *value = r->columns[k].value;
        if (is_keyed(r, r->columns[k])) {
            struct ir load = ir_model_of(value);
            load.args[0] = read_integer(r, t, cell(r, t, row, key++));
            value = ir_add(&r->b, load);
        }
        struct ir *term = IR_ACCESS(&r->b, IR_LOAD, t.variable, cell(r, t, row, t.keys + k));
        sum = IR(&r->b, IR_ADD, sum, value ? IR(&r->b, IR_MULTIPLY, term, value) : term);
    }
    return sum;
}

static bool compress_term(struct compilation *c, struct ir *addition)
{
    struct ir *loop = addition->block->owner, *one = ir_constant(c, IR_REAL, 1);
    struct residual r = {.b = {c, loop->block, loop}, .loop = loop};
    struct ir *weight = one, *scale = one;
    struct ir *x = root_of(unscaled(&r, addition->args[1], &weight));
    if (!x)
        return false;
    x = unscaled(&r, x, &scale);
    r.b = (struct ir_builder){c, loop->body, addition};
    if (!expand(&r, x, one))
        return false;

    struct table t = fill_table(&r);
    struct ir *row = ir_enter(&r.b, IR_FOR, read_integer(&r, t, integer(&r, 0)));
    x = residual_of_row(&r, t, row);
    IR_EACH (i, loop->body)
        if (guards(&r, i)) {
            require_finite(&r.b, x,
                           (struct ir){.fault = IR_REJECT, .text = i->text, .args = {NULL, x}});
            ir_remove(i);
        }
    x = IR(&r.b, IR_MULTIPLY, scale, x);
    IR_ACCESS(&r.b, IR_ACCUMULATE, addition->variable, NULL,
              IR(&r.b, IR_MULTIPLY, weight, IR(&r.b, IR_MULTIPLY, x, x)));
    ir_remove(addition);
    return true;
}

/* A rejection that is put off until after the loop must not let a lane go on to end the run. */
static bool may_end_run(const struct ir *loop)
{
    IR_WALK (i, loop->body)
        if (i->op == IR_CHECK && i->varying && i->fault == IR_FATAL)
            return true;
    return false;
}

void compress_squares(struct compilation *c, struct ir_function *f)
{
    struct ir **additions = NULL;
    size_t count = 0;
    IR_WALK (i, f->body) {
        const struct ir *loop = i->block->owner;
        if (i->variable == f->target && loop && loop->op == IR_FOR &&
            loop == ir_outermost_loop(i->block) && !may_end_run(loop))
            APPEND(c, additions, count, i);
    }
    for (size_t k = 0; k < count; k++)
        if (compress_term(c, additions[k]))
            ir_survey(f);
}
