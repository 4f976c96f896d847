#include "import/open.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "hdf5/h5.h"
#include "import/array.h"
#include "import/format.h"
#include "import/steps.h"
#include "import/text/rows.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "store/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPOOL_SHARE = 8 };

struct mc_store {
    struct mc_arena arena;
    struct mc_spill spool;
    size_t source_count;
    struct mc_source *sources;
};

#define ADDRESS_OF(name) &mc_##name##_format,
static const struct mc_file_format *const formats[] = {MC_EACH_FORMAT(ADDRESS_OF)};

void mc_add_attribute(const struct mc_input *input, const char *name, const char *text,
                      enum mc_attribute_type type)
{
    struct mc_arena *arena = input->opener->arena;
    struct mc_run_header *header = &input->source->header;
    if (!text || !*text)
        return;
    size_t count = header->attribute_count++;
    struct mc_attribute *all =
        mc_grow(arena, count ? (void *)header->attributes : NULL, count, sizeof *all);
    all[count] = (struct mc_attribute){name, mc_strdup(arena, text), type};
    header->attributes = all;
}

static int read_source(const struct mc_opener *opener, struct mc_source *source)
{
    MC_SCOPED_ARENA(scratch);
    MC_SCOPED_ID(file) = H5I_INVALID_HID;
    struct mc_text_table text;
    bool hdf5 = mc_is_hdf5(source->file.fd);
    if (hdf5)
        MC_TRY(mc_h5_open(source->path, H5F_ACC_RDONLY, &file, opener->err));
    /* The path may by now lead to another file than the one that was opened first. */
    if (hdf5 && dup3(mc_h5_descriptor(file), source->file.fd, O_CLOEXEC) < 0)
        return mc_fail(opener->err, MC_FAILED, "cannot keep %s open", source->path);
    struct mc_input input = {opener, source, &scratch, file, hdf5 ? NULL : &text};
    if (!hdf5)
        MC_TRY(mc_open_text_table(&input));
    const struct mc_file_format *const *format = formats;
    while ((*format)->hdf5 != hdf5 || ((*format)->recognises && !(*format)->recognises(&input)))
        format++;
    MC_TRY((*format)->read(&input));
    if (!hdf5)
        mc_spill_close(&source->file);
    if (source->schema.columns == 0)
        mc_note("%s has none of the chosen variables, and is left out", source->path);
    return MC_OK;
}

