/* NH, the hash of UMAC (Black et al. 1999), with multiples of the golden ratio for keys. It is a
 * sum over the values, each mixed with its place, and misses damage about once in 2^32 times. */
#include "store/checksums.h"

#include <mcsweep/lanes.h>
#include <string.h>

/* Two sums, so that neither waits for its last addition. */
enum { VECTORS = 2, STRIDE = VECTORS * MC_LANES };
static const uint64_t golden_ratio = 0x9E3779B97F4A7C15;

MC_INLINE uint64_t bits_of(const unsigned char *value, size_t bytes)
{
    uint32_t half;
    uint64_t whole;
    return bytes == 1   ? *value
           : bytes == 4 ? (memcpy(&half, value, sizeof half), half)
                        : (memcpy(&whole, value, sizeof whole), whole);
}

MC_INLINE uint64_t sum_as(const unsigned char *values, size_t bytes, uint64_t first, size_t count)
{
    uint64_t sum = 0;
    size_t i = 0;
    if (MC_LANES > 2 && count >= STRIDE) { /* two lanes are slower than none */
        mc_bits keys[VECTORS], sums[VECTORS] = {0};
        for (size_t at = 0; at < STRIDE; at++)
            keys[at / MC_LANES][at % MC_LANES] = (first + at + 1) * golden_ratio;
        for (; i + STRIDE <= count; i += STRIDE)
            for (size_t v = 0; v < VECTORS; v++) {
                mc_bits bits;
                for (size_t lane = 0; lane < MC_LANES; lane++)
                    bits[lane] = bits_of(values + (i + v * MC_LANES + lane) * bytes, bytes);
                sums[v] += mc_multiply_halves(bits + keys[v]);
                keys[v] += STRIDE * golden_ratio;
            }
        for (size_t at = 0; at < STRIDE; at++)
            sum += sums[at / MC_LANES][at % MC_LANES];
    }
    for (; i < count; i++) {
        uint64_t z = bits_of(values + i * bytes, bytes) + (first + i + 1) * golden_ratio;
        sum += (z & UINT32_MAX) * (z >> 32);
    }
    return sum;
}

static uint64_t checksum(const void *values, size_t value_bytes, uint64_t first, size_t count)
{
    return value_bytes == 8   ? sum_as(values, 8, first, count)
           : value_bytes == 4 ? sum_as(values, 4, first, count)
                              : sum_as(values, 1, first, count);
}

const struct mc_checksum_kernel MC_VARIANT(mc_checksum_kernel) = {checksum};
