#include "models/stan/installation.h"

#include "base/path.h"
#include "base/text.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *stanc_in(struct mc_arena *arena, const char *folder)
{
    const char *path = mc_path_from(arena, folder, "bin/stanc");
    return access(path, X_OK) == 0 ? path : NULL;
}

/* Whole paths are compared, since '/' sorts after the '-' of a release candidate. */
static const char *newest_stanc_under(struct mc_arena *arena, const char *parent)
{
    DIR *listing = opendir(parent);
    if (!listing)
        return NULL;
    const char *newest = NULL;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        const char *stanc = stanc_in(arena, mc_path_from(arena, parent, entry->d_name));
        if (stanc && mc_starts_with(entry->d_name, "cmdstan") &&
            (!newest || strverscmp(stanc, newest) > 0))
            newest = stanc;
    }
    closedir(listing);
    return newest;
}

static const char *stanc_on_path(struct mc_arena *arena)
{
    const char *path = getenv("PATH");
    char *rest = mc_strdup(arena, path ? path : ""), real[PATH_MAX];
    for (const char *folder; (folder = strsep(&rest, ":"));) {
        const char *stanc = mc_path_from(arena, *folder ? folder : ".", "stanc");
        if (access(stanc, X_OK) == 0 && realpath(stanc, real))
            return mc_strdup(arena, real);
    }
    return NULL;
}

int mc_cmdstan_find(struct mc_arena *arena, struct mc_cmdstan *cmdstan, struct mc_error *err)
{
    const char *chosen = getenv("CMDSTAN"), *home = getenv("HOME"), *stanc = NULL;
    if (chosen && *chosen) {
        /* CmdStanR lets it name a folder of versions. */
        if (!(stanc = stanc_in(arena, chosen)) && !(stanc = newest_stanc_under(arena, chosen)))
            return mc_fail(err, MC_BAD_INPUT,
                           "CMDSTAN is %s, which holds no bin/stanc; name CmdStan's own folder, "
                           "and run 'make build' there if it is new",
                           chosen);
    } else if (home) {
        stanc = newest_stanc_under(arena, mc_path_from(arena, home, ".cmdstan"));
    }
    if (!stanc && !(stanc = stanc_on_path(arena)))
        return mc_fail(err, MC_BAD_INPUT,
                       "a Stan program needs CmdStan; " MC_CMDSTAN_INSTALL_HINT
                       ", or set CMDSTAN to its folder");
    const char *folder = mc_folder_of(arena, mc_folder_of(arena, stanc));
    bool whole = access(mc_path_from(arena, folder, "stan/lib/stan_math"), R_OK) == 0;
    *cmdstan = (struct mc_cmdstan){stanc, whole ? folder : NULL};
    return MC_OK;
}
