/* The draws of opened runs. Files are pooled and the selection is applied when they are opened, so
 * every count and index here refers to what was selected. */
#pragma once

#include "store/run_file.h"

#include <math.h>
#include <stdbool.h>

static inline bool mc_step_is_chosen(double choice, double step_size)
{
    return choice == 0 || fabs(step_size / choice - 1) < 1e-9;
}

/* Of importance weights that were resampled; zero without any. */
struct mc_weighting {
    size_t rows;
    double kish_ess, pareto_k;
};

/* Of a column. The period is 0 unless it is an angle. */
struct mc_circle {
    double centre, period;
};

/* The image of a value that lies within half a period of the centre. */
static inline double mc_near_centre(struct mc_circle circle, double value)
{
    return circle.period > 0 ? value - circle.period * rint((value - circle.centre) / circle.period)
                             : value;
}

/* The chains of one step size, cut to their common length. Never empty. */
struct mc_step {
    const struct mc_run *run;
    double step_size; /* NaN if the run has no such axis */
    size_t chains, draws, warmup_draws;
    size_t superchain_size;       /* chains in each block that shared a start, or 0 */
    const struct mc_chain *chain; /* [chains] */
    size_t every;                 /* every so many of the source's draws is read */
    size_t shared_streams;        /* chains with the random numbers of an earlier one */
    struct mc_weighting weights;
    /* If weighted chains differ in length: all their draws, as one chain. Otherwise NULL. */
    const struct mc_step *whole;
    /* The chains that the selection leaves out, each with its own length. Or NULL. */
    const struct mc_step *dropped;
    /* NULL, or [column]: angles are then read about these centres, and not as they are stored. */
    const struct mc_circle *circles;
};

struct mc_chain {
    uint64_t seed;
    int64_t number; /* as its file numbers it */
    const struct mc_source *source;
    size_t index;      /* among the chains of its source */
    size_t first_draw; /* among its draws there */
    size_t draws;      /* that may be read, which may be more than its step's */
    double acceptance; /* where no statistic tells it; or NaN */
};

/* Files that may be pooled: one curve. */
struct mc_run {
    const char *label; /* its first file */
    size_t path_count;
    const char *const *paths;
    const char *signatures;      /* a word for each file that tells its chains; NULL if foreign */
    bool foreign;                /* another tool sampled it */
    bool ensemble;               /* its chains are walkers, which are not independent */
    const char *kept_apart_by;   /* from other files that may be of the same run; or NULL */
    bool unfinished;             /* some file is still being written, or was stopped */
    struct mc_run_header header; /* the attributes of its first file, for mc_run_attribute */
    size_t thin;                 /* transitions for each draw read, the selection included */
    size_t discarded;            /* transitions between the warm-up and the first draw read */

    size_t variable_count;
    const struct mc_variable *variables; /* elements picked from an array are scalars: "x[2]" */
    size_t columns;
    size_t omitted_columns, omitted_chains; /* left out now, or by the extract that this is */
    const char *dropped; /* the chains that the selection leaves out, as given; or NULL */
    const char *const *column_names; /* "mu", "x[1]", "m[2,3]", "theta[Choate]" */
    const struct mc_exact *exact;    /* NULL if nothing is known */

    size_t stat_count; /* under ArviZ's names: lp, accepted, diverging, n_steps, acceptance_rate */
    const struct mc_draw_stat *stats;
    size_t chain_stat_count; /* "start" has a value for each of the leading, underived columns */
    const struct mc_chain_stat *chain_stats;

    size_t step_count;
    const struct mc_step *steps; /* by rising step size */
};

enum mc_section { MC_POSTERIOR, MC_SAMPLE_STATS, MC_WARMUP_POSTERIOR, MC_WARMUP_STATS };

struct mc_range {
    size_t first, count;
};

/* Some of a step's chains, numbered from 0. */
static inline struct mc_step mc_step_part(const struct mc_step *step, struct mc_range chains)
{
    struct mc_step part = *step;
    part.chain += chains.first;
    part.chains = chains.count;
    return part;
}

/* In the two sections of statistics, columns are indices into run->stats. */
struct mc_block_request {
    enum mc_section section;
    struct mc_range columns, chains, draws;
};

/* Fills values[column][chain][draw]. Any number of threads may read at once; each call holds
 * 320 kB. An array's elements lie side by side on disk, so ask for many columns in one call.
 * A chain that fails its checksum, anywhere in the same array, is MC_BAD_INPUT. */
int mc_read_block(const struct mc_step *step, const struct mc_block_request *block, double *values,
                  struct mc_error *err);

/* What else is sure to be read. Checking then takes no reads of its own, but may fail later. */
enum mc_also_read {
    MC_NOTHING_ELSE,
    MC_OTHER_COLUMNS, /* of the same draws, perhaps by other ranks */
    MC_LATER_DRAWS,   /* of the same columns, in order */
};
int mc_read_in_pass(const struct mc_step *step, const struct mc_block_request *block,
                    enum mc_also_read also, double *values, struct mc_error *err);

/* Whether each variable's draws are contiguous, so that reading many at once saves nothing. */
bool mc_columns_lie_apart(const struct mc_step *step);

/* [column]: the variable that each belongs to. */
const struct mc_variable **mc_variables_by_column(struct mc_arena *arena, const struct mc_run *run);

/* Indices into run->stats and run->chain_stats, or -1. */
int mc_find_stat(const struct mc_run *run, const char *name);
int mc_find_chain_stat(const struct mc_run *run, const char *name);

/* Fills values[element][chain] for all chains; a single number is element 0. These describe whole
 * chains, whatever draws were selected. */
int mc_read_chain_stat(const struct mc_step *step, int stat, struct mc_range elements,
                       double *values, struct mc_error *err);
