/* A table that diagnostics are taken of: the draws, their scores, or some function of them. */
#pragma once

#include "stats/halves.h"
#include "stats/spill_array.h"

struct mc_series {
    struct mc_workspace *work;
    const struct mc_halves *halves;
    const struct mc_spill_array *values; /* double [chain][draw] */
    struct mc_mapping mapping;
    const struct mc_spill_array *moments; /* struct mc_moments [piece], and [half] once pooled */

    /* Set by pooling. */
    double within;   /* the mean of the halves' sample variances */
    double between;  /* the sample variance of their means */
    double kurtosis; /* of their means */
};

/* Takes the moments of each piece, and pools them. */
void mc_series_measure(struct mc_series *series);
/* For a series whose pieces' moments are in their array. */
void mc_series_pool(struct mc_series *series);

/* False if the halves are constant or not finite. */
bool mc_series_varies(const struct mc_series *series);

/* Gelman and Rubin's ratio for sequences of `length` values. */
double mc_scale_reduction(double within, double between, size_t length);

static inline struct mc_centre mc_centre_of(struct mc_moments moments)
{
    return (struct mc_centre){moments.anchor, moments.sum / moments.count};
}

static inline double mc_centre_distance(struct mc_centre from, struct mc_centre to)
{
    return (to.anchor - from.anchor) + (to.offset - from.offset);
}

/* Either may be empty, that is, all zero. */
struct mc_moments mc_moments_join(struct mc_moments a, struct mc_moments b);

/* Goes through the whole chains of a measured series, middle draws included. */
struct mc_chain_walk {
    const struct mc_series *series;
    struct mc_cursor values, moments;
};

void mc_chain_walk_start(struct mc_chain_walk *walk, const struct mc_series *series);
struct mc_moments mc_chain_moments(struct mc_chain_walk *walk, size_t chain);
