#include "stats/spectrum.h"

#include "parallel/ranks.h"
#include "stats/sums.h"

#include <math.h>
#include <string.h>

enum {
    VALUES_PER_JOB = 2 * MC_TILE,
    FAN = 64, /* the most parts that one pass over a long transform splits it into */
};

struct scratch {
    double re[MC_PADDED_TILE], im[MC_PADDED_TILE], power[MC_PADDED_TILE];
    double twiddle_re[MC_PADDED_TILE], twiddle_im[MC_PADDED_TILE];
    struct mc_cursor values, moments;
};
MC_FITS_SCRATCH(struct scratch);

struct spectrum {
    const struct mc_series *series;
    const struct mc_stats_kernels *kernels;
    struct mc_windows windows;
    size_t tile, tiles;
    const struct mc_spill_array *power, *re, *im;

    size_t window; /* of a transform longer than a tile: the one at hand */
    size_t size;   /* of the nodes that a pass splits or joins */
    bool inverse;
};

/* The first `count` twiddles below node `index` of a level that has `nodes` nodes. */
static void make_twiddles(size_t nodes, size_t index, size_t count, struct mc_complex_array w)
{
    double half_turns = 0.5;
    for (size_t bit = nodes / 2; bit > 0; bit /= 2)
        half_turns = half_turns / 2 + ((index & bit) != 0);
    for (size_t level = 1; level < count; level *= 2) {
        double angle = M_PI * half_turns / (double)(2 * level);
        double *re = w.re + level, *im = w.im + level;
        re[0] = cos(angle);
        im[0] = sin(angle);
        for (size_t known = 1; known < level; known *= 2) {
            double c = cos(M_PI / (double)(2 * known)), s = sin(M_PI / (double)(2 * known));
            for (size_t i = 0; i < known; i++) {
                re[known + i] = re[i] * c - im[i] * s;
                im[known + i] = re[i] * s + im[i] * c;
            }
        }
    }
}

static struct mc_fft in_scratch(const struct spectrum *spectrum, struct scratch *scratch)
{
    return (struct mc_fft){
        {scratch->re, scratch->im}, spectrum->series->work->twiddles, spectrum->tile};
}

/* A transform for the top of the tree below one node, down to `count` parts. */
static struct mc_fft below_node(const struct spectrum *spectrum, size_t nodes, size_t index,
                                size_t count, struct scratch *scratch)
{
    struct mc_fft transform = in_scratch(spectrum, scratch);
    if (nodes > 1) {
        transform.twiddles = (struct mc_complex_array){scratch->twiddle_re, scratch->twiddle_im};
        make_twiddles(nodes, index, count, transform.twiddles);
    }
    return transform;
}

static void start_cursors(const struct spectrum *spectrum, struct scratch *scratch)
{
    mc_cursor_start(&scratch->values, spectrum->series->values);
    mc_cursor_start(&scratch->moments, spectrum->series->moments);
}

static struct mc_moments half_of(const struct spectrum *spectrum, size_t window,
                                 struct scratch *scratch)
{
    return MC_CURSOR_AT(&scratch->moments, struct mc_moments, window / spectrum->windows.count);
}

/* A tile's worth of a window's centred values from `offset` on, with zeros past their end. */
static void load_values(const struct spectrum *spectrum, size_t window, size_t offset, double *into,
                        struct scratch *scratch)
{
    const struct mc_series *series = spectrum->series;
    const struct mc_windows *windows = &spectrum->windows;
    size_t start = windows->first + window % windows->count * windows->step;
    size_t length = mc_smaller(windows->length, series->halves->length - start);
    size_t count = mc_smaller(spectrum->tile, length - mc_smaller(length, offset));
    size_t first = mc_half_start(series->halves, window / windows->count) + start + offset;
    struct mc_centre centre = mc_centre_of(half_of(spectrum, window, scratch));
    for (size_t done = 0; done < count; done += MC_PIECE) {
        size_t some = mc_smaller(MC_PIECE, count - done);
        const double *values = mc_cursor_view(&scratch->values, first + done, some);
        spectrum->kernels->centre(&series->mapping, centre, values, some, into + done);
    }
    memset(into + count, 0, (spectrum->tile - count) * sizeof *into);
}

static void load_tile(const struct spectrum *spectrum, size_t window, size_t tile,
                      struct scratch *scratch)
{
    size_t offset = tile * spectrum->tile;
    load_values(spectrum, window, offset, scratch->re, scratch);
    load_values(spectrum, window, offset + spectrum->windows.points, scratch->im, scratch);
}

