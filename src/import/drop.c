/* --drop-chains. */
#include "import/chains.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* "3", "10-12", or either after a seed and a colon. */
struct choice {
    bool has_seed;
    uint64_t seed;
    int64_t first, last;
};

static bool parse(const char *word, struct choice *choice)
{
    char *end;
    *choice = (struct choice){.has_seed = strchr(word, ':') != NULL};
    if (choice->has_seed) {
        choice->seed = strtoull(word, &end, 10);
        if (end == word || *end != ':')
            return false;
        word = end + 1;
    }
    choice->first = choice->last = strtoll(word, &end, 10);
    if (end != word && *end == '-') {
        word = end + 1;
        choice->last = strtoll(word, &end, 10);
    }
    return end != word && !*end && choice->first <= choice->last;
}

static int mark(const struct mc_chain_set *set, const char *word, bool *dropped,
                struct mc_error *err)
{
    const char *label = set->pool->run.label;
    struct choice choice;
    if (!parse(word, &choice))
        return mc_fail(err, MC_BAD_INPUT,
                       "--drop-chains: '%s' is no number of a chain, nor a range such as 10-12",
                       word);
    const struct mc_chain *found = NULL;
    bool has_first = false, has_last = false;
    for (const struct mc_chain *c = set->chains; c < set->chains + set->count; c++) {
        if (c->number < choice.first || c->number > choice.last ||
            (choice.has_seed && c->seed != choice.seed))
            continue;
        if (found && found->seed != c->seed && !set->pool->run.foreign)
            return mc_fail(
                err, MC_BAD_INPUT,
                "--drop-chains: several seeds of %s have a chain %s; name one, as in %" PRIu64
                ":%s",
                label, word, c->seed, word);
        found = c;
        dropped[c - set->chains] = true;
        has_first |= c->number == choice.first;
        has_last |= c->number == choice.last;
    }
    if (!has_first || !has_last)
        return mc_fail(err, MC_BAD_INPUT,
                       "--drop-chains: %s has no chain %" PRId64
                       "; '--table chains' lists those that it has",
                       label, has_first ? choice.last : choice.first);
    return MC_OK;
}

int mc_drop_chosen(struct mc_arena *arena, const struct mc_selection *selection,
                   struct mc_chain_set *set, struct mc_chain_set *dropped, struct mc_error *err)
{
    *dropped = (struct mc_chain_set){.pool = set->pool};
    if (!selection->dropped_count || !set->count)
        return MC_OK;
    bool *marked = MC_NEW(arena, bool, set->count);
    for (size_t i = 0; i < selection->dropped_count; i++)
        MC_TRY(mark(set, selection->dropped[i], marked, err));
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++) {
        if (marked[i])
            dropped->chains = mc_grow(arena, dropped->chains, dropped->count, sizeof *set->chains);
        *(marked[i] ? &dropped->chains[dropped->count++] : &set->chains[kept++]) = set->chains[i];
    }
    set->count = kept;
    return kept ? MC_OK
                : mc_fail(err, MC_BAD_INPUT, "--drop-chains leaves no chain of %s",
                          set->pool->run.label);
}
