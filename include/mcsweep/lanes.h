/* The lane type: one number for each of several chains, with C's ordinary operators.
 *
 * Only this header knows the instruction set, which the build names with -DMC_SIMD_<NAME>.
 * Every operation here gives the same bits in a lane at every width. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(MC_SIMD_AVX512)
#include <immintrin.h>
#define MC_LANES 8
#define MC_VARIANT(name) name##_avx512
#elif defined(MC_SIMD_AVX2)
#include <immintrin.h>
#define MC_LANES 4
#define MC_VARIANT(name) name##_avx2
#elif defined(MC_SIMD_NEON)
#include <arm_neon.h>
#define MC_LANES 2
#define MC_VARIANT(name) name##_neon
#else
#define MC_LANES 2
#define MC_VARIANT(name) name##_portable
#endif

#define MC_INLINE static inline __attribute__((always_inline))

typedef double mc_real __attribute__((vector_size(8 * MC_LANES)));
typedef uint64_t mc_bits __attribute__((vector_size(8 * MC_LANES)));
/* What a comparison gives: all ones in a lane where it holds, else zero. Combine with & | ~. */
typedef int64_t mc_mask __attribute__((vector_size(8 * MC_LANES)));

/* The same value in every lane. Subtracting zero keeps the sign of a negative zero. */
MC_INLINE mc_real mc_splat(double value)
{
    return value - (mc_real){0};
}

MC_INLINE mc_real mc_select(mc_mask condition, mc_real if_true, mc_real if_false)
{
#if defined(MC_SIMD_AVX2)
    return _mm256_blendv_pd(if_false, if_true, (mc_real)condition);
#else
    return (mc_real)((condition & (mc_mask)if_true) | (~condition & (mc_mask)if_false));
#endif
}

/* 1 where the condition holds, else 0. */
MC_INLINE mc_real mc_indicator(mc_mask condition)
{
    return (mc_real)(condition & (mc_mask)mc_splat(1));
}

/* Bit i is set if the condition holds in lane i. */
MC_INLINE unsigned mc_lane_bits(mc_mask condition)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_movepi64_mask((__m512i)condition);
#elif defined(MC_SIMD_AVX2)
    return (unsigned)_mm256_movemask_pd((mc_real)condition);
#else
    return (unsigned)((condition[0] & 1) | (condition[1] & 2));
#endif
}

MC_INLINE bool mc_any(mc_mask condition)
{
    return mc_lane_bits(condition) != 0;
}

MC_INLINE bool mc_all(mc_mask condition)
{
    return mc_lane_bits(condition) == (1U << MC_LANES) - 1;
}

/* a * b + c, rounded once. */
MC_INLINE mc_real mc_fma(mc_real a, mc_real b, mc_real c)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_fmadd_pd(a, b, c);
#elif defined(MC_SIMD_AVX2)
    return _mm256_fmadd_pd(a, b, c);
#elif defined(MC_SIMD_NEON)
    return vfmaq_f64(c, a, b);
#else
    return (mc_real){__builtin_fma(a[0], b[0], c[0]), __builtin_fma(a[1], b[1], c[1])};
#endif
}

MC_INLINE mc_real mc_sqrt(mc_real x)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_sqrt_pd(x);
#elif defined(MC_SIMD_AVX2)
    return _mm256_sqrt_pd(x);
#elif defined(MC_SIMD_NEON)
    return vsqrtq_f64(x);
#else
    return (mc_real){__builtin_sqrt(x[0]), __builtin_sqrt(x[1])};
#endif
}

MC_INLINE mc_real mc_abs(mc_real x)
{
    return (mc_real)((mc_bits)x & INT64_MAX);
}

/* Both give b if either argument is NaN. */
MC_INLINE mc_real mc_max(mc_real a, mc_real b)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_max_pd(a, b);
#elif defined(MC_SIMD_AVX2)
    return _mm256_max_pd(a, b);
#else
    return mc_select(a > b, a, b);
#endif
}

MC_INLINE mc_real mc_min(mc_real a, mc_real b)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_min_pd(a, b);
#elif defined(MC_SIMD_AVX2)
    return _mm256_min_pd(a, b);
#else
    return mc_select(a < b, a, b);
#endif
}

/* The low 32 bits times the high 32 bits. */
MC_INLINE mc_bits mc_multiply_halves(mc_bits x)
{
#if defined(MC_SIMD_AVX512)
    return (mc_bits)_mm512_mul_epu32((__m512i)x, (__m512i)(x >> 32));
#elif defined(MC_SIMD_AVX2)
    return (mc_bits)_mm256_mul_epu32((__m256i)x, (__m256i)(x >> 32));
#else
    return (x & UINT32_MAX) * (x >> 32);
#endif
}

MC_INLINE mc_mask mc_is_finite(mc_real x)
{
    return mc_abs(x) < __builtin_inf();
}

/* Whether every lane is positive, finite and not subnormal. */
MC_INLINE bool mc_all_normal(mc_real x)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_fpclass_pd_mask(x, 0xff) == 0;
#else
    return mc_all((x >= 0x1p-1022) & (x < __builtin_inf()));
#endif
}

MC_INLINE mc_mask mc_is_nan(mc_real x)
{
    return ~(mc_abs(x) <= __builtin_inf());
}
