/* The functions of the IR, which share nothing but the globals. */
#include "stan/lower/lowering.h"

struct ir *from_globals(struct lowering *l, const struct ir *scalar)
{
    struct ir copy = ir_model_of(scalar);
    if (copy.op == IR_CONSTANT)
        return ir_new(l->c, copy);
    /* The setup itself may load a global before it has its last value. */
    bool final = copy.op == IR_LOAD && copy.variable->storage == IR_GLOBAL &&
                 !copy.variable->array && !(scalar->marks & LOADED_TOO_SOON);
    if (!ir_is_pure(&copy) && !final)
        return NULL;
    for (int k = 0; k < IR_ARGUMENTS; k++)
        if (copy.args[k] && !(copy.args[k] = from_globals(l, copy.args[k])))
            return NULL;
    return ir_add(&l->b, copy);
}

struct ir_variable *argument_variable(struct lowering *l, const char *name, enum ir_type type,
                                      bool array)
{
    struct ir_variable *v = ir_new_variable(l->c, name, type, array);
    v->storage = IR_ARGUMENT;
    v->output = true;
    return v;
}

struct lowering begin_function(const struct lowering *l, const char *name, bool on_lanes)
{
    struct ir_function *f = NEW(l->c, struct ir_function);
    *f = (struct ir_function){.name = name, .body = ir_new_block(l->c, NULL, NULL)};
    struct lowering inner = {.c = l->c,
                             .b = {.c = l->c, .block = f->body},
                             .program = l->program,
                             .library = l->library,
                             .result = l->result,
                             .function = f,
                             .frame = NEW(l->c, struct frame)};
    if (on_lanes) {
        f->position = argument_variable(&inner, "position", IR_REAL, true);
        f->target = argument_variable(&inner, "target", IR_REAL, false);
        f->position->varying = f->target->varying = true;
        f->constant = ir_new_variable(l->c, "constant", IR_REAL, false);
        f->constant->output = true;
    }
    return inner;
}

void end_function(struct lowering *l)
{
    APPEND(l->c, l->result->functions, l->result->count, l->function);
}
