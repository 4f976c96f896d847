/* Local steps mixed with jumps from a mixture, for samplers that find the modes in the first half
 * of warm-up. The second half refines the mixture and tunes the step, and then both are frozen. */
#pragma once

#include "adapt/mixture_fit.h"

struct mc_jumping {
    struct mc_mixture_fit fitting;
    double share; /* of transitions that are jumps */
    mc_real *jumps, *jump_acceptance, *crossings, *home;
    mc_real *stay, *longest_stay; /* transitions without a move */
};

// clang-format off
#define MC_JUMP_SETTING                                                                            \
    {"jump_probability", "P", "The share of moves that are jumps between modes.",                  \
     MC_SETTING_REAL, .least = 0.0001, .most = 1}

/* Their places in stored results. The sampler itself reports `modes`. */
enum { MC_LONGEST_STAY = 1, MC_MODES, MC_JUMP_ACCEPTANCE, MC_CROSSINGS };
#define MC_JUMP_STATISTICS                                                                         \
    [MC_LONGEST_STAY] = {.name = "longest_stay"}, {.name = "modes"}, {.name = "jump_acceptance"},  \
    {.name = "crossings"}
// clang-format on

#define mc_jumping_describe MC_VARIANT(mc_jumping_describe)
void mc_jumping_describe(struct mc_jumping *jump, const struct mc_batch *batch,
                         struct mc_layout *layout);

#define mc_jumping_start MC_VARIANT(mc_jumping_start)
void mc_jumping_start(const struct mc_jumping *jump, struct mc_batch *batch);

#define mc_jumping_transition MC_VARIANT(mc_jumping_transition)
void mc_jumping_transition(struct mc_jumping *jump, struct mc_batch *batch);

#define mc_jumping_missing_modes MC_VARIANT(mc_jumping_missing_modes)
size_t mc_jumping_missing_modes(const struct mc_findings *found, double ess);

#define mc_jumping_objection MC_VARIANT(mc_jumping_objection)
const char *mc_jumping_objection(const struct mc_findings *found, double ess);

/* `remedy` is for chains that found fewer modes than others. */
#define mc_jumping_advise MC_VARIANT(mc_jumping_advise)
void mc_jumping_advise(struct mc_findings *found, const char *remedy);
