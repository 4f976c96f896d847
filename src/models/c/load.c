#include "models/c/load.h"

#include "base/hash.h"
#include "base/text.h"
#include "models/c/bound.h"
#include "models/c/build.h"
#include "models/c/index_check.h"
#include "models/c/sharing.h"
#include "models/c/sleef_table.h"
#include "models/check/probe.h"
#include "models/stan/bind.h"
#include "parallel/ranks.h"

#include <dlfcn.h>
#include <string.h>

static void give_sleef(void *handle, enum mc_simd simd)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_sleef_table *table =
        MC_PICK_VARIANT(struct mc_sleef_table, mc_sleef_table, simd);
    void *its = dlsym(handle, mc_sprintf(&arena, MC_SLEEF_PREFIX "%s", mc_simd_name(simd)));
    if (its)
        memcpy(its, table->functions, table->bytes);
}

static int find_variant(const char *name, void *handle, enum mc_simd wanted,
                        struct mc_plugin *plugin, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const char *other = NULL;
    for (enum mc_simd simd = 0; simd < MC_SIMD_COUNT; simd++) {
        const struct mc_export *export =
            dlsym(handle, mc_sprintf(&arena, MC_EXPORT_PREFIX "%s", mc_simd_name(simd)));
        if (!export)
            continue;
        if (export->abi_version != MC_ABI_VERSION)
            return mc_fail(err, MC_BAD_INPUT,
                           "%s was built for ABI version %u, but this mcsweep has version %d; "
                           "rebuild it with 'mcsweep compile'",
                           name, export->abi_version, MC_ABI_VERSION);
        other = mc_simd_name(simd);
        if (!mc_simd_usable(simd))
            continue;
        give_sleef(handle, simd);
        *plugin = export->describe();
        if (simd == wanted || plugin->pointwise)
            return MC_OK;
    }
    if (other)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s holds code for %s but none for %s; rebuild it with 'mcsweep compile'",
                       name, other, mc_simd_name(wanted));
    return mc_fail(
        err, MC_BAD_INPUT,
        "%s holds no mcsweep model; its source must end with MC_MODEL or MC_POINTWISE_MODEL", name);
}

int mc_plugin_load(const char *name, struct mc_library library, enum mc_simd simd,
                   struct mc_plugin *plugin, uint64_t *hash, struct mc_error *err)
{
    void *handle;
    MC_TRY(mc_library_load(name, library, &handle, err));
    /* A library that was built by hand has no stamp. */
    const uint64_t *stamp = dlsym(handle, MC_HASH_SYMBOL);
    *hash = stamp ? *stamp : mc_hash(0, library.bytes.start, library.bytes.size);
    return find_variant(name, handle, simd, plugin, err);
}

/* Rank 0 compiles a .c file for the variants that the ranks use, or finds it in the cache. */
static int open_plugin(struct mc_arena *arena, struct mc_bound_model *bound,
                       struct mc_library *library, struct mc_error *err)
{
    struct mc_model *model = &bound->model;
    unsigned variants = 1U << model->simd;
    mc_merge(&variants, sizeof variants);
    MC_TRY(MC_ON_FIRST_RANK(mc_ends_with(model->name, ".c")
                                ? mc_c_library_of(arena, model->name, variants, library, err)
                                : mc_library_read(arena, model->name, library, err),
                            err));
    mc_library_broadcast(arena, library);
    return mc_plugin_load(model->name, *library, model->simd, &bound->plugin, &model->model_hash,
                          err);
}

/* A model on lanes is taken to be thread-safe, unless it is seen to write to shared memory. */
static int screen(struct mc_bound_model *bound, struct mc_error *err)
{
    uint64_t before = mc_shared_memory_hash(bound);
    MC_TRY(mc_model_screen(&bound->model, &bound->model.doubtful_gradient, err));
    if (bound->plugin.thread_safe == MC_UNSTATED && mc_shared_memory_hash(bound) != before) {
        bound->model.thread_safe = false;
        mc_note("model %s writes to a static variable or to its data, which threads would share; "
                "keep working memory in local variables or mc_scratch",
                bound->model.name);
    }
    return MC_OK;
}

int mc_c_load(struct mc_arena *arena, const struct mc_model_request *request,
              struct mc_model **model, struct mc_error *err)
{
    struct mc_bound_model *bound = mc_bound_new(arena, request);
    *model = &bound->model;
    MC_SCOPED_ARENA(scratch);
    struct mc_library library = {0};
    MC_TRY(mc_agree(open_plugin(&scratch, bound, &library, err), err));
    if (bound->plugin.stan)
        return mc_stan_bind(arena, request, &bound->plugin, bound->model.model_hash, model, NULL,
                            err);
    /* Existing code may write files or start programs, so it gets no calls on the side. */
    if (!bound->plugin.pointwise && bound->plugin.thread_safe)
        MC_TRY(MC_ON_FIRST_RANK(mc_check_indices(request, library, err), err));
    MC_TRY(mc_model_set_up(arena, bound, request->data, err));
    return bound->plugin.pointwise ? MC_OK : screen(bound, err);
}

int mc_c_compile(const struct mc_model_request *request, const char *output, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const char *source = request->name;
    struct mc_library library;
    struct mc_plugin plugin;
    enum mc_simd simd;
    uint64_t hash;
    MC_TRY(mc_simd_choose(NULL, &simd, err));
    MC_TRY(mc_c_library_of(&arena, source, (1U << MC_SIMD_COUNT) - 1, &library, err));
    MC_TRY(mc_plugin_load(source, library, simd, &plugin, &hash, err));
    return mc_library_write(library, output, err);
}
