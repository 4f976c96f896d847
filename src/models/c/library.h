/* A compiled model, of any language, on its way into each rank. */
#pragma once

#include "models/c/files.h"

struct mc_library {
    const char *path; /* NULL if it is in no file */
    struct mc_contents bytes;
};

/* Whether these bytes are an ELF file with nothing cut off its end. The loader would crash. */
bool mc_library_is_whole(struct mc_contents bytes);

int mc_library_read(struct mc_arena *arena, const char *path, struct mc_library *library,
                    struct mc_error *err);
int mc_library_write(struct mc_library library, const char *path, struct mc_error *err);

/* Collective. Gives the other ranks, where it is zeroed, the library of rank 0. */
void mc_library_broadcast(struct mc_arena *arena, struct mc_library *library);

/* For dlsym. It stays loaded for good. */
int mc_library_load(const char *name, struct mc_library library, void **handle,
                    struct mc_error *err);
