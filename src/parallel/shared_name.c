#include "parallel/shared_name.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/io.h"
#include "base/path.h"
#include "base/stop.h"
#include "base/text.h"
#include "parallel/ranks.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".mcsweep-link-"
enum { TAG_LENGTH = 17, RETRY_MICROSECONDS = 500000 };
static const double cache_seconds = 65; /* a little over acdirmax's default */

/* The server gives all clients the same inode numbers, but each has its own device numbers. */
struct identity {
    uint64_t inode, size;
    bool found;
};

/* By opening, since only that revalidates what is cached of the file itself. */
static struct identity identify(const char *path)
{
    MC_SCOPED_FD(fd) = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat file;
    if (fd < 0 || fstat(fd, &file) != 0 || !S_ISREG(file.st_mode))
        return (struct identity){0};
    return (struct identity){file.st_ino, (uint64_t)file.st_size, true};
}

static int compare(const char *path, const char *name, bool *reached, struct mc_error *err)
{
    struct identity mine = identify(name), first = mine;
    mc_broadcast(&first, sizeof first, 0);
    *reached = !first.found || (mine.found && mine.inode == first.inode && mine.size == first.size);
    return mc_agree(*reached ? MC_OK
                             : mc_fail(err, MC_FAILED,
                                       "rank %zu does not reach the same file as rank 0 under the "
                                       "name %s; put it on a shared file system",
                                       mc_rank(), path),
                    err);
}

static const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void remove_link(void *path)
{
    unlink(path);
}

/* No node can have cached a name that never was. Leaves `made` empty if there can be no link. */
static void make_link(struct mc_arena *arena, const char *path, char made[PATH_MAX])
{
    double unique[] = {mc_now(), getpid()};
    const char *target = mc_follow_links(arena, path);
    char *name = mc_sprintf(arena, "%s/" PREFIX "%016" PRIx64 "-%s", mc_folder_of(arena, target),
                            mc_hash(0, unique, sizeof unique), last_part(target));
    if (link(target, name) != 0)
        return;
    mc_arena_on_free(arena, remove_link, name);
    snprintf(made, PATH_MAX, "%s", name);
}

/* Whether some node may still hold names from before the folder's last change. */
static bool may_be_cached(const char *path, double waiting_since)
{
    MC_SCOPED_ARENA(arena);
    struct stat folder;
    bool may = mc_rank() == 0 && !mc_stop_requested() && mc_now() < waiting_since + cache_seconds &&
               stat(mc_folder_of(&arena, mc_follow_links(&arena, path)), &folder) == 0 &&
               difftime(time(NULL), folder.st_mtime) < 2 * cache_seconds;
    mc_broadcast(&may, sizeof may, 0);
    return may;
}

int mc_shared_name(struct mc_arena *arena, const char *path, const char **name,
                   struct mc_error *err)
{
    bool reached, through_link;
    *name = path;
    if (mc_rank_count() == 1 || compare(path, path, &reached, err) == MC_OK)
        return MC_OK;

    char link_name[PATH_MAX] = "";
    if (mc_rank() == 0)
        make_link(arena, path, link_name);
    mc_broadcast(link_name, sizeof link_name, 0);
    if (*link_name) {
        MC_TRY(compare(path, reached ? path : link_name, &through_link, err));
        *name = reached ? path : mc_strdup(arena, link_name);
        return MC_OK;
    }
    for (double begun = mc_now(); may_be_cached(path, begun);) {
        usleep(RETRY_MICROSECONDS);
        if (compare(path, path, &reached, err) == MC_OK)
            return MC_OK;
    }
    return mc_agree(mc_stop_requested() ? MC_STOPPED : MC_OK, err) ? MC_STOPPED : MC_FAILED;
}

void mc_remove_shared_names(const char *path)
{
    MC_SCOPED_ARENA(arena);
    DIR *folder = opendir(mc_folder_of(&arena, path));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (mc_starts_with(entry->d_name, PREFIX) &&
            strlen(entry->d_name) > strlen(PREFIX) + TAG_LENGTH &&
            mc_starts_with(entry->d_name + strlen(PREFIX) + TAG_LENGTH, last_part(path)))
            unlinkat(dirfd(folder), entry->d_name, 0);
    closedir(folder);
}
