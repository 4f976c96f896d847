#include "base/io.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

void mc_close_fd(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

/* False if there is no point in going on after a call that moved `moved` bytes. */
static bool advance(ssize_t moved, size_t *done)
{
    if (moved < 0)
        return errno == EINTR;
    if (moved == 0)
        errno = ENODATA;
    *done += (size_t)moved;
    return moved > 0;
}

bool mc_read_at(int fd, void *bytes, size_t size, uint64_t offset)
{
    for (size_t done = 0; done < size;)
        if (!advance(pread(fd, (char *)bytes + done, size - done, (off_t)(offset + done)), &done))
            return false;
    return true;
}

bool mc_write_at(int fd, const void *bytes, size_t size, uint64_t offset)
{
    const char *from = bytes;
    for (size_t done = 0; done < size;)
        if (!advance(pwrite(fd, from + done, size - done, (off_t)(offset + done)), &done))
            return false;
    return true;
}

bool mc_sync(int fd)
{
    return fdatasync(fd) == 0 || errno == EINVAL;
}

static bool is_in_memory(const char *folder)
{
    struct statfs disk;
    return statfs(folder, &disk) == 0 && (disk.f_type == TMPFS_MAGIC || disk.f_type == RAMFS_MAGIC);
}

/* What is spilled to memory counts against a job's limit. SLURM sets TMPDIR to /tmp, which is often
 * held there. */
static const char *scratch_space(void)
{
    const char *folder = getenv("TMPDIR"), *usual = "/var/tmp";
    if (!folder || !*folder)
        return usual;
    return is_in_memory(folder) && !is_in_memory(usual) && access(usual, W_OK | X_OK) == 0 ? usual
                                                                                           : folder;
}

int mc_scratch_open(int *fd, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    char *path = mc_sprintf(&arena, "%s/mcsweep-XXXXXX", scratch_space());
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd < 0)
        return mc_scratch_failed(err);
    unlink(path);
    return MC_OK;
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void *path)
{
    nftw(path, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

int mc_scratch_folder(struct mc_arena *arena, char *path, struct mc_error *err)
{
    snprintf(path, PATH_MAX, "%s/mcsweep-XXXXXX", scratch_space());
    if (!mkdtemp(path))
        return mc_scratch_failed(err);
    mc_arena_on_free(arena, remove_folder, path);
    return MC_OK;
}

int mc_scratch_failed(struct mc_error *err)
{
    return mc_fail(
        err, MC_FAILED,
        "cannot use scratch space in %s: %s; set TMPDIR to a folder on a disk with room, or raise "
        "--memory",
        scratch_space(), strerror(errno));
}

int mc_finish_file(FILE *file, const char *path, int status, struct mc_error *err)
{
    bool written = fflush(file) == 0 && !ferror(file) && mc_sync(fileno(file));
    if ((fclose(file) != 0 || !written) && status == MC_OK)
        return mc_fail(err, MC_FAILED, "cannot write %s: %s", path, strerror(errno));
    return status;
}
