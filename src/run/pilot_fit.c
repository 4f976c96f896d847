#include "run/pilot_fit.h"

#include "base/cholesky.h"
#include "base/ordering.h"
#include "base/size.h"
#include "stats/clusters.h"

#include <math.h>
#include <string.h>

enum { MOST_DENSE_DIM = 256, DRAWS_PER_DENSE_DIM = 10, MOST_STARTS = 256 };

/* Far below any weight that matters, since a distant mode moves the mean. */
static const double least_log_weight = -12;
/* Each direction in which the density departs from a mode's normal adds about a half to the
 * variance of their log ratio. It may be a thousand times thinner, as across a curved ridge, or
 * wider, if chains have not mixed. */
static const double log_error_per_misfit = 14;
/* In interquartile ranges from the median. Farther draws belong to a mode too small to be found,
 * or to a tail that has no variance. */
static const double outlying = 20;
/* Of two means, over the sum of the sds. For the halves of a uniform density it is 1.73. */
static const double least_separation = 2;

struct mode {
    size_t count, *members;
    double *mean, *covariance, *factor;
    double log_mass; /* by a normal approximation */
    bool revisited;
    double weight;
};

struct fit {
    struct mc_arena *arena;
    const struct mc_pilot_draws *draws;
    struct mc_pilot_shape shape;
};

size_t mc_pilot_rows_wanted(size_t dim)
{
    return mc_smaller(mc_larger((1 << 21) / dim, 256), 1 << 15);
}

static struct mc_pilot_shape shape_for(size_t dim, size_t modes)
{
    size_t starts = mc_smaller(MOST_STARTS, mc_pilot_rows_wanted(dim) / 8);
    return (struct mc_pilot_shape){dim, modes, modes ? mc_divide_up(starts, modes) * modes : 0,
                                   .dense = dim > 1 && dim <= MOST_DENSE_DIM};
}

struct mc_pilot_shape mc_likely_pilot_shape(size_t dim)
{
    return shape_for(dim, 4);
}

static const double *row_of(const struct fit *fit, const struct mode *mode, size_t member)
{
    return &fit->draws->rows[mode->members[member] * (fit->shape.dim + 1)];
}

static void drop_outliers(const struct fit *fit, struct mode *mode)
{
    MC_SCOPED_ARENA(arena);
    double *column = MC_NEW(&arena, double, mode->count);
    bool *far = MC_NEW(&arena, bool, mode->count);
    for (size_t j = 0; j < fit->shape.dim; j++) {
        for (size_t i = 0; i < mode->count; i++)
            column[i] = row_of(fit, mode, i)[j];
        double median = mc_sort_and_pick(column, mode->count, 0.5);
        double range = column[mode->count * 3 / 4] - column[mode->count / 4];
        for (size_t i = 0; range > 0 && i < mode->count; i++)
            far[i] |= fabs(row_of(fit, mode, i)[j] - median) > outlying * range;
    }
    size_t kept = 0;
    for (size_t i = 0; i < mode->count; i++)
        if (!far[i])
            mode->members[kept++] = mode->members[i];
    mode->count = kept ? kept : mode->count;
}

static size_t diagonal_at(struct mc_pilot_shape shape, size_t i)
{
    return shape.dense ? i * (i + 1) / 2 + i : i;
}

/* Correlations are left out unless there are draws enough. False if some variance is zero. */
static bool factor_of(struct mc_pilot_shape shape, const double *covariance, size_t count,
                      double *factor)
{
    size_t size = mc_pilot_factor_size(shape);
    memcpy(factor, covariance, size * sizeof *factor);
    if (shape.dense && count >= DRAWS_PER_DENSE_DIM * shape.dim &&
        mc_factorise(factor, shape.dim, 1e-14) == shape.dim)
        return true;
    memset(factor, 0, size * sizeof *factor);
    bool usable = true;
    for (size_t i = 0; i < shape.dim; i++) {
        double sd = factor[diagonal_at(shape, i)] = sqrt(covariance[diagonal_at(shape, i)]);
        usable &= sd > 0 && isfinite(sd);
    }
    return usable;
}

static double squared_distance(const struct fit *fit, const struct mode *mode, const double *point)
{
    MC_SCOPED_ARENA(arena);
    size_t dim = fit->shape.dim;
    double *z = MC_NEW(&arena, double, dim), squares = 0;
    for (size_t i = 0; i < dim; i++)
        z[i] = (point[i] - mode->mean[i]) / (fit->shape.dense ? 1 : mode->factor[i]);
    if (fit->shape.dense)
        mc_forward_substitute(mode->factor, z, dim);
    for (size_t i = 0; i < dim; i++)
        squares += z[i] * z[i];
    return squares;
}

