#include "run/identity.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "parallel/ranks.h"

#include <inttypes.h>
#include <sleef.h>
#include <stdlib.h>
#include <string.h>

static bool shapes_draws(const char *name)
{
    return mc_attribute_shapes_draws(name) || strcmp(name, "sampler_version") == 0 ||
           strcmp(name, "backend") == 0;
}

/* These choose which chains a file holds, not what a chain is. */
static bool only_picks_chains(const char *name)
{
    static const char *const names[] = {"seed",  "step_size_hash", "chains",     "superchains",
                                        "shard", "keep",           "save_warmup"};
    for (size_t i = 0; i < MC_COUNT(names); i++)
        if (strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static struct mc_attribute hash_attribute(struct mc_arena *arena, const char *name, uint64_t hash)
{
    return (struct mc_attribute){name, mc_sprintf(arena, "%016" PRIx64, hash), MC_ATTRIBUTE_TEXT};
}

/* A sum, so that the order of the settings does not count. */
static uint64_t hash_of_shaping(const struct mc_attribute *attributes, size_t count, bool all)
{
    uint64_t sum = 0;
    for (const struct mc_attribute *a = attributes; a < attributes + count; a++)
        if (shapes_draws(a->name) && (all || !only_picks_chains(a->name)))
            sum += mc_hash_text(mc_hash_text(0, a->name), a->text);
    return sum;
}

const struct mc_attribute *mc_run_attributes(struct mc_arena *arena,
                                             const struct mc_settings *settings,
                                             const struct mc_job *job, size_t *count)
{
    struct mc_attribute *attributes = mc_settings_attributes(arena, settings, 7, count);
    attributes[(*count)++] =
        (struct mc_attribute){"sleef_version",
                              mc_sprintf(arena, "%d.%d.%d", SLEEF_VERSION_MAJOR,
                                         SLEEF_VERSION_MINOR, SLEEF_VERSION_PATCHLEVEL),
                              MC_ATTRIBUTE_TEXT};
    attributes[(*count)++] = hash_attribute(arena, "model_hash", job->model->model_hash);
    attributes[(*count)++] = hash_attribute(arena, "data_hash", job->model->data_hash);
    if (job->model->backend)
        attributes[(*count)++] =
            (struct mc_attribute){"backend", job->model->backend, MC_ATTRIBUTE_TEXT};
    /* One that is still to be run matches no stored one. */
    if (settings->pilot)
        attributes[(*count)++] = hash_attribute(
            arena, "pilot_hash", job->options.pilot ? mc_pilot_hash(job->options.pilot) : 0);
    attributes[(*count)++] = (struct mc_attribute){
        "sampler_version", mc_sprintf(arena, "%u", job->sampler->version), MC_ATTRIBUTE_COUNT};
    uint64_t more[] = {job->starts.sharing, job->options.auto_step_size};
    uint64_t identity = mc_hash(hash_of_shaping(attributes, *count, false), more, sizeof more);
    attributes[(*count)++] = hash_attribute(arena, "identity", identity);
    return attributes;
}

bool mc_run_has_hash(const struct mc_run_header *header, const char *name, uint64_t hash)
{
    const char *text = mc_run_attribute(header, name);
    return text && strtoull(text, NULL, 16) == hash;
}

struct mc_run_header mc_header_with_draws(struct mc_arena *arena, struct mc_run_header header,
                                          uint64_t draws)
{
    struct mc_attribute *attributes =
        mc_copy(arena, header.attributes, header.attribute_count, sizeof *attributes);
    for (size_t i = 0; i < header.attribute_count; i++)
        if (strcmp(attributes[i].name, "draws") == 0)
            attributes[i].text = mc_sprintf(arena, "%" PRIu64, draws);
    header.attributes = attributes;
    header.shape.draws = draws;
    return header;
}

static const char *text_of(const struct mc_run_header *header, const char *name)
{
    const char *text = mc_run_attribute(header, name);
    return text ? text : "unset";
}

static bool differs(const struct mc_run_header *a, const struct mc_run_header *b, const char *name)
{
    return strcmp(text_of(a, name), text_of(b, name)) != 0;
}

static const char *describe(struct mc_arena *arena, const char *name,
                            const struct mc_run_header *wanted, const struct mc_run_header *found)
{
    if (strcmp(name, "data_hash") == 0)
        return "other data (from data or set)";
    if (mc_ends_with(name, "_hash"))
        name = mc_sprintf(arena, "%.*s", (int)(strlen(name) - strlen("_hash")), name);
    const char *then = text_of(found, name), *now = text_of(wanted, name);
    if (strcmp(then, now) == 0)
        return mc_sprintf(arena, "other contents of the %s %.200s", name, now);
    return mc_sprintf(arena, "%s %.200s, not %.200s", name, then, now);
}

static const char *first_changed(const struct mc_run_header *a, const struct mc_run_header *b)
{
    for (size_t i = 0; i < a->attribute_count; i++) {
        const struct mc_attribute *attribute = &a->attributes[i];
        if (shapes_draws(attribute->name) &&
            strcmp(attribute->text, text_of(b, attribute->name)) != 0)
            return attribute->name;
    }
    return NULL;
}

/* A change of these brings other defaults with it, so they are the ones to name. */
static const char *changed_root(const struct mc_run_header *a, const struct mc_run_header *b)
{
    static const char *const names[] = {"model_hash", "sampler"};
    for (size_t i = 0; i < MC_COUNT(names); i++)
        if (differs(a, b, names[i]))
            return names[i];
    return NULL;
}

static bool same_arrays(const struct mc_run_shape *a, const struct mc_run_shape *b)
{
    if (a->chains != b->chains || a->warmup_draws != b->warmup_draws ||
        a->record_words != b->record_words || a->variable_count != b->variable_count ||
        a->draw_stat_count != b->draw_stat_count || a->chain_stat_count != b->chain_stat_count ||
        !a->step_sizes != !b->step_sizes)
        return false;
    for (size_t i = 0; i < a->variable_count; i++)
        if (a->variables[i].size != b->variables[i].size)
            return false;
    for (size_t i = 0; i < a->draw_stat_count; i++)
        if (a->draw_stats[i].type != b->draw_stats[i].type)
            return false;
    for (size_t i = 0; i < a->chain_stat_count; i++)
        if (a->chain_stats[i].length != b->chain_stats[i].length)
            return false;
    return true;
}

const char *mc_run_difference(struct mc_arena *arena, const struct mc_run_header *wanted,
                              const struct mc_run_header *found)
{
    const char *name = changed_root(wanted, found);
    name = name ? name : first_changed(wanted, found);
    name = name ? name : first_changed(found, wanted);
    if (name)
        return describe(arena, name, wanted, found);
    if (same_arrays(&wanted->shape, &found->shape))
        return NULL;
    return mc_sprintf(arena, "the arrays of another release, %.40s",
                      text_of(found, "mcsweep_version"));
}

const char *mc_release_to_continue(const struct mc_run_header *wanted,
                                   const struct mc_run_header *found)
{
    bool other_kernel =
        differs(wanted, found, "sampler_version") && !differs(wanted, found, "sampler");
    return other_kernel ? text_of(found, "mcsweep_version") : NULL;
}

bool mc_run_is_outdated(const struct mc_run_header *wanted, const struct mc_run_header *found)
{
    return strcmp(text_of(found, "mcsweep_version"), MC_VERSION) != 0 ||
           (!first_changed(wanted, found) && !first_changed(found, wanted) &&
            !same_arrays(&wanted->shape, &found->shape)) ||
           mc_release_to_continue(wanted, found) ||
           (differs(wanted, found, "backend") && !differs(wanted, found, "model_hash"));
}

int mc_check_same_on_all_ranks(const struct mc_run_header *header, struct mc_error *err)
{
    uint64_t mine = hash_of_shaping(header->attributes, header->attribute_count, true),
             first = mine;
    mc_broadcast(&first, sizeof first, 0);
    if (mine == first)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "rank %zu sees another model, data or settings than rank 0; put them on a "
                   "shared file system",
                   mc_rank());
}
