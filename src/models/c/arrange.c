/* Turns a model's declarations into variables and slots. */
#include "base/size.h"
#include "models/c/bound.h"
#include "models/constraint.h"

#include <string.h>

struct arrangement {
    struct mc_arena *arena;
    struct mc_bound_model *bound;
    const struct mc_declaration *declarations;
    size_t count;
    size_t number_size;
    struct mc_variable *variables;
    struct mc_options *options; /* of each variable */
};

/* A field of another struct than struct parameters. */
static bool is_output(const struct mc_declaration *d)
{
    return d->kind == MC_FIELD_DERIVED || d->kind == MC_FIELD_GENERATED;
}

static int check_declaration(const struct arrangement *a, size_t index, struct mc_error *err)
{
    const struct mc_declaration *d = &a->declarations[index];
    bool pointwise = a->bound->plugin.pointwise;
    if (d->number_size != a->number_size)
        return mc_fail(err, MC_BAD_INPUT, "the field %s must be of type %s%s in %s%s", d->name,
                       pointwise ? "double" : "mc_real", d->axes ? " *" : "",
                       pointwise ? "an MC_POINTWISE_MODEL" : "an MC_MODEL",
                       d->kind == MC_FIELD_PARAMETER && d->number_size < sizeof(double)
                           ? "; for a whole number, add .integer = true"
                           : "");
    for (size_t earlier = 0; earlier < index; earlier++)
        if (strcmp(a->declarations[earlier].name, d->name) == 0)
            return mc_fail(err, MC_BAD_INPUT, "%s is declared twice", d->name);
    if (d->kind == MC_FIELD_DERIVED && !a->bound->plugin.derive)
        return mc_fail(err, MC_BAD_INPUT, "%s is derived, but the model gives no .derive function",
                       d->name);
    if (d->kind == MC_FIELD_GENERATED && !a->bound->plugin.generate)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is generated, but the model gives no .generate function", d->name);
    if (d->options.draw && pointwise)
        return mc_fail(err, MC_BAD_INPUT, "%s has a .draw, which a pointwise model cannot give",
                       d->name);
    return MC_OK;
}

static int check_every_field_declared(const struct arrangement *a, struct mc_error *err)
{
    const struct mc_plugin *plugin = &a->bound->plugin;
    char *marks = mc_alloc(a->arena, 1, plugin->parameters_size);
    plugin->mark_fields((struct parameters *)marks);
    const struct mc_declaration *first = a->declarations, *end = first + a->count;
    for (const struct mc_declaration *d = first; d < end; d++)
        if (!is_output(d))
            memset(marks + d->offset, 0, d->axes ? sizeof(void *) : d->number_size);
    const char *missed = memchr(marks, 0xff, plugin->parameters_size);
    if (!missed)
        return MC_OK;
    const struct mc_declaration *before = NULL;
    for (const struct mc_declaration *d = first; d < end; d++)
        if (!is_output(d) && marks + d->offset < missed && (!before || d->offset > before->offset))
            before = d;
    return mc_fail(err, MC_BAD_INPUT,
                   "the %s%s of struct parameters is not declared in the setup; "
                   "add mc_parameter or mc_scratch for it",
                   before ? "field after " : "first field", before ? before->name : "");
}

static struct mc_variable variable_of(const struct mc_declaration *d)
{
    struct mc_variable variable = {.name = d->name,
                                   .axes = (size_t)d->axes,
                                   .size = 1,
                                   .derived = is_output(d),
                                   .generated = d->kind == MC_FIELD_GENERATED,
                                   .ordered = d->options.ordered,
                                   .fixed =
                                       d->options.cholesky_correlation ? MC_CORRELATION_FACTOR : 0};
    for (int i = 0; i < d->axes; i++)
        variable.size *= variable.shape[i] = (size_t)d->shape[i];
    return variable;
}

/* Gives the fields of one kind their places from *next on. An empty array is no variable. */
static struct mc_slots place(struct arrangement *a, enum mc_field_kind kind, size_t *next)
{
    struct mc_slots slots = {.scalars = MC_NEW(a->arena, struct mc_slot, a->count),
                             .arrays = MC_NEW(a->arena, struct mc_slot, a->count)};
    size_t *variable_count = &a->bound->model.variable_count;
    for (const struct mc_declaration *d = a->declarations; d < a->declarations + a->count; d++) {
        if (d->kind != kind)
            continue;
        struct mc_slot slot = {d->offset, *next};
        if (d->axes)
            slots.arrays[slots.array_count++] = slot;
        else
            slots.scalars[slots.scalar_count++] = slot;
        struct mc_variable variable = variable_of(d);
        *next += variable.size;
        if (kind != MC_FIELD_SCRATCH && variable.size) {
            a->options[*variable_count] = d->options;
            a->variables[(*variable_count)++] = variable;
        }
    }
    return slots;
}

static void place_fields(struct arrangement *a)
{
    struct mc_bound_model *bound = a->bound;
    struct mc_binding *binding = &bound->binding;
    size_t columns = 0;
    binding->parameters = place(a, MC_FIELD_PARAMETER, &columns);
    binding->columns = columns;
    binding->derived = place(a, MC_FIELD_DERIVED, &columns);
    binding->generated = place(a, MC_FIELD_GENERATED, &columns);

    size_t used = 0, output_size = 0;
    binding->scratch = place(a, MC_FIELD_SCRATCH, &used);
    binding->spare_gradient = used;
    binding->output_struct = used += binding->columns;
    for (size_t i = 0; i < a->count; i++)
        if (is_output(&a->declarations[i]))
            output_size = mc_larger(output_size, a->declarations[i].home_size);
    bound->model.workspace = used + mc_divide_up(output_size, a->number_size);
}

static void mark_drawn(struct mc_arena *arena, struct mc_model *model)
{
    bool *drawn = MC_NEW(arena, bool, model->dim);
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        for (size_t i = 0; c->draw && i < c->dim; i++) {
            drawn[c->coordinate + i] = true;
            model->drawn = drawn;
        }
    }
}

int mc_model_arrange(struct mc_arena *arena, struct mc_bound_model *bound, struct mc_error *err)
{
    size_t count = bound->declaration_count;
    size_t lanes = bound->plugin.pointwise ? 1 : mc_simd_lanes(bound->model.simd);
    struct arrangement a = {.arena = arena,
                            .bound = bound,
                            .declarations = bound->declarations,
                            .count = count,
                            .number_size = lanes * sizeof(double),
                            .variables = MC_NEW(arena, struct mc_variable, count),
                            .options = MC_NEW(arena, struct mc_options, count)};
    for (size_t i = 0; i < count; i++)
        MC_TRY(check_declaration(&a, i, err));
    MC_TRY(check_every_field_declared(&a, err));
    place_fields(&a);
    bound->model.variables = a.variables;
    MC_TRY(mc_model_declare(arena, &bound->model, a.options, err));
    mark_drawn(arena, &bound->model);
    return MC_OK;
}
