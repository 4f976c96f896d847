#include "reduce/float_limits.h"

#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/scan.h"

#include <float.h>
#include <math.h>

/* A pole or an improper tail is a power law, and so fills a logarithmic scale about evenly. The
 * mass in the last tenth of that scale before a wall then stands for the mass beyond it. Before a
 * bound other than 0, the last tenth of 53 bits is about 40 units of rounding. */
#define LAST_TENTH 0.9
#define ROUNDING (40 * DBL_EPSILON)

/* Mass may be lost up to two Monte Carlo errors of a 5% tail. */
static double tolerated_share(double ess)
{
    return 2 * sqrt(0.05 * 0.95 / ess);
}

void mc_extreme_probabilities(size_t draws, double probabilities[MC_EXTREMES])
{
    double share = tolerated_share((double)draws);
    probabilities[0] = 0;
    probabilities[1] = share;
    probabilities[2] = 1 - share;
    probabilities[3] = 1;
}

/* Where doubles end, or where their squares do: a model that forms a variance stops there. */
static bool is_at_end_of_range(double value)
{
    double digits = fabs(log10(fabs(value)));
    return isfinite(digits) && (digits > 290 || (digits > 145 && digits < 165));
}

/* Draws from `from` to `to`, in either order. */
struct band {
    double from, to;
    int64_t count;
};

static bool in_band(const struct band *band, double value)
{
    return value >= fmin(band->from, band->to) && value <= fmax(band->from, band->to);
}

static void count_in_band(void *context, const struct mc_stretch *stretch)
{
    struct band *band = context;
    for (size_t i = 0; i < stretch->draws.count; i++)
        band->count += in_band(band, stretch->values[0][i]);
}

static void count_near_ties(void *context, const struct mc_stretch *stretch)
{
    const double *below = stretch->values[0], *above = stretch->values[1];
    for (size_t i = 0; i < stretch->draws.count; i++)
        *(int64_t *)context += above[i] - below[i] <= ROUNDING * fabs(below[i]);
}

/* Visits the column's draws, after those of the column before it if `count` is 2. */
static int visit_draws(const struct mc_column_draws *draws, size_t count,
                       void (*visit)(void *context, const struct mc_stretch *stretch),
                       void *context, struct mc_error *err)
{
    size_t length = draws->chains.count * draws->step->draws;
    if (draws->values && draws->held_before + 1 >= count) {
        const double *values[] = {draws->values - (count - 1) * length, draws->values};
        visit(context, &(struct mc_stretch){.draws = {0, length}, .values = values});
        return MC_OK;
    }
    struct mc_scan scan = {.step = draws->step,
                           .section = MC_POSTERIOR,
                           .column_count = count,
                           .columns = (size_t[]){draws->column + 1 - count, draws->column},
                           .chains = draws->chains,
                           .threads = 1,
                           .visit = visit,
                           .context = context};
    return mc_scan_draws(&scan, err);
}

/* With the counts of the other ranks. */
static bool is_too_many(int64_t count, const struct mc_step *step, const struct mc_summary *summary)
{
    mc_merge_sums(&count, 1);
    double draws = (double)step->chains * (double)step->draws;
    return (double)count > draws * tolerated_share(fmin(summary->ess_bulk, draws));
}

/* `inward` is 1 for the least draw and -1 for the largest; `inner` is the quantile next to it. */
static int test_extreme(const struct mc_column_draws *draws, double extreme, double inner,
                        double inward, struct mc_summary *summary, struct mc_error *err)
{
    struct band band = {extreme, copysign(pow(fabs(extreme), LAST_TENTH), extreme), 0};
    if (!is_at_end_of_range(extreme) || (band.to - extreme) * inward < 0) {
        band.to = extreme + inward * ROUNDING * fabs(extreme);
        /* What other tools store need not be continuous. */
        if (draws->step->run->foreign || !in_band(&band, inner))
            return MC_OK;
        /* Repeats of the extreme itself show only that a chain stood still. */
        band.from = nextafter(extreme, band.to);
    }
    if (band.from == band.to)
        return MC_OK;
    MC_TRY(visit_draws(draws, 1, count_in_band, &band, err));
    if (is_too_many(band.count, draws->step, summary))
        summary->reasons |= inward > 0 ? MC_REASON_LOWER_LIMIT : MC_REASON_UPPER_LIMIT;
    return MC_OK;
}

/* A transform that subtracts large numbers leaves multiples of their rounding unit. Whole numbers
 * are taken as meant. */
static bool is_quantised(double least, double most, double error)
{
    double unit = ldexp(1, ilogb(error) + 1);
    return unit < 1 && fmod(least, unit) == 0 && fmod(most, unit) == 0 &&
           (least != round(least) || most != round(most));
}

int mc_test_float_limits(const struct mc_column_draws *draws, const double extremes[MC_EXTREMES],
                         struct mc_summary *summary, struct mc_error *err)
{
    double least = extremes[0], most = extremes[MC_EXTREMES - 1];
    if (!(least < most && isfinite(least) && isfinite(most)))
        return MC_OK;
    MC_TRY(test_extreme(draws, least, extremes[1], 1, summary, err));
    MC_TRY(test_extreme(draws, most, extremes[2], -1, summary, err));
    /* Draws against a bound are coarse too, but for another cause. */
    bool limited = summary->reasons & (MC_REASON_LOWER_LIMIT | MC_REASON_UPPER_LIMIT);
    if (!limited && !draws->step->run->foreign && isnormal(summary->mcse_mean) &&
        is_quantised(least, most, summary->mcse_mean))
        summary->reasons |= MC_REASON_QUANTISED;
    return MC_OK;
}

int mc_test_ordered_gap(const struct mc_column_draws *draws, struct mc_summary *summary,
                        struct mc_error *err)
{
    int64_t count = 0;
    MC_TRY(visit_draws(draws, 2, count_near_ties, &count, err));
    if (is_too_many(count, draws->step, summary))
        summary->reasons |= MC_REASON_LOWER_LIMIT;
    return MC_OK;
}
