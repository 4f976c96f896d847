/* Runs Stan's own compiler, which parses and checks a program for both back ends. */
#pragma once

#include "models/stan/installation.h"

struct mc_stanc_output {
    const char *source;
    struct mc_cmdstan cmdstan;
    const char *version;
    const char *mir; /* the intermediate form, which names no file or line */
    const char *cpp;
};

/* Its errors and warnings go to standard error as they are. */
int mc_stanc_run(struct mc_arena *arena, const char *source, struct mc_stanc_output *output,
                 struct mc_error *err);
