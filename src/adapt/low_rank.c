/* The low-rank metric of Seyboldt, Carlson and Carpenter (arXiv:2603.18845): after diagonal
 * scaling, the geometric mean of metric_learning.c within a subspace, of which only the eigenvalues
 * far from 1 are kept.
 *
 * Their subspace is the span of all draws and gradients. Ours is smaller, so that a step has a
 * bounded cost: the leading principal components of the residuals, draw + gradient, whose mean
 * square is the Fisher divergence. A direction of variance e adds e + 1/e - 2 to it, so the
 * residuals show wide and narrow directions alike, and nothing of those that are right already. */
#include "adapt/low_rank.h"

#include "base/size.h"
#include "base/stop.h"
#include "lanes/definite.h"
#include "lanes/eigenvectors.h"

enum { DRAWS_PER_DIRECTION = 3 };
/* Variances within this factor of 1 are left alone. */
static const double cutoff = 2;
/* The share that a direction adds to the time of a step, where the gradient costs next to nothing.
 */
static const double direction_cost = 0.2;
static const double worthwhile_gain = 1.2;

/* A window's kept draws of one vector, centred and divided by the metric's scale. */
struct sample {
    size_t count, dim;
    mc_real *positions, *residuals; /* [count][dim] */
};

struct subspace {
    size_t rank;
    mc_real *basis;   /* [rank][dim]: orthonormal, or 0 where there is nothing to correct */
    mc_real *weights; /* [rank][count]: of the residuals that make up each basis vector */
};

struct mc_low_rank_learner mc_low_rank_describe(struct mc_metric_factor *metric, bool frugal,
                                                struct mc_layout *layout)
{
    metric->directions = mc_layout_state(layout, MC_MOST_DIRECTIONS * metric->dim);
    metric->widths = mc_layout_state(layout, MC_MOST_DIRECTIONS);
    metric->velocity = mc_layout_scratch(layout, metric->dim);
    struct mc_low_rank_learner learner = {.metric = metric, .frugal = frugal};
    learner.positions = mc_layout_state(layout, MC_MOST_KEPT_DRAWS * metric->dim);
    learner.gradients = mc_layout_state(layout, MC_MOST_KEPT_DRAWS * metric->dim);
    return learner;
}

void mc_low_rank_add(const struct mc_low_rank_learner *learner, size_t v, mc_mask lanes,
                     mc_real earlier, const mc_real *position, const mc_real *force)
{
    const struct mc_metric_factor *metric = learner->metric;
    uint64_t length = learner->window_length, kept = mc_smaller(length, MC_MOST_KEPT_DRAWS);
    size_t dim = metric->dim;
    if (length < MC_FEWEST_KEPT_DRAWS)
        return;
    lanes &= (earlier >= 0) & (earlier < (double)length);
    for (int lane = 0; lane < MC_LANES; lane++) {
        if (!lanes[lane])
            continue;
        mc_mask alike = lanes & (earlier == earlier[lane]);
        lanes &= ~alike;
        uint64_t draw = (uint64_t)earlier[lane], place = draw * kept / length;
        if ((draw + 1) * kept / length == place)
            continue;
        mc_real *gradient = metric->velocity;
        mc_copy_all(force, gradient, dim);
        mc_metric_narrow(metric, v, gradient);
        mc_copy_where(alike, position, &learner->positions[(v * MC_MOST_KEPT_DRAWS + place) * dim],
                      dim);
        mc_copy_where(alike, gradient, &learner->gradients[(v * MC_MOST_KEPT_DRAWS + place) * dim],
                      dim);
    }
}

static void centre(mc_real *rows, size_t count, size_t dim, mc_real *mean)
{
    mc_fill(mean, dim, 0);
    for (size_t j = 0; j < count; j++)
        mc_add_multiple(mc_splat(1 / (double)count), &rows[j * dim], mean, dim);
    for (size_t j = 0; j < count; j++)
        mc_add_multiple(mc_splat(-1), mean, &rows[j * dim], dim);
}

/* Overwrites the kept draws. Their gradients are already multiplied by the scale of the window. */
static struct sample take_sample(const struct mc_low_rank_learner *learner, size_t v,
                                 const mc_real *stretch)
{
    const struct mc_metric_factor *metric = learner->metric;
    size_t dim = metric->dim;
    struct sample sample = {mc_smaller(learner->window_length, MC_MOST_KEPT_DRAWS), dim,
                            &learner->positions[v * MC_MOST_KEPT_DRAWS * dim],
                            &learner->gradients[v * MC_MOST_KEPT_DRAWS * dim]};
    centre(sample.positions, sample.count, dim, metric->velocity);
    centre(sample.residuals, sample.count, dim, metric->velocity);
    for (size_t j = 0, at = 0; j < sample.count; j++) {
        for (size_t i = 0; i < dim; i++, at++) {
            sample.positions[at] /= metric->scale[v * dim + i];
            sample.residuals[at] = mc_fma(stretch[i], sample.residuals[at], sample.positions[at]);
        }
    }
    return sample;
}

