/* Preloaded into one rank, this imitates an NFS client's cache of names, as nfs(5) describes it:
 * for NFS_SECONDS a name goes on meaning the file that it meant, unless that has been deleted.
 *   NFS_VERSION=3   every name that is looked up afresh also drops those that are cached
 *   NFS_VERSION=4   it does not
 *   NFS_NO_LINKS=1  there are no hard links */
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

enum { MOST_NAMES = 64 };

static struct {
    char name[256];
    int fd;
} cache[MOST_NAMES];
static int count;
static time_t since;

static void drop_names(void)
{
    while (count > 0)
        close(cache[--count].fd);
    since = time(NULL);
}

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

int open(const char *file, int oflag, ...)
{
    va_list rest;
    va_start(rest, oflag);
    int mode = oflag & O_CREAT ? va_arg(rest, int) : 0600;
    va_end(rest);
    if (!setting("NFS_VERSION") || !strstr(file, ".h5") || oflag & O_CREAT)
        return REAL(open)(file, oflag, mode);
    if (time(NULL) - since >= setting("NFS_SECONDS") || count == MOST_NAMES)
        drop_names();
    for (int i = 0; i < count; i++) {
        struct stat cached, present;
        if (strcmp(cache[i].name, file) != 0 || fstat(cache[i].fd, &cached) || !cached.st_nlink)
            continue;
        if (stat(file, &present) || present.st_ino != cached.st_ino)
            fprintf(stderr, "stale name: %s\n", file);
        char handle[64];
        snprintf(handle, sizeof handle, "/proc/self/fd/%d", cache[i].fd);
        return REAL(open)(handle, oflag);
    }
    if (setting("NFS_VERSION") == 3)
        drop_names();
    cache[count].fd = REAL(open)(file, O_PATH | O_CLOEXEC);
    if (cache[count].fd < 0)
        return -1;
    snprintf(cache[count++].name, sizeof cache->name, "%s", file);
    return REAL(open)(file, oflag);
}

int open64(const char *file, int oflag, ...) __attribute__((alias("open")));

int link(const char *from, const char *to)
{
    if (!setting("NFS_NO_LINKS"))
        return REAL(link)(from, to);
    errno = EPERM;
    return -1;
}
