/* What a reduction is asked for. */
#pragma once

#include "parallel/resources.h"

#include <stdbool.h>

enum mc_covariances {
    MC_COVARIANCE_OF_BEST, /* if there are few variables */
    MC_COVARIANCE_TO_KEEP, /* of every step size, unless it would outweigh the other statistics */
    MC_COVARIANCE_OF_ALL,
    MC_COVARIANCE_OF_NONE,
};

/* The cost of R - 1 grows with the square of the parameters. Up to the first it is slight. */
enum { MC_UNASKED_MULTIVARIATE = 100, MC_MOST_MULTIVARIATE = 1000 };

struct mc_request {
    struct mc_resources resources;
    size_t superchains; /* 0 for those of the run */
    size_t probability_count;
    const double *probabilities;
    enum mc_covariances covariances;
    size_t multivariate; /* the most parameters for which R - 1 is wanted */
    double step_size;    /* 0 for all; the others are still searched for contradictions */
    bool best_only;
    bool trust_stored; /* take records from the file also where the draws are there */
};