/* The sum of squared residuals along a direction whose variance is at the cutoff. */
static double least_squares(struct sample sample)
{
    return (cutoff + 1 / cutoff - 2) * (double)sample.count;
}

static struct subspace find_subspace(struct mc_arena *arena, struct sample sample)
{
    size_t count = sample.count, dim = sample.dim;
    size_t rank = mc_smaller(mc_smaller(count / DRAWS_PER_DIRECTION, MC_MOST_DIRECTIONS), dim);
    struct subspace space = {rank, MC_NEW(arena, mc_real, rank * dim),
                             MC_NEW(arena, mc_real, rank * count)};
    mc_real *gram = MC_NEW(arena, mc_real, count * count), squares[MC_MOST_DIRECTIONS];
    mc_row_products(sample.residuals, count, sample.residuals, count, dim, gram);
    mc_real shift = mc_splat(0.01); /* makes it definite beyond rounding */
    for (size_t j = 0; j < count; j++)
        shift += 1e-14 * gram[j * count + j];
    for (size_t j = 0; j < count; j++)
        gram[j * count + j] += shift;
    mc_leading_eigenvectors(gram, count, rank, squares, space.weights);
    for (size_t k = 0; k < rank && !mc_cut_short(); k++) {
        mc_real *weights = &space.weights[k * count], square = squares[k] - shift;
        mc_mask strong = square > least_squares(sample) + shift;
        mc_scale_all(mc_select(strong, 1 / mc_sqrt(square), mc_splat(0)), weights, count);
        mc_combine_rows(weights, sample.residuals, count, dim, &space.basis[k * dim]);
    }
    return space;
}

/* Adds the squares of draw j and its gradient within the subspace to two packed matrices. With
 * fewer draws than coordinates, a basis leans towards the noise in those that made it, which would
 * pass for narrow directions. So the draw's own pull on it is left out, as in the leave-one-out
 * formula of least squares. */
static void add_squares(struct sample sample, struct subspace space, size_t j, mc_real *positions,
                        mc_real *gradients)
{
    size_t dim = sample.dim, rank = space.rank;
    const mc_real *position = &sample.positions[j * dim], *residual = &sample.residuals[j * dim];
    mc_real x[MC_MOST_DIRECTIONS], r[MC_MOST_DIRECTIONS], weight[MC_MOST_DIRECTIONS];
    mc_row_products(position, 1, space.basis, rank, dim, x);
    mc_row_products(residual, 1, space.basis, rank, dim, r);
    for (size_t k = 0; k < rank; k++)
        weight[k] = space.weights[k * sample.count + j];
    mc_real rest = mc_max(1 - mc_inner_product(weight, r, rank), mc_splat(0.1));
    mc_real x_pull = mc_inner_product(position, residual, dim) - mc_inner_product(x, r, rank);
    mc_real r_pull = mc_inner_product(residual, residual, dim) - mc_inner_product(r, r, rank);
    mc_add_multiple(-x_pull / rest, weight, x, rank);
    mc_add_multiple(-r_pull / rest, weight, r, rank);
    mc_add_multiple(mc_splat(-1), x, r, rank);
    for (size_t k = 0; k < rank; k++) {
        mc_add_multiple(x[k], x, &positions[mc_triangle(k)], k + 1);
        mc_add_multiple(r[k], r, &gradients[mc_triangle(k)], k + 1);
    }
}

/* Fills variances[rank] and axes[rank][rank] from the geometric mean within the subspace. Returns
 * the lanes where that worked. */
