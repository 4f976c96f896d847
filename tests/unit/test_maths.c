/* Lane maths against the C library's long double, over the whole range and at the edges. */
#include "unit.h"

#include "base/size.h"
#include "lanes/random.h"

#include <mcsweep/model.h>

#include <float.h>
#include <stdlib.h>

#define ON_LANES(name)                                                                             \
    static mc_real lanes_##name(mc_real x)                                                         \
    {                                                                                              \
        return mc_##name(x);                                                                       \
    }
ON_LANES(exp)
ON_LANES(log)
ON_LANES(log1p)
ON_LANES(expm1)
ON_LANES(log1p_exp)
ON_LANES(inv_logit)
ON_LANES(log_phi)
ON_LANES(log10)
ON_LANES(floor)
ON_LANES(round)

static mc_real lanes_fmod(mc_real x)
{
    return mc_fmod(x, -0.3);
}

static long double exact_fmod(long double x)
{
    return fmodl(x, -0.3);
}

static long double exact_log1p_exp(long double x)
{
    return fmaxl(x, 0) + log1pl(expl(-fabsl(x)));
}

static long double exact_inv_logit(long double x)
{
    return 1 / (1 + expl(-x));
}

static long double exact_log_phi(long double x)
{
    long double tail = erfcl(fabsl(x) / sqrtl(2)) / 2;
    return x < 0 ? logl(tail) : log1pl(-tail);
}

static const struct {
    const char *name;
    mc_real (*lanes)(mc_real);
    long double (*exact)(long double);
    double largest, ulps, floor;
} functions[] = {
    {"exp", lanes_exp, expl, 800, 2, DBL_TRUE_MIN},
    {"log", lanes_log, logl, DBL_MAX, 2, 0},
    {"log1p", lanes_log1p, log1pl, DBL_MAX, 3, 0},
    {"expm1", lanes_expm1, expm1l, 800, 2, DBL_TRUE_MIN},
    {"log1p_exp", lanes_log1p_exp, exact_log1p_exp, DBL_MAX, 4, 1e-303},
    {"inv_logit", lanes_inv_logit, exact_inv_logit, DBL_MAX, 4, 1e-303},
    {"log_phi", lanes_log_phi, exact_log_phi, 140, 50, 1e-16},
    {"log10", lanes_log10, log10l, DBL_MAX, 2, 0},
    {"floor", lanes_floor, floorl, DBL_MAX, 0, 0},
    {"round", lanes_round, roundl, DBL_MAX, 0, 0},
    {"fmod", lanes_fmod, exact_fmod, DBL_MAX, 0, 0},
};

static void expect_close(const char *name, double x, double got, long double exact, double ulps,
                         double floor)
{
    double rounded = (double)exact;
    if (got == rounded || (isnan(got) && isnan(rounded)))
        return;
    if (!isfinite(rounded) || !(fabsl(got - exact) <= ulps * DBL_EPSILON * fabsl(exact) + floor))
        ck_abort_msg("%s(%.17g) is %.17g, not %.17g", name, x, got, rounded);
}

static void try_function(int f, mc_real x)
{
    mc_real y = functions[f].lanes(x);
    for (int lane = 0; lane < MC_LANES; lane++) {
        expect_close(functions[f].name, x[lane], y[lane], functions[f].exact(x[lane]),
                     functions[f].ulps, functions[f].floor);
        double alone = functions[f].lanes(mc_splat(x[lane]))[0];
        if (alone != y[lane] && !isnan(alone))
            ck_abort_msg("%s(%.17g) depends on other lanes", functions[f].name, x[lane]);
    }
}

static struct mc_random streams(void)
{
    struct mc_random random;
    for (size_t lane = 0; lane < MC_LANES; lane++)
        mc_random_seed(&random, lane, (struct mc_stream_key){.chain = lane});
    return random;
}

START_TEST(functions_are_accurate_at_every_scale)
{
    struct mc_random random = streams();
    double top = log(functions[_i].largest);
    for (int i = 0; i < 20000 / MC_LANES; i++) {
        double low = i % 2 ? -745 : -4, high = i % 4 == 0 ? 4 : top;
        mc_real size = mc_exp(low + (high - low) * mc_random_uniform(&random));
        try_function(_i, mc_select(mc_random_uniform(&random) < 0.3, -size, size));
    }
}
END_TEST

