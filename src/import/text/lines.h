/* A text file or pipe of any size, a window of whole lines at a time. */
#pragma once

#include "base/arena.h"
#include "input/span.h"
#include "input/text_stream.h"

struct mc_lines {
    struct mc_span text; /* only the last window may end inside a line */
    bool last;

    struct mc_arena *arena;
    const char *path;
    struct mc_text_stream stream;
    char *buffer;
    size_t capacity, size;
};

/* Reads the first window, of about `capacity` bytes. Refuses what is not text. */
int mc_lines_open(struct mc_arena *arena, const char *path, int fd, size_t capacity,
                  struct mc_lines *lines, struct mc_error *err);
/* Makes the window longer. */
int mc_lines_widen(struct mc_lines *lines, struct mc_error *err);
int mc_lines_next(struct mc_lines *lines, struct mc_error *err);
