#include "models/streams.h"

#include "lanes/variates.h"

#include <mcsweep/variates.h>

#include <string.h>

_Static_assert(sizeof(struct mc_random) <= sizeof(struct mc_streams), "the room is too small");

static void next_variate(void *streams, unsigned lanes, enum mc_variate kind, void *in_and_out)
{
    mc_real *number = in_and_out;
    mc_mask wanted = mc_lanes_of((struct mc_rng){.lanes = lanes});
    if (kind == MC_VARIATE_UNIFORM)
        *number = mc_uniform_where(streams, wanted);
    else if (kind == MC_VARIATE_NORMAL)
        *number = mc_normal_where(streams, wanted);
    else if (kind == MC_VARIATE_GAMMA)
        *number = mc_gamma_where(streams, wanted, *number);
    else
        *number = mc_normal_above_where(streams, wanted, *number);
}

static void next_double(void *streams, unsigned lanes, enum mc_variate kind, void *in_and_out)
{
    double value;
    memcpy(&value, in_and_out, sizeof value);
    mc_real number = mc_splat(value);
    next_variate(streams, lanes & 1, kind, &number);
    memcpy(in_and_out, &number, sizeof value);
}

/* SplitMix64, as the authors of xoshiro advise. */
static struct mc_random *seed_streams(struct mc_streams *room, mc_bits seeds)
{
    struct mc_random *random = (struct mc_random *)room;
    for (int word = 0; word < 4; word++) {
        mc_bits z = seeds += 0x9e3779b97f4a7c15;
        z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
        z = (z ^ z >> 27) * 0x94d049bb133111eb;
        random->s[word] = z ^ z >> 31;
    }
    return random;
}

static struct mc_rng of_lanes(struct mc_streams *room, const uint64_t *seeds, const void *active)
{
    mc_bits words;
    memcpy(&words, seeds, sizeof words);
    return (struct mc_rng){seed_streams(room, words), mc_lane_bits(*(const mc_mask *)active),
                           next_variate};
}

static struct mc_rng of_point(struct mc_streams *room, uint64_t seed)
{
    return (struct mc_rng){seed_streams(room, seed + (mc_bits){0}), 1, next_double};
}

const struct mc_stream_functions MC_VARIANT(mc_stream_functions) = {of_lanes, of_point,
                                                                    next_variate};
