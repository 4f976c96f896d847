#include "stats/ess.h"

#include "stats/near_lags.h"
#include "stats/spectrum.h"

#include <math.h>

/* Direct sums cost by the lag and can be continued, so they take few lags at a time. A transform
 * gives more lags at little cost but must begin again, so it takes more than are likely to be read.
 */
enum { FAR_LAGS_PER_TAU = 8, LAG_GROWTH = 8 };

static size_t points_for(size_t count)
{
    size_t points = MC_LEAST_POINTS;
    while (points < count && points <= SIZE_MAX / 2)
        points *= 2;
    return points;
}

size_t mc_ess_bytes(const struct mc_halves *halves)
{
    return mc_plus(mc_stack_bytes(halves->length, sizeof(double)),
                   mc_larger(mc_near_products_bytes(halves),
                             mc_lagged_products_bytes(halves, points_for(halves->length))));
}

/* Short transforms are the fastest, so a half may be covered by windows that overlap by the number
 * of lags. Products within an overlap are then counted twice, and taken off again. */
struct plan {
    size_t lags;
    struct mc_windows windows, overlaps; /* none if the lags are few */
};

static struct plan plan_with(size_t length, size_t lags, size_t points)
{
    if (length + lags <= 2 * points)
        return (struct plan){.lags = mc_smaller(length, 2 * points - length),
                             .windows = {1, 0, 0, length, points}};
    size_t step = 2 * (points - lags), count = mc_divide_up(length - lags, step);
    return (struct plan){lags,
                         {count, 0, step, step + lags, points},
                         {count - 1, step, step, lags, points_for(lags)}};
}

static double cost_of(struct mc_windows windows, size_t halves)
{
    if (windows.count == 0)
        return 0;
    double levels = __builtin_ctzll(windows.points), passes = windows.points > MC_TILE ? 20 : 4;
    return (double)((windows.count * halves + 2) * windows.points) * (levels + passes);
}

/* The cheapest way to at least this many lags. */
static struct plan choose_plan(const struct mc_halves *halves, size_t lags)
{
    lags = lags <= MC_MOST_NEAR_LAGS ? mc_divide_up(lags, MC_LAG_GROUP) * MC_LAG_GROUP
                                     : points_for(lags);
    lags = mc_smaller(lags, halves->length);
    if (lags <= MC_MOST_NEAR_LAGS)
        return (struct plan){.lags = lags};
    size_t whole = points_for(mc_divide_up(halves->length + lags, 2));
    struct plan best = plan_with(halves->length, lags, whole);
    double least = cost_of(best.windows, halves->all_count);
    for (size_t points = points_for(2 * lags); points < whole; points *= 2) {
        struct plan plan = plan_with(halves->length, lags, points);
        double cost =
            cost_of(plan.windows, halves->all_count) + cost_of(plan.overlaps, halves->all_count);
        if (cost < least) {
            best = plan;
            least = cost;
        }
    }
    return best;
}

/* The variance of the target, as Gelman and Rubin estimate it. */
static double pooled_variance(const struct mc_series *series)
{
    double length = (double)series->halves->length;
    return series->within * (length - 1) / length + series->between;
}

struct correlations {
    struct mc_spill_array products;
    struct mc_cursor *cursor;
    double base, scale;
};

/* Those below lag `first` may be left out. */
static struct correlations correlate(const struct mc_series *series, size_t first, size_t lags)
{
    const struct mc_halves *halves = series->halves;
    struct plan plan = choose_plan(halves, lags);
    double variance = pooled_variance(series);
    struct correlations found = {
        .products = mc_spill_array_open(series->work, plan.lags, sizeof(double)),
        .cursor = mc_scratch_of(series->work, 0),
        .base = 1 - series->within / variance,
        .scale = 1 / (variance * (double)(halves->all_count * halves->length)),
    };
    if (plan.windows.count)
        mc_lagged_products(series, plan.windows, false, &found.products);
    else
        mc_near_products(series, first, &found.products);
    if (plan.overlaps.count)
        mc_lagged_products(series, plan.overlaps, true, &found.products);
    return found;
}

static double rho(const struct correlations *found, size_t lag)
{
    return lag ? found->base + found->scale * MC_CURSOR_AT(found->cursor, double, lag) : 1;
}

struct geyer {
    double tau, acf1;
    double least; /* of the pairs */
    size_t pairs; /* that entered the sum */
    bool ended;
};