START_TEST(functions_agree_at_the_edges)
{
    static const double edges[] = {0,   -0.0,         1,       -1,       709.7,     709.8,
                                   NAN, DBL_TRUE_MIN, DBL_MIN, INFINITY, -INFINITY, DBL_MAX};
    for (size_t i = 0; i < MC_COUNT(edges); i++) {
        mc_real x = mc_splat(0.5);
        x[i % MC_LANES] = edges[i];
        try_function(_i, x);
    }
}
END_TEST

START_TEST(halves_round_away_from_zero)
{
    static const double cases[] = {0.5, -0.5, 2.5, -2.5, 0.49999999999999994, 0x1p52 + 1, -0.2};
    for (size_t i = 0; i < MC_COUNT(cases); i++) {
        double got = mc_round(cases[i])[0];
        ck_assert(got == round(cases[i]) && !signbit(got) == !signbit(cases[i]));
    }
}
END_TEST

START_TEST(log_sum_exp_neither_overflows_nor_hides_nan)
{
    static const double values[] = {-INFINITY, -1e300, -800, -1, 0, 3, 800, 1e300, INFINITY, NAN};
    for (size_t i = 0; i < MC_COUNT(values); i++) {
        for (size_t j = 0; j < MC_COUNT(values); j++) {
            double a = values[i], b = values[j], high = fmax(a, b);
            long double exact = isinf(high) ? high : high + log1pl(expl(-fabsl(a - b)));
            exact = isnan(a) || isnan(b) ? NAN : exact;
            mc_real terms[] = {mc_splat(a), mc_splat(-INFINITY), mc_splat(b)};
            expect_close("pair", a, mc_log_sum_exp(a, b)[0], exact, 4, 1e-300);
            expect_close("array", a, mc_log_sum_exp_of(terms, 3)[0], exact, 4, 1e-300);
        }
    }
}
END_TEST

START_TEST(log_sum_exp_keeps_the_digits_of_a_small_term)
{
    for (int i = 0; i < 26000; i++) {
        double gap = 1e-6 * i * i;
        expect_close("pair", gap, mc_log_sum_exp(0, -gap)[0], log1pl(expl(-gap)), 4, 0);
    }
}
END_TEST

START_TEST(gamma_functions_hold_from_tiny_to_huge)
{
    for (int power = -1200; power <= 1200; power++) {
        double x = pow(10, power / (abs(power) < 600 ? 100.0 : 4.0));
        expect_close("lgamma", x, mc_lgamma_call(mc_splat(x))[0], lgammal(x), 20, 1e-14);
        expect_close("rising", x, mc_log_rising(mc_splat(x), mc_splat(2))[0], logl(x) + log1pl(x),
                     20, 1e-14);
        long double h = x * 1e-6L, slope = (lgammal(x + h) - lgammal(x - h)) / (2 * h);
        expect_close("digamma", x, mc_digamma(x)[0], slope, 1e6, 1e-11);
    }
    for (int k = 0; k < 200; k++)
        expect_close("factorial", k, mc_log_factorial(k), lgammal(k + 1), 4, 0);
    ck_assert_double_eq_tol(mc_digamma(-0.25)[0], 2.9141391202135278, 1e-13);
}
END_TEST

START_TEST(a_long_product_keeps_its_logarithm)
{
    struct mc_random random = streams();
    struct mc_product product = mc_empty_product();
    long double sums[MC_LANES] = {0};
    for (int i = 0; i < 3000; i++) {
        mc_real factor = mc_exp((i % 50 ? 9 : 1400) * (mc_random_uniform(&random) - 0.52));
        mc_multiply(&product, factor);
        for (int lane = 0; lane < MC_LANES; lane++)
            sums[lane] += logl(factor[lane]);
    }
    for (int lane = 0; lane < MC_LANES; lane++)
        ck_assert_double_eq_tol(mc_log_product(product)[lane], (double)sums[lane], 1e-9);
    mc_multiply(&product, 0);
    ck_assert(mc_all(mc_log_product(product) == -INFINITY));
    mc_multiply(&product, -1);
    mc_multiply(&product, -1);
    ck_assert(mc_all(mc_is_nan(mc_log_product(product))));
}
END_TEST

