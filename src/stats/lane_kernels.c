/* Passes over a block of values, and the table of this variant's kernels. */
#include "stats/lane_kernels.h"

#include "stats/repeats.h"

#include <math.h>

enum { PARTS = MC_WIDEST, VECTORS = PARTS / MC_LANES };

/* The transforms between two blocks are too long for the hardware to keep reading ahead. */
MC_INLINE void read_ahead(const double *values)
{
    __builtin_prefetch(values + 1024, 0, 2);
}

static void survey_one_by_one(const double *values, size_t count, struct mc_survey *survey)
{
    for (size_t i = 0; i < count; i++) {
        double x = values[i];
        survey->nan |= isnan(x) != 0;
        survey->plus_infinity |= x == INFINITY;
        survey->minus_infinity |= x == -INFINITY;
        if (isfinite(x) && fabs(x) > survey->largest)
            survey->largest = fabs(x);
    }
}

static void survey_values(const double *values, size_t count, struct mc_survey *survey)
{
    mc_real largest = {0};
    mc_mask changes = {0}, finite = ~changes;
    size_t i = 0;
    for (; i + MC_LANES < count; i += MC_LANES) {
        mc_real x = mc_load_lanes(values + i);
        changes -= x != mc_load_lanes(values + i + 1);
        finite &= mc_is_finite(x);
        largest = mc_max(mc_abs(x), largest);
    }
    size_t surveyed = mc_all(finite) ? i : 0;
    survey_one_by_one(values + surveyed, count - surveyed, survey);
    for (int lane = 0; lane < MC_LANES; lane++) {
        survey->repeats += (size_t)changes[lane];
        if (surveyed && largest[lane] > survey->largest)
            survey->largest = largest[lane];
    }
    for (; i < count; i++)
        survey->repeats += i + 1 == count || values[i] != values[i + 1];
}

