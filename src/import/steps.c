#include "import/steps.h"

#include "base/size.h"
#include "base/text.h"
#include "import/chains.h"
#include "store/paths.h"

#include <stdlib.h>

/* What became of a run's chains, for the notes. */
struct losses {
    size_t copies, padded, empty, empty_steps, shared_streams;
    size_t longest, shortest, all, used;       /* of the step size that was cut most */
    size_t available, discarded, most_omitted; /* at any one step size */
    bool unfinished;
};

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static double step_size_of(const struct mc_chain *chain)
{
    return chain->source->chains[chain->index].step_size;
}

static int by_place(const void *first, const void *second)
{
    const struct mc_chain *a = first, *b = second;
    return a->source != b->source ? ORDER(a->source, b->source) : ORDER(a->index, b->index);
}

static int by_number(const void *first, const void *second)
{
    const struct mc_chain *a = first, *b = second;
    int order = ORDER(step_size_of(a), step_size_of(b));
    order = order ? order : ORDER(a->number, b->number);
    return order ? order : by_place(a, b);
}

static int by_seed_and_number(const void *first, const void *second)
{
    const struct mc_chain *a = first, *b = second;
    bool same_step = !islessgreater(step_size_of(a), step_size_of(b));
    return same_step && a->seed != b->seed ? ORDER(a->seed, b->seed) : by_number(a, b);
}

static struct mc_chain_set gather_chains(struct mc_arena *arena, const struct mc_pool *pool,
                                         double step_size)
{
    size_t all = 0;
    for (size_t s = 0; s < pool->count; s++)
        all += pool->sources[s]->chain_count;
    struct mc_chain_set set = {pool, 0, MC_NEW(arena, struct mc_chain, all)};
    for (size_t s = 0; s < pool->count; s++) {
        const struct mc_source *source = pool->sources[s];
        for (size_t i = 0; i < source->chain_count; i++) {
            const struct mc_source_chain *stored = &source->chains[i];
            if (mc_step_is_chosen(step_size, stored->step_size))
                set.chains[set.count++] = (struct mc_chain){
                    stored->seed,
                    stored->number,
                    source,
                    i,
                    .draws = stored->draws,
                    .acceptance = source->acceptances ? source->acceptances[i] : NAN};
        }
    }
    qsort(set.chains, set.count, sizeof *set.chains,
          pool->run.foreign ? by_number : by_seed_and_number);
    return set;
}

/* Other tools give the chain of every job the same number. Ours then share a random stream. */
static size_t tell_chains_apart(struct mc_chain_set *set)
{
    struct mc_chain *chains = set->chains;
    bool foreign = set->pool->run.foreign;
    size_t clashes = 0;
    for (size_t i = 1; i < set->count; i++)
        clashes += chains[i].number == chains[i - 1].number &&
                   (foreign || chains[i].seed == chains[i - 1].seed);
    if (!foreign || !clashes)
        return clashes;
    qsort(chains, set->count, sizeof *chains, by_place);
    for (size_t i = 0; i < set->count; i++)
        chains[i].number = (int64_t)i + 1;
    return 0;
}

static size_t drop_empty(struct mc_chain_set *set)
{
    size_t all = set->count;
    set->count = 0;
    for (size_t i = 0; i < all; i++)
        if (set->chains[i].draws > 0)
            set->chains[set->count++] = set->chains[i];
    return set->count ? all - set->count : 0;
}

void mc_discard_rows(struct mc_chain_set *set, size_t count, double share)
{
    for (struct mc_chain *chain = set->chains; chain < set->chains + set->count; chain++) {
        /* Halves go to the even number, as in GetDist. */
        size_t rows = count + (size_t)nearbyint((double)chain->draws * share);
        chain->first_draw += rows;
        chain->draws -= mc_smaller(rows, chain->draws);
    }
}

