/* Maths on lanes. Every argument may be an mc_real or a plain number, and every result is an
 * mc_real with the same bits at every width. */
#pragma once

#include <mcsweep/elementary.h>

#include <math.h>

#define MC_PI 0x1.921fb54442d18p+1
#define MC_LOG_SQRT_2PI 0x1.d67f1c864beb5p-1

MC_INLINE mc_real mc_unchanged(mc_real x)
{
    return x;
}

#define MC_REAL(x) _Generic((x), mc_real : mc_unchanged, default : mc_splat)(x)

#define mc_abs(x) mc_abs(MC_REAL(x))
#define mc_exp(x) mc_exp(MC_REAL(x))
#define mc_log(x) mc_log(MC_REAL(x))
#define mc_sqrt(x) mc_sqrt(MC_REAL(x))
#define mc_max(a, b) mc_max(MC_REAL(a), MC_REAL(b))
#define mc_min(a, b) mc_min(MC_REAL(a), MC_REAL(b))
#define mc_log_sum_exp(a, b) mc_log_sum_exp(MC_REAL(a), MC_REAL(b))
#define mc_fma(a, b, c) mc_fma(MC_REAL(a), MC_REAL(b), MC_REAL(c))
#define mc_select(condition, a, b) mc_select(condition, MC_REAL(a), MC_REAL(b))

/* SLEEF's names for this variant. */
#if defined(MC_SIMD_AVX512)
#define MC_SLEEF(name, ulps) Sleef_finz_##name##d8_##ulps##avx512f
#elif defined(MC_SIMD_AVX2)
#define MC_SLEEF(name, ulps) Sleef_finz_##name##d4_##ulps##avx2
#elif defined(MC_SIMD_NEON)
#define MC_SLEEF(name, ulps) Sleef_finz_##name##d2_##ulps##advsimd
#else
#define MC_SLEEF(name, ulps) Sleef_finz_##name##d1_##ulps##purecfma
#define MC_SLEEF_IS_SCALAR
#endif

#ifdef MC_SLEEF_IS_SCALAR
typedef double mc_sleef_number;
#define MC_APPLY(f, x) ((mc_real){f((x)[0]), f((x)[1])})
#define MC_APPLY_2(f, x, y) ((mc_real){f((x)[0], (y)[0]), f((x)[1], (y)[1])})
#else
typedef mc_real mc_sleef_number;
#define MC_APPLY(f, x) f(x)
#define MC_APPLY_2(f, x, y) f(x, y)
#endif

/* X(name, ulps) for those of one argument, X2 for two. A change needs a new MC_ABI_VERSION. */
// clang-format off
#define MC_EACH_SLEEF(X, X2)                                                                       \
    X(expm1, u10) X(log10, u10) X(lgamma, u10) X(erf, u10) X(erfc, u15) X(sin, u10) X(cos, u10)    \
    X(tan, u10) X(asin, u10) X(acos, u10) X(atan, u10) X(sinh, u10) X(cosh, u10) X(tanh, u10)      \
    X2(atan2, u10) X2(pow, u10)
// clang-format on

