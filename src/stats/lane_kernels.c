/* Passes over a block of values, and the table of this variant's kernels. */
#include "stats/lane_kernels.h"

#include <math.h>

enum { PARTS = MC_WIDEST, VECTORS = PARTS / MC_LANES };

/* The transforms between two blocks are too long for the hardware to keep reading ahead. */
MC_INLINE mc_real stream(const double *values)
{
    __builtin_prefetch(values + 1024, 0, 2);
    return mc_load_lanes(values);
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

MC_INLINE mc_real apply(struct mc_mapping mapping, mc_real x)
{
    if (mapping.kind == MC_AT_MOST)
        return mc_indicator(x <= mapping.bound);
    if (mapping.kind == MC_SCALED)
        return x * mapping.scale;
    mc_real distance = x * mapping.scale - mapping.mean.anchor - mapping.mean.offset;
    return distance * distance;
}

static double total_of(const mc_real parts[VECTORS])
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
    for (size_t v = 0; v < VECTORS; v++) {
        mc_real distance = apply(mapping, stream(values + v * MC_LANES)) - anchor;
        sums->first[v] += distance;
        sums->second[v] = mc_fma(distance, distance, sums->second[v]);
    }
}

/* One pass is enough: the anchor is among the values, so at most log2(count) bits cancel. */
static struct mc_moments moments_of(const struct mc_mapping *given, const double *values,
                                    size_t count)
{
    struct mc_mapping mapping = *given;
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

static void centre_values(const struct mc_mapping *given, struct mc_centre centre,
                          const double *values, size_t count, double *into)
{
    struct mc_mapping mapping = *given;
    size_t i = 0;
    for (; i + MC_LANES <= count; i += MC_LANES)
        mc_store_lanes(into + i,
                       apply(mapping, stream(values + i)) - centre.anchor - centre.offset);
    for (; i < count; i++)
        into[i] = apply(mapping, mc_splat(values[i]))[0] - centre.anchor - centre.offset;
}

/* A vector of y serves one lag now, and served the lag PARTS further on in the step before. */
static void add_products(const double *x, const double *y, size_t count,
                         double parts[MC_LAG_GROUP][MC_WIDEST])
{
    enum { AT_ONCE = MC_LANES == 8 ? 8 : 4 }; /* as registers allow */
    for (size_t part = 0; part < PARTS; part += MC_LANES)
        for (size_t lag = 0; lag < PARTS; lag += AT_ONCE) {
            mc_real near[AT_ONCE], far[AT_ONCE], later[AT_ONCE];
            for (size_t k = 0; k < AT_ONCE; k++) {
                near[k] = mc_load_lanes(parts[lag + k] + part);
                far[k] = mc_load_lanes(parts[lag + k + PARTS] + part);
                later[k] = mc_load_lanes(y + part + lag + k);
            }
            for (size_t i = part; i < count; i += PARTS) {
                mc_real now = mc_load_lanes(x + i);
                for (size_t k = 0; k < AT_ONCE; k++) {
                    near[k] = mc_fma(now, later[k], near[k]);
                    later[k] = mc_load_lanes(y + i + lag + k + PARTS);
                    far[k] = mc_fma(now, later[k], far[k]);
                }
            }
            for (size_t k = 0; k < AT_ONCE; k++) {
                mc_store_lanes(parts[lag + k] + part, near[k]);
                mc_store_lanes(parts[lag + k + PARTS] + part, far[k]);
            }
        }
}

const struct mc_stats_kernels MC_VARIANT(mc_stats_kernels) = {
    .survey = survey_values,
    .moments = moments_of,
    .centre = centre_values,
    .add_products = add_products,
    .normal_scores = mc_normal_scores,
    .split = mc_fft_split,
    .join = mc_fft_join,
    .add_power = mc_fft_add_power,
    .invert_power = mc_fft_invert_power,
};
