/* The functions that the library cannot define in its own notation. */
#include "base/size.h"
#include "base/text.h"
#include "stan/lower/lowering.h"

#include <stdint.h>

static const struct operation {
    const char *name;
    size_t count;
    enum ir_op op;
    enum ir_type least; /* the operands get this type or the widest of theirs */
    bool swapped;
} operations[] = {
    {"add", 2, IR_ADD, IR_INT, false},
    {"subtract", 2, IR_SUBTRACT, IR_INT, false},
    {"multiply", 2, IR_MULTIPLY, IR_INT, false},
    {"divide", 2, IR_DIVIDE, IR_REAL, false},
    {"quotient", 2, IR_QUOTIENT, IR_INT, false},
    {"remainder", 2, IR_REMAINDER, IR_INT, false},
    {"minus", 1, IR_NEGATE, IR_INT, false},
    {"magnitude", 1, IR_ABS, IR_REAL, false},
    {"truncate", 1, IR_TRUNCATE, IR_REAL, false},
    {"detach", 1, IR_DETACH, IR_REAL, false},
    {"with_partial", 3, IR_PARTIAL, IR_REAL, false},
    {"logical_lt", 2, IR_LESS, IR_INT, false},
    {"logical_lte", 2, IR_LESS_EQUAL, IR_INT, false},
    {"logical_gt", 2, IR_LESS, IR_INT, true},
    {"logical_gte", 2, IR_LESS_EQUAL, IR_INT, true},
    {"logical_eq", 2, IR_EQUAL, IR_INT, false},
    {"logical_neq", 2, IR_UNEQUAL, IR_INT, false},
    {"logical_negation", 1, IR_NOT, IR_BOOL, false},
    {"logical_and", 2, IR_AND, IR_BOOL, false},
    {"logical_or", 2, IR_OR, IR_BOOL, false},
    {"select", 3, IR_SELECT, IR_INT, false},
};

static const struct operation *operation_named(const char *name, size_t count)
{
    for (size_t i = 0; i < MC_COUNT(operations); i++)
        if (operations[i].count == count && equal(operations[i].name, name))
            return &operations[i];
    return NULL;
}

bool is_scalar_builtin(const char *name, size_t count)
{
    return operation_named(name, count) != NULL;
}

static const struct value *operate(struct lowering *l, const struct operation *o,
                                   struct arguments args)
{
    size_t conditions = o->op == IR_SELECT;
    enum ir_type type = o->least;
    for (size_t i = conditions; i < args.count; i++)
        if (type == IR_INT && !args.items[i]->type.integer)
            type = IR_REAL;
    struct ir result = {.op = o->op};
    for (size_t i = 0; i < args.count; i++)
        result.args[o->swapped ? 1 - i : i] =
            value_as(l, args.items[i], i < conditions ? IR_BOOL : type);
    return value_scalar(l, ir_add(&l->b, result));
}

static struct arguments from(struct arguments args, size_t first)
{
    return (struct arguments){args.count - first, args.items + first};
}

static const struct value *checked(struct lowering *l, enum ir_fault fault, struct arguments args)
{
    check_that(l, fault, value_as(l, args.items[0], IR_BOOL), from(args, 1));
    return NULL;
}

static const struct value *require(struct lowering *l, struct arguments args)
{
    return checked(l, IR_REJECT, args);
}

static const struct value *insist(struct lowering *l, struct arguments args)
{
    return checked(l, IR_FATAL, args);
}

static const struct value *supported(struct lowering *l, struct arguments args)
{
    return checked(l, IR_DECLINE, args);
}

static const struct value *reject(struct lowering *l, struct arguments args)
{
    check_that(l, IR_REJECT, ir_constant(l->c, IR_BOOL, false), args);
    return NULL;
}

static const struct value *fatal_error(struct lowering *l, struct arguments args)
{
    check_that(l, IR_FATAL, ir_constant(l->c, IR_BOOL, false), args);
    return NULL;
}

static const struct value *unsupported(struct lowering *l, struct arguments args)
{
    const char *text = mc_sprintf(l->c->arena, "%s, in %s", args.items[0]->text, l->caller);
    return value_scalar(l, ir_add(&l->b, (struct ir){.op = IR_UNSUPPORTED, .text = text}));
}

static const struct value *data_only(struct lowering *l, struct arguments args)
{
    struct ir *x = OP(l, IR_DATA_ONLY, value_element(l, args.items[0], NULL));
    x->text = mc_sprintf(l->c->arena, "%s, in %s", args.items[1]->text, l->caller);
    return value_scalar(l, x);
}

