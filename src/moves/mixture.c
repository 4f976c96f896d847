#include "moves/mixture.h"

#include <math.h>

enum { FREEDOM = 4 };
static const double wide_share = 0.05, wide_stretch = 4;
/* Split equally among the components, so that one whose weight was underrated is still tried. */
static const double equal_share = 0.1;

/* In few dimensions the loops would cost more than their work, unless their lengths are known. */
#define WITH_DIM(dim, function, ...)                                                               \
    ((dim) == 1   ? function(1, __VA_ARGS__)                                                       \
     : (dim) == 2 ? function(2, __VA_ARGS__)                                                       \
                  : function(dim, __VA_ARGS__))

/* Of 4^2 Gamma(2 + dim / 2) / pi^(dim / 2). */
static double log_constant_of(size_t dim)
{
    mc_real sum = mc_log(mc_splat(dim % 2 ? 12 : 16));
    for (size_t i = 2 + dim % 2; i <= dim; i += 2)
        sum += mc_log(mc_splat((1 + 0.5 * (double)i) / M_PI));
    return sum[0];
}

struct mc_mixture mc_mixture_describe(struct mc_layout *layout, size_t dim, const double *period,
                                      size_t capacity)
{
    size_t reading = sizeof(struct mc_mixture_density) / sizeof(mc_real);
    struct mc_mixture mixture = {.dim = dim, .capacity = capacity, .period = period};
    mixture.log_constant = log_constant_of(dim);
    mixture.width = sizeof(struct mc_component) / sizeof(mc_real) + dim + 2 * mc_triangle(dim);
    mixture.components = mc_layout_state(layout, capacity * mixture.width);
    mixture.last = mc_layout_index(layout, NULL, 1, capacity - 1);
    mixture.here = mc_layout_state(layout, reading);
    mixture.walk = mc_walk_describe(layout, dim);
    mixture.there = mc_layout_scratch(layout, reading);
    mixture.noise = mc_layout_scratch(layout, dim);
    mixture.image = mc_layout_scratch(layout, period ? dim : 0);
    mixture.overshot = mc_layout_scratch(layout, 1);
    mixture.source = mc_layout_scratch(layout, 1);
    mixture.stretch = mc_layout_scratch(layout, 1);
    mixture.log_ratio = mc_layout_scratch(layout, 1);
    mixture.remote = mc_layout_scratch(layout, 1);
    return mixture;
}

/* x ^ (halves / 2) */
MC_INLINE mc_real power(mc_real x, size_t halves)
{
    mc_real result = halves & 1 ? mc_sqrt(x) : mc_splat(1);
    for (halves >>= 1; halves > 1; halves >>= 1, x *= x)
        if (halves & 1)
            result *= x;
    return result * x;
}

MC_INLINE mc_real term(const struct mc_mixture *mixture, struct mc_component *component,
                       const mc_real *point, size_t dim)
{
    return component->base *
           (FREEDOM + mc_mixture_distance(mixture, component, mc_mean_of(component), point, dim));
}

MC_INLINE struct mc_mixture_density density_at(size_t dim, const struct mc_mixture *mixture,
                                               size_t v, const mc_real *point)
{
    mc_real terms[MC_MOST_COMPONENTS];
    size_t count = 0;
    for (; count < 2; count++)
        terms[count] = term(mixture, mc_mixture_component(mixture, v, count), point, dim);
    struct mc_mixture_density reading = {.least = terms[1], .home = mc_splat(1)};
    for (mc_mask lanes; mc_any(lanes = mc_mixture_has(mixture, v, count)); count++) {
        mc_real next = term(mixture, mc_mixture_component(mixture, v, count), point, dim);
        terms[count] = next = mc_select(lanes, next, mc_splat(INFINITY));
        reading.home = mc_select(next < reading.least, mc_splat((double)count), reading.home);
        reading.least = mc_min(next, reading.least);
    }
    reading.least = mc_min(terms[MC_WIDE], reading.least);
    for (size_t k = 0; k < count; k++)
        reading.sum += power(reading.least / terms[k], FREEDOM + dim);
    return reading;
}

