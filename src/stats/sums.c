#include "stats/sums.h"

#include "parallel/exchange.h"
#include "parallel/ranks.h"

struct scratch {
    double left[MC_TILE], right[MC_TILE], sent[MC_TILE];
};
MC_FITS_SCRATCH(struct scratch);

struct tree {
    const struct mc_halves *halves;
    const struct mc_sum *sum;
    size_t per_block, count;            /* of all terms */
    size_t first, end;                  /* of this rank's */
    const struct mc_spill_array *terms; /* each gives way to the subtree that begins with it */
};

static size_t terms_per_block(const struct mc_halves *halves, size_t values)
{
    return values ? mc_divide_up(mc_times(halves->block, halves->draws), values) : 1;
}

size_t mc_sum_bytes(const struct mc_halves *halves, size_t values, size_t size)
{
    size_t blocks = mc_divide_up(halves->chains, halves->block);
    return mc_stack_bytes(mc_times(blocks, terms_per_block(halves, values)), size);
}

static void store_term(void *context, size_t index, void *scratch)
{
    const struct tree *tree = context;
    const struct mc_sum *sum = tree->sum;
    struct mc_slice chains =
        mc_part(tree->halves->chains, tree->halves->block, index / tree->per_block);
    struct mc_slice items =
        mc_even_part(chains.count * sum->items, tree->per_block, index % tree->per_block);
    items.first += chains.first * sum->items;
    mc_spill_array_put(tree->terms, index, 1, sum->term(sum->context, items, scratch));
}

static void *term_at(const struct tree *tree, size_t index, void *buffer)
{
    return mc_spill_array_view(tree->terms, index - tree->first, 1, buffer);
}

static void join_to(const struct tree *tree, size_t index, const double *next, void *buffer)
{
    double *into = term_at(tree, index, buffer);
    if (tree->sum->join)
        tree->sum->join(into, next);
    else
        for (size_t i = 0; i < tree->sum->size / sizeof *into; i++)
            into[i] += next[i];
    mc_spill_array_put(tree->terms, index - tree->first, 1, into);
}

static size_t holder_of(const struct tree *tree, size_t index)
{
    return ((index / tree->per_block + 1) * tree->terms->work->ranks - 1) / tree->halves->blocks;
}

/* Joins subtrees of `span` terms. Only a rank's first and last can have their partner elsewhere. */
static void join_level(const struct tree *tree, size_t span, struct scratch *scratch)
{
    size_t index = mc_divide_up(tree->first, span) * span, to = MC_NO_RANK, from = MC_NO_RANK;
    const void *sent = scratch->sent;
    if (index < tree->end && index / span % 2) {
        sent = term_at(tree, index, scratch->sent);
        to = holder_of(tree, index - span);
        index += span;
    }
    for (; index + span < tree->end; index += 2 * span)
        join_to(tree, index, term_at(tree, index + span, scratch->right), scratch->left);
    if (index < tree->end && index + span < tree->count)
        from = holder_of(tree, index + span);
    if (to != MC_NO_RANK || from != MC_NO_RANK)
        mc_send_receive(sent, to, scratch->right, from, tree->sum->size);
    if (from != MC_NO_RANK)
        join_to(tree, index, scratch->right, scratch->left);
}

const void *mc_sum_over_chains(struct mc_workspace *work, const struct mc_halves *halves,
                               const struct mc_sum *sum)
{
    size_t per_block = terms_per_block(halves, sum->values);
    size_t first = halves->first_chain / halves->block * per_block;
    size_t count = mc_divide_up(halves->chains, halves->block) * per_block;
    MC_SCOPED_SPILL_ARRAY(terms, work, count, sum->size);
    struct tree tree = {halves, sum,           per_block, halves->blocks * per_block,
                        first,  first + count, &terms};
    mc_each_job(work, count, store_term, &tree);
    if (mc_with_other_ranks(work))
        mc_agree(MC_OK, &(struct mc_error){0});
    struct scratch *scratch = mc_scratch_of(work, 0);
    for (size_t span = 1; span < tree.count; span *= 2)
        join_level(&tree, span, scratch);
    mc_spill_array_get(&terms, 0, 1, scratch->left);
    if (mc_with_other_ranks(work))
        mc_broadcast(scratch->left, sum->size, 0);
    return scratch->left;
}
