#include "base/text.h"
#include "stan/emit/emitter.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

const char *c_string(struct emitter *e, const char *text)
{
    char *result = mc_alloc(e->c->arena, 4 * strlen(text) + 3, 1), *end = stpcpy(result, "\"");
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        end += sprintf(end, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    *end = '"';
    return result;
}

const char *c_type(enum ir_type type, bool varying)
{
    if (varying)
        return type == IR_BOOL ? "mc_mask" : "mc_real";
    return type == IR_BOOL ? "bool" : type == IR_INT ? "long" : "double";
}

/* The number keeps it apart from all other names, and from those of C and its headers. */
const char *c_name(struct emitter *e, const struct ir_variable *v)
{
    if (v->storage == IR_ARGUMENT)
        return v->name;
    char *name = FORMAT(e, "%s_v%d", v->name, v->id);
    for (char *at = name; *at; at++)
        if (!isascii(*at) || !isalnum(*at))
            *at = '_';
    return name;
}

bool is_field(const struct emitter *e, const struct ir_variable *v)
{
    return v->storage == IR_GLOBAL || (e->f->target && !v->varying && v->marks & PART_LANES);
}

const char *c_variable(struct emitter *e, const struct ir_variable *v)
{
    return FORMAT(e, "%s%s", is_field(e, v) ? "d->" : "", c_name(e, v));
}

const char *c_element(struct emitter *e, const struct ir *access)
{
    const struct ir_variable *v = access->variable;
    const char *name = c_variable(e, v);
    if (!v->array)
        return name;
    const char *index = c_value(e, access->args[0], false);
    if (access->speculative && !ir_is(access->args[0], 0))
        index = FORMAT(e, "mc_stan_clamp(%s, %s%s_size)", index,
                       v->varying && v->storage == IR_LOCAL ? "d->" : "",
                       v->storage == IR_ARGUMENT ? "position" : name);
    return FORMAT(e, "%s[%s]%s", name, index,
                  v->storage == IR_ARGUMENT && !v->varying ? "[lane]" : "");
}

static const char *constant(struct emitter *e, const struct ir *i)
{
    double x = i->number;
    if (i->type != IR_REAL)
        return i->type == IR_INT ? FORMAT(e, "%.0f", x) : x != 0 ? "true" : "false";
    if (!isfinite(x))
        return isnan(x) ? "NAN" : x > 0 ? "INFINITY" : "-INFINITY";
    struct mc_short_text digits = mc_text_of_number(x);
    return FORMAT(e, "%s%s", digits.text, strpbrk(digits.text, ".e") ? "" : ".0");
}

const char *c_value(struct emitter *e, const struct ir *i, bool varying)
{
    const char *text = i->op == IR_CONSTANT ? constant(e, i)
                       : i->marks & INLINED ? c_definition(e, i)
                                            : i->name;
    if (!varying || i->varying)
        return text;
    return FORMAT(e, i->type == IR_BOOL ? "mc_stan_mask(%s)" : "mc_splat(%s)", text);
}

/* For an operator of C, which takes a double beside a vector. */
static const char *operand(struct emitter *e, const struct ir *i, bool varying)
{
    const char *text = c_value(e, i, varying && i->type != IR_REAL);
    int depth = 0;
    for (const char *at = text; *at; at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if ((depth == 0 && *at == ' ') || (at == text && *at == '-'))
            return FORMAT(e, "(%s)", text);
    }
    return text;
}

const char *c_fused(struct emitter *e, const char *sum, const struct ir *term, bool negated)
{
    if (!(term->marks & INLINED) || !term->varying)
        return NULL;
    if (term->op == IR_NEGATE)
        return c_fused(e, sum, term->args[0], !negated);
    if (term->op != IR_MULTIPLY)
        return NULL;
    const struct ir *a = term->args[0];
    const char *first = negated && a->varying ? operand(e, a, true) : c_value(e, a, true);
    return FORMAT(e, "mc_fma(%s%s, %s, %s)", negated ? "-" : "", first,
                  c_value(e, term->args[1], true), sum);
}

static bool is_product(const struct ir *i)
{
    return i->marks & INLINED && i->varying &&
           (i->op == IR_MULTIPLY || (i->op == IR_NEGATE && is_product(i->args[0])));
}

static const char *fused_sum(struct emitter *e, const struct ir *i)
{
    struct ir *const *x = i->args;
    if (is_product(x[1]))
        return c_fused(e, c_value(e, x[0], true), x[1], i->op == IR_SUBTRACT);
    const char *other = c_value(e, x[1], true);
    return c_fused(e, i->op == IR_ADD ? other : FORMAT(e, "-(%s)", other), x[0], false);
}

/* Outside loops on lanes, a call is not inlined: that saves compiling it many times. */
static const char *call(struct emitter *e, const struct ir *i)
{
    const char *arguments[IR_ARGUMENTS], *name = i->text;
    size_t count = 0;
    for (; count < IR_ARGUMENTS && i->args[count]; count++)
        arguments[count] = c_value(e, i->args[count], true);
    if (!i->varying || !ir_outermost_loop(i->block)) {
        const char *outline = FORMAT(e, "MC_STAN_OUTLINE_%zu(%s)\n", count, name);
        size_t k = 0;
        while (k < e->outlines.count && !equal(e->outlines.pieces[k], outline))
            k++;
        if (k == e->outlines.count)
            APPEND(e->c, e->outlines.pieces, e->outlines.count, outline);
        name = FORMAT(e, "%s_outlined", name);
    }
    return FORMAT(e, "%s(%s)%s", name, mc_join_texts(e->c->arena, arguments, count, ", "),
                  i->varying ? "" : "[0]");
}

static const char *variate(struct emitter *e, const struct ir *i)
{
    const char *arguments = "run->rng";
    for (size_t k = 0; k < IR_ARGUMENTS && i->args[k]; k++)
        arguments = FORMAT(e, "%s, %s", arguments, c_value(e, i->args[k], false));
    return FORMAT(e, "%s(%s)[run->lane]", i->text, arguments);
}

static const char *conversion(struct emitter *e, const struct ir *i)
{
    const struct ir *x = i->args[0];
    if (!i->varying)
        return FORMAT(e, "(%s)%s", c_type(i->type, false), operand(e, x, false));
    return x->type == IR_BOOL ? FORMAT(e, "mc_indicator(%s)", c_value(e, x, true))
                              : c_value(e, x, true);
}

static const char *selection(struct emitter *e, const struct ir *i)
{
    struct ir *const *x = i->args;
    if (x[0]->varying)
        return FORMAT(e, "mc_select(%s, %s, %s)", c_value(e, x[0], true), c_value(e, x[1], true),
                      c_value(e, x[2], true));
    const char *sides[2];
    for (int k = 0; k < 2; k++)
        sides[k] = x[k + 1]->varying == i->varying ? operand(e, x[k + 1], false)
                                                   : c_value(e, x[k + 1], true);
    return FORMAT(e, "%s ? %s : %s", operand(e, x[0], false), sides[0], sides[1]);
}

static const char *operation(struct emitter *e, const struct ir *i)
{
    /* For scalars, and for lanes if that differs. */
    static const char *const forms[][2] = {
        [IR_TRUNCATE] = {"mc_stan_truncate(%s)"},
        [IR_NEGATE] = {"-%s"},
        [IR_ABS] = {"fabs(%s)", "mc_abs(%s)"},
        [IR_ADD] = {"%s + %s"},
        [IR_SUBTRACT] = {"%s - %s"},
        [IR_MULTIPLY] = {"%s * %s"},
        [IR_DIVIDE] = {"%s / %s"},
        [IR_QUOTIENT] = {"mc_stan_quotient(%s, %s)"},
        [IR_REMAINDER] = {"mc_stan_remainder(%s, %s)"},
        [IR_SIZE] = {"mc_stan_size(%s, %s)"},
        [IR_INDEX] = {"%s * %s + %s"},
        [IR_LESS] = {"%s < %s"},
        [IR_LESS_EQUAL] = {"%s <= %s"},
        [IR_EQUAL] = {"%s == %s"},
        [IR_UNEQUAL] = {"%s != %s"},
        [IR_IN_RANGE] = {"mc_stan_in_range(%s, %s)"},
        [IR_NOT] = {"!%s", "~%s"},
        [IR_AND] = {"%s && %s", "%s & %s"},
        [IR_OR] = {"%s || %s", "%s | %s"},
    };
    const char *x[3] = {0};
    for (int k = 0; k < 3 && i->args[k]; k++)
        x[k] = operand(e, i->args[k], i->varying);
    return FORMAT(e, forms[i->op][i->varying && forms[i->op][1]], x[0], x[1], x[2]);
}

const char *c_definition(struct emitter *e, const struct ir *i)
{
    static const char *const members[] = {
        [IR_BOOL] = "whole", [IR_INT] = "whole", [IR_REAL] = "real"};
    if (!part_computes(e->part, i))
        return FORMAT(e, "record++->%s", members[i->type]);
    switch (i->op) {
    case IR_CONVERT:
        return conversion(e, i);
    case IR_SELECT:
        return selection(e, i);
    case IR_CALL:
        return call(e, i);
    case IR_LOAD:
        return FORMAT(e, i->variable->product ? "mc_log_product(%s)" : "%s", c_element(e, i));
    case IR_DRAW:
        return variate(e, i);
    case IR_POP:
        if (i->varying)
            return i->type == IR_BOOL ? "(mc_mask)*--tape" : "*--tape";
        return FORMAT(e, "stack.items[--stack.count].%s", members[i->type]);
    case IR_ADD:
    case IR_SUBTRACT:
        return is_product(i->args[0]) || is_product(i->args[1]) ? fused_sum(e, i) : operation(e, i);
    default:
        return operation(e, i);
    }
}
