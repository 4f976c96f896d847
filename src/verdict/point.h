/* One step size, reduced: a point of the curve. Its record is one block of memory that needs no
 * other step size and no draws, so it can be merged between ranks, stored, and judged later. */
#pragma once

#include "engine/findings.h"
#include "stats/stats.h"
#include "store/draws.h"

/* The chains table lists this many coordinates of a start at most. */
enum { MC_LISTED_START = 100 };

/* The head of a record, from which the place of everything else follows. */
struct mc_point_shape {
    double step_size; /* NaN without a grid */
    uint64_t chains, draws, thin, superchains;
    uint64_t columns;
    uint64_t start_columns;               /* the leading columns whose start is listed */
    uint64_t probabilities;               /* of further quantiles */
    uint64_t own_lengths[MC_OWN_ARRAYS];  /* of the sampler's arrays */
    uint64_t sketch_chains, sketch_draws; /* 0 when no other step size could be compared */
};

static inline size_t mc_sketch_count(const struct mc_point_shape *shape)
{
    return shape->sketch_chains * shape->sketch_draws;
}

/* NaN marks what the file does not tell. Counts cover the draws that were used. */
struct mc_chain_facts {
    uint64_t seed;
    int64_t number;
    double acceptance, evaluations, moves, nan_count, adapted_step_size;
    double transitions, divergences, depth_hits; /* the last two are out of the first */
    double bfmi;
    double own[MC_OWN_STATISTICS]; /* as the sampler lists them */
    double mean_lp, least_lp, most_lp;
    double deviation; /* from the other chains, in sd, in its most deviant column */
    uint64_t deviant_column;
    uint16_t varies;      /* nonzero if the draws of some parameter differ */
    uint8_t abandoned;    /* -log2 of the mass that its warm-up found and it misses, or 0 */
    uint8_t lost_modes;   /* of the pilot, that the chains of this step size hardly visit */
    float unvisited_mass; /* in the start range; 0 if it was not estimated */
};

/* Where the chains went: evenly spaced draws of some of them. */
struct mc_sketch {
    double *least, *most; /* [column], over all draws */
    double *place;        /* [column][chain][draw] */
    double *lp;           /* [chain][draw] */
    double *first_lp;     /* [chain] */
    double *start;        /* [column][chain] */
    uint8_t *settled;     /* [column][chain]: it mixes in this column, so its start is forgotten */
};

enum mc_integer_kind { MC_NO_INTEGER, MC_INTEGER_ELEMENT, MC_INTEGER_SCALAR, MC_INTEGER_COUNT };

/* Of each column, in a model with angles, integers or counts. */
struct mc_column_facts {
    struct mc_circle circle; /* about the circular mean */
    double cut;              /* where a plot may open the circle without splitting a peak */
    double dispersion;       /* Fisher's: the variance of that mean in radians, times the ESS */
    double exists;           /* the share of draws in which it does */
    uint64_t integer;        /* an enum mc_integer_kind */
    double crossings;        /* of an integer: its changes from one draw to the next */
    double unchanged_chains;
    double unchanged_apart; /* those of them that are not at the value of nearly all draws */
};

/* One value of an integer. */
struct mc_mass_point {
    uint64_t column;
    double value, probability, mcse;
};

/* Causes come before their symptoms. */
enum mc_failure {
    MC_FAILS_FLOAT_LIMIT = 1 << 0,
    MC_FAILS_WEIGHTS = 1 << 1,
    MC_FAILS_STUCK = 1 << 2,
    MC_FAILS_CONTRADICTED = 1 << 3,
    MC_FAILS_DIVERGED = 1 << 4,
    MC_FAILS_UNDEFINED = 1 << 5, /* some R-hat or ESS is */
    MC_FAILS_SHORT_ENSEMBLE = 1 << 6,
    MC_FAILS_RHAT = 1 << 7,
    MC_FAILS_ESS = 1 << 8,
    MC_FAILS_MISSED_MODE = 1 << 9,
    MC_FAILS_STRAY_CHAIN = 1 << 10,
    MC_FAILS_UNVISITED = 1 << 11,
    MC_FAILS_EXACT_MEAN = 1 << 12,
    MC_FAILS_ABANDONED_MODE = 1 << 13,
    MC_FAILS_DRIFT = 1 << 14,
    MC_FAILS_LONE_CHAIN = 1 << 15,
    MC_FAILS_LOST_MODE = 1 << 16,
    MC_FAILS_DROPPED_MODE = 1 << 17,
    MC_FAILS_OWN_TEST = 1 << 18, /* of the sampler */
    MC_FAILS_UNCHANGED = 1 << 19,
};

