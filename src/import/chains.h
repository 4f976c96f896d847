/* The chains of one step size, before they are thinned and cut to their common length. */
#pragma once

#include "import/pool.h"

struct mc_chain_set {
    const struct mc_pool *pool;
    size_t count;
    struct mc_chain *chains;
};

enum { MC_BLOCK_VALUES = 1 << 15 };

/* As mc_read_block, of chains that are not yet part of a step. */
static inline int mc_read_chains(const struct mc_chain *chains, struct mc_block_request block,
                                 double *values, struct mc_error *err)
{
    return mc_read_block(&(struct mc_step){.chain = chains, .every = 1}, &block, values, err);
}

/* From the start of each chain: `count` rows, or that share of them. */
void mc_discard_rows(struct mc_chain_set *set, size_t count, double share);

/* Takes out chains whose draws are, or begin, those of another. */
int mc_drop_copies(struct mc_chain_set *set, struct mc_error *err);

/* Shortens chains that end in draws of nothing but NaN, and counts them. */
int mc_trim_padding(struct mc_chain_set *set, size_t *trimmed, struct mc_error *err);

/* Sets each chain's acceptance to the share of its draws that differ from the one before, unless
 * the chains never repeat a draw. */
int mc_count_moves(struct mc_chain_set *set, struct mc_error *err);

/* Replaces weighted rows by unweighted draws in the spool, with the selection applied. Sets what
 * `step` says of weights. */
int mc_apply_weights(struct mc_arena *arena, struct mc_spill *spool,
                     const struct mc_selection *selection, struct mc_chain_set *set,
                     struct mc_step *step, struct mc_error *err);

/* Moves the chains that the selection names from `set` to `dropped`. */
int mc_drop_chosen(struct mc_arena *arena, const struct mc_selection *selection,
                   struct mc_chain_set *set, struct mc_chain_set *dropped, struct mc_error *err);
