#include "config/sources.h"

#include "base/size.h"
#include "base/spelling.h"
#include "base/text.h"
#include "input/file.h"

#include <sys/stat.h>

struct flag {
    const struct mc_key *key;
    const char *text;
};

/* What other samplers call our keys. */
static const char *const foreign_names[][2] = {
    {"sigma", "step_size"},   {"sigma_prop", "step_size"},    {"epsilon", "step_size"},
    {"burnin", "warmup"},     {"burn_in", "warmup"},          {"tune", "warmup"},
    {"samples", "draws"},     {"num_samples", "draws"},       {"n_samples", "draws"},
    {"iter", "draws"},        {"iterations", "draws"},        {"steps", "draws"},
    {"algorithm", "sampler"}, {"method", "sampler"},          {"cores", "threads"},
    {"start", "init"},        {"max_treedepth", "max_depth"}, {"adapt_delta", "target_acceptance"},
};

const struct mc_key *mc_nearest_key(const char *name, unsigned command)
{
    for (size_t i = 0; i < MC_COUNT(foreign_names); i++)
        if (strcasecmp(name, foreign_names[i][0]) == 0)
            name = foreign_names[i][1];
    const struct mc_key *nearest = NULL;
    size_t least = SIZE_MAX;
    for (const struct mc_key *key = mc_keys(); key < mc_keys() + mc_key_count(); key++) {
        size_t distance = mc_spelling_distance(name, key->name);
        if (key->commands & command && distance < least) {
            nearest = key;
            least = distance;
        }
    }
    return nearest;
}

static int find_flag(const struct mc_sources *sources, struct mc_span flag,
                     const struct mc_key **key, struct mc_error *err)
{
    char *name = mc_span_copy(sources->arena, flag);
    name += strspn(name, "-");
    for (char *at = name; (at = strchr(at, '-'));)
        *at = '_';
    bool is_long = flag.start[1] == '-';
    *key = mc_key_named(is_long ? name : strcmp(name, "o") ? "" : "output", sources->command);
    if (*key)
        return MC_OK;
    const struct mc_key *nearest = mc_nearest_key(name, sources->command);
    if (!nearest || (is_long && mc_key_named(name, ~0U)))
        return mc_fail(err, MC_BAD_INPUT, "this command does not take %.*s; see its --help",
                       MC_SPAN_ARGS(flag));
    return mc_fail(err, MC_BAD_INPUT, "unknown flag %.*s; did you mean %s?", MC_SPAN_ARGS(flag),
                   mc_key_flag(sources->arena, nearest));
}

/* Takes one or two arguments, from `*next` on. */
static int take_flag(const struct mc_sources *sources, struct mc_words arguments, size_t *next,
                     struct flag *flag, struct mc_error *err)
{
    const char *word = arguments.words[(*next)++], *equals = strchrnul(word, '=');
    const char *following = *next < arguments.count ? arguments.words[*next] : NULL;
    MC_TRY(find_flag(sources, (struct mc_span){word, equals}, &flag->key, err));
    bool on, is_switch = !flag->key->value;
    if (*equals)
        flag->text = equals + 1;
    else if (following &&
             (is_switch ? mc_parse_switch(following, &on) : strncmp(following, "--", 2) != 0))
        flag->text = arguments.words[(*next)++];
    else
        flag->text = is_switch ? "true" : "";
    return MC_OK;
}

static void give(struct mc_sources *sources, struct mc_value given)
{
    struct mc_value *value = &sources->values[given.key - mc_keys()];
    if (given.key->repeats) {
        struct mc_node all = value->key ? value->node : (struct mc_node){MC_NODE_LIST, .text = ""};
        mc_node_append(sources->arena, &all, given.node);
        given.node = all;
        given.origin = value->key ? given.key->name : given.origin;
    }
    *value = given;
}