/* The variance of lp less the log density of the mode's normal. */
static double misfit_of(const struct fit *fit, const struct mode *mode)
{
    size_t dim = fit->shape.dim;
    double squares = 0;
    for (size_t member = 0; member < mode->count; member++) {
        const double *row = row_of(fit, mode, member);
        double excess =
            row[dim] - mode->mean[dim] + (squared_distance(fit, mode, row) - (double)dim) / 2;
        squares += excess * excess;
    }
    return squares / (double)mode->count;
}

static void measure(const struct fit *fit, struct mode *mode)
{
    size_t dim = fit->shape.dim, size = mc_pilot_factor_size(fit->shape);
    double *mean = mode->mean = MC_NEW(fit->arena, double, dim + 1);
    double *away = MC_NEW(fit->arena, double, dim), count = (double)mode->count;
    mode->covariance = MC_NEW(fit->arena, double, size);
    mode->factor = MC_NEW(fit->arena, double, size);
    for (size_t member = 0; member < mode->count; member++)
        for (size_t i = 0; i <= dim; i++)
            mean[i] += (row_of(fit, mode, member)[i] - mean[i]) / (double)(member + 1);
    for (size_t member = 0; member < mode->count; member++) {
        double *entry = mode->covariance;
        for (size_t i = 0; i < dim; i++) {
            away[i] = row_of(fit, mode, member)[i] - mean[i];
            for (size_t j = fit->shape.dense ? 0 : i; j <= i; j++)
                *entry++ += away[i] * away[j] / count;
        }
    }
    mode->log_mass =
        factor_of(fit->shape, mode->covariance, mode->count, mode->factor) ? mean[dim] : -INFINITY;
    for (size_t i = 0; i < dim && isfinite(mode->log_mass); i++)
        mode->log_mass += log(mode->factor[diagonal_at(fit->shape, i)]);
}

/* A mode to which some chain came back after leaving it gets its fair share of the draws. */
static void find_revisits(const struct mc_pilot_draws *draws, const size_t *labels,
                          struct mode *modes)
{
    bool seen[MC_MOST_PILOT_MODES];
    for (size_t i = 0; i < draws->count; i++) {
        if (i == 0 || draws->chain[i] != draws->chain[i - 1])
            memset(seen, 0, sizeof seen);
        else if (labels[i] != labels[i - 1])
            modes[labels[i]].revisited |= seen[labels[i]];
        seen[labels[i]] = true;
    }
}

/* Relative to the mode of most mass. Where chains do not mix, their numbers count only as far as
 * the normals leave the masses in doubt. Weights are rounded, so that the last bit of the C
 * library's exp and log plays no part in them. */
static void weigh(const struct fit *fit, struct mode *modes, size_t count)
{
    const struct mode *heaviest = modes;
    for (const struct mode *mode = modes; mode < modes + count; mode++)
        if (mode->log_mass > heaviest->log_mass)
            heaviest = mode;
    double overrated = fmin(misfit_of(fit, heaviest), (double)fit->shape.dim / 2);
    for (struct mode *mode = modes; mode < modes + count; mode++) {
        double log_weight = mode->log_mass - heaviest->log_mass;
        if (!isfinite(log_weight))
            continue;
        mode->weight = (double)mode->count / (double)heaviest->count;
        if (!fit->draws->has_lp || (mode->revisited && heaviest->revisited))
            continue;
        double most = log_weight + log_error_per_misfit * (overrated + misfit_of(fit, mode));
        log_weight = fmin(fmax(log(mode->weight), log_weight), most);
        mode->weight = most > least_log_weight ? (float)exp(log_weight) : 0;
    }
}

/* The sd of a mode along the line to another, as a share of their distance. */
static double reach(const struct fit *fit, const struct mode *from, const struct mode *to)
{
    return 1 / sqrt(squared_distance(fit, from, to->mean));
}

