/* Every call of the model by a sampler: counted, checked, and open to a stop request. */
#include "engine/batch.h"

#include "base/stop.h"
#include "lanes/matrix.h"

#include <mcsweep/abi.h>

#include <math.h>

static bool carry_on(struct mc_batch *batch)
{
    if (__builtin_expect(mc_stop_requested(), 0) && mc_stop_overdue())
        batch->abandoned = true;
    return !batch->abandoned;
}

static void call_model(const struct mc_batch *batch, size_t vectors, const mc_mask *wanted,
                       const mc_real *position, mc_real *lp, mc_real *gradient)
{
    struct mc_model_call call = {
        .vectors = vectors, .active = wanted, .position = position, .thread = batch->thread};
    if (gradient)
        batch->model->gradient(batch->model, &call, lp, gradient);
    else
        batch->model->density(batch->model, &call, lp);
}

/* One evaluation at a time: a vector, or a single lane of a pointwise model. */
static void call_slow_model(struct mc_batch *batch, const mc_mask *wanted, const mc_real *position,
                            mc_real *lp, mc_real *gradient)
{
    size_t dim = batch->dim, parts = batch->model->pointwise ? MC_LANES : 1;
    for (size_t v = 0; v < batch->vectors; v++) {
        for (size_t part = 0; part < parts && carry_on(batch); part++) {
            mc_mask lanes = parts == 1 ? wanted[v] : (mc_mask){0};
            lanes[part] = wanted[v][part];
            if (!mc_any(lanes))
                continue;
            mc_real result;
            call_model(batch, 1, &lanes, &position[v * dim], &result,
                       gradient ? batch->part_gradient : NULL);
            lp[v] = mc_select(lanes, result, lp[v]);
            for (size_t i = 0; gradient && i < dim; i++)
                gradient[v * dim + i] =
                    mc_select(lanes, batch->part_gradient[i], gradient[v * dim + i]);
        }
    }
}

static void find_point(struct mc_batch *batch, mc_mask lanes, const mc_real *position)
{
    struct mc_model_call call = {
        .vectors = 1, .active = &lanes, .position = position, .thread = batch->thread};
    batch->model->constrain(batch->model, &call, batch->point);
}

static mc_real count_rejections(struct mc_batch *batch, size_t v, const mc_real *position,
                                mc_real lp)
{
    mc_mask rejected;
    for (int lane = 0; lane < MC_LANES; lane++)
        rejected[lane] = mc_is_rejection(lp[lane]) ? -1 : 0;
    mc_mask first = rejected & (batch->rejections[v] == 0);
    mc_real *first_rejection = &batch->first_rejection[v * batch->dim];
    for (size_t i = 0; mc_any(first) && i < batch->dim; i++)
        first_rejection[i] = mc_select(first, position[i], first_rejection[i]);
    batch->rejections[v] += mc_indicator(rejected);
    if (!mc_batch_warming_up(batch))
        batch->failed[v] |= mc_is_nan(lp) & ~rejected;
    return mc_select(rejected, mc_splat(-INFINITY), lp);
}

void mc_batch_count_nan(struct mc_batch *batch, size_t v, const mc_real *position, mc_mask lanes)
{
    if (batch->exploring)
        lanes &= ~batch->exploring[v];
    mc_mask first = lanes & (batch->nan_count[v] == 0);
    if (mc_any(first)) {
        find_point(batch, first, position);
        size_t columns = batch->model->parameter_columns;
        mc_copy_where(first, batch->point, &batch->first_nan[v * columns], columns);
    }
    batch->nan_count[v] += mc_indicator(lanes);
}

static __attribute__((cold, noinline)) mc_real handle_invalid(struct mc_batch *batch, size_t v,
                                                              const mc_real *position, mc_real lp)
{
    if (batch->thread->status != MC_OK) {
        batch->abandoned = true;
        return mc_splat(-INFINITY);
    }
    if (batch->exploring)
        lp = mc_select(batch->exploring[v] & ~(lp < INFINITY), mc_splat(-INFINITY), lp);
    if (batch->model->rejects)
        lp = count_rejections(batch, v, position, lp);
    mc_mask infinite = lp == INFINITY, nan = mc_is_nan(lp);
    mc_batch_count_nan(batch, v, position, nan);
    if (mc_any(infinite)) {
        find_point(batch, infinite, position);
        batch->infinite_lane = 1 + v * MC_LANES + (size_t)__builtin_ctz(mc_lane_bits(infinite));
        batch->abandoned = true;
    }
    return mc_select(infinite | nan, mc_splat(-INFINITY), lp);
}

void mc_batch_evaluate(struct mc_batch *batch, const mc_mask *wanted, const mc_real *position,
                       mc_real *lp, mc_real *gradient)
{
    size_t vectors = batch->vectors;
    batch->thread->exploring = batch->exploring;
    if (batch->slow && !batch->model->batched)
        call_slow_model(batch, wanted, position, lp, gradient);
    else if (carry_on(batch))
        call_model(batch, vectors, wanted, position, lp, gradient);
    batch->thread->exploring = NULL;

    mc_real *evaluations = batch->evaluations;
    size_t v = 0;
    for (bool going = !batch->abandoned; going && v < vectors; v++) {
        mc_mask lanes = wanted[v];
        mc_real result = mc_select(lanes, lp[v], mc_splat(-INFINITY));
        if (!mc_all(result < INFINITY)) {
            result = handle_invalid(batch, v, &position[v * batch->dim], result);
            going = !batch->abandoned;
        }
        lp[v] = result;
        evaluations[v] += mc_indicator(lanes);
    }
    for (; v < vectors; v++)
        lp[v] = mc_splat(-INFINITY);
}

void mc_batch_note_mass(struct mc_batch *batch, size_t v, mc_mask lanes, const mc_real *position,
                        mc_real lp, mc_real log_weight)
{
    for (size_t k = 0; batch->found && k < MC_FOUND_POINTS; k++) {
        struct mc_found_mass found = batch->found[k];
        mc_mask better =
            lanes & (log_weight - found.log_weight[v] > (double)k * (found.lp[v] - lp));
        mc_copy_where(better, position, &found.position[v * batch->dim], batch->dim);
        mc_copy_where(better, &lp, &found.lp[v], 1);
        mc_copy_where(better, &log_weight, &found.log_weight[v], 1);
    }
}
