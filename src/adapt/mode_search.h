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

/* The count of modes is reported unless `name` is NULL. */
#define mc_mode_search_describe MC_VARIANT(mc_mode_search_describe)
struct mc_mode_search mc_mode_search_describe(struct mc_layout *layout,
                                              const struct mc_mixture *mixture,
                                              const struct mc_optimiser *optimiser,
                                              const char *name);

/* One optimisation for each chain. Rounds count from 0, and differ in where they start. */
#define mc_mode_search_round MC_VARIANT(mc_mode_search_round)
void mc_mode_search_round(const struct mc_mode_search *modes, struct mc_batch *batch,
                          uint64_t round);

/* Ends the search: the modes that have some mass join the fit, and `count` counts only those.
 * A chain that is still climbing to a peak of unknown height gets none, since it would jump to them
 * and never return. */
#define mc_mode_search_adopt MC_VARIANT(mc_mode_search_adopt)
void mc_mode_search_adopt(const struct mc_mode_search *modes, struct mc_batch *batch);

/* Or instead: adds to another fit, in these lanes, the modes that it lacks. `log_integral` is the
 * mass that it stands for. Returns how many; the fit must then be refreshed. */
#define mc_mode_search_supplement MC_VARIANT(mc_mode_search_supplement)
mc_real mc_mode_search_supplement(const struct mc_mode_search *modes, const struct mc_mixture *fit,
                                  size_t v, mc_mask lanes, mc_real log_integral);
