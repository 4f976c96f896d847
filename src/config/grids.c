/* Ascending lists of distinct numbers: step sizes, temperatures and probabilities. */
#include "config/keys.h"
#include "config/values.h"

#include "base/hash.h"
#include "base/text.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { LEAST_DIGITS = 3, SHORT_DIGITS = 6 };
/* Rounding moves a point by at most this share of the gap to the next. */
#define ROUNDING_SHARE 0.05

struct grid {
    struct mc_arena *arena;
    size_t limit;
    bool linear; /* unless a range says otherwise */
    double *values;
    size_t count;
};

static double round_to_digits(double value, int digits)
{
    char text[32];
    snprintf(text, sizeof text, "%.*e", digits - 1, value);
    return strtod(text, NULL);
}

/* So that people can type the value to select it. */
static double shorten(double value, double gap)
{
    double rounded = round_to_digits(value, SHORT_DIGITS);
    if (fabs(rounded - value) <= fmin(1e-12 * value, ROUNDING_SHARE * gap))
        return rounded;
    for (int digits = LEAST_DIGITS; digits < DBL_DECIMAL_DIG; digits++) {
        rounded = round_to_digits(value, digits);
        if (fabs(rounded - value) <= ROUNDING_SHARE * gap)
            return rounded;
    }
    return value;
}

static int make_room(const struct grid *grid, uint64_t more, struct mc_error *err)
{
    if (more > grid->limit - grid->count)
        return mc_fail(err, MC_BAD_INPUT, "more than the limit of %zu values", grid->limit);
    return MC_OK;
}

static void add(struct grid *grid, double value)
{
    grid->values = mc_grow(grid->arena, grid->values, grid->count, sizeof value);
    grid->values[grid->count++] = value;
}

static int parse_point(const char *text, double *value, struct mc_error *err)
{
    if (!mc_parse_finite(text, value) || *value <= 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "'%.60s' is not a positive, finite number; write a list like 0.2,0.6,0.9 or "
                       "a range like 0.1:0.9:5",
                       text);
    return MC_OK;
}

static int add_range(struct grid *grid, const char *text, struct mc_node parts,
                     struct mc_error *err)
{
    const char *spacing = parts.count == 4 ? parts.children[3].text
                          : grid->linear   ? "linear"
                                           : "log";
    bool linear = strcmp(spacing, "linear") == 0;
    uint64_t count;
    if (parts.count < 3 || parts.count > 4 || !mc_parse_count(parts.children[2].text, &count) ||
        (!linear && strcmp(spacing, "log") != 0))
        return mc_fail(err, MC_BAD_INPUT,
                       "'%.60s' is not LO:HI:N or LO:HI:N:linear, with N the number of values",
                       text);
    double low, high;
    MC_TRY(parse_point(parts.children[0].text, &low, err));
    MC_TRY(parse_point(parts.children[1].text, &high, err));
    if (low > high || count == 0 || (count == 1) != (low == high))
        return mc_fail(err, MC_BAD_INPUT, "'%.60s' needs LO below HI, and N of at least 2", text);
    MC_TRY(make_room(grid, count, err));

    add(grid, low);
    for (uint64_t i = 1; i + 1 < count; i++) {
        double step = (linear ? high - low : log(high) - log(low)) / (double)(count - 1);
        double value = linear ? low + (double)i * step : exp(log(low) + (double)i * step);
        add(grid, shorten(value, linear ? fmin(step, value) : -value * expm1(-step)));
    }
    if (count > 1)
        add(grid, high);
    return MC_OK;
}

static int add_part(struct grid *grid, const struct mc_node *part, struct mc_error *err)
{
    const char *text = mc_node_text(grid->arena, part);
    if (strchr(text, ':'))
        return add_range(grid, text, mc_split(grid->arena, text, ':'), err);
    double value;
    MC_TRY(parse_point(text, &value, err));
    MC_TRY(make_room(grid, 1, err));
    add(grid, value);
    return MC_OK;
}

static int compare_numbers(const void *a, const void *b)
{
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static int parse_numbers(const struct mc_value *value, size_t limit, bool linear,
                         struct mc_numbers *numbers, struct mc_error *err)
{
    struct grid grid = {.arena = value->arena, .limit = limit, .linear = linear};
    struct mc_node node = value->node;
    MC_TRY(mc_expand(value->arena, &node, err));
    bool is_list = node.kind == MC_NODE_LIST;
    for (size_t i = 0; i < (is_list ? node.count : 1); i++)
        MC_TRY(add_part(&grid, is_list ? &node.children[i] : &node, err));
    if (grid.count == 0)
        return mc_fail(err, MC_BAD_INPUT, "the list is empty; give at least one value");
    qsort(grid.values, grid.count, sizeof *grid.values, compare_numbers);
    for (size_t i = 1; i < grid.count; i++)
        if (grid.values[i] == grid.values[i - 1])
            return mc_fail(err, MC_BAD_INPUT, "%s is repeated; give each value once",
                           mc_text_of_number(grid.values[i]).text);
    *numbers = (struct mc_numbers){grid.values, grid.count};
    return MC_OK;
}

static int parse_grid(struct mc_value *value, void *field, struct mc_error *err)
{
    return parse_numbers(value, MC_MAX_STEP_SIZES, false, field, err);
}

static uint64_t hash_grid(const void *field)
{
    const struct mc_numbers *grid = field;
    return mc_hash(0, grid->values, grid->count * sizeof *grid->values);
}
const struct mc_key_type mc_grid_type = {parse_grid, .takes_lists = true, .hash = hash_grid};

static int parse_ladder(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_numbers ladder;
    MC_TRY(parse_numbers(value, (size_t)value->key->most, false, &ladder, err));
    if (ladder.values[0] != 1 || ladder.count < 2)
        return mc_fail(err, MC_BAD_INPUT, "the ladder must start at 1 and rise, like 1,3,10");
    *(struct mc_numbers *)field = ladder;
    value->text = "1";
    for (size_t i = 1; i < ladder.count; i++)
        value->text = mc_sprintf(value->arena, "%s,%s", value->text,
                                 mc_text_of_number(ladder.values[i]).text);
    return MC_OK;
}
const struct mc_key_type mc_ladder_type = {parse_ladder, .takes_lists = true};

static int parse_probabilities(struct mc_value *value, void *field, struct mc_error *err)
{
    struct mc_numbers *probs = field;
    MC_TRY(parse_numbers(value, (size_t)value->key->most, true, probs, err));
    if (probs->values[probs->count - 1] >= 1)
        return mc_fail(err, MC_BAD_INPUT, "each must lie between 0 and 1, like 0.025,0.975");
    return MC_OK;
}
const struct mc_key_type mc_probabilities_type = {parse_probabilities, .takes_lists = true};
