/* Gathers what the command line and the config give for each key. */
#pragma once

#include "config/keys.h"
#include "config/values.h"

struct mc_sources {
    struct mc_arena *arena;
    enum mc_command command;
    struct mc_words operands;
    const char *config;                  /* its path, unless it is a pipe */
    struct mc_value values[MC_MAX_KEYS]; /* in the order of the table; `key` is NULL if not given */
};

int mc_sources_gather(struct mc_sources *sources, struct mc_words arguments, struct mc_error *err);
void mc_sources_take_pairs(struct mc_sources *sources, struct mc_pairs pairs);

/* The one that a misspelt name most likely means. NULL if the commands have no keys. */
const struct mc_key *mc_nearest_key(const char *name, unsigned command);
