#include "import/difference.h"

#include "base/hash.h"
#include "base/text.h"
#include "import/stat_names.h"

#include <string.h>

/* The attributes that tell other tools' files apart, where both have them. */
static const struct {
    const char *attribute;
    struct mc_difference difference;
} clues[MC_CLUES] = {
    {NULL, {"sampler", false}}, /* as its statistics show */
    {"sampler", {"sampler", false}},
    {"inference_library", {"sampler", false}},
    {"model_hash", {"model", false}},
    {"data_hash", {"data", false}},
    {"observed_data", {"data", false}},
    {"constant_data", {"data", false}},
    {"model", {"the name of the model", true}},
    {"data", {"the name of the data file", true}},
};

static bool has_stat(const struct mc_source *source, const char *name)
{
    const struct mc_run run = {.stat_count = source->stat_count, .stats = source->stats};
    return mc_find_stat(&run, name) >= 0;
}

struct mc_clues mc_clues_of(const struct mc_source *source)
{
    struct mc_clues evidence = {.source = source};
    for (size_t i = 0; i < source->schema.columns; i++)
        evidence.variables += mc_hash_text(0, source->schema.names[i]);
    evidence.texts[0] = has_stat(source, "diverging")  ? "Hamiltonian"
                        : has_stat(source, "accepted") ? "Metropolis"
                                                       : NULL;
    for (size_t i = 1; i < MC_CLUES; i++)
        evidence.texts[i] = mc_run_attribute(&source->header, clues[i].attribute);
    return evidence;
}

void mc_add_clues(struct mc_clues *pool, const struct mc_clues *file)
{
    for (size_t i = 0; i < MC_CLUES; i++)
        pool->texts[i] = pool->texts[i] ? pool->texts[i] : file->texts[i];
}

bool mc_has_step_sizes(const struct mc_source *source)
{
    return source->chain_count > 0 && !isnan(source->chains->step_size);
}

static bool differ_in(const struct mc_source *a, const struct mc_source *b, const char *attribute)
{
    const char *first = mc_run_attribute(&a->header, attribute);
    const char *second = mc_run_attribute(&b->header, attribute);
    return strcmp(first ? first : "", second ? second : "") != 0;
}

/* Whether it leaves the transition kernel as it is. Where there is a hash, that counts. */
static bool is_incidental(const struct mc_source *source, const char *name)
{
    static const char names[] =
        "chains discarded draws extracted_from extracted_runs format_version identity init_hash "
        "keep max_draws mcsweep_version omitted_chains omitted_variables only_step_size "
        "save_warmup seed set shard step_size step_size_hash superchains thin until_ess until_rhat "
        "warmup";
    MC_SCOPED_ARENA(arena);
    return mc_has_word(names, name) ||
           mc_run_attribute(&source->header, mc_sprintf(&arena, "%s_hash", name));
}

static bool has_other_settings(const struct mc_source *a, const struct mc_source *b)
{
    for (size_t i = 0; i < a->header.attribute_count; i++) {
        const char *name = a->header.attributes[i].name;
        if (differ_in(a, b, name) && !is_incidental(a, name))
            return true;
    }
    return false;
}

/* The identity of a run also covers its starts and its warm-up, which may differ. */
static const char *own_difference(const struct mc_source *a, const struct mc_source *b)
{
    if (!differ_in(a, b, "identity"))
        return NULL;
    if (differ_in(a, b, "model_hash"))
        return "model";
    if (differ_in(a, b, "data_hash"))
        return "data";
    if (differ_in(a, b, "sampler"))
        return "sampler";
    return has_other_settings(a, b) || has_other_settings(b, a) ? "sampler settings" : NULL;
}

struct mc_difference mc_difference_of(const struct mc_clues *a, const struct mc_clues *b)
{
    const struct mc_source *first = a->source, *second = b->source;
    const char *what = first->foreign != second->foreign ? "origin"
                       : first->foreign                  ? NULL
                                                         : own_difference(first, second);
    if (!what && a->variables != b->variables)
        what = "variables";
    if (!what && mc_has_step_sizes(first) != mc_has_step_sizes(second))
        what = "sampler settings";
    if (!what && has_stat(first, MC_LOG_WEIGHT) != has_stat(second, MC_LOG_WEIGHT))
        what = "weights";
    if (what)
        return (struct mc_difference){what, false};
    for (size_t i = 0; first->foreign && i < MC_CLUES; i++)
        if (a->texts[i] && b->texts[i] && strcmp(a->texts[i], b->texts[i]) != 0)
            return clues[i].difference;
    if (first->thin != second->thin)
        return (struct mc_difference){"thinning", true};
    return (struct mc_difference){first->discarded != second->discarded ? "discarded draws" : NULL,
                                  true};
}
