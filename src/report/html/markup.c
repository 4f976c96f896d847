#include "report/html/markup.h"

#include "base/printable.h"

#include <string.h>

void mc_put_text(FILE *out, const char *text)
{
    static const char *const entities[128] = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;"};
    MC_SCOPED_ARENA(arena);
    for (const char *at = mc_printable(&arena, text); *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < 128 && entities[byte])
            fputs(entities[byte], out);
        else
            putc(byte, out);
    }
}

void mc_put_element(FILE *out, const char *tag, const char *text)
{
    fprintf(out, "<%s>", tag);
    mc_put_text(out, text);
    fprintf(out, "</%.*s>", (int)strcspn(tag, " "), tag);
}

static bool continues_character(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; count; count--)
        while (continues_character(*++text)) {
        }
    return text;
}

const char *mc_shortened(struct mc_arena *arena, const char *text, size_t most)
{
    text = mc_printable(arena, text);
    size_t length = 0;
    for (const char *at = text; *at; at++)
        length += !continues_character(*at);
    if (length <= most)
        return text;
    return mc_sprintf(arena, "%.*s…%s", (int)(skip_characters(text, most / 2) - text), text,
                      skip_characters(text, length - (most - 1) / 2));
}

const char *mc_counted(struct mc_arena *arena, size_t count, const char *noun)
{
    const char *text = *noun ? mc_sprintf(arena, " %s%s", noun, count == 1 ? "" : "s") : "";
    for (; count >= 1000; count /= 1000)
        text = mc_sprintf(arena, ",%03zu%s", count % 1000, text);
    return mc_sprintf(arena, "%zu%s", count, text);
}
