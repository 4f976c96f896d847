#include "stan/simplify/simplify.h"

#include <math.h>

enum { MOST_SCALARS = 16 }; /* that an array is split into */

static bool is_element(const struct ir *i)
{
    return i->op == IR_LOAD || i->op == IR_STORE || i->op == IR_ACCUMULATE;
}

/* Whether all accesses are to one element, and follow a store to it. */
static bool has_one_element(const struct ir_variable *v)
{
    const struct ir *store = v->first_access->next_access;
    if (!store || store->op != IR_STORE)
        return false;
    for (const struct ir *i = store; i; i = i->next_access)
        if (!is_element(i) || i->args[0] != store->args[0] || !ir_encloses(store->block, i->block))
            return false;
    return true;
}

static bool has_constant_indices(const struct ir_variable *v)
{
    for (const struct ir *i = v->first_access->next_access; i; i = i->next_access)
        if (!is_element(i) || i->args[0]->op != IR_CONSTANT || i->args[0]->number < 0 ||
            i->args[0]->number >= MOST_SCALARS || !ir_encloses(v->first_access->block, i->block))
            return false;
    return true;
}

static void split_array(struct compilation *c, struct ir_variable *v)
{
    struct ir_variable *scalars[MOST_SCALARS] = {0};
    struct ir_builder start = {c, v->first_access->block, v->first_access};
    for (struct ir *i = v->first_access->next_access; i; i = i->next_access) {
        struct ir_variable **scalar = &scalars[(int)i->args[0]->number];
        if (!*scalar) {
            *scalar = ir_new_variable(c, v->name, v->type, false);
            IR_ACCESS(&start, IR_STORE, *scalar, NULL, ir_constant(c, v->type, 0));
        }
        i->variable = *scalar;
    }
}

bool contract_arrays(struct compilation *c, struct ir_function *f)
{
    bool changed = false;
    IR_VARIABLES (v, f) {
        if (v->storage != IR_LOCAL || v->first_access->op != IR_RESIZE)
            continue;
        if (has_constant_indices(v))
            split_array(c, v);
        else if (!has_one_element(v))
            continue;
        v->array = false;
        IR_ACCESSES (i, v)
            i->args[0] = NULL, i->speculative = false;
        ir_remove(v->first_access);
        changed = true;
    }
    return changed;
}

/* The instruction that adds a constant multiple of this load to the target, if it has no other use.
 */
static struct ir *addition_of(const struct ir_function *f, const struct ir *load, double *multiple)
{
    const struct ir *i = load;
    for (*multiple = 1; i->uses == 1 && i->user->block == load->block; i = i->user) {
        if (i->user->variable == f->target)
            return i->user;
        if (i->user->op == IR_NEGATE)
            *multiple = -*multiple;
        else if (i->user->op == IR_MULTIPLY && i->user->args[0]->op == IR_CONSTANT)
            *multiple *= i->user->args[0]->number;
        else
            break;
    }
    return NULL;
}

/* A store, accumulations and a load, of which the first and the last run once each. */
static bool is_sum(const struct ir_variable *v)
{
    const struct ir *first = v->first_access, *last = v->last_access;
    IR_ACCESSES (i, v)
        if (i->op != (i == first ? IR_STORE : i == last ? IR_LOAD : IR_ACCUMULATE))
            return false;
    return !v->array && v->storage == IR_LOCAL && first != last && first->block == v->home &&
           last->block == v->home;
}

bool redirect_sums(struct compilation *c, struct ir_function *f)
{
    bool changed = false;
    IR_VARIABLES (v, f) {
        double multiple;
        struct ir *addition = is_sum(v) ? addition_of(f, v->last_access, &multiple) : NULL;
        if (!addition || !isnormal(multiple))
            continue;
        addition->args[1] = ir_constant(c, IR_REAL, 0);
        for (struct ir *i = v->first_access; i != v->last_access; i = i->next_access) {
            i->op = IR_ACCUMULATE;
            i->variable = f->target;
            struct ir *term = i->args[1];
            i->args[1] = IR((&(struct ir_builder){c, i->block, i}), IR_MULTIPLY,
                            ir_constant(c, IR_REAL, multiple), term);
            /* The term may be a sum too. */
            term->user = i->args[1];
            term->user->uses = 1;
            term->user->user = i;
        }
        changed = true;
    }
    return changed;
}
