/* A rewrite copies a function, and simplifies each instruction as it is made. */
#pragma once

#include "stan/simplify/simplify.h"

enum { REWRITER_BUCKETS = 1 << 12 };

/* Logarithms with the same coefficient are summed as one product. */
struct log_product {
    double coefficient;
    struct ir_variable *variable;
};

struct rewriter {
    struct compilation *c;
    struct ir_function *f;
    struct ir_block *block; /* of the copy; a loop joins its block once it is complete */
    int versions;
    struct ir *known[REWRITER_BUCKETS];
    size_t product_count;
    struct log_product *products;
};

/* rewrite.c */
struct ir *copy_of(struct rewriter *r, const struct ir *old);
struct ir *make_value(struct rewriter *r, struct ir model);
#define MAKE(r, operation, ...) make_value(r, (struct ir){.op = (operation), .args = {__VA_ARGS__}})
struct ir *make_constant(struct rewriter *r, enum ir_type type, double number);
struct ir *make_conversion(struct rewriter *r, struct ir *value, enum ir_type type);
struct ir *make_load(struct rewriter *r, struct ir model);
void make_write(struct rewriter *r, struct ir model);
/* Where to compute what depends on nothing deeper than this. */
struct ir_block *block_for_depth(const struct rewriter *r, int depth);

/* fold.c: a simpler equal of the instruction, or NULL. It may swap the arguments. */
struct ir *fold(struct rewriter *r, struct ir *model);

/* target.c; `old` is a value of the function that is being copied. */
void add_to_target(struct rewriter *r, const struct ir *old, double coefficient);
void finish_products(struct rewriter *r);
