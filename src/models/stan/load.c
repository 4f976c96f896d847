#include "models/stan/load.h"

#include "models/c/load.h"
#include "models/stan/bind.h"
#include "models/stan/cmdstan.h"
#include "parallel/ranks.h"

static int library_of(struct mc_arena *arena, const char *source, struct mc_library *library,
                      struct mc_error *err)
{
    struct mc_stanc_output program;
    MC_TRY(mc_stanc_run(arena, source, &program, err));
    return mc_cmdstan_library_of(arena, &program, library, err);
}

int mc_stan_load(struct mc_arena *arena, const struct mc_model_request *request,
                 struct mc_model **model, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_library library = {0};
    MC_TRY(MC_ON_FIRST_RANK(library_of(&scratch, request->name, &library, err), err));
    mc_library_broadcast(&scratch, &library);
    struct mc_plugin plugin;
    uint64_t hash;
    MC_TRY(mc_plugin_load(request->name, library, request->simd, &plugin, &hash, err));
    return mc_stan_bind(arena, request, &plugin, hash, model, NULL, err);
}

int mc_stan_compile(const struct mc_model_request *request, const char *output,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_library library;
    MC_TRY(library_of(&arena, request->name, &library, err));
    return mc_library_write(library, output, err);
}
