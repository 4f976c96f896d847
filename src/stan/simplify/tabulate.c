/* log(A[i, j]) in a loop over time, or log(theta[group[n]]), becomes a load from a table. Only
 * values that have no derivative of their own are moved, so elements that nothing uses do no harm.
 */
#include "stan/simplify/simplify.h"

struct table {
    const struct ir *value, *loop; /* the first that it stood for, and where it is filled */
    const struct ir_variable *source;
    struct ir_variable *variable;
};

/* The argument that is a load, if this is a call of that alone, or a slope that is its inverse. */
static int load_argument(const struct ir *i)
{
    bool call = i->op == IR_CALL && !i->args[1];
    bool slope = i->op == IR_DIVIDE && ir_is(i->args[0], 1) && i->uses == 1 &&
                 i->user->op == IR_PARTIAL && i->user->args[2] == i;
    return (call || slope) && i->varying && i->args[slope]->op == IR_LOAD ? slope : -1;
}

static bool moves_within(const struct ir *index, const struct ir *loop, int steps)
{
    if (index == loop || steps == 0 || (index->op == IR_LOAD && !index->variable->array))
        return index == loop || ir_depth(index) >= loop->body->depth;
    for (int k = 0; ir_is_pure(index) && k < IR_ARGUMENTS && index->args[k]; k++)
        if (moves_within(index->args[k], loop, steps - 1))
            return true;
    return false;
}

bool moves_with(const struct ir *index, const struct ir *loop)
{
    return moves_within(index, loop, 8);
}

/* The outermost loop that may load an element twice, and before which the array is complete. */
static struct ir *repeating_loop(const struct ir *load)
{
    const struct ir_variable *v = load->variable;
    IR_ACCESSES (i, v)
        if ((i->op == IR_RESIZE) != (i == v->first_access))
            return NULL;
    struct ir *result = NULL;
    for (const struct ir_block *b = load->block; b->owner && b != v->first_access->block;
         b = b->parent)
        if (b->owner->op == IR_FOR && b->owner->position > v->last_write &&
            (result || !moves_with(load->args[0], b->owner)))
            result = b->owner;
    return ir_encloses(v->first_access->block, load->block) ? result : NULL;
}

static struct ir_variable *fill(struct compilation *c, const struct ir *value, int k,
                                struct ir *loop)
{
    struct ir_variable *source = value->args[k]->variable;
    struct ir_variable *table = ir_new_variable(c, "table", IR_REAL, true);
    struct ir_builder b = {c, loop->block, loop};
    struct ir *size = source->first_access->args[1], model = ir_model_of(value);
    IR_ACCESS(&b, IR_RESIZE, table, NULL, size);
    struct ir *index = ir_enter(&b, IR_FOR, size);
    model.args[k] = IR_ACCESS(&b, IR_LOAD, source, index);
    IR_ACCESS(&b, IR_STORE, table, index, IR(&b, IR_DETACH, ir_add(&b, model)));
    return table;
}

static bool serves(const struct table *t, struct table wanted)
{
    return t->loop == wanted.loop && t->source == wanted.source &&
           t->value->op == wanted.value->op &&
           (!t->value->text || equal(t->value->text, wanted.value->text));
}

void tabulate(struct compilation *c, struct ir_function *f)
{
    struct table *tables = NULL;
    size_t count = 0;
    IR_WALK (i, f->body) {
        int k = load_argument(i);
        struct ir *load = k < 0 ? NULL : i->args[k], *loop = load ? repeating_loop(load) : NULL;
        if (!loop)
            continue;
        struct table wanted = {mc_copy(c->arena, i, 1, sizeof *i), loop, load->variable, NULL};
        size_t t = 0;
        while (t < count && !serves(&tables[t], wanted))
            t++;
        if (t == count) {
            wanted.variable = fill(c, i, k, loop);
            APPEND(c, tables, count, wanted);
        }
        i->op = IR_LOAD;
        i->variable = tables[t].variable;
        i->args[0] = load->args[0];
        i->args[1] = NULL;
        i->text = NULL;
        i->speculative = load->speculative;
    }
}
