#include "config/keys.h"
#include "config/values.h"

#include "base/size.h"
#include "base/text.h"
#include "input/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define EXACT_INTEGERS 0x1p53

_Static_assert(sizeof(size_t) == sizeof(uint64_t), "counts are stored in both types");

struct unit {
    const char *name;
    double size;
};

bool mc_parse_finite(const char *text, double *number)
{
    return mc_parse_number(mc_span_of(text), '.', number) && isfinite(*number);
}

bool mc_parse_count(const char *text, uint64_t *count)
{
    if (*text && *text != '_' && !text[strspn(text, "0123456789_")]) {
        *count = 0;
        for (; *text; text++)
            if (*text != '_' && (__builtin_mul_overflow(*count, 10, count) ||
                                 __builtin_add_overflow(*count, *text - '0', count)))
                return false;
        return true;
    }
    double number;
    if (!mc_parse_finite(text, &number) || mc_may_be_grouped(mc_span_of(text), '.') || number < 0 ||
        number >= EXACT_INTEGERS || number != floor(number))
        return false;
    *count = (uint64_t)number;
    return true;
}

static int check_range(const struct mc_value *value, double number, struct mc_error *err)
{
    const struct mc_key *key = value->key;
    if (number < key->least)
        return mc_fail(err, MC_BAD_INPUT, "%s is too small; the least is %s", value->text,
                       mc_text_of_number(key->least).text);
    if (key->most && number > key->most)
        return mc_fail(err, MC_BAD_INPUT, "%s is too large; the limit is %s", value->text,
                       mc_text_of_number(key->most).text);
    return MC_OK;
}

static int parse_count(struct mc_value *value, void *field, struct mc_error *err)
{
    uint64_t count;
    if (!mc_parse_count(value->text, &count)) {
        double number;
        if (mc_parse_finite(value->text, &number))
            MC_TRY(check_range(value, number, err));
        return mc_fail(err, MC_BAD_INPUT,
                       "'%.60s' is not a whole number below 2^64, written like 10000 or 1e4",
                       value->text);
    }
    MC_TRY(check_range(value, (double)count, err));
    memcpy(field, &count, sizeof count);
    value->text = mc_sprintf(value->arena, "%" PRIu64, count);
    return MC_OK;
}
const struct mc_key_type mc_count_type = {parse_count, .stored_as = MC_ATTRIBUTE_COUNT};

static int parse_real(struct mc_value *value, void *field, struct mc_error *err)
{
    double *number = field;
    if (!mc_parse_finite(value->text, number))
        return mc_fail(err, MC_BAD_INPUT, "'%.60s' is not a number like 0.25", value->text);
    MC_TRY(check_range(value, *number, err));
    value->text = mc_strdup(value->arena, mc_text_of_number(*number).text);
    return MC_OK;
}
const struct mc_key_type mc_real_type = {parse_real, .stored_as = MC_ATTRIBUTE_REAL};

bool mc_parse_switch(const char *text, bool *on)
{
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < MC_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0) {
            *on = i % 2;
            return true;
        }
    return false;
}

static int parse_switch(struct mc_value *value, void *field, struct mc_error *err)
{
    if (!mc_parse_switch(value->text, field))
        return mc_fail(err, MC_BAD_INPUT, "'%.60s' is neither true nor false", value->text);
    value->text = *(bool *)field ? "true" : "false";
    return MC_OK;
}
const struct mc_key_type mc_switch_type = {.parse = parse_switch};

/* The field is an enum in the order of the choices. */
static int parse_choice(struct mc_value *value, void *field, struct mc_error *err)
{
    const char *const *choices = value->key->choices;
    for (unsigned i = 0; choices[i]; i++)
        if (strcasecmp(value->text, choices[i]) == 0) {
            memcpy(field, &i, sizeof i);
            value->text = choices[i];
            return MC_OK;
        }
    return mc_fail(err, MC_BAD_INPUT, "'%.60s' is not one of %s", value->text,
                   mc_key_choices(value->arena, value->key, ", "));
}
const struct mc_key_type mc_choice_type = {.parse = parse_choice};

static int parse_word(struct mc_value *value, void *field, struct mc_error *err)
{
    unsigned index;
    MC_TRY(parse_choice(value, &index, err));
    *(const char **)field = value->text;
    return MC_OK;
}
const struct mc_key_type mc_word_type = {.parse = parse_word};

const char *mc_value_path(const struct mc_value *value)
{
    const char *path = value->text, *home = getenv("HOME");
    if (home && strncmp(path, "~/", 2) == 0)
        return mc_sprintf(value->arena, "%s%s", home, path + 1);
    return *path == '/' ? path : mc_sprintf(value->arena, "%s%s", value->folder, path);
}

static int parse_path(struct mc_value *value, void *field, struct mc_error *err)
{
    (void)err;
    *(const char **)field = value->text = mc_value_path(value);
    return MC_OK;
}
const struct mc_key_type mc_path_type = {.parse = parse_path};

