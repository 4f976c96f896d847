/* The text of a file or pipe, as UTF-8 without a byte-order mark. Failures come back as an errno:
 * EILSEQ for what is no text, EINTR after a request to stop. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct mc_text_stream {
    int fd;
    bool ended;           /* all of it has been delivered */
    const char *encoding; /* that its mark names, unless that is UTF-8 */
    size_t held;
    char raw[1 << 14];
};

int mc_text_open(struct mc_text_stream *stream, int fd);

/* Adds to the `*size` bytes of `buffer` until the text ends, or no more fits. */
int mc_text_read(struct mc_text_stream *stream, char *buffer, size_t capacity, size_t *size);
