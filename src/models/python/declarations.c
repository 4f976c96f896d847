#include "models/python/declarations.h"

#include "base/size.h"
#include "models/backend.h"

#include <math.h>
#include <string.h>

static int read_variable(struct mc_arena *arena, const json_t *entry, struct mc_variable *variable,
                         struct mc_error *err)
{
    const json_t *shape = json_object_get(entry, "shape");
    *variable = (struct mc_variable){
        .name = mc_strdup(arena, json_string_value(json_object_get(entry, "name"))),
        .axes = json_array_size(shape),
        .size = 1};
    if (variable->axes > MC_MAX_AXES)
        return mc_fail(err, MC_BAD_INPUT, "%s has %zu axes, but the limit is %d", variable->name,
                       variable->axes, MC_MAX_AXES);
    for (size_t i = 0; i < variable->axes; i++) {
        variable->shape[i] = (size_t)json_integer_value(json_array_get(shape, i));
        variable->size = mc_times(variable->size, variable->shape[i]);
    }
    return MC_OK;
}

/* One number goes to `shared`. One for each element comes back as an array. */
static const double *read_numbers(struct mc_arena *arena, const json_t *entry, const char *key,
                                  double *shared)
{
    const json_t *words = json_object_get(entry, key);
    size_t count = json_array_size(words);
    double *numbers = count > 1 ? MC_NEW(arena, double, count) : shared;
    for (size_t i = 0; i < count; i++)
        memcpy(&numbers[i], &(json_int_t){json_integer_value(json_array_get(words, i))},
               sizeof *numbers);
    return count > 1 ? numbers : NULL;
}

static struct mc_options read_options(struct mc_arena *arena, const json_t *entry)
{
    struct mc_options options = {.lower = -INFINITY,
                                 .upper = INFINITY,
                                 .ordered = json_is_true(json_object_get(entry, "ordered")),
                                 .simplex = json_is_true(json_object_get(entry, "simplex")),
                                 .cholesky_correlation =
                                     json_is_true(json_object_get(entry, "cholesky_correlation"))};
    options.integer = json_is_true(json_object_get(entry, "integer"));
    options.periodic = json_is_true(json_object_get(entry, "periodic"));
    const char *count = json_string_value(json_object_get(entry, "count"));
    options.count = count ? mc_strdup(arena, count) : NULL;
    options.lowers = read_numbers(arena, entry, "lower", &options.lower);
    options.uppers = read_numbers(arena, entry, "upper", &options.upper);
    options.start_lows = read_numbers(arena, entry, "start_low", &options.start[0]);
    options.start_highs = read_numbers(arena, entry, "start_high", &options.start[1]);
    return options;
}

int mc_python_declare(struct mc_arena *arena, struct mc_model *model, const json_t *parameters,
                      const json_t *generated, struct mc_error *err)
{
    size_t declared = json_array_size(parameters), count = declared + json_array_size(generated);
    struct mc_variable *variables = MC_NEW(arena, struct mc_variable, count);
    struct mc_options *options = MC_NEW(arena, struct mc_options, count);
    model->variables = variables;
    for (size_t i = 0; i < count; i++) {
        const json_t *entry =
            i < declared ? json_array_get(parameters, i) : json_array_get(generated, i - declared);
        size_t place = model->variable_count;
        MC_TRY(read_variable(arena, entry, &variables[place], err));
        options[place] = read_options(arena, entry);
        variables[place].derived = variables[place].generated = i >= declared;
        variables[place].fixed = options[place].cholesky_correlation ? MC_CORRELATION_FACTOR : 0;
        model->variable_count += variables[place].size > 0;
    }
    return mc_model_declare(arena, model, options, err);
}