struct mc_mixture_density mc_mixture_density_at(const struct mc_mixture *mixture, size_t v,
                                                const mc_real *point)
{
    return WITH_DIM(mixture->dim, density_at, mixture, v, point);
}

mc_real mc_mixture_lpdf(const struct mc_mixture *mixture, size_t v, const mc_real *point)
{
    struct mc_mixture_density reading = mc_mixture_density_at(mixture, v, point);
    return mixture->log_constant + mc_log(reading.sum) -
           0.5 * (double)(FREEDOM + mixture->dim) * mc_log(reading.least);
}

void mc_mixture_copy(const struct mc_mixture *from, const struct mc_mixture *to, size_t v,
                     mc_mask lanes)
{
    size_t size = from->capacity * from->width;
    mc_copy_where(lanes, &from->components[v * size], &to->components[v * size], size);
    mc_copy_where(lanes, &from->last[v], &to->last[v], 1);
}

void mc_component_measure(struct mc_component *component, size_t dim)
{
    mc_lower_invert(mc_factor_of(component, dim), mc_whitener_of(component, dim), dim);
    component->log_volume = mc_lower_log_determinant(mc_factor_of(component, dim), dim);
}

/* It has the mean of the other components together, and their covariance stretched. */
static void place_wide(const struct mc_mixture *mixture, size_t v)
{
    size_t dim = mixture->dim, size = mc_triangle(dim);
    struct mc_component *wide = mc_mixture_component(mixture, v, MC_WIDE);
    mc_real *mean = mc_mean_of(wide), *factor = mc_factor_of(wide, dim);
    mc_real *sum = mc_whitener_of(wide, dim);
    mc_fill(wide->values, dim + 2 * size, 0);
    mc_mask lanes;
    for (size_t k = 1; mc_any(lanes = mc_mixture_has(mixture, v, k)); k++) {
        struct mc_component *part = mc_mixture_component(mixture, v, k);
        for (size_t i = 0; i < dim; i++)
            mean[i] = mc_select(lanes, mean[i] + part->weight * mc_mean_of(part)[i], mean[i]);
    }
    for (size_t k = 1; mc_any(lanes = mc_mixture_has(mixture, v, k)); k++) {
        struct mc_component *part = mc_mixture_component(mixture, v, k);
        const mc_real *centre = mc_mean_of(part);
        for (size_t i = 0, at = 0; i < dim; i++)
            for (size_t j = 0; j <= i; j++, at++)
                factor[at] = sum[at] + part->weight * (centre[i] - mean[i]) * (centre[j] - mean[j]);
        mc_add_square(mc_factor_of(part, dim), part->weight, factor, dim);
        mc_copy_where(lanes, factor, sum, size);
    }
    /* Modes can be so far apart that rounding hides their widths. */
    mc_mask failed = ~mc_packed_cholesky(sum, factor, dim);
    mc_copy_where(failed, mc_mixture_component(mixture, v, 1)->values, wide->values, dim + size);
    for (size_t i = 0; i < size; i++)
        factor[i] *= wide_stretch;
    mc_limit_factor(mixture->period, dim, factor);
}

/* The whitener lends its room. */
static void limit_angles(const struct mc_mixture *mixture, struct mc_component *component,
                         mc_mask lanes)
{
    size_t dim = mixture->dim;
    mc_real *factor = mc_factor_of(component, dim), *limited = mc_whitener_of(component, dim);
    mc_copy_all(factor, limited, mc_triangle(dim));
    mc_limit_factor(mixture->period, dim, limited);
    mc_copy_where(lanes, limited, factor, mc_triangle(dim));
}

