#include "base/printable.h"

#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* The bytes of the first character, and its width; -1 for a byte that must not be shown. */
static size_t measure(const char *text, int *width)
{
    if ((unsigned char)*text < 0x80) {
        *width = *text >= ' ' && *text != 0x7f ? 1 : -1;
        return 1;
    }
    static locale_t unicode;
    if (!unicode)
        unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(unicode);
    wchar_t code = 0;
    size_t length = mbrtowc(&code, text, strnlen(text, 4), &(mbstate_t){0});
    bool reorders = (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    *width = length > 4 || reorders ? -1 : wcwidth(code);
    uselocale(before);
    return *width < 0 ? 1 : length;
}

const char *mc_printable(struct mc_arena *arena, const char *text)
{
    enum { ESCAPE = sizeof "\\xNN" };
    char *safe = mc_alloc(arena, strlen(text) + 1, ESCAPE), *end = safe;
    while (*text) {
        int width;
        size_t length = measure(text, &width);
        end = width < 0 ? end + snprintf(end, ESCAPE, "\\x%02x", (unsigned char)*text)
                        : mempcpy(end, text, length);
        text += length;
    }
    return safe;
}

size_t mc_text_width(const char *text)
{
    size_t total = 0;
    for (int width; *text; total += (size_t)(width < 0 ? 1 : width))
        text += measure(text, &width);
    return total;
}

bool mc_locale_is_unicode(void)
{
    locale_t users = newlocale(LC_CTYPE_MASK, "", NULL);
    if (!users)
        return false;
    bool unicode = strcmp(nl_langinfo_l(CODESET, users), "UTF-8") == 0;
    freelocale(users);
    return unicode;
}
