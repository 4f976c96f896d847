/* The calls into a C model: on lanes, or on rows if it is pointwise. */
#include "models/c/bound.h"
#include "models/c/conditional.h"
#include "models/streams.h"

static struct mc_points points_of(const struct mc_model_call *call, const void *values,
                                  size_t stride)
{
    return (struct mc_points){call->vectors, stride, call->active, (void *)values,
                              call->thread->workspace};
}

static void lane_density(const struct mc_model *model, const struct mc_model_call *call, void *lp)
{
    struct mc_points points = points_of(call, call->position, model->parameter_columns);
    mc_bound(model)->plugin.density(&mc_bound(model)->binding, &points, lp);
}

static void lane_gradient(const struct mc_model *model, const struct mc_model_call *call, void *lp,
                          void *gradient)
{
    struct mc_points points = points_of(call, call->position, model->parameter_columns);
    mc_bound(model)->plugin.gradient(&mc_bound(model)->binding, &points, lp, gradient);
}

static void lane_outputs(const struct mc_model *model, const struct mc_model_call *call,
                         const uint64_t *seeds, void *values)
{
    const struct mc_bound_model *bound = mc_bound(model);
    struct mc_points points = points_of(call, values, model->columns);
    if (bound->plugin.derive)
        bound->plugin.derive(&bound->binding, &points);
    size_t lanes = mc_simd_lanes(model->simd);
    points.count = 1;
    for (size_t v = 0; model->generated_columns && v < call->vectors; v++) {
        struct mc_streams room;
        points.active = (const int64_t *)call->active + v * lanes;
        points.values = (double *)values + v * model->columns * lanes;
        bound->plugin.generate(
            &bound->binding, &points,
            mc_rng_of_lanes(model->simd, &room, &seeds[v * lanes], points.active));
    }
}

static int row_evaluate(const struct mc_model *model, struct mc_rows *rows, double *lp,
                        double *gradient, struct mc_error *err)
{
    (void)err;
    const struct mc_bound_model *bound = mc_bound(model);
    struct mc_points points = {rows->count, rows->width, NULL, (void *)rows->points,
                               rows->thread->workspace};
    if (gradient)
        bound->plugin.gradient(&bound->binding, &points, lp, gradient);
    else
        bound->plugin.density(&bound->binding, &points, lp);
    return MC_OK;
}

static int row_outputs(const struct mc_model *model, struct mc_rows *rows, const uint64_t *seeds,
                       double *values, struct mc_error *err)
{
    (void)err;
    const struct mc_bound_model *bound = mc_bound(model);
    struct mc_points points = {rows->count, model->columns, NULL, values, rows->thread->workspace};
    if (bound->plugin.derive)
        bound->plugin.derive(&bound->binding, &points);
    points.count = 1;
    for (size_t row = 0; model->generated_columns && row < rows->count; row++) {
        struct mc_streams room;
        points.values = values + row * model->columns;
        bound->plugin.generate(&bound->binding, &points, mc_rng_of_point(&room, seeds[row]));
    }
    return MC_OK;
}

void mc_model_attach(struct mc_bound_model *bound)
{
    struct mc_model *model = &bound->model;
    const struct mc_plugin *plugin = &bound->plugin;
    model->pointwise = plugin->pointwise;
    model->thread_safe =
        plugin->thread_safe == MC_UNSTATED ? !plugin->pointwise : plugin->thread_safe;
    model->exact = mc_bound_exact;
    if (plugin->pointwise) {
        bound->rows = (struct mc_row_functions){
            .has_gradient = plugin->gradient, .evaluate = row_evaluate, .outputs = row_outputs};
        mc_model_use_rows(model, &bound->rows);
        return;
    }
    model->density = lane_density;
    model->gradient = plugin->gradient ? lane_gradient : NULL;
    model->outputs = lane_outputs;
    if (model->drawn)
        model->draw = MC_PICK_VARIANT(struct mc_conditionals, mc_conditionals, model->simd)->draw;
    mc_model_use_constraints(model);
}