struct mc_contradiction {
    double step_size; /* whose chains found the region */
    double share;     /* of their draws that lie there */
    size_t column;    /* in which the region is farthest off */
    double value;     /* of that column there */
};

/* A mode that only a dropped chain found. */
struct mc_dropped_mode {
    bool found;
    int64_t chain;
    size_t column;
};

/* What follows from the record, over all chains and variables. NaN where it is undefined. */
struct mc_totals {
    double acceptance, evaluations, adapted_step_size, nan_count;
    double ess_min, ess_needed, ess_per_eval, ess_per_eval_se;
    double rhat_max, rhat_nested_max;
    bool nested; /* there are superchains, and their starts suit nested R-hat */
    double rhat; /* the one of those two that decides */
    size_t ess_column, rhat_column;
    bool ess_of_lp, rhat_of_lp; /* lp does worse than those columns */
    bool certain; /* there are only integers, and dispersed starts all came to the same values */
    size_t unchanged_columns, unchanged_column; /* integers that fail so: how many, and the first */
    size_t limited_columns, limited_column;     /* by floating point: how many, and the first */
    size_t stray_columns, stray_column;         /* in which a chain stays apart: likewise */
    size_t heavy_columns, heavy_column;         /* with a heavy tail: likewise */
    double unvisited_mass;                      /* the median over chains */
    double exact_error; /* the most standard errors between a mean and its exact value */
    size_t exact_column;
    size_t stuck_chains, abandoning_chains;
    bool objection;              /* of the sampler */
    size_t chains_missing_modes; /* of a sampler that looks for them */
    double transitions, divergences, depth_hits, bfmi_min;
};

struct mc_point {
    void *record;
    size_t record_bytes;
    /* These lie in the record. */
    struct mc_point_shape *shape;
    struct mc_summary *variables;       /* [column] */
    double *quantiles;                  /* [column][probability] */
    struct mc_chain_facts *chains;      /* [chain] */
    double *starts;                     /* [start column][chain] */
    double *own_medians[MC_OWN_ARRAYS]; /* of each element, over the chains */
    struct mc_sketch sketch;

    /* These are kept beside the record, and only for models that need them. */
    struct mc_column_facts *facts; /* [column], or NULL */
    size_t value_count;
    struct mc_mass_point *values; /* by column and value */
    struct mc_summary *lp;        /* if some variable has a count; else NULL */

    double *covariance;         /* [column][column], or NULL if it was not computed */
    const struct mc_step *step; /* its draws, while they are open; else NULL */
    bool sketch_only;           /* only its sketch counts: it may contradict others */
    bool drifts;                /* past the common length of its chains */
    size_t drifting_column;

    double r_minus_1; /* NaN if it was not computed */
    struct mc_dropped_mode dropped_mode;

    struct mc_totals totals;
    unsigned failures; /* of enum mc_failure; none means converged */
    struct mc_contradiction contradiction;
};

/* SIZE_MAX if that overflows. Always a multiple of 8. */
size_t mc_record_bytes(const struct mc_point_shape *shape);
/* A point whose arrays lie in `record`, which has room for this shape. */
struct mc_point mc_point_in(void *record, const struct mc_point_shape *shape);

/* Generated quantities have no say, unless there is nothing else. They come last. */
static inline bool mc_column_decides(const struct mc_point *point, size_t column)
{
    return !(point->variables[column].reasons & ~point->variables[0].reasons & MC_REASON_GENERATED);
}

/* How many do. */
size_t mc_deciding_columns(const struct mc_point *point);

static inline double mc_deciding_rhat(const struct mc_point *point, size_t column)
{
    const struct mc_summary *variable = &point->variables[column];
    return point->totals.nested ? variable->rhat_nested : variable->rhat;
}

bool mc_has_angles(const struct mc_point *point);
/* Whether some column is an integer of that kind or a later one. */
bool mc_has_integers(const struct mc_point *point, enum mc_integer_kind least);

/* Summaries are stored, so the padding after their last member is left as it is. */
void mc_copy_summary(struct mc_summary *to, const struct mc_summary *from);

bool mc_chain_is_stuck(const struct mc_chain_facts *chain);

struct mc_findings mc_findings_of(struct mc_arena *arena, const struct mc_point *point);

/* The quantile at the result's `index`-th probability. NaN if the draws were gone by the time it
 * was asked for. */
double mc_quantile(const struct mc_point *point, size_t column, size_t index);

/* Why some of a variable's statistics are undefined or capped; "" if none is. */
const char *mc_variable_note(struct mc_arena *arena, const struct mc_summary *variable);