static int parse_model(struct mc_value *value, void *field, struct mc_error *err)
{
    const char *dot = strrchr(value->text, '.');
    *(const char **)field = value->text;
    return strchr(value->text, '/') || (dot && dot[1]) ? parse_path(value, field, err) : MC_OK;
}
const struct mc_key_type mc_model_type = {.parse = parse_model};

static int parse_pilot(struct mc_value *value, void *field, struct mc_error *err)
{
    if (strcasecmp(value->text, "auto") != 0)
        return parse_path(value, field, err);
    *(const char **)field = value->text = "auto";
    return MC_OK;
}
const struct mc_key_type mc_pilot_type = {.parse = parse_pilot};

/* A positive number and one of the units, which end at a NULL name. */
static bool parse_quantity(const char *text, const struct unit *units, double *quantity)
{
    const char *rest = mc_scan_number(mc_span_of(text), '.', quantity);
    for (; rest && units->name; units++)
        if (mc_span_is(mc_span_trim(mc_span_of(rest)), units->name)) {
            *quantity *= units->size;
            return *quantity > 0 && isfinite(*quantity);
        }
    return false;
}

static int parse_size(struct mc_value *value, void *field, struct mc_error *err)
{
    /* A bare letter is binary, as it is for SLURM. */
    static const struct unit units[] = {
        {"", 1},       {"B", 1},        {"K", 0x1p10},   {"KiB", 0x1p10}, {"kB", 1e3},
        {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},     {"G", 0x1p30},   {"GiB", 0x1p30},
        {"GB", 1e9},   {"T", 0x1p40},   {"TiB", 0x1p40}, {"TB", 1e12},    {NULL, 0}};
    double bytes;
    if (!parse_quantity(value->text, units, &bytes) || bytes >= 0x1p63)
        return mc_fail(err, MC_BAD_INPUT, "'%.60s' is not a size like 256M or 1.5G", value->text);
    if (bytes < value->key->least)
        return mc_fail(err, MC_BAD_INPUT, "%s is too small; give at least %s, as in 256M or 1.5G",
                       mc_text_of_bytes(bytes).text, mc_text_of_bytes(value->key->least).text);
    *(size_t *)field = (size_t)bytes;
    return MC_OK;
}
const struct mc_key_type mc_size_type = {.parse = parse_size};

/* H:MM:SS, as in a job script. */
static bool parse_clock(struct mc_arena *arena, const char *text, double *seconds)
{
    struct mc_node parts = mc_split(arena, text, ':');
    *seconds = 0;
    for (size_t i = 0; i < parts.count; i++) {
        uint64_t count;
        if (!mc_parse_count(parts.children[i].text, &count))
            return false;
        *seconds = *seconds * 60 + (double)count;
    }
    return parts.count == 3 && *seconds > 0;
}

static int parse_duration(struct mc_value *value, void *field, struct mc_error *err)
{
    static const struct unit units[] = {{"", 1},     {"ms", 1e-3}, {"s", 1},     {"m", 60},
                                        {"min", 60}, {"h", 3600},  {"d", 86400}, {NULL, 0}};
    if (parse_quantity(value->text, units, field) || parse_clock(value->arena, value->text, field))
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "'%.60s' is not a positive time like 0.5s, 10m, 2h or 1:30:00", value->text);
}
const struct mc_key_type mc_duration_type = {.parse = parse_duration};

static int parse_shard(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_shard *shard = field;
    struct mc_node parts = mc_split(value->arena, value->text, '/');
    if (parts.count != 2 || !mc_parse_count(parts.children[0].text, &shard->index) ||
        !mc_parse_count(parts.children[1].text, &shard->count) || shard->index < 1 ||
        shard->index > shard->count)
        return mc_fail(err, MC_BAD_INPUT, "'%.60s' is not I/N with I from 1 to N", value->text);
    return MC_OK;
}
const struct mc_key_type mc_shard_type = {.parse = parse_shard};

static int parse_step(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_step_choice *step = field;
    step->kind = strcasecmp(value->text, "best") == 0 ? MC_BEST_STEP : MC_ONE_STEP;
    if (step->kind == MC_BEST_STEP ||
        (mc_parse_finite(value->text, &step->value) && step->value > 0))
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT, "'%.60s' is neither one positive number nor best",
                   value->text);
}
const struct mc_key_type mc_step_type = {.parse = parse_step};

static int parse_discard(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_discard *discard = field;
    double number;
    const char *rest = mc_scan_number(mc_span_of(value->text), '.', &number);
    if (rest && !*rest && number > 0 && number < 1)
        return mc_fail(err, MC_BAD_INPUT, "%s is no number of draws; for a share, write %g%%",
                       value->text, 100 * number);
    if (!mc_ends_with(value->text, "%"))
        return parse_count(value, &discard->count, err);
    if (!rest || !mc_span_is(mc_span_trim(mc_span_of(rest)), "%") || !(number >= 0 && number < 100))
        return mc_fail(err, MC_BAD_INPUT, "'%.60s' is not a share below 100%%", value->text);
    discard->share = number / 100;
    return MC_OK;
}
const struct mc_key_type mc_discard_type = {.parse = parse_discard};
