#include "base/process.h"

#include "base/arena.h"
#include "base/size.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static bool from_launcher(const char *entry)
{
    static const char *const prefixes[] = {"PMI_",  "PMIX_",    "OMPI_COMM_WORLD_", "OMPI_MCA_",
                                           "PALS_", "ALPS_APP", "SLURM_STEP"};
    for (size_t i = 0; i < MC_COUNT(prefixes); i++)
        if (mc_starts_with(entry, prefixes[i]))
            return true;
    return false;
}

static bool is_among(const char *entry, const char *const *settings)
{
    for (; *settings; settings++) {
        size_t length = strcspn(*settings, "=");
        if (strncmp(entry, *settings, length) == 0 && entry[length] == '=')
            return true;
    }
    return false;
}

static size_t length_of(const char *const *list)
{
    size_t count = 0;
    while (list[count])
        count++;
    return count;
}

static char **environment_with(struct mc_arena *arena, const char *const *settings)
{
    size_t most = length_of((const char *const *)environ) + length_of(settings), count = 0;
    const char **entries = MC_NEW(arena, const char *, most + 1);
    for (char **entry = environ; *entry; entry++)
        if (!from_launcher(*entry) && !is_among(*entry, settings))
            entries[count++] = *entry;
    for (; *settings; settings++)
        if (strchr(*settings, '='))
            entries[count++] = *settings;
    return (char **)entries;
}

int mc_spawn(const char *const *words, const char *const *settings,
             const posix_spawn_file_actions_t *actions, pid_t *process)
{
    MC_SCOPED_ARENA(arena);
    char **environment = environment_with(&arena, settings ? settings : (const char *[]){NULL});
    sigset_t none, reset;
    sigemptyset(&none);
    sigemptyset(&reset);
    sigaddset(&reset, SIGCHLD);
    sigaddset(&reset, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &reset);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    int problem =
        posix_spawnp(process, words[0], actions, &attributes, (char **)words, environment);
    posix_spawnattr_destroy(&attributes);
    return problem;
}

int mc_wait(pid_t process)
{
    int status;
    while (waitpid(process, &status, 0) < 0)
        if (errno != EINTR)
            return MC_STATUS_LOST;
    return status;
}
