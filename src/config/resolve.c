/* From what was given, and the defaults, to checked settings. */
#include "config/settings.h"

#include "base/path.h"
#include "base/size.h"
#include "base/text.h"
#include "config/sources.h"

#include <inttypes.h>

enum { DEFAULT_DOUBLINGS = 6 };

static bool is_unset(const struct mc_key *key, const char *text)
{
    return key->unset && strcasecmp(text, key->unset) == 0;
}

static int parse_text(struct mc_value *value, struct mc_settings *settings, struct mc_error *err)
{
    const struct mc_key *key = value->key;
    value->text = mc_node_text(value->arena, &value->node);
    if (is_unset(key, value->text)) {
        value->text = key->unset;
        return MC_OK;
    }
    if (!*value->text)
        return mc_fail(err, MC_BAD_INPUT, "the value is missing");
    if (value->node.kind != MC_NODE_TEXT && !key->type->takes_lists)
        return mc_fail(err, MC_BAD_INPUT, "takes one value, not %.60s", value->text);
    return key->type->parse(value, (char *)settings + key->offset, err);
}

static int take_value(struct mc_arena *arena, struct mc_value value, struct mc_settings *settings,
                      struct mc_error *err)
{
    value.arena = arena;
    int status = parse_text(&value, settings, err);
    if (status != MC_OK)
        return mc_fail(err, status, "%s: %s", value.origin, err->message);
    settings->texts[value.key - mc_keys()] = value.text;
    return MC_OK;
}

static int take_default(struct mc_arena *arena, const struct mc_key *key, const char *text,
                        struct mc_settings *settings, struct mc_error *err)
{
    struct mc_value value = {key, {.text = text}, key->name, .folder = ""};
    return text ? take_value(arena, value, settings, err) : MC_OK;
}

/* So that one config serves to compare samplers. Only what a config gives has a line. */
static bool is_overruled(const struct mc_sources *sources, const struct mc_value *value,
                         const char *sampler)
{
    if (!value->node.line || !sampler || mc_key_suits(value->key, sampler))
        return false;
    const struct mc_value *choice = &sources->values[mc_key_named("sampler", MC_RUN) - mc_keys()];
    return choice->key && !choice->node.line;
}

static int resolve(struct mc_sources *sources, size_t index, struct mc_settings *settings,
                   struct mc_error *err)
{
    const struct mc_key *key = &mc_keys()[index];
    const struct mc_value *value = &sources->values[index];
    if (is_overruled(sources, value, settings->sampler)) {
        mc_note("%s is ignored, since the sampler %s does not use it", value->origin,
                settings->sampler);
        return MC_OK;
    }
    if (value->key) {
        settings->origins[index] = value->origin;
        return take_value(sources->arena, *value, settings, err);
    }
    if (mc_key_listing(key))
        return MC_OK;
    return take_default(sources->arena, key, mc_key_default(key, NULL), settings, err);
}

static int fit_to_sampler(struct mc_arena *arena, size_t index, struct mc_settings *settings,
                          struct mc_error *err)
{
    const struct mc_key *key = &mc_keys()[index];
    const char *origin = settings->origins[index], *sampler = settings->sampler;
    if (mc_key_suits(key, sampler))
        return origin ? MC_OK
                      : take_default(arena, key, mc_key_default(key, sampler), settings, err);
    if (origin && !is_unset(key, settings->texts[index]))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s: the sampler %s does not use it; remove it, or choose one that does: %s",
                       origin, sampler, mc_key_samplers(arena, key));
    return MC_OK;
}

static int take_count(struct mc_arena *arena, const char *name, uint64_t count,
                      struct mc_settings *settings, struct mc_error *err)
{
    if (count == 0 || mc_settings_given(settings, name))
        return MC_OK;
    return take_default(arena, mc_key_named(name, MC_RUN), mc_sprintf(arena, "%" PRIu64, count),
                        settings, err);
}

