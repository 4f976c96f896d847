#include "input/number.h"

#include "base/arena.h"
#include "base/size.h"

#include <endian.h>
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

enum { MAX_DIGITS = 19, MAX_DOUBLE_POWER = 22, MAX_LONG_POWER = 27, EXPONENT_CAP = 100000000 };

static bool is_digit(char c)
{
    return (unsigned char)(c - '0') < 10;
}

static const char *scan_digits(const char *at, const char *end, uint64_t *digits)
{
    uint64_t sum = *digits;
    for (; at < end && is_digit(*at); at++)
        sum = sum * 10 + (uint64_t)(*at - '0');
    *digits = sum;
    return at;
}

static const uint64_t ones = UINT64_C(0x0101010101010101);

/* Takes up to eight digits without a branch, and returns how many (Lemire, 2021, "Number parsing at
 * a gigabyte per second"). */
static inline size_t scan_word(const char *at, uint64_t *digits)
{
    static const uint64_t tens[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ '0' * ones;
    uint64_t others = (word | (word + 0x76 * ones)) & 0x80 * ones;
    size_t count = (size_t)(__builtin_ctzll(others >> 7 | UINT64_C(1) << 63) + 1) / 8;
    word = word << (32 - 4 * count) << (32 - 4 * count);
    word = (word * 10 + (word >> 8)) & UINT64_C(0x00FF00FF00FF00FF);
    word = (word * 100 + (word >> 16)) & UINT64_C(0x0000FFFF0000FFFF);
    *digits = *digits * tens[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

/* Fractions vary in length, which a loop over digits would mispredict. */
static const char *scan_fraction(const char *at, const char *end, uint64_t *digits)
{
    if (end - at <= 16)
        return scan_digits(at, end, digits);
    at += scan_word(at, digits);
    if (!is_digit(*at))
        return at;
    at += scan_word(at, digits);
    return scan_digits(at, end, digits);
}

static const char *scan_exponent(const char *at, const char *end, long *exponent)
{
    if (at == end || (*at != 'e' && *at != 'E'))
        return at;
    /* As C and Fortran write it. The sign is unpredictable, and a comma lies between its codes. */
    if (end - at > 4 && ((at[1] - '+') & ~2) == 0 && is_digit(at[2]) && is_digit(at[3]) &&
        !is_digit(at[4])) {
        *exponent += (long)(',' - at[1]) * ((at[2] - '0') * 10 + (at[3] - '0'));
        return at + 4;
    }
    const char *next = at + 1;
    bool negative = next < end && *next == '-';
    next += next < end && (negative || *next == '+');
    if (next == end || !is_digit(*next))
        return at;
    long size = 0;
    for (; next < end && is_digit(*next); next++)
        size = size < EXPONENT_CAP ? size * 10 + (*next - '0') : size;
    *exponent += negative ? -size : size;
    return next;
}

/* When both factors are exact, one operation rounds correctly (Clinger, 1990). Done in long double
 * it rounds twice, which can be wrong only if the first result lies midway between two doubles. */
static bool scale_exactly(uint64_t digits, long exponent, double *value)
{
#define POWERS(s)                                                                                  \
    1e0##s, 1e1##s, 1e2##s, 1e3##s, 1e4##s, 1e5##s, 1e6##s, 1e7##s, 1e8##s, 1e9##s, 1e10##s,       \
        1e11##s, 1e12##s, 1e13##s, 1e14##s, 1e15##s, 1e16##s, 1e17##s, 1e18##s, 1e19##s, 1e20##s,  \
        1e21##s, 1e22##s
    static const double powers[] = {POWERS()};
    static const long double long_powers[] = {POWERS(L), 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    long size = labs(exponent);
    if (digits <= UINT64_C(1) << DBL_MANT_DIG && size <= MAX_DOUBLE_POWER) {
        *value = exponent < 0 ? (double)digits / powers[size] : (double)digits * powers[size];
        return true;
    }
    if (LDBL_MANT_DIG < 64 || size > MAX_LONG_POWER)
        return false;
    long double wide = (long double)digits;
    wide = exponent < 0 ? wide / long_powers[size] : wide * long_powers[size];
    *value = (double)wide;
    long double mirrored = wide + (wide - *value);
    return mirrored == wide || (double)mirrored != mirrored;
}

static __attribute__((noinline)) double convert_slowly(struct mc_span text, char point)
{
    MC_SCOPED_ARENA(arena);
    char small[64];
    size_t length = mc_span_length(text);
    char *copy = length < sizeof small ? small : mc_alloc(&arena, length + 1, 1);
    for (size_t i = 0; i < length; i++)
        copy[i] = (char)(text.start[i] == point ? '.' : text.start[i]);
    copy[length] = '\0';
    return strtod(copy, NULL);
}

static long leading_zeros(const char *at, const char *end, char point)
{
    long zeros = 0;
    for (; at < end && (*at == '0' || *at == point); at++)
        zeros += *at == '0';
    return zeros;
}

const char *mc_scan_number(struct mc_span text, char point, double *value)
{
    if (text.start == text.end)
        return NULL;
    bool negative = *text.start == '-';
    const char *first = text.start + (negative | (*text.start == '+'));
    uint64_t digits = 0;
    const char *at = scan_digits(first, text.end, &digits);
    long count = at - first, exponent = 0;
    if (at < text.end && *at == point) {
        const char *fraction = at + 1;
        at = scan_fraction(fraction, text.end, &digits);
        exponent = fraction - at;
        count -= exponent;
    }
    if (count == 0)
        return NULL;
    if (count > MAX_DIGITS)
        count -= leading_zeros(first, at, point);
    at = scan_exponent(at, text.end, &exponent);

    double size;
    if (count > MAX_DIGITS || !scale_exactly(digits, exponent, &size))
        size = convert_slowly((struct mc_span){first, at}, point);
    /* Signs of draws are unpredictable, so this avoids a branch. */
    *value = size * (1 - 2 * negative);
    return at;
}

bool mc_parse_number(struct mc_span text, char point, double *value)
{
    static const struct {
        const char *word;
        double value;
    } words[] = {{"inf", INFINITY}, {"infinity", INFINITY}, {"nan", NAN}};
    if (text.start == text.end)
        return false;
    const char *end = mc_scan_number(text, point, value);
    if (end)
        return end == text.end;
    bool negative = *text.start == '-';
    text.start += negative || *text.start == '+';
    for (size_t i = 0; i < MC_COUNT(words); i++)
        if (mc_span_is(text, words[i].word)) {
            *value = negative ? -words[i].value : words[i].value;
            return true;
        }
    return false;
}

bool mc_may_be_grouped(struct mc_span text, char mark)
{
    text.start += text.start < text.end && (*text.start == '-' || *text.start == '+');
    uint64_t unused = 0;
    const char *at = scan_digits(text.start, text.end, &unused);
    return at > text.start && at - text.start <= 3 && *text.start != '0' && text.end - at == 4 &&
           *at == mark && scan_digits(at + 1, text.end, &unused) == text.end;
}

static bool skip(struct mc_span *text, const char *start)
{
    bool found =
        mc_span_length(*text) >= strlen(start) && !memcmp(text->start, start, strlen(start));
    text->start += found ? strlen(start) : 0;
    return found;
}

/* Copies the digits that the text starts with, leaving out marks that stand before groups of three.
 * Returns the end of the copy, or NULL if the groups are uneven. */
static char *ungroup(struct mc_span *text, char point, char *out)
{
    const char *marks[] = {point == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    uint64_t unused = 0;
    for (bool first = true, more = true; more; first = false) {
        const char *end = scan_digits(text->start, text->end, &unused);
        size_t digits = (size_t)(end - text->start);
        bool may_lead = digits >= 1 && digits <= 3 && *text->start != '0';
        out = mempcpy(out, text->start, digits);
        text->start = end;
        more = false;
        for (size_t i = 0; i < MC_COUNT(marks) && !more; i++)
            more = skip(text, marks[i]);
        if (first ? more && !may_lead : digits != 3)
            return NULL;
    }
    return out;
}

bool mc_parse_formatted(struct mc_span text, char point, double *value)
{
    char plain[64];
    bool negative = skip(&text, "-") || skip(&text, "\u2212");
    if (!point || text.start == text.end || !is_digit(*text.start) ||
        mc_span_length(text) > sizeof plain || mc_may_be_grouped(text, point == '.' ? ',' : '.'))
        return false;
    char *end = ungroup(&text, point, plain);
    if (!end)
        return false;
    end = mempcpy(end, text.start, mc_span_length(text));
    if (mc_scan_number((struct mc_span){plain, end}, point, value) != end)
        return false;
    *value = negative ? -*value : *value;
    return true;
}

bool mc_parse_value(struct mc_span text, char point, double *value)
{
    if (mc_parse_number(text, point, value) || mc_parse_formatted(text, point, value))
        return true;
    *value = mc_span_is(text, "true");
    return *value != 0 || mc_span_is(text, "false");
}
