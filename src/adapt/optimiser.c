#include "adapt/optimiser.h"

#include "engine/angles.h"
#include "lanes/matrix.h"

#include <math.h>

/* The first sweeps keep their directions, which is cheap and often tells where the optimiser will
 * end. The last rescale them only half way, since far from a normal the lengths would swing. */
enum { PLAIN_SWEEPS = 2, UNDAMPED_SWEEPS = 5, MOST_SWEEPS = 20 };
static const double most_rescaling = 16, settled_gain = 0.05, settled_misfit = 1.5;

struct mc_optimiser mc_optimiser_describe(struct mc_layout *layout, size_t dim)
{
    struct mc_optimiser optimiser = {.going = mc_layout_scratch(layout, 1)};
    optimiser.arrived = mc_layout_scratch(layout, 1);
    optimiser.point = mc_layout_scratch(layout, dim);
    optimiser.lp = mc_layout_scratch(layout, 1);
    optimiser.directions = mc_layout_scratch(layout, dim * dim);
    optimiser.earlier_lp = mc_layout_scratch(layout, 1);
    optimiser.misfit = mc_layout_scratch(layout, 1);
    optimiser.side = mc_layout_scratch(layout, dim);
    optimiser.side_lp = mc_layout_scratch(layout, 1);
    optimiser.trial = mc_layout_scratch(layout, dim);
    optimiser.offset = mc_layout_scratch(layout, 1);
    optimiser.ahead = mc_layout_scratch(layout, 1);
    optimiser.behind = mc_layout_scratch(layout, 1);
    optimiser.top = mc_layout_scratch(layout, 1);
    return optimiser;
}

static mc_real *direction(const struct mc_optimiser *optimiser, size_t dim, size_t v, size_t j)
{
    return &optimiser->directions[(v * dim + j) * dim];
}

void mc_optimiser_begin(const struct mc_optimiser *optimiser, const struct mc_batch *batch,
                        size_t v, mc_mask lanes, const mc_real *factor)
{
    size_t dim = batch->dim;
    /* The first steps are short, so as not to leave the basin of a narrower mode. */
    mc_real *along = direction(optimiser, dim, v, 0);
    for (size_t j = 0; j < dim; j++)
        for (size_t i = 0; i < dim; i++)
            *along++ = i < j ? mc_splat(0) : factor[mc_triangle(i) + j] / 8;
    mc_copy_all(&batch->position[v * dim], &optimiser->point[v * dim], dim);
    optimiser->lp[v] = batch->lp[v];
    optimiser->going[v] = lanes & batch->active[v];
    optimiser->arrived[v] = (mc_mask){0};
}

/* to = from + offset times direction j, in the lanes that are going. */
static void displace(const struct mc_optimiser *optimiser, const struct mc_batch *batch, size_t j,
                     const mc_real *from, mc_real *to)
{
    size_t dim = batch->dim;
    for (size_t v = 0; v < batch->vectors; v++, from += dim, to += dim) {
        const mc_real *along = direction(optimiser, dim, v, j);
        for (size_t i = 0; i < dim; i++)
            to[i] = mc_select(optimiser->going[v], mc_fma(optimiser->offset[v], along[i], from[i]),
                              from[i]);
    }
}

static void try_offset(const struct mc_optimiser *optimiser, struct mc_batch *batch, size_t j,
                       const mc_real *from, mc_real *lp)
{
    displace(optimiser, batch, j, from, optimiser->trial);
    mc_batch_explore(batch, optimiser->going, optimiser->trial, lp);
}

/* Minus the second difference. Beyond the edge of the support, the other side is mirrored. */
static mc_real curvature(const struct mc_optimiser *optimiser, size_t v, mc_real middle)
{
    mc_real ahead = optimiser->ahead[v], behind = optimiser->behind[v];
    return 2 * middle - mc_select(mc_is_finite(ahead), ahead, behind) -
           mc_select(mc_is_finite(behind), behind, ahead);
}

/* Moves to the best of both neighbours along direction j and the top of the parabola through them.
 * They are `stride` lengths away. Leaves the curvature in optimiser->top. */
static void search_line(const struct mc_optimiser *optimiser, struct mc_batch *batch, size_t j,
                        double stride, mc_real *point, mc_real *lp)
{
    mc_real *offset = optimiser->offset;
    mc_fill(offset, batch->vectors, stride);
    try_offset(optimiser, batch, j, point, optimiser->ahead);
    mc_fill(offset, batch->vectors, -stride);
    try_offset(optimiser, batch, j, point, optimiser->behind);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real slope = (optimiser->ahead[v] - optimiser->behind[v]) / 2,
                bend = curvature(optimiser, v, lp[v]);
        mc_real uphill = mc_select(slope > 0, mc_splat(1), mc_splat(-1));
        offset[v] =
            stride * mc_select((bend > 0) & mc_is_finite(slope / bend), slope / bend, 4 * uphill);
    }
    try_offset(optimiser, batch, j, point, optimiser->top);
    for (size_t v = 0; v < batch->vectors; v++) {
        const mc_real heights[] = {optimiser->top[v], optimiser->ahead[v], optimiser->behind[v]};
        const mc_real offsets[] = {offset[v], mc_splat(stride), mc_splat(-stride)};
        optimiser->top[v] = curvature(optimiser, v, lp[v]);
        offset[v] = mc_splat(0);
        for (int i = 0; i < 3; i++) {
            offset[v] = mc_select(heights[i] > lp[v], offsets[i], offset[v]);
            lp[v] = mc_max(heights[i], lp[v]);
        }
    }
    displace(optimiser, batch, j, point, point);
}

