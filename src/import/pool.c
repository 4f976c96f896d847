#include "import/pool.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/text.h"
#include "store/paths.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct pool {
    size_t count;
    struct mc_source **sources;
};

/* What became of a run's chains, for the notes. */
struct losses {
    size_t repeated, empty, empty_steps, uneven_steps;
    size_t longest, shortest; /* of the step size that was cut most */
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static const struct mc_source_chain *stored(const struct mc_chain *chain)
{
    return &chain->source->chains[chain->index];
}

static bool same_names(const struct mc_source *a, const struct mc_source *b)
{
    bool same = a->schema.columns == b->schema.columns && a->stat_count == b->stat_count &&
                a->chain_stat_count == b->chain_stat_count;
    for (size_t i = 0; same && i < a->schema.columns; i++)
        same = strcmp(a->schema.names[i], b->schema.names[i]) == 0;
    for (size_t i = 0; same && i < a->stat_count; i++)
        same = strcmp(a->stats[i].name, b->stats[i].name) == 0;
    for (size_t i = 0; same && i < a->chain_stat_count; i++)
        same = strcmp(a->chain_stats[i].name, b->chain_stats[i].name) == 0 &&
               a->chain_stats[i].length == b->chain_stats[i].length;
    return same;
}

static bool has_step_sizes(const struct mc_source *source)
{
    return source->chain_count > 0 && !isnan(source->chains->step_size);
}

static bool differ_in(const struct mc_source *a, const struct mc_source *b, const char *attribute)
{
    const char *first = mc_run_attribute(&a->header, attribute);
    const char *second = mc_run_attribute(&b->header, attribute);
    return first && second && strcmp(first, second) != 0;
}

static const char *changed_setting(const struct mc_source *a, const struct mc_source *b)
{
    /* Other tools record names, where mcsweep has hashes of the contents. */
    bool own = a->origin == MC_FROM_MCSWEEP;
    const char *const settings[][2] = {
        {own ? "model_hash" : "model", own ? "model" : "the name of the model"},
        {own ? "data_hash" : "data", own ? "data" : "the name of the data file"},
        {"sampler", "sampler"},
        {"thin", "thinning"},
        {"warmup", "warm-up"},
        {"init_hash", "starts"},
    };
    for (size_t i = 0; i < MC_COUNT(settings); i++)
        if (differ_in(a, b, settings[i][0]))
            return settings[i][1];
    return "sampler settings";
}

/* What keeps two files apart, or NULL. */
static const char *difference(const struct mc_source *a, const struct mc_source *b)
{
    if (a->origin != b->origin)
        return "origin";
    if (strcmp(a->identity, b->identity) != 0)
        return changed_setting(a, b);
    if (a->thin != b->thin || a->discarded != b->discarded)
        return a->thin != b->thin ? "thinning" : "discarded draws";
    if (has_step_sizes(a) != has_step_sizes(b))
        return "sampler settings";
    return same_names(a, b) ? NULL : "variables";
}

/* Nothing in a table or a netCDF file says what was sampled. Only chains that are numbered on from
 * one file to the next show that the files belong together. */
static bool numbers_overlap(const struct mc_source *a, const struct mc_source *b)
{
    int64_t least[2] = {INT64_MAX, INT64_MAX}, most[2] = {INT64_MIN, INT64_MIN};
    for (size_t side = 0; side < 2; side++) {
        const struct mc_source *source = side ? a : b;
        for (size_t i = 0; i < source->chain_count; i++) {
            int64_t number = source->chains[i].number;
            least[side] = number < least[side] ? number : least[side];
            most[side] = number > most[side] ? number : most[side];
        }
    }
    return least[0] <= most[1] && least[1] <= most[0];
}

static bool may_join(const struct pool *pool, const struct mc_source *source)
{
    if (difference(pool->sources[0], source))
        return false;
    for (size_t i = 0; source->origin == MC_FROM_ELSEWHERE && i < pool->count; i++)
        if (pool->sources[i]->fingerprint != source->fingerprint &&
            numbers_overlap(pool->sources[i], source))
            return false;
    return true;
}

static size_t make_pools(struct mc_arena *arena, struct mc_source *sources, size_t count,
                         struct pool *pools)
{
    size_t pool_count = 0;
    for (struct mc_source *source = sources; source < sources + count; source++) {
        if (source->schema.columns == 0) {
            mc_note("%s has none of the chosen variables, and is left out", source->path);
            continue;
        }
        struct pool *pool = pools;
        while (pool < pools + pool_count && !may_join(pool, source))
            pool++;
        if (pool == pools + pool_count && pool_count++ > 0) {
            const struct mc_source *first = pools->sources[0];
            const char *what = difference(first, source);
            if (what)
                mc_note("%s is not pooled with %s: they differ in %s", source->path, first->path,
                        what);
            else
                mc_note("%s is not pooled with %s: they use the same chain numbers, and nothing "
                        "shows that they are of one model",
                        source->path, first->path);
        }
        pool->sources = mc_grow(arena, pool->sources, pool->count, sizeof(struct mc_source *));
        pool->sources[pool->count++] = source;
    }
    return pool_count;
}

/* Equal for a chain that was given twice. */
static int by_identity(const struct mc_chain *a, const struct mc_chain *b)
{
    int order = ORDER(stored(a)->step_size, stored(b)->step_size);
    if (order == 0 && a->source->origin == MC_FROM_MCSWEEP)
        order = ORDER(a->seed, b->seed);
    if (order == 0)
        order = ORDER(a->number, b->number);
    if (order == 0 && a->source->origin != MC_FROM_MCSWEEP)
        order = a->source == b->source ? ORDER(a->index, b->index)
                                       : ORDER(a->source->fingerprint, b->source->fingerprint);
    return order;
}

/* The longest copy of a chain comes first. */
static int by_identity_and_length(const void *first, const void *second)
{
    const struct mc_chain *a = first, *b = second;
    int order = by_identity(a, b);
    order = order ? order : ORDER(stored(b)->draws, stored(a)->draws);
    return order ? order : ORDER(a->source, b->source);
}

static int by_source(const void *first, const void *second)
{
    return ORDER(((const struct mc_chain *)first)->source,
                 ((const struct mc_chain *)second)->source);
}

/* CmdStan gives every chain the same id unless it is told otherwise. */
static void number_by_file(struct mc_chain *chains, size_t count)
{
    bool clash = false;
    for (size_t i = 1; i < count; i++)
        clash |= chains[i].number == chains[i - 1].number;
    if (clash)
        qsort(chains, count, sizeof *chains, by_source);
    for (size_t i = 0; clash && i < count; i++)
        chains[i].number = (int64_t)i + 1;
}

static struct mc_chain *gather_chains(struct mc_arena *arena, const struct pool *pool,
                                      const struct mc_selection *selection, size_t *count,
                                      struct losses *losses)
{
    size_t all = 0;
    for (size_t s = 0; s < pool->count; s++)
        all += pool->sources[s]->chain_count;
    struct mc_chain *chains = MC_NEW(arena, struct mc_chain, all);
    all = 0;
    for (size_t s = 0; s < pool->count; s++) {
        const struct mc_source *source = pool->sources[s];
        for (size_t i = 0; i < source->chain_count; i++)
            if (mc_step_is_chosen(selection->step_size, source->chains[i].step_size))
                chains[all++] =
                    (struct mc_chain){source->chains[i].seed, source->chains[i].number, source, i};
    }
    qsort(chains, all, sizeof *chains, by_identity_and_length);
    *count = 0;
    for (size_t i = 0; i < all; i++)
        if (*count == 0 || by_identity(&chains[*count - 1], &chains[i]) != 0)
            chains[(*count)++] = chains[i];
    losses->repeated = all - *count;
    if (pool->sources[0]->origin == MC_FROM_STAN)
        number_by_file(chains, *count);
    return chains;
}

static bool forms_superchains(const struct mc_chain *chains, size_t count, size_t size)
{
    bool whole = size > 0 && count % size == 0 && count > size;
    for (size_t i = 0; whole && i < count; i++)
        whole = (uint64_t)chains[i].number % size == i % size;
    return whole;
}

/* Leaves out chains that have no draws yet, and cuts the others to their common length. */
static struct mc_step make_step(const struct mc_run *run, struct mc_chain *chains, size_t count,
                                struct losses *losses)
{
    const struct mc_source *first = chains->source;
    struct mc_step step = {.run = run, .step_size = stored(chains)->step_size, .chain = chains};
    size_t shortest = SIZE_MAX, longest = 0, warmup = SIZE_MAX;
    for (size_t i = 0; i < count; i++) {
        size_t draws = stored(&chains[i])->draws;
        if (draws == 0)
            continue;
        shortest = mc_smaller(shortest, draws);
        longest = mc_larger(longest, draws);
        warmup = mc_smaller(warmup, chains[i].source->warmup_draws);
        chains[step.chains++] = chains[i];
    }
    if (step.chains == 0 || shortest <= first->first_draw) {
        losses->empty_steps++;
        return step;
    }
    losses->empty += count - step.chains;
    losses->uneven_steps += longest > shortest;
    if (longest - shortest > losses->longest - losses->shortest) {
        losses->longest = longest;
        losses->shortest = shortest;
    }
    step.draws = mc_divide_up(shortest - first->first_draw, first->every);
    step.warmup_draws = mc_divide_up(warmup, first->every);
    if (forms_superchains(chains, step.chains, first->superchain_size))
        step.superchain_size = first->superchain_size;
    return step;
}

static void tell_losses(const struct mc_run *run, const struct losses *losses)
{
    if (losses->repeated)
        mc_note("%zu of the chains %s given twice, and count%s once", losses->repeated,
                losses->repeated == 1 ? "was" : "were", losses->repeated == 1 ? "s" : "");
    if (losses->empty)
        mc_note("%s: left out %zu of the chains, for having no draws", run->label, losses->empty);
    if (losses->uneven_steps)
        mc_note("%s: chains of unequal length are cut to their common length, from up to %zu "
                "draws to %zu%s",
                run->label, losses->longest, losses->shortest,
                run->step_count > 1 ? " at the step size that loses most" : "");
    if (losses->empty_steps && run->step_count)
        mc_note("%s: left out %zu of the step sizes, for having no draws to read", run->label,
                losses->empty_steps);
}

/* Part I of N of a grid; both are 0 for anything else. */
static struct mc_range shard_of(const struct mc_source *source)
{
    const char *text = mc_run_attribute(&source->header, "shard");
    const char *slash = text ? strchr(text, '/') : NULL;
    return slash ? (struct mc_range){strtoull(text, NULL, 10), strtoull(slash + 1, NULL, 10)}
                 : (struct mc_range){0};
}

static void tell_missing_shard(const struct pool *pool)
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

static const char *signatures_of(struct mc_arena *arena, const struct pool *pool)
{
    const char **words = MC_NEW(arena, const char *, pool->count);
    for (size_t s = 0; s < pool->count; s++)
        words[s] = signature_of(arena, pool->sources[s]);
    return mc_join_texts(arena, words, pool->count, " ");
}

/* The best draws so far are whole: it is their run that is not. */
static const char *label_of(struct mc_arena *arena, const struct mc_source *source)
{
    return mc_is_best_so_far(source->path) ? mc_finished_name(arena, source->path) : source->path;
}

static void describe_run(struct mc_arena *arena, const struct pool *pool, struct mc_run *run)
{
    const struct mc_source *first = pool->sources[0];
    const char **paths = MC_NEW(arena, const char *, pool->count);
    *run = (struct mc_run){
        .label = label_of(arena, first),
        .path_count = pool->count,
        .paths = paths,
        .foreign = first->origin != MC_FROM_MCSWEEP,
        .header = first->header,
        .thin = mc_times(first->thin, first->every),
        .discarded = mc_plus(first->discarded, mc_times(first->thin, first->first_draw)),
        .variable_count = first->schema.variable_count,
        .variables = first->schema.variables,
        .columns = first->schema.columns,
        .omitted_columns =
            mc_plus(first->schema.omitted, mc_run_count(&first->header, "omitted_variables")),
        .column_names = first->schema.names,
        .exact = first->exact,
        .stat_count = first->stat_count,
        .stats = first->stats,
        .chain_stat_count = first->chain_stat_count,
        .chain_stats = first->chain_stats,
    };
    for (size_t s = 0; s < pool->count; s++)
        paths[s] = pool->sources[s]->path;
    if (!run->foreign)
        run->signatures = signatures_of(arena, pool);
}

/* Returns the most draws that one of its chains has. */
static size_t make_run(struct mc_arena *arena, const struct pool *pool,
                       const struct mc_selection *selection, struct mc_run *run)
{
    describe_run(arena, pool, run);
    struct losses losses = {0};
    size_t count, longest = 0;
    struct mc_chain *chains = gather_chains(arena, pool, selection, &count, &losses);
    for (size_t i = 0; i < count; i++) {
        longest = mc_larger(longest, stored(&chains[i])->draws);
        run->unfinished |= chains[i].source->unfinished;
    }
    struct mc_step *steps = NULL;
    for (size_t first = 0, end; first < count; first = end) {
        double step_size = stored(&chains[first])->step_size;
        for (end = first + 1; end < count && !(stored(&chains[end])->step_size > step_size);)
            end++;
        struct mc_step step = make_step(run, chains + first, end - first, &losses);
        if (step.draws == 0)
            continue;
        run->steps = steps = mc_grow(arena, steps, run->step_count, sizeof step);
        steps[run->step_count++] = step;
    }
    for (size_t s = 0; run->unfinished && run->step_count && s < pool->count; s++)
        if (pool->sources[s]->unfinished)
            mc_note("%s is unfinished; its completed draws are used",
                    label_of(arena, pool->sources[s]));
    tell_losses(run, &losses);
    tell_missing_shard(pool);
    return longest;
}

int mc_pool(struct mc_arena *arena, struct mc_source *sources, size_t count,
            const struct mc_selection *selection, const struct mc_run **runs, size_t *run_count,
            struct mc_error *err)
{
    struct pool *pools = MC_NEW(arena, struct pool, count);
    size_t pool_count = make_pools(arena, sources, count, pools), longest = 0;
    struct mc_run *made = MC_NEW(arena, struct mc_run, pool_count);
    *runs = made;
    for (size_t p = 0; p < pool_count; p++) {
        longest = mc_larger(longest, make_run(arena, &pools[p], selection, &made[*run_count]));
        if (made[*run_count].step_count > 0)
            ++*run_count;
        else if (pool_count > 1)
            mc_note("%s has no draws to read, and is left out", pools[p].sources[0]->path);
    }
    if (*run_count > 0)
        return MC_OK;
    if (longest > 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "--discard %zu leaves no draws of %s, whose chains have at most %zu",
                       selection->discard, sources->path, longest);
    if (selection->step_size != 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s has no draws of step size %s; 'mcsweep reduce' lists its step sizes",
                       sources->path, mc_text_of_number(selection->step_size).text);
    return mc_fail(
        err, MC_BAD_INPUT, "%s has no completed draws%s", sources->path,
        sources->unfinished ? " yet: it is unfinished, and has not saved any after warm-up" : "");
}
