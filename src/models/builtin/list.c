#include "models/builtin/list.h"

#include "base/hash.h"
#include "base/size.h"
#include "models/c/bound.h"

#include <string.h>

/* X(name, version) for builtin/NAME.c. Raise a version when the same data give other draws. */
#define EACH_BUILTIN(X)                                                                            \
    X(mixture, 1) X(bimodal, 1) X(normal, 1) X(student_t, 1) X(beta, 1) X(linreg, 1) X(funnel, 1)

#define DECLARE(name, version) MC_DECLARE_VARIANTS(struct mc_export, mc_builtin_##name);
EACH_BUILTIN(DECLARE)

#define ENTRY(name, version) {#name, version, {MC_EACH_SIMD(MC_SIMD_ADDRESS, mc_builtin_##name)}},
static const struct {
    const char *name;
    uint64_t version;
    const struct mc_export *variants[MC_SIMD_COUNT];
} builtins[] = {EACH_BUILTIN(ENTRY)};

bool mc_builtin_at(size_t index, struct mc_builtin *builtin)
{
    if (index >= MC_COUNT(builtins))
        return false;
    struct mc_plugin plugin = builtins[index].variants[mc_simd_portable]->describe();
    *builtin = (struct mc_builtin){builtins[index].name, plugin.summary, plugin.data_help};
    return true;
}

int mc_builtin_load(struct mc_arena *arena, const struct mc_model_request *request,
                    const char *endings, struct mc_model **model, struct mc_error *err)
{
    const char *names = "";
    for (size_t i = 0; i < MC_COUNT(builtins); i++) {
        if (strcmp(builtins[i].name, request->name) == 0) {
            struct mc_bound_model *bound = mc_bound_new(arena, request);
            bound->plugin = builtins[i].variants[request->simd]->describe();
            bound->model.model_hash = mc_hash_text(builtins[i].version, request->name);
            *model = &bound->model;
            return mc_model_set_up(arena, bound, request->data, err);
        }
        names = mc_sprintf(arena, "%s%s%s", names, i ? ", " : "", builtins[i].name);
    }
    return mc_fail(err, MC_BAD_INPUT, "there is no model '%s'; give a %s file, or one of %s",
                   request->name, endings, names);
}
