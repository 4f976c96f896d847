#include "models/c/notes.h"

#include <mcsweep/abi.h>

#include <string.h>

struct mc_strings mc_build_notes(struct mc_arena *arena, struct mc_contents object,
                                 const char *kind)
{
    const char *mark = mc_sprintf(arena, MC_NOTE_MARK "%s", kind);
    const char *at = object.start, *end = at + object.size;
    struct mc_strings words = {0};
    while (at < end && (at = memmem(at, (size_t)(end - at), mark, strlen(mark) + 1)))
        while ((at += strlen(at) + 1) < end && *at)
            mc_append(arena, &words, at);
    return words;
}

static const char *skip_blanks(const char *at)
{
    while (*at == ' ' || (at[0] == '\\' && at[1] == '\n'))
        at += *at == ' ' ? 1 : 2;
    return at;
}

struct mc_strings mc_prerequisites(struct mc_arena *arena, const char *rule)
{
    struct mc_strings files = {0};
    const char *at = strstr(rule, ": ");
    if (!at)
        return files;
    char *out = mc_alloc(arena, strlen(rule) + 1, 1);
    for (at = skip_blanks(at + 1); *at && *at != '\n'; at = skip_blanks(at)) {
        mc_append(arena, &files, out);
        for (; *at && *at != ' ' && *at != '\n'; *out++ = *at++)
            if ((at[0] == '\\' && at[1] && strchr(" \t#:", at[1])) ||
                (at[0] == '$' && at[1] == '$'))
                at++;
        out++;
    }
    return files;
}
