#include "adapt/mode_search.h"

#include "adapt/pathfinder.h"
#include "base/size.h"

#include <mcsweep/maths.h>

enum { OWN = 1, FIRST_MODE = 2, FEW_PROBES = 2 };
/* Far below any weight that matters, since a normal approximation can underrate a mode. */
static const double least_log_weight = -18;

/* The start range should hold every mode, but a model may never have stated one. */
enum region {
    START_RANGE,
    MIRRORED, /* the start range, widened to hold the chain, the modes and their mirror images */
    DISTANT,  /* that, stretched up to 16 times */
    NEARBY,   /* up to 64 sd from a mode */
};

/* The optimiser starts from the most surprising of some probes. Many probes find a small basin
 * among the known ones; few let chance decide, where the tails are too far from normal to tell. */
static const struct round {
    enum region region;
    size_t probes;
} rounds[] = {{START_RANGE, 64}, {MIRRORED, 64}, {NEARBY, 32},         {START_RANGE, FEW_PROBES},
              {START_RANGE, 64}, {DISTANT, 32},  {NEARBY, FEW_PROBES}, {MIRRORED, FEW_PROBES}};

struct mc_mode_search mc_mode_search_describe(struct mc_layout *layout,
                                              const struct mc_mixture *mixture,
                                              const struct mc_optimiser *optimiser,
                                              const char *name)
{
    struct mc_mode_search modes = {.mixture = mixture, .optimiser = optimiser};
    modes.count = mc_layout_index(layout, name, 0, mixture->capacity - FIRST_MODE);
    modes.height = mc_layout_state(layout, mixture->capacity);
    modes.earlier_lp = mc_layout_state(layout, 1);
    modes.surprise = mc_layout_scratch(layout, 1);
    modes.reach = mc_layout_scratch(layout, mixture->dim);
    modes.candidate = mc_layout_scratch(layout, mixture->width);
    return modes;
}

static mc_mask has_mode(const struct mc_mode_search *modes, size_t v, size_t k)
{
    return modes->count[v] > (double)(k - FIRST_MODE);
}

static mc_real *height(const struct mc_mode_search *modes, size_t v, size_t k)
{
    return &modes->height[v * modes->mixture->capacity + k];
}

static mc_real log_mass(const struct mc_mode_search *modes, size_t v, size_t k)
{
    return *height(modes, v, k) + mc_mixture_component(modes->mixture, v, k)->log_volume;
}

/* Every point of a flat angle is a peak, so such angles do not count. */
static mc_real distance_from(const struct mc_mode_search *modes, size_t v, size_t k,
                             const mc_real *point)
{
    struct mc_component *mode = mc_mixture_component(modes->mixture, v, k);
    const struct mc_mixture *mixture = modes->mixture;
    size_t dim = mixture->dim;
    const mc_real *mean = mc_mean_of(mode), *factor = mc_factor_of(mode, dim);
    point = mc_image_near(mixture->period, dim, point, mean, mixture->image);
    for (size_t i = 0; mixture->period && i < dim; i++) {
        double wide = 0.7 * MC_FLAT_SD * mixture->period[i];
        if (wide > 0)
            mixture->image[i] = mc_select(factor[mc_diagonal(i)] > wide, mean[i], point[i]);
    }
    return mc_mahalanobis(mode, mean, point, dim);
}

static void measure_region(const struct mc_mode_search *modes, const struct mc_batch *batch,
                           size_t v, enum region region)
{
    size_t dim = batch->dim;
    for (size_t i = 0; i < dim; i++) {
        double centre = mc_start_centre(batch->model, i);
        mc_real farthest = mc_abs(batch->position[v * dim + i] - centre);
        mc_mask lanes;
        for (size_t k = FIRST_MODE; mc_any(lanes = has_mode(modes, v, k)); k++) {
            mc_real away =
                mc_abs(mc_mean_of(mc_mixture_component(modes->mixture, v, k))[i] - centre);
            farthest = mc_select(lanes, mc_max(away, farthest), farthest);
        }
        modes->reach[v * dim + i] = mc_max((region == START_RANGE ? 0 : 1.25) * farthest,
                                           mc_splat(batch->model->start_high[i] - centre));
    }
}

static mc_real log_uniform(struct mc_random *random, double log_most)
{
    return mc_exp(log_most * mc_random_uniform(random));
}