/* Windows that fit a tile are shared out whole. */

static const void *sum_windows(const void *context, struct mc_slice windows, void *memory)
{
    const struct spectrum *spectrum = context;
    struct scratch *scratch = memory;
    struct mc_fft transform = in_scratch(spectrum, scratch);
    start_cursors(spectrum, scratch);
    memset(scratch->power, 0, spectrum->tile * sizeof *scratch->power);
    for (size_t window = windows.first; window < windows.first + windows.count; window++) {
        if (half_of(spectrum, window, scratch).squares == 0)
            continue;
        load_tile(spectrum, window, 0, scratch);
        spectrum->kernels->add_power(&transform, scratch->power);
    }
    return scratch->power;
}

/* A longer window goes in spill arrays, and passes over them split it until its parts are tiles. */

static void get_points(const struct spectrum *spectrum, struct mc_slice span, size_t at,
                       struct scratch *scratch)
{
    mc_spill_array_get(spectrum->re, span.first, span.count, scratch->re + at);
    mc_spill_array_get(spectrum->im, span.first, span.count, scratch->im + at);
}

static void put_points(const struct spectrum *spectrum, struct mc_slice span, size_t at,
                       const struct scratch *scratch)
{
    mc_spill_array_put(spectrum->re, span.first, span.count, scratch->re + at);
    mc_spill_array_put(spectrum->im, span.first, span.count, scratch->im + at);
}

static struct mc_slice tile_span(const struct spectrum *spectrum, size_t tile)
{
    return (struct mc_slice){tile * spectrum->tile, spectrum->tile};
}

static void clear_power(void *context, size_t tile, void *scratch)
{
    const struct spectrum *spectrum = context;
    size_t first = tile * spectrum->tile;
    double *power = mc_spill_array_place(spectrum->power, first, scratch);
    mc_spill_array_put(spectrum->power, first, spectrum->tile,
                       memset(power, 0, spectrum->tile * sizeof *power));
}

static void store_tile(void *context, size_t tile, void *scratch)
{
    const struct spectrum *spectrum = context;
    start_cursors(spectrum, scratch);
    load_tile(spectrum, spectrum->window, tile, scratch);
    put_points(spectrum, tile_span(spectrum, tile), 0, scratch);
}

/* Takes the same columns from each part of a node, a tile of them in all. */
static void transform_columns(void *context, size_t job, void *scratch)
{
    const struct spectrum *spectrum = context;
    size_t size = spectrum->size, jobs_per_node = size / MC_TILE, node = job / jobs_per_node;
    size_t parts = mc_smaller(FAN, jobs_per_node), columns = MC_TILE / parts;
    size_t first = node * size + job % jobs_per_node * columns, stride = size / parts;
    struct mc_fft transform =
        below_node(spectrum, spectrum->windows.points / size, node, parts, scratch);
    for (size_t i = 0; i < parts; i++)
        get_points(spectrum, (struct mc_slice){first + i * stride, columns}, i * columns, scratch);
    (spectrum->inverse ? spectrum->kernels->join : spectrum->kernels->split)(&transform, columns);
    for (size_t i = 0; i < parts; i++)
        put_points(spectrum, (struct mc_slice){first + i * stride, columns}, i * columns, scratch);
}

static void pass_over_columns(struct spectrum *spectrum, size_t size)
{
    if (size <= MC_TILE)
        return;
    if (spectrum->inverse)
        pass_over_columns(spectrum, size / FAN);
    spectrum->size = size;
    mc_each_job(spectrum->series->work, spectrum->tiles, transform_columns, spectrum);
    if (!spectrum->inverse)
        pass_over_columns(spectrum, size / FAN);
}

/* Between a tile's points and its power, in either direction. */
static void transform_tile(void *context, size_t tile, void *memory)
{
    const struct spectrum *spectrum = context;
    struct scratch *scratch = memory;
    struct mc_slice span = tile_span(spectrum, tile);
    struct mc_fft transform = below_node(spectrum, spectrum->tiles, tile, span.count, scratch);
    double *power = mc_spill_array_view(spectrum->power, span.first, span.count, scratch->power);
    if (spectrum->inverse) {
        spectrum->kernels->invert_power(&transform, power);
        put_points(spectrum, span, 0, scratch);
    } else {
        get_points(spectrum, span, 0, scratch);
        spectrum->kernels->add_power(&transform, power);
        mc_spill_array_put(spectrum->power, span.first, span.count, power);
    }
}

