#include "stats/series.h"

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

struct scratch {
    struct mc_cursor cursor;
    struct mc_moments moments[MC_JOB_PIECES];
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
    double count = (double)halves->count, squares = 0, shift = 0;
    for (size_t half = 0; half < halves->count; half++) {
        struct mc_moments moments = MC_CURSOR_AT(cursor, struct mc_moments, half);
        squares += moments.squares;
        shift += mc_centre_distance(mean, mc_centre_of(moments));
    }
    mean.offset += shift / count;

    double second = 0, fourth = 0;
    for (size_t half = 0; half < halves->count; half++) {
        double gap =
            mc_centre_distance(mean, mc_centre_of(MC_CURSOR_AT(cursor, struct mc_moments, half)));
        second += gap * gap;
        fourth += (gap * gap) * (gap * gap);
    }
    series->within = squares / (count * (double)(halves->length - 1));
    series->between = second / (count - 1);
    series->kurtosis = count * fourth / (second * second);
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
