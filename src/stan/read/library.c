/* Parses the definitions in library/. Their notation is Stan's, with these differences:
 *
 * - Before a parameter's name stands its type: real (the default, to which integers are promoted),
 *   int, scalar (either), vector, row_vector, matrix, list (one axis), table (two) or any. Another
 *   word D calls check_D. The first definition that fits is used.
 * - Given containers for scalars, a function applies to each element. Names that end in _lpdf,
 *   _lpmf, _lcdf or _lccdf sum, _cdf multiplies, and _rng makes an array.
 * - `let x = e;` names a value, and `var x = e;` makes a variable of its type and sizes. A
 *   container is computed wherever an element is used, unless it is a var or passes through store.
 * - vector(i in 1:n, e) builds a container, as do row_vector, matrix and array. Any other
 *   f(i in 1:n, e) takes the array.
 * - `c ? a : b` branches; select(c, a, b), && and || compute both sides. There is no ^, and commas
 *   stand for |.
 * - A quoted name is a function of the lane headers. partials(...) after a body gives the
 *   derivatives by each parameter, in terms of them, its lets and `result`.
 * - require(c, message...) rejects the point unless c, insist ends the run, and supported declines
 *   the program. unsupported("what") is a value that declines it if it is needed.
 * - draw("mc_draw_gamma", shape) is a random variate from variates.h.
 * - X_log_tail(int upper, ...) defines X_lcdf, X_lccdf and X_cdf at once. */
#include "base/size.h"
#include "base/text.h"
#include "stan/read/ast.h"

#include <ctype.h>
#include <stdlib.h>

/* Meson makes this from the files. */
extern const char mc_stan_library[];

struct parser {
    struct compilation *c;
    const char *at;
};

static const char word_letters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

static char peek(struct parser *p)
{
    while (p->at += strspn(p->at, " \n"), strncmp(p->at, "//", 2) == 0)
        p->at += strcspn(p->at, "\n");
    return *p->at;
}

static bool accept(struct parser *p, const char *token)
{
    size_t length = strlen(token);
    if (peek(p) != *token || strncmp(p->at, token, length) != 0)
        return false;
    /* It must not be the start of a longer word, or of an operator such as += or <=. */
    if (isalpha((unsigned char)*token)
            ? strspn(p->at, word_letters) != length
            : strchr("+-*/<>=!", token[length - 1]) && p->at[length] == '=')
        return false;
    p->at += length;
    return true;
}

static _Noreturn void unexpected(struct parser *p)
{
    decline(p->c, "a fault in mcsweep's library of Stan functions, at: %.60s", p->at);
}

static void expect(struct parser *p, const char *token)
{
    if (!accept(p, token))
        unexpected(p);
}

static const char *take(struct parser *p, size_t length)
{
    p->at += length;
    return memcpy(mc_alloc(p->c->arena, length + 1, 1), p->at - length, length);
}

static const char *word(struct parser *p)
{
    if (!isalpha((unsigned char)peek(p)))
        unexpected(p);
    return take(p, strspn(p->at, word_letters));
}

static bool form_named(const char *name, enum ast_form *form)
{
    static const char *const names[] = {"array", "vector", "row_vector", "matrix"};
    for (*form = 0; *form < MC_COUNT(names); ++*form)
        if (equal(name, names[*form]))
            return true;
    *form = FORM_SCALAR;
    return false;
}

static struct ast *expression(struct parser *p);

/* An expression, a range, or `name in range`. */
static struct ast *item(struct parser *p)
{
    struct ast *first = peek(p) == ':' ? NULL : expression(p);
    if (first && accept(p, "in")) {
        struct ast *range = item(p);
        range->name = first->name;
        return range;
    }
    if (!accept(p, ":"))
        return first;
    return AST(p->c, AST_RANGE, NULL, first, strchr(",]", peek(p)) ? NULL : expression(p));
}

static struct ast *items(struct parser *p, struct ast *parent, const char *closing)
{
    for (bool first = true; !accept(p, closing); first = false) {
        if (!first)
            expect(p, ",");
        struct ast *next = item(p);
        APPEND(p->c, parent->items, parent->count, next);
    }
    return parent;
}

/* f(i in 1:n, x) stands for f(array(i in 1:n, x)). */
static struct ast *call(struct parser *p, const char *name)
{
    struct ast *result = items(p, AST_LEAF(p->c, AST_CALL, name), ")");
    if (result->count == 0 || result->items[0]->kind != AST_RANGE)
        return result;
    result->kind = AST_COMPREHENSION;
    bool constructor = form_named(name, &result->type.form);
    result->type.arrays = (int)result->count - 1 - ast_rank(result->type);
    return constructor ? result : AST(p->c, AST_CALL, name, result);
}

