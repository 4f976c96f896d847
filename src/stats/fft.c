/* Power spectra and their inverse. An autocovariance needs no spectrum in order, and leaving the
 * order out makes this several times faster than an unmeasured plan of a general library.
 * Every point meets the same butterflies at any width; only their grouping differs. */
#include "stats/lane_kernels.h"

enum {
    PAIR = 2 * MC_LANES, /* points in two vectors */
    ABREAST = 4,         /* nodes that are finished together */
    CACHED = 1024,       /* points that stay in the first cache */
};

struct lanes {
    mc_real re, im;
};

MC_INLINE struct lanes load(struct mc_complex_array array, size_t at)
{
    return (struct lanes){mc_load_lanes(array.re + at), mc_load_lanes(array.im + at)};
}

MC_INLINE void store(struct mc_complex_array array, size_t at, struct lanes z)
{
    mc_store_lanes(array.re + at, z.re);
    mc_store_lanes(array.im + at, z.im);
}

MC_INLINE struct lanes splat(struct mc_complex_array array, size_t at)
{
    return (struct lanes){mc_splat(array.re[at]), mc_splat(array.im[at])};
}

MC_INLINE void butterfly(struct lanes *a, struct lanes *b, struct lanes w, bool inverse)
{
    if (inverse) {
        struct lanes d = {a->re - b->re, a->im - b->im};
        *a = (struct lanes){a->re + b->re, a->im + b->im};
        *b = (struct lanes){mc_fma(d.re, w.re, d.im * w.im), mc_fma(-d.re, w.im, d.im * w.re)};
    } else {
        struct lanes t = {mc_fma(-b->im, w.im, b->re * w.re), mc_fma(b->im, w.re, b->re * w.im)};
        *b = (struct lanes){a->re - t.re, a->im - t.im};
        *a = (struct lanes){a->re + t.re, a->im + t.im};
    }
}

/* One level for the nodes of `size` points that cover [first, end). */
MC_INLINE void one_level(struct mc_fft t, size_t first, size_t end, size_t size, bool inverse)
{
    size_t half = size / 2;
    for (size_t node = (t.points + first) / size; first < end; first += size, node++) {
        struct lanes w = splat(t.twiddles, node);
        for (size_t i = first; i < first + half; i += MC_LANES) {
            struct lanes a = load(t.data, i), b = load(t.data, i + half);
            butterfly(&a, &b, w, inverse);
            store(t.data, i, a);
            store(t.data, i + half, b);
        }
    }
}

/* The same for those nodes and their children, in one pass over memory. */
MC_INLINE void two_levels(struct mc_fft t, size_t first, size_t end, size_t size, bool inverse)
{
    size_t quarter = size / 4;
    for (size_t node = (t.points + first) / size; first < end; first += size, node++) {
        struct lanes w = splat(t.twiddles, node);
        struct lanes left = splat(t.twiddles, 2 * node), right = splat(t.twiddles, 2 * node + 1);
        for (size_t i = first; i < first + quarter; i += MC_LANES) {
            struct lanes z[4];
            for (size_t k = 0; k < 4; k++)
                z[k] = load(t.data, i + k * quarter);
            if (!inverse) {
                butterfly(&z[0], &z[2], w, false);
                butterfly(&z[1], &z[3], w, false);
            }
            butterfly(&z[0], &z[1], left, inverse);
            butterfly(&z[2], &z[3], right, inverse);
            if (inverse) {
                butterfly(&z[0], &z[2], w, true);
                butterfly(&z[1], &z[3], w, true);
            }
            for (size_t k = 0; k < 4; k++)
                store(t.data, i + k * quarter, z[k]);
        }
    }
}

#if MC_LANES == 8
#define EACH_LANE(F, d) F(0, d), F(1, d), F(2, d), F(3, d), F(4, d), F(5, d), F(6, d), F(7, d)
#elif MC_LANES == 4
#define EACH_LANE(F, d) F(0, d), F(1, d), F(2, d), F(3, d)
#else
#define EACH_LANE(F, d) F(0, d), F(1, d)
#endif
#define LOWER(lane, d) ((lane) & (d) ? MC_LANES + (lane) - (d) : (lane))
#define UPPER(lane, d) ((lane) & (d) ? MC_LANES + (lane) : ((lane) + (d)) % MC_LANES)
#define SPREAD(lane, d) ((lane) / (d))
#define SHUFFLE_BY(a, b, F, d) __builtin_shufflevector(a, b, EACH_LANE(F, d))
#define SHUFFLE(a, b, F, d)                                                                        \
    ((d) == 1 ? SHUFFLE_BY(a, b, F, 1) : (d) == 2 ? SHUFFLE_BY(a, b, F, 2) : SHUFFLE_BY(a, b, F, 4))

