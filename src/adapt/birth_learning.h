/* Learns where new rows are likely to be accepted, from the rows that exist in warm-up. */
#pragma once

#include "adapt/moments.h"
#include "moves/births.h"

struct mc_birth_learning {
    struct mc_births births;
    struct mc_running_moments moments; /* a set for each place */
};

#define mc_birth_learning_describe MC_VARIANT(mc_birth_learning_describe)
struct mc_birth_learning mc_birth_learning_describe(struct mc_layout *layout,
                                                    const struct mc_count *count);

/* Until something is learnt, every component covers the start range. */
#define mc_birth_learning_start MC_VARIANT(mc_birth_learning_start)
void mc_birth_learning_start(const struct mc_birth_learning *learning,
                             const struct mc_batch *batch);

/* After each transition of warm-up. scale[vectors][dim] is about each coordinate's sd. */
#define mc_birth_learning_update MC_VARIANT(mc_birth_learning_update)
void mc_birth_learning_update(const struct mc_birth_learning *learning, struct mc_batch *batch,
                              const mc_real *scale);
