/* The four functions of a program: setup, density, outputs and unconstrain. */
#include "base/text.h"
#include "stan/lower/lowering.h"

#include <math.h>
#include <string.h>

static void give_shape(struct lowering *l, const struct value *v)
{
    for (int axis = 0; axis < rank_of(v); axis++)
        OP(l, IR_SHAPE, v->sizes[axis])->number = axis;
}

static void read_data(struct lowering *l, const struct ast *declaration)
{
    struct value *v = lower_shape(l, declaration);
    v->variable = ir_new_variable(l->c, declaration->name, element_type(v->type), rank_of(v));
    give_shape(l, v);
    ir_add(&l->b, (struct ir){.op = IR_READ,
                              .variable = v->variable,
                              .text = declaration->name,
                              .number = rank_of(v)});
    bind_name(l, declaration->name, v);
}

static void make_global(struct ir_variable *v)
{
    v->storage = IR_GLOBAL;
    v->output = true;
}

static struct ir_variable *new_global(struct lowering *l, const char *name, struct ir *value)
{
    struct ir_variable *v = ir_new_variable(l->c, name, IR_INT, false);
    make_global(v);
    IR_ACCESS(&l->b, IR_STORE, v, NULL, value);
    return v;
}

/* A parameter's bound if it is one number that the data fix, and otherwise `none`. */
static struct ir *fixed_bound(struct lowering *l, const struct ast_output *o, const char *side,
                              double none)
{
    if (o->block != BLOCK_PARAMETERS || !o->transform || !strstr(o->transform->name, side))
        return REAL(l, none);
    const struct ast *bound = o->transform->items[none < 0 ? 0 : o->transform->count - 1];
    for (size_t i = 0; i < l->program->output_count; i++)
        if (ast_contains(bound, AST_NAME, l->program->outputs[i].constrained->name))
            return REAL(l, none);
    return rank_of(lower_expression(l, bound)) ? REAL(l, none) : lower_scalar(l, bound, IR_REAL);
}

static void declare_outputs(struct lowering *l)
{
    struct ir *dim = INTEGER(l, 0);
    for (size_t i = 0; i < l->program->output_count; i++) {
        const struct ast_output *o = &l->program->outputs[i];
        const struct value *shape = lower_shape(l, o->constrained);
        struct ir *lower = fixed_bound(l, o, "lower", -INFINITY);
        struct ir *upper = fixed_bound(l, o, "upper", INFINITY);
        give_shape(l, shape);
        ir_add(&l->b, (struct ir){.op = IR_DECLARE,
                                  .args = {INTEGER(l, o->block), lower, upper},
                                  .text = o->constrained->name,
                                  .number = rank_of(shape)});
        if (o->block == BLOCK_PARAMETERS)
            dim = OP(l, IR_ADD, dim, value_count(l, lower_shape(l, o->unconstrained)));
    }
    l->result->dim = new_global(l, "dim", dim);
}

/* The constant that the setup leaves in a scalar, or NULL. */
static struct ir *final_constant(const struct ir_variable *v)
{
    IR_ACCESSES (store, v)
        if (!v->array && store->position == v->last_write && store->op == IR_STORE &&
            !store->block->parent && store->args[1]->op == IR_CONSTANT)
            return store->args[1];
    return NULL;
}

/* Gives each global sizes that the other functions can work out. */
static const struct scope *export_globals(struct lowering *l)
{
    ir_survey(l->function);
    IR_WALK (i, l->function->body)
        if (i->op == IR_LOAD && i->variable->last_write > i->position)
            i->marks = LOADED_TOO_SOON;
    const struct scope *all = l->scope;
    l->scope = NULL;
    for (const struct scope *s = all; s; s = s->next) {
        struct value *v = value_copy(l, s->value);
        v->scalar = final_constant(v->variable);
        for (int axis = 0; axis < rank_of(v); axis++)
            if (!from_globals(l, v->sizes[axis]))
                v->sizes[axis] =
                    IR_ACCESS(&l->b, IR_LOAD, new_global(l, "size", v->sizes[axis]), NULL);
        bind_name(l, s->name, v);
    }
    return l->scope;
}

