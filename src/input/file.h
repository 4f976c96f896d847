#pragma once

#include "base/arena.h"
#include "input/span.h"

/* A whole text file or pipe of at most `limit` bytes, as UTF-8 with a NUL after it.
 * `role` names it in messages: "data file". */
int mc_read_text(struct mc_arena *arena, const char *path, const char *role, size_t limit,
                 struct mc_span *text, struct mc_error *err);
