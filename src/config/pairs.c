/* The settings that a program has given so far. */
#include "config/sources.h"

/* step_size takes other values for reduce than for run, and either will do. */
static int check_pair(struct mc_pair pair, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    static const enum mc_command commands[] = {MC_REDUCE, MC_RUN};
    struct mc_settings settings;
    int status = MC_BAD_INPUT;
    for (size_t i = 0; i < 2 && status != MC_OK; i++)
        if (mc_key_named(pair.key, commands[i]))
            status = mc_settings_of_pairs(&arena, commands[i], (struct mc_pairs){&pair, 1},
                                          &settings, err);
    return status;
}

int mc_pairs_set(struct mc_arena *arena, struct mc_pairs *pairs, struct mc_pair pair,
                 struct mc_error *err)
{
    const struct mc_key *key = mc_key_named(pair.key, MC_RUN | MC_REDUCE);
    if (!key)
        return mc_fail(err, MC_BAD_INPUT, "unknown key '%.60s'; did you mean %s?", pair.key,
                       mc_nearest_key(pair.key, MC_RUN | MC_REDUCE)->name);
    if (pair.text) {
        MC_TRY(check_pair(pair, err));
        pair = (struct mc_pair){key->name, mc_strdup(arena, pair.text)};
        pairs->items = mc_grow(arena, pairs->items, pairs->count, sizeof pair);
    }
    bool adds = pair.text && key->type == &mc_items_type;
    size_t kept = 0;
    for (size_t i = 0; i < pairs->count; i++)
        if (adds || strcmp(pairs->items[i].key, key->name) != 0)
            pairs->items[kept++] = pairs->items[i];
    if (pair.text)
        pairs->items[kept++] = pair;
    pairs->count = kept;
    return MC_OK;
}
