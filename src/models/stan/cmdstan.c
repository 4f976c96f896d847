#include "models/stan/cmdstan.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/replace.h"
#include "base/size.h"
#include "models/c/cache.h"
#include "models/c/toolchain.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The makefile and the C++ of this folder, from embedded.c.in. */
extern const struct mc_named_text mc_cmdstan_files[];

struct build {
    const struct mc_stanc_output *program;
    const char *text;
};

static bool write_text(const char *folder, const char *name, const char *text)
{
    MC_SCOPED_ARENA(arena);
    return mc_replace_file(mc_path_from(&arena, folder, name), text, strlen(text));
}

static int build(struct mc_arena *arena, const void *context, const char *source, const char *work,
                 struct mc_built *built, struct mc_error *err)
{
    const struct build *b = context;
    *built = (struct mc_built){0};
    bool ok = mc_write_headers(work) && write_text(work, "program.hpp", b->text);
    for (const struct mc_named_text *file = mc_cmdstan_files; ok && file->name; file++)
        ok = write_text(work, file->name, file->text);
    if (ok) {
        mc_note("compiling %s with CmdStan %s, which is done once", b->program->source,
                b->program->version);
        struct mc_invocation job = mc_invocation_of(arena, MC_TOOL_MAKE);
        mc_add_words(arena, &job, "-C", b->program->cmdstan.folder, "-f",
                     mc_path_from(arena, work, "cmdstan.mk"), mc_sprintf(arena, "WORK=%s", work),
                     "mcsweep-model");
        job.product = mc_path_from(arena, work, "model.so");
        MC_TRY(mc_invoke(&job, 1, source, err));
        ok = mc_read_file(arena, job.product, &built->library);
    }
    return ok ? MC_OK : mc_cannot_compile_in(work, err);
}

/* Of what CmdStan's makefiles take their compiler and flags from, and of our files in the build. */
static uint64_t installation_hash(const char *folder)
{
    static const char *const variables[] = {"CXX", "CXXFLAGS", "CPPFLAGS", "O",
                                            "STAN_NO_RANGE_CHECKS"};
    MC_SCOPED_ARENA(arena);
    uint64_t hash = mc_hash_text(0, folder);
    for (size_t i = 0; i < MC_COUNT(variables); i++)
        hash = mc_hash_variable(hash, variables[i]);
    struct mc_contents local;
    if (mc_read_file(&arena, mc_path_from(&arena, folder, "make/local"), &local))
        hash = mc_hash(hash, local.start, local.size);
    for (const struct mc_named_text *file = mc_cmdstan_files; file->name; file++)
        hash = mc_hash_text(hash, file->text);
    for (const struct mc_named_text *header = mc_public_headers; header->name; header++)
        if (strcmp(header->name, "abi.h") == 0 || strcmp(header->name, "stan.h") == 0)
            hash = mc_hash_text(hash, header->text);
    return hash;
}

static bool draws_random_data(const char *mir)
{
    const char *first = strstr(mir, "\n (prepare_data"), *end = strstr(mir, "\n (log_prob");
    const char *call = first ? strstr(first, " FnRng") : NULL;
    return call && (!end || call < end);
}

int mc_cmdstan_library_of(struct mc_arena *arena, const struct mc_stanc_output *program,
                          bool normalised, struct mc_library *library, struct mc_error *err)
{
    const char *folder = program->cmdstan.folder;
    if (!folder)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s needs the whole of CmdStan, not only %s; " MC_CMDSTAN_INSTALL_HINT,
                       program->source, program->cmdstan.stanc);
    struct build b = {
        program, mc_sprintf(arena,
                            "%s\n#define MC_BACKEND \"cmdstan %s\"\n#define MC_RANDOM_DATA "
                            "%d\n#define MC_NORMALISED %d\n#define MC_MODEL_HASH %#" PRIx64 "u\n",
                            program->cpp, program->version, draws_random_data(program->mir),
                            normalised, mc_hash_text(normalised, program->mir))};
    struct mc_recipe recipe = {mc_hash_text(installation_hash(folder), b.text), build, &b, true};
    return mc_library_of(arena, program->source, &recipe, library, err);
}
