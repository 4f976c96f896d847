/* Chooses among a function's definitions, vectorises it, and inlines it. */
#include "base/size.h"
#include "base/text.h"
#include "stan/lower/lowering.h"

/* How many axes an argument has beyond those that the parameter takes; negative if it cannot fit.
 */
static int extra_axes(struct ast_parameter p, const struct value *v)
{
    if (p.pattern == PATTERN_ANY || v->text)
        return p.pattern == PATTERN_ANY ? 0 : -1;
    int rank = p.pattern == PATTERN_LIST ? 1 : p.pattern == PATTERN_TABLE ? 2 : ast_rank(p.type);
    int extra = rank_of(v) - rank;
    if (p.type.integer && !v->type.integer)
        return -1;
    if (rank > 0 && p.pattern == PATTERN_TYPE && p.type.form != v->type.form)
        return -1;
    return rank == 0 || extra <= v->type.arrays ? extra : -1;
}

enum fit { FIT_EXACTLY, FIT_PROMOTED, FIT_VECTORISED };

static const struct ast_function *find(struct ast_functions functions, const char *name,
                                       struct arguments args, enum fit fit)
{
    for (size_t k = 0; k < functions.count; k++) {
        const struct ast_function *f = &functions.items[k];
        bool fits = f->count == args.count && equal(f->name, name);
        for (size_t i = 0; fits && i < args.count; i++) {
            int extra = extra_axes(f->parameters[i], args.items[i]);
            fits = fit == FIT_VECTORISED ? extra >= 0 : extra == 0;
            fits &=
                fit != FIT_EXACTLY || f->parameters[i].type.integer == args.items[i]->type.integer;
        }
        if (fits)
            return f;
    }
    return NULL;
}

static const struct value *promoted(struct lowering *l, struct ast_parameter p,
                                    const struct value *v)
{
    if (p.pattern != PATTERN_TYPE || p.type.integer || !v->type.integer)
        return v;
    if (v->scalar)
        return value_scalar(l, value_as(l, v, IR_REAL));
    struct value *real = value_copy(l, v);
    real->type.integer = false;
    return real;
}

static const struct value *with_partials(struct lowering *l, const struct ast_function *f,
                                         struct arguments args, const struct value *v)
{
    struct ir *result = OP(l, IR_DETACH, value_as(l, v, IR_REAL));
    bind_name(l, "result", value_scalar(l, result));
    l->in_partial = true;
    for (size_t i = 0; i < f->count; i++)
        if (!args.items[i]->type.integer)
            result = OP(l, IR_PARTIAL, result, value_as(l, args.items[i], IR_REAL),
                        lower_scalar(l, f->partials->items[i], IR_REAL));
    return value_scalar(l, result);
}

static const struct value *inline_call(struct lowering *l, const struct ast_function *f,
                                       struct arguments args)
{
    for (const struct frame *outer = l->frame; outer && !l->caller; outer = outer->outer)
        if (outer->function == f)
            decline(l->c, "recursion, in %s", f->name);
    struct frame frame = {.function = f, .outer = l->frame};
    struct lowering inner = *l;
    inner.frame = &frame;
    inner.scope = NULL;
    for (size_t i = 0; i < f->count; i++)
        bind_name(&inner, f->parameters[i].name, promoted(l, f->parameters[i], args.items[i]));
    const struct value *v = lower_body(&inner, f->body);
    return f->partials && l->function->target && !l->in_partial ? with_partials(&inner, f, args, v)
                                                                : v;
}

const struct value *call_user(struct lowering *l, const char *name, bool unnormalised,
                              struct arguments args)
{
    const struct ast_function *f = find(l->program->functions, name, args, FIT_EXACTLY);
    if (!f && !(f = find(l->program->functions, name, args, FIT_PROMOTED)))
        decline(l->c, "this call of %s", name);
    const struct value **stored = MC_NEW(l->c->arena, const struct value *, args.count);
    for (size_t i = 0; i < args.count; i++)
        stored[i] = value_stored(l, args.items[i]);
    struct lowering inner = *l;
    inner.caller = NULL;
    if (mc_ends_with(name, "_lpdf") || mc_ends_with(name, "_lpmf"))
        inner.normalised |= !unnormalised;
    return inline_call(&inner, f, (struct arguments){args.count, stored});
}

bool library_defines(const struct lowering *l, const char *name)
{
    for (size_t i = 0; i < l->library.count; i++)
        if (equal(l->library.items[i].name, name))
            return true;
    return false;
}

static _Noreturn void decline_call(struct lowering *l, const char *name)
{
    decline(l->c, "%s%s", name, library_defines(l, name) ? " with these types of arguments" : "");
}

static struct ir *element_of_map(struct lowering *l, const struct value *v, struct ir *const *index)
{
    const struct value **items = MC_NEW(l->c->arena, const struct value *, v->count);
    for (size_t i = 0; i < v->count; i++)
        items[i] = value_scalar(l, value_element(l, v->operands[i], index));
    struct lowering inner = *l;
    inner.caller = v->caller;
    const struct value *element =
        call_library(&inner, v->function, (struct arguments){v->count, items});
    return value_as(l, element, element_type(element->type));
}

/* A function of scalars, applied to each element. */
static const struct value *map(struct lowering *l, const char *name, struct arguments args)
{
    struct value v = {.element = element_of_map,
                      .function = name,
                      .caller = l->caller,
                      .count = args.count,
                      .operands = mc_copy(l->c->arena, args.items, args.count, sizeof(void *))};
    for (size_t i = 0; i < args.count; i++) {
        const struct value *operand = args.items[i];
        if (operand->text || (rank_of(&v) && rank_of(operand) && rank_of(operand) != rank_of(&v)))
            decline_call(l, name);
        if (rank_of(&v) && rank_of(operand))
            check_same_sizes(l, IR_FATAL, "the arguments", &v, operand, rank_of(&v));
        else if (rank_of(operand))
            memcpy((void *)v.sizes, (const void *)operand->sizes, sizeof v.sizes);
        if (rank_of(operand) && v.type.form == FORM_SCALAR)
            v.type = (struct ast_type){.arrays = operand->type.arrays, .form = operand->type.form};
    }
    value_find_type(l, &v);
    return value_copy(l, &v);
}