/* Every Nth rather than a block, so that cheap and costly step sizes are shared out evenly. */
static int cut_to_shard(struct mc_arena *arena, struct mc_settings *settings, struct mc_error *err)
{
    struct mc_shard shard = settings->shard;
    struct mc_numbers grid = settings->step_sizes;
    if (shard.count > grid.count)
        return mc_fail(err, MC_BAD_INPUT,
                       "shard: %zu step sizes cannot be split into %" PRIu64
                       " parts; give step_size a grid with at least as many values",
                       grid.count, shard.count);
    double *part = MC_NEW(arena, double, grid.count);
    settings->step_sizes = (struct mc_numbers){part, 0};
    for (size_t i = shard.index - 1; i < grid.count; i += shard.count)
        part[settings->step_sizes.count++] = grid.values[i];
    return MC_OK;
}

/* In blocks, and between superchains. */
static int cut_chains_to_shard(struct mc_settings *settings, struct mc_error *err)
{
    struct mc_shard shard = settings->shard;
    uint64_t units = settings->superchains ? settings->superchains : settings->chains;
    const char *name = settings->superchains ? "superchains" : "chains";
    if (shard.count > units)
        return mc_fail(err, MC_BAD_INPUT,
                       "shard: %" PRIu64 " %s cannot be split into %" PRIu64
                       " parts; raise %s, or take fewer parts",
                       units, name, shard.count, name);
    uint64_t size = settings->chains / units, each = units / shard.count;
    uint64_t spare = units % shard.count, before = shard.index - 1;
    settings->first_chain = (before * each + mc_smaller(before, spare)) * size;
    settings->shard_chains = (each + (before < spare)) * size;
    return MC_OK;
}

static int check_counts(const struct mc_settings *settings, struct mc_error *err)
{
    if (mc_times(settings->chains, settings->step_sizes.count) > MC_MAX_CHAINS)
        return mc_fail(err, MC_BAD_INPUT,
                       "%" PRIu64 " chains for each of %zu step sizes is past the limit of %" PRIu64
                       " in all; lower chains or shorten the grid",
                       settings->chains, settings->step_sizes.count, MC_MAX_CHAINS);
    uint64_t draws = mc_larger(settings->draws, settings->max_draws);
    if (mc_plus(settings->options.warmup, mc_times(draws, settings->thin)) > MC_MAX_TRANSITIONS)
        return mc_fail(
            err, MC_BAD_INPUT,
            "warmup + draws x thin is past the limit of %g transitions; lower one of them",
            (double)MC_MAX_TRANSITIONS);
    if (settings->superchains && settings->chains % settings->superchains)
        return mc_fail(err, MC_BAD_INPUT,
                       "%" PRIu64 " chains do not split into %" PRIu64
                       " equal superchains; make chains a multiple of superchains",
                       settings->chains, settings->superchains);
    if (settings->max_draws && settings->max_draws < settings->draws)
        return mc_fail(err, MC_BAD_INPUT,
                       "max_draws (%" PRIu64 ") is below draws (%" PRIu64
                       "); raise it, or lower draws",
                       settings->max_draws, settings->draws);
    return MC_OK;
}

static const char *default_output(struct mc_arena *arena, const char *source, struct mc_shard shard)
{
    const char *name = basename(source);
    int length = (int)(mc_extension_of(name) - name);
    if (shard.count)
        return mc_sprintf(arena, "%.*s.%" PRIu64 "-of-%" PRIu64 ".h5", length, name, shard.index,
                          shard.count);
    return mc_sprintf(arena, "%.*s.h5", length, name);
}

static int resolve_all(struct mc_sources *sources, struct mc_settings *settings,
                       struct mc_error *err)
{
    *settings = (struct mc_settings){.command = sources->command, .files = sources->operands};
    const struct mc_setting *own;
    for (size_t place = 0; (own = mc_setting_at(place)); place++)
        settings->options.settings[place].name = own->name;
    for (size_t i = 0; i < mc_key_count(); i++)
        if (mc_keys()[i].commands & sources->command)
            MC_TRY(resolve(sources, i, settings, err));
    if (settings->model && !settings->output)
        settings->output = default_output(
            sources->arena, sources->config ? sources->config : settings->model, settings->shard);
    return MC_OK;
}

int mc_settings_parse(struct mc_arena *arena, enum mc_command command, struct mc_words arguments,
                      struct mc_settings *settings, struct mc_error *err)
{
    struct mc_sources sources = {.arena = arena, .command = command};
    MC_TRY(mc_sources_gather(&sources, arguments, err));
    return resolve_all(&sources, settings, err);
}

