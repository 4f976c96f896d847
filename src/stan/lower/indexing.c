#include "stan/lower/lowering.h"

static struct ir *less_one(struct lowering *l, struct ir *i)
{
    return OP(l, IR_SUBTRACT, i, INTEGER(l, 1));
}

static struct ir *address_in(struct lowering *l, const struct value *v, struct ir *const *index)
{
    int rank = rank_of(v);
    struct ir *address = NULL;
    for (int k = 0; k < rank; k++) {
        int axis = v->column_major && k >= rank - 2 ? 2 * rank - 3 - k : k;
        address = k ? OP(l, IR_INDEX, address, v->sizes[axis], index[axis]) : index[axis];
    }
    return v->offset && address ? OP(l, IR_ADD, v->offset, address) : address ? address : v->offset;
}

static void index_in_whole(struct lowering *l, const struct value *part, struct ir *const *index,
                           struct ir **outer)
{
    for (int axis = 0; axis < rank_of(part->whole); axis++) {
        struct selection s = part->selections[axis];
        outer[axis] = s.single ? s.first
                      : s.list ? less_one(l, value_element(l, s.list, index++))
                               : OP(l, IR_ADD, s.first, *index++);
    }
}

struct ir_variable *value_locate(struct lowering *l, const struct value *v, struct ir *const *index,
                                 struct ir **address)
{
    if (v->whole) {
        struct ir *outer[MOST_AXES] = {0};
        index_in_whole(l, v, index, outer);
        return value_locate(l, v->whole, outer, address);
    }
    if (!v->variable)
        decline(l->c, "an assignment to what is not a variable");
    *address = address_in(l, v, index);
    return v->variable;
}

static struct ir *element_of_part(struct lowering *l, const struct value *part,
                                  struct ir *const *index)
{
    struct ir *outer[MOST_AXES] = {0};
    index_in_whole(l, part, index, outer);
    return value_element(l, part->whole, outer);
}

/* `sizes` has the length of each selection. */
static struct value *part_of(struct lowering *l, const struct value *whole,
                             const struct selection *selections, struct ir *const *sizes)
{
    struct value part = {.type.integer = whole->type.integer,
                         .whole = whole,
                         .element = whole->element ? element_of_part : NULL,
                         .selections =
                             mc_copy(l->c->arena, selections, MOST_AXES, sizeof *selections)};
    for (int axis = 0, kept = 0; axis < rank_of(whole); axis++) {
        if (selections[axis].single)
            continue;
        part.sizes[kept++] = sizes[axis];
        if (axis < whole->type.arrays)
            part.type.arrays++;
        else if (whole->type.form != FORM_MATRIX || part.type.form != FORM_SCALAR)
            part.type.form = whole->type.form;
        else
            part.type.form = axis == whole->type.arrays ? FORM_VECTOR : FORM_ROW_VECTOR;
    }
    return value_copy(l, &part);
}

const struct value *value_part(struct lowering *l, const struct value *v, struct ir *index)
{
    struct selection selections[MOST_AXES] = {{.first = index, .single = true}};
    for (int axis = 1; axis < rank_of(v); axis++)
        selections[axis].first = INTEGER(l, 0);
    return part_of(l, v, selections, v->sizes);
}

struct axis {
    const char *name; /* of what is indexed */
    struct ir *size;
    bool of_array;
};

static void check_index(struct lowering *l, struct axis axis, struct ir *index, struct ir *excuse)
{
    struct ir *good = OP(l, IR_IN_RANGE, less_one(l, index), axis.size);
    check_that(l, IR_FATAL, excuse ? OP(l, IR_OR, good, excuse) : good,
               ARGUMENTS(value_text(l, "the index "), value_scalar(l, index),
                         value_text(l, axis.name), value_text(l, " is out of the range 1 to "),
                         value_scalar(l, axis.size)));
}

/* A range that is empty is not checked. Only an array may be cut just past its end. */
static struct selection select_range(struct lowering *l, const struct ast *range, struct axis axis,
                                     struct ir **size)
{
    if (!range || (!range->items[0] && !range->items[1])) {
        *size = axis.size;
        return (struct selection){.first = INTEGER(l, 0)};
    }
    struct ir *first = range->items[0] ? lower_scalar(l, range->items[0], IR_INT) : INTEGER(l, 1);
    struct ir *last = range->items[1] ? lower_scalar(l, range->items[1], IR_INT) : axis.size;
    struct ir *length = OP(l, IR_SUBTRACT, last, less_one(l, first));
    if (range->items[1]) {
        struct ir *empty = OP(l, IR_LESS, last, first);
        check_index(l, axis, first, empty);
        check_index(l, axis, last, empty);
    } else {
        check_index(l, axis, first, axis.of_array ? OP(l, IR_EQUAL, length, INTEGER(l, 0)) : NULL);
    }
    *size = OP(l, IR_SIZE, length, INTEGER(l, 1));
    return (struct selection){.first = less_one(l, first)};
}

static struct selection select_indices(struct lowering *l, const struct ast *node, struct axis axis,
                                       struct ir **size)
{
    const struct value *indices = value_stored(l, lower_expression(l, node));
    if (!indices->type.integer)
        decline(l->c, "a real number as an index");
    struct ir *at[MOST_AXES];
    enter_loops(l, indices, rank_of(indices), at);
    struct ir *index = value_element(l, indices, at);
    check_index(l, axis, index, NULL);
    leave_loops(l, rank_of(indices));
    *size = indices->sizes[0];
    return rank_of(indices) ? (struct selection){.list = indices}
                            : (struct selection){.first = less_one(l, index), .single = true};
}

const struct value *lower_index(struct lowering *l, const struct ast *node)
{
    const struct ast *container = node->items[0];
    const struct value *whole = lower_expression(l, container);
    /* The library says itself what is worth storing. */
    if (!l->caller)
        whole = value_stored(l, whole);
    if ((int)node->count - 1 > rank_of(whole))
        decline(l->c, "more indices than axes");
    bool named = container->kind == AST_NAME;
    const char *name = named ? mc_sprintf(l->c->arena, " of %s", container->name) : "";
    struct selection selections[MOST_AXES] = {0};
    struct ir *sizes[MOST_AXES] = {0};
    for (int k = 0; k < rank_of(whole); k++) {
        const struct ast *index = k + 1 < (int)node->count ? node->items[k + 1] : NULL;
        struct axis axis = {name, whole->sizes[k], k < whole->type.arrays};
        selections[k] = index && index->kind != AST_RANGE
                            ? select_indices(l, index, axis, &sizes[k])
                            : select_range(l, index, axis, &sizes[k]);
    }
    return part_of(l, whole, selections, sizes);
}
