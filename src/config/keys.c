#include "config/keys.h"

#include "base/size.h"
#include "config/values.h"
#include "lanes/simd.h"
#include "samplers/list.h"

#include <pthread.h>

#define FIELD(value_type, field)                                                                   \
    .type = &mc_##value_type##_type, .offset = offsetof(struct mc_settings, field)
#define CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})
#define NAME_OF(name) #name,
#define SIMD_NAME_OF(name, lanes, unused) #name,

enum { SAMPLING = MC_RUN | MC_CHECK, MODELLING = SAMPLING | MC_EVALUATE };
enum { READING = MC_REDUCE | MC_EXTRACT | MC_REPORT };

static const char *const samplers[] = {MC_EACH_SAMPLER(NAME_OF) NULL};
static const char *const variants[] = {MC_EACH_SIMD(SIMD_NAME_OF, ) NULL};

/* In the order of the help. `sampler` comes before the keys that depend on it. */
// clang-format off
static const struct mc_key common_keys[] = {
    {"model", "NAME|FILE", "A built-in model, a .c, .py or .stan file, or a .so from "
     "'mcsweep compile'.",
     MODELLING, .role = MC_STORED, FIELD(model, model), .fallback = "mixture"},
    {"data", "FILE", "The model's data: a CSV file with a header, or JSON in Stan's format.",
     MODELLING, .role = MC_STORED, FIELD(path, data), .unset = "none"},
    {"set", "NAME=VALUE", "A data item given in place, such as dim=10 or 'sd=[1, 100]'. "
     "Repeat the flag for more; in a config, write a map.",
     MODELLING, .role = MC_STORED, .repeats = true, FIELD(items, set)},
    {"stan_backend", "WHICH", "How a Stan program runs: auto takes lanes where they can do it, and "
     "else CmdStan's C++.",
     MODELLING | MC_COMPILE, FIELD(choice, stan_backend), CHOICES("auto", "lanes", "cmdstan"),
     .fallback = "auto"},
    {"at", "POINTS", "Points on the unconstrained scale: one in place (0.5,-1), or a CSV file with "
     "one in each row.",
     MC_EVALUATE, FIELD(points, at)},
    {"sampler", "NAME", "The transition kernel. auto keeps that of an existing output; is rwm for "
     "a built-in model, or with step_size, proposal_scale, shard or keep: best; and otherwise "
     "suits the model.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(word, sampler), .choices = samplers,
     .unset = "auto"},
    {"step_size", "GRID", "The proposal scale σ_prop (sigma_prop), on the unconstrained scale: "
     "a list (0.2,0.6,1), LO:HI:N for N log-spaced values, LO:HI:N:linear, or auto to tune it "
     "in warm-up.",
     SAMPLING, .role = MC_STORED, FIELD(grid, step_sizes), .unset = "auto"},
    {"chains", "N", "Chains for each step size. A model that is called point by point has smaller "
     "defaults for chains, warmup and draws, which 'mcsweep check' shows.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(count, chains), .least = 1, .most = MC_MAX_CHAINS,
     .fallback = "32"},
    {"warmup", "N", "Transitions that are discarded at the start of each chain.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(count, options.warmup), .most = MC_MAX_TRANSITIONS,
     .fallback = "5000"},
    {"draws", "N", "Stored draws of each chain. A larger number extends a finished run.",
     SAMPLING, .role = MC_STORED, FIELD(count, draws), .least = 1, .most = MC_MAX_TRANSITIONS,
     .fallback = "10000"},
    {"thin", "N", "Transitions for each stored draw.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(count, thin), .least = 1, .most = MC_MAX_TRANSITIONS,
     .fallback = "1"},
    {"save_warmup", NULL, "Store the warm-up too.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(switch, save_warmup), .fallback = "false"},
    {"seed", "N", "Any unsigned 64-bit integer. The same seed gives the same draws, on any ranks "
     "and threads.",
     MODELLING, .role = MC_SHAPES_DRAWS, FIELD(count, seed), .fallback = "1"},
    {"init", "START", "Where chains start, on the constrained scale: a point (-2,-1.5), a range "
     "to draw from (-6:6), a CSV file of points that chains take in turn, RUN.h5 for the "
     "last draws of a run, or auto for the model's dispersed range.",
     SAMPLING, .role = MC_STORED, FIELD(init, init), .unset = "auto"},
    {"pilot", "auto|FILE", "Take starts and the proposal's shape from a short run made first, from "
     "an earlier RUN.h5, or from a covariance with the parameters' names.",
     SAMPLING, .role = MC_STORED, FIELD(pilot, pilot), .unset = "none"},
    {"pilot_only", NULL, "Make only the short run of pilot: auto, as the output, for several runs "
     "to share.",
     SAMPLING, FIELD(switch, pilot_only)},
    {"superchains", "N", "Split the chains into N equal blocks, each with one start, for nested "
     "R-hat.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(count, superchains), .least = 2,
     .most = MC_MAX_CHAINS, .unset = "none"},

    {"proposal_scale", "SCALES", "A scale for each parameter (1,100) or a covariance "
     "([[1, 0.5], [0.5, 2]]), in place or as a CSV file. The step size multiplies it.",
     SAMPLING, .role = MC_STORED, .of_samplers = true, FIELD(scales, options), .unset = "none"},
    {"target_acceptance", "RATE", "The acceptance rate that automatic step sizes are tuned to.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(real, options.target_acceptance), .least = 0.001,
     .most = 0.9999, .unset = "auto"},

    {"output", "FILE", "The HDF5 file. By default the config's or the model's name with .h5, in "
     "the current folder.",
     SAMPLING, FIELD(path, output)},
    {"force", NULL, "Replace an existing run that was made with other settings.",
     SAMPLING, FIELD(switch, force)},
    {"keep", "WHICH", "Whose draws to keep: those of every step size, or of the best.",
     SAMPLING, .role = MC_SHAPES_DRAWS, FIELD(choice, keep), CHOICES("all", "best"),
     .fallback = "all"},
    {"max_disk", "SIZE", "A bound on the disk space in use at any time, such as 50G.",
     SAMPLING, FIELD(size, max_disk), .least = 1 << 10, .unset = "none"},
    {"shard", "I/N", "Run only part I (from 1) of N: every Nth step size or, with one step size or auto, a block of the chains.",
     SAMPLING, .role = MC_STORED, FIELD(shard, shard), .unset = "none"},
    {"checkpoint_every", "TIME", "The time between checkpoints, such as 0.5s, 10m or 2h.",
     SAMPLING, FIELD(duration, checkpoint_every), .fallback = "1m"},
    {"max_time", "TIME", "Stop after this time, with a checkpoint and status 75.",
     SAMPLING, FIELD(duration, max_time), .unset = "none"},
    {"until_rhat", "R", "Double the draws until every R-hat at the best step size is below R.",
     SAMPLING, .role = MC_STORED, FIELD(real, until_rhat), .least = 1.00001, .unset = "none"},
    {"until_ess", "N", "Double the draws until every bulk ESS at the best step size is at least N.",
     SAMPLING, .role = MC_STORED, FIELD(real, until_ess), .least = 1, .unset = "none"},
    {"max_draws", "N", "The most draws that until_rhat and until_ess may ask for; auto is 64 "
     "times draws.",
     SAMPLING, .role = MC_STORED, FIELD(count, max_draws), .least = 1, .most = MC_MAX_TRANSITIONS,
     .unset = "auto"},

    {"output", "FILE", "The file to write: .h5 or .nc for HDF5, .csv, or ROOT.txt for GetDist.",
     MC_EXTRACT, FIELD(path, output)},
    {"force", NULL, "Replace the output even if it is no HDF5 extract of the same runs.",
     MC_EXTRACT, FIELD(switch, force)},
    {"output", "FILE", "The page to write: .html, - for standard output, or .svg for the curve "
     "alone. By default the first file's name with .html.",
     MC_REPORT, FIELD(path, output)},
    {"output", "FILE", "The library to write, by default the model's name with .so; or a .c file, "
     "to see a Stan program's translation.",
     MC_COMPILE, FIELD(path, output)},
    {"step_size", "V|best", "Only this step size, or the best.",
     READING, FIELD(step, step), .unset = "all"},
    {"variables", "NAMES", "Only these variables or elements, such as 'mu,theta[2]'.",
     READING, .repeats = true, FIELD(words, variables)},
    {"discard", "N|P%", "Leave out the first N draws of each chain, or a share of its rows: 30%.",
     READING, FIELD(discard, discard), .most = MC_MAX_TRANSITIONS, .fallback = "0"},
    {"drop_chains", "NUMBERS", "Leave out these chains, such as 3,10-12, as the table of chains "
     "numbers them. Among several seeds, write SEED:3.",
     READING, .repeats = true, FIELD(words, drop_chains)},
    {"pool", NULL, "Take the files as chains of one run, or with --pool=false as separate runs, "
     "whatever they say of themselves.",
     READING, FIELD(switch, pool)},
    {"thin", "N", "Take every Nth draw.",
     READING, FIELD(count, thin), .least = 1, .most = MC_MAX_TRANSITIONS, .fallback = "1"},
    {"superchains", "N", "Take the chains as N equal blocks, each with one start, for nested "
     "R-hat. By default as they were run.",
     MC_REDUCE | MC_REPORT, FIELD(count, superchains), .least = 2, .most = MC_MAX_CHAINS},
    {"table", "NAME", "Print this table alone.",
     SAMPLING | MC_REDUCE, FIELD(choice, table),
     CHOICES("summary", "curve", "variables", "chains", "covariance", "probabilities"),
     .fallback = "summary"},
    {"format", "NAME", "How results are printed.",
     SAMPLING | MC_REDUCE, FIELD(choice, format), CHOICES("text", "csv", "json"),
     .fallback = "text"},
    {"probs", "LIST", "The quantiles to give, such as 0.025,0.975.",
     MC_REDUCE | MC_REPORT, FIELD(probabilities, probs), .most = 100},
    {"require_converged", NULL, "End with status 3 if no step size is converged.",
     SAMPLING | MC_REDUCE, FIELD(switch, require_converged)},

    {"threads", "N", "Threads of each rank; auto is OMP_NUM_THREADS, or one for each of its CPUs.",
     SAMPLING | READING, FIELD(count, threads), .least = 1, .most = MC_MAX_THREADS,
     .unset = "auto"},
    {"memory", "SIZE", "Working memory of each rank, such as 256M; auto is a share of its limit.",
     SAMPLING | READING, FIELD(size, memory), .least = 1 << 20, .unset = "auto"},
    {"simd", "NAME", "The vector instructions; auto is the widest that the CPU has.",
     MODELLING | READING, FIELD(word, simd), .choices = variants, .unset = "auto"},
};
// clang-format on

_Static_assert(MC_COUNT(common_keys) + MC_MOST_SETTINGS <= MC_MAX_KEYS, "raise MC_MAX_KEYS");

/* Made once, and constant from then on. */
static struct mc_key keys[MC_MAX_KEYS];
static size_t key_count;

static struct mc_key key_of(const struct mc_setting *setting, size_t place)
{
    static const struct mc_key_type *const types[] = {[MC_SETTING_COUNT] = &mc_count_type,
                                                      [MC_SETTING_REAL] = &mc_real_type,
                                                      [MC_SETTING_CHOICE] = &mc_choice_type,
                                                      [MC_SETTING_LADDER] = &mc_ladder_type};
    return (struct mc_key){
        .name = setting->name,
        .value = setting->value,
        .help = setting->help,
        .commands = SAMPLING,
        .role = MC_SHAPES_DRAWS,
        .of_samplers = true,
        .type = types[setting->kind],
        .offset = offsetof(struct mc_settings, options.settings[0].count) +
                  place * sizeof(struct mc_setting_value),
        .least = setting->least,
        .most = setting->most,
        .choices = setting->choices,
        .fallback = setting->fallback,
        .unset = setting->fallback ? NULL : "auto",
    };
}

static void make_keys(void)
{
    for (size_t i = 0; i < MC_COUNT(common_keys); i++) {
        keys[key_count++] = common_keys[i];
        const struct mc_setting *setting;
        bool samplers_follow = strcmp(common_keys[i].name, "target_acceptance") == 0;
        for (size_t place = 0; samplers_follow && (setting = mc_setting_at(place)); place++)
            keys[key_count++] = key_of(setting, place);
    }
}

const struct mc_key *mc_keys(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_keys);
    return keys;
}

