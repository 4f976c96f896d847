/* Algebra on one instruction. Nothing here loses a NaN or an infinity. */
#include "stan/simplify/rewriter.h"

#include <math.h>

static bool is_constant(const struct ir *i)
{
    return i->op == IR_CONSTANT;
}

static struct ir *evaluate(struct rewriter *r, const struct ir *i)
{
    double x[IR_ARGUMENTS] = {0};
    for (int k = 0; k < IR_ARGUMENTS && i->args[k]; k++) {
        if (!is_constant(i->args[k]))
            return NULL;
        x[k] = i->args[k]->number;
    }
    double a = x[0], b = x[1];
    const double results[] = {
        [IR_CONVERT] = a,
        [IR_TRUNCATE] = fabs(a) < 0x1p31 ? trunc(a) : 0,
        [IR_NEGATE] = -a,
        [IR_ABS] = fabs(a),
        [IR_ADD] = a + b,
        [IR_SUBTRACT] = a - b,
        [IR_MULTIPLY] = a * b,
        [IR_DIVIDE] = a / b,
        [IR_QUOTIENT] = b != 0 ? trunc(a / b) : 0,
        [IR_REMAINDER] = b != 0 ? fmod(a, b) : 0,
        [IR_SIZE] = a > 0 && b > 0 ? fmin(a * b, 0x1p48) : 0,
        [IR_INDEX] = a * b + x[2],
        [IR_LESS] = a < b,
        [IR_LESS_EQUAL] = a <= b,
        [IR_EQUAL] = a == b,
        [IR_UNEQUAL] = a != b,
        [IR_IN_RANGE] = 0 <= a && a < b,
        [IR_NOT] = a == 0,
    };
    if (i->op > IR_NOT)
        return NULL;
    enum ir_type type = i->op == IR_CONVERT    ? i->type
                        : i->op == IR_TRUNCATE ? IR_INT
                        : i->op >= IR_LESS     ? IR_BOOL
                                               : i->args[0]->type;
    return make_constant(r, type, results[i->op]);
}

/* Whether it is a constant plus something. Constants come first in sums and products. */
static bool is_shifted(const struct ir *i)
{
    return i->op == IR_ADD && is_constant(i->args[0]);
}

/* Brings the constant of a sum of integers to the front, where it can cancel. */
static struct ir *fold_integer_sum(struct rewriter *r, enum ir_op op, struct ir *a, struct ir *b)
{
    if (op == IR_SUBTRACT && a == b)
        return make_constant(r, IR_INT, 0);
    if (op == IR_SUBTRACT && is_constant(b))
        return MAKE(r, IR_ADD, MAKE(r, IR_NEGATE, b), a);
    if (op == IR_SUBTRACT && a->op == IR_ADD && (a->args[0] == b || a->args[1] == b))
        return a->args[a->args[0] == b];
    if (is_shifted(b) && is_constant(a))
        return MAKE(r, op, MAKE(r, op, a, b->args[0]), b->args[1]);
    if (is_shifted(b))
        return MAKE(r, op, MAKE(r, op, a, b->args[1]), b->args[0]);
    if (is_shifted(a))
        return MAKE(r, IR_ADD, a->args[0], MAKE(r, op, a->args[1], b));
    return NULL;
}

static struct ir *fold_sum(struct rewriter *r, enum ir_op op, struct ir *a, struct ir *b)
{
    if (ir_is(b, 0) || (op == IR_ADD && ir_is(a, 0)))
        return ir_is(b, 0) ? a : b;
    if (b->op == IR_NEGATE)
        return MAKE(r, op == IR_ADD ? IR_SUBTRACT : IR_ADD, a, b->args[0]);
    if (op == IR_ADD && a->op == IR_NEGATE)
        return MAKE(r, IR_SUBTRACT, b, a->args[0]);
    return a->type == IR_INT ? fold_integer_sum(r, op, a, b) : NULL;
}

