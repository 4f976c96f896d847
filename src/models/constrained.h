/* Puts the declared transforms in front of a model's functions of the constrained values. */
#pragma once

#include "models/model.h"

struct mc_constrained_calls {
    void (*attach)(struct mc_model *model);
};

MC_DECLARE_VARIANTS(struct mc_constrained_calls, mc_constrained_calls);
