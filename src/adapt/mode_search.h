/* Looks for modes by optimising from scattered points, and gives each a component of the fit. */
#pragma once

#include "adapt/optimiser.h"
#include "moves/mixture.h"

/* While the search lasts, the fit has just the chain's own component, and the modes wait in the
 * places after it. */
struct mc_mode_search {
    const struct mc_mixture *mixture;
    const struct mc_optimiser *optimiser;
    mc_real *count;
    mc_real *height;     /* [vectors][capacity]: the log density at each peak */
    mc_real *earlier_lp; /* of the chain, half way through the search */
    mc_real *surprise, *reach;
    struct mc_component *candidate;
};

/* The capacity that a fit needs, for as many modes as a chain's memory can afford. */
#define mc_mode_search_capacity MC_VARIANT(mc_mode_search_capacity)
size_t mc_mode_search_capacity(size_t dim);

#define mc_mode_search_describe MC_VARIANT(mc_mode_search_describe)
struct mc_mode_search mc_mode_search_describe(struct mc_layout *layout,
                                              const struct mc_mixture *mixture,
                                              const struct mc_optimiser *optimiser);

/* One optimisation for each chain. Rounds count from 0, and differ in where they start. */
#define mc_mode_search_round MC_VARIANT(mc_mode_search_round)
void mc_mode_search_round(const struct mc_mode_search *modes, struct mc_batch *batch,
                          uint64_t round);

/* Ends the search: the modes that have some mass join the fit, and `count` counts only those.
 * A chain that is still climbing to a peak of unknown height gets none, since it would jump to them
 * and never return. */
#define mc_mode_search_adopt MC_VARIANT(mc_mode_search_adopt)
void mc_mode_search_adopt(const struct mc_mode_search *modes, struct mc_batch *batch);
