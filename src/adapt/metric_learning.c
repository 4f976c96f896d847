/* The metric that brings the whitened target nearest to a standard normal in Fisher divergence
 * (Seyboldt, Carlson and Carpenter, arXiv:2603.18845): the geometric mean of the covariance of
 * the draws and the inverse covariance of their gradients. For a normal target it is exact wherever
 * the draws lie, so a chain learns it while it is still on its way from the tails.
 *
 * Each window works in the coordinates that the last one left and finds a correction to them.
 * So the matrices stay well conditioned, and directions that a window did not see keep their scale.
 */
#include "adapt/metric_learning.h"

#include "adapt/covariance.h"
#include "base/stop.h"
#include "lanes/definite.h"

/* Up to this many coordinates, covariances cost too little to think about. */
enum { FEW_COORDINATES = 32 };

#define ALL_LANES (~(mc_mask){0})

void mc_learner_describe(struct mc_metric_learner *learner, struct mc_metric_factor *metric,
                         enum mc_metric kind, size_t dim, struct mc_layout *layout)
{
    bool automatic = kind == MC_METRIC_AUTO;
    if (automatic && (dim == 1 || dim > MC_LOW_RANK_AUTO_LIMIT))
        kind = MC_METRIC_DIAG;
    else if (automatic && dim > MC_DENSE_AUTO_LIMIT)
        kind = MC_METRIC_LOW_RANK;
    *learner = (struct mc_metric_learner){.kind = kind, .metric = metric};
    *metric = (struct mc_metric_factor){.dim = dim};
    learner->reported_scale = mc_layout_report_array(layout, MC_REPORTED, "metric_scale", dim);
    metric->scale = learner->reported_scale;
    metric->dense = mc_layout_report(layout, MC_REPORTED, "metric_dense");
    metric->rank = mc_layout_index(layout, "metric_rank", 0, MC_MOST_DIRECTIONS);
    learner->position_variances = mc_moments_describe(layout, dim, false);
    learner->force_variances = mc_moments_describe(layout, dim, false);
    learner->gathering = mc_layout_state(layout, 1);
    learner->reach = mc_layout_state(layout, 1);
    learner->whitened = learner->work[0] = mc_layout_scratch(layout, dim);
    learner->work[1] = mc_layout_scratch(layout, dim);
    if (kind == MC_METRIC_AUTO || kind == MC_METRIC_DENSE) {
        metric->lower = mc_layout_state(layout, mc_triangle(dim));
        metric->velocity = mc_layout_scratch(layout, dim);
        learner->position_covariance = mc_moments_describe(layout, dim, true);
        learner->force_covariance = mc_moments_describe(layout, dim, true);
        learner->matrices = mc_layout_scratch(layout, 2 * mc_triangle(dim));
    }
    if (kind == MC_METRIC_LOW_RANK) {
        metric->scale = mc_layout_state(layout, dim);
        learner->low_rank = mc_low_rank_describe(metric, automatic, layout);
    }
}

static void report_scale(const struct mc_metric_learner *learner, size_t v)
{
    if (learner->kind == MC_METRIC_LOW_RANK)
        mc_metric_row_lengths(learner->metric, v,
                              &learner->reported_scale[v * learner->metric->dim]);
}

static void make_diagonal(const struct mc_metric_factor *metric, size_t v, mc_mask lanes,
                          const mc_real *scale)
{
    size_t dim = metric->dim;
    metric->dense[v] = mc_select(lanes, mc_splat(0), metric->dense[v]);
    mc_copy_where(lanes, scale, &metric->scale[v * dim], dim);
    if (!metric->lower)
        return;
    mc_real *element = &metric->lower[v * mc_triangle(dim)];
    for (size_t i = 0; i < dim; i++)
        for (size_t j = 0; j <= i; j++, element++)
            *element = mc_select(lanes, i == j ? scale[i] : mc_splat(0), *element);
}

void mc_learner_start(const struct mc_metric_learner *learner, size_t v)
{
    mc_fill(learner->work[0], learner->metric->dim, 1);
    make_diagonal(learner->metric, v, ALL_LANES, learner->work[0]);
    report_scale(learner, v);
    learner->reach[v] = mc_splat(1);
    learner->gathering[v] = mc_splat(0);
}

void mc_learner_guess(const struct mc_metric_learner *learner, size_t v, const mc_real *force)
{
    if (learner->kind == MC_METRIC_UNIT)
        return;
    for (size_t i = 0; i < learner->metric->dim; i++)
        learner->work[0][i] = 1 / mc_sqrt(1 + mc_abs(force[i]));
    make_diagonal(learner->metric, v, ALL_LANES, learner->work[0]);
}

