#include "stan/lower/lowering.h"

/* So that a printf format shows it as it is. */
static const char *literally(struct lowering *l, const char *text)
{
    char *result = mc_alloc(l->c->arena, 2 * strlen(text) + 1, 1), *end = result;
    for (; *text; *end++ = *text++)
        if (*text == '%')
            *end++ = '%';
    return result;
}

void check_that(struct lowering *l, enum ir_fault fault, struct ir *condition,
                struct arguments message)
{
    if (l->unchecked)
        return;
    struct ir check = {.op = IR_CHECK, .fault = fault, .args = {condition}};
    check.text = l->caller && *l->caller ? mc_sprintf(l->c->arena, "%s: ", l->caller) : "";
    int numbers = 0;
    for (size_t i = 0; i < message.count; i++) {
        const struct value *piece = message.items[i];
        const char *text = piece->text ? literally(l, piece->text) : "...";
        if (piece->scalar && numbers + 1 < IR_ARGUMENTS) {
            check.args[++numbers] = value_as(l, piece, IR_REAL);
            text = piece->type.integer ? "%.0f" : "%g";
        }
        check.text = mc_sprintf(l->c->arena, "%s%s", check.text, text);
    }
    ir_add(&l->b, check);
}

void check_same_sizes(struct lowering *l, enum ir_fault fault, const char *what,
                      const struct value *a, const struct value *b, int axes)
{
    struct ir *empty = ir_constant(l->c, IR_BOOL, false);
    for (int axis = 0; axis < axes; axis++) {
        struct ir *size = a->sizes[axis], *other = b->sizes[axis];
        check_that(l, fault, OP(l, IR_OR, empty, OP(l, IR_EQUAL, size, other)),
                   ARGUMENTS(value_text(l, what), value_text(l, " have the sizes "),
                             value_scalar(l, size), value_text(l, " and "), value_scalar(l, other),
                             value_text(l, ", which must match")));
        /* The elements of an empty array have no sizes. */
        if (axis < a->type.arrays)
            empty = OP(l, IR_OR, empty, OP(l, IR_EQUAL, size, INTEGER(l, 0)));
    }
}
