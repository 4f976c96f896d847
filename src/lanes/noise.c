/* Box and Muller (1958) on floats. Each stage is a loop of its own, so that many pairs are in
 * flight. The polynomials are minimax fits, good to about 1e-6. */
#include "lanes/noise.h"

#include "base/size.h"
#include "lanes/single.h"

#include <math.h>

enum { BLOCK = 32 };

/* Each element serves two pairs of variates in each lane. */
struct block {
    mc_single angle[BLOCK], uniform[BLOCK], square[BLOCK];
    mc_single first[BLOCK], second[BLOCK];
};

/* Takes `each` words from one stream after another. */
struct source {
    struct mc_random stream, *home, *end;
    size_t each, left;
};

/* A word beyond the last stream's is spare, and leaves no trace. */
MC_INLINE mc_bits next_word(struct source *source)
{
    mc_bits word = mc_random_bits(&source->stream);
    if (--source->left == 0) {
        *source->home++ = source->stream;
        if (source->home < source->end) {
            source->stream = *source->home;
            source->left = source->each;
        }
    }
    return word;
}

MC_INLINE mc_single horner(mc_single x, const float *c, int count)
{
    mc_single sum = mc_single_splat(c[count - 1]);
#pragma GCC unroll 8
    for (int i = count - 2; i >= 0; i--)
        sum = mc_single_fma(sum, x, mc_single_splat(c[i]));
    return sum;
}

/* Uniform from -2^31 to 2^31. Among odd numbers each has its negative, and none is 0. */
MC_INLINE mc_single symmetric(mc_single_bits bits)
{
    return __builtin_convertvector(bits | 1, mc_single);
}

/* -2 log(|u| / 2^31) */
MC_INLINE mc_single squared_radius(mc_single u)
{
    static const float c[] = {-2.00000167F,  1.00002801F,  -0.666320562F, 0.497935861F,
                              -0.409095138F, 0.375654489F, -0.244219363F};
    /* |u| / 2^31 = 2^k (1 + f) with 1 + f between sqrt(1/2) and sqrt(2). */
    const int32_t root_half = 0x3f3504f3;
    mc_single_bits offset = ((mc_single_bits)u & INT32_MAX) - (root_half + (31 << 23));
    mc_single f = (mc_single)((offset & 0x7fffff) + root_half) - 1;
    mc_single k = __builtin_convertvector(offset >> 23, mc_single);
    return mc_single_fma(f, horner(f, c, 7), k * (float)(-2 * M_LN2));
}

/* The angle pi t / 2 covers a half circle, and the uniform's sign picks the half. */
MC_INLINE void make_pairs(struct source *source, struct block *block, size_t count)
{
    static const float sine[] = {1.57079518F, -0.645925939F, 0.0795006528F, -0.00437101489F};
    static const float cosine[] = {0.99999994F, -1.23369825F, 0.253650755F, -0.0208106283F,
                                   0.000858190644F};
    for (size_t i = 0; i < count; i++) {
        mc_bits a = next_word(source), b = next_word(source);
        block->angle[i] = symmetric(mc_single_halves(a, b, false)) * 0x1p-31F;
        block->uniform[i] = symmetric(mc_single_halves(a, b, true));
        block->square[i] = squared_radius(block->uniform[i]);
    }
    for (size_t i = 0; i < count; i++) {
        mc_single_bits sign = (mc_single_bits)block->uniform[i] & INT32_MIN;
        mc_single radius = (mc_single)((mc_single_bits)mc_single_sqrt(block->square[i]) ^ sign);
        mc_single t = block->angle[i], z = t * t;
        block->first[i] = radius * (t * horner(z, sine, 4));
        block->second[i] = radius * horner(z, cosine, 5);
    }
}

void mc_random_noise(struct mc_random *random, size_t vectors, mc_real *noise, size_t count)
{
    size_t each = (count + 1) / 2, column = 0;
    struct source source = {*random, random, random + vectors, each, each};
    struct block block;
    for (size_t left = vectors * each, pairs; left > 0; left -= pairs) {
        pairs = mc_smaller(left, 2 * (size_t)BLOCK);
        make_pairs(&source, &block, (pairs + 1) / 2);
        for (size_t i = 0; i < pairs; i++) {
            *noise++ = mc_single_widen(block.first, i);
            if (count % 2 && ++column == each)
                column = 0;
            else
                *noise++ = mc_single_widen(block.second, i);
        }
    }
}
