/* The split of chains into halves, and of halves into the pieces that passes work on. The sizes
 * fix the order of every sum, so they depend on nothing but the shape of the draws. */
#pragma once

#include "base/size.h"

#include <stdbool.h>

enum {
    MC_PIECE = 4096,       /* the most values in a piece */
    MC_JOB_VALUES = 32768, /* and in a job's pieces together */
    MC_JOB_PIECES = 1024,
    MC_BLOCK_CHAINS = 64, /* the most in a block */
};

struct mc_slice {
    size_t first, count;
};

/* Part `index` of `total` things that are cut into parts of `size`. */
static inline struct mc_slice mc_part(size_t total, size_t size, size_t index)
{
    return (struct mc_slice){index * size, mc_smaller(size, total - index * size)};
}

/* The same for so many parts of about equal size. */
static inline struct mc_slice mc_even_part(size_t total, size_t parts, size_t index)
{
    if (parts <= 1)
        return (struct mc_slice){0, total};
    size_t first = total * index / parts;
    return (struct mc_slice){first, total * (index + 1) / parts - first};
}

/* Ranks that share a variable each hold whole blocks of its chains. */
struct mc_halves {
    size_t all_chains, all_count, blocks; /* of all ranks */
    size_t block;                         /* chains in each */
    size_t first_chain;                   /* of this rank; the rest are of its chains alone */
    size_t chains, draws;
    size_t count, length; /* a chain of odd length has a middle draw that is in neither half */
    size_t pieces_each, pieces;
    size_t pieces_per_job, jobs;
};

/* There may be no more ranks than blocks. */
static inline struct mc_halves mc_halves_of(size_t chains, size_t draws, size_t rank, size_t ranks)
{
    struct mc_halves h = {.all_chains = chains, .draws = draws, .length = draws / 2};
    h.block = mc_larger(1, mc_smaller(MC_JOB_VALUES / mc_larger(1, draws), MC_BLOCK_CHAINS));
    h.blocks = mc_divide_up(chains, h.block);
    struct mc_slice blocks = mc_even_part(h.blocks, ranks, rank);
    h.first_chain = blocks.first * h.block;
    h.chains = mc_smaller(mc_times(blocks.count, h.block), chains - h.first_chain);
    h.all_count = h.length ? mc_times(2, chains) : 0;
    h.count = h.length ? mc_times(2, h.chains) : 0;
    h.pieces_each = mc_divide_up(h.length, MC_PIECE);
    h.pieces = mc_times(h.count, h.pieces_each);
    size_t longest = mc_larger(1, mc_smaller(h.length, MC_PIECE));
    h.pieces_per_job = mc_smaller(MC_JOB_VALUES / longest, MC_JOB_PIECES);
    h.jobs = mc_divide_up(h.pieces, h.pieces_per_job);
    return h;
}

static inline struct mc_slice mc_pieces_of_job(const struct mc_halves *h, size_t job)
{
    return mc_part(h->pieces, h->pieces_per_job, job);
}

/* Places below are in the table [chain][draw]. */
static inline size_t mc_half_start(const struct mc_halves *h, size_t half)
{
    return half / 2 * h->draws + half % 2 * (h->draws - h->length);
}

static inline struct mc_slice mc_piece_span(const struct mc_halves *h, size_t piece)
{
    struct mc_slice span = mc_part(h->length, MC_PIECE, piece % h->pieces_each);
    span.first += mc_half_start(h, piece / h->pieces_each);
    return span;
}

static inline size_t mc_middle_count(const struct mc_halves *h)
{
    return h->draws % 2 * h->chains;
}

static inline size_t mc_middle(const struct mc_halves *h, size_t chain)
{
    return chain * h->draws + h->length;
}
