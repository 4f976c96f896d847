#include "stan/lower/lowering.h"

struct value *value_copy(struct lowering *l, const struct value *v)
{
    return mc_copy(l->c->arena, v, 1, sizeof *v);
}

const struct value *value_scalar(struct lowering *l, struct ir *scalar)
{
    return value_copy(l,
                      &(struct value){.type.integer = scalar->type != IR_REAL, .scalar = scalar});
}

const struct value *value_text(struct lowering *l, const char *text)
{
    return value_copy(l, &(struct value){.text = text});
}

static struct ir *raw_element(struct lowering *l, const struct value *v, struct ir *const *index)
{
    if (v->scalar)
        return v->scalar;
    if (v->element)
        return v->element(l, v, index);
    struct ir *address;
    struct ir_variable *variable = value_locate(l, v, index, &address);
    return IR_ACCESS(&l->b, IR_LOAD, variable, address);
}

struct ir *value_as(struct lowering *l, const struct value *scalar, enum ir_type type)
{
    if (!scalar || !scalar->scalar)
        decline(l->c, "something else in the place of a number");
    return ir_convert(&l->b, scalar->scalar, type);
}

struct ir *value_element(struct lowering *l, const struct value *v, struct ir *const *index)
{
    return ir_convert(&l->b, raw_element(l, v, index), element_type(v->type));
}

struct ir *value_count(struct lowering *l, const struct value *v)
{
    struct ir *count = rank_of(v) ? v->sizes[0] : INTEGER(l, 1);
    for (int axis = 1; axis < rank_of(v); axis++)
        count = OP(l, IR_SIZE, count, v->sizes[axis]);
    return count;
}

void value_find_type(struct lowering *l, struct value *v)
{
    if (v->type.form != FORM_SCALAR)
        return;
    struct lowering trial = *l;
    trial.b = (struct ir_builder){.c = l->c, .block = ir_new_block(l->c, NULL, NULL)};
    v->type.integer = raw_element(&trial, v, v->sizes)->type != IR_REAL;
}

static struct value *value_in(struct lowering *l, struct ir_variable *variable,
                              const struct value *like)
{
    struct value *v = value_copy(l, &(struct value){.type = like->type, .variable = variable});
    memcpy((void *)v->sizes, (const void *)like->sizes, sizeof v->sizes);
    if (rank_of(v))
        IR_ACCESS(&l->b, IR_RESIZE, variable, NULL, value_count(l, v));
    return v;
}

struct value *value_variable(struct lowering *l, const char *name, const struct value *like)
{
    return value_in(l, ir_new_variable(l->c, name, element_type(like->type), rank_of(like)), like);
}

const struct value *value_stored(struct lowering *l, const struct value *v)
{
    if (!v->element)
        return v;
    struct value *place = value_variable(l, "temporary", v);
    value_assign(l, place, v);
    return place;
}

void enter_loops(struct lowering *l, const struct value *v, int axes, struct ir **index)
{
    for (int axis = 0; axis < axes; axis++)
        index[axis] = ir_enter(&l->b, IR_FOR, v->sizes[axis]);
}

void leave_loops(struct lowering *l, int axes)
{
    for (int axis = 0; axis < axes; axis++)
        ir_leave(&l->b);
}

void value_assign(struct lowering *l, const struct value *place, const struct value *from)
{
    struct ir *index[MOST_AXES] = {0}, *address;
    enter_loops(l, place, rank_of(place), index);
    struct ir *element = value_element(l, from, index);
    struct ir_variable *variable = value_locate(l, place, index, &address);
    IR_ACCESS(&l->b, IR_STORE, variable, address, ir_convert(&l->b, element, variable->type));
    leave_loops(l, rank_of(place));
}

struct merge merge_begin(struct lowering *l)
{
    struct ir *marker = OP(l, IR_DETACH, INTEGER(l, 0));
    return (struct merge){.start = {l->c, l->b.block, marker}};
}

static void merge_first(struct lowering *l, struct merge *m, const struct value *v)
{
    m->type = v->type;
    m->variable = ir_new_variable(l->c, "result", element_type(v->type), rank_of(v));
    if (rank_of(v) == 0)
        IR_ACCESS(&m->start, IR_STORE, m->variable, NULL, INTEGER(l, 0));
    for (int axis = 0; axis < rank_of(v); axis++) {
        m->sizes[axis] = ir_new_variable(l->c, "size", IR_INT, false);
        m->sizes[axis]->unmasked = true;
        IR_ACCESS(&m->start, IR_STORE, m->sizes[axis], NULL, INTEGER(l, -1));
    }
}

/* A scalar is added to zero, which lets the branches of a density add straight to the target. */
void merge_add(struct lowering *l, struct merge *m, const struct value *v)
{
    if (!m->variable)
        merge_first(l, m, v);
    m->type.integer &= v->type.integer;
    m->variable->type = element_type(m->type);
    if (rank_of(v) == 0) {
        IR_ACCESS(&l->b, IR_ACCUMULATE, m->variable, NULL, value_element(l, v, NULL));
        return;
    }
    for (int axis = 0; axis < rank_of(v); axis++) {
        struct ir *size = IR_ACCESS(&l->b, IR_LOAD, m->sizes[axis], NULL);
        struct ir *agrees = OP(l, IR_OR, OP(l, IR_LESS, size, INTEGER(l, 0)),
                               OP(l, IR_EQUAL, size, v->sizes[axis]));
        check_that(l, IR_DECLINE, agrees,
                   ARGUMENTS(value_text(l, "a size that depends on a parameter")));
        IR_ACCESS(&l->b, IR_STORE, m->sizes[axis], NULL, v->sizes[axis]);
    }
    value_assign(l, value_in(l, m->variable, v), v);
}

const struct value *merge_end(struct lowering *l, const struct merge *m)
{
    if (!m->variable)
        return NULL;
    struct value *v = value_copy(l, &(struct value){.type = m->type, .variable = m->variable});
    for (int axis = 0; axis < rank_of(v); axis++)
        v->sizes[axis] = IR_ACCESS(&l->b, IR_LOAD, m->sizes[axis], NULL);
    return rank_of(v) ? v : value_scalar(l, value_element(l, v, NULL));
}
