/* Memory that is freed all at once. An arena belongs to one thread at a time. */
#pragma once

#include "base/error.h"

#include <stdarg.h>
#include <stddef.h>

struct mc_arena {
    struct mc_block *blocks;
    struct mc_release *releases;
};

void mc_arena_free(struct mc_arena *arena);
/* Has mc_arena_free call release(object), the latest first, before any memory goes. */
void mc_arena_on_free(struct mc_arena *arena, void (*release)(void *object), void *object);

/* Declares an arena that is freed when it goes out of scope, early returns included. */
#define MC_SCOPED_ARENA(name) struct mc_arena name __attribute__((cleanup(mc_arena_free))) = {0}

/* Zeroed and aligned for any lane type. Never NULL: running out abandons the work (see guard.h), so
 * check sizes that come from users against a limit first. */
void *mc_alloc(struct mc_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define MC_NEW(arena, type, count) ((type *)mc_alloc(arena, count, sizeof(type)))
/* The same, but not zeroed, so that the part of it that stays unused costs nothing. */
void *mc_buffer(struct mc_arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));

void *mc_copy(struct mc_arena *arena, const void *from, size_t count, size_t size);
char *mc_strdup(struct mc_arena *arena, const char *text);
char *mc_sprintf(struct mc_arena *arena, const char *format, ...) MC_PRINTF(2);
char *mc_vsprintf(struct mc_arena *arena, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
char *mc_join_texts(struct mc_arena *arena, const char *const *texts, size_t count,
                    const char *between);

/* Returns `items` with room for one more after the first `count`, moving it when it is full.
 * Start from NULL and 0. */
void *mc_grow(struct mc_arena *arena, void *items, size_t count, size_t size);