void mc_learner_add(const struct mc_metric_learner *learner, size_t v, mc_mask lanes,
                    const mc_real *position, const mc_real *force)
{
    mc_real *whitened = learner->whitened;
    if (learner->kind == MC_METRIC_LOW_RANK)
        mc_low_rank_add(&learner->low_rank, v, lanes, learner->position_variances.count[v],
                        position, force);
    mc_metric_whiten_position(learner->metric, v, position, whitened);
    mc_moments_add(&learner->position_variances, v, lanes, whitened);
    mc_moments_add(&learner->force_variances, v, lanes, force);
    lanes &= learner->gathering[v] > 0;
    if (mc_any(lanes)) {
        mc_moments_add(&learner->position_covariance, v, lanes, whitened);
        mc_moments_add(&learner->force_covariance, v, lanes, force);
    }
}

/* Where the gradient hardly changes, the geometric mean has no bound. So a variance may exceed
 * that of the draws only by this factor, which is generous while they are few. */
static mc_real most_excess(mc_real draws)
{
    mc_real excess = mc_max(mc_splat(3), 300 / draws);
    return excess * excess;
}

/* Fills stretch[dim] with the diagonal correction. Returns the lanes whose target is far from a
 * product of normals, where the product of the two sds would be 1 in every coordinate. */
static mc_mask find_stretch(const struct mc_metric_learner *learner, size_t v, mc_real *stretch)
{
    size_t dim = learner->metric->dim;
    mc_real *variance = stretch, *force_variance = learner->work[1];
    mc_moments_estimate(&learner->position_variances, v, variance);
    mc_moments_estimate(&learner->force_variances, v, force_variance);
    mc_real excess = most_excess(learner->position_variances.count[v]);
    mc_real widest = {0}, sum = {0}, largest = {0};
    for (size_t i = 0; i < dim; i++) {
        mc_real spread = variance[i], product = mc_sqrt(spread * force_variance[i]);
        mc_real square = mc_min(mc_sqrt(spread / force_variance[i]), excess * spread);
        mc_mask usable = (square > 0) & mc_is_finite(square);
        if (learner->kind == MC_METRIC_UNIT)
            square = mc_splat(1);
        stretch[i] = mc_select(usable, mc_sqrt(square), mc_splat(1));
        widest = mc_select(usable, mc_max(spread / square, widest), widest);
        sum += product;
        largest = mc_max(product, largest);
    }
    learner->reach[v] = mc_select(widest > 0, mc_sqrt(widest), learner->reach[v]);
    return (sum > 1.1 * (double)dim) | (largest > 4);
}

/* Sets the scale of dense lanes. */
static void measure_rows(const struct mc_metric_factor *metric, size_t v)
{
    const mc_real *row = mc_metric_lower(metric, v);
    mc_real *scale = &metric->scale[v * metric->dim];
    for (size_t i = 0; row && i < metric->dim; row += ++i)
        scale[i] =
            mc_select(metric->dense[v] > 0, mc_sqrt(mc_inner_product(row, row, i + 1)), scale[i]);
}

static void apply_stretch(const struct mc_metric_factor *metric, size_t v, const mc_real *stretch)
{
    size_t dim = metric->dim;
    for (size_t i = 0; i < dim; i++) {
        metric->scale[v * dim + i] *= stretch[i];
        for (size_t j = 0; metric->lower && j <= i; j++)
            metric->lower[v * mc_triangle(dim) + mc_triangle(i) + j] *= stretch[j];
    }
}

/* Corrects the factor from the window's covariances, which it overwrites. Returns the lanes where
 * that worked. */
static mc_mask learn_dense(const struct mc_metric_learner *learner, size_t v, mc_mask lanes,
                           const mc_real *stretch)
{
    size_t dim = learner->metric->dim, size = mc_triangle(dim);
    mc_real *positions = &learner->position_covariance.squares[v * size];
    mc_real *forces = &learner->force_covariance.squares[v * size], *work = learner->matrices;
    /* The metric so far counts as this many draws. */
    double prior = 0.05 * (double)dim;
    for (size_t i = 0, at = 0; i < dim; i++) {
        for (size_t j = 0; j <= i; j++, at++) {
            mc_real both = stretch[i] * stretch[j];
            positions[at] = positions[at] / both + (i == j ? prior : 0);
            forces[at] = forces[at] * both + (i == j ? prior : 0);
        }
    }
    mc_real draws = learner->position_covariance.count[v];
    lanes =
        mc_bounded_geometric_mean(positions, forces, draws / most_excess(draws), dim, lanes, work);
    lanes &= mc_packed_cholesky(positions, positions, dim);

    mc_real *row = &learner->metric->lower[v * size];
    for (size_t i = 0; i < dim && !mc_cut_short(); row += ++i) {
        mc_lower_transposed_times(positions, row, work, i + 1);
        mc_copy_where(lanes, work, row, i + 1);
    }
    return lanes;
}

