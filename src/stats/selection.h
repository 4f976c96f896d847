/* The median of repeats that lie unsorted on several ranks. */
#pragma once

#include "stats/repeats.h"

/* Collective. All ranks give the same sorted sample, which affects only the time. `spare` has room
 * for this rank's `count` repeats. */
double mc_select_median(const struct mc_spill_array *repeats, size_t count,
                        const struct mc_repeat *sample, size_t sample_size,
                        const struct mc_spill_array *spare);