static const struct scope *lower_setup(struct lowering *l)
{
    const struct ast *data = l->program->data;
    for (size_t i = 0; i < data->count; i++) {
        const struct ast *node = data->items[i];
        bool declares = node->kind == AST_DECLARE || node->kind == AST_VAR;
        if (declares && ast_contains(l->program->inputs, AST_NAME, node->name))
            read_data(l, node);
        else
            lower_statement(l, node);
        if (declares)
            make_global(l->scope->value->variable);
    }
    declare_outputs(l);
    const struct scope *globals = export_globals(l);
    end_function(l);
    return globals;
}

static void import_globals(struct lowering *l, const struct scope *globals)
{
    for (const struct scope *s = globals; s; s = s->next) {
        struct value *v = value_copy(l, s->value);
        for (int axis = 0; axis < rank_of(v); axis++)
            v->sizes[axis] = from_globals(l, v->sizes[axis]);
        bind_name(l, s->name, v);
    }
}

/* An array in which variables lie one after another. */
struct sequence {
    struct ir_variable *variable;
    struct ir *used;
    bool column_major;
};

static const struct value *next_in(struct lowering *l, struct sequence *s,
                                   const struct ast *declaration)
{
    struct value *v = lower_shape(l, declaration);
    v->type.integer = false;
    v->variable = s->variable;
    v->offset = s->used;
    v->column_major = s->column_major && v->type.form == FORM_MATRIX;
    s->used = OP(l, IR_ADD, s->used, value_count(l, v));
    return v;
}

/* Assigns name(args) to `place`, for each element of the arrays. The first argument is the source,
 * and the others are bounds, which may leave out the outer axes. */
static void transform(struct lowering *l, const char *name, const struct value *place,
                      struct arguments args)
{
    const struct value *items[5];
    struct ir *index = NULL;
    int rank = rank_of(args.items[0]), loops = place->type.arrays > 0;
    for (size_t i = 1; loops && i < args.count; i++)
        if (rank_of(args.items[i]) == rank)
            check_same_sizes(l, IR_FATAL, "a parameter and its bound", place, args.items[i], 1);
    enter_loops(l, place, loops, &index);
    for (size_t i = 0; i < args.count; i++) {
        const struct value *v = args.items[i];
        v = loops && rank_of(v) == rank ? value_part(l, v, index) : v;
        items[i] = rank_of(v) ? v : value_scalar(l, value_element(l, v, NULL));
    }
    args.items = items;
    if (loops)
        transform(l, name, value_part(l, place, index), args);
    else
        value_assign(l, place, call_library(l, name, args));
    leave_loops(l, loops);
}

/* Calls the library's STEM_jacobian or STEM_unconstrain. A matrix that is made of a vector gets its
 * sizes. */
static void apply_transform(struct lowering *l, const struct ast_output *o, const char *ending,
                            const struct value *place, const struct value *from)
{
    const char *stem = o->transform->name;
    struct arguments bounds = lower_items(l, o->transform);
    const struct value *items[3] = {from};
    size_t count = 1;
    for (size_t i = 0; i < bounds.count && i < 2; i++)
        items[count++] = value_stored(l, bounds.items[i]);
    if (place->type.form == FORM_MATRIX && from->type.form == FORM_VECTOR)
        for (; count < (equal(stem, "cholesky_factor_cov") ? 3 : 2); count++)
            items[count] = value_scalar(l, place->sizes[place->type.arrays + count - 1]);
    bool bound = mc_starts_with(stem, "lower") || equal(stem, "upper");
    l->caller = o->constrained->name;
    transform(l, mc_sprintf(l->c->arena, "%s_%s%s", stem, bound ? "bound_" : "", ending), place,
              (struct arguments){count, items});
    l->caller = NULL;
}

