/* From one variable's draws to its summary, as Vehtari, Gelman, Simpson, Carpenter and Bürkner
 * (2021) define it. The bits of a result depend on the draws alone: not on ranks, threads, memory
 * or SIMD variant. An undefined value is NaN, and `reasons` says why. */
#pragma once

#include "base/arena.h"
#include "lanes/simd.h"

#include <stdbool.h>
#include <stddef.h>

/* Copies draws [first_draw, first_draw + draws) of chains [first_chain, first_chain + chains) to
 * into[chain][draw]. Each draw is asked for once, in order, in large blocks, by the thread that
 * called mc_summarise. */
typedef int mc_draws_reader(void *context, size_t first_chain, size_t chains, size_t first_draw,
                            size_t draws, double *into, struct mc_error *err);

/* Where ranks share a variable, each holds the chains that mc_halves_of gives it. It numbers them
 * from 0, here and in the extras. */
struct mc_draws {
    size_t chains, draws; /* of all ranks; both at least 1 */
    const double *values; /* [chain][draw]; if NULL, `read` delivers them */
    mc_draws_reader *read;
    void *context;
};

/* Over the chains that have a finite mean; NaN if none has. An undefined sd counts as 0. */
struct mc_average_chain {
    double mean, sd;
};

/* What is wanted beyond the summary, and where to put it. Any part may be left zero. */
struct mc_extras {
    bool only_describes; /* gives the mean, sd and quantiles alone */
    size_t superchains;  /* must divide the number of chains */
    size_t probability_count;
    const double *probabilities; /* each from 0 to 1 */
    double *quantiles;           /* [probability] */
    double *chain_mean;          /* [chain]; NaN for a chain with a non-finite draw */
    double *chain_sd;            /* [chain]; the same, and NaN for a single draw */
    struct mc_average_chain *average_chain;
    double *kurtosis; /* 3 for a normal; NaN where mcse_sd is */
    size_t lags;
    double *autocorrelation; /* [lag], from lag 0: the values that ess_mean sums; NaN past them */
};

enum mc_reason {
    MC_REASON_NAN = 1 << 0,
    MC_REASON_INFINITE = 1 << 1,
    MC_REASON_CONSTANT = 1 << 2,
    MC_REASON_CONSTANT_HALVES = 1 << 3,
    MC_REASON_ONE_CHAIN = 1 << 4,
    MC_REASON_SHORT_FOR_RHAT = 1 << 5,
    MC_REASON_SHORT_FOR_ESS = 1 << 6,
    MC_REASON_STUCK = 1 << 7,
    MC_REASON_FOLDED_CONSTANT = 1 << 8,
    MC_REASON_TAIL_CONSTANT = 1 << 9,
    MC_REASON_SQUARES_CONSTANT = 1 << 10,
    MC_REASON_ESS_CAPPED = 1 << 11,
    MC_REASON_ONE_SUPERCHAIN = 1 << 12,
    /* These are for the caller to add, who knows what is a continuous parameter. */
    MC_REASON_LOWER_LIMIT = 1 << 13,
    MC_REASON_UPPER_LIMIT = 1 << 14,
    MC_REASON_QUANTISED = 1 << 15,
    MC_REASON_STRAY_CHAIN = 1 << 16,
    MC_REASON_GENERATED = 1 << 17,
    MC_REASON_PERIODIC = 1 << 18,
    MC_REASON_COUNTED = 1 << 19,
    MC_REASON_UNCHANGED = 1 << 20,
    MC_REASON_AGREED = 1 << 21,
    MC_REASON_HEAVY_TAIL = 1 << 22,
    MC_REASON_LAST = MC_REASON_HEAVY_TAIL,
};

/* A few words for one reason, free of commas and semicolons. */
const char *mc_reason_text(enum mc_reason reason);

struct mc_summary {
    double mean, sd, q5, median, q95;
    double rhat, rhat_split, rhat_classic;
    double rhat_nested; /* NaN without superchains */
    double ess_bulk, ess_tail, ess_mean;
    double ess_bulk_se; /* the scatter of ess_bulk over repeats with other seeds */
    double mcse_mean, mcse_sd;
    double tau;       /* the number of draws over ess_mean */
    double acf1;      /* the lag-1 autocorrelation that ess_mean uses */
    unsigned reasons; /* of enum mc_reason */
};

struct mc_workspace_settings {
    enum mc_simd simd;
    size_t threads; /* for the work within one variable */
    size_t memory;  /* bytes; what does not fit goes to scratch files */
    bool shared;    /* with the other ranks of a team, which must use the same variant */
};

/* Buffers and tables that are reused from one variable to the next. One caller at a time. */
struct mc_workspace;
struct mc_workspace *mc_workspace_new(struct mc_arena *arena,
                                      struct mc_workspace_settings settings);

/* The `memory` with which a variable needs no scratch files, its own draws included. */
size_t mc_workspace_bytes(size_t chains, size_t draws, size_t threads, size_t ranks);

/* `extras` may be NULL. Fails only if reading the draws or using a scratch file does. Collective
 * if the workspace is shared, and then all ranks get the summary. */
int mc_summarise(struct mc_workspace *workspace, const struct mc_draws *draws,
                 const struct mc_extras *extras, struct mc_summary *summary, struct mc_error *err);
