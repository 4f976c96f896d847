#include "adapt/walk_init.h"

#include "adapt/covariance.h"
#include "adapt/step_tuner.h"

struct mc_walk_init mc_walk_init_describe(struct mc_layout *layout, size_t dim)
{
    struct mc_walk_init init = {.coordinates = mc_coordinates_describe(layout, dim)};
    init.optimiser = mc_optimiser_describe(layout, dim);
    init.halfway_lp = mc_layout_state(layout, 1);
    init.mean = mc_layout_scratch(layout, dim);
    init.factor = mc_layout_scratch(layout, mc_triangle(dim));
    init.peak_factor = mc_layout_scratch(layout, mc_triangle(dim));
    return init;
}

/* Once a chain has settled, its lp changes by about the root of the dimension. */
static mc_mask still_rising(const struct mc_walk_init *init, const struct mc_batch *batch, size_t v)
{
    return batch->lp[v] - init->halfway_lp[v] > 4 + 4 * sqrt((double)batch->dim);
}

static void use_peak(const struct mc_walk_init *init, struct mc_batch *batch, size_t v)
{
    const struct mc_optimiser *optimiser = &init->optimiser;
    size_t dim = batch->dim, size = mc_triangle(dim);
    mc_real *factor = &init->factor[v * size], *peak_factor = init->peak_factor;
    mc_real *position = &batch->position[v * dim], *away = optimiser->side;
    mc_mask usable = mc_optimiser_factor(optimiser, dim, v, peak_factor);
    /* The top of a funnel is high but holds nothing, so it is the masses that are compared. */
    mc_mask moved = usable & still_rising(init, batch, v) &
                    (optimiser->lp[v] + mc_lower_log_determinant(peak_factor, dim) >
                     batch->lp[v] + (double)dim / 2 + mc_lower_log_determinant(factor, dim));
    mc_copy_where(moved, &optimiser->point[v * dim], position, dim);
    mc_copy_where(moved, &optimiser->lp[v], &batch->lp[v], 1);
    batch->moved[v] |= moved;

    for (size_t i = 0; i < dim; i++)
        away[i] = position[i] - optimiser->point[v * dim + i];
    mc_lower_solve(peak_factor, away, away, dim);
    mc_real predicted = optimiser->lp[v] - mc_inner_product(away, away, dim) / 2;
    mc_mask fits =
        usable & optimiser->arrived[v] & (mc_abs(predicted - batch->lp[v]) < 5 + (double)dim / 2);
    mc_copy_where(moved | fits, peak_factor, factor, size);
    mc_copy_where(moved | fits, &optimiser->point[v * dim], &init->mean[v * dim], dim);
}

void mc_walk_init_advance(const struct mc_walk_init *init, struct mc_batch *batch)
{
    size_t dim = batch->dim;
    struct mc_window sweeps = mc_initial_sweeps(batch);
    if (batch->transition == sweeps.end / 2)
        mc_copy_all(batch->lp, init->halfway_lp, batch->vectors);
    mc_coordinates_learn(&init->coordinates, batch, sweeps, mc_best_acceptance(1));
    if (batch->transition + 1 < sweeps.end)
        return;
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real *factor = &init->factor[v * mc_triangle(dim)];
        mc_factor_of_scales(&init->coordinates.scale[v * dim], factor, dim);
        mc_optimiser_begin(&init->optimiser, batch, v, batch->active[v], factor);
    }
    mc_copy_all(batch->position, init->mean, batch->vectors * dim);
    if (!mc_optimiser_is_affordable(batch))
        return;
    for (int sweep = 0; mc_optimiser_sweep(&init->optimiser, batch, sweep);)
        sweep++;
    for (size_t v = 0; v < batch->vectors; v++)
        use_peak(init, batch, v);
}
