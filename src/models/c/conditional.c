/* Runs a model's exact conditional draws. The parameters that name one function are a block. */
#include "models/c/conditional.h"

#include "lanes/random.h"
#include "models/c/bound.h"
#include "models/streams.h"
#include "models/workspace.h"

#include <math.h>
#include <string.h>

/* A draw that was rounded onto a bound is rejected, which keeps the target that the density has. */
static bool on_a_bound(const struct mc_constraint *c, const double *values, size_t i)
{
    if (c->kind == MC_SIMPLEX || c->kind == MC_CORRELATION)
        return values[i] == 0;
    return values[i] == c->lower[i] || values[i] == c->upper[i] ||
           (c->kind == MC_ORDERED && i % c->row && values[i] == values[i - 1]);
}

/* Frees one parameter's values into `drawn`, and returns the lanes that must stay where they are.
 */
static mc_mask free_draw(const struct mc_constraint *c, const struct mc_model_arrays *a,
                         mc_mask active, mc_real *drawn)
{
    mc_mask rejected = {0};
    if (c->kind == MC_FREE) {
        memcpy(drawn, a->values + c->column, c->size * sizeof *drawn);
        return rejected;
    }
    double *point = a->one_lane, *result = point + c->size;
    for (int lane = 0; lane < MC_LANES; lane++) {
        if (!active[lane])
            continue;
        for (size_t i = 0; i < c->size; i++)
            point[i] = a->values[c->column + i][lane];
        size_t wrong = mc_unconstrain(c, point, result);
        if (wrong < c->size) {
            rejected[lane] = on_a_bound(c, point, wrong) ? -1 : 0;
            for (size_t i = 0; i < c->dim; i++)
                result[i] = NAN;
        }
        for (size_t i = 0; i < c->dim; i++)
            drawn[i][lane] = result[i];
    }
    return rejected;
}

static void draw_block(const struct mc_bound_model *bound, mc_conditional *block, mc_mask active,
                       struct mc_random *random, mc_real *position,
                       const struct mc_model_thread *thread)
{
    struct mc_model_arrays a = mc_model_arrays_of(&bound->model, thread);
    const struct mc_constraint *first = bound->model.constraints,
                               *end = first + bound->model.constraint_count;
    mc_transform(&bound->model, position, a.values, a.links);
    struct mc_points points = {1, bound->model.parameter_columns, &active, a.values,
                               thread->workspace};
    bound->plugin.draw(
        &bound->binding, &points, block,
        (struct mc_rng){random, mc_lane_bits(active), MC_VARIANT(mc_stream_functions).next});
    mc_real *drawn = a.by_value;
    for (const struct mc_constraint *c = first; c < end; c++)
        if (c->draw == block)
            active &= ~free_draw(c, &a, active, drawn + c->coordinate);
    for (const struct mc_constraint *c = first; c < end; c++)
        for (size_t i = c->coordinate; c->draw == block && i < c->coordinate + c->dim; i++)
            position[i] = mc_select(active, drawn[i], position[i]);
}

static bool opens_a_block(const struct mc_constraint *constraints, size_t k)
{
    for (size_t earlier = 0; earlier < k; earlier++)
        if (constraints[earlier].draw == constraints[k].draw)
            return false;
    return constraints[k].draw != NULL;
}

static void draw_conditionals(const struct mc_model *model, const struct mc_model_call *call,
                              void *random, void *next)
{
    const struct mc_bound_model *bound = mc_bound(model);
    const mc_mask *active = call->active;
    memmove(next, call->position, call->vectors * model->dim * sizeof(mc_real));
    for (size_t k = 0; k < bound->model.constraint_count; k++) {
        if (!opens_a_block(bound->model.constraints, k))
            continue;
        for (size_t v = 0; v < call->vectors; v++)
            if (mc_any(active[v]))
                draw_block(bound, bound->model.constraints[k].draw, active[v],
                           (struct mc_random *)random + v, (mc_real *)next + v * model->dim,
                           call->thread);
    }
}

const struct mc_conditionals MC_VARIANT(mc_conditionals) = {draw_conditionals};
