#include "adapt/reference.h"

#include "lanes/matrix.h"

#include <mcsweep/maths.h>

enum { RANGE_DRAWS = 64 };

static double period_of(const struct mc_reference *reference, size_t i)
{
    return reference->fit.period ? reference->fit.period[i] : 0;
}

struct mc_reference mc_reference_describe(struct mc_layout *layout, const struct mc_mixture *like)
{
    size_t dim = like->dim;
    struct mc_reference reference = {
        .fit = mc_mixture_describe(layout, dim, like->period, like->capacity)};
    reference.fitted = mc_layout_state(layout, 1);
    reference.centre = mc_layout_state(layout, dim);
    reference.reach = mc_layout_state(layout, dim);
    reference.log_constant = mc_layout_state(layout, 1);
    return reference;
}

/* A range that the user gives is on the declared scale, so it is known here only by its draws. */
static void find_range(struct mc_batch *batch, size_t v, mc_real *low, mc_real *high)
{
    MC_SCOPED_ARENA(arena);
    size_t dim = batch->dim;
    mc_real *point = MC_NEW(&arena, mc_real, dim);
    for (size_t i = 0; i < dim; i++)
        point[i] = low[i] = high[i] = batch->position[v * dim + i];
    for (int draw = 0; batch->draw_start && draw < RANGE_DRAWS; draw++) {
        batch->draw_start(batch, v, point);
        for (size_t i = 0; i < dim; i++) {
            low[i] = mc_min(point[i], low[i]);
            high[i] = mc_max(point[i], high[i]);
        }
    }
    /* Single starts have no range, so the model's is stretched to hold them. */
    for (size_t i = 0; i < dim; i++) {
        mc_mask single = low[i] == high[i];
        low[i] = mc_select(single, mc_min(mc_splat(batch->model->start_low[i]), low[i]), low[i]);
        high[i] =
            mc_select(single, mc_max(mc_splat(batch->model->start_high[i]), high[i]), high[i]);
    }
}

void mc_reference_start(const struct mc_reference *reference, struct mc_batch *batch)
{
    size_t dim = reference->fit.dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real *centre = &reference->centre[v * dim], *reach = &reference->reach[v * dim];
        find_range(batch, v, centre, reach);
        reference->log_constant[v] = mc_splat(0);
        for (size_t i = 0; i < dim; i++) {
            mc_real half = reach[i] / 2 - centre[i] / 2;
            centre[i] += half;
            reach[i] = mc_select(half > 0, half, mc_splat(1));
            if (period_of(reference, i) > 0)
                reach[i] = mc_splat(period_of(reference, i) / 2);
            reference->log_constant[v] -= mc_log(2 * reach[i]);
        }
    }
}

/* In units of the reach, the density is (1 + z^2)^(-3/2) / 2. */
static void draw_from_range(const struct mc_reference *reference, struct mc_batch *batch)
{
    for (size_t v = 0, at = 0; v < batch->vectors; v++)
        for (size_t i = 0; i < batch->dim; i++, at++) {
            mc_real u = mc_random_uniform(&batch->random[v]);
            mc_real z = period_of(reference, i) > 0 ? 2 * u - 1 : (u - 0.5) / mc_sqrt(u * (1 - u));
            batch->position[at] = reference->centre[at] + reference->reach[at] * z;
        }
    mc_batch_explore(batch, batch->active, batch->position, batch->lp);
}

void mc_reference_draw(const struct mc_reference *reference, struct mc_batch *batch, bool fitted)
{
    if (!fitted) {
        draw_from_range(reference, batch);
        return;
    }
    mc_mixture_draw(&reference->fit, batch);
    mc_copy_all(reference->fit.walk.proposal, batch->position, batch->vectors * batch->dim);
    for (size_t v = 0; v < batch->vectors; v++)
        batch->lp[v] =
            mc_select(reference->fit.overshot[v], -INFINITY, reference->fit.walk.proposal_lp[v]);
}

static mc_real range_lpdf(const struct mc_reference *reference, size_t v, const mc_real *point)
{
    /* So many factors share a logarithm. They overflow only 1e38 ranges away. */
    enum { FACTORS = 4 };
    mc_real sum = {0}, product = mc_splat(1);
    for (size_t i = 0, at = v * reference->fit.dim; i < reference->fit.dim; i++, at++) {
        mc_real z = (point[i] - reference->centre[at]) / reference->reach[at];
        if (period_of(reference, i) == 0)
            product *= mc_fma(z, z, mc_splat(1));
        if ((i + 1) % FACTORS == 0 || i + 1 == reference->fit.dim) {
            sum += mc_log(product);
            product = mc_splat(1);
        }
    }
    return reference->log_constant[v] - 1.5 * sum;
}

mc_real mc_reference_lpdf(const struct mc_reference *reference, size_t v, const mc_real *point)
{
    mc_mask fitted = reference->fitted[v];
    return mc_select(fitted,
                     mc_any(fitted) ? mc_mixture_lpdf(&reference->fit, v, point) : mc_splat(0),
                     mc_all(fitted) ? mc_splat(0) : range_lpdf(reference, v, point));
}
