#include "models/c/files.h"

#include "base/hash.h"
#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

void mc_append(struct mc_arena *arena, struct mc_strings *list, const char *item)
{
    size_t held = list->count + 1;
    if (!list->items)
        list->items = MC_NEW(arena, const char *, 1);
    list->items = (const char **)mc_grow(arena, (void *)list->items, held, sizeof *list->items);
    list->items[list->count++] = item;
}

void mc_append_all(struct mc_arena *arena, struct mc_strings *list, struct mc_strings more)
{
    for (size_t i = 0; i < more.count; i++)
        mc_append(arena, list, more.items[i]);
}

bool mc_read_file(struct mc_arena *arena, const char *path, struct mc_contents *bytes)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    struct stat status;
    bool ok = fstat(fd, &status) == 0;
    if (ok && !S_ISREG(status.st_mode)) {
        errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
        ok = false;
    }
    if (ok) {
        bytes->size = (size_t)status.st_size;
        bytes->start = mc_alloc(arena, bytes->size + 1, 1);
        ok = mc_read_at(fd, bytes->start, bytes->size, 0);
    }
    close(fd);
    return ok;
}

bool mc_hash_files(struct mc_strings paths, uint64_t *hash)
{
    *hash = 0;
    for (size_t i = 0; i < paths.count; i++) {
        MC_SCOPED_ARENA(arena);
        struct mc_contents bytes;
        if (!mc_read_file(&arena, paths.items[i], &bytes))
            return false;
        *hash = mc_hash(*hash, bytes.start, bytes.size);
    }
    return true;
}

bool mc_make_folders(const char *path)
{
    MC_SCOPED_ARENA(arena);
    char *copy = mc_sprintf(&arena, "%s/", path);
    for (char *slash = copy; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (access(copy, F_OK) != 0 && mkdir(copy, 0700) != 0 && errno != EEXIST)
            return false;
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void mc_remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}
