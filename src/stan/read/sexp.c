#include "stan/read/sexp.h"

#include <ctype.h>

/* Bounds the recursion of every pass over the tree. */
enum { MOST_DEPTH = 2000 };

static const char blanks[] = " \t\r\n";

static _Noreturn void unknown_form(struct compilation *c)
{
    decline(c, "an intermediate form that this version of mcsweep does not know");
}

/* `*at` follows a backslash. */
static char escaped(const char **at)
{
    const char *s = *at, *letters = "ntbr", *letter = strchr(letters, *s);
    bool decimal = isdigit((unsigned char)s[0]) && isdigit((unsigned char)s[1]) && s[2];
    *at += decimal ? 3 : 1;
    if (decimal)
        return (char)(100 * (s[0] - '0') + 10 * (s[1] - '0') + (s[2] - '0'));
    return (char)(letter ? "\n\t\b\r"[letter - letters] : *s);
}

static const char *quoted(struct compilation *c, const char **at)
{
    char *text = NULL;
    size_t length = 0;
    for (++*at; **at != '"';) {
        char next = *(*at)++;
        if (!next || !**at)
            unknown_form(c);
        if (next == '\\' && **at == '\n')
            *at += strspn(*at, blanks);
        else
            APPEND(c, text, length, next == '\\' ? escaped(at) : next);
    }
    ++*at;
    APPEND(c, text, length, '\0');
    return text;
}

static struct sexp parse(struct compilation *c, const char **at, int depth)
{
    struct sexp result = {0};
    if (depth > MOST_DEPTH)
        decline(c, "an expression that is nested too deeply");
    if (**at == '"') {
        result.atom = quoted(c, at);
    } else if (**at == '(') {
        for (++*at; *(*at += strspn(*at, blanks)) != ')';) {
            struct sexp item = parse(c, at, depth + 1);
            APPEND(c, result.items, result.count, item);
        }
        ++*at;
    } else {
        size_t length = strcspn(*at, " \t\r\n()");
        if (length == 0)
            unknown_form(c);
        result.atom = memcpy(mc_alloc(c->arena, length + 1, 1), *at, length);
        *at += length;
    }
    return result;
}

struct sexp sexp_parse(struct compilation *c, const char *text)
{
    text += strspn(text, blanks);
    return parse(c, &text, 0);
}

const struct sexp *sexp_at(struct compilation *c, const struct sexp *list, size_t index)
{
    if (index >= list->count)
        unknown_form(c);
    return &list->items[index];
}

const char *sexp_atom(struct compilation *c, const struct sexp *atom)
{
    if (!atom->atom)
        unknown_form(c);
    return atom->atom;
}

const struct sexp *sexp_field(struct compilation *c, const struct sexp *list, const char *name)
{
    for (size_t i = 0; i < list->count; i++) {
        const struct sexp *pair = &list->items[i];
        if (pair->count == 2 && pair->items[0].atom && equal(pair->items[0].atom, name))
            return &pair->items[1];
    }
    unknown_form(c);
}

const char *sexp_tag(struct compilation *c, const struct sexp *variant)
{
    return variant->atom ? variant->atom : sexp_atom(c, sexp_at(c, variant, 0));
}
