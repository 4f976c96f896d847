/* From stanc's intermediate form to the syntax tree. Operators, checks and constraints become calls
 * of the library. Any node that is not known is declined. */
#include "base/size.h"
#include "stan/read/ast.h"
#include "stan/read/sexp.h"

#include <stdlib.h>

/* These use the compilation `c` of the function that they stand in. */
#define AT(list, index) sexp_at(c, list, index)
#define ATOM(list, index) sexp_atom(c, AT(list, index))
#define FIELD(list, name) sexp_field(c, list, name)
#define IS(variant, name) equal(sexp_tag(c, variant), name)

static const char *const library_names[][2] = {
    {"Plus__", "add"},
    {"Minus__", "subtract"},
    {"Times__", "multiply"},
    {"Divide__", "divide"},
    {"IntDivide__", "divide"},
    {"Modulo__", "modulus"},
    {"LDivide__", "mdivide_left"},
    {"EltTimes__", "elt_multiply"},
    {"EltDivide__", "elt_divide"},
    {"Pow__", "pow"},
    {"EltPow__", "pow"},
    {"PPlus__", "plus"},
    {"PMinus__", "minus"},
    {"PNot__", "logical_negation"},
    {"Transpose__", "transpose"},
    {"Equals__", "logical_eq"},
    {"NEquals__", "logical_neq"},
    {"Less__", "logical_lt"},
    {"Leq__", "logical_lte"},
    {"Greater__", "logical_gt"},
    {"Geq__", "logical_gte"},
    {"FnLength", "length"},
    {"FnMakeArray", "make_array"},
    {"FnMakeRowVec", "make_row_vector"},
    {"FnMakeTuple", "tuples"},
    {"FnNegInf", "negative_infinity"},
    {"FnPrint", "print"},
    {"FnReject", "reject"},
    {"FnFatalError", "fatal_error"},
    {"FnValidateSize", "check_size"},
    {"FnValidateSizePositive", "check_positive_size"},
    {"FnValidateSizeSimplex", "check_positive_size"},
    {"FnValidateSizeUnitVector", "check_unit_vector_size"},
    {"Lower", "lower"},
    {"Upper", "upper"},
    {"LowerUpper", "lower_upper"},
    {"Offset", "offset"},
    {"Multiplier", "multiplier"},
    {"OffsetMultiplier", "offset_multiplier"},
    {"Ordered", "ordered"},
    {"PositiveOrdered", "positive_ordered"},
    {"Simplex", "simplex"},
    {"UnitVector", "unit_vector"},
    {"SumToZero", "sum_to_zero"},
    {"CholeskyCorr", "cholesky_factor_corr"},
    {"CholeskyCov", "cholesky_factor_cov"},
    {"Correlation", "corr_matrix"},
    {"Covariance", "cov_matrix"},
    {"StochasticRow", "stochastic_row"},
    {"StochasticColumn", "stochastic_column"},
};

static const char *library_name(const char *name)
{
    for (size_t i = 0; i < MC_COUNT(library_names); i++)
        if (equal(name, library_names[i][0]))
            return library_names[i][1];
    return name;
}

static struct ast *expression(struct compilation *c, const struct sexp *node);
static struct ast *statement(struct compilation *c, const struct sexp *node);

static struct ast *with(struct compilation *c, struct ast *parent, struct ast *item)
{
    APPEND(c, parent->items, parent->count, item);
    return parent;
}

/* Adds the expressions of a list, from `first` on. */
static struct ast *with_all(struct compilation *c, struct ast *parent, const struct sexp *list,
                            size_t first)
{
    for (size_t i = first; i < list->count; i++)
        with(c, parent, expression(c, AT(list, i)));
    return parent;
}

/* Sized types begin with S, and the others with U. */
static struct ast_type type_of(struct compilation *c, const struct sexp *node)
{
    static const char *const forms[] = {"Real", "Vector", "RowVector", "Matrix"};
    const char *tag = sexp_tag(c, node), *name = tag + (*tag != '\0');
    if (equal(name, "Array")) {
        struct ast_type type = type_of(c, AT(node, 1));
        type.arrays++;
        if (ast_rank(type) > MOST_AXES)
            decline(c, "a variable with more than %d axes", MOST_AXES);
        return type;
    }
    if (equal(name, "Int"))
        return (struct ast_type){.integer = true};
    for (enum ast_form form = 0; form < MC_COUNT(forms); form++)
        if (equal(name, forms[form]))
            return (struct ast_type){.form = form};
    decline(c, "%s",
            equal(name, "Tuple")      ? "tuples"
            : strstr(name, "Complex") ? "complex numbers"
                                      : tag);
}

