#pragma once

#include <stdint.h>
#include <string.h>

/* An integer that rises with the value, as a key for radix sorts. */
static inline uint64_t mc_ordered_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits ^ (-(bits >> 63) | UINT64_C(1) << 63);
}

static inline double mc_from_ordered_bits(uint64_t key)
{
    uint64_t bits = key ^ (((key >> 63) - 1) | UINT64_C(1) << 63);
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}
