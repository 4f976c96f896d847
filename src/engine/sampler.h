/* What a sampler provides. Each is one lane source that defines one of these.
 *
 * A chain's results must not depend on its neighbours in the batch, nor on where a run is cut
 * into calls. So all that outlives a transition is declared to the layout as state, and a lane
 * uses random numbers only when its own path calls for them. */
#pragma once

#include "base/arena.h"
#include "base/field.h"
#include "engine/findings.h"
#include "engine/options.h"
#include "lanes/simd.h"
#include "models/model.h"

struct mc_batch;
struct mc_layout;

/* A key of configs and flags, read back with mc_setting_of. Samplers that share one declare it
 * alike. Without `help` it names a key of config/keys.c instead: one that only some samplers take,
 * or one whose default this sampler changes. */
struct mc_setting {
    const char *name, *value, *help; /* `value` stands for the value in the help */
    enum { MC_SETTING_COUNT, MC_SETTING_REAL, MC_SETTING_CHOICE, MC_SETTING_LADDER } kind;
    double least, most;
    const char *const *choices; /* up to a NULL */
    const char *fallback; /* the default, as it would be typed; "auto", and zero, without one */
};

/* A number that `describe` reports for each chain. */
struct mc_own_statistic {
    const char *name;
    bool listed; /* as a column of the chains table */
    bool is_count;
    double scale; /* optional: a person needs it to about a hundredth of this */
};

/* A column of the curve. */
struct mc_own_column {
    const char *name, *meaning;
    bool is_count;
    double (*value)(const struct mc_findings *findings);
    double scale; /* likewise */
};

/* The logarithm of the density's integral. */
struct mc_log_evidence {
    double value, se;   /* NaN if it is undefined */
    const char *reason; /* for that */
};

struct mc_sampler {
    const char *name;
    const char *summary;
    unsigned version;    /* raise it whenever the same settings give other draws */
    size_t vectors;      /* the most that a batch should hold */
    size_t idle;         /* about how many of its words lie out of the cache for each one in it */
    size_t self_size;    /* of the zeroed struct that is passed as `self`, one for each thread */
    bool uses_gradient;  /* by central differences, if the model has none */
    bool fixed_scales;   /* it learns nothing of the posterior's shape */
    bool long_moves;     /* its draws are nearly independent in any dimension */
    bool searches_modes; /* which makes a transition of warm-up cost tens of evaluations */
    bool crosses_modes;  /* when chains sit in separate modes, these are advised in turn */
    bool moves_counts;   /* it makes the births and deaths that a model with a count needs */
    /* Optional. Nearly all the work of warm-up lies in about so many transitions at its start. */
    uint64_t busy_transitions;
    /* Optional. Stored for each draw beside lp and accepted, from batch->stats. */
    const struct mc_draw_stat *stats;
    size_t stat_count;

    const struct mc_setting *settings; /* optional; up to one without a name */
    /* Optional. What the tables and the verdict keep of /chain_stats. Stored results go by place,
     * so a released statistic must keep its own. */
    struct mc_own_statistic statistics[MC_OWN_STATISTICS];
    const char *arrays[MC_OWN_ARRAYS];
    const struct mc_own_column *columns; /* up to one without a name */
    void (*advise)(struct mc_findings *findings);
    /* A test of its own, for chains that have mixed: why the run is not converged and what to do,
     * or NULL. */
    const char *(*objection)(const struct mc_findings *findings, double ess);
    /* How many chains lack a mode that others have, given the least ESS. Any fails the run. */
    size_t (*chains_missing_modes)(const struct mc_findings *findings, double ess);
    /* Optional. With it, a model keeps all its constants, and views compare the runs. */
    struct mc_log_evidence (*evidence)(const struct mc_findings *findings);

    /* Optional. Checks the options against the model and builds read-only tables, which all
     * threads then find in batch->prepared. */
    int (*prepare)(struct mc_arena *arena, const struct mc_model *model,
                   const struct mc_sampler_options *options, const void **prepared,
                   struct mc_error *err);
    /* Required. Takes the sampler's arrays from the layout; it is also called to measure them, so
     * it must not touch them. */
    void (*describe)(void *self, const struct mc_batch *batch, struct mc_layout *layout);
    /* Optional. Sets up zeroed state once position and lp are valid. With an automatic step size
     * it also sets batch->step_size, which is 1 until then. */
    void (*start)(void *self, struct mc_batch *batch);

    /* Exactly one of these two is required. `transition` moves every lane once, and sets
     * position, lp, acceptance, moved and stats. */
    void (*transition)(void *self, struct mc_batch *batch);
    /* Moves every active lane `count` times, each at its own pace, with a call of mc_batch_deliver
     * after each transition. The transitions are all in warm-up or all after it. */
    void (*advance)(void *self, struct mc_batch *batch, uint64_t count);
};