/* Without a branch, since acceptance is unpredictable. */
static size_t find_starts(const double *values, size_t count, uint16_t *starts)
{
    typedef uint16_t four __attribute__((vector_size(8)));
    static const four set_bits[16] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                      {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                      {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    size_t found = 1, i = 1;
    starts[0] = 0;
    for (four at = {1, 1, 1, 1}; i + PARTS <= count; i += PARTS) {
        unsigned changes = 0;
        for (size_t v = 0; v < PARTS; v += MC_LANES)
            changes |=
                mc_lane_bits(mc_load_lanes(values + i + v) != mc_load_lanes(values + i + v - 1))
                << v;
        for (size_t v = 0; v < PARTS; v += 4, at += 4) {
            four places = set_bits[changes >> v & 15] + at;
            memcpy(starts + found, &places, sizeof places);
            found += (size_t)__builtin_popcount(changes >> v & 15);
        }
    }
    for (; i < count; i++) {
        starts[found] = (uint16_t)i;
        found += values[i] != values[i - 1];
    }
    starts[found] = (uint16_t)count;
    return found;
}

typedef int32_t lane_keys __attribute__((vector_size(4 * MC_LANES)));

MC_INLINE lane_keys keys_of(struct mc_key_scale map, mc_real x)
{
    mc_real key = mc_min(mc_max((x - map.low) * map.scale, mc_splat(0)), mc_splat(map.last));
    return __builtin_convertvector(key, lane_keys);
}

static void find_keys(const struct mc_key_scale *given, const struct mc_repeat *repeats,
                      size_t count, uint32_t *keys)
{
    struct mc_key_scale map = *given;
    size_t i = 0;
    for (; i + MC_LANES <= count; i += MC_LANES) {
        for (size_t lane = 0; lane < MC_LANES; lane += 4)
            __builtin_prefetch(repeats + i + lane + 2 * MC_REPEATS_AHEAD);
        mc_real x = {0};
        for (size_t lane = 0; lane < MC_LANES; lane++)
            x[lane] = repeats[i + lane].value;
        lane_keys found = keys_of(map, x);
        memcpy(keys + i, &found, sizeof found);
    }
    for (; i < count; i++)
        keys[i] = (uint32_t)keys_of(map, mc_splat(repeats[i].value))[0];
}

MC_INLINE mc_real apply(struct mc_mapping mapping, mc_real x)
{
    if (mapping.kind == MC_AT_MOST)
        return mc_indicator(x <= mapping.bound);
    if (mapping.kind == MC_SCALED)
        return x * mapping.scale;
    mc_real distance = x * mapping.scale - mapping.mean.anchor - mapping.mean.offset;
    return distance * distance;
}

/* Builds a loop for each kind of mapping, without the tests. */
#define FOR_KIND(loop, mapping, ...)                                                               \
    ((mapping)->kind == MC_AT_MOST                                                                 \
         ? loop((struct mc_mapping){MC_AT_MOST, .bound = (mapping)->bound}, __VA_ARGS__)           \
     : (mapping)->kind == MC_SCALED                                                                \
         ? loop((struct mc_mapping){MC_SCALED, .scale = (mapping)->scale}, __VA_ARGS__)            \
         : loop((struct mc_mapping){MC_SQUARED, (mapping)->scale, .mean = (mapping)->mean},        \
                __VA_ARGS__))

MC_INLINE double total_of(const mc_real parts[VECTORS])
{
    double p[PARTS];
    memcpy(p, parts, sizeof p);
    return mc_total_of(p);
}

struct sums {
    mc_real first[VECTORS], second[VECTORS];
};

MC_INLINE void add_distances(struct sums *sums, struct mc_mapping mapping, double anchor,
                             const double *values)
{
    read_ahead(values);
    for (size_t v = 0; v < VECTORS; v++) {
        mc_real distance = apply(mapping, mc_load_lanes(values + v * MC_LANES)) - anchor;
        sums->first[v] += distance;
        sums->second[v] = mc_fma(distance, distance, sums->second[v]);
    }
}

/* One pass is enough: the anchor is among the values, so at most log2(count) bits cancel. */
MC_INLINE struct mc_moments moments_with(struct mc_mapping mapping, const double *values,
                                         size_t count)
{
    double anchor = apply(mapping, mc_splat(values[0]))[0];
    /* Two sets of sums, since each addition waits for the one before. */
    struct sums even = {0}, odd = {0};
    size_t i = 0;
    for (; i + 2 * PARTS <= count; i += 2 * PARTS) {
        add_distances(&even, mapping, anchor, values + i);
        add_distances(&odd, mapping, anchor, values + i + PARTS);
    }
    for (; i + PARTS <= count; i += PARTS)
        add_distances(&even, mapping, anchor, values + i);
    double sum = total_of(even.first) + total_of(odd.first);
    double squares = total_of(even.second) + total_of(odd.second);
    for (; i < count; i++) {
        double distance = apply(mapping, mc_splat(values[i]))[0] - anchor;
        sum += distance;
        squares += distance * distance;
    }
    return (struct mc_moments){(double)count, anchor, sum, squares - sum * sum / (double)count};
}

static struct mc_moments moments_of(const struct mc_mapping *mapping, const double *values,
                                    size_t count)
{
    return FOR_KIND(moments_with, mapping, values, count);
}

MC_INLINE void centre_with(struct mc_mapping mapping, struct mc_centre centre, const double *values,
                           size_t count, double *into)
{
    size_t i = 0;
#pragma GCC unroll 2
    for (; i + PARTS <= count; i += PARTS) {
        read_ahead(values + i);
        for (size_t v = 0; v < PARTS; v += MC_LANES)
            mc_store_lanes(into + i + v, apply(mapping, mc_load_lanes(values + i + v)) -
                                             centre.anchor - centre.offset);
    }
    for (; i < count; i++)
        into[i] = apply(mapping, mc_splat(values[i]))[0] - centre.anchor - centre.offset;
}

static void centre_values(const struct mc_mapping *mapping, struct mc_centre centre,
                          const double *values, size_t count, double *into)
{
    FOR_KIND(centre_with, mapping, centre, values, count, into);
}

/* Lags that lie HALF apart are taken together, since they can share vectors of y. */
static void add_products(const double *x, const double *y, size_t count,
                         double parts[MC_LAG_GROUP][MC_WIDEST])
{
    enum { HALF = MC_LAG_GROUP / 2, AT_ONCE = MC_LANES }; /* eight vectors of sums */
    for (size_t first = 0; first < HALF; first += AT_ONCE / 2) {
        mc_real sums[AT_ONCE][VECTORS];
        for (size_t k = 0; k < AT_ONCE; k++)
            for (size_t v = 0; v < VECTORS; v++)
                sums[k][v] = mc_load_lanes(parts[first + k / 2 + k % 2 * HALF] + v * MC_LANES);
        for (size_t i = 0; i < count; i += PARTS)
            for (size_t k = 0; k < AT_ONCE; k++)
                for (size_t v = 0; v < VECTORS; v++) {
                    size_t at = i + v * MC_LANES, lag = first + k / 2 + k % 2 * HALF;
                    sums[k][v] =
                        mc_fma(mc_load_lanes(x + at), mc_load_lanes(y + at + lag), sums[k][v]);
                }
        for (size_t k = 0; k < AT_ONCE; k++)
            for (size_t v = 0; v < VECTORS; v++)
                mc_store_lanes(parts[first + k / 2 + k % 2 * HALF] + v * MC_LANES, sums[k][v]);
    }
}

const struct mc_stats_kernels MC_VARIANT(mc_stats_kernels) = {
    .survey = survey_values,
    .find_starts = find_starts,
    .find_keys = find_keys,
    .moments = moments_of,
    .centre = centre_values,
    .add_products = add_products,
    .normal_scores = mc_normal_scores,
    .split = mc_fft_split,
    .join = mc_fft_join,
    .add_power = mc_fft_add_power,
    .invert_power = mc_fft_invert_power,
};
