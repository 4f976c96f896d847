#include "models/constraint.h"

#include "base/text.h"
#include "models/backend.h"

#include <math.h>

static const double spread = MC_START_SPREAD;
/* Room for a simplex or a correlation factor that was typed with a few decimals. */
static const double sum_tolerance = 1e-3;

static int read_bounds(struct mc_arena *arena, const struct mc_options *options,
                       struct mc_constraint *c, struct mc_error *err)
{
    double *lower = MC_NEW(arena, double, c->size), *upper = MC_NEW(arena, double, c->size);
    for (size_t i = 0; i < c->size; i++) {
        lower[i] = options->lowers ? options->lowers[i] : options->lower;
        upper[i] = options->uppers ? options->uppers[i] : options->upper;
        if (!(lower[i] < upper[i]))
            return mc_fail(err, MC_BAD_INPUT,
                           "the lower bound of %s, %g, must be below its upper bound, %g",
                           mc_element_name(arena, c->variable, i), lower[i], upper[i]);
        if (isfinite(lower[i]) || isfinite(upper[i]))
            c->kind = MC_BOUNDED;
        c->has_walls |= mc_bounds_are_remote(lower[i], upper[i]);
    }
    c->lower = lower;
    c->upper = upper;
    return MC_OK;
}

static bool gives_start(const struct mc_options *options)
{
    return options->start[0] != 0 || options->start[1] != 0 || options->start_lows ||
           options->start_highs;
}

int mc_constraint_make(struct mc_arena *arena, const struct mc_variable *variable,
                       const struct mc_options *options, struct mc_constraint *constraint,
                       struct mc_error *err)
{
    struct mc_constraint c = {.variable = variable,
                              .size = variable->size,
                              .row = variable->axes ? variable->shape[variable->axes - 1] : 1,
                              .dim = variable->size,
                              .draw = options->draw};
    MC_TRY(read_bounds(arena, options, &c, err));
    if ((options->ordered || options->simplex) && variable->axes == 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is one number, so it cannot be ordered or a simplex; "
                       "declare it with mc_parameter_vector",
                       variable->name);
    if (options->ordered && (options->lowers || options->uppers))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is ordered, so its elements share their bounds; use .lower and .upper",
                       variable->name);
    if (options->simplex && (c.kind != MC_FREE || options->ordered || gives_start(options)))
        return mc_fail(err, MC_BAD_INPUT, "%s is a simplex, which takes no bounds, order or start",
                       variable->name);
    if (options->cholesky_correlation) {
        if (variable->axes != 2 || variable->shape[0] != c.row || c.kind != MC_FREE ||
            options->ordered || options->simplex || gives_start(options))
            return mc_fail(err, MC_BAD_INPUT,
                           "%s is a Cholesky factor, so it must be a square matrix with no bounds, "
                           "order or start",
                           variable->name);
        c.kind = MC_CORRELATION;
        c.dim = c.row * (c.row - 1) / 2;
    }
    if (options->periodic)
        c.kind = MC_PERIODIC;
    if (options->ordered)
        c.kind = MC_ORDERED;
    if (options->simplex) {
        c.kind = MC_SIMPLEX;
        c.dim -= c.size / c.row;
    }
    *constraint = c;
    return MC_OK;
}

static double bounded_value(double x, double lower, double upper)
{
    if (isfinite(lower))
        return log(x - lower) - (isfinite(upper) ? log(upper - x) : 0);
    return log(upper - x);
}

static double free_value(double x, double lower, double upper)
{
    return mc_bounds_are_remote(lower, upper) ? x : bounded_value(x, lower, upper);
}

static size_t free_integers(const struct mc_constraint *c, const double *x, double *position)
{
    for (size_t i = 0; i < c->size; i++) {
        if (!(c->lower[i] <= x[i] && x[i] <= c->upper[i] && x[i] == floor(x[i])))
            return i;
        position[i] = x[i];
    }
    return c->size;
}

static size_t free_simplex(const double *x, size_t length, double *position)
{
    double rest = 0;
    for (size_t i = length; i-- > 0; rest += x[i]) {
        if (!(x[i] > 0))
            return i;
        if (i + 1 < length)
            position[i] = log(x[i] / rest * (double)(length - 1 - i));
    }
    return fabs(rest - 1) <= sum_tolerance ? length : length - 1;
}

static size_t free_correlation(const double *x, size_t n, double *position)
{
    for (size_t i = 0; i < n; position += i++) {
        size_t diagonal = i * n + i;
        for (size_t at = diagonal + 1; at < (i + 1) * n; at++)
            if (x[at] != 0)
                return at;
        double rest = x[diagonal];
        for (size_t j = i; j-- > 0; rest = hypot(rest, x[i * n + j]))
            position[j] = 2 * asinh(x[i * n + j] / rest);
        if (!(x[diagonal] > 0 && fabs(rest - 1) <= sum_tolerance))
            return diagonal;
    }
    return n * n;
}

static size_t free_angles(const struct mc_constraint *c, const double *x, double *position)
{
    for (size_t i = 0; i < c->size; i++) {
        if (!(c->lower[i] <= x[i] && x[i] <= c->upper[i]))
            return i;
        position[i] = x[i];
    }
    return c->size;
}

size_t mc_unconstrain(const struct mc_constraint *c, const double *values, double *position)
{
    if (c->variable->integer)
        return free_integers(c, values, position);
    if (c->kind == MC_CORRELATION)
        return free_correlation(values, c->row, position);
    if (c->kind == MC_SIMPLEX) {
        for (size_t first = 0; first < c->size; first += c->row, position += c->row - 1) {
            size_t wrong = free_simplex(values + first, c->row, position);
            if (wrong < c->row)
                return first + wrong;
        }
        return c->size;
    }
    if (c->kind == MC_PERIODIC)
        return free_angles(c, values, position);
    for (size_t i = 0; i < c->size; i++) {
        bool follows = c->kind == MC_ORDERED && i % c->row;
        double lower = follows ? values[i - 1] : c->lower[i];
        if (!(lower < values[i] && values[i] < c->upper[i]))
            return i;
        position[i] = (follows ? bounded_value : free_value)(values[i], lower, c->upper[i]);
    }
    return c->size;
}

