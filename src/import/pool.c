#include "import/pool.h"

#include "base/hash.h"
#include "base/size.h"
#include "import/difference.h"
#include "import/stat_names.h"
#include "store/paths.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct group {
    struct mc_pool *pool;
    struct mc_clues evidence;
    bool mixed; /* it was asked for, against the evidence */
};

/* Gives each source the columns that `from` lists, where SIZE_MAX stands for one that it lacks. */
static void rearrange(struct mc_arena *arena, struct mc_column **columns, const size_t *from,
                      size_t count)
{
    const struct mc_column *before = *columns;
    *columns = MC_NEW(arena, struct mc_column, count);
    for (size_t i = 0; before && i < count; i++)
        if (from[i] != SIZE_MAX)
            (*columns)[i] = before[from[i]];
}

static int by_name(const void *first, const void *second)
{
    const char *const *a = *(const char *const *const *)first;
    const char *const *b = *(const char *const *const *)second;
    int order = strcmp(*a, *b);
    return order ? order : (a > b) - (a < b);
}

static const char ***sorted_names(struct mc_arena *arena, const struct mc_schema *schema)
{
    const char ***sorted = MC_NEW(arena, const char **, schema->columns);
    for (size_t i = 0; i < schema->columns; i++)
        sorted[i] = &schema->names[i];
    qsort(sorted, schema->columns, sizeof *sorted, by_name);
    return sorted;
}

static void align_variables(struct mc_arena *arena, const struct mc_schema *schema,
                            struct mc_source *source)
{
    size_t same = 0, count = schema->columns;
    while (same < count && strcmp(schema->names[same], source->schema.names[same]) == 0)
        same++;
    if (same == count)
        return;
    MC_SCOPED_ARENA(scratch);
    const char ***wanted = sorted_names(&scratch, schema);
    const char ***found = sorted_names(&scratch, &source->schema);
    size_t *from = MC_NEW(&scratch, size_t, count);
    for (size_t i = 0; i < count; i++)
        from[wanted[i] - schema->names] = (size_t)(found[i] - source->schema.names);
    rearrange(arena, &source->columns[MC_POSTERIOR], from, count);
    rearrange(arena, &source->columns[MC_WARMUP_POSTERIOR], from, count);
    source->schema = *schema;
}

static void gather_stats(struct mc_arena *arena, struct mc_pool *pool, bool weights)
{
    struct mc_run *run = &pool->run;
    for (size_t s = 0; s < pool->count; s++)
        for (size_t i = 0; i < pool->sources[s]->stat_count; i++) {
            struct mc_draw_stat stat = pool->sources[s]->stats[i];
            if (mc_is_weight(stat.name) != weights || mc_find_stat(run, stat.name) >= 0)
                continue;
            struct mc_draw_stat *stats =
                mc_grow(arena, (void *)run->stats, run->stat_count, sizeof stat);
            stats[run->stat_count++] = stat;
            run->stats = stats;
        }
}

/* The run has every statistic that some file has. */
static void align_stats(struct mc_arena *arena, struct mc_pool *pool)
{
    struct mc_run *run = &pool->run;
    gather_stats(arena, pool, false);
    size_t shown = run->stat_count;
    gather_stats(arena, pool, true);
    size_t *from = MC_NEW(arena, size_t, run->stat_count);
    for (size_t s = 0; s < pool->count; s++) {
        struct mc_source *source = pool->sources[s];
        memset(from, 0xFF, run->stat_count * sizeof *from);
        for (size_t i = source->stat_count; i-- > 0;)
            from[mc_find_stat(run, source->stats[i].name)] = i;
        rearrange(arena, &source->columns[MC_SAMPLE_STATS], from, run->stat_count);
        rearrange(arena, &source->columns[MC_WARMUP_STATS], from, run->stat_count);
    }
    pool->weight = mc_find_stat(run, MC_WEIGHT);
    pool->log_weight = mc_find_stat(run, MC_LOG_WEIGHT);
    run->stat_count = shown;
}

