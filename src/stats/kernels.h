/* The inner loops that are built for each SIMD variant. All variants give the same bits. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    MC_WIDEST = 8,                     /* lanes in any variant */
    MC_LAG_GROUP = MC_WIDEST,          /* lags that one call sums directly */
    MC_TILE = 1 << 16,                 /* the most points that one call transforms */
    MC_LEAST_POINTS = 2 * MC_WIDEST,   /* and the fewest */
    MC_PADDED_TILE = MC_TILE + 33 * 8, /* keeps arrays that are used together in other cache sets */
};

/* Sums are kept in MC_WIDEST parts at every width. */
static inline double mc_total_of(const double p[MC_WIDEST])
{
    return ((p[0] + p[4]) + (p[2] + p[6])) + ((p[1] + p[5]) + (p[3] + p[7]));
}

/* A number that is held as a sum, so that a large offset costs no precision. */
struct mc_centre {
    double anchor, offset;
};

/* The anchor is one of the values, so constant values give exact zeros. */
struct mc_moments {
    double count, anchor;
    double sum;     /* of the distances from the anchor */
    double squares; /* of the distances from the mean */
};

/* What is made of each stored value x. */
struct mc_mapping {
    enum {
        MC_SCALED,  /* x * scale */
        MC_SQUARED, /* (x * scale - mean)^2 */
        MC_AT_MOST, /* x <= bound, as 0 or 1 */
    } kind;
    double scale, bound;
    struct mc_centre mean;
};

struct mc_survey {
    size_t repeats; /* stretches of equal values */
    double largest; /* finite magnitude */
    bool nan, plus_infinity, minus_infinity;
};

/* A rising map from values to keys: (value - low) * scale, cut to the range from 0 to `last`. */
struct mc_key_scale {
    double low, scale, last;
};

struct mc_repeat;

struct mc_complex_array {
    double *re, *im;
};

/* A transform of `points` complex numbers takes remainders by x^points - c, down a binary tree:
 * node k splits x^n - w^2 into x^(n/2) - w and x^(n/2) + w, where w is twiddle k and the root is
 * node 1 (Bernstein 2001, "Multidigit multiplication for mathematicians", sections 7 and 8).
 * A spectrum is in an order that only the inverse of the same variant understands. */
struct mc_fft {
    struct mc_complex_array data, twiddles; /* aligned for lanes */
    size_t points;
};

struct mc_stats_kernels {
    /* Adds values to a survey. */
    void (*survey)(const double *values, size_t count, struct mc_survey *survey);
    /* Lists where each stretch of equal values starts, then `count`, and returns how many there
     * are. The list must have MC_WIDEST places to spare. */
    size_t (*find_starts)(const double *values, size_t count, uint16_t *starts);
    void (*find_keys)(const struct mc_key_scale *scale, const struct mc_repeat *repeats,
                      size_t count, uint32_t *keys);
    struct mc_moments (*moments)(const struct mc_mapping *mapping, const double *values,
                                 size_t count);
    void (*centre)(const struct mc_mapping *mapping, struct mc_centre centre, const double *values,
                   size_t count, double *into);
    /* Adds each x[i] * y[i + lag] to parts[lag], for i below `count` rounded up to MC_WIDEST. */
    void (*add_products)(const double *x, const double *y, size_t count,
                         double parts[MC_LAG_GROUP][MC_WIDEST]);

    /* The normal score among `total` values of each balance, which is the weight below less the
     * weight above. Both arrays must have room to be padded to MC_WIDEST. */
    void (*normal_scores)(int64_t *balances, size_t count, double total, double *scores);

    /* The top of the tree, down to remainders of `stop` points, and its unscaled inverse. */
    void (*split)(const struct mc_fft *transform, size_t stop);
    void (*join)(const struct mc_fft *transform, size_t stop);
    /* The whole tree. The first adds to `power` and spoils the data; the second fills them. */
    void (*add_power)(const struct mc_fft *transform, double *power);
    void (*invert_power)(const struct mc_fft *transform, const double *power);
};
