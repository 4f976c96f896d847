/* How many ranks share each variable of a pass. No result depends on it. */
#pragma once

#include "reduce/passes.h"

struct mc_teams {
    size_t size;
    enum mc_simd simd; /* one that the whole team can run */
};

/* Collective. */
struct mc_teams mc_choose_teams(const struct mc_pass *pass);