static void place_nearby(const struct mc_mode_search *modes, struct mc_random *random, size_t v,
                         mc_real *probe)
{
    size_t dim = modes->mixture->dim;
    mc_real *noise = modes->mixture->noise, stretch = 2 * log_uniform(random, 5 * M_LN2);
    mc_real choice = OWN + (modes->count[v] + 1) * mc_random_uniform(random);
    mc_random_normals(random, 1, noise, dim);
    mc_mask lanes;
    for (size_t k = OWN; mc_any(lanes = choice >= (double)k) && k < modes->mixture->capacity; k++) {
        struct mc_component *around = mc_mixture_component(modes->mixture, v, k);
        const mc_real *row = mc_factor_of(around, dim);
        if (!mc_any(lanes &= choice < (double)(k + 1)))
            continue;
        for (size_t i = 0; i < dim; row += ++i)
            probe[i] = mc_select(
                lanes, mc_mean_of(around)[i] + stretch * mc_inner_product(row, noise, i + 1),
                probe[i]);
    }
}

static void place_probe(const struct mc_mode_search *modes, struct mc_batch *batch, size_t v,
                        enum region region)
{
    size_t dim = batch->dim;
    struct mc_random *random = &batch->random[v];
    mc_real *probe = &modes->optimiser->trial[v * dim];
    mc_real stretch = region == DISTANT ? log_uniform(random, 4 * M_LN2) : mc_splat(1);
    for (size_t i = 0; i < dim; i++)
        probe[i] = mc_start_centre(batch->model, i) +
                   stretch * modes->reach[v * dim + i] * (2 * mc_random_uniform(random) - 1);
    if (region == NEARBY)
        place_nearby(modes, random, v, probe);
}

/* The fall from the highest peak that the known modes predict at a point, over the true one. */
static mc_real surprise_at(const struct mc_mode_search *modes, size_t v, const mc_real *point,
                           mc_real lp)
{
    mc_real highest = lp, predicted = mc_splat(-INFINITY);
    mc_mask lanes;
    for (size_t k = FIRST_MODE; mc_any(lanes = has_mode(modes, v, k)); k++) {
        mc_real peak = mc_select(lanes, *height(modes, v, k), mc_splat(-INFINITY));
        highest = mc_max(peak, highest);
        predicted = mc_max(peak - distance_from(modes, v, k, point) / 2, predicted);
    }
    double typical = (double)modes->mixture->dim;
    return (highest - predicted + typical) / (highest - lp + typical);
}

/* It stays the chain's position if no probe has any density. */
static void choose_start(const struct mc_mode_search *modes, struct mc_batch *batch,
                         struct round round)
{
    const struct mc_optimiser *optimiser = modes->optimiser;
    size_t dim = batch->dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        measure_region(modes, batch, v, round.region);
        mc_optimiser_begin(optimiser, batch, v, batch->active[v],
                           mc_factor_of(mc_mixture_component(modes->mixture, v, OWN), dim));
        modes->surprise[v] = mc_splat(0);
    }
    /* Basins shrink with the dimension, until no affordable number of probes would find one. */
    size_t probes = round.probes;
    if (probes > FEW_PROBES)
        probes *= 1 + mc_smaller(dim * dim / 3, 32);
    for (size_t probe = 0; probe < probes && !batch->abandoned; probe++) {
        for (size_t v = 0; v < batch->vectors; v++)
            place_probe(modes, batch, v, round.region);
        mc_batch_explore(batch, batch->active, optimiser->trial, optimiser->top);
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_real surprise = surprise_at(modes, v, &optimiser->trial[v * dim], optimiser->top[v]);
            mc_mask better = surprise > modes->surprise[v];
            mc_copy_where(better, &surprise, &modes->surprise[v], 1);
            mc_copy_where(better, &optimiser->top[v], &optimiser->lp[v], 1);
            mc_copy_where(better, &optimiser->trial[v * dim], &optimiser->point[v * dim], dim);
        }
    }
}

static mc_mask at_known_mode(const struct mc_mode_search *modes, size_t v)
{
    const mc_real *point = &modes->optimiser->point[v * modes->mixture->dim];
    mc_mask known = {0}, lanes;
    for (size_t k = FIRST_MODE; mc_any(lanes = has_mode(modes, v, k)); k++)
        known |= lanes & (distance_from(modes, v, k, point) < 1) &
                 (modes->optimiser->lp[v] < *height(modes, v, k) + 1);
    return known;
}

