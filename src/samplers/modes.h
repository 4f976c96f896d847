/* Looks for modes by climbing from scattered points, and gives each a component of the fit. */
#pragma once

#include "samplers/climb.h"
#include "samplers/fit.h"

/* While the search lasts, the fit has just the chain's own component, and the modes wait in the
 * places after it. */
struct mc_modes {
    const struct mc_fit *fit;
    const struct mc_climb *climb;
    mc_real *count;
    mc_real *height;     /* [vectors][capacity]: the log density at each peak */
    mc_real *earlier_lp; /* of the chain, half way through the search */
    mc_real *surprise, *reach;
    struct mc_component *candidate;
};

/* The capacity that a fit needs, for as many modes as a chain's memory can afford. */
#define mc_modes_capacity MC_VARIANT(mc_modes_capacity)
size_t mc_modes_capacity(size_t dim);

#define mc_modes_describe MC_VARIANT(mc_modes_describe)
struct mc_modes mc_modes_describe(struct mc_layout *layout, const struct mc_fit *fit,
                                  const struct mc_climb *climb);

/* One climb for each chain. Rounds count from 0, and differ in where they start. */
#define mc_modes_search MC_VARIANT(mc_modes_search)
void mc_modes_search(const struct mc_modes *modes, struct mc_batch *batch, uint64_t round);

/* Ends the search: the modes that have some mass join the fit, and `count` counts only those.
 * A chain that is still climbing to a peak of unknown height gets none, since it would jump to them
 * and never return. */
#define mc_modes_adopt MC_VARIANT(mc_modes_adopt)
void mc_modes_adopt(const struct mc_modes *modes, struct mc_batch *batch);