static struct ast *primary(struct parser *p)
{
    if (accept(p, "(")) {
        struct ast *inner = expression(p);
        expect(p, ")");
        return inner;
    }
    if (accept(p, "\"")) {
        struct ast *text = AST_LEAF(p->c, AST_STRING, take(p, strcspn(p->at, "\"")));
        expect(p, "\"");
        return accept(p, "(") ? items(p, AST_LEAF(p->c, AST_C_CALL, text->name), ")") : text;
    }
    if (isdigit((unsigned char)peek(p))) {
        const char *digits_end = p->at + strspn(p->at, "0123456789");
        double number = strtod(p->at, (char **)&p->at);
        return ast_number(p->c, p->at == digits_end ? AST_INTEGER : AST_REAL, number);
    }
    const char *name = word(p);
    return accept(p, "(") ? call(p, name) : AST_LEAF(p->c, AST_NAME, name);
}

static struct ast *unary(struct parser *p)
{
    if (accept(p, "-"))
        return AST(p->c, AST_CALL, "minus", unary(p));
    if (accept(p, "!"))
        return AST(p->c, AST_CALL, "logical_negation", unary(p));
    for (struct ast *result = primary(p);;) {
        if (accept(p, "["))
            result = items(p, AST(p->c, AST_INDEX, NULL, result), "]");
        else if (accept(p, "'"))
            result = AST(p->c, AST_CALL, "transpose", result);
        else
            return result;
    }
}

static struct ast *binary(struct parser *p, int least)
{
    static const struct {
        const char *token, *name;
        int precedence;
    } operators[] = {
        {"||", "logical_or", 1},  {"&&", "logical_and", 2},  {"==", "logical_eq", 3},
        {"!=", "logical_neq", 3}, {"<=", "logical_lte", 4},  {">=", "logical_gte", 4},
        {"<", "logical_lt", 4},   {">", "logical_gt", 4},    {"+", "add", 5},
        {"-", "subtract", 5},     {"*", "multiply", 6},      {"/", "divide", 6},
        {"%", "modulus", 6},      {".*", "elt_multiply", 6}, {"./", "elt_divide", 6},
    };
    struct ast *result = unary(p);
    for (size_t i = 0; i < MC_COUNT(operators);) {
        int precedence = operators[i].precedence;
        if (precedence >= least && accept(p, operators[i].token)) {
            result = AST(p->c, AST_CALL, operators[i].name, result, binary(p, precedence + 1));
            i = 0;
        } else {
            i++;
        }
    }
    return result;
}

static struct ast *expression(struct parser *p)
{
    struct ast *condition = binary(p, 1);
    if (!accept(p, "?"))
        return condition;
    struct ast *if_true = expression(p);
    expect(p, ":");
    return AST(p->c, AST_CONDITIONAL, NULL, condition, if_true, expression(p));
}

static struct ast *simple_statement(struct parser *p)
{
    static const char *const updates[][2] = {
        {"+=", "add"}, {"-=", "subtract"}, {"*=", "multiply"}, {"/=", "divide"}};
    bool constant = accept(p, "let");
    if (constant || accept(p, "var")) {
        const char *name = word(p);
        expect(p, "=");
        return AST(p->c, constant ? AST_LET : AST_VAR, name, expression(p));
    }
    if (accept(p, "return"))
        return AST(p->c, AST_RETURN, NULL, expression(p));
    if (accept(p, "break"))
        return AST_LEAF(p->c, AST_BREAK, NULL);
    if (accept(p, "target")) {
        expect(p, "+=");
        return AST(p->c, AST_TARGET, NULL, expression(p));
    }
    struct ast *place = expression(p);
    const char *name = place->kind == AST_INDEX ? place->items[0]->name : place->name;
    if (accept(p, "="))
        return AST(p->c, AST_ASSIGN, name, place, expression(p));
    for (size_t i = 0; i < MC_COUNT(updates); i++)
        if (accept(p, updates[i][0]))
            return AST(p->c, AST_ASSIGN, name, place,
                       AST(p->c, AST_CALL, updates[i][1], place, expression(p)));
    return place;
}