static void absorb(const struct fit *fit, struct mode *into, struct mode *other)
{
    struct mc_keyed *rows = MC_NEW(fit->arena, struct mc_keyed, into->count + other->count);
    for (size_t i = 0; i < into->count + other->count; i++)
        rows[i].index = i < into->count ? into->members[i] : other->members[i - into->count];
    into->count += other->count;
    mc_sort_keyed(rows, into->count);
    into->members = MC_NEW(fit->arena, size_t, into->count);
    for (size_t i = 0; i < into->count; i++)
        into->members[i] = rows[i].index;
    into->weight += other->weight;
    other->weight = 0;
    drop_outliers(fit, into);
    measure(fit, into);
}

/* A chain that lingers leaves a peak of draws where the density has none, so clusters are modes
 * only if their normals lie apart. Returns whether two did not. */
static bool merge_a_pair(const struct fit *fit, struct mode *modes, size_t count)
{
    for (struct mode *a = modes; a < modes + count; a++)
        for (struct mode *b = modes; a->weight > 0 && b < a; b++)
            if (b->weight > 0 && least_separation * (reach(fit, a, b) + reach(fit, b, a)) > 1) {
                absorb(fit, b, a);
                return true;
            }
    return false;
}

/* Steps of the golden ratio spread any few starts over the chains. */
static void pick_draws(const struct fit *fit, const struct mode *mode, size_t first,
                       struct mc_pilot *pilot)
{
    size_t dim = fit->shape.dim;
    double place = 0;
    for (size_t draw = first; draw < fit->shape.draws; draw += fit->shape.modes) {
        place = fmod(place + 0.6180339887498949, 1);
        memcpy(&pilot->draws[draw * dim], row_of(fit, mode, (size_t)(place * (double)mode->count)),
               dim * sizeof(double));
    }
}

static struct mc_pilot *assemble(struct mc_arena *arena, const struct fit *fit,
                                 const struct mode *modes, const struct mc_keyed *order)
{
    struct mc_pilot *pilot = mc_pilot_new(arena, fit->shape);
    size_t dim = fit->shape.dim, size = mc_pilot_factor_size(fit->shape), draws = 0;
    double *within = MC_NEW(fit->arena, double, size), total = 0;
    for (size_t k = 0; k < fit->shape.modes; k++)
        total += modes[order[k].index].weight;
    for (size_t k = 0; k < fit->shape.modes; k++) {
        const struct mode *mode = &modes[order[k].index];
        pilot->mode_weight[k] = mode->weight / total;
        memcpy(&pilot->mode_mean[k * dim], mode->mean, dim * sizeof(double));
        memcpy(&pilot->mode_factor[k * size], mode->factor, size * sizeof(double));
        pick_draws(fit, mode, k, pilot);
        for (size_t i = 0; i < size; i++)
            within[i] += pilot->mode_weight[k] * mode->covariance[i];
        draws += mode->count;
    }
    factor_of(fit->shape, within, draws, pilot->factor);
    return pilot;
}

int mc_pilot_fit(struct mc_arena *arena, const struct mc_pilot_draws *draws,
                 struct mc_pilot **pilot, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    size_t dim = draws->dim, *labels = MC_NEW(&scratch, size_t, draws->count);
    struct fit fit = {&scratch, draws, shape_for(dim, 0)};
    size_t count =
        mc_find_clusters(draws->rows, draws->count, dim + 1, MC_MOST_PILOT_MODES, labels);
    struct mode *modes = MC_NEW(&scratch, struct mode, count);
    for (size_t i = 0; i < draws->count; i++) {
        struct mode *mode = &modes[labels[i]];
        mode->members = mc_grow(&scratch, mode->members, mode->count, sizeof *mode->members);
        mode->members[mode->count++] = i;
    }
    for (struct mode *mode = modes; mode < modes + count; mode++) {
        drop_outliers(&fit, mode);
        measure(&fit, mode);
    }
    find_revisits(draws, labels, modes);
    weigh(&fit, modes, count);
    while (merge_a_pair(&fit, modes, count))
        continue;

    struct mc_keyed *order = MC_NEW(&scratch, struct mc_keyed, count);
    for (size_t k = 0; k < count; k++)
        if (modes[k].weight > 0)
            order[fit.shape.modes++] = (struct mc_keyed){-modes[k].weight, k};
    if (fit.shape.modes == 0)
        return mc_fail(err, MC_BAD_INPUT, "some parameter never varies in its draws");
    mc_sort_keyed(order, fit.shape.modes);
    fit.shape = shape_for(dim, fit.shape.modes);
    *pilot = assemble(arena, &fit, modes, order);
    return MC_OK;
}
