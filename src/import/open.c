#include "import/open.h"

#include "base/hash.h"
#include "base/size.h"
#include "hdf5/h5.h"
#include "import/array.h"
#include "import/format.h"
#include "import/pool.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "store/paths.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SPOOL_SHARE = 8 };

struct mc_store {
    struct mc_arena arena;
    struct mc_spill spool;
    size_t source_count;
    struct mc_source *sources;
};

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
    return (mc_is_hdf5(source->file.fd) ? mc_open_hdf5 : mc_open_text)(opener, source);
}

static int open_sources(const struct mc_opener *opener, const char *const *paths, size_t count,
                        const struct mc_selection *selection, struct mc_store *store)
{
    store->sources = MC_NEW(opener->arena, struct mc_source, count);
    for (size_t i = 0; i < count; i++) {
        struct mc_source *source = &store->sources[store->source_count++];
        source->file.fd = -1;
        source->path = mc_strdup(opener->arena, paths[i]);
        source->first_draw = selection->discard;
        source->every = mc_larger(selection->thin, 1);
        MC_TRY(selection->array ? mc_open_array(opener, selection->array, source)
                                : open_source(opener, source));
        source->unfinished |= mc_is_best_so_far(source->path);
    }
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
    MC_TRY(mc_agree(open_sources(&opener, names, path_count, selection, store), err));
    if (mc_rank_count() > 1)
        MC_TRY(agree_on_lengths(store, err));
    MC_TRY(check_all_matched(&opener.filter, path_count > 1 ? "the input" : paths[0], err));
    runs->memory = store->spool.memory ? store->spool.size : 0;
    return mc_pool(&store->arena, store->sources, path_count, selection, &runs->runs, &runs->count,
                   err);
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
