/* The files and word lists of a build. Failures leave the reason in errno. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct mc_contents {
    char *start; /* followed by a NUL */
    size_t size;
};

/* A list of strings that ends in NULL once it has any. */
struct mc_strings {
    const char **items;
    size_t count;
};

void mc_append(struct mc_arena *arena, struct mc_strings *list, const char *item);
void mc_append_all(struct mc_arena *arena, struct mc_strings *list, struct mc_strings more);

/* Only a regular file. */
bool mc_read_file(struct mc_arena *arena, const char *path, struct mc_contents *bytes);
/* Of their contents, in order. */
bool mc_hash_files(struct mc_strings paths, uint64_t *hash);

bool mc_make_folders(const char *path);
void mc_remove_tree(const char *path);
