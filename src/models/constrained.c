#include "models/constrained.h"

#include "base/size.h"
#include "models/workspace.h"

#include <math.h>

static void evaluate_block(const struct mc_model *model, const struct mc_model_call *call,
                           mc_real *lp, mc_real *gradient)
{
    size_t dim = model->dim, width = model->parameter_columns;
    struct mc_model_arrays a = mc_model_arrays_of(model, call->thread);
    const mc_mask *active = call->active;
    for (size_t v = 0; v < call->vectors; v++) {
        struct mc_transformed t = {0};
        if (mc_any(active[v]))
            t = mc_transform(model, (const mc_real *)call->position + v * dim, a.values + v * width,
                             a.links + v * dim);
        a.inside[v] = active[v] & ~t.outside;
        a.log_jacobian[v] = t.log_jacobian;
    }
    struct mc_model_call inner = {call->vectors, a.inside, a.values, call->thread};
    if (gradient)
        model->constrained.gradient(model, &inner, lp, a.by_value);
    else
        model->constrained.density(model, &inner, lp);
    for (size_t v = 0; v < call->vectors; v++) {
        mc_mask inside = a.inside[v];
        lp[v] = mc_select(inside, lp[v] + a.log_jacobian[v], mc_splat(-INFINITY));
        if (!gradient || !mc_any(active[v]))
            continue;
        mc_real *out = gradient + v * dim;
        mc_chain_rule(model, a.values + v * width, a.links + v * dim, a.by_value + v * width, out);
        /* What is left in a lane that the model did not see would depend on its neighbours. */
        if (mc_any(active[v] & ~inside))
            for (size_t i = 0; i < dim; i++)
                out[i] = mc_select(inside, out[i], mc_splat(0));
    }
}

static void transformed_gradient(const struct mc_model *model, const struct mc_model_call *call,
                                 void *lp, void *gradient)
{
    for (size_t v = 0, block = call->thread->block; v < call->vectors; v += block) {
        struct mc_model_call part = {
            mc_smaller(block, call->vectors - v), (const mc_mask *)call->active + v,
            (const mc_real *)call->position + v * model->dim, call->thread};
        evaluate_block(model, &part, (mc_real *)lp + v,
                       gradient ? (mc_real *)gradient + v * model->dim : NULL);
    }
}

static void transformed_density(const struct mc_model *model, const struct mc_model_call *call,
                                void *lp)
{
    transformed_gradient(model, call, lp, NULL);
}

/* Into values[vectors][width], of which the columns after the parameters become NaN. */
static void constrain_into(const struct mc_model *model, const struct mc_model_call *call,
                           mc_real *values, size_t width)
{
    struct mc_link *links = mc_model_arrays_of(model, call->thread).links;
    for (size_t v = 0; v < call->vectors; v++, values += width) {
        if (!mc_any(((const mc_mask *)call->active)[v]))
            continue;
        mc_transform(model, (const mc_real *)call->position + v * model->dim, values, links);
        for (size_t i = model->parameter_columns; i < width; i++)
            values[i] = mc_splat(NAN);
    }
}

static void constrain(const struct mc_model *model, const struct mc_model_call *call, void *values)
{
    constrain_into(model, call, values, model->parameter_columns);
}

static void outputs(const struct mc_model *model, const struct mc_model_call *call,
                    const uint64_t *seeds, void *values)
{
    constrain_into(model, call, values, model->columns);
    if (model->columns > model->parameter_columns)
        model->constrained.outputs(model, call, seeds, values);
}

static void attach(struct mc_model *model)
{
    bool unconstrained = true;
    for (size_t k = 0; k < model->constraint_count; k++)
        unconstrained &= model->constraints[k].kind == MC_FREE;
    model->identity = unconstrained && model->columns == model->dim;
    model->transform_size = mc_model_arrays_size(model);
    model->constrained.density = model->density;
    model->constrained.gradient = model->gradient;
    model->constrained.outputs = model->outputs;
    model->constrain = constrain;
    model->outputs = outputs;
    if (unconstrained)
        return;
    model->density = transformed_density;
    model->gradient = model->gradient && !model->integer ? transformed_gradient : NULL;
}

const struct mc_constrained_calls MC_VARIANT(mc_constrained_calls) = {attach};
