#include "base/space.h"

#include "base/io.h"
#include "base/path.h"
#include "base/size.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

size_t mc_space_free(const char *path)
{
    MC_SCOPED_ARENA(arena);
    struct statvfs disk;
    bool known = statvfs(mc_folder_of(&arena, path), &disk) == 0 && disk.f_blocks > 0;
    return known ? mc_times(disk.f_bavail, disk.f_frsize) : PTRDIFF_MAX;
}

int mc_space_check(const char *path, size_t bytes, struct mc_error *err)
{
    size_t free_bytes = mc_space_free(path);
    if (bytes <= free_bytes)
        return MC_OK;
    return mc_fail(err, MC_FAILED, "%s needs %s, but its disk has %s free", path,
                   mc_text_of_bytes((double)bytes).text, mc_text_of_bytes((double)free_bytes).text);
}

int mc_space_reserve(int fd, const char *path, size_t start, size_t end, struct mc_error *err)
{
    /* Not posix_fallocate, which writes to every block where the file system cannot reserve. */
    int result;
    do
        result = fallocate(fd, 0, (off_t)start, (off_t)(end - start));
    while (result != 0 && errno == EINTR);
    if (result != 0 && (errno == EOPNOTSUPP || errno == ENOSYS))
        result = ftruncate(fd, (off_t)end);
    if (result == 0)
        return MC_OK;
    return mc_fail(err, MC_FAILED, "cannot reserve %s for %s: %s",
                   mc_text_of_bytes((double)(end - start)).text, path, strerror(errno));
}

int mc_space_sync(int fd, const char *path, struct mc_error *err)
{
    if (mc_sync(fd))
        return MC_OK;
    return mc_fail(err, MC_FAILED, "cannot write %s: %s", path, strerror(errno));
}
