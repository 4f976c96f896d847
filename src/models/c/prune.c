#include "models/c/prune.h"

#include "base/ordering.h"
#include "base/path.h"
#include "models/c/files.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* No build takes a day, so an entry that is empty and older is not being filled. */
static const double most_bytes = 1e9, most_days = 90, building_days = 1;

/* The paths of the members whose names are a hash and this ending. */
static struct mc_strings list_hashed(struct mc_arena *arena, const char *folder, const char *ending)
{
    struct mc_strings paths = {0};
    DIR *listing = opendir(folder);
    if (!listing)
        return paths;
    for (const struct dirent *member; (member = readdir(listing));)
        if (member->d_type != DT_LNK && strspn(member->d_name, "0123456789abcdef") == 16 &&
            strcmp(member->d_name + 16, ending) == 0)
            mc_append(arena, &paths, mc_path_from(arena, folder, member->d_name));
    closedir(listing);
    return paths;
}

static struct stat status_of(const char *path)
{
    struct stat status = {.st_mtime = time(NULL)};
    lstat(path, &status);
    return status;
}

static double days_unused(const char *path)
{
    return difftime(time(NULL), status_of(path).st_mtime) / 86400;
}

void mc_prune_cache(const char *root)
{
    MC_SCOPED_ARENA(arena);
    struct mc_strings entries = list_hashed(&arena, root, ""), libraries = {0};
    for (size_t i = 0; i < entries.count; i++) {
        struct mc_strings own = list_hashed(&arena, entries.items[i], ".so");
        mc_append_all(&arena, &libraries, own);
        if (own.count == 0 && days_unused(entries.items[i]) > building_days)
            mc_remove_tree(entries.items[i]);
    }
    struct mc_keyed *by_age = MC_NEW(&arena, struct mc_keyed, libraries.count);
    for (size_t i = 0; i < libraries.count; i++)
        by_age[i] = (struct mc_keyed){days_unused(libraries.items[i]), i};
    mc_sort_keyed(by_age, libraries.count);
    double bytes = 0;
    for (size_t i = 0; i < libraries.count; i++) {
        const char *path = libraries.items[by_age[i].index];
        bytes += (double)status_of(path).st_size;
        if (bytes > most_bytes || by_age[i].key > most_days)
            unlink(path);
    }
}
