/* A stretch of text that need not end in a NUL. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

struct mc_span {
    const char *start, *end;
};

static inline struct mc_span mc_span_of(const char *text)
{
    return (struct mc_span){text, text + strlen(text)};
}

static inline size_t mc_span_length(struct mc_span span)
{
    return (size_t)(span.end - span.start);
}

static inline char *mc_span_copy(struct mc_arena *arena, struct mc_span span)
{
    return memcpy(mc_alloc(arena, mc_span_length(span) + 1, 1), span.start, mc_span_length(span));
}

/* Whether the span is `word`, in any case. */
static inline bool mc_span_is(struct mc_span span, const char *word)
{
    return mc_span_length(span) == strlen(word) && !strncasecmp(span.start, word, strlen(word));
}

static inline bool mc_is_space(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline struct mc_span mc_span_trim(struct mc_span span)
{
    while (span.start < span.end && mc_is_space(span.start[0]))
        span.start++;
    while (span.start < span.end && mc_is_space(span.end[-1]))
        span.end--;
    return span;
}

/* The arguments for "%.*s" that quote the start of a span in a message. */
#define MC_SPAN_ARGS(span)                                                                         \
    (int)(mc_span_length(span) < 60 ? mc_span_length(span) : 60), (span).start

static inline bool mc_ends_line(char c)
{
    return c == '\n' || c == '\r';
}
