#include "base/text.h"

#include "base/size.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct mc_short_text mc_text_of_bytes(double bytes)
{
    static const char *const units[] = {"bytes", "kB", "MB", "GB", "TB", "PB", "EB"};
    size_t unit = 0;
    for (; bytes >= 999.5 && unit + 1 < MC_COUNT(units); unit++)
        bytes /= 1000;
    struct mc_short_text out;
    snprintf(out.text, sizeof out.text, "%.3g %s", bytes, units[unit]);
    return out;
}

struct mc_short_text mc_text_of_seconds(double seconds)
{
    struct mc_short_text out;
    double whole = round(seconds), minutes = round(seconds / 60);
    if (whole < 60)
        snprintf(out.text, sizeof out.text, "%.2g s", seconds);
    else if (whole < 3600)
        snprintf(out.text, sizeof out.text, "%.0f min %.0f s", floor(whole / 60), fmod(whole, 60));
    else if (minutes < 48 * 60)
        snprintf(out.text, sizeof out.text, "%.0f h %.0f min", floor(minutes / 60),
                 fmod(minutes, 60));
    else
        snprintf(out.text, sizeof out.text, "%.3g days", seconds / 86400);
    return out;
}

bool mc_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

bool mc_ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcmp(text + length - tail, ending) == 0;
}

bool mc_has_word(const char *words, const char *word)
{
    for (size_t length; words && *words; words += length + (words[length] == ' ')) {
        length = strcspn(words, " ");
        if (strncmp(words, word, length) == 0 && !word[length])
            return true;
    }
    return false;
}