static mc_mask find_axes(struct mc_arena *arena, struct sample sample, struct subspace space,
                         mc_real excess, mc_real *variances, mc_real *axes)
{
    size_t rank = space.rank, size = mc_triangle(rank);
    mc_real *positions = MC_NEW(arena, mc_real, size), *gradients = MC_NEW(arena, mc_real, size);
    mc_real *work = MC_NEW(arena, mc_real, 2 * size), count = mc_splat((double)sample.count);
    for (size_t j = 0; j < sample.count && !mc_cut_short(); j++)
        add_squares(sample, space, j, positions, gradients);
    for (size_t k = 0; k < rank; k++) {
        mc_mask unused = gradients[mc_diagonal(k)] == 0;
        mc_copy_where(unused, &count, &positions[mc_diagonal(k)], 1);
        mc_copy_where(unused, &count, &gradients[mc_diagonal(k)], 1);
    }
    mc_mask lanes =
        mc_bounded_geometric_mean(positions, gradients, count / excess, rank, ~(mc_mask){0}, work);
    for (size_t i = 0; i < rank; i++)
        for (size_t j = 0; j <= i; j++)
            work[i * rank + j] = work[j * rank + i] = positions[mc_triangle(i) + j];
    mc_eigenvectors(work, rank, variances, axes);
    for (size_t k = 0; k < rank; k++)
        lanes &= (variances[k] > 0) & mc_is_finite(variances[k]);
    return lanes;
}

static mc_real strength(mc_real variance)
{
    return mc_max(variance, 1 / variance);
}

static void swap_where(mc_mask lanes, mc_real *a, mc_real *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        mc_real first = a[i];
        a[i] = mc_select(lanes, b[i], first);
        b[i] = mc_select(lanes, first, b[i]);
    }
}

static void sort_strongest_first(mc_real *variances, mc_real *axes, size_t rank)
{
    for (size_t k = 0; k < rank; k++) {
        for (size_t later = k + 1; later < rank; later++) {
            mc_mask stronger = strength(variances[later]) > strength(variances[k]);
            swap_where(stronger, &variances[k], &variances[later], 1);
            swap_where(stronger, &axes[k * rank], &axes[later * rank], rank);
        }
    }
}

static mc_real strong_count(const mc_real *variances, size_t rank)
{
    mc_real count = {0};
    for (size_t k = 0; k < rank; k++)
        count += mc_indicator(strength(variances[k]) > cutoff);
    return count;
}

/* A trajectory must be as long as the widest direction that is left, in steps that shrink as the
 * fourth root of the sum of squared precisions (Langmore et al., arXiv:1905.09813). The weakest
 * direction is always left, and stands for those that were not found. */
static mc_real cheapest_count(const mc_real *variances, size_t rank, size_t dim)
{
    mc_real widest = mc_splat(cutoff), squares = mc_splat((double)dim);
    mc_real best = {0}, least = mc_splat(__builtin_inf());
    for (size_t k = rank; k-- > 0;) {
        widest = mc_max(variances[k], widest);
        squares += 1 / (variances[k] * variances[k]);
        double step_cost = k ? worthwhile_gain * (1 + direction_cost * (double)k) : 1;
        mc_real cost = step_cost * mc_sqrt(widest * mc_sqrt(squares));
        best = mc_select(cost <= least, mc_splat((double)k), best);
        least = mc_min(cost, least);
    }
    return best;
}

void mc_low_rank_update(const struct mc_low_rank_learner *learner, size_t v, const mc_real *stretch,
                        mc_real excess)
{
    if (learner->window_length < MC_FEWEST_KEPT_DRAWS)
        return;
    const struct mc_metric_factor *metric = learner->metric;
    size_t dim = metric->dim;
    struct sample sample = take_sample(learner, v, stretch);
    mc_mask lanes = mc_inner_product(sample.residuals, sample.residuals, sample.count * dim) >
                    least_squares(sample);
    metric->rank[v] = mc_select(lanes, metric->rank[v], mc_splat(0));
    if (!mc_any(lanes))
        return;

    MC_SCOPED_ARENA(arena);
    struct subspace space = find_subspace(&arena, sample);
    size_t rank = space.rank;
    mc_real variances[MC_MOST_DIRECTIONS], *axes = MC_NEW(&arena, mc_real, rank * rank);
    lanes &= find_axes(&arena, sample, space, excess, variances, axes);
    sort_strongest_first(variances, axes, rank);
    mc_real count = strong_count(variances, rank);
    if (learner->frugal)
        count = mc_min(cheapest_count(variances, rank, dim), count);
    metric->rank[v] = mc_select(lanes, count, metric->rank[v]);
    for (size_t k = 0, at = v * MC_MOST_DIRECTIONS; k < rank; k++, at++) {
        mc_mask taken = lanes & (count > (double)k);
        if (!mc_any(taken))
            break;
        mc_real *direction = metric->velocity;
        mc_combine_rows(&axes[k * rank], space.basis, rank, dim, direction);
        mc_scale_all(1 / mc_sqrt(mc_inner_product(direction, direction, dim)), direction, dim);
        mc_copy_where(taken, direction, &metric->directions[at * dim], dim);
        metric->widths[at] = mc_select(taken, mc_sqrt(variances[k]), metric->widths[at]);
    }
}
