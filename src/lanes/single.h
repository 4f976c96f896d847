/* Single precision: two vectors' lanes in one register, first those of one and then the other's.
 * As in mcsweep/lanes.h, every operation gives the same bits in a lane at every width. */
#pragma once

#include <mcsweep/lanes.h>

typedef float mc_single __attribute__((vector_size(8 * MC_LANES)));
typedef int32_t mc_single_bits __attribute__((vector_size(8 * MC_LANES)));

MC_INLINE mc_single mc_single_splat(float value)
{
    return value - (mc_single){0};
}

/* a * b + c, rounded once. */
MC_INLINE mc_single mc_single_fma(mc_single a, mc_single b, mc_single c)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_fmadd_ps(a, b, c);
#elif defined(MC_SIMD_AVX2)
    return _mm256_fmadd_ps(a, b, c);
#else
    for (int i = 0; i < 2 * MC_LANES; i++)
        c[i] = __builtin_fmaf(a[i], b[i], c[i]);
    return c;
#endif
}

MC_INLINE mc_single mc_single_sqrt(mc_single x)
{
#if defined(MC_SIMD_AVX512)
    return _mm512_sqrt_ps(x);
#elif defined(MC_SIMD_AVX2)
    return _mm256_sqrt_ps(x);
#else
    for (int i = 0; i < 2 * MC_LANES; i++)
        x[i] = __builtin_sqrtf(x[i]);
    return x;
#endif
}

/* The low 32 bits of each lane of a and b, or the high. */
MC_INLINE mc_single_bits mc_single_halves(mc_bits a, mc_bits b, bool high)
{
#if defined(MC_SIMD_AVX512)
    mc_single_bits low = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (mc_single_bits)_mm512_permutex2var_epi32((__m512i)a, (__m512i)(low + (int32_t)high),
                                                     (__m512i)b);
#elif defined(MC_SIMD_AVX2)
    __m256 mixed = high ? _mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd)
                        : _mm256_shuffle_ps((__m256)a, (__m256)b, 0x88);
    return (mc_single_bits)_mm256_permute4x64_pd((__m256d)mixed, 0xd8);
#else
    int shift = high ? 32 : 0;
    return (mc_single_bits){(int32_t)(a[0] >> shift), (int32_t)(a[1] >> shift),
                            (int32_t)(b[0] >> shift), (int32_t)(b[1] >> shift)};
#endif
}

/* Vector i of those that singles[] holds. */
MC_INLINE mc_real mc_single_widen(const mc_single *singles, size_t i)
{
    const float *x = (const float *)singles + i * MC_LANES;
#if defined(MC_SIMD_AVX512)
    return _mm512_cvtps_pd(_mm256_load_ps(x));
#elif defined(MC_SIMD_AVX2)
    return _mm256_cvtps_pd(_mm_load_ps(x));
#else
    return (mc_real){x[0], x[1]};
#endif
}