static struct ast *declaration(struct compilation *c, const char *name, const struct sexp *sized)
{
    struct ast *result = AST_LEAF(c, AST_DECLARE, name);
    result->type = type_of(c, sized);
    for (; IS(sized, "SArray"); sized = AT(sized, 1))
        with(c, result, expression(c, AT(sized, 2)));
    if ((int)with_all(c, result, sized, 2)->count != ast_rank(result->type))
        decline(c, "the sizes of %s", name);
    return result;
}

static struct ast *indexed(struct compilation *c, struct ast *container, const struct sexp *indices)
{
    struct ast *result = AST(c, AST_INDEX, NULL, container);
    for (size_t i = 0; i < indices->count; i++) {
        const struct sexp *index = AT(indices, i);
        struct ast *first = index->count > 1 ? expression(c, AT(index, 1)) : NULL;
        struct ast *last = index->count > 2 ? expression(c, AT(index, 2)) : NULL;
        if (first && (IS(index, "Single") || IS(index, "MultiIndex")))
            with(c, result, first);
        else if (IS(index, "All") || IS(index, "Upfrom") || IS(index, "Between"))
            with(c, result, AST(c, AST_RANGE, NULL, first, last));
        else
            decline(c, "the index %s", sexp_tag(c, index));
    }
    return indices->count ? result : container;
}

static struct ast *call(struct compilation *c, const struct sexp *pattern)
{
    const struct sexp *callee = AT(pattern, 1), *name = AT(callee, 1);
    struct ast *result = AST_LEAF(c, AST_CALL, library_name(sexp_tag(c, name)));
    if (IS(callee, "UserDefined")) {
        *result = (struct ast){.kind = AST_USER_CALL, .name = sexp_atom(c, name)};
    } else if (IS(name, "FnCheck")) {
        const char *stem = library_name(sexp_tag(c, FIELD(name, "trans")));
        result = AST(c, AST_CALL, mc_sprintf(c->arena, "check_%s", stem),
                     AST_LEAF(c, AST_STRING, sexp_atom(c, FIELD(name, "var_name"))),
                     expression(c, FIELD(name, "var")));
    }
    if (!c->normalised && callee->count > 2 && AT(callee, 2)->count == 2)
        result->unnormalised = IS(AT(AT(callee, 2), 1), "true");
    return with_all(c, result, AT(pattern, 2), 0);
}

static struct ast *literal(struct compilation *c, const struct sexp *pattern)
{
    const char *kind = ATOM(pattern, 1), *text = ATOM(pattern, 2);
    if (equal(kind, "Str"))
        return AST_LEAF(c, AST_STRING, text);
    char *end;
    double number = strtod(text, &end);
    if (*end || (!equal(kind, "Int") && !equal(kind, "Real")))
        decline(c, "the literal %s", text);
    return ast_number(c, equal(kind, "Int") ? AST_INTEGER : AST_REAL, number);
}

static struct ast *logical(struct compilation *c, const struct sexp *pattern)
{
    struct ast *left = expression(c, AT(pattern, 1)), *zero = ast_number(c, AST_INTEGER, 0);
    struct ast *right = AST(c, AST_CALL, "logical_neq", expression(c, AT(pattern, 2)), zero);
    if (IS(pattern, "EAnd"))
        return AST(c, AST_CONDITIONAL, NULL, left, right, zero);
    return AST(c, AST_CONDITIONAL, NULL, left, ast_number(c, AST_INTEGER, 1), right);
}

static struct ast *bare_expression(struct compilation *c, const struct sexp *node)
{
    const struct sexp *p = FIELD(node, "pattern"), *type = FIELD(FIELD(node, "meta"), "type_");
    if (IS(p, "Var"))
        return AST_LEAF(c, IS(type, "UFun") ? AST_STRING : AST_NAME, ATOM(p, 1));
    if (IS(p, "Lit"))
        return literal(c, p);
    if (IS(p, "Indexed"))
        return indexed(c, expression(c, AT(p, 1)), AT(p, 2));
    if (IS(p, "TernaryIf") && p->count == 4)
        return with_all(c, AST_LEAF(c, AST_CONDITIONAL, NULL), p, 1);
    if (IS(p, "EAnd") || IS(p, "EOr"))
        return logical(c, p);
    struct ast_type stated = type_of(c, type);
    if (!IS(p, "FunApp") && !IS(p, "Promotion"))
        decline(c, "%s", IS(p, "TupleProjection") ? "tuples" : sexp_tag(c, p));
    struct ast *result =
        IS(p, "FunApp") ? call(c, p) : AST(c, AST_CALL, "plus", expression(c, AT(p, 1)));
    result->type = stated;
    result->typed = true;
    return result;
}

