/* A model that is a function in the calling program. */
#pragma once

#include "models/model.h"

#include <mcsweep/mcsweep.h>

struct mc_callback_parameter {
    const char *name;
    size_t size;
    double lower, upper;
};

struct mc_callback_functions {
    mcsweep_density *density;
    mcsweep_gradient *gradient;
    void *user;
    bool thread_safe;
};

struct mc_callback {
    size_t parameter_count;
    struct mc_callback_parameter *parameters;
    struct mc_callback_functions functions;
};

int mc_callback_add(struct mc_arena *arena, struct mc_callback *callback,
                    struct mc_callback_parameter parameter, struct mc_error *err);

int mc_callback_load(struct mc_arena *arena, const struct mc_model_request *request,
                     struct mc_model **loaded, struct mc_error *err);