/* How the results for each element make up that of a vectorised call. */
enum gathering { GATHER_EACH, GATHER_NOTHING, GATHER_SUM, GATHER_PRODUCT, GATHER_ARRAY };

static enum gathering gathering_of(const char *name)
{
    if (mc_ends_with(name, "_lpdf") || mc_ends_with(name, "_lpmf") || mc_ends_with(name, "_lcdf") ||
        mc_ends_with(name, "_lccdf"))
        return GATHER_SUM;
    if (mc_ends_with(name, "_cdf"))
        return GATHER_PRODUCT;
    if (mc_ends_with(name, "_rng"))
        return GATHER_ARRAY;
    return mc_starts_with(name, "check_") ? GATHER_NOTHING : GATHER_EACH;
}

/* Stan checks the scalar arguments of a distribution even beside empty ones, except for these. */
static const char *const unchecked_if_empty[] = {"beta_",
                                                 "pareto_",
                                                 "yule_simon_",
                                                 "cauchy_lpdf",
                                                 "double_exponential_lpdf",
                                                 "skew_double_exponential_lpdf"};

static void check_shared(struct lowering *l, const struct ast_function *f, struct arguments args)
{
    for (size_t i = 0; i < MC_COUNT(unchecked_if_empty); i++)
        if (mc_starts_with(f->name, unchecked_if_empty[i]))
            return;
    const struct scope *scope = l->scope;
    for (size_t i = 0; i < f->count; i++) {
        bind_name(l, f->parameters[i].name, promoted(l, f->parameters[i], args.items[i]));
        if (args.items[i]->scalar)
            lower_statement(l, f->parameters[i].checks);
    }
    l->scope = scope;
}

/* Enters a loop over the first axis of the arguments that have the most extra axes, and makes
 * `items` the arguments of one turn. */
static struct ir *enter_elements(struct lowering *l, const struct ast_function *f,
                                 struct arguments args, const struct value **items)
{
    const struct value *longest = NULL;
    int most = 0;
    for (size_t i = 0; i < args.count; i++)
        if (extra_axes(f->parameters[i], args.items[i]) > most)
            most = extra_axes(f->parameters[i], longest = args.items[i]);
    for (size_t i = 0; i < args.count; i++) {
        items[i] = args.items[i];
        if (extra_axes(f->parameters[i], items[i]) == most)
            check_same_sizes(l, IR_FATAL, "the arguments", longest, items[i], 1);
        else
            items[i] = value_stored(l, items[i]);
    }
    struct ir *index;
    enter_loops(l, longest, 1, &index);
    for (size_t i = 0; i < args.count; i++) {
        if (extra_axes(f->parameters[i], items[i]) != most)
            continue;
        items[i] = rank_of(items[i]) > 1 ? value_part(l, items[i], index)
                                         : value_scalar(l, value_element(l, items[i], &index));
    }
    return index;
}

static const struct value *gather(struct lowering *l, const struct ast_function *f,
                                  struct arguments args, enum gathering how)
{
    const struct value **items = MC_NEW(l->c->arena, const struct value *, args.count);
    check_shared(l, f, args);
    struct ir *index = enter_elements(l, f, args, items);
    const struct value *term = call_library(l, f->name, (struct arguments){args.count, items});
    if (how == GATHER_NOTHING) {
        ir_leave(&l->b);
        return NULL;
    }
    if (!term->scalar)
        decline_call(l, f->name);
    struct lowering before = *l;
    before.b = (struct ir_builder){l->c, index->block, index};
    struct value shape = {.type = {.arrays = 1, .integer = term->type.integer},
                          .sizes = {index->args[0]}};
    struct value *all =
        value_variable(&before, "total", how == GATHER_ARRAY ? &shape : &(struct value){0});
    if (how == GATHER_ARRAY) {
        value_assign(l, value_part(l, all, index), term);
    } else {
        value_assign(&before, all, value_scalar(l, REAL(l, how == GATHER_PRODUCT)));
        struct ir *next = OP(l, how == GATHER_SUM ? IR_ADD : IR_MULTIPLY,
                             value_element(l, all, NULL), value_as(l, term, IR_REAL));
        value_assign(l, all, value_scalar(l, next));
    }
    ir_leave(&l->b);
    return how == GATHER_ARRAY ? all : value_scalar(l, value_element(l, all, NULL));
}

static bool takes_scalars(const struct ast_function *f)
{
    for (size_t i = 0; i < f->count; i++)
        if (f->parameters[i].pattern > PATTERN_SCALAR || ast_rank(f->parameters[i].type))
            return false;
    return true;
}

const struct value *call_library(struct lowering *l, const char *name, struct arguments args)
{
    const struct value *result;
    const struct ast_function *f = find(l->library, name, args, FIT_PROMOTED);
    if (f)
        return inline_call(l, f, args);
    if (call_builtin(l, name, args, &result))
        return result;
    f = find(l->library, name, args, FIT_VECTORISED);
    if (f && gathering_of(name) != GATHER_EACH)
        return gather(l, f, args, gathering_of(name));
    if ((f && takes_scalars(f)) || is_scalar_builtin(name, args.count))
        return map(l, name, args);
    decline_call(l, name);
}