/* Carries the sum on, to at least this many lags unless it ends. */
static void add_pairs(const struct mc_series *series, size_t lags, struct geyer *sum)
{
    struct correlations found = correlate(series, 2 * sum->pairs, lags);
    mc_cursor_start(found.cursor, &found.products);
    if (sum->pairs == 0)
        sum->acf1 = rho(&found, 1);
    size_t most_pairs = (series->halves->length - 4) / 2;
    for (; 2 * sum->pairs + 1 < found.products.count; sum->pairs++) {
        double even = rho(&found, 2 * sum->pairs), pair = even + rho(&found, 2 * sum->pairs + 1);
        if (!(pair > 0) || sum->pairs == most_pairs) {
            sum->tau += even > 0 || pair >= 0 ? even : 0;
            sum->ended = true;
            break;
        }
        sum->least = pair < sum->least ? pair : sum->least;
        sum->tau += 2 * sum->least;
    }
    mc_spill_array_close(&found.products);
}

/* Madras and Sokal (1988) give a sum over w lags the relative variance 2 w / draws. Two things
 * lower that for slow chains. Errors in the sum and in the variance cancel as the correlations near
 * 1. And the part of the variance that lies between chains is only as uncertain as the kurtosis of
 * their means says, which for two modes is much less than for normal means. */
static double relative_error(const struct mc_series *series, struct geyer sum)
{
    double halves = (double)series->halves->all_count, length = (double)series->halves->length;
    double window = 4 * (double)sum.pairs + 1;
    double variance = 2 * window / (length * halves);
    if (halves > 2 && series->between > 0) {
        double normal_kurtosis = 3 * (halves - 1) / (halves + 1);
        double shape = (series->kurtosis - 1) / (normal_kurtosis - 1);
        variance *= 1 + (shape - 1) * series->between / pooled_variance(series);
    }
    return sqrt(fmax(variance, 0)) * fabs(1 - sum.tau / window);
}

/* The scatter of the halves' means gives a rough tau. Correlations that fall geometrically reach
 * the noise of N draws after about tau log(N) / 4 lags. */
static size_t likely_lags(const struct mc_series *series, size_t related_lags)
{
    double tau = (double)series->halves->length * series->between / pooled_variance(series);
    double bits = 64 - __builtin_clzll(series->halves->all_count * series->halves->length);
    size_t near = 2 + (size_t)(fmax(tau - 0.5, 0) * bits / 6);
    if (near <= MC_MOST_NEAR_LAGS / 2 && related_lags <= MC_MOST_NEAR_LAGS * 3 / 4)
        return near;
    size_t far = mc_larger((size_t)(FAR_LAGS_PER_TAU * tau), related_lags + related_lags / 4);
    return mc_larger(far, MC_MOST_NEAR_LAGS + 1);
}

static bool has_ess(const struct mc_series *series)
{
    return series->halves->length >= MC_ESS_LEAST_LENGTH && mc_series_varies(series);
}

struct mc_ess mc_ess_of(const struct mc_series *series, size_t related_lags)
{
    if (!has_ess(series))
        return (struct mc_ess){NAN, NAN, NAN, false, 0};
    const struct mc_halves *halves = series->halves;
    struct geyer sum = {.tau = -1, .least = INFINITY};
    add_pairs(series, likely_lags(series, related_lags), &sum);
    while (!sum.ended) {
        size_t lags = 2 * sum.pairs;
        add_pairs(series, lags < MC_MOST_NEAR_LAGS ? lags + 2 : LAG_GROWTH * lags, &sum);
    }

    double draws = (double)(halves->all_count * halves->length), least_tau = 1 / log10(draws);
    double size = draws / fmax(sum.tau, least_tau);
    return (struct mc_ess){size, size * relative_error(series, sum), sum.acf1, sum.tau < least_tau,
                           2 * sum.pairs + 2};
}

void mc_autocorrelation(const struct mc_series *series, size_t lags, double *into)
{
    if (lags == 0 || !has_ess(series))
        return;
    struct correlations found = correlate(series, 0, lags);
    mc_cursor_start(found.cursor, &found.products);
    for (size_t lag = 0; lag < mc_smaller(lags, found.products.count); lag++)
        into[lag] = rho(&found, lag);
    mc_spill_array_close(&found.products);
}
