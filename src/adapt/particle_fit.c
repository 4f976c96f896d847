#include "adapt/particle_fit.h"

struct mc_particle_fit mc_particle_fit_describe(struct mc_layout *layout,
                                                const struct mc_mixture_fit *fitting)
{
    const struct mc_mixture *mixture = &fitting->mixture;
    return (struct mc_particle_fit){
        fitting, mc_layout_scratch(layout, mixture->capacity * mc_triangle(mixture->dim))};
}

void mc_particle_fit_observe(const struct mc_particle_fit *self, size_t v, mc_mask lanes,
                             mc_real component, const mc_real *position)
{
    const struct mc_mixture *mixture = &self->fitting->mixture;
    for (size_t k = 1; mc_any(lanes &= component >= (double)k); k++) {
        const struct mc_running_moments *moments = &self->fitting->moments[k];
        mc_mask here = lanes & (component == (double)k);
        if (mc_any(here))
            mc_moments_add(moments, v, here,
                           mc_image_near(mixture->period, mixture->dim, position,
                                         &moments->mean[v * mixture->dim], mixture->image));
    }
}

/* Gives a factor the particles' variances along its own columns. Few particles tell those, though
 * they are too few for a covariance. */
static void rescale(const struct mc_running_moments *moments, size_t v, mc_real *factor,
                    mc_real *whitener)
{
    const double past = 3;
    size_t dim = moments->dim;
    mc_lower_invert(factor, whitener, dim);
    for (size_t i = 0; i < dim; i++) {
        const mc_real *row = &whitener[mc_triangle(i)],
                      *squares = &moments->squares[v * moments->size];
        mc_real sum = {0};
        for (size_t j = 0; j <= i; squares += ++j)
            sum += row[j] * (2 * mc_inner_product(squares, row, j) + squares[j] * row[j]);
        mc_real scale = mc_sqrt((mc_max(sum, mc_splat(0)) + past) / (moments->count[v] + past - 1));
        for (size_t j = i; j < dim; j++)
            factor[mc_triangle(j) + i] *= scale;
    }
}

void mc_particle_fit_update(const struct mc_particle_fit *self, const struct mc_batch *batch,
                            size_t v, mc_mask lanes)
{
    const struct mc_mixture *mixture = &self->fitting->mixture;
    size_t dim = mixture->dim, size = mc_triangle(dim);
    mc_real *factor = self->factors;
    for (size_t k = 1; mc_any(lanes & mc_mixture_has(mixture, v, k)); k++) {
        const struct mc_running_moments *moments = &self->fitting->moments[k];
        struct mc_component *component = mc_mixture_component(mixture, v, k);
        mc_mask seen = lanes & (moments->count[v] > 0);
        component->weight = mc_select(lanes, moments->count[v] + 0.5, component->weight);
        mc_copy_where(seen, &moments->mean[v * dim], mc_mean_of(component), dim);
        mc_copy_all(mc_factor_of(component, dim), factor, size);
        rescale(moments, v, factor, factor + size);
        mc_factor_refit(moments, v, mc_splat(1), mc_splat(0), factor);
        mc_copy_where(seen, factor, mc_factor_of(component, dim), size);
        mc_moments_clear(moments, v, ~(mc_mask){0});
    }
    mc_mixture_refresh_where(mixture, batch, v, lanes);
}

void mc_particle_fit_clusters(const struct mc_particle_fit *self, const struct mc_batch *batch,
                              size_t v, mc_mask due, const struct mc_clustering *clustering)
{
    const struct mc_mixture *mixture = &self->fitting->mixture;
    size_t dim = batch->dim, size = mc_triangle(dim), count = clustering->population.count;
    mc_real clusters = clustering->count[v];
    for (size_t n = 0; n < count; n++)
        mc_particle_fit_observe(self, v, due, clustering->labels[v * count + n],
                                mc_particle_at(&clustering->population, v, n)->position);
    for (size_t k = 1; mc_any(due & (clusters >= (double)k)); k++) {
        const mc_real *mean = &self->fitting->moments[k].mean[v * dim];
        mc_real home = mc_mixture_density_at(mixture, v, mean).home;
        for (size_t old = 1; mc_any(home >= (double)old); old++)
            mc_copy_where(home == (double)old,
                          mc_factor_of(mc_mixture_component(mixture, v, old), dim),
                          &self->factors[k * size], size);
    }
    mc_mask lanes;
    for (size_t k = 1; mc_any(lanes = due & (clusters >= (double)k)); k++)
        mc_copy_where(lanes, &self->factors[k * size],
                      mc_factor_of(mc_mixture_component(mixture, v, k), dim), size);
    mixture->last[v] = mc_select(due, clusters, mixture->last[v]);
    mc_particle_fit_update(self, batch, v, due);
}
