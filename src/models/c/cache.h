/* Compiled models, kept under $XDG_CACHE_HOME/mcsweep. It may be deleted at any time. */
#pragma once

#include "models/c/library.h"

struct mc_built {
    struct mc_contents library;
    struct mc_strings inputs; /* the user's files that it was made from */
    uint64_t hash;            /* mc_hash_files of those */
    bool edited;              /* one of them changed meanwhile */
};

/* How one language makes a library. */
struct mc_recipe {
    uint64_t key; /* of all that shapes a build, other than its inputs */
    /* Both paths are absolute, and `work` is an empty folder. */
    int (*build)(struct mc_arena *arena, const void *context, const char *source, const char *work,
                 struct mc_built *built, struct mc_error *err);
    const void *context;
    bool self_contained; /* it reads no input, so a copy of the source shares the entry */
};

/* For a recipe: reports errno after a failure to read or write in `work`. */
int mc_cannot_compile_in(const char *work, struct mc_error *err);

/* Builds `source`, unless the cache has it as it is now. */
int mc_library_of(struct mc_arena *arena, const char *source, const struct mc_recipe *recipe,
                  struct mc_library *library, struct mc_error *err);
