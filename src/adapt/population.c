#include "adapt/population.h"

#include "base/size.h"

#include <mcsweep/maths.h>

struct mc_population mc_population_describe(struct mc_layout *layout, size_t dim, size_t count)
{
    struct mc_population population = {.count = count,
                                       .width = sizeof(struct mc_particle) / sizeof(mc_real) + dim};
    population.particles = mc_layout_state(layout, mc_times(count, population.width));
    population.log_integral = mc_layout_state(layout, 1);
    population.weights = mc_layout_scratch(layout, count);
    population.copies = mc_layout_scratch(layout, count);
    return population;
}

static mc_real highest_ratio(const struct mc_population *population, size_t v)
{
    mc_real highest = mc_splat(-INFINITY);
    for (size_t n = 0; n < population->count; n++)
        highest = mc_max(mc_log_ratio_of(mc_particle_at(population, v, n)), highest);
    return highest;
}

struct sums {
    mc_real weights, squares;
};

/* The weights are relative to that of the highest ratio. */
static struct sums weigh(const struct mc_population *population, size_t v, mc_real highest,
                         mc_real rise)
{
    struct sums sums = {0};
    for (size_t n = 0; n < population->count; n++) {
        mc_real ratio = mc_log_ratio_of(mc_particle_at(population, v, n));
        mc_real weight = mc_select(ratio > -INFINITY, mc_exp(rise * (ratio - highest)), 0);
        population->weights[n] = weight;
        sums.weights += weight;
        sums.squares += weight * weight;
    }
    return sums;
}

mc_real mc_population_next_beta(const struct mc_population *population, size_t v, mc_real beta,
                                double share)
{
    /* Bisects the logarithm of the rise, over the whole range of a double, to 4%. */
    enum { HALVINGS = 14 };
    mc_real highest = highest_ratio(population, v), rest = 1 - beta;
    mc_real wanted = share * weigh(population, v, highest, mc_splat(0)).weights;
    struct sums sums = weigh(population, v, highest, rest);
    mc_mask arrives = sums.weights * sums.weights >= wanted * sums.squares;
    mc_real low = mc_splat(-690), high = mc_log(rest);
    for (int halving = 0; halving < HALVINGS; halving++) {
        mc_real middle = (low + high) / 2;
        sums = weigh(population, v, highest, mc_exp(middle));
        mc_mask enough = sums.weights * sums.weights >= wanted * sums.squares;
        low = mc_select(enough, middle, low);
        high = mc_select(enough, high, middle);
    }
    return mc_select(arrives, mc_splat(1), mc_min(beta + mc_exp(low), mc_splat(1)));
}

/* The last threshold is below the total however the sums round, so the copies add up. */
static void count_copies(const struct mc_population *population, int lane, double total,
                         double uniform)
{
    double sum = 0, count = (double)population->count;
    for (size_t n = 0, made = 0; n < population->count; n++) {
        size_t earlier = made;
        sum += population->weights[n][lane];
        while (made < population->count &&
               (sum == total || ((double)made + uniform) * total < sum * count))
            made++;
        population->copies[n][lane] = (double)(made - earlier);
    }
}

/* Further copies take the places of the particles that have none. */
static void make_copies(const struct mc_population *population, size_t v, int lane)
{
    for (size_t n = 0, place = 0; n < population->count; n++) {
        const mc_real *from = (mc_real *)mc_particle_at(population, v, n);
        for (size_t left = (size_t)population->copies[n][lane]; left > 1; left--) {
            while (population->copies[place][lane] > 0)
                place++;
            mc_real *to = (mc_real *)mc_particle_at(population, v, place++);
            for (size_t i = 0; i < population->width; i++)
                to[i][lane] = from[i][lane];
        }
    }
}

void mc_population_resample(const struct mc_population *population, size_t v, mc_mask lanes,
                            mc_real rise, mc_real uniform)
{
    mc_real highest = highest_ratio(population, v);
    mc_real total = weigh(population, v, highest, rise).weights;
    for (int lane = 0; lane < MC_LANES; lane++) {
        if (!lanes[lane] || !(total[lane] > 0))
            continue;
        count_copies(population, lane, total[lane], uniform[lane]);
        make_copies(population, v, lane);
    }
    mc_real log_mean =
        mc_select(total > 0, rise * highest + mc_log(total / (double)population->count), -INFINITY);
    population->log_integral[v] += mc_select(lanes, log_mean, 0);
}
