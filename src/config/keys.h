/* The table of keys, which drives configs, flags, help, the manual and stored attributes. */
#pragma once

#include "config/settings.h"

enum mc_key_role {
    MC_TRANSIENT, /* not stored */
    MC_STORED,
    MC_SHAPES_DRAWS, /* stored, and a run is continued only if it is unchanged */
};

struct mc_key {
    const char *name;
    const char *value; /* what stands for the value in help; NULL for a switch */
    const char *help;
    unsigned commands;
    const char *samplers; /* those that use it, between spaces; NULL for all */
    enum mc_key_role role;
    bool repeats; /* the flag may be given several times */

    const struct mc_key_type *type;
    size_t offset;              /* of its field in struct mc_settings */
    double least, most;         /* for numbers; no upper bound if `most` is 0 */
    const char *const *choices; /* up to a NULL */

    const char *fallback; /* the default, as it would be typed */
    const char *special_fallback, *special_samplers;
    const char *unset; /* a word that leaves the field zero; the default if there is no fallback */
};

extern const struct mc_key mc_keys[];
extern const size_t mc_key_count;

/* NULL if none of `commands` has it. */
const struct mc_key *mc_key_named(const char *name, unsigned commands);
bool mc_key_suits(const struct mc_key *key, const char *sampler);
/* NULL if it has none. */
const char *mc_key_default(const struct mc_key *key, const char *sampler);
/* "--step-size" */
const char *mc_key_flag(struct mc_arena *arena, const struct mc_key *key);
const char *mc_key_choices(struct mc_arena *arena, const struct mc_key *key, const char *between);
