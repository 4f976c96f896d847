#include "verdict/sentences.h"

#include <stdarg.h>
#include <stdio.h>

void mc_say(struct mc_arena *arena, struct mc_sentences *sentences, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *line = mc_vsprintf(arena, format, args);
    va_end(args);
    sentences->lines = mc_grow(arena, sentences->lines, sentences->count, sizeof(char *));
    sentences->evidence =
        mc_grow(arena, sentences->evidence, sentences->count, sizeof *sentences->evidence);
    sentences->evidence[sentences->count] = (struct mc_evidence){0};
    sentences->lines[sentences->count++] = line;
}
