/* Choosing and gathering the draws of a sketch. */
#pragma once

#include "verdict/point.h"

/* Sets sketch_chains and sketch_draws from the rest of the shape. */
void mc_size_sketch(struct mc_point_shape *shape);

/* The chain that is the sketch's `index`-th. */
size_t mc_sketched_chain(const struct mc_point_shape *shape, size_t index);

/* The indices of the sketched chains among these. */
struct mc_range mc_sketched_among(const struct mc_point_shape *shape, struct mc_range chains);

/* Consecutive draws of consecutive chains in one column. */
struct mc_piece {
    struct mc_range chains, draws;
    const double *values; /* [chain][draw] */
};

/* Copies those of the piece's draws that belong to the sketch into place[chain][draw]. */
void mc_gather_sketch(const struct mc_point_shape *shape, const struct mc_piece *piece,
                      double *place);

/* So many draws show any region that holds about 1% of a step size's. */
enum { MC_SKETCH_SIZE = 512, MC_SKETCH_CHAINS = MC_SKETCH_SIZE / 4, MC_PROBES = 64 };

/* Evenly spaced draws from the later part of each sketched chain, to tell whether it mixes. */
struct mc_probes {
    double values[MC_SKETCH_CHAINS][MC_PROBES];
};

void mc_gather_probes(const struct mc_point_shape *shape, const struct mc_piece *piece,
                      struct mc_probes *probes);
/* Those among `chains`. */
void mc_mark_settled(const struct mc_point_shape *shape, struct mc_range chains,
                     const struct mc_probes *probes, uint8_t *settled);