static struct ast *expression(struct compilation *c, const struct sexp *node)
{
    struct ast *result = bare_expression(c, node);
    result->data = IS(FIELD(FIELD(node, "meta"), "adlevel"), "DataOnly");
    return result;
}

static struct ast *assignment(struct compilation *c, const struct sexp *pattern)
{
    const struct sexp *place = AT(pattern, 1), *variable = AT(place, 0);
    if (!IS(variable, "LVariable"))
        decline(c, "tuples");
    return AST(c, AST_ASSIGN, ATOM(variable, 1),
               indexed(c, AST_LEAF(c, AST_NAME, ATOM(variable, 1)), AT(place, 1)),
               expression(c, AT(pattern, 3)));
}

static struct ast *block(struct compilation *c, const struct sexp *list)
{
    struct ast *result = AST_LEAF(c, AST_BLOCK, NULL);
    for (size_t i = 0; i < list->count; i++) {
        const struct sexp *p = FIELD(AT(list, i), "pattern");
        /* The variable of `for (x in container)` has no sizes, and is assigned at once. */
        bool unsized = IS(p, "Decl") && IS(FIELD(p, "decl_type"), "Unsized");
        struct ast *next = statement(c, AT(list, unsized ? ++i : i));
        if (unsized && (next->kind != AST_ASSIGN || next->items[0]->kind != AST_NAME ||
                        !equal(next->name, sexp_atom(c, FIELD(p, "decl_id")))))
            decline(c, "a variable without sizes");
        with(c, result, unsized ? AST(c, AST_VAR, next->name, next->items[1]) : next);
    }
    return result;
}

static struct ast *control(struct compilation *c, const struct sexp *p)
{
    if (IS(p, "IfElse"))
        return AST(c, AST_IF, NULL, expression(c, AT(p, 1)), statement(c, AT(p, 2)),
                   AT(p, 3)->count ? statement(c, AT(AT(p, 3), 0)) : NULL);
    if (IS(p, "While"))
        return AST(c, AST_WHILE, NULL, expression(c, AT(p, 1)), statement(c, AT(p, 2)));
    if (IS(p, "For"))
        return AST(c, AST_FOR, NULL,
                   AST(c, AST_RANGE, sexp_atom(c, FIELD(p, "loopvar")),
                       expression(c, FIELD(p, "lower")), expression(c, FIELD(p, "upper"))),
                   statement(c, FIELD(p, "body")));
    if (IS(p, "Return"))
        return AST(c, AST_RETURN, NULL, AT(p, 1)->count ? expression(c, AT(AT(p, 1), 0)) : NULL);
    if (IS(p, "Break") || IS(p, "Continue"))
        return AST_LEAF(c, IS(p, "Break") ? AST_BREAK : AST_CONTINUE, NULL);
    decline(c, "the statement %s", sexp_tag(c, p));
}

static struct ast *statement(struct compilation *c, const struct sexp *node)
{
    const struct sexp *p = FIELD(node, "pattern");
    if (IS(p, "Assignment"))
        return assignment(c, p);
    if (IS(p, "TargetPE") || IS(p, "JacobianPE"))
        return AST(c, AST_TARGET, NULL, expression(c, AT(p, 1)));
    if (IS(p, "NRFunApp"))
        return call(c, p);
    if (IS(p, "Block") || IS(p, "SList") || IS(p, "Profile"))
        return block(c, AT(p, p->count - 1));
    if (IS(p, "Skip"))
        return AST_LEAF(c, AST_BLOCK, NULL);
    if (IS(p, "Decl") && !IS(FIELD(p, "initialize"), "Assign"))
        return declaration(c, sexp_atom(c, FIELD(p, "decl_id")), AT(FIELD(p, "decl_type"), 1));
    return control(c, p);
}

