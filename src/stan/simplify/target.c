/* What is added to the target is split into terms, and each is added where that costs least. */
#include "stan/simplify/rewriter.h"

#include <math.h>

static void accumulate(struct rewriter *r, struct ir_variable *v, struct ir *term)
{
    make_write(r, (struct ir){.op = IR_ACCUMULATE, .variable = v, .args = {NULL, term}});
}

/* A term that is the same at every turn of a loop is multiplied by their number. */
static void add_term(struct rewriter *r, struct ir *term)
{
    struct ir_block *block = r->block;
    if (!term->varying) {
        accumulate(r, r->f->constant, term);
    } else if (block->owner && block->owner->op == IR_FOR && ir_depth(term) < block->depth) {
        struct ir *count = block->owner->args[0];
        r->block = block->parent;
        add_term(r, MAKE(r, IR_SELECT, MAKE(r, IR_LESS, make_constant(r, IR_INT, 0), count),
                         MAKE(r, IR_MULTIPLY, make_conversion(r, count, IR_REAL), term),
                         make_constant(r, IR_REAL, 0)));
        r->block = block;
    } else {
        accumulate(r, r->f->target, term);
    }
}

static void add_logarithm(struct rewriter *r, struct ir *factor, double coefficient)
{
    size_t k = 0;
    while (k < r->product_count && r->products[k].coefficient != coefficient)
        k++;
    if (k == r->product_count) {
        struct ir_variable *v = ir_new_variable(r->c, "product", IR_REAL, false);
        v->product = v->varying = true;
        APPEND(r->c, r->products, r->product_count, ((struct log_product){coefficient, v}));
    }
    make_write(r, (struct ir){.op = IR_LOG_FACTOR,
                              .variable = r->products[k].variable,
                              .args = {NULL, factor}});
}

/* If `old` is a logarithm in a loop, which only the target needs, gives its argument. */
static struct ir *factor_of(struct rewriter *r, const struct ir *old)
{
    if (old->op != IR_CALL || old->uses > 1 || !r->f->differentiated || !old->copy->varying ||
        old->copy->block != r->block || !ir_outermost_loop(r->block))
        return NULL;
    struct ir *x = copy_of(r, old->args[0]);
    return equal(old->text, "mc_log") ? x
           : equal(old->text, "mc_log1p_of_fraction")
               ? MAKE(r, IR_ADD, make_constant(r, IR_REAL, 1), x)
               : NULL;
}

/* Whether Stan's dropped constants are somewhere in this sum. */
static bool is_unnormalised(const struct ir *old, int depth)
{
    bool linear = old->op == IR_ADD || old->op == IR_SUBTRACT || old->op == IR_NEGATE ||
                  old->op == IR_MULTIPLY;
    return old->op == IR_UNNORMALISED ||
           (linear && depth > 0 &&
            (is_unnormalised(old->args[0], depth - 1) ||
             (old->args[1] && is_unnormalised(old->args[1], depth - 1))));
}

/* A weight from the data leaves the dropped constants constant. */
static struct ir *without_mark(struct rewriter *r, const struct ir *old)
{
    for (int k = 0; old->op == IR_MULTIPLY && k < 2; k++)
        if (old->args[k]->op == IR_UNNORMALISED && !old->args[1 - k]->varying)
            return MAKE(r, IR_MULTIPLY, copy_of(r, old->args[1 - k]),
                        copy_of(r, old->args[k]->args[0]));
    return copy_of(r, old);
}

void add_to_target(struct rewriter *r, const struct ir *old, double coefficient)
{
    struct ir *factor, *const *x = old->args;
    bool splits =
        old->type == IR_REAL && ((old->uses == 1 && old->varying) || is_unnormalised(old, 3));
    if (splits && (old->op == IR_ADD || old->op == IR_SUBTRACT)) {
        add_to_target(r, x[0], coefficient);
        add_to_target(r, x[1], old->op == IR_ADD ? coefficient : -coefficient);
    } else if (splits && (old->op == IR_NEGATE || old->op == IR_UNNORMALISED)) {
        add_to_target(r, x[0], old->op == IR_NEGATE ? -coefficient : coefficient);
    } else if (splits && old->op == IR_MULTIPLY && x[0]->op == IR_CONSTANT &&
               isnormal(coefficient * x[0]->number)) {
        add_to_target(r, x[1], coefficient * x[0]->number);
    } else if ((factor = factor_of(r, old))) {
        add_logarithm(r, factor, coefficient);
    } else {
        add_term(r, MAKE(r, IR_MULTIPLY, make_constant(r, IR_REAL, coefficient),
                         make_conversion(r, without_mark(r, old), IR_REAL)));
    }
}

void finish_products(struct rewriter *r)
{
    for (size_t k = 0; k < r->product_count; k++) {
        r->products[k].variable->since = r->block;
        struct ir *sum =
            make_load(r, (struct ir){.op = IR_LOAD, .variable = r->products[k].variable});
        add_term(r,
                 MAKE(r, IR_MULTIPLY, make_constant(r, IR_REAL, r->products[k].coefficient), sum));
    }
}