/* The place for a new mode: a free one, or that of the lightest if the new one is heavier. */
static mc_real place_for(const struct mc_mode_search *modes, size_t v, mc_real mass)
{
    mc_real place = FIRST_MODE + modes->count[v];
    mc_mask full = place == (double)modes->mixture->capacity;
    for (size_t k = FIRST_MODE; mc_any(full) && k < modes->mixture->capacity; k++) {
        place = mc_select(full & (log_mass(modes, v, k) < mass), mc_splat((double)k), place);
        mass = mc_min(log_mass(modes, v, k), mass);
    }
    return place;
}

static void record_peak(const struct mc_mode_search *modes, size_t v, mc_mask lanes)
{
    const struct mc_mixture *mixture = modes->mixture;
    size_t dim = mixture->dim;
    struct mc_component *peak = modes->candidate;
    lanes &= mc_optimiser_factor(modes->optimiser, dim, v, mc_factor_of(peak, dim));
    mc_copy_all(&modes->optimiser->point[v * dim], mc_mean_of(peak), dim);
    mc_limit_factor(mixture->period, dim, mc_factor_of(peak, dim));
    mc_component_measure(peak, dim);
    mc_real place = place_for(modes, v, modes->optimiser->lp[v] + peak->log_volume);
    for (size_t k = FIRST_MODE; k < mixture->capacity; k++) {
        mc_mask here = lanes & (place == (double)k);
        if (!mc_any(here))
            continue;
        mc_copy_where(here, (mc_real *)peak, (mc_real *)mc_mixture_component(mixture, v, k),
                      mixture->width);
        mc_copy_where(here, &modes->optimiser->lp[v], height(modes, v, k), 1);
        modes->count[v] += mc_indicator(here & ~has_mode(modes, v, k));
    }
}

void mc_mode_search_round(const struct mc_mode_search *modes, struct mc_batch *batch,
                          uint64_t round)
{
    choose_start(modes, batch, round ? rounds[(round - 1) % MC_COUNT(rounds)] : (struct round){0});
    for (int sweep = 0; mc_optimiser_sweep(modes->optimiser, batch, sweep); sweep++)
        for (size_t v = 0; v < batch->vectors; v++)
            modes->optimiser->going[v] &= ~at_known_mode(modes, v);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_mask lanes = modes->optimiser->arrived[v] & ~at_known_mode(modes, v);
        if (mc_any(lanes))
            record_peak(modes, v, lanes);
    }
}

static mc_mask explains(const struct mc_mode_search *modes, const struct mc_batch *batch, size_t v,
                        size_t k)
{
    return has_mode(modes, v, k) & (distance_from(modes, v, k, &batch->position[v * batch->dim]) <
                                    20 + 4 * (double)batch->dim);
}

/* The chain's own component stays only where no peak accounts for the chain's position: the top of
 * a funnel, for one, is far from its mass. */
static void weigh(const struct mc_mode_search *modes, const struct mc_batch *batch, size_t v)
{
    const struct mc_mixture *mixture = modes->mixture;
    double dim = (double)mixture->dim;
    *height(modes, v, OWN) = batch->lp[v] + dim / 2;
    mc_real most = log_mass(modes, v, OWN);
    mc_mask lanes, explained = {0};
    for (size_t k = FIRST_MODE; mc_any(has_mode(modes, v, k)); k++)
        explained |= explains(modes, batch, v, k);
    most = mc_select(explained, mc_splat(-INFINITY), most);
    for (size_t k = FIRST_MODE; mc_any(lanes = has_mode(modes, v, k)); k++)
        most = mc_select(lanes, mc_max(log_mass(modes, v, k), most), most);
    for (size_t k = OWN; k < mixture->capacity; k++) {
        mc_real log_weight = log_mass(modes, v, k) - most;
        lanes = (k == OWN ? ~explained : has_mode(modes, v, k)) & (log_weight > least_log_weight);
        mc_mixture_component(mixture, v, k)->weight =
            mc_select(lanes, mc_exp(log_weight), mc_splat(0));
    }
}

