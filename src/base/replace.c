#include "base/replace.h"

#include "base/io.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* As in /tmp. */
static bool is_anothers_in_a_sticky_folder(const struct stat *file, const char *folder_path)
{
    struct stat folder;
    uid_t me = geteuid();
    return me != 0 && me != file->st_uid && stat(folder_path, &folder) == 0 &&
           folder.st_mode & S_ISVTX && me != folder.st_uid;
}

int mc_check_replaceable(const char *path, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const char *folder = mc_folder_of(&arena, path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if ((!exists && errno != ENOENT) || access(folder, W_OK | X_OK) != 0)
        return mc_fail(err, MC_BAD_INPUT, "cannot write %s: %s; choose another output with -o",
                       path, strerror(errno));
    if (!exists)
        return MC_OK;
    if (!S_ISREG(old.st_mode))
        return mc_fail(err, MC_BAD_INPUT, "%s is not a regular file; name one with -o", path);
    if (is_anothers_in_a_sticky_folder(&old, folder))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s can be replaced only by its owner; choose another output with -o", path);
    /* A rename would replace it all the same. The mode speaks to root too. */
    if (!(old.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) || access(path, W_OK) != 0)
        return mc_fail(
            err, MC_BAD_INPUT,
            "%s is read-only; allow changes with chmod u+w, or choose another output with -o",
            path);
    return MC_OK;
}

static void take_permissions(const char *path, const struct stat *old, mode_t more)
{
    mode_t mode = old->st_mode & ACCESSPERMS;
    /* Only root can keep the owner. Another group gets no more than everybody has. */
    if (chown(path, old->st_uid, old->st_gid) != 0 && chown(path, (uid_t)-1, old->st_gid) != 0)
        mode = (mode & ~(mode_t)S_IRWXG) | (mode & S_IRWXO) << 3;
    chmod(path, mode | more);
}

int mc_create_draft(const char *path, const char *like, struct mc_error *err)
{
    struct stat old;
    bool exists = stat(like, &old) == 0;
    unlink(path);
    MC_SCOPED_FD(fd) = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (fd < 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "cannot write %s: %s; name a file in a writable folder with -o", path,
                       strerror(errno));
    if (exists)
        take_permissions(path, &old, S_IRUSR | S_IWUSR);
    return MC_OK;
}

static bool take_place(const char *from, const char *to)
{
    struct stat old;
    if (stat(to, &old) == 0)
        take_permissions(from, &old, 0);
    return rename(from, to) == 0;
}

int mc_move_into_place(const char *from, const char *to, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    if (!take_place(from, to))
        return mc_fail(err, MC_FAILED, "cannot rename %s to %s: %s", from, to, strerror(errno));
    /* Not every file system can sync a folder, and either name is safe to go on from. */
    MC_SCOPED_FD(folder) = open(mc_folder_of(&arena, to), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0)
        fsync(folder);
    return MC_OK;
}

bool mc_replace_file(const char *path, const void *bytes, size_t size)
{
    /* A private folder gives a unique name to a file that still takes its mode from the umask. */
    MC_SCOPED_ARENA(arena);
    char *folder = mc_sprintf(&arena, "%s/.mcsweep-XXXXXX", mc_folder_of(&arena, path));
    if (!mkdtemp(folder))
        return false;
    const char *draft = mc_path_from(&arena, folder, "draft");
    int fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    bool done = fd >= 0 && mc_write_at(fd, bytes, size, 0) && mc_sync(fd);
    done = fd >= 0 && close(fd) == 0 && done && take_place(draft, path);
    int cause = errno;
    unlink(draft);
    rmdir(folder);
    errno = cause;
    return done;
}
