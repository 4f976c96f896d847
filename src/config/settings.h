/* What the user asked for, in a config file and in flags: checked, typed and with defaults filled
 * in. Unless a comment says otherwise, zero or NULL means that nothing was asked for. */
#pragma once

#include "base/arena.h"
#include "base/attribute.h"
#include "engine/options.h"
#include "input/array.h"

enum mc_command {
    MC_RUN = 1 << 0,
    MC_CHECK = 1 << 1,
    MC_REDUCE = 1 << 2,
    MC_EXTRACT = 1 << 3,
    MC_REPORT = 1 << 4,
    MC_STATUS = 1 << 5,
    MC_COMPILE = 1 << 6,
    MC_LIST = 1 << 7,
    MC_EVALUATE = 1 << 8,
};

enum mc_keep { MC_KEEP_ALL, MC_KEEP_BEST };
enum mc_format { MC_FORMAT_TEXT, MC_FORMAT_CSV, MC_FORMAT_JSON };
enum mc_table_choice {
    MC_SHOW_SUMMARY, /* no table was named */
    MC_SHOW_CURVE,
    MC_SHOW_VARIABLES,
    MC_SHOW_CHAINS,
    MC_SHOW_COVARIANCE,
    MC_SHOW_PROBABILITIES,
};

struct mc_words {
    const char *const *words;
    size_t count;
};

struct mc_items {
    struct mc_array *items;
    size_t count;
};

struct mc_init {
    enum { MC_INIT_MODEL, MC_INIT_RANGE, MC_INIT_POINTS, MC_INIT_RUN } kind;
    const char *path;          /* of a run, whose last draws become the points */
    double low, high;          /* of a range */
    size_t rows, columns;      /* of points; a point typed in place is one row */
    const double *values;      /* [rows][columns]; NaN where a named column holds no number */
    const char *const *names;  /* [columns] if they came from a file with a header, else NULL */
    const char *const *faults; /* with names: NULL, or the message if that column is needed */
};

struct mc_covariance {
    size_t size;
    const char *const *names;
    const double *values; /* [size][size] */
};

struct mc_step_choice {
    enum { MC_EVERY_STEP, MC_BEST_STEP, MC_ONE_STEP } kind;
    double value;
};

struct mc_discard {
    uint64_t count;
    double share;
};

struct mc_shard {
    uint64_t index, count; /* the index is from 1 */
};

enum { MC_MAX_KEYS = 96 };

struct mc_settings {
    enum mc_command command;
    struct mc_words files; /* the operands: for run and check, the config if there is one */
    const char *output;    /* never NULL for run and check */

    /* Paths that came from a config already lead through its folder. */
    const char *model, *data, *sampler;
    const struct mc_callback *callback; /* from a program, in place of the model */
    struct mc_items set;
    struct mc_numbers step_sizes; /* ascending, and only this shard's; none if automatic */
    struct mc_shard shard;
    uint64_t first_chain, shard_chains; /* this shard's, of each step size's `chains` */
    uint64_t chains, draws, thin, seed, superchains;
    bool save_warmup;
    struct mc_init init;
    const char *pilot; /* "auto", or a file */
    bool pilot_only;
    struct mc_init at;                 /* the points of evaluate */
    struct mc_sampler_options options; /* complete, and the home of `warmup` */

    enum mc_keep keep;
    unsigned stan_backend; /* enum mc_stan_backend */
    size_t max_disk;
    double checkpoint_every, max_time; /* seconds */
    double until_rhat, until_ess;
    uint64_t max_draws; /* never 0 if either of those is set */
    bool force, require_converged;

    const char *own_path; /* by which the command can start itself; NULL in a library */
    size_t threads, memory;
    const char *simd;

    /* For reading results, with `thin` (at least 1) and `superchains`. */
    struct mc_step_choice step;
    struct mc_words variables; /* split at commas outside brackets */
    struct mc_words drop_chains;
    struct mc_discard discard;
    bool pool;
    struct mc_numbers probs; /* ascending */
    enum mc_table_choice table;
    enum mc_format format;

    /* In the order of the table of keys. */
    const char *texts[MC_MAX_KEYS];
    const char *origins[MC_MAX_KEYS]; /* the flag or line that gave it; NULL for a default */
};

/* `arguments` are those after the command's name. Reads the config and the files of `init` and
 * `proposal_scale`. Every failure is MC_BAD_INPUT. */
int mc_settings_parse(struct mc_arena *arena, enum mc_command command, struct mc_words arguments,
                      struct mc_settings *settings, struct mc_error *err);

/* Settings as a program gives them. */
struct mc_pair {
    const char *key, *text;
};

struct mc_pairs {
    struct mc_pair *items;
    size_t count;
};

/* Checks the pair, and puts a copy in place of any with its key. Without a text it only removes. */
int mc_pairs_set(struct mc_arena *arena, struct mc_pairs *pairs, struct mc_pair pair,
                 struct mc_error *err);
/* For run or reduce. Keys that only the other takes are passed over. */
int mc_settings_of_pairs(struct mc_arena *arena, enum mc_command command, struct mc_pairs pairs,
                         struct mc_settings *settings, struct mc_error *err);
#define MC_CALLBACK_MODEL "callback"
void mc_settings_use_callback(struct mc_settings *settings, const struct mc_callback *callback);

/* Defaults that follow from the model. A count of 0 leaves the one in the table of keys. */
struct mc_run_defaults {
    const char *sampler;
    uint64_t chains, warmup, draws;
};

/* For run and check, once: fills in and checks all that depends on the sampler. */
int mc_settings_complete(struct mc_arena *arena, struct mc_run_defaults defaults,
                         struct mc_settings *settings, struct mc_error *err);

/* Copies what says which posterior to sample and from where, and how to use the machine. */
void mc_settings_inherit(struct mc_settings *to, const struct mc_settings *from);

/* Whether a file given to `init` or `pilot` is a run, by its name. */
bool mc_names_run(const char *path);
/* A file given to `pilot` that is not. */
int mc_read_covariance(struct mc_arena *arena, const char *path, struct mc_covariance *covariance,
                       struct mc_error *err);

/* Whether the user gave the key called `name`. */
bool mc_settings_given(const struct mc_settings *settings, const char *name);

/* The settings of a run as they are stored, with room for `spare` more. Resources, the output and
 * keys of other samplers are left out. step_size, init and proposal_scale are as they were typed,
 * and each has a NAME_hash of its values, which is what counts. */
struct mc_attribute *mc_settings_attributes(struct mc_arena *arena,
                                            const struct mc_settings *settings, size_t spare,
                                            size_t *count);

/* Whether a run can be continued only if this stored attribute is unchanged. True of every
 * NAME_hash, and so not of model, data, set and the three above; nor of draws. */
bool mc_attribute_shapes_draws(const char *name);

/* Whether all columns of the curve may be printed. */
static inline bool mc_settings_show_curve(const struct mc_settings *settings)
{
    return settings->table == MC_SHOW_CURVE ||
           (settings->table == MC_SHOW_SUMMARY && settings->format != MC_FORMAT_TEXT);
}
