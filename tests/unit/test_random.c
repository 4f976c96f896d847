#include "unit.h"

#include "lanes/noise.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 1 << 20 };

static struct mc_random seeded(uint64_t first_chain)
{
    struct mc_random random;
    for (size_t lane = 0; lane < MC_LANES; lane++)
        mc_random_seed(&random, lane, (struct mc_stream_key){.chain = first_chain + lane});
    return random;
}

/* `sum` adds up `count` independent terms with this mean and variance. */
static void assert_mean(double sum, double count, double mean, double variance)
{
    ck_assert_double_eq_tol(sum / count, mean, 4.5 * sqrt(variance / count));
}

static void assert_share(double hits, double count, double probability)
{
    assert_mean(hits, count, probability, probability * (1 - probability));
}

static double total(mc_real x)
{
    double sum = 0;
    for (size_t lane = 0; lane < MC_LANES; lane++)
        sum += x[lane];
    return sum;
}

START_TEST(generator_gives_the_published_sequence)
{
    static const uint64_t expected[] = {5U,
                                        211106232532999U,
                                        211106635186183U,
                                        9223759065350669058U,
                                        9250833439874351877U,
                                        13862484359527728515U};
    struct mc_random random;
    for (uint64_t i = 0; i < 4; i++)
        random.s[i] = (mc_bits){0} + i + 1;
    for (size_t i = 0; i < 6; i++)
        ck_assert_uint_eq(mc_random_bits(&random)[MC_LANES - 1], expected[i]);
}

START_TEST(uniforms_exclude_both_ends)
{
    ck_assert(mc_uniform_of_bits((mc_bits){0})[0] == 0x1p-53);
    ck_assert(mc_uniform_of_bits(~(mc_bits){0})[0] == 1 - 0x1p-53);
}

static int by_value(const void *a, const void *b)
{
    uint64_t x = *(const uint64_t *)a, y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Also no stream is another one a few steps on. */
START_TEST(no_two_keys_share_a_stream)
{
    enum { KEYS = 8 * 8 * 8 * 8, STEPS = 16 };
    static uint64_t seen[KEYS * STEPS];
    for (uint64_t i = 0; i < KEYS; i++) {
        struct mc_random random = {0};
        mc_random_seed(&random, 0, (struct mc_stream_key){i & 7, i >> 3 & 7, i >> 6 & 7, i >> 9});
        for (size_t step = 0; step < STEPS; step++)
            seen[i * STEPS + step] = mc_random_bits(&random)[0];
    }
    qsort(seen, (size_t)KEYS * STEPS, sizeof *seen, by_value);
    for (size_t i = 1; i < (size_t)KEYS * STEPS; i++)
        ck_assert_uint_ne(seen[i - 1], seen[i]);
}

static void (*const fill_normals[])(struct mc_random *, size_t, mc_real *,
                                    size_t) = {mc_random_normals, mc_random_noise};

START_TEST(normals_have_the_right_moments_and_tails)
{
    static const double moments[] = {1, 0, 1, 0, 3, 0, 15, 0, 105, 0, 945, 0, 10395};
    static const double cuts[] = {-4, -3, -2, -1, -0.3, 0, 0.5, 1.5, 2.5, 3.5, 4};
    struct mc_random random = seeded(0);
    mc_real powers[7] = {0}, below[11] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        mc_real pair[2], power = mc_splat(1);
        fill_normals[_i / 2](&random, 1, pair, 2);
        for (size_t k = 0; k < 7; k++) {
            powers[k] += power;
            power *= pair[_i % 2];
        }
        for (size_t k = 0; k < 11; k++)
            below[k] += mc_indicator(pair[_i % 2] < cuts[k]);
    }
    double count = (double)ROWS * MC_LANES;
    for (size_t k = 1; k < 7; k++)
        assert_mean(total(powers[k]), count, moments[k], moments[2 * k] - moments[k] * moments[k]);
    for (size_t k = 0; k < 11; k++)
        assert_share(total(below[k]), count, erfc(-cuts[k] / sqrt(2)) / 2);
}

/* Every two of: the lanes of two vectors, the halves of a pair, and successive pairs. */
START_TEST(normals_are_independent)
{
    enum { EACH = 3, SERIES = 2 * EACH * MC_LANES, COUNT = ROWS / 8 };
    struct mc_random random[] = {seeded(0), seeded(MC_LANES)};
    static double products[SERIES][SERIES], square_products[SERIES][SERIES];
    for (size_t row = 0; row < COUNT; row++) {
        mc_real z[2 * EACH];
        fill_normals[_i](random, 2, z, EACH);
        for (size_t i = 0; i < SERIES; i++)
            for (size_t j = 0; j < i; j++) {
                double a = z[i / MC_LANES][i % MC_LANES], b = z[j / MC_LANES][j % MC_LANES];
                products[i][j] += a * b;
                square_products[i][j] += (a * a - 1) * (b * b - 1);
            }
    }
    for (size_t i = 0; i < SERIES; i++)
        for (size_t j = 0; j < i; j++) {
            assert_mean(products[i][j], COUNT, 0, 1);
            assert_mean(square_products[i][j], COUNT, 0, 4);
        }
}