int mc_settings_of_pairs(struct mc_arena *arena, enum mc_command command, struct mc_pairs pairs,
                         struct mc_settings *settings, struct mc_error *err)
{
    struct mc_sources sources = {.arena = arena, .command = command};
    mc_sources_take_pairs(&sources, pairs);
    return resolve_all(&sources, settings, err);
}

void mc_settings_use_callback(struct mc_settings *settings, const struct mc_callback *callback)
{
    settings->callback = callback;
    settings->model = settings->texts[mc_key_named("model", MC_RUN) - mc_keys()] =
        MC_CALLBACK_MODEL;
}

int mc_settings_complete(struct mc_arena *arena, struct mc_run_defaults defaults,
                         struct mc_settings *settings, struct mc_error *err)
{
    if (!settings->sampler)
        MC_TRY(
            take_default(arena, mc_key_named("sampler", MC_RUN), defaults.sampler, settings, err));
    for (size_t i = 0; i < mc_key_count(); i++)
        if (mc_key_listing(&mc_keys()[i]))
            MC_TRY(fit_to_sampler(arena, i, settings, err));
    MC_TRY(take_count(arena, "chains", defaults.chains, settings, err));
    MC_TRY(take_count(arena, "warmup", defaults.warmup, settings, err));
    MC_TRY(take_count(arena, "draws", defaults.draws, settings, err));

    settings->options.auto_step_size = settings->step_sizes.count == 0;
    settings->shard_chains = settings->chains;
    bool by_chains = settings->step_sizes.count <= 1;
    if (settings->shard.count && !by_chains)
        MC_TRY(cut_to_shard(arena, settings, err));
    MC_TRY(check_counts(settings, err));
    if (settings->shard.count && by_chains)
        MC_TRY(cut_chains_to_shard(settings, err));
    if (!settings->max_draws && (settings->until_rhat || settings->until_ess))
        settings->max_draws =
            mc_smaller(settings->draws << DEFAULT_DOUBLINGS,
                       (MC_MAX_TRANSITIONS - settings->options.warmup) / settings->thin);
    return MC_OK;
}

void mc_settings_inherit(struct mc_settings *to, const struct mc_settings *from)
{
    static const char *const stored[] = {"model", "data", "set", "init"};
    for (size_t i = 0; i < MC_COUNT(stored); i++) {
        size_t index = (size_t)(mc_key_named(stored[i], MC_RUN) - mc_keys());
        to->texts[index] = from->texts[index];
    }
    to->model = from->model;
    to->callback = from->callback;
    to->data = from->data;
    to->set = from->set;
    to->init = from->init;
    to->force = from->force;
    to->checkpoint_every = from->checkpoint_every;
    to->max_time = from->max_time;
}

bool mc_settings_given(const struct mc_settings *settings, const char *name)
{
    const struct mc_key *key = mc_key_named(name, settings->command);
    return key && settings->origins[key - mc_keys()];
}

struct mc_attribute *mc_settings_attributes(struct mc_arena *arena,
                                            const struct mc_settings *settings, size_t spare,
                                            size_t *count)
{
    struct mc_attribute *list = MC_NEW(arena, struct mc_attribute, 2 * mc_key_count() + spare);
    *count = 0;
    for (size_t i = 0; i < mc_key_count(); i++) {
        const struct mc_key *key = &mc_keys()[i];
        const char *text = settings->texts[i];
        if (!text || key->role == MC_TRANSIENT || !mc_key_suits(key, settings->sampler))
            continue;
        int type = is_unset(key, text) ? MC_ATTRIBUTE_TEXT : key->type->stored_as;
        list[(*count)++] = (struct mc_attribute){key->name, text, type};
        if (key->type->hash) {
            uint64_t hash = key->type->hash((const char *)settings + key->offset);
            list[(*count)++] =
                (struct mc_attribute){mc_sprintf(arena, "%s_hash", key->name),
                                      mc_sprintf(arena, "%016" PRIx64, hash), MC_ATTRIBUTE_TEXT};
        }
    }
    return list;
}

bool mc_attribute_shapes_draws(const char *name)
{
    const struct mc_key *key = mc_key_named(name, MC_RUN);
    return key ? key->role == MC_SHAPES_DRAWS : mc_ends_with(name, "_hash");
}
