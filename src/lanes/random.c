#include "lanes/random.h"

#include "base/hash.h"

void mc_random_seed(struct mc_random *random, size_t lane, struct mc_stream_key key)
{
    for (uint64_t word = 0; word < 4; word++)
        random->s[word][lane] = mc_hash(word, &key, sizeof key);
}

/* Box and Muller (1958). Each stage is a loop of its own, so that many pairs are in flight. */
enum { BLOCK = 32 };

struct pairs {
    mc_real squared_radius[BLOCK];
    mc_bits angle[BLOCK];
    mc_real *first[BLOCK], *second[BLOCK];
};

static void finish_pairs(struct pairs *pairs, size_t count)
{
    /* Chebyshev fits to sqrt(2) sin(pi t / 2) / t and sqrt(2) cos(pi t / 2) for |t| <= 1/2. */
    static const double sine[] = {
        0x1.1c5831add62e4p+1,  -0x1.d3ba5c1c5f465p-1,  0x1.cda106381dcb8p-4, -0x1.b1e9f34807cbep-8,
        0x1.dbd6f6b8a9057p-13, -0x1.5588a73e88afep-18, 0x1.5634879bdf5c2p-24};
    static const double cosine[] = {
        0x1.6a09e667f3bccp+0,  -0x1.bea5b6072b1ecp+0,  0x1.6f5a49b29085dp-2, -0x1.e36ab0b62dd2bp-6,
        0x1.54cb876c4eb32p-10, -0x1.2af4d2ca26f33p-15, 0x1.61741369cd96ep-21};
    for (size_t i = 0; i < count; i++) {
        /* Doubling the angle covers a half circle, and a spare bit picks the half. */
        mc_bits bits = pairs->angle[i];
        mc_real t = (mc_real)(bits >> 12 | (mc_bits)mc_splat(1)) - 1.5, square = t * t;
        mc_real s = t * mc_polynomial(square, sine, 7), c = mc_polynomial(square, cosine, 7);
        mc_real radius = (mc_real)((mc_bits)mc_sqrt(pairs->squared_radius[i]) | bits >> 11 << 63);
        *pairs->first[i] = radius * s * c;
        *pairs->second[i] = radius * mc_fma(-s, s, mc_splat(1));
    }
}

void mc_random_normals(struct mc_random *random, size_t vectors, mc_real *normals, size_t count)
{
    struct pairs pairs;
    mc_real dropped;
    size_t held = 0;
    for (size_t v = 0; v < vectors; v++, normals += count) {
        struct mc_random stream = random[v];
        for (size_t i = 0; i < count; i += 2) {
            pairs.squared_radius[held] = 2 * mc_random_exponential(&stream);
            pairs.angle[held] = mc_random_bits(&stream);
            pairs.first[held] = &normals[i];
            pairs.second[held] = i + 1 < count ? &normals[i + 1] : &dropped;
            if (++held == BLOCK) {
                finish_pairs(&pairs, held);
                held = 0;
            }
        }
        random[v] = stream;
    }
    finish_pairs(&pairs, held);
}
