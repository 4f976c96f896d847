#include "hdf5/dates.h"

#include "base/size.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { DAY = 86400 };
/* The standard calendar is Julian before 1582-10-15, and gmtime never is. */
#define GREGORIAN_START (-12219292800.0L)
#define LATEST 2.5e11L

static long double number_at(const struct mc_axis *axis, size_t index)
{
    return axis->type == MC_VALUE_REAL    ? ((const double *)axis->labels)[index]
           : axis->type == MC_VALUE_INT32 ? ((const int32_t *)axis->labels)[index]
                                          : (long double)((const int64_t *)axis->labels)[index];
}

/* In seconds. False unless the text is "UNIT since DATE", with or without a time in UTC. */
static bool parse_units(const char *text, long double *unit, long double *origin)
{
    static const struct {
        const char *name;
        long double seconds;
    } units[] = {{"day", DAY},         {"hour", 3600},         {"minute", 60},
                 {"second", 1},        {"millisecond", 1e-3L}, {"microsecond", 1e-6L},
                 {"nanosecond", 1e-9L}};
    const char *since = strstr(text, " since ");
    struct tm date = {0};
    const char *rest = since ? strptime(since, " since %Y-%m-%d", &date) : NULL;
    if (rest && *rest)
        rest = strptime(rest + 1, "%H:%M:%S", &date);
    char *end = NULL;
    *origin = (long double)timegm(&date) + (rest && *rest == '.' ? strtod(rest, &end) : 0);
    rest = end ? end : rest;
    *unit = 0;
    for (size_t i = 0; i < MC_COUNT(units); i++)
        *unit = mc_starts_with(text, units[i].name) ? units[i].seconds : *unit;
    return *unit > 0 && rest && !rest[strspn(rest, " +0:UTCZ")];
}

void mc_label_dates(struct mc_arena *arena, const char *units, const char *calendar,
                    struct mc_axis *axis)
{
    long double unit, origin;
    bool proleptic = calendar && strcmp(calendar, "proleptic_gregorian") == 0, whole_days = true;
    if (!units || axis->type == MC_VALUE_TEXT || axis->type == MC_VALUE_BOOL ||
        (calendar && !proleptic && !mc_has_word("standard gregorian", calendar)) ||
        !parse_units(units, &unit, &origin))
        return;
    for (size_t i = 0; i < axis->length; i++) {
        long double time = origin + number_at(axis, i) * unit;
        if (!(fabsl(time) < LATEST) || (!proleptic && fminl(time, origin) < GREGORIAN_START))
            return;
        whole_days &= llroundl(time * 1e6L) % (DAY * 1000000LL) == 0;
    }
    const char **labels = MC_NEW(arena, const char *, axis->length);
    for (size_t i = 0; i < axis->length; i++) {
        long long micro = llroundl((origin + number_at(axis, i) * unit) * 1e6L);
        long long fraction = (micro % 1000000 + 1000000) % 1000000;
        struct tm date;
        struct mc_short_text text;
        gmtime_r(&(time_t){(micro - fraction) / 1000000}, &date);
        strftime(text.text, sizeof text.text, whole_days ? "%F" : "%FT%T", &date);
        labels[i] = fraction ? mc_sprintf(arena, "%s.%06lld", text.text, fraction)
                             : mc_strdup(arena, text.text);
    }
    axis->type = MC_VALUE_TEXT;
    axis->labels = labels;
}
