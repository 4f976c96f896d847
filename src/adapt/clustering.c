#include "adapt/clustering.h"

#include "base/size.h"
#include "lanes/matrix.h"

#include <mcsweep/maths.h>

enum { UNLABELLED = 0, OUTLIER = -1, FEWEST_MEMBERS = 3, FEWEST_LAYERED = 32 };
/* Shares of the way from the top to a particle. The second sees the valley beside a narrow top,
 * and serves where another mode lies half way. */
static const double test_points[] = {0.5, 0.19};

struct mc_clustering mc_clustering_describe(struct mc_layout *layout,
                                            struct mc_population population, size_t dim)
{
    struct mc_clustering clustering = {.population = population};
    clustering.labels = mc_layout_scratch(layout, population.count);
    clustering.count = mc_layout_scratch(layout, 1);
    clustering.top = mc_layout_scratch(layout, dim);
    clustering.members = mc_layout_scratch(layout, 1);
    clustering.point = mc_layout_scratch(layout, dim);
    clustering.point_lp = mc_layout_scratch(layout, 1);
    clustering.joining = mc_layout_scratch(layout, 1);
    return clustering;
}

static mc_real *label_of(const struct mc_clustering *self, size_t v, size_t n)
{
    return &self->labels[v * self->population.count + n];
}

static mc_real height_of(const struct mc_clustering *self, size_t v, size_t n, mc_real beta)
{
    const struct mc_particle *particle = mc_particle_at(&self->population, v, n);
    return mc_tempered(particle->lp, particle->log_reference, beta);
}

/* Returns whether any lane has a particle left. */
static bool find_top(const struct mc_clustering *self, size_t v, mc_real beta, size_t dim)
{
    mc_real highest = mc_splat(-INFINITY);
    mc_copy_all(mc_particle_at(&self->population, v, 0)->position, &self->top[v * dim], dim);
    for (size_t n = 0; n < self->population.count; n++) {
        mc_real height = height_of(self, v, n, beta);
        mc_mask higher = (*label_of(self, v, n) == UNLABELLED) & (height > highest);
        if (!mc_any(higher))
            continue;
        highest = mc_select(higher, height, highest);
        mc_copy_where(higher, mc_particle_at(&self->population, v, n)->position,
                      &self->top[v * dim], dim);
    }
    return mc_any(highest > -INFINITY);
}

/* Leaves in `joining` the lanes where no valley parts particle n from the top. */
static void test_particle(const struct mc_clustering *self, struct mc_batch *batch, size_t n,
                          const struct mc_reference *reference, const mc_real *beta)
{
    size_t dim = batch->dim;
    mc_mask any = {0};
    for (size_t v = 0; v < batch->vectors; v++)
        any |= self->joining[v] = *label_of(self, v, n) == UNLABELLED;
    for (size_t test = 0; test < MC_COUNT(test_points) && mc_any(any); test++) {
        for (size_t v = 0; v < batch->vectors; v++) {
            const mc_real *position = mc_image_near(
                batch->model->period, dim, mc_particle_at(&self->population, v, n)->position,
                &self->top[v * dim], &self->point[v * dim]);
            for (size_t i = 0, at = v * dim; i < dim; i++, at++)
                self->point[at] = self->top[at] + test_points[test] * (position[i] - self->top[at]);
        }
        mc_batch_explore(batch, self->joining, self->point, self->point_lp);
        any = (mc_mask){0};
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_real log_reference = mc_reference_lpdf(reference, v, &self->point[v * dim]);
            any |= self->joining[v] &= mc_tempered(self->point_lp[v], log_reference, beta[v]) >=
                                       height_of(self, v, n, beta[v]);
        }
    }
}

/* The first cluster is kept however small. */
static void close_cluster(const struct mc_clustering *self, size_t v)
{
    mc_real label = self->count[v] + 1;
    mc_mask kept = (self->members[v] >= FEWEST_MEMBERS) | (label == 1);
    for (size_t n = 0; n < self->population.count; n++)
        *label_of(self, v, n) =
            mc_select(~kept & (*label_of(self, v, n) == label), OUTLIER, *label_of(self, v, n));
    self->count[v] += mc_indicator(kept);
}

void mc_cluster(const struct mc_clustering *self, struct mc_batch *batch, const mc_mask *lanes,
                const struct mc_reference *reference, const mc_real *beta, size_t most)
{
    size_t particles = self->population.count;
    for (size_t v = 0; v < batch->vectors; v++) {
        self->count[v] = mc_splat(0);
        for (size_t n = 0; n < particles; n++)
            *label_of(self, v, n) = mc_select(lanes[v], mc_splat(UNLABELLED), OUTLIER);
    }
    for (size_t round = 0; round < most && !batch->abandoned; round++) {
        bool any = false;
        for (size_t v = 0; v < batch->vectors; v++) {
            any |= find_top(self, v, beta[v], batch->dim);
            self->members[v] = mc_splat(0);
        }
        if (!any)
            return;
        for (size_t n = 0; n < particles && !batch->abandoned; n++) {
            test_particle(self, batch, n, reference, beta);
            for (size_t v = 0; v < batch->vectors; v++) {
                mc_real *label = label_of(self, v, n);
                *label = mc_select(self->joining[v], self->count[v] + 1, *label);
                self->members[v] += mc_indicator(self->joining[v]);
            }
        }
        for (size_t v = 0; v < batch->vectors; v++)
            close_cluster(self, v);
    }
}

/* The lanes where the heights of cluster k vary twice as much as a normal's, and its top. */
static mc_mask is_deep(const struct mc_clustering *self, size_t v, size_t k, mc_real beta,
                       size_t dim, mc_real *top)
{
    mc_real count = {0}, sum = {0}, squares = {0};
    *top = mc_splat(-INFINITY);
    for (size_t n = 0; n < self->population.count; n++)
        *top = mc_select(*label_of(self, v, n) == (double)k,
                         mc_max(height_of(self, v, n, beta), *top), *top);
    for (size_t n = 0; n < self->population.count; n++) {
        mc_mask member = *label_of(self, v, n) == (double)k;
        mc_real depth = mc_select(member, *top - height_of(self, v, n, beta), 0);
        count += mc_indicator(member);
        sum += depth;
        squares += depth * depth;
    }
    return (count >= FEWEST_LAYERED) & (squares - sum * sum / count > count * (1 + (double)dim));
}

void mc_cluster_layers(const struct mc_clustering *self, size_t v, mc_real beta, size_t dim,
                       size_t most)
{
    double thickness = 1.5 * (1 + sqrt((double)dim / 2));
    mc_real modes = self->count[v], top;
    mc_mask lanes;
    for (size_t k = 1; mc_any(modes >= (double)k); k++) {
        while (mc_any(lanes = (modes >= (double)k) & (self->count[v] < (double)most) &
                              is_deep(self, v, k, beta, dim, &top))) {
            self->count[v] += mc_indicator(lanes);
            for (size_t n = 0; n < self->population.count; n++) {
                mc_real *label = label_of(self, v, n);
                mc_mask upper = lanes & (*label == (double)k) &
                                (height_of(self, v, n, beta) >= top - thickness);
                *label = mc_select(upper, self->count[v], *label);
            }
        }
    }
}