/* Closes the gaps that components without weight leave. */
static void compact(const struct mc_mode_search *modes, size_t v, int lane)
{
    const struct mc_mixture *mixture = modes->mixture;
    size_t last = 0, peaks = 0;
    for (size_t k = OWN; k < mixture->capacity; k++) {
        if (mc_mixture_component(mixture, v, k)->weight[lane] == 0)
            continue;
        const mc_real *from = (mc_real *)mc_mixture_component(mixture, v, k);
        mc_real *to = (mc_real *)mc_mixture_component(mixture, v, ++last);
        for (size_t i = 0; i < mixture->width; i++)
            to[i][lane] = from[i][lane];
        peaks += k != OWN;
    }
    mixture->last[v][lane] = (double)mc_larger(last, 1);
    modes->count[v][lane] = (double)peaks;
}

/* Whether no component with any weight accounts for the chain's position. */
static mc_mask is_stray(const struct mc_mode_search *modes, const struct mc_batch *batch, size_t v)
{
    mc_mask stray = batch->active[v] & (mc_mixture_component(modes->mixture, v, OWN)->weight == 0);
    for (size_t k = FIRST_MODE; mc_any(has_mode(modes, v, k)); k++)
        stray &= ~(explains(modes, batch, v, k) &
                   (mc_mixture_component(modes->mixture, v, k)->weight > 0));
    return stray;
}

/* A stray chain may leave only if its lp has stopped rising, and an optimiser finds nothing above.
 */
static void keep_climbers_alone(const struct mc_mode_search *modes, struct mc_batch *batch)
{
    MC_SCOPED_ARENA(arena);
    mc_mask *stray = MC_NEW(&arena, mc_mask, batch->vectors), any = {0};
    for (size_t v = 0; v < batch->vectors; v++)
        any |= stray[v] = is_stray(modes, batch, v);
    if (!mc_any(any))
        return;
    struct mc_path above = mc_path_of_chains(&arena, batch, true);
    mc_pathfinder(batch, stray, MC_FINE_PATH, above);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_mask settled = above.top[v] < modes->earlier_lp[v] + mc_typical_range(batch->dim);
        mc_mask alone = is_stray(modes, batch, v) & ~settled;
        struct mc_component *own = mc_mixture_component(modes->mixture, v, OWN);
        mc_copy_where(alone, &batch->position[v * batch->dim], mc_mean_of(own), batch->dim);
        for (size_t k = OWN; k < modes->mixture->capacity; k++) {
            mc_real *weight = &mc_mixture_component(modes->mixture, v, k)->weight;
            *weight = mc_select(alone, mc_splat(k == OWN), *weight);
        }
    }
}

void mc_mode_search_adopt(const struct mc_mode_search *modes, struct mc_batch *batch)
{
    for (size_t v = 0; v < batch->vectors; v++)
        weigh(modes, batch, v);
    keep_climbers_alone(modes, batch);
    for (size_t v = 0; v < batch->vectors; v++) {
        for (int lane = 0; lane < MC_LANES; lane++)
            compact(modes, v, lane);
        mc_mixture_refresh(modes->mixture, batch, v);
    }
}

mc_real mc_mode_search_supplement(const struct mc_mode_search *modes, const struct mc_mixture *fit,
                                  size_t v, mc_mask lanes, mc_real log_integral)
{
    /* In a fit that has the mode, the density at its peak is too low by less than this. */
    double shortfall = 3 + (double)fit->dim / 4;
    mc_mask found;
    mc_real last = fit->last[v];
    for (size_t k = FIRST_MODE; mc_any(found = lanes & has_mode(modes, v, k)); k++) {
        struct mc_component *peak = mc_mixture_component(modes->mixture, v, k);
        mc_real log_weight =
            log_mass(modes, v, k) + (double)fit->dim * MC_LOG_SQRT_2PI - log_integral;
        found &= (log_weight > least_log_weight) & (last + 1 < (double)fit->capacity) &
                 (*height(modes, v, k) - log_integral >
                  mc_mixture_lpdf(fit, v, mc_mean_of(peak)) + shortfall);
        last += mc_indicator(found);
        peak->weight = mc_select(found, mc_exp(mc_min(log_weight, mc_splat(0))), peak->weight);
        for (size_t place = 2; mc_any(found & (last >= (double)place)); place++)
            mc_copy_where(found & (last == (double)place), (mc_real *)peak,
                          (mc_real *)mc_mixture_component(fit, v, place), fit->width);
    }
    mc_real added = last - fit->last[v];
    fit->last[v] = last;
    return added;
}
