/* exp and log on lanes, inline because most densities spend their time in them.
 * The polynomials are Chebyshev fits, and exp and log are within 2 ulp. */
#pragma once

#include <mcsweep/lanes.h>

#define MC_LN2_HIGH 0x1.62e42fee00000p-1
#define MC_LN2_LOW 0x1.a39ef35793c76p-33
/* Adding this rounds a number to an integer, which then stands in the low bits of the sum. */
#define MC_ROUNDER 0x1.8p52

/* c[0] + c[1] x + ... by Estrin's scheme, whose steps overlap. `count` is a constant up to 16. */
MC_INLINE mc_real mc_polynomial(mc_real x, const double *c, int count)
{
    mc_real terms[16];
#pragma GCC unroll 16
    for (int i = 0; i < count; i++)
        terms[i] = mc_splat(c[i]);
#pragma GCC unroll 4
    for (int level = 0; level < 4; level++) {
        int half = 1 << level;
#pragma GCC unroll 8
        for (int i = 0; i < 16; i += 2 * half)
            if (i + half < count)
                terms[i] = mc_fma(terms[i + half], x, terms[i]);
        x *= x;
    }
    return terms[0];
}

/* x is the result plus *exponent times log(2). */
MC_INLINE mc_real mc_exp_remainder(mc_real x, mc_bits *exponent)
{
    mc_real rounded = mc_fma(x, mc_splat(0x1.71547652b82fep0), mc_splat(MC_ROUNDER));
    mc_real k = rounded - MC_ROUNDER;
    *exponent = (mc_bits)rounded;
    return mc_fma(k, mc_splat(-MC_LN2_LOW), mc_fma(k, mc_splat(-MC_LN2_HIGH), x));
}

/* exp(x) is the result times 2 to the power *exponent. */
MC_INLINE mc_real mc_exp_fraction(mc_real x, mc_bits *exponent)
{
    static const double c[] = {0x1.0000000000001p-1,  0x1.5555555555556p-3,  0x1.5555555553d63p-5,
                               0x1.11111111109a8p-7,  0x1.6c16c1788bf23p-10, 0x1.a01a01a7ca5bcp-13,
                               0x1.a019b90cc92ddp-16, 0x1.71de0d9a8c192p-19, 0x1.289185d56fac2p-22,
                               0x1.af38d30d2324bp-26};
    mc_real r = mc_exp_remainder(x, exponent);
    return 1 + mc_fma(r * r, mc_polynomial(r, c, 10), r);
}

MC_INLINE mc_real mc_power_of_two(mc_bits exponent)
{
    return (mc_real)((exponent + 1023) << 52);
}

MC_INLINE mc_real mc_exp(mc_real x)
{
    mc_bits exponent;
    mc_real fraction = mc_exp_fraction(mc_min(mc_splat(710), mc_max(mc_splat(-746), x)), &exponent);
    /* Two factors reach both subnormal and infinite results. */
    mc_bits half = exponent >> 1;
    return fraction * mc_power_of_two(half) * mc_power_of_two(exponent - half);
}

/* exp(x) for x <= 0, but never below exp(-700), so that its parts stay normal. */
MC_INLINE mc_real mc_exp_of_negative(mc_real x)
{
    mc_bits exponent;
    mc_real fraction = mc_exp_fraction(mc_max(mc_splat(-700), x), &exponent);
    return fraction * mc_power_of_two(exponent);
}