/* Of the statistics of whole chains, the run has those that every file has. */
static void align_chain_stats(struct mc_arena *arena, struct mc_pool *pool)
{
    const struct mc_source *first = pool->sources[0];
    size_t most = first->chain_stat_count, kept = 0;
    struct mc_chain_stat *stats = MC_NEW(arena, struct mc_chain_stat, most);
    struct mc_column **columns = MC_NEW(arena, struct mc_column *, most * pool->count);
    for (size_t i = 0; i < most; i++) {
        size_t having = 0;
        stats[kept] = first->chain_stats[i];
        for (; having < pool->count; having++) {
            const struct mc_source *source = pool->sources[having];
            const struct mc_run own = {.chain_stat_count = source->chain_stat_count,
                                       .chain_stats = source->chain_stats};
            int found = mc_find_chain_stat(&own, stats[kept].name);
            if (found < 0 || source->chain_stats[found].length != stats[kept].length)
                break;
            columns[having * most + kept] = source->chain_columns[found];
        }
        kept += having == pool->count;
    }
    for (size_t s = 0; s < pool->count; s++)
        pool->sources[s]->chain_columns = columns + s * most;
    pool->run.chain_stats = stats;
    pool->run.chain_stat_count = kept;
}

/* The same for a run that has been extended or moved. */
static const char *signature_of(struct mc_arena *arena, const struct mc_source *source)
{
    static const char *const names[] = {"identity", "seed",           "chains",    "step_size",
                                        "shard",    "extracted_runs", "discarded", "thin"};
    uint64_t hash = 0;
    for (size_t i = 0; i < MC_COUNT(names); i++) {
        const char *text = mc_run_attribute(&source->header, names[i]);
        hash = mc_hash_text(hash, text ? text : "");
    }
    return mc_sprintf(arena, "%016" PRIx64, hash);
}

static void describe_run(struct mc_arena *arena, const struct group *group)
{
    struct mc_pool *pool = group->pool;
    const struct mc_source *first = pool->sources[0];
    const char **paths = MC_NEW(arena, const char *, pool->count);
    const char **signatures = MC_NEW(arena, const char *, pool->count);
    bool foreign = first->foreign || group->mixed, ensemble = false;
    size_t omitted = 0;
    for (size_t s = 0; s < pool->count; s++) {
        paths[s] = pool->sources[s]->path;
        signatures[s] = foreign ? "" : signature_of(arena, pool->sources[s]);
        omitted = mc_plus(omitted, mc_run_count(&pool->sources[s]->header, "omitted_chains"));
        ensemble |= pool->sources[s]->ensemble;
        align_variables(arena, &first->schema, pool->sources[s]);
    }
    pool->run = (struct mc_run){
        .label = mc_run_label(arena, first->path),
        .path_count = pool->count,
        .paths = paths,
        .signatures = foreign ? NULL : mc_join_texts(arena, signatures, pool->count, " "),
        .foreign = foreign,
        .ensemble = ensemble,
        .kept_apart_by = pool->run.kept_apart_by,
        .header = first->header,
        .thin = first->thin,
        .discarded = first->discarded,
        .variable_count = first->schema.variable_count,
        .variables = first->schema.variables,
        .columns = first->schema.columns,
        .omitted_columns =
            mc_plus(first->schema.omitted, mc_run_count(&first->header, "omitted_variables")),
        .omitted_chains = omitted,
        .column_names = first->schema.names,
        .exact = group->mixed ? NULL : first->exact,
    };
    align_stats(arena, pool);
    align_chain_stats(arena, pool);
}

/* Part I of N of a grid; both are 0 for anything else. */
static struct mc_range shard_of(const struct mc_source *source)
{
    const char *text = mc_run_attribute(&source->header, "shard");
    const char *slash = text ? strchr(text, '/') : NULL;
    return slash ? (struct mc_range){strtoull(text, NULL, 10), strtoull(slash + 1, NULL, 10)}
                 : (struct mc_range){0};
}

