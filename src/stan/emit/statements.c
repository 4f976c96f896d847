#include "stan/emit/emitter.h"

void add_line(struct emitter *e, const char *line)
{
    APPEND(e->c, e->code.pieces, e->code.count,
           FORMAT(e, "%*s%s\n", *line ? 4 * e->indent : 0, "", line));
}

static void emit_inside(struct emitter *e, const struct ir_block *block)
{
    e->indent++;
    emit_block(e, block);
    e->indent--;
}

static bool is_empty(const struct emitter *e, const struct ir_block *block)
{
    IR_EACH (i, block)
        if (i->marks & e->part)
            return false;
    return true;
}

static void emit_control(struct emitter *e, struct ir *i)
{
    const char *head = i->args[0] ? c_value(e, i->args[0], false) : NULL;
    i->name = FORMAT(e, "%s%d", i->op == IR_FOR ? "i" : "again", ++e->names);
    if (i->op == IR_FOR)
        LINE(e, "for (long %s = 0; %s < %s; %s++) {", i->name, i->name, head, i->name);
    else if (i->op == IR_REPEAT)
        LINE(e, "for (bool %s = true; %s;) {", i->name, i->name);
    else
        LINE(e, "if (%s) {", head);
    emit_inside(e, i->body);
    if (i->otherwise && !is_empty(e, i->otherwise)) {
        LINE(e, "} else {");
        emit_inside(e, i->otherwise);
    }
    LINE(e, "}");
}

static void emit_check(struct emitter *e, const struct ir *i)
{
    static const char *const faults[] = {"REJECT", "FATAL", "DECLINE"};
    const char *message = c_string(e, i->text);
    for (int k = 1; k < IR_ARGUMENTS && i->args[k]; k++)
        message = FORMAT(e, "%s, %s", message, c_value(e, i->args[k], i->varying));
    if (i->varying)
        LINE(e, "MC_STAN_REQUIRE(%s, %s, %s);", faults[i->fault], c_value(e, i->args[0], true),
             message);
    else
        LINE(e, "MC_STAN_CHECK(%s, %s, %s);", faults[i->fault], c_value(e, i->args[0], false),
             message);
}

static void emit_write(struct emitter *e, const struct ir *i)
{
    const struct ir_variable *v = i->variable;
    const char *name = c_variable(e, v), *kind = v->type == IR_INT ? "integers" : "reals";
    if (i->op == IR_READ && v->array) {
        LINE(e, "%s = mc_stan_read_%s(run, %s, %.0f, &%s_size);", name, kind, c_string(e, i->text),
             i->number, name);
    } else if (i->op == IR_READ) {
        LINE(e, "%s = *mc_stan_read_%s(run, %s, 0, &(long){0});", name, kind, c_string(e, i->text));
    } else if (i->op == IR_RESIZE && e->part != PART_LANES) {
        LINE(e, v->varying ? "mc_stan_reserve(&d->%s_size, %s);" : "MC_STAN_RESIZE(%s, %s);", name,
             c_value(e, i->args[1], false));
    } else if (i->op == IR_COMPRESS) {
        LINE(e, "mc_stan_compress(%s, %s, %.0f, %.0f);", name, c_value(e, i->args[1], false),
             i->args[2]->number, i->args[3]->number);
    } else if (i->op == IR_SOLVE) {
        LINE(e, "mc_stan_solve(d, %s, %sworkspace, MC_TERMS(%s));", i->callee->name,
             v->varying ? "" : "run->call->", name);
    } else if (i->op == IR_LOG_FACTOR) {
        LINE(e, "mc_multiply(&%s, %s);", name, c_value(e, i->args[1], true));
    } else if (i->op != IR_RESIZE) {
        const char *place = c_element(e, i);
        const char *fused = i->op == IR_ACCUMULATE ? c_fused(e, place, i->args[1], false) : NULL;
        LINE(e, "%s %s %s;", place, fused || i->op == IR_STORE ? "=" : "+=",
             fused ? fused : c_value(e, i->args[1], v->varying));
    }
}

static void append_word(struct emitter *e, const char *list, const struct ir *value)
{
    LINE(e, "mc_stan_append(run, &%s)->%s = %s;", list, value->type == IR_REAL ? "real" : "whole",
         c_value(e, value, false));
}

static void emit_push(struct emitter *e, const struct ir *i)
{
    if (!i->varying)
        append_word(e, "stack", i->args[0]);
    else if (e->part == PART_SETUP)
        LINE(e, "tape++;");
    else
        LINE(e, i->args[0]->type == IR_BOOL ? "*tape++ = (mc_real)(%s);" : "*tape++ = %s;",
             c_value(e, i->args[0], true));
}

static void emit_value(struct emitter *e, struct ir *i)
{
    if (e->part == PART_SETUP && i->varying) {
        LINE(e, "mc_stan_reserve(&d->%s_tape_size, tape--);", e->f->name);
        return;
    }
    const char *definition = c_definition(e, i);
    i->name = FORMAT(e, "t%d", ++e->names);
    LINE(e, "%s %s = %s;", c_type(i->type, i->varying), i->name, definition);
    if (e->part == PART_SETUP && i->marks & RECORDED)
        append_word(e, FORMAT(e, "d->%s_records", e->f->name), i);
}

void emit_block(struct emitter *e, const struct ir_block *block)
{
    static const char *const blocks[] = {"PARAMETER", "TRANSFORMED", "GENERATED"};
    IR_EACH (i, block) {
        if (!(i->marks & e->part) || i->marks & INLINED)
            continue;
        if (i->body)
            emit_control(e, i);
        else if (ir_writes(i))
            emit_write(e, i);
        else if (i->op == IR_CHECK)
            emit_check(e, i);
        else if (i->op == IR_PUSH)
            emit_push(e, i);
        else if (i->op == IR_AGAIN)
            LINE(e, "%s = %s;", block->owner->name, c_value(e, i->args[0], false));
        else if (i->op == IR_SHAPE)
            LINE(e, "run->shape[%.0f] = %s;", i->number, c_value(e, i->args[0], false));
        else if (i->op == IR_DECLARE)
            LINE(e, "MC_STAN_DECLARE(%s, MC_STAN_%s, %.0f, %s, %s);", c_string(e, i->text),
                 blocks[(int)i->args[0]->number], i->number, c_value(e, i->args[1], false),
                 c_value(e, i->args[2], false));
        else
            emit_value(e, i);
    }
}