/* log(x 2^-shift) for x that is positive, finite and not subnormal. */
MC_INLINE mc_real mc_log_shifted(mc_real x, mc_real shift)
{
    static const double c[] = {0x1.5555555555558p-1, 0x1.99999999952e2p-2, 0x1.2492492df148dp-2,
                               0x1.c71c62e5800a1p-3, 0x1.7462b4ab2ef6bp-3, 0x1.39fe606542ddep-3,
                               0x1.2b584aae78a57p-3};
    /* x = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2). */
    mc_bits root_half = (mc_bits)mc_splat(0x1.6a09e667f3bcdp-1);
    mc_bits offset = (mc_bits)x + ((mc_bits)mc_splat(1) - root_half);
    mc_real k = (mc_real)(offset >> 52 | (mc_bits)mc_splat(0x1p52)) - (0x1p52 + 1023 + shift);
    mc_real f = (mc_real)((offset & (UINT64_MAX >> 12)) + root_half) - 1;
    /* log(1 + f) = 2 atanh(s), and 2 s = f - s f. */
    mc_real s = f / (2 + f), z = s * s;
    mc_real tail = mc_fma(s, mc_fma(z, mc_polynomial(z, c, 7), -f), f);
    return mc_fma(k, mc_splat(0x1.62e42fefa39efp-1), tail);
}

MC_INLINE mc_real mc_log_of_normal(mc_real x)
{
    return mc_log_shifted(x, mc_splat(0));
}

MC_INLINE mc_real mc_log(mc_real x)
{
    if (__builtin_expect(mc_all_normal(x), 1))
        return mc_log_of_normal(x);
    mc_mask tiny = x < 0x1p-1022;
    mc_real y = mc_log_shifted(mc_select(tiny, x * 0x1p54, x), 54 * mc_indicator(tiny));
    y = mc_select(x == 0, mc_splat(-__builtin_inf()), y);
    return mc_select(x < 0, mc_splat(__builtin_nan("")), mc_select(mc_is_finite(x), y, x));
}

/* 2 atanh(s) / s - 2 + offset, for s from 0 to 1/3. */
MC_INLINE mc_real mc_atanh_series(mc_real s, mc_real offset)
{
    static const double c[] = {0x1.5555555555555p-1, 0x1.999999999a3ddp-2, 0x1.24924923d44c6p-2,
                               0x1.c71c727143318p-3, 0x1.745cf0b0e03bdp-3, 0x1.3b18b294bebf9p-3,
                               0x1.10ac75dc602b1p-3, 0x1.eb905e8575054p-4, 0x1.687a6e7c95176p-4,
                               0x1.4b0a26c5f2aefp-3};
    /* The floor is below rounding, and keeps powers of z from being subnormal, which is slow. */
    mc_real z = mc_fma(s, s, mc_splat(0x1p-60));
    return mc_fma(z, mc_polynomial(z, c, 10), offset);
}

/* log(1 + t) for t from 0 to 1. */
MC_INLINE mc_real mc_log1p_of_fraction(mc_real t)
{
    mc_real s = t / (2 + t);
    return mc_fma(s, mc_atanh_series(s, -t), t);
}

/* log(exp(a) + exp(b)) without overflow. With t = exp(-|a - b|) as a Pade approximant, one division
 * gives s = t / (2 + t), and log(1 + t) = 2 atanh(s). */
MC_INLINE mc_real mc_log_sum_exp(mc_real a, mc_real b)
{
    mc_bits exponent;
    /* The floor also replaces the NaN that equal infinities make. */
    mc_real gap = mc_max((mc_real)((mc_mask)(a - b) | INT64_MIN), mc_splat(-700));
    mc_real r = mc_exp_remainder(gap, &exponent), q = r * r;
    mc_real even = mc_fma(mc_fma(q + 840, q, mc_splat(75600)), q, mc_splat(665280));
    mc_real odd = mc_fma(mc_fma(q, mc_splat(42), mc_splat(10080)), q, mc_splat(332640));
    mc_real above = mc_fma(r, odd, even), below = mc_fma(-r, odd, even);
    mc_real half_power = mc_power_of_two(exponent - 1);
    mc_real s = above * half_power / mc_fma(above, half_power, below);
    /* The maximum loses a NaN in a, and all ones are a NaN too. */
    mc_real high = (mc_real)((mc_mask)mc_max(a, b) | mc_is_nan(a));
    return mc_fma(s, mc_atanh_series(s, mc_splat(2)), high);
}