static void add_long_windows(struct spectrum *spectrum)
{
    struct mc_workspace *work = spectrum->series->work;
    size_t windows = spectrum->series->halves->count * spectrum->windows.count;
    for (spectrum->window = 0; spectrum->window < windows; spectrum->window++) {
        start_cursors(spectrum, mc_scratch_of(work, 0));
        if (half_of(spectrum, spectrum->window, mc_scratch_of(work, 0)).squares == 0)
            continue;
        mc_each_job(work, spectrum->tiles, store_tile, spectrum);
        pass_over_columns(spectrum, spectrum->windows.points);
        mc_each_job(work, spectrum->tiles, transform_tile, spectrum);
    }
}

static void broadcast_power(const struct spectrum *spectrum, size_t root)
{
    struct mc_workspace *work = spectrum->series->work;
    for (size_t tile = 0; tile < spectrum->tiles && mc_with_other_ranks(work); tile++) {
        struct mc_slice span = tile_span(spectrum, tile);
        double *power =
            mc_spill_array_view(spectrum->power, span.first, span.count, mc_scratch_of(work, 0));
        mc_broadcast(power, span.count * sizeof *power, root);
        mc_spill_array_put(spectrum->power, span.first, span.count, power);
    }
}

static void sum_power(struct spectrum *spectrum)
{
    struct mc_workspace *work = spectrum->series->work;
    if (spectrum->tiles == 1) {
        struct mc_sum sum = {.items = 2 * spectrum->windows.count,
                             .values = VALUES_PER_JOB,
                             .size = spectrum->tile * sizeof(double),
                             .term = sum_windows,
                             .context = spectrum};
        mc_spill_array_put(spectrum->power, 0, spectrum->tile,
                           mc_sum_over_chains(work, spectrum->series->halves, &sum));
        return;
    }
    /* These spectra are too long to keep one for each term, so ranks add to one in turn. */
    mc_each_job(work, spectrum->tiles, clear_power, spectrum);
    for (size_t rank = 0; rank < work->ranks; rank++) {
        if (rank == work->rank)
            add_long_windows(spectrum);
        broadcast_power(spectrum, rank);
    }
}

static void deliver(const struct spectrum *spectrum, bool subtract,
                    const struct mc_spill_array *sums)
{
    struct scratch *scratch = mc_scratch_of(sums->work, 0);
    double scale = 1 / (double)spectrum->windows.points;
    for (size_t part = 0; part * MC_TILE < sums->count; part++) {
        struct mc_slice lags = mc_part(sums->count, MC_TILE, part);
        const double *found =
            mc_spill_array_view(spectrum->re, lags.first, lags.count, scratch->re);
        double *into = mc_spill_array_view(sums, lags.first, lags.count, scratch->im);
        for (size_t i = 0; i < lags.count; i++)
            into[i] = subtract ? into[i] - found[i] * scale : found[i] * scale;
        mc_spill_array_put(sums, lags.first, lags.count, into);
    }
}

size_t mc_lagged_products_bytes(const struct mc_halves *halves, size_t points)
{
    return mc_plus(
        mc_times(3, mc_stack_bytes(points, sizeof(double))),
        mc_sum_bytes(halves, VALUES_PER_JOB, mc_smaller(points, MC_TILE) * sizeof(double)));
}

void mc_lagged_products(const struct mc_series *series, struct mc_windows windows, bool subtract,
                        const struct mc_spill_array *sums)
{
    struct mc_workspace *work = series->work;
    size_t tile = mc_smaller(windows.points, MC_TILE);
    if (tile > work->twiddle_count) {
        make_twiddles(1, 0, tile, work->twiddles);
        work->twiddle_count = tile;
    }
    MC_SCOPED_SPILL_ARRAY(power, work, windows.points, sizeof(double));
    MC_SCOPED_SPILL_ARRAY(re, work, windows.points, sizeof(double));
    MC_SCOPED_SPILL_ARRAY(im, work, windows.points, sizeof(double));
    struct spectrum spectrum = {.series = series,
                                .kernels = work->kernels,
                                .windows = windows,
                                .tile = tile,
                                .tiles = windows.points / tile,
                                .power = &power,
                                .re = &re,
                                .im = &im};
    sum_power(&spectrum);
    spectrum.inverse = true;
    mc_each_job(work, spectrum.tiles, transform_tile, &spectrum);
    pass_over_columns(&spectrum, windows.points);
    deliver(&spectrum, subtract, sums);
}
