#include "models/c/library.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/path.h"
#include "base/replace.h"
#include "base/text.h"
#include "parallel/ranks.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool mc_library_is_whole(struct mc_contents bytes)
{
    Elf64_Ehdr header;
    if (bytes.size < sizeof header || memcmp(bytes.start, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, bytes.start, sizeof header);
    return header.e_shoff <= bytes.size &&
           (size_t)header.e_shnum * header.e_shentsize <= bytes.size - header.e_shoff;
}

int mc_library_read(struct mc_arena *arena, const char *path, struct mc_library *library,
                    struct mc_error *err)
{
    library->path = path;
    if (!mc_read_file(arena, path, &library->bytes))
        return mc_fail(err, MC_BAD_INPUT, "cannot read the model %s: %s", path, strerror(errno));
    if (!mc_library_is_whole(library->bytes))
        return mc_fail(err, MC_BAD_INPUT,
                       "%s is not a whole shared library; make it again with 'mcsweep compile'",
                       path);
    return MC_OK;
}

int mc_library_write(struct mc_library library, const char *path, struct mc_error *err)
{
    if (!mc_replace_file(path, library.bytes.start, library.bytes.size))
        return mc_fail(err, MC_BAD_INPUT, "cannot write %s: %s; choose another place with -o", path,
                       strerror(errno));
    return MC_OK;
}

void mc_library_broadcast(struct mc_arena *arena, struct mc_library *library)
{
    mc_broadcast(&library->bytes.size, sizeof library->bytes.size, 0);
    if (mc_rank() != 0)
        library->bytes.start = mc_alloc(arena, library->bytes.size, 1);
    mc_broadcast(library->bytes.start, library->bytes.size, 0);
}

struct search {
    const char *name; /* of a file in memory */
    const char *path; /* of the loaded library that is that file */
};

static int find_loaded(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    char target[128] = "";
    if (mc_starts_with(loaded->dlpi_name, "/proc/") &&
        readlink(loaded->dlpi_name, target, sizeof target - 1) > 0 && strstr(target, search->name))
        search->path = loaded->dlpi_name;
    return search->path != NULL;
}

/* The descriptor stays open, because the loader knows a library by its path. That names the process
 * by its number, for the sake of debuggers. NULL with a reason for dlerror, or else in errno. */
static void *load_from_memory(struct mc_contents bytes)
{
    MC_SCOPED_ARENA(arena);
    struct search search = {
        .name = mc_sprintf(&arena, "mcsweep-%016" PRIx64, mc_hash(0, bytes.start, bytes.size))};
    if (dl_iterate_phdr(find_loaded, &search))
        return dlopen(search.path, RTLD_NOW | RTLD_LOCAL);
    char self[PATH_MAX];
    int fd = memfd_create(search.name, MFD_CLOEXEC);
    void *handle = NULL;
    if (fd >= 0 && mc_write_at(fd, bytes.start, bytes.size, 0) && realpath("/proc/self", self))
        handle = dlopen(mc_sprintf(&arena, "%s/fd/%d", self, fd), RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        mc_close_fd(&fd);
    return handle;
}

/* A copy in memory needs no shared folder, nor one that may hold programs, and does not mind what
 * becomes of the file. The file itself is the fallback, as for a library that finds others through
 * $ORIGIN. */
int mc_library_load(const char *name, struct mc_library library, void **handle,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    dlerror();
    *handle = load_from_memory(library.bytes);
    const char *reason = *handle ? "" : dlerror();
    reason = mc_strdup(&arena, reason ? reason : strerror(errno));
    if (!*handle && library.path)
        *handle = dlopen(mc_path_from(&arena, ".", library.path), RTLD_NOW | RTLD_LOCAL);
    if (*handle)
        return MC_OK;
    const char *symbol = strstr(reason, "undefined symbol");
    if (symbol)
        return mc_fail(err, MC_BAD_INPUT,
                       "cannot load %s: %s; name its file in MC_SOURCES or its library in "
                       "MC_LIBRARIES (from C++ it must be extern \"C\", from Fortran bind(c))",
                       name, symbol);
    return mc_fail(err, MC_BAD_INPUT, "cannot load %s: %s", name, reason);
}
