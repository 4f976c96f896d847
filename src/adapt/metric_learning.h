/* Learns each chain's metric from the draws and gradients of a window of warm-up. */
#pragma once

#include "adapt/low_rank.h"
#include "adapt/moments.h"
#include "engine/options.h"
#include "moves/metric.h"

enum mc_metric {
    MC_METRIC_AUTO,
    MC_METRIC_UNIT,
    MC_METRIC_DIAG,
    MC_METRIC_DENSE,
    MC_METRIC_LOW_RANK
};
// clang-format off
#define MC_METRIC_SETTING                                                                          \
    {"metric", "KIND", "The mass matrix that warm-up learns.", MC_SETTING_CHOICE,                  \
     .choices = (const char *const[]){"auto", "unit", "diag", "dense", "low_rank", NULL},         \
     .fallback = "auto"}
// clang-format on

/* The most coordinates for which a dense metric is considered, and allowed. */
enum { MC_DENSE_AUTO_LIMIT = 256, MC_DENSE_LIMIT = 1000 };
/* Above this, the draws that a low-rank metric keeps take too much memory to try it unasked. */
enum { MC_LOW_RANK_AUTO_LIMIT = 4096 };

struct mc_metric_learner {
    enum mc_metric kind;
    struct mc_metric_factor *metric;
    /* Of whitened positions and forces. */
    struct mc_running_moments position_variances, force_variances, position_covariance,
        force_covariance;
    struct mc_low_rank_learner low_rank;
    mc_real *reported_scale; /* [vectors][dim]: the lengths of the factor's rows */
    mc_real *gathering;      /* [vectors]: 1 where this window's covariances are wanted */
    mc_real *reach;          /* [vectors]: the largest sd of a whitened coordinate */
    mc_real *whitened;       /* [dim]: the draw that was added last */
    mc_real *work[2], *matrices;
};

/* Lays out the metric too. */
#define mc_learner_describe MC_VARIANT(mc_learner_describe)
void mc_learner_describe(struct mc_metric_learner *learner, struct mc_metric_factor *metric,
                         enum mc_metric kind, size_t dim, struct mc_layout *layout);

/* Sets the metric of vector v to the identity. */
#define mc_learner_start MC_VARIANT(mc_learner_start)
void mc_learner_start(const struct mc_metric_learner *learner, size_t v);

/* A first guess from the force at the start, so that steep coordinates take short steps. */
#define mc_learner_guess MC_VARIANT(mc_learner_guess)
void mc_learner_guess(const struct mc_metric_learner *learner, size_t v, const mc_real *force);

/* In place of that guess. */
#define mc_learner_take_pilot MC_VARIANT(mc_learner_take_pilot)
void mc_learner_take_pilot(const struct mc_metric_learner *learner, size_t v,
                           const struct mc_pilot *pilot);

#define mc_learner_add MC_VARIANT(mc_learner_add)
void mc_learner_add(const struct mc_metric_learner *learner, size_t v, mc_mask lanes,
                    const mc_real *position, const mc_real *force);

/* Ends a window: changes the metric, which leaves forces out of date, and forgets the draws.
 * The next window has `next_length` draws, and may be the last. */
#define mc_learner_update MC_VARIANT(mc_learner_update)
void mc_learner_update(const struct mc_metric_learner *learner, size_t v, uint64_t next_length,
                       bool next_is_last);
