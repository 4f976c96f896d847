/* The incremental hash of Bellare and Micciancio (1997): a sum over the values, each mixed with its
 * place. The mixer is SplitMix64's, a bijection, so damage to any one value is always found.
 * This is a lane source so that the compiler may vectorise it. */
#include "store/checksums.h"

#include <mcsweep/lanes.h>
#include <string.h>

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
    uint64_t sum = 0, place = first * golden_ratio;
    for (size_t i = 0; i < count; i++) {
        place += golden_ratio;
        uint64_t z = bits_of(values + i * bytes, bytes) + place;
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
        z = (z ^ z >> 27) * 0x94D049BB133111EB;
        sum += z ^ z >> 31;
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