static struct ast_function function(struct compilation *c, const struct sexp *node)
{
    const struct sexp *arguments = FIELD(node, "fdargs");
    struct ast_function f = {.name = sexp_atom(c, FIELD(node, "fdname"))};
    if (FIELD(node, "fdbody")->count == 0)
        decline(c, "%s, which is defined in C++", f.name);
    for (size_t i = 0; i < arguments->count; i++) {
        struct ast_parameter parameter = {.name = ATOM(AT(arguments, i), 1),
                                          .type = type_of(c, AT(AT(arguments, i), 2))};
        APPEND(c, f.parameters, f.count, parameter);
    }
    f.body = statement(c, AT(FIELD(node, "fdbody"), 0));
    return f;
}

static struct ast_output output(struct compilation *c, const struct sexp *node)
{
    const struct sexp *about = AT(node, 2), *home = FIELD(about, "out_block");
    const struct sexp *transform = FIELD(about, "out_trans");
    struct ast_output result = {
        .block = IS(home, "Parameters")              ? BLOCK_PARAMETERS
                 : IS(home, "TransformedParameters") ? BLOCK_TRANSFORMED
                                                     : BLOCK_GENERATED,
        .constrained = declaration(c, ATOM(node, 0), FIELD(about, "out_constrained_st")),
        .unconstrained = declaration(c, ATOM(node, 0), FIELD(about, "out_unconstrained_st"))};
    c->drops_terms |= result.block == BLOCK_PARAMETERS && IS(transform, "UnitVector");
    if (!IS(transform, "Identity"))
        result.transform =
            with_all(c, AST_LEAF(c, AST_CALL, library_name(sexp_tag(c, transform))), transform, 1);
    return result;
}

/* stanc marks the ends of the parameters and the transformed parameters by tests of two flags. */
static void split_generated(struct compilation *c, struct ast_program *program,
                            const struct ast *whole)
{
    struct ast *part = program->transformed = AST_LEAF(c, AST_BLOCK, NULL);
    program->generated = AST_LEAF(c, AST_BLOCK, NULL);
    for (size_t i = 0; i < whole->count; i++) {
        if (!ast_contains(whole->items[i], AST_NAME, "emit_generated_quantities__"))
            with(c, part, whole->items[i]);
        else if (!ast_contains(whole->items[i], AST_NAME, "emit_transformed_parameters__"))
            part = program->generated;
    }
}

/* As in the C++, a program that only generates gets a standard normal parameter for the chains to
 * move in. Its own target is a constant, which only the evidence needs. */
static void add_placeholder(struct compilation *c, struct ast_program *program)
{
    struct ast *variable = AST_LEAF(c, AST_DECLARE, "placeholder__");
    struct ast *prior = AST(c, AST_CALL, "std_normal_lpdf", AST_LEAF(c, AST_NAME, variable->name));
    APPEND(c, program->outputs, program->output_count,
           ((struct ast_output){BLOCK_PARAMETERS, variable, variable, NULL}));
    if (!c->normalised) {
        program->density = AST_LEAF(c, AST_BLOCK, NULL);
        c->drops_terms = true;
    }
    with(c, program->density, AST(c, AST_TARGET, NULL, prior));
}

struct ast_program read_mir(struct compilation *c, const char *text)
{
    struct sexp mir = sexp_parse(c, text);
    const struct sexp *functions = FIELD(&mir, "functions_block");
    const struct sexp *inputs = FIELD(&mir, "input_vars"), *outputs = FIELD(&mir, "output_vars");
    struct ast_program program = {.inputs = AST_LEAF(c, AST_BLOCK, NULL),
                                  .data = block(c, FIELD(&mir, "prepare_data")),
                                  .density = block(c, FIELD(&mir, "log_prob"))};
    split_generated(c, &program, block(c, FIELD(&mir, "generate_quantities")));
    for (size_t i = 0; i < functions->count; i++)
        APPEND(c, program.functions.items, program.functions.count, function(c, AT(functions, i)));
    for (size_t i = 0; i < inputs->count; i++)
        with(c, program.inputs, AST_LEAF(c, AST_NAME, ATOM(AT(inputs, i), 0)));
    if (outputs->count == 0 || !IS(FIELD(AT(AT(outputs, 0), 2), "out_block"), "Parameters"))
        add_placeholder(c, &program);
    for (size_t i = 0; i < outputs->count; i++)
        APPEND(c, program.outputs, program.output_count, output(c, AT(outputs, i)));
    return program;
}
