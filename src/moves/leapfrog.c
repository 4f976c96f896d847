#include "moves/leapfrog.h"

#include <math.h>

/* Differences are taken over this share of a step, which is the scale on which the target bends. */
static const double probe_share = 0x1p-10;

void mc_leapfrog_describe(struct mc_leapfrog *end, size_t dim, struct mc_layout *layout)
{
    end->position = mc_layout_scratch(layout, dim);
    end->momentum = mc_layout_scratch(layout, dim);
    end->force = mc_layout_scratch(layout, dim);
    end->lp = mc_layout_scratch(layout, 1);
    end->kinetic = mc_layout_scratch(layout, 1);
    end->step = mc_layout_scratch(layout, 1);
    end->most_kick = INFINITY;
    end->probing = mc_layout_scratch(layout, 1);
    end->probe = mc_layout_scratch(layout, dim);
    end->probe_lp = mc_layout_scratch(layout, 1);
}

/* Sets the probe to the position plus share |step| times column j of the factor, without W. */
static void place_probe(const struct mc_leapfrog *end, size_t v, size_t j, double share)
{
    size_t dim = end->metric.dim;
    const mc_real *lower = mc_metric_lower(&end->metric, v), *position = &end->position[v * dim];
    mc_real *probe = &end->probe[v * dim], distance = share * mc_abs(end->step[v]);
    if (!lower)
        probe[j] = mc_fma(distance, end->metric.scale[v * dim + j], position[j]);
    for (size_t i = j; lower && i < dim; i++)
        probe[i] = mc_fma(distance, lower[mc_triangle(i) + j], position[i]);
}

/* Along the whitened axes, where rounding does least harm however ill-conditioned the target. */
static void take_differences(const struct mc_leapfrog *end, struct mc_batch *batch)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_mask *lanes = end->probing;
    for (size_t v = 0; v < vectors; v++)
        lanes[v] = end->lp[v] > -INFINITY;
    mc_copy_all(end->position, end->probe, vectors * dim);
    for (size_t j = 0; j < dim && !batch->abandoned; j++) {
        for (size_t v = 0; v < vectors; v++)
            place_probe(end, v, j, probe_share);
        mc_batch_density(batch, lanes, end->probe, end->probe_lp);
        for (size_t v = 0; v < vectors; v++) {
            end->force[v * dim + j] = end->probe_lp[v];
            place_probe(end, v, j, -probe_share);
        }
        mc_batch_density(batch, lanes, end->probe, end->probe_lp);
        for (size_t v = 0, at = j; v < vectors; v++, at += dim) {
            mc_real width = 2 * probe_share * mc_abs(end->step[v]);
            end->force[at] = (end->force[at] - end->probe_lp[v]) / width;
            end->probe[at] = end->position[at];
        }
    }
}

MC_INLINE void zero_invalid(const struct mc_leapfrog *end, struct mc_batch *batch, size_t v,
                            mc_mask lanes)
{
    size_t dim = batch->dim;
    mc_real sum = end->lp[v], *force = &end->force[v * dim];
    for (size_t i = 0; i < dim; i++)
        sum += force[i];
    if (__builtin_expect(!mc_any(lanes & ~mc_is_finite(sum)), 1))
        return;
    mc_mask inside = end->lp[v] > -INFINITY, nan = {0};
    for (size_t i = 0; i < dim; i++) {
        nan |= mc_is_nan(force[i]);
        force[i] = mc_select(mc_is_finite(force[i]) & inside, force[i], mc_splat(0));
    }
    if (batch->model->gradient)
        mc_batch_count_nan(batch, v, &end->position[v * dim], lanes & inside & nan);
}

void mc_leapfrog_evaluate(const struct mc_leapfrog *end, struct mc_batch *batch,
                          const mc_mask *lanes)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    bool supplied = batch->model->gradient;
    /* Untuned steps land anywhere. */
    batch->exploring = mc_batch_warming_up(batch) ? batch->active : NULL;
    mc_batch_evaluate(batch, lanes, end->position, end->lp, supplied ? end->force : NULL);
    if (!supplied)
        take_differences(end, batch);
    for (size_t v = 0; v < vectors; v++) {
        if (!mc_any(lanes[v]))
            continue;
        zero_invalid(end, batch, v, lanes[v]);
        if (supplied)
            mc_metric_scale_gradient(&end->metric, v, &end->force[v * dim]);
        if (end->metric.directions)
            mc_metric_widen(&end->metric, v, &end->force[v * dim]);
    }
    batch->exploring = NULL;
}

/* A density that vanishes like the power a of the distance does so within a / force. */
mc_mask mc_leapfrog_repelled(const struct mc_leapfrog *end, struct mc_batch *batch, size_t v,
                             mc_mask lanes)
{
    const double highest_power = 10;
    size_t dim = batch->dim;
    const mc_real *force = &end->force[v * dim];
    mc_real square = mc_inner_product(force, force, dim);
    lanes &= mc_is_finite(square) & (mc_sqrt(square) * mc_abs(end->step[v]) > highest_power);
    if (!mc_any(lanes))
        return lanes;
    for (size_t other = 0; other < batch->vectors; other++)
        end->probing[other] = other == v ? lanes : (mc_mask){0};
    mc_copy_all(end->position, end->probe, batch->vectors * dim);
    mc_metric_move(&end->metric, v, lanes, -highest_power / square, force, &end->probe[v * dim]);
    mc_batch_explore(batch, end->probing, end->probe, end->probe_lp);
    return lanes & (end->probe_lp[v] == -INFINITY);
}

/* Half a step of the momentum. Returns the kinetic energy. */
MC_INLINE mc_real kick(const struct mc_leapfrog *end, size_t v, size_t dim)
{
    mc_real *momentum = &end->momentum[v * dim], half = 0.5 * end->step[v], square = {0};
    const mc_real *force = &end->force[v * dim], most = mc_splat(end->most_kick);
    for (size_t i = 0; i < dim; i++) {
        momentum[i] += mc_min(mc_max(half * force[i], -most), most);
        square = mc_fma(momentum[i], momentum[i], square);
    }
    return 0.5 * square;
}

void mc_leapfrog_step(const struct mc_leapfrog *end, struct mc_batch *batch, const mc_mask *lanes)
{
    size_t vectors = batch->vectors, dim = batch->dim;
    for (size_t v = 0; v < vectors; v++) {
        if (!mc_any(lanes[v]))
            continue;
        kick(end, v, dim);
        mc_metric_move(&end->metric, v, lanes[v], end->step[v], &end->momentum[v * dim],
                       &end->position[v * dim]);
    }
    mc_leapfrog_evaluate(end, batch, lanes);
    for (size_t v = 0; v < vectors; v++)
        if (mc_any(lanes[v]))
            end->kinetic[v] = kick(end, v, dim);
}
