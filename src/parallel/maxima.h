/* The largest of each of a few numbers over all ranks, found without making a working rank wait. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

struct mc_maxima;

/* As MPI_DOUBLE_INT. */
struct mc_maximum {
    double value;
    int rank; /* the first that has it */
};

struct mc_maxima *mc_maxima_create(struct mc_arena *arena, size_t count);

/* Offers this rank's numbers unless an offer is already out. Returns the maxima once every rank's
 * offer has come in, and else NULL. All ranks see the same maxima in the same order, and must all
 * stop calling after the same ones. One thread at a time. */
const struct mc_maximum *mc_maxima_poll(struct mc_maxima *maxima, const double *mine);
