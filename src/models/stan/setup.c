/* The runner's side of struct mc_stan_setup. */
#include "base/size.h"
#include "input/data.h"
#include "models/stan/bound.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct host {
    struct mc_setup data_calls; /* first, so that one pointer serves for both */
    struct mc_stan_setup calls;
    struct mc_arena *arena;
    struct mc_data *data;
    struct mc_variable *variables;
    size_t variable_count, columns;
    bool failed, declined;
    struct mc_error *err;
    jmp_buf out;
};

static struct host *host_of(struct mc_stan_setup *s)
{
    return (struct host *)s->data;
}

__attribute__((noreturn))
MC_PRINTF(2) static void refuse(struct mc_setup *s, const char *format, ...)
{
    struct host *host = (struct host *)s;
    va_list args;
    va_start(args, format);
    if (!host->failed)
        vsnprintf(host->err->message, sizeof host->err->message, format, args);
    va_end(args);
    host->failed = true;
    longjmp(host->out, 1);
}

__attribute__((noreturn)) static void decline(struct mc_stan_setup *s, const char *reason)
{
    host_of(s)->declined = !host_of(s)->failed;
    refuse(s->data, "%s", reason);
}

/* Gives the lengths of a data item or variable, and their product. */
static int measure(const char *name, int axes, const int *lengths, size_t *shape, size_t *size,
                   struct mc_error *err)
{
    if (axes > MC_MAX_AXES)
        return mc_fail(err, MC_BAD_INPUT, "'%s' has %d axes, but the limit is %d", name, axes,
                       MC_MAX_AXES);
    *size = 1;
    for (int i = 0; i < axes; i++) {
        if (lengths[i] < 0)
            return mc_fail(err, MC_BAD_INPUT, "'%s' cannot have the length %d", name, lengths[i]);
        *size = mc_times(*size, shape[i] = (size_t)lengths[i]);
    }
    return MC_OK;
}

static int get_item(struct host *host, const struct mc_item *item, struct mc_array *array)
{
    static const double nothing[1];
    size_t shape[MC_MAX_AXES], size;
    MC_TRY(measure(item->name, item->axes, item->shape, shape, &size, host->err));
    /* Stan lets an empty item be left out. */
    bool given = mc_data_has(host->data, item->name);
    *array = (struct mc_array){.values = nothing};
    if (size == 0 && !given)
        return MC_OK;
    int status = (item->integers ? mc_data_get_integers : mc_data_get_with_nan)(
        host->data, item->name, (size_t)item->axes, shape, array, host->err);
    if (status != MC_OK && !given && item->axes == 0 && !strstr(host->err->message, "--set"))
        mc_error_set(host->err, "%s; give it with --set %s=VALUE", host->err->message, item->name);
    if (size == 0)
        array->values = nothing;
    return status;
}

static const double *try_read(struct mc_stan_setup *s, struct mc_item *item, unsigned *tuples)
{
    struct host *host = host_of(s);
    struct mc_array array;
    host->failed = host->failed || get_item(host, item, &array) != MC_OK;
    if (host->failed)
        return NULL;
    *tuples = array.tuples;
    return array.values;
}

static const double *read_item(struct mc_setup *s, struct mc_item *item)
{
    struct host *host = (struct host *)s;
    unsigned tuples;
    const double *values = try_read(&host->calls, item, &tuples);
    if (!values)
        longjmp(host->out, 1);
    return values;
}

static void *allocate(struct mc_setup *s, long long count, size_t size)
{
    if (count < 0 || count > INT_MAX)
        refuse(s, "cannot allocate %lld elements; the limit is %d", count, INT_MAX);
    return mc_alloc(((struct host *)s)->arena, (size_t)count, size);
}

static int add_variable(struct host *host, const struct mc_stan_variable *declared)
{
    struct mc_variable variable = {.name = mc_strdup(host->arena, declared->name),
                                   .axes = (size_t)declared->axes,
                                   .derived = declared->block != MC_STAN_PARAMETER,
                                   .generated = declared->block == MC_STAN_GENERATED,
                                   .bounds = {declared->lower, declared->upper}};
    MC_TRY(measure(variable.name, declared->axes, declared->shape, variable.shape, &variable.size,
                   host->err));
    host->columns = mc_plus(host->columns, variable.size);
    if (host->columns > MC_MAX_COLUMNS)
        return mc_fail(host->err, MC_BAD_INPUT,
                       "with '%s', a draw has over the limit of %zu values", variable.name,
                       (size_t)MC_MAX_COLUMNS);
    if (variable.size == 0)
        return MC_OK;
    if (mc_is_axis_name(variable.name)) {
        variable.name = mc_sprintf(host->arena, "%s_", variable.name);
        mc_note("'%s' is stored as '%s', since an axis of the result has its name", declared->name,
                variable.name);
    }
    host->variables = mc_grow(host->arena, host->variables, host->variable_count, sizeof variable);
    host->variables[host->variable_count++] = variable;
    return MC_OK;
}

static bool declare(struct mc_stan_setup *s, struct mc_stan_variable variable)
{
    struct host *host = host_of(s);
    host->failed = host->failed || add_variable(host, &variable) != MC_OK;
    return !host->failed;
}

static void print(const char *text)
{
    mc_note("%s", text);
}

static void run_setup(struct host *host, struct mc_stan_model *stan)
{
    if (setjmp(host->out))
        return;
    stan->instance = stan->program->setup(&host->calls);
    if (host->calls.dim == 0)
        decline(&host->calls, "parameters that are all empty");
}

int mc_stan_run_setup(struct mc_arena *arena, struct mc_stan_model *stan,
                      const struct mc_model_request *request, bool *declined, struct mc_error *err)
{
    struct host host = {
        .data_calls = {.read = read_item, .allocate = allocate, .refuse = refuse},
        .calls = {.data = &host.data_calls,
                  .try_read = try_read,
                  .declare = declare,
                  .print = print,
                  .decline = decline,
                  .seed = (unsigned)(request->seed ^ request->seed >> 32)},
        .arena = arena,
        .data = request->data,
        .err = err,
    };
    run_setup(&host, stan);
    if (stan->instance && stan->program->release)
        mc_arena_on_free(arena, stan->program->release, stan->instance);
    if (host.declined && declined) {
        *declined = true;
        return MC_BAD_INPUT;
    }
    if (host.declined)
        return mc_fail(err, MC_BAD_INPUT,
                       "model %s was compiled for lanes, which do not take %s; compile it with "
                       "--stan-backend cmdstan",
                       request->name, err->message);
    if (host.failed)
        return mc_fail(err, MC_BAD_INPUT, "model %s: %s", request->name, err->message);
    stan->model.variables = stan->variables = host.variables;
    stan->model.variable_count = host.variable_count;
    stan->model.dim = host.calls.dim;
    stan->model.workspace = host.calls.workspace;
    return MC_OK;
}
