#include "reduce/circular.h"

#include "parallel/ranks.h"
#include "reduce/scan.h"
#include "stats/halves.h"

#include <math.h>

/* Sums are of whole multiples of this, so that their order does not matter. */
static const double unit = 0x1p-26;

/* The sums end with a count of the draws in each sector of the circle. */
enum { SECTORS = 32 };
enum { COUNT, COS, SIN, COS_2, SIN_2, IN_SECTOR, MOMENTS = IN_SECTOR + SECTORS };

struct moments {
    const struct mc_point *point;
    size_t count, *columns;
    int64_t *sums; /* [angle][moment] */
};

static size_t sector_of(double value, double period)
{
    double turns = value / period;
    return (size_t)((turns - floor(turns)) * SECTORS) % SECTORS;
}

static void add_moments(void *context, const struct mc_stretch *stretch)
{
    const struct moments *m = context;
    for (size_t a = 0; a < m->count; a++) {
        double period = m->point->facts[m->columns[a]].circle.period;
        int64_t sums[MOMENTS] = {0};
        for (size_t i = 0; i < stretch->draws.count; i++) {
            double phase = stretch->values[a][i] / period * (2 * M_PI);
            if (!isfinite(phase))
                continue;
            double c = cos(phase), s = sin(phase);
            sums[COUNT]++;
            sums[IN_SECTOR + sector_of(stretch->values[a][i], period)]++;
            sums[COS] += llrint(c / unit);
            sums[SIN] += llrint(s / unit);
            sums[COS_2] += llrint((c * c - s * s) / unit);
            sums[SIN_2] += llrint(2 * s * c / unit);
        }
        for (size_t k = 0; k < MOMENTS; k++)
            __atomic_fetch_add(&m->sums[a * MOMENTS + k], sums[k], __ATOMIC_RELAXED);
    }
}

/* Opposite the mean, unless a second peak lies there: then in the nearest sector that is about as
 * empty as any. */
static double find_cut(const int64_t *draws, struct mc_circle circle)
{
    double least = INFINITY, opposite = circle.centre - circle.period / 2;
    for (size_t k = 0; k < SECTORS; k++)
        least = fmin(least, (double)draws[k]);
    for (int distance = 0; distance <= SECTORS / 2; distance++)
        for (int side = -1; side <= 1; side += 2) {
            double cut = opposite + side * distance * circle.period / SECTORS;
            if ((double)draws[sector_of(cut, circle.period)] <= 1.5 * least)
                return cut;
        }
    return opposite;
}

/* The results are rounded, so that the last bit of the C library's functions plays no part. */
static void place_centre(const int64_t *sums, double lower, struct mc_column_facts *facts)
{
    double period = facts->circle.period, scale = unit / fmax((double)sums[COUNT], 1);
    double c = (double)sums[COS] * scale, s = (double)sums[SIN] * scale;
    double turns = (float)(atan2(s, c) / (2 * M_PI));
    facts->circle.centre = period * (turns - floor(turns - lower / period));
    facts->cut = find_cut(sums + IN_SECTOR, facts->circle);
    double squared_length = c * c + s * s;
    double second =
        ((double)sums[COS_2] * (c * c - s * s) + (double)sums[SIN_2] * 2 * s * c) * scale;
    facts->dispersion = (1 - second / squared_length) / (2 * squared_length);
}

int mc_find_circular_means(struct mc_point *point, size_t threads, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_step *step = point->step;
    const struct mc_variable **variables = mc_variables_by_column(&arena, step->run);
    struct moments m = {point, 0, MC_NEW(&arena, size_t, step->run->columns), NULL};
    for (size_t column = 0; column < step->run->columns; column++)
        if (variables[column]->periodic) {
            struct mc_bounds bounds = variables[column]->bounds;
            point->facts[column].circle.period = bounds.upper - bounds.lower;
            m.columns[m.count++] = column;
        }
    if (!m.count)
        return MC_OK;
    m.sums = MC_NEW(&arena, int64_t, m.count * MOMENTS);
    struct mc_slice own = mc_even_part(step->chains, mc_rank_count(), mc_rank());
    struct mc_scan scan = {step,    MC_POSTERIOR, m.count, m.columns, {own.first, own.count},
                           threads, add_moments,  &m};
    MC_TRY(mc_agree(own.count ? mc_scan_draws(&scan, err) : MC_OK, err));
    mc_merge_sums(m.sums, m.count * MOMENTS);
    for (size_t a = 0; a < m.count; a++)
        place_centre(m.sums + a * MOMENTS, variables[m.columns[a]]->bounds.lower,
                     &point->facts[m.columns[a]]);
    return MC_OK;
}

const struct mc_step *mc_centred_step(struct mc_arena *arena, const struct mc_step *step,
                                      const struct mc_column_facts *facts, bool for_plots)
{
    struct mc_circle *circles = MC_NEW(arena, struct mc_circle, step->run->columns);
    for (size_t column = 0; column < step->run->columns; column++) {
        circles[column] = facts[column].circle;
        if (for_plots)
            circles[column].centre = facts[column].cut + circles[column].period / 2;
    }
    struct mc_step *copy = mc_copy(arena, step, 1, sizeof *step);
    copy->circles = circles;
    copy->dropped = step->dropped ? mc_centred_step(arena, step->dropped, facts, for_plots) : NULL;
    return copy;
}

void mc_centre_step(struct mc_arena *arena, struct mc_point *point)
{
    if (point->step && !point->step->circles && mc_has_angles(point))
        point->step = mc_centred_step(arena, point->step, point->facts, false);
}

void mc_describe_angles(struct mc_point *point)
{
    /* Below this share of a period the two means are one, and the sums too coarse to tell. */
    const double narrow = 1e-3;
    for (size_t column = 0; column < point->shape->columns; column++) {
        const struct mc_column_facts *facts = &point->facts[column];
        struct mc_summary *summary = &point->variables[column];
        double period = facts->circle.period;
        if (!(period > 0))
            continue;
        summary->reasons |= MC_REASON_PERIODIC;
        if (!(summary->sd > narrow * period))
            continue;
        double shift = summary->mean - facts->circle.centre;
        summary->mean = facts->circle.centre;
        summary->sd = sqrt(summary->sd * summary->sd + shift * shift);
        /* Where draws have no mean direction, the error is that of a uniform guess. */
        double error = period / (2 * M_PI) * sqrt(facts->dispersion / summary->ess_mean);
        if (!isnan(summary->ess_mean))
            summary->mcse_mean = fmin(error, period / sqrt(12));
    }
}