static size_t shortest_of(const struct mc_chain_set *set)
{
    size_t shortest = set->count ? SIZE_MAX : 0;
    for (size_t i = 0; i < set->count; i++)
        shortest = mc_smaller(shortest, set->chains[i].draws);
    return shortest;
}

/* Leaves the chains with the draws that count, each once. */
static int clean(struct mc_chain_set *set, struct mc_step *step, struct losses *losses,
                 struct mc_error *err)
{
    size_t all = set->count;
    if (set->pool->run.foreign)
        MC_TRY(mc_trim_padding(set, &losses->padded, err));
    MC_TRY(mc_drop_copies(set, err));
    losses->copies += all - set->count;
    for (size_t i = 0; i < set->count; i++)
        losses->unfinished |= set->chains[i].source->unfinished;
    losses->empty += drop_empty(set);
    losses->shared_streams += step->shared_streams = tell_chains_apart(set);
    losses->available = mc_larger(losses->available, shortest_of(set));
    return MC_OK;
}

static bool lacks_acceptance(const struct mc_chain_set *set)
{
    const struct mc_run *run = &set->pool->run;
    return run->foreign && isnan(set->chains->acceptance) && mc_find_stat(run, "accepted") < 0 &&
           mc_find_stat(run, "acceptance_rate") < 0;
}

static int select_draws(struct mc_arena *arena, struct mc_spill *spool,
                        const struct mc_selection *selection, struct mc_chain_set *set,
                        struct mc_step *step, struct losses *losses, struct mc_error *err)
{
    bool weighted = set->pool->weight >= 0 || set->pool->log_weight >= 0;
    mc_discard_rows(set, weighted ? 0 : selection->discard, selection->discard_share);
    losses->discarded =
        mc_larger(losses->discarded, set->chains->first_draw + (weighted ? selection->discard : 0));
    if (weighted) {
        MC_TRY(mc_apply_weights(arena, spool, selection, set, step, err));
        if (step->weights.rows > 0) /* a chain may have no weight to speak of */
            losses->empty += drop_empty(set);
        return MC_OK;
    }
    /* Some of the variables may stand while the chain moves. */
    if (lacks_acceptance(set) && selection->variable_count == 0)
        MC_TRY(mc_count_moves(set, err));
    return MC_OK;
}

static bool forms_superchains(const struct mc_chain_set *set, size_t size)
{
    bool whole = size > 0 && set->count % size == 0 && set->count > size;
    for (size_t i = 0; whole && i < set->count; i++)
        whole = (uint64_t)set->chains[i].number % size == i % size;
    return whole;
}

static void cut_to_common_length(struct mc_chain_set *set, struct mc_step *step,
                                 struct losses *losses)
{
    size_t shortest = shortest_of(set), longest = 0, warmup = SIZE_MAX;
    for (struct mc_chain *chain = set->chains; chain < set->chains + set->count; chain++) {
        longest = mc_larger(longest, chain->draws);
        warmup = mc_smaller(warmup, chain->source->warmup_draws);
        chain->draws = mc_divide_up(chain->draws, step->every);
    }
    step->chains = set->count;
    step->draws = mc_divide_up(shortest, step->every);
    step->warmup_draws = mc_divide_up(warmup, step->every);
    if (longest == shortest)
        step->whole = NULL;
    if (shortest > 0 && longest - shortest > losses->longest - losses->shortest) {
        losses->longest = longest;
        losses->shortest = shortest;
        losses->all = step->whole ? step->whole->draws : 0;
        losses->used = step->chains * step->draws;
    }
    if (shortest > 0 && forms_superchains(set, set->chains->source->superchain_size))
        step->superchain_size = set->chains->source->superchain_size;
}

static const struct mc_step *step_of_dropped(struct mc_arena *arena,
                                             const struct mc_selection *selection,
                                             struct mc_chain_set *set, const struct mc_run *run)
{
    if (!set->count)
        return NULL;
    mc_discard_rows(set, selection->discard, selection->discard_share);
    struct mc_step step = {.run = run, .chains = set->count, .chain = set->chains, .every = 1};
    return mc_copy(arena, &step, 1, sizeof step);
}