/* The point is at the top of the space that the later directions span. The line from there to the
 * top of a parallel space is conjugate to them all. */
static void make_conjugate(const struct mc_optimiser *optimiser, struct mc_batch *batch, size_t j)
{
    size_t dim = batch->dim;
    mc_fill(optimiser->offset, batch->vectors, 1);
    displace(optimiser, batch, j, optimiser->point, optimiser->side);
    mc_batch_explore(batch, optimiser->going, optimiser->side, optimiser->side_lp);
    for (size_t later = dim - 1; later > j; later--)
        search_line(optimiser, batch, later, 1, optimiser->side, optimiser->side_lp);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real *along = direction(optimiser, dim, v, j);
        for (size_t i = j + 1, at = v * dim + i; i < dim; i++, at++)
            along[i] = mc_select(optimiser->going[v], optimiser->side[at] - optimiser->point[at],
                                 along[i]);
    }
}

static void rescale(const struct mc_optimiser *optimiser, const struct mc_batch *batch, size_t v,
                    size_t j, bool damped)
{
    size_t dim = batch->dim;
    const double *period = batch->model->period;
    mc_real *along = direction(optimiser, dim, v, j);
    mc_real excess = mc_sqrt(mc_max(optimiser->top[v], mc_splat(0)));
    /* Far down a slope, differences over one sd would be lost in the rounding of lp. */
    excess /= mc_max(mc_sqrt(mc_abs(optimiser->lp[v])) * 1e-3, mc_splat(1));
    excess = mc_min(mc_max(excess, mc_splat(1 / most_rescaling)), mc_splat(most_rescaling));
    /* Steps of about a period would take a narrow peak for a wide one. */
    for (size_t i = j; period && i < dim; i++)
        if (period[i] > 0)
            excess = mc_max(mc_abs(along[i]) / (MC_FLAT_SD * period[i]), excess);
    optimiser->misfit[v] = mc_max(optimiser->misfit[v], mc_max(excess, 1 / excess));
    mc_real factor = 1 / (damped ? mc_sqrt(excess) : excess);
    for (size_t i = j; i < dim; i++)
        along[i] = mc_select(optimiser->going[v], along[i] * factor, along[i]);
}

bool mc_optimiser_sweep(const struct mc_optimiser *optimiser, struct mc_batch *batch, int sweep)
{
    size_t dim = batch->dim;
    mc_mask going = {0};
    for (size_t v = 0; v < batch->vectors; v++) {
        optimiser->earlier_lp[v] = optimiser->lp[v];
        optimiser->misfit[v] = mc_splat(1);
        going |= optimiser->going[v];
    }
    if (!mc_any(going) || sweep == MOST_SWEEPS)
        return false;
    for (size_t j = dim; j-- > 0 && !batch->abandoned;) {
        if (sweep >= PLAIN_SWEEPS && j + 1 < dim)
            make_conjugate(optimiser, batch, j);
        search_line(optimiser, batch, j, 1, optimiser->point, optimiser->lp);
        for (size_t v = 0; v < batch->vectors; v++)
            rescale(optimiser, batch, v, j, sweep >= UNDAMPED_SWEEPS);
    }
    /* Steps that straddle two modes find nothing higher, even from a slope. Short ones do. */
    for (size_t j = dim; sweep >= PLAIN_SWEEPS && j-- > 0;)
        search_line(optimiser, batch, j, 0.2, optimiser->point, optimiser->lp);
    for (size_t v = 0; sweep >= PLAIN_SWEEPS && v < batch->vectors; v++) {
        mc_mask settled =
            optimiser->going[v] & (optimiser->lp[v] - optimiser->earlier_lp[v] < settled_gain);
        if (sweep + 1 < MOST_SWEEPS)
            settled &= optimiser->misfit[v] < settled_misfit;
        optimiser->arrived[v] |= settled;
        optimiser->going[v] &= ~settled;
    }
    return !batch->abandoned;
}

mc_mask mc_optimiser_factor(const struct mc_optimiser *optimiser, size_t dim, size_t v,
                            mc_real *factor)
{
    const double largest = 1e145; /* its square must be finite */
    mc_mask usable = ~(mc_mask){0};
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j <= i; j++, factor++) {
            *factor = direction(optimiser, dim, v, j)[i];
            usable &= mc_abs(*factor) < largest;
        }
        usable &= (factor[-1] > 1 / largest) & (mc_abs(optimiser->point[v * dim + i]) < largest);
    }
    return usable;
}
