/* What a run takes from its pilot, all on the unconstrained scale. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { MC_MOST_PILOT_MODES = 64 };
/* A shorter window of warm-up would only spoil what the pilot has taught. */
enum { MC_SHORTEST_WINDOW_AFTER_PILOT = 200 };

struct mc_pilot_shape {
    size_t dim;
    size_t modes; /* 0 if only a covariance was given */
    size_t draws; /* 0 if chains start elsewhere */
    bool dense;   /* a factor is a lower triangle, packed by rows; otherwise only its diagonal */
};

/* The arrays lie in this order in one block, which begins at `factor`. */
struct mc_pilot {
    struct mc_pilot_shape shape;
    double *factor;      /* the Cholesky factor of the covariance within modes */
    double *mode_weight; /* [mode], falling */
    double *mode_mean;   /* [mode][dim] */
    double *mode_factor; /* [mode][factor size] */
    double *draws;       /* [draw][dim]; they take the modes in turn */
};

static inline bool mc_pilot_has_modes(const struct mc_pilot *pilot)
{
    return pilot && pilot->shape.modes > 0;
}

static inline size_t mc_pilot_factor_size(struct mc_pilot_shape shape)
{
    return shape.dense ? shape.dim * (shape.dim + 1) / 2 : shape.dim;
}

static inline const double *mc_pilot_mode_factor(const struct mc_pilot *pilot, size_t mode)
{
    return &pilot->mode_factor[mode * mc_pilot_factor_size(pilot->shape)];
}

/* Element (i, j) of one of its factors, for j <= i. */
static inline double mc_pilot_entry(const struct mc_pilot *pilot, const double *factor, size_t i,
                                    size_t j)
{
    return pilot->shape.dense ? factor[i * (i + 1) / 2 + j] : i == j ? factor[i] : 0;
}

size_t mc_pilot_bytes(struct mc_pilot_shape shape); /* of the block */
struct mc_pilot *mc_pilot_new(struct mc_arena *arena, struct mc_pilot_shape shape);
uint64_t mc_pilot_hash(const struct mc_pilot *pilot);
