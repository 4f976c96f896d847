/* What all the passes share. */
#pragma once

#include "base/arena.h"

#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

struct compilation {
    struct mc_arena *arena;
    struct mc_error *err;
    jmp_buf declined;
    bool normalised;  /* `~` and _lupdf are to keep their constants */
    bool drops_terms; /* lp lacks some of those, or the constant of a unit vector's radius */
    int instructions, variables; /* made so far */
};

/* Ends the compilation. The message names a construct, as in "recursion in f". */
#define decline(c, ...) (mc_error_set((c)->err, __VA_ARGS__), longjmp((c)->declined, 1))

#define NEW(c, type) MC_NEW((c)->arena, type, 1)

/* Adds to an array that grows. */
#define APPEND(c, items, count, item)                                                              \
    ((items) = mc_grow((c)->arena, (void *)(items), count, sizeof(__typeof__(*(items)))),          \
     (items)[(count)++] = (item))

/* False if either is NULL. */
static inline bool equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}