static int give_flags(struct mc_sources *sources, const struct flag *flags, size_t count,
                      struct mc_error *err)
{
    bool seen[MC_MAX_KEYS] = {false};
    for (size_t i = 0; i < count; i++) {
        const struct mc_key *key = flags[i].key;
        const char *origin = mc_key_flag(sources->arena, key);
        if (seen[key - mc_keys()] && !key->repeats)
            return mc_fail(err, MC_BAD_INPUT, "%s is given twice; keep only one", origin);
        seen[key - mc_keys()] = true;
        give(sources, (struct mc_value){key, {.text = flags[i].text}, origin, .folder = ""});
    }
    return MC_OK;
}

static int give_config(struct mc_sources *sources, const char *path, struct mc_error *err)
{
    struct mc_arena *arena = sources->arena;
    if (mc_ends_with(path, ".c") || mc_ends_with(path, ".so") || mc_ends_with(path, ".py"))
        return mc_fail(err, MC_BAD_INPUT, "%s is a model, not a config; write --model %s", path,
                       path);
    struct mc_span text;
    struct mc_node root;
    MC_TRY(mc_read_text(arena, path, "config", MC_MAX_CONFIG_BYTES, &text, err));
    MC_TRY(mc_yaml_parse(arena, path, text, &root, err));
    if (root.kind != MC_NODE_MAP)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s, line %zu: a config holds lines like 'draws: 1000', with a space after "
                       "the colon",
                       path, root.line);
    if (root.count == 0)
        return mc_fail(err, MC_BAD_INPUT, "%s holds no settings; leave it out to use the defaults",
                       path);
    /* A pipe has neither a folder nor a name of its own. */
    struct stat facts;
    sources->config =
        stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && strcmp(path, "/dev/stdin") != 0 ? path
                                                                                             : NULL;
    const char *folder =
        sources->config ? mc_span_copy(arena, (struct mc_span){path, basename(path)}) : "";
    for (size_t i = 0; i < root.count; i++) {
        const struct mc_node *node = &root.children[i];
        const struct mc_key *key = mc_key_named(node->key, sources->command);
        if (!key && mc_key_named(node->key, MC_RUN)) /* evaluate takes a run's config */
            continue;
        if (!key)
            return mc_fail(err, MC_BAD_INPUT, "%s, line %zu: unknown key '%.60s'; did you mean %s?",
                           path, node->line, node->key,
                           mc_nearest_key(node->key, sources->command)->name);
        const char *origin = mc_sprintf(arena, "%s, line %zu: %s", path, node->line, key->name);
        if (!node->is_null)
            give(sources, (struct mc_value){key, *node, origin, .folder = folder});
    }
    return MC_OK;
}

int mc_sources_gather(struct mc_sources *sources, struct mc_words arguments, struct mc_error *err)
{
    struct flag *flags = MC_NEW(sources->arena, struct flag, arguments.count);
    const char **operands = MC_NEW(sources->arena, const char *, arguments.count);
    size_t flag_count = 0, operand_count = 0;
    bool flags_ended = false;
    for (size_t next = 0; next < arguments.count;) {
        const char *word = arguments.words[next];
        if (flags_ended || word[0] != '-' || !word[1]) {
            operands[operand_count++] = arguments.words[next++];
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
            next++;
        } else {
            MC_TRY(take_flag(sources, arguments, &next, &flags[flag_count++], err));
        }
    }
    sources->operands = (struct mc_words){operands, operand_count};
    if (sources->command & (MC_RUN | MC_CHECK | MC_EVALUATE)) {
        if (operand_count > 1)
            return mc_fail(err, MC_BAD_INPUT,
                           "there can be one config, but '%s' and '%s' stand without a flag; write "
                           "lists without spaces, or in quotes",
                           operands[0], operands[1]);
        if (operand_count)
            MC_TRY(give_config(sources, operands[0], err));
    }
    return give_flags(sources, flags, flag_count, err);
}

void mc_sources_take_pairs(struct mc_sources *sources, struct mc_pairs pairs)
{
    for (size_t i = 0; i < pairs.count; i++) {
        const struct mc_pair *pair = &pairs.items[i];
        const struct mc_key *key = mc_key_named(pair->key, sources->command);
        /* An item of `set` that has a line gives way to a later one of its name. */
        if (key)
            give(sources,
                 (struct mc_value){
                     key, {.text = pair->text, .line = key->repeats}, key->name, .folder = ""});
    }
}
