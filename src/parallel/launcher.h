/* For the command, which starts MPI only if a launcher started it. The library never does. */
#pragma once

#include "base/error.h"

#include <stdbool.h>

struct mc_launch {
    bool with_mpi;
    int world; /* the Fortran handle of all its processes */
};

int mc_launch_start(void (*before_mpi)(void), struct mc_launch *launch, struct mc_error *err);
void mc_launch_finish(const struct mc_launch *launch);
