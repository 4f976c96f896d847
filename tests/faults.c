/* Preloaded into mcsweep, this makes the file system misbehave as the environment asks:
 *   FAULT_FULL_AT=N   the Nth write to a .partial file, and all later ones, find the disk full
 *   FAULT_KILL_AT=N   the process is killed before its Nth write, sync, rename or unlink
 *   FAULT_PLAIN=1     there is no flock and no fallocate
 *   FAULT_ROOT=DIR    what the kernel says of cgroups is read below this folder */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int reached(const char *variable, atomic_long *count)
{
    const char *limit = getenv(variable);
    return limit && ++*count >= strtol(limit, NULL, 10);
}

static void perhaps_die(void)
{
    static atomic_long count;
    if (reached("FAULT_KILL_AT", &count))
        raise(SIGKILL);
}

static int fail_with(int cause)
{
    errno = cause;
    return -1;
}

static int is_full(int fd)
{
    static atomic_long count;
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".partial") &&
           reached("FAULT_FULL_AT", &count);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    perhaps_die();
    return is_full(fd) ? fail_with(ENOSPC) : REAL(pwrite64)(fd, buf, n, offset);
}

ssize_t pwrite(int fd, const void *buf, size_t nbytes, off_t offset)
{
    return pwrite64(fd, buf, nbytes, offset);
}

/* A kill loses nothing that the kernel has, so tests need not wait for the disk. */
int fsync(int fd)
{
    (void)fd;
    perhaps_die();
    return 0;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

int rename(const char *old, const char *new)
{
    perhaps_die();
    return REAL(rename)(old, new);
}

int unlink(const char *name)
{
    perhaps_die();
    return REAL(unlink)(name);
}

int flock(int fd, int operation)
{
    return getenv("FAULT_PLAIN") ? fail_with(ENOSYS) : REAL(flock)(fd, operation);
}

int fallocate64(int fd, int mode, off64_t offset, off64_t len)
{
    return getenv("FAULT_PLAIN") ? fail_with(EOPNOTSUPP) : REAL(fallocate64)(fd, mode, offset, len);
}

FILE *fopen64(const char *filename, const char *modes)
{
    char path[4096];
    const char *root = getenv("FAULT_ROOT");
    snprintf(path, sizeof path, "%s%s", root && strstr(filename, "/cgroup") ? root : "", filename);
    return REAL(fopen64)(path, modes);
}
