/* S-expressions, as OCaml's sexplib prints them. */
#pragma once

#include "stan/compilation.h"

struct sexp {
    const char *atom; /* NULL in a list */
    size_t count;
    struct sexp *items;
};

struct sexp sexp_parse(struct compilation *c, const char *text);

/* These decline what does not have the shape asked for. */
const struct sexp *sexp_at(struct compilation *c, const struct sexp *list, size_t index);
const char *sexp_atom(struct compilation *c, const struct sexp *atom);
/* The value in a list that holds the pair (name value). */
const struct sexp *sexp_field(struct compilation *c, const struct sexp *list, const char *name);
/* An atom, or the one that opens a list. */
const char *sexp_tag(struct compilation *c, const struct sexp *variant);
