/* Messages between pairs of ranks. No callback may abandon the work. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define MC_NO_RANK SIZE_MAX

/* Sends to one rank while it receives from another; either may be MC_NO_RANK. Since no rank may
 * have left the call, a series of these begins with mc_agree. */
void mc_send_receive(const void *sent, size_t to, void *received, size_t from, size_t size);

/* A part for each rank, of less than 2 GB. */
struct mc_parts {
    void *elements;
    size_t size;          /* of an element */
    const size_t *starts; /* [rank + 1] */
};

/* Collective. Each rank takes the parts that are meant for it, one at a time and always in the same
 * order. The buffer has room for `most` elements, which no part exceeds. */
typedef void mc_part_taker(void *context, const void *elements, size_t count);
void mc_send_parts(const struct mc_parts *parts, void *buffer, size_t most, mc_part_taker *take,
                   void *context);

/* Collective. The reverse: each rank answers the parts that it took, in that order. An answer lies
 * in the buffer, or else stays where it is until the call ends. */
typedef const void *mc_part_giver(void *context, size_t *count);
void mc_fetch_parts(const struct mc_parts *parts, const void *buffer, mc_part_giver *give,
                    void *context);
