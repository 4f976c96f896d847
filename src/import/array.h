/* Draws that a program has in memory, read in place. */
#pragma once

#include "import/format.h"

struct mc_draws_array {
    const double *values; /* [chain][draw][variable] */
    size_t chains, draws, variables;
    const char *const *names; /* [variable], or NULL */
};

int mc_open_array(const struct mc_opener *opener, const struct mc_draws_array *array,
                  struct mc_source *source);
