/* Functions on lanes that only Stan programs call. */
#pragma once

#include <mcsweep/terms.h>

MC_INLINE mc_real mc_stan_hypot(mc_real a, mc_real b)
{
    mc_real larger = mc_max(mc_abs(a), mc_abs(b));
    mc_real scale = mc_select(larger > 0x1p500, 0x1p-600, mc_select(larger < 0x1p-500, 0x1p600, 1));
    return mc_sqrt(mc_square(a * scale) + mc_square(b * scale)) / scale;
}

/* The series is several times faster than SLEEF, but its error is absolute. */
static inline mc_real mc_stan_lgamma(mc_real x)
{
    mc_mask usual = (x > 0x1p-1000) & (x < 0x1p1000);
    mc_real result = mc_select((x == 1) | (x == 2), 0, mc_lgamma_call(x));
    return mc_all(usual) ? result : mc_select(usual, result, mc_lgamma(x));
}

/* log(x) less digamma(x), for x >= 10. */
MC_INLINE mc_real mc_stan_digamma_tail(mc_real x)
{
    static const double series[] = {1. / 12,  -1. / 120,     1. / 252, -1. / 240,
                                    1. / 132, -691. / 32760, 1. / 12};
    mc_real inverse = 1 / x, square = inverse * inverse;
    return mc_fma(square, mc_polynomial(square, series, 7), 0.5 * inverse);
}

/* 1 / x + ... + 1 / (x + 9), with the terms paired from the ends. */
MC_INLINE mc_real mc_stan_ten_inverses(mc_real x)
{
    mc_real r = 1 / (x + 10), a = x * r, ends = a * (a + 9 * r), q = r * r;
    mc_real b = ends + 8 * q, c = ends + 14 * q, d = ends + 18 * q, e = ends + 20 * q;
    mc_real bc = b * c, de = d * e, rest = (b + c) * de + (d + e) * bc;
    return (2 * a + 9 * r) * r * (bc * de + ends * rest) / (ends * bc * de);
}

/* digamma(x + k) - digamma(x) for x > 0 and k >= 0, without the cancellation at large x. */
static inline mc_real mc_stan_digamma_rise(mc_real x, mc_real k)
{
    return mc_log1p(k / (x + 10)) +
           (mc_stan_digamma_tail(x + 10) - mc_stan_digamma_tail(x + k + 10)) +
           (mc_stan_ten_inverses(x) - mc_stan_ten_inverses(x + k));
}

/* By reflection, ten steps up and the asymptotic series. */
static inline mc_real mc_stan_trigamma(mc_real x)
{
    static const double bernoulli[] = {1. / 6,  -1. / 30,     1. / 42, -1. / 30,
                                       5. / 66, -691. / 2730, 7. / 6};
    mc_real y = mc_select(x <= 0, 1 - x, x), steps = {0};
    for (int i = 9; i >= 0; i--)
        steps += 1 / mc_square(y + (double)i);
    mc_real inverse = 1 / (y + 10), square = inverse * inverse;
    mc_real result =
        steps + inverse + square * (0.5 + inverse * mc_polynomial(square, bernoulli, 7));
    return mc_select(x <= 0, mc_square(MC_PI / mc_sin(MC_PI * (x - mc_round(x)))) - result, result);
}
