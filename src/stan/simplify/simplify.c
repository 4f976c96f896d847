#include "stan/simplify/simplify.h"

#include "stan/infer/infer.h"

#include <math.h>

enum { WANTED = 1, MOST_ROUNDS = 12 };

static bool has_effect(const struct ir *i)
{
    return i->op == IR_SHAPE || i->op == IR_DECLARE || i->op == IR_CHECK ||
           (ir_writes(i) && i->variable->output);
}

static void tidy(struct compilation *c, struct ir_function *f)
{
    ir_survey(f);
    rewrite(c, f);
    mark_dependences(c, f, (struct dependence){WANTED, has_effect, NULL});
    IR_WALK (i, f->body)
        if (!(i->marks & WANTED))
            ir_remove(i);
    ir_survey(f);
}

static bool restructure(struct compilation *c, struct ir_function *f)
{
    bool changed = redirect_sums(c, f);
    ir_survey(f);
    changed |= contract_arrays(c, f);
    ir_survey(f);
    return fuse_loops(f) || changed;
}

void simplify(struct compilation *c, struct ir_function *f)
{
    infer_varying(f);
    tidy(c, f);
    if (!f->target)
        return;
    infer_varying(f);
    apply_masks(c, f);
    /* A rewrite counts on the uses that the one before it left, so two rounds must find nothing. */
    for (int round = 0, idle = 0; round < MOST_ROUNDS && idle < 2; round++) {
        infer_varying(f);
        tidy(c, f);
        idle = restructure(c, f) ? 0 : idle + 1;
    }
    IR_WALK (i, f->body)
        if (i->op == IR_UNNORMALISED)
            i->op = IR_SUBTRACT, c->drops_terms = true;
    ir_survey(f);
    compress_squares(c, f);
    infer_varying(f);
    tidy(c, f);
    tabulate(c, f);
    infer_varying(f);
    tidy(c, f);
    require_uniform_control(c, f);
    IR_WALK (i, f->body)
        if (i->op == IR_IS_DATA)
            decline(c, CONSTANTS_MATTER);
}

void simplify_gradient(struct compilation *c, struct ir_function *f)
{
    for (int round = 0; round < 3; round++)
        tidy(c, f);
    struct ir_builder b = {c, f->body, NULL};
    struct ir *constant = IR_ACCESS(&b, IR_LOAD, f->constant, NULL);
    IR_ACCESS(&b, IR_ACCUMULATE, f->target, NULL, constant)->varying = true;
    /* Stan may leave that term out. */
    ir_add(&b, (struct ir){.op = IR_CHECK,
                           .fault = IR_DECLINE,
                           .text = "a term that depends on data alone and is not finite",
                           .args = {IR(&b, IR_LESS, IR(&b, IR_ABS, constant),
                                       ir_constant(c, IR_REAL, INFINITY))}});
}
