/* Chooses a program's back end: lanes where they can do it exactly, and else CmdStan's C++. */
#include "models/stan/load.h"

#include "base/text.h"
#include "models/c/build.h"
#include "models/c/load.h"
#include "models/stan/bind.h"
#include "models/stan/cmdstan.h"
#include "parallel/ranks.h"
#include "stan/stan.h"

#include <string.h>

/* `err` names the construct. */
static int leave_lanes(const char *source, enum mc_stan_backend backend, struct mc_error *err)
{
    if (backend == MC_STAN_LANES)
        return mc_fail(err, MC_BAD_INPUT, "%s cannot run on lanes, because of %s", source,
                       err->message);
    mc_note("%s runs through CmdStan's C++, which is slower than lanes, because of %s", source,
            err->message);
    return MC_OK;
}

/* `text` is NULL if the program needs the C++. */
static int translate(struct mc_arena *arena, const struct mc_stanc_output *program,
                     enum mc_stan_backend backend, bool normalised, const char **text,
                     struct mc_error *err)
{
    *text = NULL;
    int status = backend == MC_STAN_CMDSTAN
                     ? MC_OK
                     : mc_stan_to_c(arena, program->mir, normalised, text, err);
    if (status != MC_BAD_INPUT)
        return status;
    *text = NULL;
    return leave_lanes(program->source, backend, err);
}

static bool has_unit_vector(const char *mir)
{
    static const char parameter[] = "(out_block Parameters)";
    while ((mir = strstr(mir, parameter))) {
        mir += strlen(parameter);
        if (mc_starts_with(mir + strspn(mir, " \n"), "(out_trans UnitVector)"))
            return true;
    }
    return false;
}

static int library_of(struct mc_arena *arena, const struct mc_model_request *request,
                      enum mc_stan_backend backend, unsigned variants, struct mc_library *library,
                      struct mc_error *err)
{
    struct mc_stanc_output program;
    const char *text;
    MC_TRY(mc_stanc_run(arena, request->name, &program, err));
    if (request->normalised && has_unit_vector(program.mir))
        return mc_fail(
            err, MC_BAD_INPUT,
            "%s has a unit_vector parameter, whose transform adds a factor to the evidence; "
            "declare a vector with a std_normal prior, and divide it by its length",
            request->name);
    MC_TRY(translate(arena, &program, backend, request->normalised, &text, err));
    return text ? mc_c_library_of_text(arena, request->name, text, variants, library, err)
                : mc_cmdstan_library_of(arena, &program, request->normalised, library, err);
}

static int load_with(struct mc_arena *arena, const struct mc_model_request *request,
                     enum mc_stan_backend backend, struct mc_model **model, bool *declined,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    unsigned variants = 1U << request->simd;
    mc_merge(&variants, sizeof variants);
    struct mc_library library = {0};
    MC_TRY(MC_ON_FIRST_RANK(library_of(&scratch, request, backend, variants, &library, err), err));
    mc_library_broadcast(&scratch, &library);
    struct mc_plugin plugin;
    uint64_t hash;
    MC_TRY(
        mc_agree(mc_plugin_load(request->name, library, request->simd, &plugin, &hash, err), err));
    int status = mc_agree(mc_stan_bind(arena, request, &plugin, hash, model, declined, err), err);
    mc_merge(declined, sizeof *declined);
    return status;
}

int mc_stan_load(struct mc_arena *arena, const struct mc_model_request *request,
                 struct mc_model **model, struct mc_error *err)
{
    bool declined = false;
    int status = load_with(arena, request, request->stan_backend, model, &declined, err);
    if (!declined)
        return status;
    MC_TRY(leave_lanes(request->name, request->stan_backend, err));
    return load_with(arena, request, MC_STAN_CMDSTAN, model, &declined, err);
}

int mc_stan_compile(const struct mc_model_request *request, const char *output,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_library file = {0};
    if (mc_ends_with(output, ".c")) {
        struct mc_stanc_output program;
        const char *text;
        MC_TRY(mc_stanc_run(&arena, request->name, &program, err));
        MC_TRY(translate(&arena, &program, MC_STAN_LANES, request->normalised, &text, err));
        file.bytes = (struct mc_contents){(char *)text, strlen(text)};
    } else {
        MC_TRY(library_of(&arena, request, request->stan_backend, (1U << MC_SIMD_COUNT) - 1, &file,
                          err));
    }
    return mc_library_write(file, output, err);
}
