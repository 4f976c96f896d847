/* The table of keys, which drives configs, flags, help, the manual and stored attributes. */
#pragma once

#include "config/samplers.h"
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
    enum mc_key_role role;
    bool of_samplers; /* only those that list it in their settings take it */
    bool repeats;     /* the flag may be given several times */

    const struct mc_key_type *type;
    size_t offset;              /* of its field in struct mc_settings */
    double least, most;         /* for numbers; no upper bound if `most` is 0 */
    const char *const *choices; /* up to a NULL */

    const char *fallback; /* the default, as it would be typed */
    const char *unset; /* a word that leaves the field zero; the default if there is no fallback */
};

/* The common keys, with the samplers' own among them. */
const struct mc_key *mc_keys(void);
size_t mc_key_count(void);

/* NULL if none of `commands` has it. */
const struct mc_key *mc_key_named(const char *name, unsigned commands);
/* The first sampler's entry for the key among its settings; NULL if no sampler has one. */
const struct mc_setting *mc_key_listing(const struct mc_key *key);
/* "hmc, nuts": all that have one. */
const char *mc_key_samplers(struct mc_arena *arena, const struct mc_key *key);
/* "1000 for hmc, nuts": the defaults that samplers give to a common key. */
const char *mc_key_special_defaults(struct mc_arena *arena, const struct mc_key *key);
bool mc_key_suits(const struct mc_key *key, const char *sampler);
/* NULL if it has none. */
const char *mc_key_default(const struct mc_key *key, const char *sampler);
/* "--step-size" */
const char *mc_key_flag(struct mc_arena *arena, const struct mc_key *key);
const char *mc_key_choices(struct mc_arena *arena, const struct mc_key *key, const char *between);