static void tell_missing_shard(const struct mc_pool *pool)
{
    size_t parts = pool->count > 1 ? shard_of(pool->sources[0]).count : 0;
    MC_SCOPED_ARENA(arena);
    /* The first that is missing is at most one past the number of files. */
    size_t looked = mc_smaller(parts, pool->count + 1);
    bool *present = MC_NEW(&arena, bool, looked + 1);
    for (size_t s = 0; s < pool->count; s++) {
        struct mc_range shard = shard_of(pool->sources[s]);
        if (shard.count != parts)
            return;
        present[shard.first <= looked ? shard.first : 0] = true;
    }
    for (size_t part = 1; part <= looked; part++)
        if (!present[part]) {
            mc_note("shard %zu/%zu is not among the files, so the run has gaps", part, parts);
            return;
        }
}

/* Chains that have a step size and chains that have none can share only a single point. */
static int reconcile_step_sizes(const struct mc_pool *pool, struct mc_error *err)
{
    const struct mc_source *without = NULL;
    for (size_t s = 0; s < pool->count; s++)
        if (pool->sources[s]->chain_count && !mc_has_step_sizes(pool->sources[s]))
            without = pool->sources[s];
    for (size_t s = 0; without && s < pool->count; s++) {
        struct mc_source *source = pool->sources[s];
        for (size_t i = source->chain_count; i-- > 0;) {
            if (islessgreater(source->chains[i].step_size, source->chains->step_size))
                return mc_fail(err, MC_BAD_INPUT,
                               "%s has several step sizes and %s has none, so they cannot be "
                               "pooled; extract one step size first",
                               source->path, without->path);
            source->chains[i].step_size = NAN;
        }
    }
    return MC_OK;
}

static bool may_join(struct group *group, const struct mc_clues *file, enum mc_pooling pooling,
                     const char **doubt)
{
    const char *first = group->evidence.source->path;
    if (pooling == MC_POOL_NONE) { /* the two files of a sweep in progress are still one run */
        MC_SCOPED_ARENA(arena);
        return mc_is_best_so_far(first) && !strcmp(mc_finished_name(&arena, first),
                                                   mc_finished_name(&arena, file->source->path));
    }
    struct mc_difference difference = mc_difference_of(&group->evidence, file);
    if (pooling == MC_POOL_ALL) {
        group->mixed |= difference.what != NULL;
        return group->evidence.variables == file->variables;
    }
    if (difference.what && difference.doubtful)
        group->pool->run.kept_apart_by = *doubt = difference.what;
    return !difference.what;
}

int mc_pool_sources(struct mc_arena *arena, struct mc_source *sources, size_t count,
                    enum mc_pooling pooling, struct mc_pool **pools, size_t *pool_count,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    struct group *groups = MC_NEW(&scratch, struct group, count), *end = groups;
    *pools = MC_NEW(arena, struct mc_pool, count);
    for (struct mc_source *source = sources; source < sources + count; source++) {
        if (source->schema.columns == 0)
            continue;
        struct mc_clues evidence = mc_clues_of(source);
        const char *doubt = NULL;
        struct group *group = groups;
        while (group < end && !may_join(group, &evidence, pooling, &doubt))
            group++;
        if (group == end) {
            *end++ = (struct group){*pools + (group - groups), evidence, false};
            group->pool->run.kept_apart_by = doubt;
        }
        const char *first = groups->evidence.source->path;
        if (group > groups && pooling == MC_POOL_ALL)
            return mc_fail(err, MC_BAD_INPUT,
                           "%s and %s have different variables, so they cannot be pooled; choose "
                           "those that they share with --variables",
                           first, source->path);
        struct mc_pool *pool = group->pool;
        if (group > groups && pooling == MC_POOL_ALIKE && pool->count == 0)
            mc_note("%s is not pooled with %s: they differ in %s", source->path, first,
                    mc_difference_of(&groups->evidence, &evidence).what);
        mc_add_clues(&group->evidence, &evidence);
        pool->sources = mc_grow(arena, pool->sources, pool->count, sizeof(struct mc_source *));
        pool->sources[pool->count++] = source;
    }
    *pool_count = (size_t)(end - groups);
    for (const struct group *group = groups; group < end; group++) {
        MC_TRY(reconcile_step_sizes(group->pool, err));
        describe_run(arena, group);
        tell_missing_shard(group->pool);
    }
    return MC_OK;
}