/* Fills scale[dim] with the diagonal metric that suits a normal target with covariance L L', and
 * returns the ratio of the longest axis to the shortest that it would leave. */
static mc_real best_diagonal(const struct mc_metric_learner *learner, size_t v, mc_real *scale)
{
    size_t dim = learner->metric->dim, size = mc_triangle(dim);
    const mc_real *lower = &learner->metric->lower[v * size];
    mc_real *inverse = learner->matrices, *scaled = inverse + size;
    mc_lower_invert(lower, inverse, dim);
    for (size_t j = 0; j < dim; j++) {
        mc_real precision = {0};
        for (size_t i = j; i < dim; i++)
            precision += inverse[mc_triangle(i) + j] * inverse[mc_triangle(i) + j];
        scale[j] = mc_sqrt(learner->metric->scale[v * dim + j] / mc_sqrt(precision));
    }
    for (size_t i = 0, at = 0; i < dim; i++) {
        for (size_t j = 0; j <= i; j++, at++) {
            scaled[at] = lower[at] / scale[i];
            inverse[at] *= scale[j];
        }
    }
    return mc_lower_norm(scaled, dim, learner->work[1]) *
           mc_lower_norm(inverse, dim, learner->work[1]);
}

/* Trajectories shorten by up to the ratio of the axes, but each step costs dim^2 more. */
static void keep_dense_if_it_pays(const struct mc_metric_learner *learner, size_t v, mc_mask lanes)
{
    mc_real *scale = learner->work[0];
    double worthwhile = 1.2 + (double)learner->metric->dim / 50;
    lanes &= best_diagonal(learner, v, scale) < worthwhile;
    make_diagonal(learner->metric, v, lanes, scale);
}

void mc_learner_update(const struct mc_metric_learner *learner, size_t v, uint64_t next_length,
                       bool next_is_last)
{
    const struct mc_metric_factor *metric = learner->metric;
    mc_real *stretch = learner->work[0];
    mc_mask promising = find_stretch(learner, v, stretch), learnt = learner->gathering[v] > 0;
    apply_stretch(metric, v, stretch);
    if (learner->kind == MC_METRIC_LOW_RANK)
        mc_low_rank_update(&learner->low_rank, v, stretch,
                           most_excess(learner->position_variances.count[v]));
    report_scale(learner, v);
    mc_moments_clear(&learner->position_variances, v, ALL_LANES);
    mc_moments_clear(&learner->force_variances, v, ALL_LANES);
    if (!metric->lower)
        return;

    if (mc_any(learnt)) {
        learnt = learn_dense(learner, v, learnt, stretch);
        mc_moments_clear(&learner->position_covariance, v, ALL_LANES);
        mc_moments_clear(&learner->force_covariance, v, ALL_LANES);
    }
    metric->dense[v] = mc_select(learnt, mc_splat(1), metric->dense[v]);
    measure_rows(metric, v);
    if (learner->kind == MC_METRIC_AUTO && mc_any(learnt))
        keep_dense_if_it_pays(learner, v, learnt);

    if (learner->kind == MC_METRIC_DENSE || metric->dim <= FEW_COORDINATES)
        promising = ALL_LANES;
    bool long_enough = next_is_last || next_length >= metric->dim / 4;
    learner->gathering[v] = mc_indicator(promising | (metric->dense[v] > 0)) * (double)long_enough;
}

void mc_learner_take_pilot(const struct mc_metric_learner *learner, size_t v,
                           const struct mc_pilot *pilot)
{
    const struct mc_metric_factor *metric = learner->metric;
    size_t dim = metric->dim;
    if (learner->kind == MC_METRIC_UNIT)
        return;
    for (size_t i = 0; i < dim; i++) {
        double variance = 0;
        for (size_t j = pilot->shape.dense ? 0 : i; j <= i; j++) {
            double entry = mc_pilot_entry(pilot, pilot->factor, i, j);
            variance += entry * entry;
        }
        learner->work[0][i] = mc_sqrt(mc_splat(variance));
    }
    make_diagonal(metric, v, ALL_LANES, learner->work[0]);
    report_scale(learner, v);
    if (!metric->lower || !pilot->shape.dense)
        return;
    mc_factor_of_pilot(pilot, pilot->factor, &metric->lower[v * mc_triangle(dim)]);
    metric->dense[v] = mc_splat(1);
    if (learner->kind == MC_METRIC_AUTO)
        keep_dense_if_it_pays(learner, v, ALL_LANES);
}