static void write_outputs(struct lowering *l, struct sequence *values, enum ast_block block)
{
    for (size_t i = 0; i < l->program->output_count; i++) {
        const struct ast *declaration = l->program->outputs[i].constrained;
        if (l->program->outputs[i].block == block)
            value_assign(l, next_in(l, values, declaration), find_name(l, declaration->name));
    }
}

static void read_parameters(struct lowering *l, struct ir_variable *variable)
{
    struct sequence position = {variable, INTEGER(l, 0), .column_major = true};
    for (size_t i = 0; i < l->program->output_count; i++) {
        const struct ast_output *o = &l->program->outputs[i];
        if (o->block != BLOCK_PARAMETERS)
            continue;
        const struct value *free = next_in(l, &position, o->unconstrained), *v = free;
        if (o->transform) {
            v = value_variable(l, o->constrained->name, lower_shape(l, o->constrained));
            apply_transform(l, o, "jacobian", v, free);
        }
        bind_name(l, o->constrained->name, v);
    }
}

/* Leaves the names in scope, and skips the declarations of the parameters. */
static void lower_after_parameters(struct lowering *l, const struct ast *block)
{
    for (size_t i = 0; i < block->count; i++) {
        const struct ast *node = block->items[i];
        bool parameter = false;
        for (size_t k = 0; node->kind == AST_DECLARE && k < l->program->output_count; k++)
            parameter |= l->program->outputs[k].block == BLOCK_PARAMETERS &&
                         equal(l->program->outputs[k].constrained->name, node->name);
        if (!parameter)
            lower_statement(l, node);
    }
}

static void lower_density(struct lowering *l)
{
    read_parameters(l, l->function->position);
    lower_after_parameters(l, l->program->density);
}

static void lower_outputs(struct lowering *l)
{
    struct sequence values = {argument_variable(l, "values", IR_REAL, true), INTEGER(l, 0), false};
    read_parameters(l, argument_variable(l, "position", IR_REAL, true));
    write_outputs(l, &values, BLOCK_PARAMETERS);
    lower_after_parameters(l, l->program->transformed);
    write_outputs(l, &values, BLOCK_TRANSFORMED);
    struct ir *wanted =
        IR_ACCESS(&l->b, IR_LOAD, argument_variable(l, "option", IR_INT, false), NULL);
    ir_enter(&l->b, IR_IF, ir_convert(&l->b, wanted, IR_BOOL));
    lower_after_parameters(l, l->program->generated);
    write_outputs(l, &values, BLOCK_GENERATED);
    ir_leave(&l->b);
}

static void lower_unconstrain(struct lowering *l)
{
    struct sequence values = {argument_variable(l, "values", IR_REAL, true), INTEGER(l, 0), false};
    struct sequence position = {argument_variable(l, "position", IR_REAL, true), INTEGER(l, 0),
                                true};
    for (size_t i = 0; i < l->program->output_count; i++) {
        const struct ast_output *o = &l->program->outputs[i];
        if (o->block != BLOCK_PARAMETERS)
            continue;
        const struct value *v = next_in(l, &values, o->constrained);
        const struct value *free = next_in(l, &position, o->unconstrained);
        if (o->transform)
            apply_transform(l, o, "unconstrain", free, v);
        else
            value_assign(l, free, v);
        bind_name(l, o->constrained->name, v);
    }
}

struct ir_program lower_program(struct compilation *c, const struct ast_program *program,
                                struct ast_functions library)
{
    static const struct {
        const char *name;
        void (*lower)(struct lowering *l);
    } functions[] = {
        {"density", lower_density}, {"outputs", lower_outputs}, {"unconstrain", lower_unconstrain}};
    struct ir_program result = {0};
    struct lowering shared = {.c = c, .program = program, .library = library, .result = &result};
    struct lowering setup = begin_function(&shared, "prepare_data", false);
    const struct scope *globals = lower_setup(&setup);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        struct lowering l = begin_function(&shared, functions[i].name, i == 0);
        import_globals(&l, globals);
        functions[i].lower(&l);
        end_function(&l);
    }
    return result;
}
