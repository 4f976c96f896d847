/* The compilers, how to run them, and the headers that they are given. */
#pragma once

#include "lanes/simd.h"
#include "models/c/files.h"

#include <sys/types.h>

enum mc_tool {
    MC_TOOL_C,
    MC_TOOL_CXX,
    MC_TOOL_FORTRAN,
    MC_TOOL_OBJCOPY,
    MC_TOOL_MAKE,
    MC_TOOL_COUNT
};

struct mc_invocation {
    enum mc_tool tool;
    struct mc_strings words;
    const char *product; /* optional: a file that appears only if it succeeds */
    pid_t process;
};

/* Starts with the tool's name and, for a compiler, the options that every file gets. */
struct mc_invocation mc_invocation_of(struct mc_arena *arena, enum mc_tool tool);
void mc_add_variant(struct mc_arena *arena, struct mc_invocation *job, enum mc_simd simd);
#define mc_add_words(arena, job, ...)                                                              \
    mc_append_all(arena, &(job)->words,                                                            \
                  (struct mc_strings){(const char *[]){__VA_ARGS__},                               \
                                      sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *)})

/* Runs them side by side, without a shell. What they print goes to standard error as it is. */
int mc_invoke(struct mc_invocation *jobs, size_t count, const char *subject, struct mc_error *err);

/* Writes folder/mcsweep/NAME.h. */
bool mc_write_headers(const char *folder);

/* Of a variable of the environment. */
uint64_t mc_hash_variable(uint64_t hash, const char *name);
/* Of all that shapes a build, other than the model's own files. */
uint64_t mc_toolchain_hash(void);

/* These two come from embedded.c.in, and end with a NULL name. */
struct mc_named_text {
    const char *name, *text;
};
extern const struct mc_named_text mc_public_headers[], mc_variant_flags[];