/* Moves points that are `d` lanes apart into the same lane of a and b, or back. */
MC_INLINE void exchange(struct lanes *a, struct lanes *b, size_t d)
{
    struct lanes lower = {SHUFFLE(a->re, b->re, LOWER, d), SHUFFLE(a->im, b->im, LOWER, d)};
    *b = (struct lanes){SHUFFLE(a->re, b->re, UPPER, d), SHUFFLE(a->im, b->im, UPPER, d)};
    *a = lower;
}

/* A level below a node of two vectors, whose butterflies span `d` points. */
MC_INLINE void level_in_lanes(struct mc_fft t, size_t node, struct lanes *a, struct lanes *b,
                              size_t d, bool inverse)
{
    struct lanes w = load(t.twiddles, node * (MC_LANES / d));
    w = (struct lanes){SHUFFLE(w.re, w.re, SPREAD, d), SHUFFLE(w.im, w.im, SPREAD, d)};
    if (!inverse)
        exchange(a, b, d);
    butterfly(a, b, w, inverse);
    if (inverse)
        exchange(a, b, d);
}

MC_INLINE void add_squared(double *power, struct lanes z)
{
    mc_store_lanes(power, mc_fma(z.re, z.re, mc_fma(z.im, z.im, mc_load_lanes(power))));
}

/* The last levels of `count` nodes of two vectors, side by side, since each is one long chain. */
MC_INLINE void finish_nodes(struct mc_fft t, size_t first, size_t count, double *power)
{
    size_t node = (t.points + first) / PAIR;
    struct lanes z[ABREAST][2];
    for (size_t k = 0; k < count; k++) {
        z[k][0] = load(t.data, first + k * PAIR);
        z[k][1] = load(t.data, first + k * PAIR + MC_LANES);
        butterfly(&z[k][0], &z[k][1], splat(t.twiddles, node + k), false);
    }
#pragma GCC unroll 4
    for (size_t d = MC_LANES / 2; d > 0; d /= 2)
#pragma GCC unroll 4
        for (size_t k = 0; k < count; k++)
            level_in_lanes(t, node + k, &z[k][0], &z[k][1], d, false);
    for (size_t k = 0; k < 2 * count; k++)
        add_squared(power + first + k * MC_LANES, z[k / 2][k % 2]);
}

static void finish_power(struct mc_fft t, size_t first, size_t end, double *power)
{
    for (; first + ABREAST * PAIR <= end; first += ABREAST * PAIR)
        finish_nodes(t, first, ABREAST, power);
    for (; first < end; first += PAIR)
        finish_nodes(t, first, 1, power);
}

/* Depth first, so that each part is finished while it is in the cache. */
static void descend(struct mc_fft t, size_t first, size_t size, size_t stop, double *power)
{
    size_t end = first + size;
    for (; size >= 4 * stop; size /= 4) {
        two_levels(t, first, end, size, false);
        if (size > CACHED) {
            for (; first < end; first += size / 4)
                descend(t, first, size / 4, stop, power);
            return;
        }
    }
    if (size > stop)
        one_level(t, first, end, size, false);
    if (power)
        finish_power(t, first, end, power);
}

void mc_fft_split(const struct mc_fft *transform, size_t stop)
{
    descend(*transform, 0, transform->points, stop, NULL);
}

void mc_fft_add_power(const struct mc_fft *transform, double *power)
{
    descend(*transform, 0, transform->points, PAIR, power);
}

void mc_fft_join(const struct mc_fft *transform, size_t stop)
{
    size_t points = transform->points;
    for (; 4 * stop <= points; stop *= 4)
        two_levels(*transform, 0, points, 4 * stop, true);
    if (stop < points)
        one_level(*transform, 0, points, points, true);
}

void mc_fft_invert_power(const struct mc_fft *transform, const double *power)
{
    struct mc_fft t = *transform;
    for (size_t i = 0, node = t.points / PAIR; i < t.points; i += PAIR, node++) {
        struct lanes a = {.re = mc_load_lanes(power + i)};
        struct lanes b = {.re = mc_load_lanes(power + i + MC_LANES)};
#pragma GCC unroll 4
        for (size_t d = 1; d < MC_LANES; d *= 2)
            level_in_lanes(t, node, &a, &b, d, true);
        store(t.data, i, a);
        store(t.data, i + MC_LANES, b);
    }
    mc_fft_join(transform, MC_LANES);
}
