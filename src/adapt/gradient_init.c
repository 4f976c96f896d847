#include "adapt/gradient_init.h"

#include <math.h>
#include <mcsweep/maths.h>

/* Further starts: the more only once two paths have ended at unlike masses. */
enum { FEWEST_STARTS = 5, MOST_STARTS = 14 };
/* A mode is negligible if it adds less than this log share to the mass and to every variance. */
static const double negligible = -7;
/* A random walk's squared jumps sum to more than this many times its variance once in a thousand,
 * and a trend's never do (Sargan and Bhargava 1983). Independent draws give twice their number. */
static const double mixed_jumps = 60;
/* A coordinate that has not mixed may be this much wider than it seems. */
static const double unmixed_width = 1e3;
/* A chain has settled once it is this many times as old as when it last showed signs of climbing.
 */
static const double mixed_patience = 1.5, unmixed_patience = 2.5;
static const double least_rise = 2; /* of a window's mean lp */

struct mc_gradient_init mc_gradient_init_describe(struct mc_layout *layout, size_t dim)
{
    struct mc_gradient_init init = {.lp_sum = mc_layout_state(layout, 1)};
    init.record_lp = mc_layout_state(layout, 1);
    init.record_time = mc_layout_state(layout, 1);
    init.previous = mc_layout_state(layout, dim);
    init.jumps = mc_layout_state(layout, dim);
    init.heaviest.position = mc_layout_state(layout, dim);
    init.heaviest.lp = mc_layout_state(layout, 1);
    init.heaviest.scale = mc_layout_state(layout, dim);
    init.heaviest.log_mass = mc_layout_state(layout, 1);
    return init;
}

static void keep_if_heavier(struct mc_path path, struct mc_path kept, const struct mc_batch *batch)
{
    for (size_t dim = batch->dim, v = 0; v < batch->vectors; v++) {
        mc_mask heavier = path.log_mass[v] > kept.log_mass[v];
        mc_copy_where(heavier, &path.position[v * dim], &kept.position[v * dim], dim);
        mc_copy_where(heavier, &path.lp[v], &kept.lp[v], 1);
        mc_copy_where(heavier, &path.scale[v * dim], &kept.scale[v * dim], dim);
        mc_copy_where(heavier, &path.log_mass[v], &kept.log_mass[v], 1);
    }
}

void mc_gradient_init_start(const struct mc_gradient_init *init, struct mc_batch *batch,
                            bool search)
{
    MC_SCOPED_ARENA(arena);
    size_t vectors = batch->vectors, dim = batch->dim;
    struct mc_path own = mc_path_of_chains(&arena, batch, true);
    /* Trajectories make the rest of the way. With many coordinates an optimiser would first shrink
     * the scales of a hierarchy, and starts that were given, or that nested R-hat compares, should
     * stay apart. */
    own.least_gain = fmax(own.least_gain, 10 * (double)dim + (batch->draw_start ? -30 : 100));
    mc_pathfinder(batch, batch->active, MC_ROUGH_PATH, own);
    mc_fill(init->heaviest.log_mass, vectors, -INFINITY);
    mc_fill(init->record_lp, vectors, -INFINITY);
    if (!search || !batch->draw_start)
        return;
    keep_if_heavier(own, init->heaviest, batch);
    mc_mask *searching = mc_copy(&arena, batch->active, vectors, sizeof(mc_mask));
    mc_mask *unlike = MC_NEW(&arena, mc_mask, vectors);
    for (int start = 1, going = true; going && start <= MOST_STARTS; start++) {
        struct mc_path other = mc_path_of_chains(&arena, batch, false);
        for (size_t v = 0; v < vectors; v++) {
            struct mc_random stream = batch->random[v];
            batch->draw_start(batch, v, &other.position[v * dim]);
            mc_random_keep(&batch->random[v], &stream, ~searching[v]);
        }
        mc_pathfinder(batch, searching, MC_ROUGH_PATH, other);
        keep_if_heavier(other, init->heaviest, batch);
        going = false;
        for (size_t v = 0; v < vectors; v++) {
            unlike[v] |= mc_abs(other.log_mass[v] - own.log_mass[v]) > mc_typical_range(dim);
            if (start == FEWEST_STARTS)
                searching[v] &= unlike[v];
            going |= mc_any(searching[v]);
        }
    }
}

