#include "base/text.h"
#include "stan/lower/lowering.h"

void bind_name(struct lowering *l, const char *name, const struct value *v)
{
    l->scope = mc_copy(l->c->arena, &(struct scope){name, v, l->scope}, 1, sizeof(struct scope));
}

const struct value *find_name(struct lowering *l, const char *name)
{
    for (const struct scope *s = l->scope; s; s = s->next)
        if (equal(s->name, name))
            return s->value;
    decline(l->c, "the unknown name %s", name);
}

struct ir *lower_scalar(struct lowering *l, const struct ast *node, enum ir_type type)
{
    return value_as(l, lower_expression(l, node), type);
}

struct arguments lower_items(struct lowering *l, const struct ast *node)
{
    const struct value **items = MC_NEW(l->c->arena, const struct value *, node->count);
    for (size_t i = 0; i < node->count; i++)
        if (!(items[i] = lower_expression(l, node->items[i])))
            decline(l->c, "a function that never returns a value");
    return (struct arguments){node->count, items};
}

static const struct value *conditional(struct lowering *l, const struct ast *node)
{
    struct ir *condition = lower_scalar(l, node->items[0], IR_INT);
    if (l->caller && condition->op == IR_CONSTANT)
        return lower_expression(l, node->items[ir_is(condition, 0) ? 2 : 1]);
    struct merge result = merge_begin(l);
    struct ir *branch = ir_enter(&l->b, IR_IF, ir_convert(&l->b, condition, IR_BOOL));
    for (int side = 1; side <= 2; side++) {
        const struct value *v = lower_expression(l, node->items[side]);
        if (v)
            merge_add(l, &result, v);
        l->b.block = branch->otherwise;
    }
    ir_leave(&l->b);
    return merge_end(l, &result);
}

/* The operands are the first values of the ranges. */
static struct ir *element_of_comprehension(struct lowering *l, const struct value *v,
                                           struct ir *const *index)
{
    struct lowering inner = *l;
    inner.scope = v->scope;
    inner.caller = v->caller;
    for (size_t axis = 0; axis < v->count; axis++)
        bind_name(&inner, v->comprehension->items[axis]->name,
                  value_scalar(l, OP(l, IR_ADD, index[axis], v->operands[axis]->scalar)));
    const struct value *element = lower_expression(&inner, v->comprehension->items[v->count]);
    return value_as(l, element, element_type(element->type));
}

static const struct value *comprehension(struct lowering *l, const struct ast *node)
{
    const struct value **firsts = MC_NEW(l->c->arena, const struct value *, node->count);
    struct value v = {.type = node->type,
                      .element = element_of_comprehension,
                      .comprehension = node,
                      .scope = l->scope,
                      .caller = l->caller,
                      .count = node->count - 1,
                      .operands = firsts};
    for (size_t axis = 0; axis < v.count; axis++) {
        struct ir *first = lower_scalar(l, node->items[axis]->items[0], IR_INT);
        struct ir *last = lower_scalar(l, node->items[axis]->items[1], IR_INT);
        firsts[axis] = value_scalar(l, first);
        v.sizes[axis] = OP(l, IR_ADD, OP(l, IR_SUBTRACT, last, first), INTEGER(l, 1));
    }
    value_find_type(l, &v);
    return value_copy(l, &v);
}

static const struct value *c_call(struct lowering *l, const struct ast *node)
{
    struct ir call = {.op = IR_CALL, .text = node->name};
    for (size_t i = 0; i < node->count && i < IR_ARGUMENTS; i++)
        call.args[i] = lower_scalar(l, node->items[i], IR_REAL);
    return value_scalar(l, ir_add(&l->b, call));
}

/* One definition serves vectors, row vectors and arrays, so stanc says which the result is. It
 * calls some reals integers, but no integers reals. */
static const struct value *as_stated(struct lowering *l, const struct ast *call,
                                     const struct value *v)
{
    if (rank_of(v) != ast_rank(call->type))
        decline(l->c, "%s with these types of arguments", call->name);
    struct value *result = value_copy(l, v);
    result->type = call->type;
    result->type.integer &= v->type.integer;
    return v->scalar ? value_scalar(l, value_as(l, v, element_type(result->type))) : result;
}

/* The result is stored, so that each element adds to the target once, however often it is used. */
static const struct value *call_transform(struct lowering *l, const char *name,
                                          struct arguments args)
{
    struct lowering inner = *l;
    inner.no_jacobian = mc_ends_with(name, "_constrain");
    int stem = (int)(strrchr(name, '_') - name);
    name = mc_sprintf(l->c->arena, "%.*s_jacobian", stem, name);
    return value_stored(&inner, call_library(&inner, name, args));
}

static const struct value *call(struct lowering *l, const struct ast *node)
{
    struct arguments args = lower_items(l, node);
    const char *caller = l->caller;
    const struct value *v;
    if (node->kind == AST_USER_CALL) {
        v = call_user(l, node->name, node->unnormalised, args);
    } else {
        /* The checks of a declaration name their variable instead. */
        l->caller = caller ? caller : node->typed ? node->name : "";
        bool transforms = !caller && (mc_ends_with(node->name, "_constrain") ||
                                      mc_ends_with(node->name, "_jacobian"));
        v = (transforms ? call_transform : call_library)(l, node->name, args);
        l->caller = caller;
        if (v && node->unnormalised && !l->normalised && l->function->target)
            v = lower_unnormalised(l, node, args, v);
    }
    return v && node->typed ? as_stated(l, node, v) : v;
}

/* A scalar variable is read at once, since it may change. */
static const struct value *read_if_scalar(struct lowering *l, const struct value *v)
{
    return rank_of(v) || v->scalar || v->text ? v : value_scalar(l, value_element(l, v, NULL));
}

const struct value *lower_expression(struct lowering *l, const struct ast *node)
{
    switch (node->kind) {
    case AST_INTEGER:
        return value_scalar(l, INTEGER(l, node->number));
    case AST_REAL:
        return value_scalar(l, REAL(l, node->number));
    case AST_STRING:
        return value_text(l, node->name);
    case AST_NAME:
        return read_if_scalar(l, find_name(l, node->name));
    case AST_INDEX:
        return read_if_scalar(l, lower_index(l, node));
    case AST_CONDITIONAL:
        return conditional(l, node);
    case AST_COMPREHENSION:
        return comprehension(l, node);
    case AST_C_CALL:
        return c_call(l, node);
    case AST_CALL:
    case AST_USER_CALL:
        return call(l, node);
    default:
        decline(l->c, "a statement in the place of an expression");
    }
}