/* A range that reaches a bound is cut short there, as the bound lies at infinity. */
static void free_range(double from, double to, double lower, double upper, double *low,
                       double *high)
{
    double a = free_value(from, lower, upper), b = free_value(to, lower, upper);
    *low = fmin(a, b);
    *high = fmax(a, b);
    if (isinf(*low))
        *low = (isinf(*high) ? spread : *high) - 2 * spread;
    if (isinf(*high))
        *high = fmax(*low + 2 * spread, spread);
}

/* The cells of the whole numbers in the range. */
static int integer_starts(const struct mc_constraint *c, const struct mc_options *options,
                          double *low, double *high, struct mc_error *err)
{
    for (size_t i = 0; i < c->dim; i++) {
        double from = c->lower[i], to = c->upper[i];
        if (gives_start(options)) {
            from = options->start_lows ? options->start_lows[i] : options->start[0];
            to = options->start_highs ? options->start_highs[i] : options->start[1];
        }
        if (!(c->lower[i] <= from && ceil(from) <= to && to <= c->upper[i])) {
            MC_SCOPED_ARENA(arena);
            return mc_fail(err, MC_BAD_INPUT,
                           "the start range of %s, %g to %g, must hold a whole number and lie "
                           "within its bounds",
                           mc_element_name(&arena, c->variable, i), from, to);
        }
        low[i] = ceil(from) - 0.5;
        high[i] = floor(to) + 0.5;
    }
    return MC_OK;
}

int mc_constraint_starts(const struct mc_constraint *c, const struct mc_options *options,
                         double *low, double *high, struct mc_error *err)
{
    if (c->variable->integer)
        return integer_starts(c, options, low, high, err);
    for (size_t i = 0; i < c->dim; i++) {
        low[i] = c->kind == MC_PERIODIC ? c->lower[i] : -spread;
        high[i] = c->kind == MC_PERIODIC ? c->upper[i] : spread;
        if (!gives_start(options))
            continue;
        double from = options->start_lows ? options->start_lows[i] : options->start[0];
        double to = options->start_highs ? options->start_highs[i] : options->start[1];
        if (!(c->lower[i] <= from && from < to && to <= c->upper[i] && isfinite(to - from))) {
            MC_SCOPED_ARENA(arena);
            return mc_fail(err, MC_BAD_INPUT,
                           "the start range of %s, %g to %g, must be finite, ascending and "
                           "within its bounds",
                           mc_element_name(&arena, c->variable, i), from, to);
        }
        if (c->kind == MC_PERIODIC) {
            low[i] = from;
            high[i] = to;
            continue;
        }
        /* Later elements of an ordered vector start a share of the range above the last. */
        double gap = (to - from) / (double)c->row;
        if (c->kind != MC_ORDERED || i % c->row == 0)
            free_range(from, to, c->lower[i], c->upper[i], &low[i], &high[i]);
        else if (isinf(c->upper[i]))
            free_range(0, gap, 0, INFINITY, &low[i], &high[i]);
    }
    return MC_OK;
}

size_t mc_existing_values(const struct mc_constraint *c, const double *point)
{
    if (!c->count)
        return c->size;
    size_t rows = c->variable->shape[0];
    return c->size / rows * (size_t)fmin(fmax(point[c->count->column], 0), (double)rows);
}

static const char *rule_for(struct mc_arena *arena, const struct mc_constraint *c, size_t element)
{
    if (c->variable->integer)
        return mc_sprintf(arena, "a whole number from %.0f to %.0f", c->lower[element],
                          c->upper[element]);
    if (c->kind == MC_SIMPLEX)
        return "positive, in a simplex that sums to 1";
    if (c->kind == MC_CORRELATION)
        return element % c->row > element / c->row ? "0, above the diagonal"
                                                   : "positive, in a row whose squares sum to 1";
    const char *rule = c->kind == MC_ORDERED ? "in ascending order" : "finite";
    if (isfinite(c->lower[element]))
        rule = mc_sprintf(arena, "%s, above %s", rule, mc_text_of_number(c->lower[element]).text);
    if (isfinite(c->upper[element]))
        rule = mc_sprintf(arena, "%s, below %s", rule, mc_text_of_number(c->upper[element]).text);
    return rule;
}

int mc_model_unconstrain(const struct mc_model *model, const double *point, double *position,
                         struct mc_error *err)
{
    if (!model->constraints)
        return model->unconstrain(model, point, position, err);
    for (size_t k = 0; k < model->constraint_count; k++) {
        const struct mc_constraint *c = &model->constraints[k];
        struct mc_constraint existing = *c;
        existing.size = mc_existing_values(c, point);
        for (size_t i = c->coordinate + existing.size; i < c->coordinate + c->dim; i++)
            position[i] = mc_start_centre(model, i);
        size_t wrong = mc_unconstrain(&existing, point + c->column, position + c->coordinate);
        if (wrong < existing.size) {
            MC_SCOPED_ARENA(arena);
            return mc_fail(err, MC_BAD_INPUT, "%s is %s, but must be %s",
                           mc_element_name(&arena, c->variable, wrong),
                           mc_text_of_number(point[c->column + wrong]).text,
                           rule_for(&arena, c, wrong));
        }
    }
    return MC_OK;
}