struct pair {
    mc_real z[2];
};

static struct pair noise_of(mc_bits word)
{
    struct mc_random random = {{word}};
    struct pair pair;
    mc_random_noise(&random, 1, pair.z, 2);
    return pair;
}

/* Random words, but the first lane tries the ends of both halves' ranges. */
static mc_bits trial_word(struct mc_random *random, size_t row)
{
    static const uint64_t ends[] = {0, 2, INT32_MAX - 200, INT32_MAX, 1U << 31, UINT32_MAX};
    mc_bits word = mc_random_bits(random);
    if (row < 36)
        word[0] = ends[row / 6] << 32 | ends[row % 6];
    return word;
}

/* Complementing a half maps words to words one to one, so all four signs are equally likely. */
START_TEST(each_sign_of_the_noise_has_an_exact_mirror)
{
    struct mc_random random = seeded(0);
    for (size_t row = 0; row < ROWS / 16; row++) {
        mc_bits word = trial_word(&random, row);
        struct pair plain = noise_of(word), first = noise_of(word ^ UINT32_MAX),
                    second = noise_of(~word);
        if (!mc_all((first.z[0] == -plain.z[0]) & (first.z[1] == plain.z[1]) &
                    (second.z[0] == plain.z[0]) & (second.z[1] == -plain.z[1])))
            ck_abort_msg("row %zu has no mirror", row);
    }
}

START_TEST(noise_is_box_muller_in_single_precision)
{
    struct mc_random random = seeded(0);
    for (size_t row = 0; row < ROWS / 64; row++) {
        mc_bits word = trial_word(&random, row);
        struct pair pair = noise_of(word);
        for (size_t lane = 0; lane < MC_LANES; lane++) {
            double u = (float)(int32_t)(word[lane] >> 32 | 1) * 0x1p-31;
            double angle = M_PI / 2 * (int32_t)(word[lane] | 1) * 0x1p-31;
            double radius = copysign(sqrt(-2 * log(fabs(u))), u);
            double error =
                hypot(pair.z[0][lane] - radius * sin(angle), pair.z[1][lane] - radius * cos(angle));
            if (!(error <= 2.5e-6 * fabs(radius)))
                ck_abort_msg("row %zu is off by %g", row, error);
        }
    }
}

START_TEST(noise_does_not_depend_on_neighbours_or_blocks)
{
    enum { VECTORS = 3, MOST = 140 };
    for (size_t count = 1; count <= MOST; count++) {
        struct mc_random random[VECTORS];
        mc_real noise[VECTORS * MOST];
        for (size_t v = 0; v < VECTORS; v++)
            random[v] = seeded(v * MC_LANES);
        mc_random_noise(random, VECTORS, noise, count);
        mc_mask same = ~(mc_mask){0};
        for (size_t v = 0; v < VECTORS; v++) {
            struct mc_random alone = seeded(v * MC_LANES);
            for (size_t i = 0; i < count; i += 2) {
                struct pair pair = noise_of(mc_random_bits(&alone));
                for (size_t j = i; j < i + 2 && j < count; j++)
                    same &= noise[v * count + j] == pair.z[j - i];
            }
            same &= mc_random_bits(&alone) == mc_random_bits(&random[v]);
        }
        ck_assert_msg(mc_all(same), "%zu variates differ", count);
    }
}

START_TEST(chance_decides_as_the_logarithm_does)
{
    struct mc_random random = seeded(0), other = seeded(100);
    for (size_t row = 0; row < ROWS; row++) {
        struct mc_random copy = random;
        mc_real log_u = -mc_random_exponential(&copy);
        mc_real log_probability = log_u + (mc_random_uniform(&other) - 0.5) * (row % 2 ? 4 : 1e-3);
        mc_mask outcome = mc_random_chance(&random, log_probability);
        if (mc_any(outcome != (log_u < log_probability)))
            ck_abort_msg("row %zu differs", row);
    }
    ck_assert(!mc_any(mc_random_chance(&random, mc_splat(NAN))));
    ck_assert(!mc_any(mc_random_chance(&random, mc_splat(-INFINITY))));
    ck_assert(mc_all(mc_random_chance(&random, mc_splat(0))));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, generator_gives_the_published_sequence);
    tcase_add_test(tests, uniforms_exclude_both_ends);
    tcase_add_test(tests, no_two_keys_share_a_stream);
    tcase_add_loop_test(tests, normals_have_the_right_moments_and_tails, 0, 4);
    tcase_add_loop_test(tests, normals_are_independent, 0, 2);
    tcase_add_test(tests, each_sign_of_the_noise_has_an_exact_mirror);
    tcase_add_test(tests, noise_is_box_muller_in_single_precision);
    tcase_add_test(tests, noise_does_not_depend_on_neighbours_or_blocks);
    tcase_add_test(tests, chance_decides_as_the_logarithm_does);
}
