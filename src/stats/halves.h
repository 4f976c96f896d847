/* The split of chains into halves, and of halves into the pieces that passes work on. The sizes
 * fix the order of every sum, so they depend on nothing but the shape of the draws. */
#pragma once

#include "base/size.h"

#include <stdbool.h>

enum {
    MC_PIECE = 4096,       /* the most values in a piece */
    MC_JOB_VALUES = 32768, /* and in a job's pieces together */
    MC_JOB_PIECES = 1024,
};

struct mc_halves {
    size_t chains, draws;
    size_t count, length; /* a chain of odd length has a middle draw that is in neither half */
    size_t pieces_each, pieces;
    size_t pieces_per_job, jobs;
};

static inline struct mc_halves mc_halves_of(size_t chains, size_t draws)
{
    struct mc_halves h = {.chains = chains, .draws = draws, .length = draws / 2};
    h.count = h.length ? mc_times(2, chains) : 0;
    h.pieces_each = mc_divide_up(h.length, MC_PIECE);
    h.pieces = mc_times(h.count, h.pieces_each);
    size_t longest = mc_larger(1, mc_smaller(h.length, MC_PIECE));
    h.pieces_per_job = mc_smaller(MC_JOB_VALUES / longest, MC_JOB_PIECES);
    h.jobs = mc_divide_up(h.pieces, h.pieces_per_job);
    return h;
}

struct mc_slice {
    size_t first, count;
};

/* Part `index` of `total` things that are cut into parts of `size`. */
static inline struct mc_slice mc_part(size_t total, size_t size, size_t index)
{
    return (struct mc_slice){index * size, mc_smaller(size, total - index * size)};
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
