/* One random stream for each lane: xoshiro256+ (Blackman and Vigna 2021), top 52 bits. */
#pragma once

#include <mcsweep/elementary.h>

struct mc_random {
    mc_bits s[4];
};

enum mc_stream_purpose {
    MC_STREAM_START = 1,
    MC_STREAM_TRANSITIONS,
    MC_STREAM_GENERATED,
    MC_STREAM_PROBES
};

struct mc_stream_key {
    uint64_t seed, step_size_bits, chain, purpose;
};

#define mc_random_seed MC_VARIANT(mc_random_seed)
void mc_random_seed(struct mc_random *random, size_t lane, struct mc_stream_key key);

/* Fills normals[vectors][count] from random[vectors]. They are made in pairs, and an odd one out
 * is dropped. One call for many vectors is much faster than a call for each. */
#define mc_random_normals MC_VARIANT(mc_random_normals)
void mc_random_normals(struct mc_random *random, size_t vectors, mc_real *normals, size_t count);

/* To draw in some lanes only: draw from a copy, then keep the copy's progress in those lanes. */
MC_INLINE void mc_random_keep(struct mc_random *random, const struct mc_random *copy, mc_mask used)
{
    /* A loop would keep the copy in memory, where GCC writes it in pieces and loads then stall. */
#define KEEP(i) random->s[i] = (mc_bits)mc_select(used, (mc_real)copy->s[i], (mc_real)random->s[i])
    KEEP(0), KEEP(1), KEEP(2), KEEP(3);
#undef KEEP
}

MC_INLINE mc_bits mc_random_bits(struct mc_random *random)
{
    mc_bits *s = random->s;
    mc_bits result = s[0] + s[3], shifted = s[1] << 17;
    s[2] ^= s[0];
    s[3] ^= s[1];
    s[1] ^= s[2];
    s[0] ^= s[3];
    s[2] ^= shifted;
    s[3] = s[3] << 45 | s[3] >> 19;
    return result;
}

/* In the open interval (0, 1). */
MC_INLINE mc_real mc_uniform_of_bits(mc_bits bits)
{
    return (mc_real)(bits >> 12 | (mc_bits)mc_splat(1)) - (1 - 0x1p-53);
}

MC_INLINE mc_real mc_random_uniform(struct mc_random *random)
{
    return mc_uniform_of_bits(mc_random_bits(random));
}

MC_INLINE mc_real mc_random_exponential(struct mc_random *random)
{
    return -mc_log_of_normal(mc_random_uniform(random));
}

/* Holds in each lane with probability min(1, exp(log_probability)), and never for NaN. */
MC_INLINE mc_mask mc_random_chance(struct mc_random *random, mc_real log_probability)
{
    /* A double's exponent and a parabola in its fraction give its logarithm to within 0.0035. That
     * settles nearly every comparison with log(u), and the outcome is the same. */
    mc_real u = mc_random_uniform(random);
    mc_real exponent = (mc_real)((mc_bits)u >> 52 | (mc_bits)mc_splat(0x1p52)) - (0x1p52 + 1023);
    mc_real m = (mc_real)(((mc_bits)u & UINT64_MAX >> 12) | (mc_bits)mc_splat(1));
    mc_real parabola =
        mc_fma(m, mc_fma(m, mc_splat(-0.23903), mc_splat(1.40339)), mc_splat(-1.16094));
    mc_real margin = log_probability - mc_fma(exponent, mc_splat(0x1.62e42fefa39efp-1), parabola);
    mc_mask surely = margin > 0;
    if (__builtin_expect(mc_any(mc_abs(margin) < 0.004), 0))
        return mc_log_of_normal(u) < log_probability;
    return surely;
}
