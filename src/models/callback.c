#include "models/callback.h"

#include "base/hash.h"
#include "base/stop.h"
#include "models/backend.h"

#include <ctype.h>
#include <string.h>

struct callback_model {
    struct mc_model model;
    struct mc_row_functions rows;
    struct mc_callback_functions functions;
};

static bool is_identifier(const char *name)
{
    size_t length = 0;
    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    return length > 0 && !name[length] && !isdigit((unsigned char)*name);
}

int mc_callback_add(struct mc_arena *arena, struct mc_callback *callback,
                    struct mc_callback_parameter parameter, struct mc_error *err)
{
    const char *name = parameter.name ? parameter.name : "";
    if (!is_identifier(name))
        return mc_fail(err, MC_BAD_INPUT,
                       "'%.60s' cannot name a parameter; use letters, digits and underscores",
                       name);
    if (parameter.size == 0 || parameter.size > MC_MAX_COLUMNS)
        return mc_fail(err, MC_BAD_INPUT, "the size of %s is %zu, but must be from 1 to %zu", name,
                       parameter.size, (size_t)MC_MAX_COLUMNS);
    if (!(parameter.lower < parameter.upper))
        return mc_fail(err, MC_BAD_INPUT,
                       "the lower bound of %s, %g, is not below its upper one, %g; for no bound, "
                       "give -INFINITY or INFINITY",
                       name, parameter.lower, parameter.upper);
    parameter.name = mc_strdup(arena, name);
    callback->parameters =
        mc_grow(arena, callback->parameters, callback->parameter_count, sizeof parameter);
    callback->parameters[callback->parameter_count++] = parameter;
    return MC_OK;
}

static int evaluate(const struct mc_model *model, struct mc_rows *rows, double *lp,
                    double *gradient, struct mc_error *err)
{
    const struct mc_callback_functions *f = &((const struct callback_model *)model)->functions;
    for (size_t i = 0; i < rows->count; i++) {
        if (mc_stop_overdue())
            return mc_check_stop(err);
        const double *theta = rows->points + i * rows->width;
        lp[i] = gradient ? f->gradient(theta, gradient + i * rows->width, f->user)
                         : f->density(theta, f->user);
    }
    return MC_OK;
}

int mc_callback_load(struct mc_arena *arena, const struct mc_model_request *request,
                     struct mc_model **loaded, struct mc_error *err)
{
    const struct mc_callback *callback = request->callback;
    size_t count = callback->parameter_count;
    if (!callback->functions.density || count == 0)
        return mc_fail(err, MC_BAD_INPUT, "the model is not complete; call %s",
                       count ? "mcsweep_set_density" : "mcsweep_add_parameter");
    struct mc_variable *variables = MC_NEW(arena, struct mc_variable, count);
    struct mc_options *options = MC_NEW(arena, struct mc_options, count);
    bool has_gradient = callback->functions.gradient != NULL;
    uint64_t hash = has_gradient;
    for (size_t i = 0; i < count; i++) {
        const struct mc_callback_parameter *p = &callback->parameters[i];
        variables[i] = (struct mc_variable){
            .name = p->name, .axes = p->size > 1, .shape = {p->size}, .size = p->size};
        options[i] = (struct mc_options){.lower = p->lower, .upper = p->upper};
        double facts[] = {(double)p->size, p->lower, p->upper};
        hash = mc_hash(mc_hash_text(hash, p->name), facts, sizeof facts);
    }
    struct callback_model *own = MC_NEW(arena, struct callback_model, 1);
    *own = (struct callback_model){.model = {.name = request->name,
                                             .simd = request->simd,
                                             .variable_count = count,
                                             .variables = variables,
                                             .pointwise = true,
                                             .thread_safe = callback->functions.thread_safe,
                                             .model_hash = hash},
                                   .rows = {.has_gradient = has_gradient, .evaluate = evaluate},
                                   .functions = callback->functions};
    MC_TRY(mc_model_declare(arena, &own->model, options, err));
    mc_model_use_rows(&own->model, &own->rows);
    *loaded = &own->model;
    return MC_OK;
}
