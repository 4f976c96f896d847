/* Plain pwrite, not MPI-IO: Open MPI's overflows on long paths, hides the cause of a failed write,
 * and takes a named semaphore that a kill can leave held. */
#include "parallel/shared_file.h"

#include "base/io.h"
#include "parallel/ranks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { BACKLOG_BYTES = 1 << 28 };

struct mc_shared_file {
    const char *path;
    int descriptor;
    atomic_uint_least64_t written;
};

static int outcome(bool done, const char *verb, const struct mc_shared_file *file,
                   struct mc_error *err)
{
    return done ? MC_OK
                : mc_fail(err, MC_FAILED, "cannot %s %s: %s", verb, file->path, strerror(errno));
}

/* NFS clients write back whole cached pages, and so undo each other's writes within one. Direct
 * transfers pass the cache by, and on NFS need no alignment: see nfs(5) and open(2). */
static bool keep_nodes_coherent(int descriptor)
{
    struct statfs disk;
    if (mc_ranks_on_node() == mc_rank_count())
        return true;
    return fstatfs(descriptor, &disk) == 0 &&
           (disk.f_type != NFS_SUPER_MAGIC || fcntl(descriptor, F_SETFL, O_DIRECT) == 0);
}

static void close_file(void *file)
{
    mc_shared_close(file);
}

int mc_shared_open(struct mc_arena *arena, const char *path, bool writable,
                   struct mc_shared_file **file, struct mc_error *err)
{
    *file = MC_NEW(arena, struct mc_shared_file, 1);
    int descriptor = open(path, O_CLOEXEC | (writable ? O_RDWR : O_RDONLY));
    **file = (struct mc_shared_file){.path = path, .descriptor = descriptor};
    int cause = errno;
    mc_arena_on_free(arena, close_file, *file);
    errno = cause;
    return outcome(descriptor >= 0 && keep_nodes_coherent(descriptor), "open", *file, err);
}

/* The kernel would hold back gigabytes, and a stop would then wait for them all. This waits for one
 * part and sends off the next. A failure that it sees is not reported again by a sync. */
static bool limit_backlog(struct mc_shared_file *file, size_t size)
{
    uint64_t before = atomic_fetch_add(&file->written, size);
    if (before / BACKLOG_BYTES == (before + size) / BACKLOG_BYTES)
        return true;
    unsigned flags = SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE;
    return sync_file_range(file->descriptor, 0, 0, flags) == 0 || errno == ENOSYS;
}

int mc_shared_write(struct mc_shared_file *file, uint64_t offset, const void *bytes, size_t size,
                    struct mc_error *err)
{
    bool done = mc_write_at(file->descriptor, bytes, size, offset) && limit_backlog(file, size);
    return outcome(done, "write", file, err);
}

int mc_shared_read(struct mc_shared_file *file, uint64_t offset, void *bytes, size_t size,
                   struct mc_error *err)
{
    return outcome(mc_read_at(file->descriptor, bytes, size, offset), "read", file, err);
}

int mc_shared_sync(struct mc_shared_file *file, struct mc_error *err)
{
    return outcome(mc_sync(file->descriptor), "write", file, err);
}

void mc_shared_close(struct mc_shared_file *file)
{
    if (file)
        mc_close_fd(&file->descriptor);
}