#define MC_SLEEF_MEMBER(name, ulps) mc_sleef_number (*name##_of)(mc_sleef_number);
#define MC_SLEEF_MEMBER_2(name, ulps)                                                              \
    mc_sleef_number (*name##_of)(mc_sleef_number, mc_sleef_number);
struct mc_sleef {
    MC_EACH_SLEEF(MC_SLEEF_MEMBER, MC_SLEEF_MEMBER_2)
};

/* mcsweep itself links SLEEF. A model needs neither its header nor its symbols: it calls through a
 * table that mcsweep fills in, by stubs that the compiler knows to have no effects. */
#ifdef MC_LINKS_SLEEF
#define MC_SLEEF_STUB(name, ulps, parameters, arguments)                                           \
    __attribute__((const)) mc_sleef_number MC_SLEEF(name, ulps) parameters;
#else
__attribute__((weak, visibility("default"))) struct mc_sleef MC_VARIANT(mc_sleef);
#define MC_SLEEF_STUB(name, ulps, parameters, arguments)                                           \
    __attribute__((const, noinline, unused)) static mc_sleef_number MC_SLEEF(name, ulps)           \
        parameters                                                                                 \
    {                                                                                              \
        return MC_VARIANT(mc_sleef).name##_of arguments;                                           \
    }
#endif

#define MC_FROM_SLEEF(name, ulps)                                                                  \
    MC_SLEEF_STUB(name, ulps, (mc_sleef_number x), (x))                                            \
    MC_INLINE mc_real mc_##name(mc_real x)                                                         \
    {                                                                                              \
        return MC_APPLY(MC_SLEEF(name, ulps), x);                                                  \
    }
#define MC_FROM_SLEEF_2(name, ulps)                                                                \
    MC_SLEEF_STUB(name, ulps, (mc_sleef_number x, mc_sleef_number y), (x, y))                      \
    MC_INLINE mc_real mc_##name(mc_real x, mc_real y)                                              \
    {                                                                                              \
        return MC_APPLY_2(MC_SLEEF(name, ulps), x, y);                                             \
    }
MC_EACH_SLEEF(MC_FROM_SLEEF, MC_FROM_SLEEF_2)

#define mc_expm1(x) mc_expm1(MC_REAL(x))
#define mc_lgamma(x) mc_lgamma(MC_REAL(x))
#define mc_erf(x) mc_erf(MC_REAL(x))
#define mc_erfc(x) mc_erfc(MC_REAL(x))
#define mc_sin(x) mc_sin(MC_REAL(x))
#define mc_cos(x) mc_cos(MC_REAL(x))
#define mc_tan(x) mc_tan(MC_REAL(x))
#define mc_asin(x) mc_asin(MC_REAL(x))
#define mc_acos(x) mc_acos(MC_REAL(x))
#define mc_atan(x) mc_atan(MC_REAL(x))
#define mc_sinh(x) mc_sinh(MC_REAL(x))
#define mc_cosh(x) mc_cosh(MC_REAL(x))
#define mc_tanh(x) mc_tanh(MC_REAL(x))
#define mc_log10(x) mc_log10(MC_REAL(x))
#define mc_atan2(y, x) mc_atan2(MC_REAL(y), MC_REAL(x))
#define mc_pow(x, y) mc_pow(MC_REAL(x), MC_REAL(y))

MC_INLINE mc_real mc_floor(mc_real x)
{
    for (int lane = 0; lane < MC_LANES; lane++)
        x[lane] = floor(x[lane]);
    return x;
}
#define mc_floor(x) mc_floor(MC_REAL(x))

/* Halves go away from zero, as in C. */
MC_INLINE mc_real mc_round(mc_real x)
{
    mc_real size = mc_abs(x), below = mc_floor(size);
    mc_bits sign = (mc_bits)x ^ (mc_bits)size;
    return (mc_real)((mc_bits)(below + mc_indicator(size - below >= 0.5)) | sign);
}
#define mc_round(x) mc_round(MC_REAL(x))

/* C's is exact, so it has the same bits everywhere. SLEEF's is undefined for huge quotients. */
MC_INLINE mc_real mc_fmod(mc_real x, mc_real y)
{
    for (int lane = 0; lane < MC_LANES; lane++)
        x[lane] = fmod(x[lane], y[lane]);
    return x;
}
#define mc_fmod(x, y) mc_fmod(MC_REAL(x), MC_REAL(y))

MC_INLINE mc_real mc_square(mc_real x)
{
    return x * x;
}
#define mc_square(x) mc_square(MC_REAL(x))

MC_INLINE mc_real mc_log1p(mc_real x)
{
    /* The second term restores what rounding took from the sum. */
    mc_real sum = 1 + x;
    return mc_log(sum) + mc_select((sum > 0) & (sum < 0x1p53), (x - (sum - 1)) / sum, 0);
}
#define mc_log1p(x) mc_log1p(MC_REAL(x))

/* log(1 + exp(x)). */
MC_INLINE mc_real mc_log1p_exp(mc_real x)
{
    return mc_max(0, x) + mc_log1p_of_fraction(mc_exp_of_negative(-mc_abs(x)));
}
#define mc_log1p_exp(x) mc_log1p_exp(MC_REAL(x))

/* 1 / (1 + exp(-x)). */
MC_INLINE mc_real mc_inv_logit(mc_real x)
{
    mc_real small = mc_exp_of_negative(-mc_abs(x));
    return mc_select(x < 0, small, 1) / (1 + small);
}
#define mc_inv_logit(x) mc_inv_logit(MC_REAL(x))

MC_INLINE mc_real mc_logit(mc_real p)
{
    return mc_log(p / (1 - p));
}
#define mc_logit(p) mc_logit(MC_REAL(p))

/* log(exp(terms[0]) + ... + exp(terms[count - 1])) for a count of at least 1. */
MC_INLINE mc_real mc_log_sum_exp_of(const mc_real *terms, int count)
{
    if (count == 2)
        return mc_log_sum_exp(terms[0], terms[1]);
    mc_real high = terms[0], sum = {0};
    for (int i = 1; i < count; i++)
        high = mc_max(terms[i], high);
    for (int i = 0; i < count; i++)
        sum += mc_exp_of_negative(mc_select(terms[i] == high, 0, terms[i] - high));
    return high + mc_log(sum);
}

/* A product of positive numbers that neither overflows nor underflows. Its logarithm costs far less
 * than the sum of theirs. */
struct mc_product {
    mc_real recent, log_earlier;
};

MC_INLINE struct mc_product mc_empty_product(void)
{
    return (struct mc_product){.recent = mc_splat(1)};
}

MC_INLINE void mc_multiply(struct mc_product *product, mc_real factor)
{
    mc_real next = product->recent * factor;
    if (__builtin_expect(!mc_all_normal(next), 0)) {
        mc_mask fits = (next >= 0x1p-1022) & (next < INFINITY);
        mc_real whole = mc_log_of_normal(product->recent) + mc_log(factor);
        product->log_earlier += mc_select(fits, 0, whole);
        next = mc_select(fits, next, 1);
    }
    product->recent = next;
}
#define mc_multiply(product, factor) mc_multiply(product, MC_REAL(factor))

MC_INLINE mc_real mc_log_product(struct mc_product product)
{
    return product.log_earlier + mc_log_of_normal(product.recent);
}

/* The derivative of lgamma. */
static inline mc_real mc_digamma(mc_real x)
{
    /* Reflect to a positive argument, step up by 10, and use the asymptotic series there. */
    static const double series[] = {1. / 12,  -1. / 120,     1. / 252, -1. / 240,
                                    1. / 132, -691. / 32760, 1. / 12};
    mc_mask reflected = x <= 0;
    mc_real y = mc_select(reflected, 1 - x, x), steps = {0};
    for (int i = 9; i >= 0; i--)
        steps += 1 / (y + (double)i);
    mc_real inverse = 1 / (y + 10), square = inverse * inverse;
    mc_real result =
        mc_log(y + 10) - 0.5 * inverse - square * mc_polynomial(square, series, 7) - steps;
    if (mc_any(reflected)) {
        mc_real fraction = x - ((x + MC_ROUNDER) - MC_ROUNDER);
        result = mc_select(reflected, result - MC_PI / mc_tan(MC_PI * fraction), result);
    }
    return result;
}
#define mc_digamma(x) mc_digamma(MC_REAL(x))

/* The standard normal distribution function. */
MC_INLINE mc_real mc_phi(mc_real x)
{
    return 0.5 * mc_erfc(x * -0x1.6a09e667f3bcdp-1);
}
#define mc_phi(x) mc_phi(MC_REAL(x))

/* Its logarithm, which stays finite far into the lower tail. */
static inline mc_real mc_log_phi(mc_real x)
{
    static const double mills[] = {1, -1, 3, -15, 105, -945, 10395, -135135};
    mc_real tail = mc_phi(-mc_abs(x));
    mc_real result = mc_select(x < 0, mc_log(tail), mc_log1p(-tail));
    if (mc_any(x < -30)) {
        mc_real ratio = mc_polynomial(1 / (x * x), mills, 8) / -x;
        result = mc_select(x < -30, mc_log(ratio) - 0.5 * x * x - MC_LOG_SQRT_2PI, result);
    }
    return result;
}
#define mc_log_phi(x) mc_log_phi(MC_REAL(x))
