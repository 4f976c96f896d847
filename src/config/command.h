/* Stored settings as a command line again. */
#pragma once

#include "base/arena.h"
#include "base/attribute.h"

#include <stdbool.h>

/* Quoted so that a POSIX shell, or for control characters Bash, takes it as one word. */
const char *mc_shell_word(struct mc_arena *arena, const char *text);

/* Another value for a key, or with NULL its default. */
struct mc_change {
    const char *key, *value;
};

struct mc_run_command {
    size_t attribute_count;
    const struct mc_attribute *attributes;
    size_t change_count;
    const struct mc_change *changes;
    const char *output;
    bool brief; /* else defaults are spelled out, as a later release may have others */
};

/* `mcsweep run` and its flags, on as many lines as they need. NULL for a run of a program's own
 * density, which no command repeats. */
const char *mc_text_of_command(struct mc_arena *arena, const struct mc_run_command *command);
