/* Continue, break and return set a flag that guards what follows. So all control flow is nested,
 * and can be reversed or turned into masks. */
#include "base/text.h"
#include "stan/lower/lowering.h"

#include <limits.h>
#include <math.h>

/* Whether a statement has a jump of this kind that ends outside it. */
static bool jumps(const struct ast *node, enum ast_kind kind)
{
    if (!node || (kind != AST_RETURN && (node->kind == AST_FOR || node->kind == AST_WHILE)))
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (jumps(node->items[i], kind))
            return true;
    return node->kind == kind;
}

static bool ends_loop(const struct ast *body)
{
    return jumps(body, AST_BREAK) || jumps(body, AST_RETURN);
}

static void set_leaving(struct lowering *l, struct ir *value)
{
    IR_ACCESS(&l->b, IR_STORE, l->frame->leaving, NULL, value);
}

static struct ir *is_leaving(struct lowering *l, int how)
{
    return OP(l, IR_EQUAL, IR_ACCESS(&l->b, IR_LOAD, l->frame->leaving, NULL), INTEGER(l, how));
}

static void new_flag(struct lowering *l)
{
    l->frame->leaving = ir_new_variable(l->c, "leaving", IR_INT, false);
    set_leaving(l, INTEGER(l, 0));
}

/* Where jumps of this kind end. */
static void land(struct lowering *l, const struct ast *body, enum ast_kind kind)
{
    if (!jumps(body, kind))
        return;
    ir_enter(&l->b, IR_IF, is_leaving(l, (int)kind));
    set_leaving(l, INTEGER(l, 0));
    ir_leave(&l->b);
}

static void lower_block(struct lowering *l, const struct ast *node)
{
    const struct scope *scope = l->scope;
    int guards = 0;
    for (size_t i = 0; i < node->count; i++) {
        lower_statement(l, node->items[i]);
        if (i + 1 < node->count &&
            (ends_loop(node->items[i]) || jumps(node->items[i], AST_CONTINUE))) {
            ir_enter(&l->b, IR_IF, is_leaving(l, 0));
            guards++;
        }
    }
    leave_loops(l, guards);
    l->scope = scope;
}

static void lower_if(struct lowering *l, const struct ast *node)
{
    struct ir *branch = ir_enter(&l->b, IR_IF, lower_scalar(l, node->items[0], IR_BOOL));
    lower_statement(l, node->items[1]);
    l->b.block = branch->otherwise;
    if (node->items[2])
        lower_statement(l, node->items[2]);
    ir_leave(&l->b);
}

/* Stan evaluates the last value of a loop's range at every turn. */
static void check_fixed(struct lowering *l, const struct ast *last, const struct ast *body)
{
    bool call = last->kind == AST_CALL || last->kind == AST_USER_CALL;
    bool size = last->kind == AST_CALL && last->count == 1 && last->items[0]->kind == AST_NAME &&
                strstr(" length size rows cols num_elements dims ",
                       mc_sprintf(l->c->arena, " %s ", last->name));
    if ((last->kind == AST_NAME && ast_contains(body, AST_ASSIGN, last->name)) ||
        (call && (mc_ends_with(last->name, "_rng") || mc_ends_with(last->name, "_lp"))))
        decline(l->c, "a for loop whose upper limit changes as it runs");
    for (size_t i = 0; i < last->count && !size; i++)
        if (last->items[i])
            check_fixed(l, last->items[i], body);
}

static void lower_for(struct lowering *l, const struct ast *node)
{
    const struct ast *range = node->items[0], *body = node->items[1];
    if (!l->caller)
        check_fixed(l, range->items[1], body);
    struct ir *first = lower_scalar(l, range->items[0], IR_INT);
    struct ir *span = OP(l, IR_SUBTRACT, lower_scalar(l, range->items[1], IR_INT), first);
    struct ir *index = ir_enter(&l->b, IR_FOR, OP(l, IR_ADD, span, INTEGER(l, 1)));
    const struct scope *scope = l->scope;
    bind_name(l, range->name, value_scalar(l, OP(l, IR_ADD, index, first)));
    if (ends_loop(body))
        ir_enter(&l->b, IR_IF, is_leaving(l, 0));
    lower_statement(l, body);
    land(l, body, AST_CONTINUE);
    leave_loops(l, 1 + ends_loop(body));
    l->scope = scope;
}

static void lower_while(struct lowering *l, const struct ast *node)
{
    const struct ast *body = node->items[1];
    ir_enter(&l->b, IR_REPEAT, NULL);
    struct ir *again = lower_scalar(l, node->items[0], IR_BOOL);
    ir_enter(&l->b, IR_IF, again);
    lower_statement(l, body);
    land(l, body, AST_CONTINUE);
    ir_leave(&l->b);
    OP(l, IR_AGAIN, ends_loop(body) ? OP(l, IR_AND, again, is_leaving(l, 0)) : again);
    ir_leave(&l->b);
}

/* A loop that nothing returns from has a flag of its own, so that one jump that depends on a
 * parameter does not make all the others do so. */
static void lower_loop(struct lowering *l, const struct ast *node)
{
    const struct ast *body = node->items[1];
    struct ir_variable *outer = l->frame->leaving;
    if (!jumps(body, AST_RETURN) && (jumps(body, AST_BREAK) || jumps(body, AST_CONTINUE)))
        new_flag(l);
    (node->kind == AST_FOR ? lower_for : lower_while)(l, node);
    land(l, body, AST_BREAK);
    l->frame->leaving = outer;
}

