/* The struct mc_rng that a compiled model draws from. */
#pragma once

#include "lanes/simd.h"

#include <mcsweep/abi.h>

#include <stdint.h>

/* Room for the struct mc_random of any variant. */
struct mc_streams {
    _Alignas(64) char bytes[4 * 64];
};

struct mc_stream_functions {
    /* New streams for one vector, from seeds[lanes]. Only those in the mc_mask `active` advance. */
    struct mc_rng (*of_lanes)(struct mc_streams *room, const uint64_t *seeds, const void *active);
    /* The stream that a lane with this seed has, one double at a time. */
    struct mc_rng (*of_point)(struct mc_streams *room, uint64_t seed);
    /* The `next` of a struct mc_rng whose streams are a struct mc_random. */
    void (*next)(void *streams, unsigned lanes, enum mc_variate kind, void *argument_and_result);
};

MC_DECLARE_VARIANTS(struct mc_stream_functions, mc_stream_functions);

static inline struct mc_rng mc_rng_of_lanes(enum mc_simd simd, struct mc_streams *room,
                                            const uint64_t *seeds, const void *active)
{
    return MC_PICK_VARIANT(struct mc_stream_functions, mc_stream_functions, simd)
        ->of_lanes(room, seeds, active);
}

static inline struct mc_rng mc_rng_of_point(struct mc_streams *room, uint64_t seed)
{
    return mc_stream_functions_portable.of_point(room, seed);
}