static struct ir *fold_product(struct rewriter *r, struct ir *a, struct ir *b)
{
    if (ir_is(a, 1) || ir_is(a, -1))
        return ir_is(a, 1) ? b : MAKE(r, IR_NEGATE, b);
    if (a->op == IR_NEGATE)
        return MAKE(r, IR_NEGATE, MAKE(r, IR_MULTIPLY, a->args[0], b));
    if (b->op == IR_NEGATE)
        return MAKE(r, IR_NEGATE, MAKE(r, IR_MULTIPLY, a, b->args[0]));
    /* A moderate constant joins a factor that changes less often. */
    if (b->op == IR_MULTIPLY && b->varying && is_constant(b->args[0]) &&
        fabs(log2(fabs(b->args[0]->number))) <= 8 &&
        (is_constant(a) || ir_depth(a) < ir_depth(b->args[1])))
        return MAKE(r, IR_MULTIPLY, MAKE(r, IR_MULTIPLY, b->args[0], a), b->args[1]);
    return NULL;
}

/* By a reciprocal, if that is exact, or can be worked out less often. */
static struct ir *fold_division(struct rewriter *r, struct ir *a, struct ir *b)
{
    int exponent;
    bool worthwhile =
        is_constant(b) ? fabs(frexp(b->number, &exponent)) == 0.5 && isnormal(b->number)
                       : (a->varying && !b->varying) ||
                             (b->varying && block_for_depth(r, ir_depth(b))->depth < ir_depth(a));
    if (!worthwhile || is_constant(a))
        return NULL;
    return MAKE(r, IR_MULTIPLY, a, MAKE(r, IR_DIVIDE, make_constant(r, IR_REAL, 1), b));
}

static struct ir *fold_comparison(struct rewriter *r, enum ir_op op, struct ir *a, struct ir *b)
{
    if (op == IR_IN_RANGE) {
        const struct ir *count = a->op == IR_FOR ? a->args[0] : NULL;
        bool inside = count == b ||
                      (count && b->op == IR_SIZE && count == b->args[0] && ir_is(b->args[1], 1));
        return inside ? make_constant(r, IR_BOOL, true) : NULL;
    }
    if (a == b && a->type == IR_INT)
        return make_constant(r, IR_BOOL, op == IR_EQUAL || op == IR_LESS_EQUAL);
    if (op == IR_UNEQUAL && ir_is(b, 0) && a->op == IR_CONVERT && a->args[0]->type == IR_BOOL)
        return a->args[0];
    return NULL;
}

static struct ir *fold_select(struct ir *const *x)
{
    if (is_constant(x[0]) || x[1] == x[2])
        return ir_is(x[0], false) ? x[2] : x[1];
    return NULL;
}

static bool is_continuous(const struct ir *i)
{
    return i->varying && i->op != IR_CONVERT && i->op != IR_CALL && i->op != IR_SELECT;
}

struct ir *fold(struct rewriter *r, struct ir *model)
{
    enum ir_op op = model->op;
    struct ir *a = model->args[0], *b = model->args[1], *result;
    if (!a)
        return NULL;
    if ((result = evaluate(r, model)))
        return result;
    bool commutes = op == IR_ADD || op == IR_MULTIPLY || op == IR_AND || op == IR_OR;
    if (commutes && (is_constant(b) || (!is_constant(a) && ir_depth(b) < ir_depth(a)))) {
        model->args[0] = b, model->args[1] = a;
        a = b, b = model->args[1];
    }
    switch (op) {
    case IR_CONVERT:
        return a->type == model->type ? a : NULL;
    case IR_NEGATE:
    case IR_NOT:
        return a->op == op ? a->args[0] : NULL;
    case IR_ADD:
    case IR_SUBTRACT:
        return fold_sum(r, op, a, b);
    case IR_MULTIPLY:
        return fold_product(r, a, b);
    case IR_DIVIDE:
        return fold_division(r, a, b);
    case IR_LESS ... IR_IN_RANGE:
        return fold_comparison(r, op, a, b);
    case IR_AND:
    case IR_OR:
        return a == b ? a : !is_constant(a) ? NULL : ir_is(a, op == IR_OR) ? a : b;
    case IR_IS_DATA:
        return a->varying == ir_is(b, false) ? make_constant(r, IR_BOOL, !a->varying) : NULL;
    case IR_SELECT:
        return fold_select(model->args);
    case IR_CALL:
        /* A power of a parameter need not be exact, as one of data or of whole numbers must. */
        if (equal(model->text, "mc_pow") && r->f->masked && is_continuous(a))
            model->text = "mc_stan_quick_pow";
        return NULL;
    case IR_PARTIAL:
        return !b->varying || r->f->differentiated ? a : NULL;
    case IR_DETACH:
    case IR_DATA_ONLY:
        return !a->varying || r->f->differentiated ? a : NULL;
    default:
        return NULL;
    }
}
