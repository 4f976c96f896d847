/* The right-hand side of an ODE becomes a function on lanes of its own. Its position holds weights,
 * the time, the state and the parameters, and its target is the weighted sum of the rates. So its
 * gradient gives both the rates and a row of their Jacobian. */
#include "base/text.h"
#include "stan/lower/lowering.h"

/* Reals that lie one after another in the position of the right-hand side. */
struct inputs {
    struct lowering rates;
    struct ir *used;
};

static struct value *with_global_sizes(struct lowering *rates, const struct value *like,
                                       struct value v)
{
    v.type = like->type;
    for (int axis = 0; axis < rank_of(like); axis++)
        if (!(v.sizes[axis] = from_globals(rates, like->sizes[axis])))
            decline(rates->c, "an ODE whose sizes are not fixed by the data");
    return value_copy(rates, &v);
}

static const struct value *next_input(struct inputs *in, const struct value *like)
{
    struct lowering *l = &in->rates;
    struct value *v = with_global_sizes(
        l, like, (struct value){.variable = l->function->position, .offset = in->used});
    v->type.integer = false;
    in->used = OP(l, IR_ADD, in->used, value_count(l, v));
    return rank_of(v) ? v : value_scalar(l, value_element(l, v, NULL));
}

/* The same value in the right-hand side, if that can do without having it passed. */
static const struct value *as_data(struct lowering *rates, const struct value *v)
{
    struct ir *scalar = v->scalar ? from_globals(rates, v->scalar) : NULL;
    if (scalar)
        return value_scalar(rates, scalar);
    if (v->variable && v->variable->storage == IR_GLOBAL)
        return with_global_sizes(rates, v, (struct value){.variable = v->variable});
    if (!v->type.integer)
        return NULL;
    const struct value *empty =
        value_variable(rates, "none", with_global_sizes(rates, v, (struct value){0}));
    check_that(rates, IR_DECLINE, OP(rates, IR_EQUAL, value_count(rates, empty), INTEGER(rates, 0)),
               ARGUMENTS(value_text(rates, "an ODE that takes local integers")));
    return rank_of(v) ? empty : value_scalar(rates, INTEGER(rates, 0));
}

/* Gives the function, and sets `parameters` to a list of all that is passed to it. */
static const struct value *lower_rates(struct lowering *l, const char *name,
                                       const struct value *state, struct arguments extra,
                                       const struct value **parameters)
{
    const char *c_name = mc_sprintf(l->c->arena, "rates_%zu", l->result->count);
    struct inputs in = {begin_function(l, c_name, true), INTEGER(l, 0)};
    struct lowering *rates = &in.rates;
    const struct value *weights = next_input(&in, state), **items = NULL;
    size_t count = 0;
    APPEND(l->c, items, count, next_input(&in, &(struct value){0}));
    APPEND(l->c, items, count, next_input(&in, state));
    *parameters = call_library(l, "zeros_vector", ARGUMENTS(value_scalar(l, INTEGER(l, 0))));
    for (size_t i = 0; i < extra.count; i++) {
        const struct value *data = as_data(rates, extra.items[i]);
        APPEND(l->c, items, count, data ? data : next_input(&in, extra.items[i]));
        if (!data)
            *parameters = call_library(l, "ode_pass", ARGUMENTS(*parameters, extra.items[i]));
    }
    rates->frame->outer = l->frame;
    const struct value *result = call_user(rates, name, false, (struct arguments){count, items});
    if (!result)
        decline(l->c, "an ODE that never has rates");
    rates->caller = l->caller;
    call_library(rates, "ode_weigh", ARGUMENTS(weights, result));
    /* Its checks are made in the setup, though the solver may never run. */
    IR_WALK (i, rates->function->body)
        if (i->op == IR_CHECK && i->fault == IR_FATAL)
            i->fault = IR_DECLINE;
    end_function(rates);
    return value_copy(l, &(struct value){.text = name, .callee = rates->function});
}

const struct value *lower_ode(struct lowering *l, struct arguments args)
{
    enum { FIXED = 4, CONTROLS = 3 }; /* f, y0, t0, ts; two tolerances and a number of steps */
    if (l->result->count == 0)
        decline(l->c, "%s in transformed data", l->caller);
    const struct value *const *x = args.items, *const *controls = NULL, *parameters;
    struct arguments extra = {args.count - FIXED, x + FIXED};
    if (mc_ends_with(l->caller, "_tol")) {
        controls = extra.items;
        extra = (struct arguments){extra.count - CONTROLS, extra.items + CONTROLS};
    } else if (mc_starts_with(l->caller, "integrate_") && extra.count > CONTROLS) {
        extra.count -= CONTROLS;
        controls = extra.items + extra.count;
    }
    const struct value *rates = lower_rates(l, x[0]->text, x[1], extra, &parameters);
    bool fixed_start = x[1]->variable && x[1]->variable->storage == IR_GLOBAL;
    bool adams = strstr(l->caller, "adams");
    const struct value *tolerance = value_scalar(l, REAL(l, adams ? 1e-10 : 1e-6));
    const struct value *defaults[] = {tolerance, tolerance,
                                      value_scalar(l, REAL(l, adams ? 1e8 : 1e6))};
    controls = controls ? controls : defaults;
    return call_library(l, "ode_solution",
                        ARGUMENTS(rates, x[1], x[2], x[3], parameters, controls[0], controls[1],
                                  controls[2],
                                  value_scalar(l, INTEGER(l, l->function->target != NULL)),
                                  value_scalar(l, INTEGER(l, fixed_start))));
}

const struct value *lower_solve(struct lowering *l, struct arguments args)
{
    struct ir_variable *work = args.items[1]->variable;
    work->unmasked = true;
    ir_add(&l->b, (struct ir){.op = IR_SOLVE, .variable = work, .callee = args.items[0]->callee});
    return NULL;
}