static struct ast *statement(struct parser *p)
{
    static const char *const keywords[] = {"if", "for", "while"};
    static const enum ast_kind kinds[] = {AST_IF, AST_FOR, AST_WHILE};
    for (size_t i = 0; i < MC_COUNT(keywords); i++) {
        if (!accept(p, keywords[i]))
            continue;
        expect(p, "(");
        struct ast *head = item(p);
        expect(p, ")");
        struct ast *body = statement(p);
        bool more = kinds[i] == AST_IF && accept(p, "else");
        return AST(p->c, kinds[i], NULL, head, body, more ? statement(p) : NULL);
    }
    if (!accept(p, "{")) {
        struct ast *result = simple_statement(p);
        expect(p, ";");
        return result;
    }
    struct ast *block = AST_LEAF(p->c, AST_BLOCK, NULL);
    while (!accept(p, "}")) {
        struct ast *next = statement(p);
        APPEND(p->c, block->items, block->count, next);
    }
    return block;
}

static bool set_pattern(struct ast_parameter *parameter, const char *name)
{
    static const char *const patterns[] = {"real", "scalar", "list", "table", "any"};
    for (enum ast_pattern pattern = 0; pattern < MC_COUNT(patterns); pattern++)
        if (equal(name, patterns[pattern])) {
            parameter->pattern = pattern;
            return true;
        }
    parameter->type.integer = equal(name, "int");
    return parameter->type.integer || form_named(name, &parameter->type.form);
}

/* Each word before the name is a pattern, or a domain D, which adds check_D to the body. */
static void parameter(struct parser *p, struct ast_function *f)
{
    struct ast *checks = AST_LEAF(p->c, AST_BLOCK, NULL);
    struct ast_parameter result = {.name = word(p), .checks = checks};
    for (; !strchr(",)", peek(p)); result.name = word(p))
        if (!set_pattern(&result, result.name))
            APPEND(p->c, checks->items, checks->count,
                   AST_LEAF(p->c, AST_CALL, mc_sprintf(p->c->arena, "check_%s", result.name)));
    for (size_t i = 0; i < checks->count; i++)
        checks->items[i] =
            AST(p->c, AST_CALL, checks->items[i]->name, AST_LEAF(p->c, AST_STRING, result.name),
                AST_LEAF(p->c, AST_NAME, result.name));
    APPEND(p->c, f->body->items, f->body->count, checks);
    APPEND(p->c, f->parameters, f->count, result);
}

static struct ast_function definition(struct parser *p)
{
    struct ast_function f = {.name = word(p), .body = AST_LEAF(p->c, AST_BLOCK, NULL)};
    for (expect(p, "("); !accept(p, ")"); accept(p, ","))
        parameter(p, &f);
    struct ast *body = accept(p, "=")
                           ? AST(p->c, AST_BLOCK, NULL, AST(p->c, AST_RETURN, NULL, expression(p)))
                           : statement(p);
    for (size_t i = 0; i < body->count; i++)
        APPEND(p->c, f.body->items, f.body->count, body->items[i]);
    if (accept(p, "partials") && accept(p, "("))
        f.partials = items(p, AST_LEAF(p->c, AST_BLOCK, NULL), ")");
    if (f.partials && f.partials->count != f.count)
        unexpected(p);
    accept(p, ";");
    return f;
}

/* X_log_tail(upper, ...) stands for the three distribution functions of X. */
static void add_distribution_functions(struct compilation *c, struct ast_function tail,
                                       struct ast_functions *library)
{
    static const char *const endings[] = {"lcdf", "lccdf", "cdf"};
    int stem = (int)(strlen(tail.name) - strlen("log_tail"));
    for (size_t kind = 0; kind < MC_COUNT(endings); kind++) {
        struct ast *value = AST(c, AST_CALL, tail.name, ast_number(c, AST_INTEGER, kind == 1));
        for (size_t i = 1; i < tail.count; i++)
            APPEND(c, value->items, value->count, AST_LEAF(c, AST_NAME, tail.parameters[i].name));
        value = kind == 2 ? AST(c, AST_CALL, "exp", value) : value;
        struct ast_function f = {.name =
                                     mc_sprintf(c->arena, "%.*s%s", stem, tail.name, endings[kind]),
                                 .count = tail.count - 1,
                                 .parameters = tail.parameters + 1,
                                 .body = AST(c, AST_BLOCK, NULL, AST(c, AST_RETURN, NULL, value))};
        APPEND(c, library->items, library->count, f);
    }
}

struct ast_functions read_library(struct compilation *c)
{
    struct parser p = {c, mc_stan_library};
    struct ast_functions library = {0};
    while (peek(&p)) {
        struct ast_function f = definition(&p);
        APPEND(c, library.items, library.count, f);
        if (mc_ends_with(f.name, "_log_tail"))
            add_distribution_functions(c, f, &library);
    }
    return library;
}
