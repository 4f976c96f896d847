/* The accept step of Metropolis et al. (1953) and Hastings (1970). */
#pragma once

#include "engine/batch.h"

/* Some coordinates of one vector of points, and the log density of the whole points. */
struct mc_site {
    mc_real *position, *lp;
    size_t count;
};

/* Moves the lanes that accept proposal[site.count], and returns them.
 * log_ratio is log(p(y) q(x | y) / (p(x) q(y | x))). */
MC_INLINE mc_mask mc_metropolis(struct mc_random *random, struct mc_site site,
                                const mc_real *proposal, mc_real proposal_lp, mc_real log_ratio)
{
    mc_mask accepted = mc_random_chance(random, log_ratio);
    for (size_t i = 0; i < site.count; i++)
        site.position[i] = mc_select(accepted, proposal[i], site.position[i]);
    *site.lp = mc_select(accepted, proposal_lp, *site.lp);
    return accepted;
}

/* The same as a whole transition of vector v, whose outcome it records. */
MC_INLINE mc_mask mc_metropolis_step(struct mc_batch *batch, size_t v, const mc_real *proposal,
                                     mc_real proposal_lp, mc_real log_ratio)
{
    struct mc_site site = {&batch->position[v * batch->dim], &batch->lp[v], batch->dim};
    mc_mask accepted = mc_metropolis(&batch->random[v], site, proposal, proposal_lp, log_ratio);
    batch->moved[v] = accepted;
    batch->acceptance[v] = mc_indicator(accepted);
    return accepted;
}