struct value *lower_shape(struct lowering *l, const struct ast *declaration)
{
    struct value shape = {.type = declaration->type};
    for (size_t axis = 0; axis < declaration->count; axis++)
        shape.sizes[axis] = lower_scalar(l, declaration->items[axis], IR_INT);
    return value_copy(l, &shape);
}

static void lower_declaration(struct lowering *l, const struct ast *node)
{
    const struct value *initial =
        node->kind == AST_VAR
            ? lower_expression(l, node->items[0])
            : value_scalar(l, node->type.integer ? INTEGER(l, INT_MIN) : REAL(l, NAN));
    const struct value *v =
        value_variable(l, node->name, node->kind == AST_VAR ? initial : lower_shape(l, node));
    value_assign(l, v, initial);
    bind_name(l, node->name, v);
}

static void lower_assignment(struct lowering *l, const struct ast *node)
{
    const struct ast *left = node->items[0];
    const struct value *v = lower_expression(l, node->items[1]);
    if (!v)
        return;
    for (size_t i = 1; i < left->count; i++)
        if (rank_of(v) && find_name(l, node->name)->type.integer &&
            left->items[i]->kind != AST_RANGE && ast_contains(left->items[i], AST_NAME, node->name))
            decline(l->c, "an assignment to a slice of %s that %s indexes", node->name, node->name);
    const struct value *place =
        left->kind == AST_NAME ? find_name(l, left->name) : lower_index(l, left);
    if (rank_of(place) != rank_of(v))
        decline(l->c, "this assignment to %s", node->name);
    /* Stan resizes a variable that is empty, and the elements of an array. */
    const char *sides = mc_sprintf(l->c->arena, "%s and what is assigned to it", node->name);
    if (rank_of(v) && left->kind == AST_NAME) {
        ir_enter(&l->b, IR_IF, OP(l, IR_EQUAL, value_count(l, place), INTEGER(l, 0)));
        check_same_sizes(l, IR_DECLINE, sides, place, v, rank_of(v));
        ir_leave(&l->b);
    }
    check_same_sizes(l, IR_FATAL, sides, place, v, v->type.arrays ? 1 : rank_of(v));
    check_same_sizes(l, IR_DECLINE, sides, place, v, rank_of(v));
    if (rank_of(v) && ast_contains(node->items[1], AST_NAME, node->name)) {
        struct value *copy = value_variable(l, "temporary", v);
        memcpy((void *)copy->sizes, (const void *)place->sizes, sizeof copy->sizes);
        value_assign(l, copy, v);
        v = copy;
    }
    value_assign(l, place, v);
}

static void lower_target(struct lowering *l, const struct ast *node)
{
    const struct value *v = lower_expression(l, node->items[0]);
    if (!v)
        return;
    struct ir *index[MOST_AXES];
    enter_loops(l, v, rank_of(v), index);
    struct ir *term = ir_convert(&l->b, value_element(l, v, index), IR_REAL);
    if (l->function->target && !l->no_jacobian)
        IR_ACCESS(&l->b, IR_ACCUMULATE, l->function->target, NULL, term);
    leave_loops(l, rank_of(v));
}

static void lower_jump(struct lowering *l, const struct ast *node)
{
    const struct value *v =
        node->count && node->items[0] ? lower_expression(l, node->items[0]) : NULL;
    if (v)
        merge_add(l, &l->frame->result, v);
    if (!l->frame->leaving)
        decline(l->c, "a return outside a function");
    set_leaving(l, INTEGER(l, node->kind));
}

void lower_statement(struct lowering *l, const struct ast *node)
{
    switch (node->kind) {
    case AST_BLOCK:
        lower_block(l, node);
        break;
    case AST_DECLARE:
    case AST_VAR:
        lower_declaration(l, node);
        break;
    case AST_LET:
        bind_name(l, node->name, lower_expression(l, node->items[0]));
        break;
    case AST_ASSIGN:
        lower_assignment(l, node);
        break;
    case AST_IF:
        lower_if(l, node);
        break;
    case AST_FOR:
    case AST_WHILE:
        lower_loop(l, node);
        break;
    case AST_CONTINUE:
    case AST_BREAK:
    case AST_RETURN:
        lower_jump(l, node);
        break;
    case AST_TARGET:
        lower_target(l, node);
        break;
    default:
        lower_expression(l, node);
    }
}

const struct value *lower_body(struct lowering *l, const struct ast *body)
{
    bool straight = body->kind == AST_BLOCK;
    for (size_t i = 0; straight && i < body->count; i++)
        straight = !jumps(body->items[i], AST_RETURN) || body->items[i]->kind == AST_RETURN;
    if (!straight) {
        l->frame->result = merge_begin(l);
        new_flag(l);
        lower_statement(l, body);
        return merge_end(l, &l->frame->result);
    }
    for (size_t i = 0; i < body->count; i++) {
        const struct ast *node = body->items[i];
        if (node->kind == AST_RETURN)
            return node->items[0] ? lower_expression(l, node->items[0]) : NULL;
        lower_statement(l, node);
    }
    return NULL;
}
