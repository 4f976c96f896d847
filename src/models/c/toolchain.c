#include "models/c/toolchain.h"

#include "base/hash.h"
#include "base/path.h"
#include "base/process.h"
#include "base/replace.h"
#include "base/size.h"
#include "base/stop.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FOR_ALL "-O3 -fPIC -ffp-contract=off -fno-math-errno"

static const struct {
    const char *role, *variable, *program, *options;
    const char *system_folders; /* the variable that adds to them */
} tools[MC_TOOL_COUNT] = {
    [MC_TOOL_C] = {"C compiler", "CC", "cc", FOR_ALL, "C_INCLUDE_PATH"},
    [MC_TOOL_CXX] = {"C++ compiler", "CXX", "c++", FOR_ALL, "CPLUS_INCLUDE_PATH"},
    [MC_TOOL_FORTRAN] = {"Fortran compiler", "FC", "gfortran", FOR_ALL, NULL},
    [MC_TOOL_OBJCOPY] = {"binutils program", "OBJCOPY", "objcopy", "", NULL},
    [MC_TOOL_MAKE] = {"build tool", "MAKE", "make", "-s -r", NULL},
};

/* What older compilers only warn of, though the model would then compute nonsense. */
static const char model_options[] =
    "-std=gnu11 -fvisibility=hidden -Werror=implicit-function-declaration -Werror=implicit-int "
    "-Werror=incompatible-pointer-types -Werror=int-conversion -Werror=return-type -Wuninitialized";

static void add_words(struct mc_arena *arena, struct mc_invocation *job, const char *text)
{
    char *rest = mc_strdup(arena, text);
    for (char *word; (word = strsep(&rest, " "));)
        if (*word)
            mc_append(arena, &job->words, word);
}

struct mc_invocation mc_invocation_of(struct mc_arena *arena, enum mc_tool tool)
{
    struct mc_invocation job = {.tool = tool};
    const char *chosen = getenv(tools[tool].variable);
    if (chosen && strchr(chosen, '/') && access(chosen, X_OK) == 0)
        mc_append(arena, &job.words, chosen);
    else if (chosen)
        add_words(arena, &job, chosen);
    if (job.words.count == 0)
        mc_append(arena, &job.words, tools[tool].program);
    add_words(arena, &job, tools[tool].options);
    return job;
}

void mc_add_variant(struct mc_arena *arena, struct mc_invocation *job, enum mc_simd simd)
{
    add_words(arena, job, model_options);
    for (const struct mc_named_text *variant = mc_variant_flags; variant->name; variant++)
        if (strcmp(variant->name, mc_simd_name(simd)) == 0)
            add_words(arena, job, variant->text);
}

/* A compiler's list of what it read leaves out system folders, so the cache would miss an edit in
 * those that the user's environment adds. They become ordinary ones, in the same order. */
static const char *const *settings_for(struct mc_arena *arena, enum mc_tool tool)
{
    const char *variable = tools[tool].system_folders;
    const char *added = variable ? getenv(variable) : NULL, *ordinary = getenv("CPATH");
    if (!added || !*added)
        return NULL;
    struct mc_strings settings = {0};
    mc_append(arena, &settings,
              ordinary && *ordinary ? mc_sprintf(arena, "CPATH=%s:%s", ordinary, added)
                                    : mc_sprintf(arena, "CPATH=%s", added));
    mc_append(arena, &settings, variable);
    return settings.items;
}

static int start(struct mc_invocation *job, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const char *program = job->words.items[0];
    int problem =
        mc_spawn(job->words.items, settings_for(&arena, job->tool), &actions, &job->process);
    posix_spawn_file_actions_destroy(&actions);
    if (problem)
        return mc_fail(err, MC_BAD_INPUT,
                       "cannot run the %s '%s': %s; install it, name another in %s, or make a .so "
                       "elsewhere with 'mcsweep compile'",
                       tools[job->tool].role, program, strerror(problem),
                       tools[job->tool].variable);
    return MC_OK;
}

/* A program that uses libmcsweep may ignore SIGCHLD, or reap all children itself. */
static bool succeeds(const struct mc_invocation *job)
{
    int status = mc_wait(job->process);
    return status == MC_STATUS_LOST ? !job->product || access(job->product, F_OK) == 0
                                    : status == 0;
}

int mc_invoke(struct mc_invocation *jobs, size_t count, const char *subject, struct mc_error *err)
{
    int status = MC_OK;
    size_t started = 0;
    while (started < count && (status = start(&jobs[started], err)) == MC_OK)
        started++;
    for (size_t i = 0; i < started; i++)
        if (!succeeds(&jobs[i]) && status == MC_OK)
            status = mc_fail(err, MC_BAD_INPUT, "%s did not build; see the messages of '%s' above",
                             subject, jobs[i].words.items[0]);
    if (status != MC_OK && mc_stop_requested())
        return mc_fail(err, MC_STOPPED, "stopped while compiling; run the same command again");
    return status;
}

bool mc_write_headers(const char *folder)
{
    MC_SCOPED_ARENA(arena);
    const char *home = mc_path_from(&arena, folder, "mcsweep");
    bool ok = mc_make_folders(home);
    for (const struct mc_named_text *header = mc_public_headers; ok && header->name; header++)
        ok = mc_replace_file(mc_path_from(&arena, home, header->name), header->text,
                             strlen(header->text));
    return ok;
}

uint64_t mc_hash_variable(uint64_t hash, const char *name)
{
    const char *value = getenv(name);
    return mc_hash_text(hash, value ? value : "");
}

uint64_t mc_toolchain_hash(void)
{
    static const char *const search_paths[] = {"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH",
                                               "LIBRARY_PATH"};
    uint64_t hash = mc_hash_text(0, model_options);
    for (size_t i = 0; i < MC_TOOL_COUNT; i++)
        hash = mc_hash_variable(mc_hash_text(hash, tools[i].options), tools[i].variable);
    for (size_t i = 0; i < MC_COUNT(search_paths); i++)
        hash = mc_hash_variable(hash, search_paths[i]);
    for (const struct mc_named_text *header = mc_public_headers; header->name; header++)
        hash = mc_hash_text(hash, header->text);
    for (const struct mc_named_text *variant = mc_variant_flags; variant->name; variant++)
        hash = mc_hash_text(hash, variant->text);
    return hash;
}
