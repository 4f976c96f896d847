/* Sorting repeats by value. None may be NaN or negative zero; equal ones end in any order. */
#pragma once

#include "stats/repeats.h"

/* In memory. `spare` is as long as `repeats`. */
void mc_sort_repeats(struct mc_workspace *work, struct mc_repeat *repeats, struct mc_repeat *spare,
                     size_t count);

/* Sorts the first `count` repeats of an array. The two are as long, and may swap their files. */
void mc_sort_spill_array(struct mc_spill_array *repeats, struct mc_spill_array *spare,
                         size_t count);

/* The least stack with which that works on a file. */
size_t mc_sort_least_bytes(size_t count);