size_t mc_key_count(void)
{
    mc_keys();
    return key_count;
}

const struct mc_key *mc_key_named(const char *name, unsigned commands)
{
    for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++)
        if (key->commands & commands && strcmp(key->name, name) == 0)
            return key;
    return NULL;
}

const struct mc_setting *mc_key_listing(const struct mc_key *key)
{
    const struct mc_sampler *sampler;
    const struct mc_setting *setting = NULL;
    for (size_t i = 0; !setting && (sampler = mc_sampler_at(i, mc_simd_portable)); i++)
        setting = mc_sampler_setting(sampler, key->name);
    return key->commands & SAMPLING ? setting : NULL;
}

const char *mc_key_samplers(struct mc_arena *arena, const struct mc_key *key)
{
    const char *names = "";
    const struct mc_sampler *sampler;
    for (size_t i = 0; (sampler = mc_sampler_at(i, mc_simd_portable)); i++)
        if (mc_sampler_setting(sampler, key->name))
            names = mc_sprintf(arena, "%s%s%s", names, *names ? ", " : "", sampler->name);
    return names;
}

const char *mc_key_special_defaults(struct mc_arena *arena, const struct mc_key *key)
{
    const char *text = "", *last = NULL;
    const struct mc_sampler *sampler;
    for (size_t i = 0; (sampler = mc_sampler_at(i, mc_simd_portable)); i++) {
        const struct mc_setting *setting = mc_sampler_setting(sampler, key->name);
        if (!setting)
            continue;
        if (last && strcmp(last, setting->fallback) == 0)
            text = mc_sprintf(arena, "%s, %s", text, sampler->name);
        else
            text = mc_sprintf(arena, "%s%s%s for %s", text, last ? "; " : "", setting->fallback,
                              sampler->name);
        last = setting->fallback;
    }
    return text;
}

static const struct mc_setting *setting_for(const struct mc_key *key, const char *name)
{
    const struct mc_sampler *sampler = name ? mc_sampler_named(name, mc_simd_portable) : NULL;
    return sampler ? mc_sampler_setting(sampler, key->name) : NULL;
}

bool mc_key_suits(const struct mc_key *key, const char *sampler)
{
    return !key->of_samplers || setting_for(key, sampler);
}

const char *mc_key_default(const struct mc_key *key, const char *sampler)
{
    const struct mc_setting *setting = setting_for(key, sampler);
    if (setting && setting->fallback)
        return setting->fallback;
    return key->fallback ? key->fallback : key->unset;
}

const char *mc_key_flag(struct mc_arena *arena, const struct mc_key *key)
{
    char *flag = mc_sprintf(arena, "--%s", key->name);
    for (char *at = flag; (at = strchr(at, '_'));)
        *at = '-';
    return flag;
}

const char *mc_key_choices(struct mc_arena *arena, const struct mc_key *key, const char *between)
{
    const char *text = key->choices[0];
    for (const char *const *choice = key->choices + 1; *choice; choice++)
        text = mc_sprintf(arena, "%s%s%s", text, between, *choice);
    return text;
}
