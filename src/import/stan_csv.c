#include "import/stan_csv.h"

#include "base/size.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* The value in the first line like "#   key = value (Default)", or NULL. */
static const char *setting(struct mc_arena *arena, struct mc_span comments, const char *key)
{
    static const char marker[] = "(Default)";
    for (const char *at = comments.start, *end; at < comments.end; at = end + 1) {
        for (end = at; end < comments.end && !mc_ends_line(*end);)
            end++;
        const char *equals = memchr(at, '=', (size_t)(end - at));
        if (!equals || *at != '#' ||
            !mc_span_is(mc_span_trim((struct mc_span){at + 1, equals}), key))
            continue;
        const char *note = memmem(equals, (size_t)(end - equals), marker, strlen(marker));
        struct mc_span value = {equals + 1, note ? note : end};
        while (value.end > value.start && (value.end[-1] == ',' || value.end[-1] == ';'))
            value.end--; /* a spreadsheet pads every line */
        return mc_span_copy(arena, mc_span_trim(value));
    }
    return NULL;
}

/* CmdStan's name for a setting, then RStan's. */
static const char *either(struct mc_arena *arena, struct mc_span comments, const char *key,
                          const char *other_key)
{
    const char *value = setting(arena, comments, key);
    return value ? value : setting(arena, comments, other_key);
}

static size_t count_of(const char *text, size_t otherwise)
{
    return text ? mc_smaller(strtoull(text, NULL, 10), MC_MAX_TRANSITIONS) : otherwise;
}

bool mc_has_stan_comments(struct mc_span comments)
{
    MC_SCOPED_ARENA(arena);
    return setting(&arena, comments, "stan_version_major") != NULL;
}

int mc_read_stan_comments(const struct mc_opener *opener, struct mc_span comments,
                          struct mc_source *source)
{
    struct mc_arena *arena = opener->arena;
    const char *method = setting(arena, comments, "method");
    if (method && !mc_starts_with(method, "sampl") && strcmp(method, "generate_quantities") != 0)
        return mc_fail(opener->err, MC_BAD_INPUT,
                       "%s is the output of Stan's method %.40s, which makes no Markov chain",
                       source->path, method);
    const char *sampler = either(arena, comments, "engine", "algorithm");
    const char *data = setting(arena, comments, "file");
    const struct mc_attribute found[] = {
        {"model", setting(arena, comments, "model"), MC_ATTRIBUTE_TEXT},
        {"data", data && strrchr(data, '/') ? strrchr(data, '/') + 1 : data, MC_ATTRIBUTE_TEXT},
        {"sampler", sampler ? sampler : method, MC_ATTRIBUTE_TEXT},
        {"max_depth", either(arena, comments, "max_depth", "max_treedepth"), MC_ATTRIBUTE_COUNT},
    };
    struct mc_attribute *attributes = MC_NEW(arena, struct mc_attribute, MC_COUNT(found));
    source->header.attributes = attributes;
    for (size_t i = 0; i < MC_COUNT(found); i++) {
        if (!found[i].text || !*found[i].text)
            continue;
        attributes[source->header.attribute_count++] = found[i];
        if (found[i].type == MC_ATTRIBUTE_TEXT)
            source->identity = mc_sprintf(arena, "%s\n%s", source->identity, found[i].text);
    }
    source->origin = MC_FROM_STAN;
    source->thin = mc_larger(count_of(setting(arena, comments, "thin"), 1), 1);
    return MC_OK;
}

static size_t saved_warmup(struct mc_arena *arena, struct mc_span comments, size_t thin)
{
    const char *saved = setting(arena, comments, "save_warmup");
    const char *algorithm = either(arena, comments, "algorithm", "sampler_t");
    if (!saved || (strcmp(saved, "1") != 0 && strcasecmp(saved, "true") != 0) ||
        (algorithm && strcasecmp(algorithm, "fixed_param") == 0))
        return 0;
    return mc_divide_up(count_of(either(arena, comments, "num_warmup", "warmup"), 0), thin);
}

void mc_find_stan_chain(struct mc_arena *arena, struct mc_span comments, size_t rows,
                        struct mc_source *source)
{
    size_t warmup = mc_smaller(saved_warmup(arena, comments, source->thin), rows);
    const char *planned = setting(arena, comments, "num_samples");
    size_t draws = rows - warmup, expected = mc_divide_up(count_of(planned, 0), source->thin);
    source->warmup_draws = warmup;
    source->unfinished = draws < expected;
    if (planned && draws > expected)
        mc_note("%s has %zu draws where its comments say %zu; they are read as one chain",
                source->path, draws, expected);
    source->chain_count = 1;
    source->chains = MC_NEW(arena, struct mc_source_chain, 1);
    *source->chains = (struct mc_source_chain){
        .step_size = NAN,
        .seed = count_of(setting(arena, comments, "seed"), 0),
        .number = (int64_t)count_of(either(arena, comments, "id", "chain_id"), 1),
        .draws = draws,
    };
}

const char *mc_name_of_stan_column(struct mc_arena *arena, const char *column)
{
    size_t stem = strcspn(column, ".");
    const char *indices = column + stem;
    if (!*indices || indices[strspn(indices, ".0123456789")])
        return column;
    char *name = mc_sprintf(arena, "%s]", column);
    for (char *at = name + stem; *at; at++)
        if (*at == '.')
            *at = at == name + stem ? '[' : ',';
    return name;
}
