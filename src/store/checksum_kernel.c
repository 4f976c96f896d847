/* The incremental hash of Bellare and Micciancio (1997): a sum over the values, each mixed with its
 * place. The mixer is SplitMix64's, a bijection, so damage to any one value is always found. */
#include "store/checksums.h"

#include <mcsweep/lanes.h>
#include <string.h>

static const uint64_t golden_ratio = 0x9E3779B97F4A7C15;

MC_INLINE mc_bits mix(mc_bits z)
{
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
}

MC_INLINE mc_bits widen(const unsigned char *values, size_t bytes, size_t count)
{
    mc_bits wide = {0};
    for (size_t lane = 0; lane < count; lane++) {
        uint32_t narrow;
        uint64_t whole;
        wide[lane] = bytes == 1   ? values[lane]
                     : bytes == 4 ? (memcpy(&narrow, values + 4 * lane, 4), narrow)
                                  : (memcpy(&whole, values + 8 * lane, 8), whole);
    }
    return wide;
}

MC_INLINE uint64_t sum_as(const unsigned char *values, size_t bytes, uint64_t first, size_t count)
{
    mc_bits lanes, sums = {0};
    for (size_t lane = 0; lane < MC_LANES; lane++)
        lanes[lane] = lane;
    mc_bits keys = (first + 1 + lanes) * golden_ratio;
    for (; count >= MC_LANES; count -= MC_LANES, values += MC_LANES * bytes) {
        sums += mix(widen(values, bytes, MC_LANES) + keys);
        keys += MC_LANES * golden_ratio;
    }
    sums += mix(widen(values, bytes, count) + keys) & (mc_bits)(lanes < count);
    uint64_t total = 0;
    for (size_t lane = 0; lane < MC_LANES; lane++)
        total += sums[lane];
    return total;
}

static uint64_t sum(const void *values, size_t value_bytes, uint64_t first, size_t count)
{
    return value_bytes == 8   ? sum_as(values, 8, first, count)
           : value_bytes == 4 ? sum_as(values, 4, first, count)
                              : sum_as(values, 1, first, count);
}

const struct mc_checksum_kernel MC_VARIANT(mc_checksum_kernel) = {sum};