void mc_mixture_refresh_where(const struct mc_mixture *mixture, const struct mc_batch *batch,
                              size_t v, mc_mask changed)
{
    size_t dim = mixture->dim;
    mc_real total = {0}, threshold = {0};
    mc_mask lanes;
    for (size_t k = 1; mc_any(lanes = mc_mixture_has(mixture, v, k)); k++)
        total += mc_select(lanes, mc_mixture_component(mixture, v, k)->weight, mc_splat(0));
    for (size_t k = 1; mc_any(lanes = mc_mixture_has(mixture, v, k)); k++)
        mc_mixture_component(mixture, v, k)->weight /=
            mc_select(lanes & changed, total, mc_splat(1));
    for (size_t k = 1; mixture->period && mc_any(mc_mixture_has(mixture, v, k)); k++)
        limit_angles(mixture, mc_mixture_component(mixture, v, k), changed);
    place_wide(mixture, v);
    for (size_t k = 0; mc_any(mc_mixture_has(mixture, v, k)); k++) {
        struct mc_component *component = mc_mixture_component(mixture, v, k);
        mc_real share = k == MC_WIDE ? mc_splat(wide_share)
                                     : (1 - wide_share - equal_share) * component->weight +
                                           equal_share / mixture->last[v];
        mc_component_measure(component, dim);
        component->base =
            mc_exp((component->log_volume - mc_log(share)) * (2 / (double)(FREEDOM + dim)));
        component->threshold = threshold;
        threshold += share;
    }
    mixture->here[v] = mc_mixture_density_at(mixture, v, &batch->position[v * dim]);
}

/* Proposes stretch[v] times the source component's factor times normal noise, added to the
 * position or else to that component's mean. */
MC_INLINE void propose(size_t dim, const struct mc_mixture *mixture, struct mc_batch *batch,
                       const mc_real *source, size_t source_stride, const mc_real *stretch,
                       bool local)
{
    size_t vectors = batch->vectors;
    mc_random_normals(batch->random, vectors, mixture->noise, dim);
    for (size_t v = 0; v < vectors; v++) {
        mc_real *proposal = &mixture->walk.proposal[v * dim];
        mixture->overshot[v] = (mc_mask){0};
        for (size_t k = local; mc_any(mc_mixture_has(mixture, v, k)); k++) {
            mc_mask lanes = source[v * source_stride] == (double)k;
            if (dim * k > 8 && !mc_any(lanes))
                continue;
            struct mc_component *component = mc_mixture_component(mixture, v, k);
            const mc_real *centre = local ? &batch->position[v * dim] : mc_mean_of(component);
            const mc_real *row = mc_factor_of(component, dim);
            for (size_t i = 0; i < dim; row += ++i) {
                mc_real offset = mc_inner_product(row, &mixture->noise[v * dim], i + 1);
                proposal[i] = mc_select(lanes, mc_fma(stretch[v], offset, centre[i]), proposal[i]);
            }
            mixture->overshot[v] |= lanes & mc_overshoots(mixture->period, dim, centre, proposal);
        }
    }
    /* Until the fit is made, any proposal may be far out. */
    batch->exploring = mc_batch_warming_up(batch) ? batch->active : local ? NULL : mixture->remote;
    mc_batch_density(batch, batch->active, mixture->walk.proposal, mixture->walk.proposal_lp);
    batch->exploring = NULL;
    if (mixture->retarget)
        mixture->retarget(mixture, batch);
    for (size_t v = 0; v < vectors; v++)
        mixture->there[v] = density_at(dim, mixture, v, &mixture->walk.proposal[v * dim]);
}

MC_INLINE void decide(const struct mc_mixture *mixture, struct mc_batch *batch, size_t v,
                      mc_real hastings)
{
    mc_real lp = mc_select(mixture->overshot[v], mc_splat(-INFINITY), mixture->walk.proposal_lp[v]);
    mc_mask accepted = mc_metropolis_step(batch, v, &mixture->walk.proposal[v * mixture->dim], lp,
                                          lp - batch->lp[v] + hastings);
    struct mc_mixture_density *here = &mixture->here[v], *there = &mixture->there[v];
    here->sum = mc_select(accepted, there->sum, here->sum);
    here->least = mc_select(accepted, there->least, here->least);
    here->home = mc_select(accepted, there->home, here->home);
}