START_TEST(densities_know_their_supports)
{
    mc_real below = mc_splat(-0.5);
    const mc_real outside[] = {
        mc_exponential_lpdf(below, 1),  mc_gamma_lpdf(below, 2, 1),
        mc_inv_gamma_lpdf(0, 2, 1),     mc_lognormal_lpdf(below, 0, 1),
        mc_beta_lpdf(1 - below, 2, 2),  mc_beta_lpdf(0, 2, 2),
        mc_weibull_lpdf(below, 2, 1),   mc_binomial_lpmf(4, 3, 0.5),
        mc_binomial_lpmf(1, 3, 0),      mc_poisson_lpmf(1, 0),
        mc_poisson_log_lpmf(-1, 0),     mc_bernoulli_logit_lpmf(2, 0),
        mc_neg_binomial_lpmf(-1, 1, 1), mc_categorical_logit_lpmf(1, &below, 1)};
    for (size_t i = 0; i < MC_COUNT(outside); i++)
        ck_assert_msg(mc_all(outside[i] == -INFINITY), "case %zu gives %g", i, outside[i][0]);
    const mc_real invalid[] = {mc_normal_lpdf(0, 0, below),      mc_student_t_lpdf(0, below, 0, 1),
                               mc_gamma_lpdf(1, below, 1),       mc_beta_lpdf(0.5, 2, below),
                               mc_binomial_lpmf(0, 3, below),    mc_poisson_lpmf(0, below),
                               mc_neg_binomial_lpmf(0, below, 1)};
    for (size_t i = 0; i < MC_COUNT(invalid); i++)
        ck_assert_msg(mc_all(mc_is_nan(invalid[i])), "case %zu gives %g", i, invalid[i][0]);
    const mc_real certain[] = {mc_binomial_lpmf(0, 3, 0),       mc_binomial_lpmf(3, 3, 1),
                               mc_poisson_lpmf(0, 0),           mc_beta_lpdf(0, 1, 1),
                               mc_gamma_lpdf(0, 1, 1),          mc_neg_binomial_lpmf(0, 0, 2),
                               mc_bernoulli_logit_lpmf(1, 1e4), mc_weibull_lpdf(0, 1, 1)};
    for (size_t i = 0; i < MC_COUNT(certain); i++)
        ck_assert_msg(mc_all(mc_abs(certain[i]) < 1e-13), "case %zu gives %g", i, certain[i][0]);
}
END_TEST

struct parameters {
    mc_real rate;
};

static void spring(const struct data *d, const struct parameters *p, mc_real t, const mc_real *y,
                   mc_real *dy_dt)
{
    (void)d;
    dy_dt[0] = p->rate * y[1];
    dy_dt[1] = -p->rate * y[0];
    dy_dt[2] = mc_cos(t) * y[2];
}

static mc_real swing(mc_real rate, mc_real *forced)
{
    struct parameters p = {rate};
    struct mc_ode ode = {spring, NULL, &p, .size = 3, .tolerance = 1e-9};
    mc_real y[] = {mc_splat(0), mc_splat(1), mc_splat(1)};
    for (int t = 0; t <= 5; t++)
        mc_ode_advance(&ode, y, t);
    *forced = y[2];
    return y[0];
}

START_TEST(each_lane_of_an_ode_goes_its_own_way)
{
    mc_real rate, forced, unread;
    for (int lane = 0; lane < MC_LANES; lane++)
        rate[lane] = lane ? 0.7 * lane : 1e7;
    mc_real y = swing(rate, &forced);
    ck_assert(isnan(y[0]));
    for (int lane = 1; lane < MC_LANES; lane++) {
        ck_assert_double_eq_tol(y[lane], sin(5 * rate[lane]), 1e-7);
        ck_assert_double_eq_tol(forced[lane], exp(sin(5)), 1e-7);
        ck_assert(y[lane] == swing(mc_splat(rate[lane]), &unread)[0]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, functions_are_accurate_at_every_scale, 0, MC_COUNT(functions));
    tcase_add_loop_test(tests, functions_agree_at_the_edges, 0, MC_COUNT(functions));
    tcase_add_test(tests, halves_round_away_from_zero);
    tcase_add_test(tests, log_sum_exp_neither_overflows_nor_hides_nan);
    tcase_add_test(tests, log_sum_exp_keeps_the_digits_of_a_small_term);
    tcase_add_test(tests, gamma_functions_hold_from_tiny_to_huge);
    tcase_add_test(tests, a_long_product_keeps_its_logarithm);
    tcase_add_test(tests, densities_know_their_supports);
    tcase_add_test(tests, each_lane_of_an_ode_goes_its_own_way);
}
