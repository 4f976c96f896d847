#include "stan/emit/emitter.h"

#define FIELD(e, ...)                                                                              \
    APPEND((e)->c, (e)->fields.pieces, (e)->fields.count,                                          \
           FORMAT(e, "    %s;\n", FORMAT(e, __VA_ARGS__)))

static const char *element_type(const struct ir_variable *v)
{
    return v->array && v->type == IR_INT ? "int" : c_type(v->type, false);
}

static bool is_lane_array(const struct ir_variable *v)
{
    return v->varying && v->array && v->storage == IR_LOCAL && v->marks & PART_LANES;
}

static void declare_fields(struct emitter *e, bool globals)
{
    IR_VARIABLES (v, e->f) {
        const char *name = c_name(e, v);
        bool field = is_field(e, v) && (v->storage == IR_GLOBAL) == globals;
        if (field)
            FIELD(e, "%s %s%s", element_type(v), v->array ? "*" : "", name);
        if ((field && v->array) || is_lane_array(v))
            FIELD(e, "long %s_size", name);
    }
    if (e->f->target) {
        FIELD(e, "long %s_workspace, %s_tape_size", e->f->name, e->f->name);
        FIELD(e, "struct mc_stan_words %s_records", e->f->name);
    }
}

static void declare_scalar_locals(struct emitter *e)
{
    IR_VARIABLES (v, e->f) {
        if (v->storage != IR_LOCAL || v->varying || is_field(e, v) || !(v->marks & e->part))
            continue;
        LINE(e, "%s %s%s = 0;", element_type(v), v->array ? "*" : "", c_name(e, v));
        if (v->array)
            LINE(e, "long %s_size = 0;", c_name(e, v));
    }
}

static void declare_lane_locals(struct emitter *e)
{
    LINE(e, "const union mc_stan_word *record = d->%s_records.items;", e->f->name);
    LINE(e, "mc_real *tape = workspace + d->%s_workspace, target = {0};", e->f->name);
    IR_VARIABLES (v, e->f) {
        const char *name = c_name(e, v);
        if (is_lane_array(v))
            LINE(e, "mc_real *%s = mc_stan_take%s(&tape, d->%s_size);", name,
                 v->zeroed ? "_zeros" : "", name);
        else if (v->varying && v->storage == IR_LOCAL && v->marks & PART_LANES)
            LINE(e, v->product ? "struct mc_product %s = mc_empty_product();" : "mc_real %s = {0};",
                 name);
    }
}

static void begin(struct emitter *e, enum part part, const char *heading)
{
    e->part = part;
    e->names = 0;
    mark_inlined(e->f, part);
    LINE(e, "\n%s\n{", heading);
    e->indent++;
}

static void end(struct emitter *e, const char *result)
{
    LINE(e, "return %s;", result);
    e->indent--;
    LINE(e, "}");
}

static const char *setup_heading(struct emitter *e, const char *name)
{
    return FORMAT(e, "MC_STAN_SCALAR bool %s(struct mc_stan_run *run, struct data *d)", name);
}

static void emit_on_lanes(struct emitter *e)
{
    const char *name = e->f->name;
    begin(e, PART_SETUP, setup_heading(e, FORMAT(e, "prepare_%s", name)));
    LINE(e, "struct mc_stan_words stack = {0};");
    LINE(e, "long tape = 0;");
    declare_scalar_locals(e);
    emit_block(e, e->f->body);
    LINE(e, "d->%s_workspace = run->workspace;", name);
    LINE(e, "run->workspace += d->%s_tape_size;", name);
    IR_VARIABLES (v, e->f)
        if (is_lane_array(v))
            LINE(e, "run->workspace += d->%s_size + 1;", c_name(e, v));
    end(e, "true");

    begin(e, PART_LANES, FORMAT(e, "static mc_real %s(MC_STAN_LANE_PARAMETERS)", name));
    declare_lane_locals(e);
    emit_block(e, e->f->body);
    end(e, "target");
}

static void emit_scalar(struct emitter *e, bool setup)
{
    begin(e, PART_SCALAR,
          setup ? setup_heading(e, e->f->name)
                : FORMAT(e, "MC_STAN_SCALAR bool %s(MC_STAN_SCALAR_PARAMETERS)", e->f->name));
    declare_scalar_locals(e);
    emit_block(e, e->f->body);
    end(e, "true");
}

static void emit_preparation(struct emitter *e, const struct ir_program *program)
{
    LINE(e, "\nstatic void prepare(struct mc_stan_run *run, struct data *d)\n{");
    LINE(e, "    if (!%s(run, d))\n        return;", program->functions[0]->name);
    for (size_t i = 1; i < program->count; i++)
        if (program->functions[i]->target)
            LINE(e, "    prepare_%s(run, d);", program->functions[i]->name);
    LINE(e, "    d->dim = d->%s;\n}\n", c_name(e, program->dim));
    LINE(e, "#define MC_STAN_NORMALISED %s", e->c->drops_terms ? "false" : "true");
    LINE(e, "#include <mcsweep/stan_entry.h>");
}

static const char *joined(struct emitter *e, struct text text)
{
    return mc_join_texts(e->c->arena, text.pieces, text.count, "");
}

const char *emit_program(struct compilation *c, const struct ir_program *program)
{
    struct emitter e = {.c = c};
    int lane_functions = 0; /* the density, and the rates of each ODE */
    for (size_t i = 0; i < program->count; i++) {
        e.f = program->functions[i];
        lane_functions += e.f->target != NULL;
        mark_parts(c, e.f);
        declare_fields(&e, i == 0);
        if (e.f->target)
            emit_on_lanes(&e);
        else
            emit_scalar(&e, i == 0);
    }
    emit_preparation(&e, program);
    return FORMAT(
        &e,
        "/* Made by mcsweep from a Stan program. `density` is the log density with its\n"
        " * gradient, on lanes; `prepare_density` is its part that depends on data alone. */\n"
        "#include <mcsweep/stan_%s.h>\n\n%s\nstruct data {\n    long dim, "
        "spare_gradient;\n%s};\n%s",
        lane_functions > 1 ? "ode" : "runtime", joined(&e, e.outlines), joined(&e, e.fields),
        joined(&e, e.code));
}
