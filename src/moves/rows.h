/* What the moves on the rows of a count share: a proposal of a whole point, and its accept step. */
#pragma once

#include "lanes/matrix.h"
#include "models/integers.h"
#include "moves/metropolis.h"

#include <mcsweep/maths.h>

struct mc_row_proposal {
    mc_real *point, *lp; /* [vectors][dim], [vectors] */
    mc_real *hastings;   /* all of the log ratio but the two densities */
    mc_mask *valid;      /* the other lanes stay where they are */
    mc_mask *remote;     /* far out, where the model may overflow */
    mc_mask *accepted;
};

static inline struct mc_row_proposal mc_row_proposal_describe(struct mc_layout *layout, size_t dim)
{
    struct mc_row_proposal proposal = {.point = mc_layout_scratch(layout, dim)};
    proposal.lp = mc_layout_scratch(layout, 1);
    proposal.hastings = mc_layout_scratch(layout, 1);
    proposal.valid = mc_layout_scratch(layout, 1);
    proposal.remote = mc_layout_scratch(layout, 1);
    proposal.accepted = mc_layout_scratch(layout, 1);
    return proposal;
}

/* At position[dim]. */
MC_INLINE mc_real mc_count_at(const struct mc_count *count, const mc_real *position)
{
    return mc_floor(position[count->coordinate] + 0.5);
}

/* Makes the proposal of vector v a copy of its position, and returns that copy. */
MC_INLINE mc_real *mc_row_proposal_begin(const struct mc_row_proposal *proposal,
                                         const struct mc_batch *batch, size_t v)
{
    mc_real *point = &proposal->point[v * batch->dim];
    mc_copy_all(&batch->position[v * batch->dim], point, batch->dim);
    proposal->hastings[v] = mc_splat(0);
    proposal->valid[v] = batch->active[v];
    proposal->remote[v] = (mc_mask){0};
    return point;
}

static inline void mc_row_proposal_decide(const struct mc_row_proposal *proposal,
                                          struct mc_batch *batch)
{
    batch->exploring = proposal->remote;
    mc_batch_density(batch, proposal->valid, proposal->point, proposal->lp);
    batch->exploring = NULL;
    for (size_t v = 0, dim = batch->dim; v < batch->vectors; v++) {
        struct mc_site site = {&batch->position[v * dim], &batch->lp[v], dim};
        proposal->accepted[v] =
            mc_metropolis(&batch->random[v], site, &proposal->point[v * dim], proposal->lp[v],
                          proposal->lp[v] - batch->lp[v] + proposal->hastings[v]);
        batch->moved[v] |= proposal->accepted[v];
    }
}
