/* Finds a model's loader by the ending of its name. */
#include "base/size.h"
#include "base/text.h"
#include "input/data.h"
#include "models/builtin/list.h"
#include "models/c/load.h"
#include "models/callback.h"
#include "models/check/absent.h"
#include "models/python/load.h"
#include "models/stan/load.h"

#include <string.h>

static const struct mc_loader loaders[] = {
    {".c", mc_c_load, mc_c_compile},
    {".stan", mc_stan_load, mc_stan_compile},
    {".so", mc_c_load, NULL},
    {".py", mc_python_load, NULL},
};

static const struct mc_loader *loader_for(const char *name)
{
    for (size_t i = 0; i < MC_COUNT(loaders); i++)
        if (mc_ends_with(name, loaders[i].ending))
            return &loaders[i];
    return NULL;
}

/* ".c or .so". */
static const char *endings(struct mc_arena *arena, bool compiled)
{
    const char *list[MC_COUNT(loaders)];
    size_t count = 0;
    for (size_t i = 0; i < MC_COUNT(loaders); i++)
        if (!compiled || loaders[i].compile)
            list[count++] = loaders[i].ending;
    return mc_sprintf(arena, "%s%s%s", mc_join_texts(arena, list, count - 1, ", "),
                      count > 1 ? " or " : "", list[count - 1]);
}

/* A generated y_rep replicates the item y, if that has its shape. */
static void find_observed(struct mc_arena *arena, struct mc_model *model, struct mc_data *data)
{
    struct mc_variable *variables =
        mc_copy(arena, model->variables, model->variable_count, sizeof *variables);
    model->variables = variables;
    for (struct mc_variable *v = variables; v < variables + model->variable_count; v++) {
        if (!v->generated || !mc_ends_with(v->name, MC_REPLICATE))
            continue;
        const char *name =
            mc_sprintf(arena, "%.*s", (int)(strlen(v->name) - strlen(MC_REPLICATE)), v->name);
        struct mc_array item;
        struct mc_error ignored;
        if (mc_data_get(data, name, v->axes, v->shape, &item, &ignored) == MC_OK)
            v->observed = item.values;
    }
}

int mc_model_open(struct mc_arena *arena, const struct mc_model_request *request,
                  const struct mc_model **model, struct mc_error *err)
{
    static const struct mc_loader of_callbacks = {.load = mc_callback_load};
    const struct mc_loader *loader = request->callback ? &of_callbacks : loader_for(request->name);
    struct mc_model *loaded;
    MC_TRY(loader ? loader->load(arena, request, &loaded, err)
                  : mc_builtin_load(arena, request, endings(arena, false), &loaded, err));
    MC_TRY(mc_data_check_used(request->data, request->name, err));
    MC_TRY(mc_check_absent_rows(loaded, err));
    loaded->data_hash = mc_data_hash(request->data);
    find_observed(arena, loaded, request->data);
    *model = loaded;
    return MC_OK;
}

int mc_model_compile(const struct mc_model_request *request, const char *output,
                     struct mc_error *err)
{
    const char *source = request->name;
    MC_SCOPED_ARENA(arena);
    const struct mc_loader *loader = loader_for(source);
    if (!loader || !loader->compile)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is not a %s file; a C model is one file, and names any other code in "
                       "MC_SOURCES",
                       source, endings(&arena, true));
    if (!mc_ends_with(output, ".so") &&
        !(mc_ends_with(source, ".stan") && mc_ends_with(output, ".c")))
        return mc_fail(err, MC_BAD_INPUT, "the output %s must end in .so", output);
    return loader->compile(request, output, err);
}