static void tell_losses(const struct mc_run *run, const struct losses *losses)
{
    const char *where = run->step_count > 1 ? " at the step size that loses most" : "";
    if (losses->copies)
        mc_note("%zu of the chains %s given twice, with identical draws, and count%s once",
                losses->copies, losses->copies == 1 ? "was" : "were",
                losses->copies == 1 ? "s" : "");
    if (losses->shared_streams)
        mc_note("%s: runs with one seed share their random numbers, so together they get the ESS "
                "of one; give each its own --seed",
                run->label);
    if (losses->padded)
        mc_note("%s: left out the NaN at the end of %zu of the chains", run->label, losses->padded);
    if (losses->empty)
        mc_note("%s: left out %zu of the chains, for having no draws", run->label, losses->empty);
    if (losses->all)
        mc_note("%s: the chains differ in length%s. Means, sds and quantiles use all %zu draws; "
                "the diagnostics use %zu, the first %zu of each chain",
                run->label, where, losses->all, losses->used, losses->shortest);
    else if (losses->longest)
        mc_note("%s: chains of unequal length are cut to their common length, from up to %zu "
                "draws to %zu%s",
                run->label, losses->longest, losses->shortest, where);
    if (losses->empty_steps && run->step_count)
        mc_note("%s: left out %zu of the step sizes, for having no draws to read", run->label,
                losses->empty_steps);
}

int mc_make_steps(struct mc_arena *arena, struct mc_spill *spool,
                  const struct mc_selection *selection, const struct mc_pool *pool,
                  struct mc_run *run, size_t *available, struct mc_error *err)
{
    *run = pool->run;
    struct losses losses = {0};
    struct mc_chain_set all = gather_chains(arena, pool, selection->step_size);
    struct mc_step *steps = NULL;
    size_t every = mc_larger(selection->thin, 1);
    for (size_t first = 0, end; first < all.count; first = end) {
        struct mc_step step = {.run = run,
                               .step_size = step_size_of(&all.chains[first]),
                               .every = every,
                               .chain = all.chains + first};
        for (end = first; end < all.count && !(step_size_of(&all.chains[end]) > step.step_size);)
            end++;
        struct mc_chain_set set = {pool, end - first, all.chains + first};
        size_t empty = losses.empty;
        MC_TRY(clean(&set, &step, &losses, err));
        struct mc_chain_set dropped;
        MC_TRY(mc_drop_chosen(arena, selection, &set, &dropped, err));
        step.dropped = step_of_dropped(arena, selection, &dropped, run);
        if (set.count > 0) {
            MC_TRY(select_draws(arena, spool, selection, &set, &step, &losses, err));
            cut_to_common_length(&set, &step, &losses);
        }
        losses.most_omitted = mc_larger(losses.most_omitted, losses.empty - empty + dropped.count);
        losses.empty_steps += step.draws == 0;
        if (step.draws == 0)
            continue;
        run->steps = steps = mc_grow(arena, steps, run->step_count, sizeof step);
        steps[run->step_count++] = step;
    }
    run->discarded = mc_plus(run->discarded, mc_times(run->thin, losses.discarded));
    if (selection->dropped_count)
        run->dropped = mc_join_texts(arena, selection->dropped, selection->dropped_count, ",");
    run->unfinished = losses.unfinished;
    run->omitted_chains = mc_plus(run->omitted_chains, losses.most_omitted);
    run->thin = mc_times(run->thin, every);
    for (size_t s = 0; run->unfinished && run->step_count && s < pool->count; s++)
        if (pool->sources[s]->unfinished)
            mc_note("%s is unfinished; its completed draws are used",
                    mc_run_label(arena, pool->sources[s]->path));
    tell_losses(run, &losses);
    *available = mc_larger(*available, losses.available);
    return MC_OK;
}