static const struct value *draw(struct lowering *l, struct arguments args)
{
    if (l->result->count == 0)
        decline(l->c, "%s in transformed data", l->caller);
    struct ir variate = {.op = IR_DRAW, .text = args.items[0]->text};
    for (size_t i = 1; i < args.count; i++)
        variate.args[i - 1] = value_as(l, args.items[i], IR_REAL);
    struct ir *x = ir_add(&l->b, variate);
    x->type = IR_REAL;
    return value_scalar(l, x);
}

static const struct value *store(struct lowering *l, struct arguments args)
{
    return value_stored(l, args.items[0]);
}

static const struct value *sum(struct lowering *l, struct arguments args)
{
    const struct value *x = args.items[0];
    struct ir *index[MOST_AXES];
    struct ir_variable *total = ir_new_variable(l->c, "sum", element_type(x->type), false);
    IR_ACCESS(&l->b, IR_STORE, total, NULL, ir_constant(l->c, total->type, 0));
    enter_loops(l, x, rank_of(x), index);
    IR_ACCESS(&l->b, IR_ACCUMULATE, total, NULL, value_element(l, x, index));
    leave_loops(l, rank_of(x));
    return value_scalar(l, IR_ACCESS(&l->b, IR_LOAD, total, NULL));
}

static const struct value *length(struct lowering *l, struct arguments args)
{
    const struct value *x = args.items[0];
    return value_scalar(l, x->type.arrays ? x->sizes[0] : value_count(l, x));
}

static const struct value *num_elements(struct lowering *l, struct arguments args)
{
    return value_scalar(l, value_count(l, args.items[0]));
}

static const struct value *extent(struct lowering *l, struct arguments args)
{
    return value_scalar(l, args.items[0]->sizes[(int)args.items[1]->scalar->number - 1]);
}

/* A variable for `count` values like `item`, along a new first axis. */
static struct value *array_like(struct lowering *l, const struct value *item, struct ir *count)
{
    struct value shape = {.type = item->type, .sizes = {count}};
    if (++shape.type.arrays, rank_of(&shape) > MOST_AXES)
        decline(l->c, "a value with more than %d axes", MOST_AXES);
    memcpy((void *)(shape.sizes + 1), (const void *)item->sizes, sizeof(void *) * (MOST_AXES - 1));
    return value_variable(l, "items", &shape);
}

static const struct value *make_array(struct lowering *l, struct arguments args)
{
    struct value item = args.count ? *args.items[0] : (struct value){0};
    for (size_t i = 0; i < args.count; i++)
        item.type.integer &= args.items[i]->type.integer;
    struct value *result = array_like(l, &item, INTEGER(l, args.count));
    for (size_t i = 0; i < args.count; i++) {
        check_same_sizes(l, IR_DECLINE, "the items of an array", &item, args.items[i],
                         rank_of(&item));
        value_assign(l, value_part(l, result, INTEGER(l, i)), args.items[i]);
    }
    return result;
}

static const struct value *repeat(struct lowering *l, struct arguments args)
{
    const struct value *item = value_stored(l, args.items[0]);
    struct value *result = array_like(l, item, value_as(l, args.items[1], IR_INT));
    struct ir *index;
    enter_loops(l, result, 1, &index);
    value_assign(l, value_part(l, result, index), item);
    leave_loops(l, 1);
    return result;
}

/* A variable like the first argument but for its length. Each element must be assigned. */
static const struct value *reserve(struct lowering *l, struct arguments args)
{
    struct value shape = *args.items[0];
    shape.sizes[0] = value_as(l, args.items[1], IR_INT);
    return value_variable(l, "items", &shape);
}

static const struct value *is_data(struct lowering *l, struct arguments args)
{
    return value_scalar(l, OP(l, IR_IS_DATA, args.items[0]->scalar, args.items[1]->scalar));
}

static const struct value *is_literal(struct lowering *l, struct arguments args)
{
    return value_scalar(l, INTEGER(l, ir_is(args.items[0]->scalar, args.items[1]->scalar->number)));
}

static const struct value *dims(struct lowering *l, struct arguments args)
{
    const struct value *x = args.items[0], **sizes = NULL;
    size_t count = 0;
    if (rank_of(x) == 0)
        decline(l->c, "dims of a scalar");
    for (int axis = 0; axis < rank_of(x); axis++) {
        if (axis < x->type.arrays && axis + 1 < rank_of(x))
            check_that(l, IR_DECLINE, OP(l, IR_LESS, INTEGER(l, 0), x->sizes[axis]),
                       ARGUMENTS(value_text(l, "an empty array")));
        APPEND(l->c, sizes, count, value_scalar(l, x->sizes[axis]));
    }
    return make_array(l, (struct arguments){count, sizes});
}

