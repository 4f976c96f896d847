/* The runner's side of struct mc_setup. A failure jumps out of the model's setup function. */
#include "base/size.h"
#include "input/data.h"
#include "models/c/bound.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

_Static_assert(MC_MOST_VALUES == MC_MAX_COLUMNS, "models are told the true limit");

struct host {
    struct mc_setup calls; /* first, so that one pointer serves for both */
    struct mc_arena *arena;
    struct mc_data *data;
    struct mc_declaration *declarations;
    size_t count;
    const struct mc_allocation *allocations;
    const struct mc_setup_source *source;
    const char *integers; /* the item just read, which mc_read_integers converts next */
    struct mc_error *err;
    jmp_buf failed;
};

__attribute__((noreturn))
MC_PRINTF(2) static void refuse(struct mc_setup *s, const char *format, ...)
{
    struct host *host = (struct host *)s;
    va_list args;
    va_start(args, format);
    vsnprintf(host->err->message, sizeof host->err->message, format, args);
    va_end(args);
    longjmp(host->failed, 1);
}

static bool has(struct mc_setup *s, const char *name)
{
    const struct host *host = (struct host *)s;
    return host->source ? host->source->has(name) : mc_data_has(host->data, name);
}

static const double *read_item(struct mc_setup *s, struct mc_item *item)
{
    _Static_assert(MC_COUNT(item->shape) == MC_MAX_AXES, "a model can ask for any shape");
    struct host *host = (struct host *)s;
    size_t shape[MC_MAX_AXES], axes = mc_smaller((size_t)item->axes, MC_MAX_AXES);
    for (size_t i = 0; i < axes; i++) {
        if (item->shape[i] < 0 && item->shape[i] != MC_ANY)
            refuse(s, "'%s' cannot have the length %d", item->name, item->shape[i]);
        shape[i] = item->shape[i] == MC_ANY ? MC_ANY_LENGTH : (size_t)item->shape[i];
    }
    struct mc_array array;
    if (host->source)
        array = host->source->get(item->name, item->integers, axes, shape);
    else if ((item->integers ? mc_data_get_integers : mc_data_get)(
                 host->data, item->name, axes, shape, &array, host->err) != MC_OK)
        longjmp(host->failed, 1);
    if (array.size > INT_MAX)
        refuse(s, "'%s' has %zu values, but a model can read at most %d", item->name, array.size,
               INT_MAX);
    for (size_t i = 0; i < axes; i++)
        item->shape[i] = (int)array.shape[i];
    host->integers = item->integers && axes ? mc_strdup(host->arena, item->name) : NULL;
    return array.values;
}

static void *allocate(struct mc_setup *s, long long count, size_t size)
{
    if (count < 0 || count > INT_MAX)
        refuse(s, "cannot allocate %lld elements; the limit is %d", count, INT_MAX);
    struct host *host = (struct host *)s;
    const char *name = host->integers ? host->integers : "an array from mc_allocate";
    host->integers = NULL;
    void *start = host->source ? host->source->allocate(name, (size_t)count, size)
                               : mc_alloc(host->arena, (size_t)count, size);
    struct mc_allocation allocation = {start, (size_t)count * size, host->allocations};
    host->allocations = mc_copy(host->arena, &allocation, 1, sizeof allocation);
    return start;
}

size_t mc_declared_size(const struct mc_declaration *d)
{
    size_t size = 1;
    for (int i = 0; i < d->axes; i++)
        size = d->shape[i] < 0 ? SIZE_MAX : mc_times(size, (size_t)d->shape[i]);
    return size;
}

static const double *keep(struct host *host, const double *values, size_t count)
{
    return values ? mc_copy(host->arena, values, count, sizeof *values) : NULL;
}

static void declare(struct mc_setup *s, const struct mc_declaration *declaration)
{
    struct host *host = (struct host *)s;
    struct mc_declaration d = *declaration;
    size_t size = mc_declared_size(&d),
           limit = d.kind == MC_FIELD_SCRATCH ? INT_MAX : MC_MAX_COLUMNS;
    if (size > limit)
        refuse(s, "%s must have from 0 to %zu elements, not %.0f", d.name, limit,
               (double)d.shape[0] * (d.axes > 1 ? d.shape[1] : 1));
    /* These may be local arrays of the model's. */
    d.options.lowers = keep(host, d.options.lowers, size);
    d.options.uppers = keep(host, d.options.uppers, size);
    d.options.start_lows = keep(host, d.options.start_lows, size);
    d.options.start_highs = keep(host, d.options.start_highs, size);
    d.options.count = d.options.count ? mc_strdup(host->arena, d.options.count) : NULL;
    host->declarations = mc_grow(host->arena, host->declarations, host->count, sizeof d);
    host->declarations[host->count++] = d;
}

static int run_setup(struct host *host, const struct mc_plugin *plugin, struct data *data)
{
    if (setjmp(host->failed))
        return MC_BAD_INPUT;
    plugin->setup(&host->calls, data);
    return MC_OK;
}

static int set_up(struct mc_arena *arena, struct mc_bound_model *bound, struct mc_data *data,
                  struct mc_error *err)
{
    if (!bound->plugin.setup || !bound->plugin.density)
        return mc_fail(err, MC_BAD_INPUT, "MC_MODEL needs a .setup, and a .density or a .gradient");
    struct host host = {
        .calls = {.has = has,
                  .read = read_item,
                  .allocate = allocate,
                  .declare = declare,
                  .refuse = refuse},
        .arena = arena,
        .data = data,
        .source = bound->source,
        .err = err,
    };
    struct data *model_data = allocate(&host.calls, 1, bound->plugin.data_size);
    MC_TRY(run_setup(&host, &bound->plugin, model_data));
    bound->binding.data = model_data;
    bound->allocations = host.allocations;
    bound->answers = host.calls.exact;
    bound->declarations = host.declarations;
    bound->declaration_count = host.count;
    MC_TRY(mc_model_arrange(arena, bound, err));
    mc_model_attach(bound);
    return MC_OK;
}

struct mc_bound_model *mc_bound_new(struct mc_arena *arena, const struct mc_model_request *request)
{
    struct mc_bound_model *bound = MC_NEW(arena, struct mc_bound_model, 1);
    bound->model.name = mc_strdup(arena, request->name);
    bound->model.simd = request->simd;
    return bound;
}

int mc_model_set_up(struct mc_arena *arena, struct mc_bound_model *bound, struct mc_data *data,
                    struct mc_error *err)
{
    if (set_up(arena, bound, data, err) != MC_OK)
        return mc_fail(err, MC_BAD_INPUT, "model %s: %s", bound->model.name, err->message);
    return MC_OK;
}