static int open_source(const struct mc_opener *opener, struct mc_source *source)
{
    const char *path = source->path;
    source->file = (struct mc_spill){.path = path, .fd = open(path, O_RDONLY | O_CLOEXEC)};
    struct stat file;
    if (source->file.fd < 0 || fstat(source->file.fd, &file) != 0)
        return mc_fail(opener->err, MC_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    if (S_ISDIR(file.st_mode))
        return mc_fail(opener->err, MC_BAD_INPUT, "%s is a folder; name the files in it", path);
    if (!S_ISREG(file.st_mode) && mc_rank_count() > 1)
        return mc_fail(opener->err, MC_BAD_INPUT,
                       "%s is a pipe, which several ranks cannot share; save it as a file", path);
    return read_source(opener, source);
}

/* What a file is that a pattern such as chains/run* takes in beside the chains; else NULL. */
static const char *companion(const char *path)
{
    const char *what = NULL;
    for (size_t i = 0; !what && i < MC_COUNT(formats); i++)
        what = formats[i]->companion ? formats[i]->companion(path) : NULL;
    return access(path, F_OK) == 0 ? what : NULL;
}

static int open_sources(const struct mc_opener *opener, const struct mc_selection *selection,
                        struct mc_store *store)
{
    const char *const *paths = opener->paths;
    size_t count = opener->path_count;
    store->sources = MC_NEW(opener->arena, struct mc_source, count);
    for (size_t i = 0; i < count; i++) {
        if (!selection->array && companion(paths[i]))
            continue;
        struct mc_source *source = &store->sources[store->source_count];
        *source = (struct mc_source){
            mc_strdup(opener->arena, paths[i]), {.fd = -1}, .foreign = true, .thin = 1};
        store->source_count++;
        MC_TRY(selection->array ? mc_open_array(opener, selection->array, source)
                                : open_source(opener, source));
        source->unfinished |= mc_is_best_so_far(source->path);
    }
    if (store->source_count == 0)
        return mc_fail(opener->err, MC_BAD_INPUT,
                       "%s is %s, and holds no draws; name the files of the chains", paths[0],
                       companion(paths[0]));
    return MC_OK;
}

static int check_all_matched(const struct mc_filter *filter, const char *path, struct mc_error *err)
{
    for (size_t i = 0; i < filter->count; i++)
        if (!filter->matched[i])
            return mc_fail(err, MC_BAD_INPUT,
                           "%s has no variable %s; 'mcsweep reduce FILE --table variables' lists "
                           "those it has",
                           path, filter->patterns[i]);
    return MC_OK;
}

/* Collective. Ranks that looked at a growing file at different times take the least that any saw.
 */
static int agree_on_lengths(struct mc_store *store, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_source *sources = store->sources, *end = sources + store->source_count;
    uint64_t mine = 0;
    size_t count = 0;
    for (const struct mc_source *source = sources; source < end; source++) {
        size_t facts[] = {source->chain_count, source->schema.columns, source->warmup_draws};
        mine = mc_hash(mine, facts, sizeof facts);
        count += source->chain_count + 1;
    }
    uint64_t first = mine;
    mc_broadcast(&first, sizeof first, 0);
    MC_TRY(mc_agree(first == mine ? MC_OK
                                  : mc_fail(err, MC_BAD_INPUT,
                                            "the ranks see different contents in %s; put the files "
                                            "on a shared file system, and try again",
                                            sources->path),
                    err));
    int64_t *lacks = MC_NEW(&arena, int64_t, count), *next = lacks;
    for (const struct mc_source *source = sources; source < end; source++) {
        *next++ = source->unfinished;
        for (size_t i = 0; i < source->chain_count; i++)
            *next++ = INT64_MAX - (int64_t)source->chains[i].draws;
    }
    mc_merge_largest(lacks, count);
    for (struct mc_source *source = sources; source < end; source++) {
        source->unfinished = *lacks++;
        for (size_t i = 0; i < source->chain_count; i++)
            source->chains[i].draws = (size_t)(INT64_MAX - *lacks++);
    }
    return MC_OK;
}

static int refuse_no_draws(const struct mc_source *source, const struct mc_selection *selection,
                           size_t available, struct mc_error *err)
{
    if (available > 0 && (selection->discard || selection->discard_share > 0))
        return mc_fail(
            err, MC_BAD_INPUT,
            "--discard leaves no draws of %s, whose chains have at most %zu rows in common",
            source->path, available);
    if (available > 0)
        return mc_fail(err, MC_BAD_INPUT, "%s has a chain whose weights are all zero",
                       source->path);
    if (selection->step_size != 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s has no draws of step size %s; 'mcsweep reduce' lists its step sizes",
                       source->path, mc_text_of_number(selection->step_size).text);
    return mc_fail(
        err, MC_BAD_INPUT, "%s has no completed draws%s", source->path,
        source->unfinished ? " yet: it is unfinished, and has not saved any after warm-up" : "");
}

static int make_runs(struct mc_store *store, const struct mc_selection *selection,
                     struct mc_runs *runs, struct mc_error *err)
{
    struct mc_pool *pools;
    size_t count, available = 0;
    MC_TRY(mc_pool_sources(&store->arena, store->sources, store->source_count, selection->pooling,
                           &pools, &count, err));
    struct mc_run *made = MC_NEW(&store->arena, struct mc_run, count);
    runs->runs = made;
    for (const struct mc_pool *pool = pools; pool < pools + count; pool++) {
        MC_TRY(mc_make_steps(&store->arena, &store->spool, selection, pool, &made[runs->count],
                             &available, err));
        if (made[runs->count].step_count > 0)
            runs->count++;
        else if (count > 1)
            mc_note("%s has no draws to read, and is left out", pool->run.label);
    }
    return runs->count ? MC_OK : refuse_no_draws(store->sources, selection, available, err);
}

int mc_runs_open(const char *const *paths, size_t path_count, const struct mc_selection *selection,
                 struct mc_runs *runs, struct mc_error *err)
{
    struct mc_arena arena = {0};
    struct mc_store *store = MC_NEW(&arena, struct mc_store, 1);
    size_t memory = selection->memory;
    *store = (struct mc_store){.arena = arena, .spool = {.fd = -1, .limit = memory / SPOOL_SHARE}};
    *runs = (struct mc_runs){.store = store};
    struct mc_opener opener = {
        .arena = &store->arena,
        .spool = &store->spool,
        .filter = {.count = selection->variable_count,
                   .patterns = selection->variables,
                   .matched = MC_NEW(&store->arena, bool, selection->variable_count)},
        .warmup = selection->warmup,
        .memory = memory,
        .threads = mc_larger(selection->threads, 1),
        .err = err,
    };
    /* Where ranks have copies of their own, it is enough that the contents agree. */
    const char **names = mc_copy(&store->arena, paths, path_count, sizeof *paths);
    for (size_t i = 0; i < path_count && !selection->array; i++)
        mc_shared_name(&store->arena, paths[i], &names[i], &(struct mc_error){0});
    opener.paths = names;
    opener.path_count = path_count;
    MC_TRY(mc_agree(open_sources(&opener, selection, store), err));
    if (mc_rank_count() > 1)
        MC_TRY(agree_on_lengths(store, err));
    MC_TRY(check_all_matched(&opener.filter, path_count > 1 ? "the input" : paths[0], err));
    MC_TRY(mc_agree(make_runs(store, selection, runs, err), err));
    runs->memory = store->spool.memory ? store->spool.size : 0;
    return MC_OK;
}

void mc_runs_close(struct mc_runs *runs)
{
    struct mc_store *store = runs->store;
    if (!store)
        return;
    for (size_t i = 0; i < store->source_count; i++)
        mc_spill_close(&store->sources[i].file);
    mc_spill_close(&store->spool);
    struct mc_arena arena = store->arena;
    mc_arena_free(&arena);
    *runs = (struct mc_runs){0};
}