MC_INLINE void propose_jump(size_t dim, const struct mc_mixture *mixture, struct mc_batch *batch)
{
    size_t vectors = batch->vectors;
    for (size_t v = 0; v < vectors; v++) {
        struct mc_random *random = &batch->random[v];
        mc_real choice = mc_random_uniform(random), source = {0};
        mc_mask lanes;
        for (size_t k = 1; mc_any(lanes = mc_mixture_has(mixture, v, k)); k++)
            source +=
                mc_indicator(lanes & (choice >= mc_mixture_component(mixture, v, k)->threshold));
        mixture->source[v] = source;
        /* -2 log of a product of two uniforms is chi-squared with 4 degrees of freedom. */
        mc_real product = mc_random_uniform(random);
        mixture->stretch[v] = product * mc_random_uniform(random);
    }
    for (size_t v = 0; v < vectors; v++) {
        mixture->stretch[v] = mc_sqrt(-0.5 * FREEDOM / mc_log_of_normal(mixture->stretch[v]));
        mixture->remote[v] = (mixture->source[v] == MC_WIDE) | (mixture->stretch[v] > 2);
    }
    propose(dim, mixture, batch, mixture->source, 1, mixture->stretch, false);
}

void mc_mixture_draw(const struct mc_mixture *mixture, struct mc_batch *batch)
{
    propose_jump(mixture->dim, mixture, batch);
}

MC_INLINE void jump(size_t dim, const struct mc_mixture *mixture, struct mc_batch *batch)
{
    size_t vectors = batch->vectors;
    propose_jump(dim, mixture, batch);
    for (size_t v = 0; v < vectors; v++) {
        const struct mc_mixture_density *here = &mixture->here[v], *there = &mixture->there[v];
        mixture->log_ratio[v] = mc_log(here->sum / there->sum) +
                                0.5 * (double)(FREEDOM + dim) * mc_log(there->least / here->least);
    }
    for (size_t v = 0; v < vectors; v++)
        decide(mixture, batch, v, mixture->log_ratio[v]);
}

void mc_mixture_jump(const struct mc_mixture *mixture, struct mc_batch *batch)
{
    WITH_DIM(mixture->dim, jump, mixture, batch);
}

/* A step that ends where another component dominates would come back with that one's shape. */
MC_INLINE mc_real step_hastings(size_t dim, const struct mc_mixture *mixture,
                                const struct mc_batch *batch, size_t v, mc_real step)
{
    mc_real from = mixture->here[v].home, to = mixture->there[v].home, sum = {0};
    mc_mask crossed = batch->active[v] & (from != to);
    for (size_t k = 1; mc_any(crossed) && mc_any(mc_mixture_has(mixture, v, k)); k++) {
        mc_mask back = crossed & (to == (double)k), forth = crossed & (from == (double)k);
        if (!mc_any(back | forth))
            continue;
        struct mc_component *component = mc_mixture_component(mixture, v, k);
        mc_real distance = mc_mahalanobis(component, &batch->position[v * dim],
                                          &mixture->walk.proposal[v * dim], dim);
        mc_real log_q = -0.5 * distance / (step * step) - component->log_volume;
        sum = mc_select(back, sum + log_q, mc_select(forth, sum - log_q, sum));
    }
    return sum;
}

MC_INLINE void step_locally(size_t dim, const struct mc_mixture *mixture, struct mc_batch *batch,
                            const mc_real *step)
{
    propose(dim, mixture, batch, &mixture->here->home, sizeof *mixture->here / sizeof(mc_real),
            step, true);
    for (size_t v = 0; v < batch->vectors; v++)
        decide(mixture, batch, v, step_hastings(dim, mixture, batch, v, step[v]));
}

void mc_mixture_step(const struct mc_mixture *mixture, struct mc_batch *batch, const mc_real *step)
{
    WITH_DIM(mixture->dim, step_locally, mixture, batch, step);
}
