#include "stats/series.h"

#include "parallel/ranks.h"
#include "stats/sums.h"

#include <math.h>

/* Chan, Golub and LeVeque (1983). */
struct mc_moments mc_moments_join(struct mc_moments a, struct mc_moments b)
{
    if (a.count == 0 || b.count == 0)
        return a.count == 0 ? b : a;
    double count = a.count + b.count, gap = mc_centre_distance(mc_centre_of(a), mc_centre_of(b));
    return (struct mc_moments){
        .count = count,
        .anchor = a.anchor,
        .sum = a.sum + (b.sum + b.count * (b.anchor - a.anchor)),
        .squares = a.squares + (b.squares + gap * gap * (a.count * b.count / count)),
    };
}

/* Sums over halves: of their squares, and of powers of their means' distances from a centre. */
struct spread {
    double squares, first, second, fourth;
};

struct scratch {
    struct mc_cursor cursor;
    struct mc_moments moments[MC_JOB_PIECES];
    struct spread spread;
};
MC_FITS_SCRATCH(struct scratch);

static void measure_pieces(void *context, size_t job, void *memory)
{
    const struct mc_series *series = context;
    struct scratch *scratch = memory;
    struct mc_slice pieces = mc_pieces_of_job(series->halves, job);
    mc_cursor_start(&scratch->cursor, series->values);
    for (size_t i = 0; i < pieces.count; i++) {
        struct mc_slice piece = mc_piece_span(series->halves, pieces.first + i);
        const double *values = mc_cursor_view(&scratch->cursor, piece.first, piece.count);
        scratch->moments[i] = series->work->kernels->moments(&series->mapping, values, piece.count);
    }
    mc_spill_array_put(series->moments, pieces.first, pieces.count, scratch->moments);
}

void mc_series_measure(struct mc_series *series)
{
    mc_each_job(series->work, series->halves->jobs, measure_pieces, series);
    mc_series_pool(series);
}

static void join_pieces(const struct mc_series *series, struct mc_cursor *cursor)
{
    const struct mc_halves *halves = series->halves;
    mc_cursor_start(cursor, series->moments);
    for (size_t half = 0, piece = 0; half < halves->count; half++) {
        struct mc_moments sum = {0};
        for (size_t i = 0; i < halves->pieces_each; i++)
            sum = mc_moments_join(sum, MC_CURSOR_AT(cursor, struct mc_moments, piece++));
        mc_spill_array_put(series->moments, half, 1, &sum);
    }
}

struct pooling {
    const struct mc_series *series;
    struct mc_centre centre;
};

static const void *sum_halves(const void *context, struct mc_slice halves, void *memory)
{
    const struct pooling *pooling = context;
    struct scratch *scratch = memory;
    struct spread sum = {0};
    mc_cursor_start(&scratch->cursor, pooling->series->moments);
    for (size_t half = halves.first; half < halves.first + halves.count; half++) {
        struct mc_moments moments = MC_CURSOR_AT(&scratch->cursor, struct mc_moments, half);
        double gap = mc_centre_distance(pooling->centre, mc_centre_of(moments));
        sum.squares += moments.squares;
        sum.first += gap;
        sum.second += gap * gap;
        sum.fourth += (gap * gap) * (gap * gap);
    }
    scratch->spread = sum;
    return &scratch->spread;
}

static struct spread spread_about(const struct mc_series *series, struct mc_centre centre)
{
    struct mc_sum sum = {.items = 2,
                         .size = sizeof(struct spread),
                         .term = sum_halves,
                         .context = &(struct pooling){series, centre}};
    return *(const struct spread *)mc_sum_over_chains(series->work, series->halves, &sum);
}

void mc_series_pool(struct mc_series *series)
{
    const struct mc_halves *halves = series->halves;
    series->within = series->between = series->kurtosis = NAN;
    if (halves->length < 2)
        return;
    struct mc_cursor *cursor = mc_scratch_of(series->work, 0);
    if (halves->pieces_each > 1)
        join_pieces(series, cursor);

    mc_cursor_start(cursor, series->moments);
    struct mc_centre mean = mc_centre_of(MC_CURSOR_AT(cursor, struct mc_moments, 0));
    if (mc_with_other_ranks(series->work))
        mc_broadcast(&mean, sizeof mean, 0);
    double count = (double)halves->all_count;
    mean.offset += spread_about(series, mean).first / count;
    struct spread sum = spread_about(series, mean);
    series->within = sum.squares / (count * (double)(halves->length - 1));
    series->between = sum.second / (count - 1);
    series->kurtosis = count * sum.fourth / (sum.second * sum.second);
}

bool mc_series_varies(const struct mc_series *series)
{
    double spread = series->within + series->between;
    return isfinite(spread) && spread > 0;
}

double mc_scale_reduction(double within, double between, size_t length)
{
    return sqrt((double)(length - 1) / (double)length + between / within);
}

void mc_chain_walk_start(struct mc_chain_walk *walk, const struct mc_series *series)
{
    walk->series = series;
    mc_cursor_start(&walk->values, series->values);
    mc_cursor_start(&walk->moments, series->moments);
}

struct mc_moments mc_chain_moments(struct mc_chain_walk *walk, size_t chain)
{
    const struct mc_series *series = walk->series;
    struct mc_moments sum = {0};
    if (series->halves->count) {
        const struct mc_moments *halves = mc_cursor_view(&walk->moments, 2 * chain, 2);
        sum = mc_moments_join(halves[0], halves[1]);
    }
    if (mc_middle_count(series->halves)) {
        const double *middle = mc_cursor_view(&walk->values, mc_middle(series->halves, chain), 1);
        sum = mc_moments_join(sum, series->work->kernels->moments(&series->mapping, middle, 1));
    }
    return sum;
}
