/* CmdStan's and RStan's CSV: one chain, under comments that tell its settings. Also the bare table
 * that is left of one, and PyStan's. */
#include "base/size.h"
#include "base/text.h"
#include "import/text/columns.h"

#include <fnmatch.h>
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

static bool has_comments(const struct mc_input *input)
{
    return setting(input->scratch, input->text->above, "stan_version_major") != NULL;
}

static bool recognises(const struct mc_input *input)
{
    const struct mc_table *table = &input->text->table;
    size_t first = mc_find_column(table, "draws") == 0; /* PyStan's index */
    return table->names && (has_comments(input) ||
                            (mc_find_column(table, "lp__") == first && !mc_names_chains(table)));
}

/* As R, Python, Julia and mktemp name what they make for one job. */
static bool is_made_up(const char *name)
{
    static const char *const patterns[] = {
        "Rtmp*",      "standata-*",  "file[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]*",
        "tmp.*",      "tmp????????", "tmp????????.*",
        "tmp*[0-9]*", "jl_*"};
    for (size_t i = 0; i < MC_COUNT(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0)
            return true;
    return false;
}

/* The last part of a path, if that may tell one model or data set from another. NULL if the path is
 * a temporary one: made up, or with digits in its name and in a folder for such files. */
static const char *lasting_name(struct mc_arena *arena, const char *path)
{
    bool temporary = false;
    char *rest = path ? mc_strdup(arena, path) : NULL;
    for (const char *name; (name = strsep(&rest, "/\\")) && !is_made_up(name);) {
        if (!rest)
            return temporary && strpbrk(name, "0123456789") ? NULL : *name ? name : "none";
        temporary |= mc_has_word("tmp temp Temp TEMP tmpdir scratch folders", name);
    }
    return NULL;
}

static int read_settings(const struct mc_input *input)
{
    struct mc_arena *arena = input->scratch;
    struct mc_span comments = input->text->above;
    const char *method = setting(arena, comments, "method");
    const char *sampler = either(arena, comments, "engine", "algorithm");
    if (!method && sampler && mc_has_word("meanfield fullrank", sampler))
        method = "variational"; /* RStan */
    if (method && !mc_starts_with(method, "sampl") && strcmp(method, "generate_quantities") != 0)
        return mc_fail(input->opener->err, MC_BAD_INPUT,
                       "%s is the output of Stan's method %.40s, which makes no Markov chain",
                       input->source->path, method);
    const char *depth = either(arena, comments, "max_depth", "max_treedepth");
    const char *model = setting(arena, comments, "model");
    mc_add_attribute(input, "model", lasting_name(arena, model) ? model : NULL, MC_ATTRIBUTE_TEXT);
    mc_add_attribute(input, "data", lasting_name(arena, setting(arena, comments, "file")),
                     MC_ATTRIBUTE_TEXT);
    mc_add_attribute(input, "sampler", sampler ? sampler : method, MC_ATTRIBUTE_TEXT);
    mc_add_attribute(input, "max_depth", depth, MC_ATTRIBUTE_COUNT);
    input->source->thin = mc_larger(count_of(setting(arena, comments, "thin"), 1), 1);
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

/* Returns how many of the chain's rows are warm-up. */
static size_t describe_chain(const struct mc_input *input)
{
    struct mc_arena *arena = input->scratch;
    struct mc_span comments = input->text->above;
    struct mc_source *source = input->source;
    struct mc_source_chain *chain = source->chains;
    size_t warmup = mc_smaller(saved_warmup(arena, comments, source->thin), chain->draws);
    const char *planned = setting(arena, comments, "num_samples");
    size_t expected = mc_divide_up(count_of(planned, 0), source->thin);
    chain->draws -= warmup;
    chain->seed = count_of(setting(arena, comments, "seed"), 0);
    chain->number = (int64_t)count_of(either(arena, comments, "id", "chain_id"), 1);
    source->unfinished = chain->draws < expected;
    if (planned && chain->draws > expected)
        mc_note("%s has %zu draws where its comments say %zu; they are read as one chain",
                source->path, chain->draws, expected);
    return warmup;
}

/* The rows of PyStan's to_frame go through the chains in turn, and each has its own step size. */
static size_t count_interleaved(const struct mc_table *table)
{
    double steps[MC_SAMPLED_ROWS];
    size_t column = mc_find_column(table, "stepsize__");
    size_t count = column == MC_NO_SLOT ? 0 : mc_sample_column(table, column, steps);
    for (size_t chains = 1; chains < count / 2; chains++)
        if (memcmp(steps, steps + chains, (count - chains) * sizeof *steps) == 0)
            return chains;
    return 1;
}

static void separate_chains(const struct mc_input *input, size_t count)
{
    struct mc_source *source = input->source;
    struct mc_source_chain *chains = MC_NEW(input->opener->arena, struct mc_source_chain, count);
    for (size_t i = 0; i < count; i++)
        chains[i] = (struct mc_source_chain){NAN, .number = (int64_t)i + 1, .position = i,
                                             .draws = source->chains->draws / count};
    source->chains = chains;
    source->chain_count = count;
}

/* "m[2,3]" for "m.2.3". */
static const char *name_of_column(struct mc_arena *arena, const char *column)
{
    size_t stem = strcspn(column, ".");
    struct mc_indices indices = mc_parse_indices(column + stem);
    if (indices.axes == 0)
        return column;
    char *name = mc_sprintf(arena, "%s]", column);
    for (char *at = name + stem; (at = strchr(at, '.'));)
        *at = at == name + stem ? '[' : ',';
    return name;
}

static int read_stan_csv(const struct mc_input *input)
{
    struct mc_table *table = &input->text->table;
    MC_TRY(read_settings(input));
    bool bare = !has_comments(input);
    size_t chains = bare ? count_interleaved(table) : 1;
    if (bare && mc_find_column(table, "draws") == 0)
        table->names[0] = "";
    for (size_t i = 0; i < table->columns; i++)
        table->names[i] = name_of_column(input->scratch, table->names[i]);
    struct mc_text_rows rows = mc_empty_rows(input->scratch, input->text->table.columns);
    rows.ends_lines = !bare;
    MC_TRY(mc_read_wide(input, NULL, &rows));
    mc_locate_wide(input, &rows, describe_chain(input), chains);
    if (chains > 1)
        separate_chains(input, chains);
    return MC_OK;
}

const struct mc_file_format mc_stan_csv_format = {.recognises = recognises, .read = read_stan_csv};
