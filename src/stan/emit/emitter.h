/* What the files of this pass share.
 *
 * A function on lanes is written twice. Its control flow depends on data alone, so one scalar run
 * in the setup checks every index, finds the sizes of its arrays and tape, and records the costly
 * values that do not vary. The part on lanes then has no checks of indices, and reads those
 * records. */
#pragma once

#include "stan/emit/emit.h"

/* Which instructions are written. These are also their marks. */
enum part { PART_SCALAR = 1, PART_SETUP = 2, PART_LANES = 4 };
enum { RECORDED = 8, INLINED = 16, READS_MEMORY = 32 };

struct text {
    size_t count;
    const char **pieces;
};

struct emitter {
    struct compilation *c;
    struct text fields, outlines, code;
    struct ir_function *f;
    enum part part;
    int indent, names;
};

#define FORMAT(e, ...) mc_sprintf((e)->c->arena, __VA_ARGS__)
#define LINE(e, ...) add_line(e, FORMAT(e, __VA_ARGS__))
void add_line(struct emitter *e, const char *line);

/* parts.c */
void mark_parts(struct compilation *c, struct ir_function *f);
/* Marks the values of a part that are written inside the one instruction that uses them. */
void mark_inlined(struct ir_function *f, enum part part);
/* Whether a part computes this value from its arguments. */
bool part_computes(enum part part, const struct ir *i);

/* expressions.c */
const char *c_string(struct emitter *e, const char *text);
const char *c_type(enum ir_type type, bool varying);
/* Its name in its own declaration. */
const char *c_name(struct emitter *e, const struct ir_variable *v);
bool is_field(const struct emitter *e, const struct ir_variable *v);
const char *c_variable(struct emitter *e, const struct ir_variable *v);
const char *c_element(struct emitter *e, const struct ir *access);
/* What computes a value, and what stands for it afterwards: on lanes, if `varying`. */
const char *c_definition(struct emitter *e, const struct ir *i);
const char *c_value(struct emitter *e, const struct ir *i, bool varying);
/* `sum` plus a value, as a multiply-add if it can be, else NULL. */
const char *c_fused(struct emitter *e, const char *sum, const struct ir *term, bool negated);

/* statements.c */
void emit_block(struct emitter *e, const struct ir_block *block);
