#pragma once

#include "models/model.h"

struct mc_conditionals {
    /* The `draw` of struct mc_model. */
    void (*draw)(const struct mc_model *model, const struct mc_model_call *call, void *random,
                 void *next);
};

MC_DECLARE_VARIANTS(struct mc_conditionals, mc_conditionals);