void mc_gradient_init_observe(const struct mc_gradient_init *init,
                              const struct mc_metric_learner *learner, const struct mc_batch *batch,
                              size_t v, mc_mask lanes)
{
    mc_mask first = learner->position_variances.count[v] == 1;
    mc_real lp_sum = mc_select(first, batch->lp[v], init->lp_sum[v] + batch->lp[v]);
    mc_copy_where(lanes, &lp_sum, &init->lp_sum[v], 1);
    for (size_t dim = batch->dim, i = 0, at = v * dim; i < dim; i++, at++) {
        mc_real jump = learner->whitened[i] - init->previous[at];
        mc_real jumps = mc_select(first, mc_splat(0), init->jumps[at] + jump * jump);
        init->jumps[at] = mc_select(lanes, jumps, init->jumps[at]);
        init->previous[at] = mc_select(lanes, learner->whitened[i], init->previous[at]);
    }
}

/* What a window's draws say of their mode. */
struct own_mode {
    mc_real lp, log_mass;
    mc_mask mixed;
};

/* A mode's log mass is its mean lp plus its entropy, and that is at most the entropy of independent
 * normals with the same variances. */
static struct own_mode weigh_own_mode(const struct mc_gradient_init *init,
                                      const struct mc_metric_learner *learner, size_t v,
                                      mc_real *variance)
{
    size_t dim = learner->metric->dim;
    mc_moments_estimate(&learner->position_variances, v, variance);
    struct own_mode own = {.lp = init->lp_sum[v] / learner->position_variances.count[v],
                           .mixed = ~(mc_mask){0}};
    own.log_mass = own.lp + mc_metric_log_volume(learner->metric, v);
    for (size_t i = 0; i < dim; i++) {
        mc_mask mixed = init->jumps[v * dim + i] > mixed_jumps * variance[i];
        mc_real sd = mc_select(mixed, mc_sqrt(variance[i]),
                               unmixed_width * mc_max(mc_sqrt(variance[i]), mc_splat(1)));
        own.log_mass += mc_log(sd) + 0.5 + MC_LOG_SQRT_2PI;
        own.mixed &= mixed;
    }
    return own;
}

static void note_rise(const struct mc_gradient_init *init, size_t v, mc_mask lanes, mc_real lp,
                      uint64_t now)
{
    init->record_lp[v] = mc_select(lanes, lp, init->record_lp[v]);
    init->record_time[v] = mc_select(lanes, mc_splat((double)now), init->record_time[v]);
}

/* The log mass below which a mode at the chain's position is negligible. */
static mc_real negligible_mass(struct mc_path heaviest, const struct mc_batch *batch, size_t v)
{
    mc_real distance = {0};
    for (size_t at = v * batch->dim; at < (v + 1) * batch->dim; at++)
        distance = mc_max(mc_abs(batch->position[at] - heaviest.position[at]) / heaviest.scale[at],
                          distance);
    return heaviest.log_mass[v] + negligible - 2 * mc_log(1 + distance);
}

void mc_leave_negligible_modes(const struct mc_gradient_init *init,
                               const struct mc_metric_learner *learner, struct mc_batch *batch,
                               uint64_t now)
{
    MC_SCOPED_ARENA(arena);
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_real *variance = MC_NEW(&arena, mc_real, dim);
    struct own_mode *own = MC_NEW(&arena, struct own_mode, vectors);
    mc_mask *light = MC_NEW(&arena, mc_mask, vectors);
    struct mc_path above = mc_path_of_chains(&arena, batch, true);
    bool any = false;
    for (size_t v = 0; v < vectors; v++) {
        own[v] = weigh_own_mode(init, learner, v, variance);
        note_rise(init, v, own[v].lp > init->record_lp[v] + least_rise, own[v].lp, now);
        above.log_weight[v] = own[v].log_mass;
        light[v] = batch->active[v] & (own[v].log_mass < negligible_mass(init->heaviest, batch, v));
        any |= mc_any(light[v]);
    }
    if (!any)
        return;
    /* A chain can seem to have settled on a gentle slope, but an optimiser sees what lies above. */
    mc_pathfinder(batch, light, MC_FINE_PATH, above);
    for (size_t v = 0; v < vectors; v++) {
        mc_mask at_top = above.top[v] < own[v].lp + mc_typical_range(dim);
        note_rise(init, v, light[v] & ~at_top, own[v].lp, now);
        mc_real patience = mc_select(own[v].mixed, mixed_patience, unmixed_patience);
        mc_mask settled = patience * init->record_time[v] < (double)now;
        mc_mask leaving =
            light[v] & settled & (above.log_mass[v] < negligible_mass(init->heaviest, batch, v));
        mc_copy_where(leaving, &init->heaviest.position[v * dim], &batch->position[v * dim], dim);
        mc_copy_where(leaving, &init->heaviest.lp[v], &batch->lp[v], 1);
    }
}