/* The elements in one list, with the last index fastest. */
static const struct value *flatten(struct lowering *l, struct arguments args)
{
    struct value *copy = value_variable(l, "flat", args.items[0]);
    value_assign(l, copy, args.items[0]);
    copy->sizes[0] = value_count(l, copy);
    copy->type = (struct ast_type){.arrays = 1, .integer = copy->type.integer};
    return copy;
}

/* One slice, since the lanes are already parallel. */
static const struct value *reduce_sum(struct lowering *l, struct arguments args)
{
    const char *name = args.items[0]->text;
    const struct value *terms = args.items[1], **items = NULL;
    size_t count = 0, stem = strlen(name) - strlen("lupdf");
    APPEND(l->c, items, count, terms);
    APPEND(l->c, items, count, value_scalar(l, INTEGER(l, 1)));
    APPEND(l->c, items, count, value_scalar(l, terms->sizes[0]));
    for (size_t i = 3; i < args.count; i++)
        APPEND(l->c, items, count, args.items[i]);
    bool unnormalised = mc_ends_with(name, "_lupdf") || mc_ends_with(name, "_lupmf");
    if (unnormalised)
        name = mc_sprintf(l->c->arena, "%.*sl%s", (int)stem, name, name + stem + 2);
    call_library(l, "check_positive", ARGUMENTS(value_text(l, "grainsize"), args.items[2]));
    struct merge result = merge_begin(l);
    ir_enter(&l->b, IR_IF, OP(l, IR_LESS, INTEGER(l, 0), terms->sizes[0]));
    const struct value *total = call_user(l, name, unnormalised, (struct arguments){count, items});
    merge_add(l, &result, value_scalar(l, value_as(l, total, IR_REAL)));
    ir_leave(&l->b);
    return merge_end(l, &result);
}

static const struct {
    const char *name;
    size_t least, most; /* arguments */
    const struct value *(*lower)(struct lowering *l, struct arguments args);
} builtins[] = {
    {"require", 1, SIZE_MAX, require},
    {"insist", 1, SIZE_MAX, insist},
    {"supported", 1, SIZE_MAX, supported},
    {"reject", 0, SIZE_MAX, reject},
    {"fatal_error", 0, SIZE_MAX, fatal_error},
    {"unsupported", 1, 1, unsupported},
    {"data_only", 2, 2, data_only},
    {"draw", 1, 3, draw},
    {"store", 1, 1, store},
    {"sum", 1, 1, sum},
    {"length", 1, 1, length},
    {"num_elements", 1, 1, num_elements},
    {"extent", 2, 2, extent},
    {"dims", 1, 1, dims},
    {"make_array", 0, SIZE_MAX, make_array},
    {"make_row_vector", 0, SIZE_MAX, make_array},
    {"repeat", 2, 2, repeat},
    {"reserve", 2, 2, reserve},
    {"is_data", 2, 2, is_data},
    {"is_literal", 2, 2, is_literal},
    {"flatten", 1, 1, flatten},
    {"ode_rk45", 4, SIZE_MAX, lower_ode},
    {"ode_rk45_tol", 4, SIZE_MAX, lower_ode},
    {"ode_ckrk", 4, SIZE_MAX, lower_ode},
    {"ode_ckrk_tol", 4, SIZE_MAX, lower_ode},
    {"ode_adams", 4, SIZE_MAX, lower_ode},
    {"ode_adams_tol", 4, SIZE_MAX, lower_ode},
    {"integrate_ode", 4, SIZE_MAX, lower_ode},
    {"integrate_ode_rk45", 4, SIZE_MAX, lower_ode},
    {"integrate_ode_adams", 4, SIZE_MAX, lower_ode},
    {"solve", 2, 2, lower_solve},
    {"reduce_sum", 3, SIZE_MAX, reduce_sum},
    {"reduce_sum_static", 3, SIZE_MAX, reduce_sum},
};

bool call_builtin(struct lowering *l, const char *name, struct arguments args,
                  const struct value **result)
{
    const struct operation *o = operation_named(name, args.count);
    for (size_t i = 0; o && i < args.count; i++)
        if (!args.items[i]->scalar)
            return false;
    if (o) {
        *result = operate(l, o, args);
        return true;
    }
    for (size_t i = 0; i < MC_COUNT(builtins); i++)
        if (equal(builtins[i].name, name) && args.count >= builtins[i].least &&
            args.count <= builtins[i].most) {
            *result = builtins[i].lower(l, args);
            return true;
        }
    return false;
}
