#include "models/c/library.h"

#include "base/io.h"
#include "base/path.h"
#include "base/replace.h"
#include "parallel/ranks.h"

#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <sleef.h>
#include <string.h>
#include <sys/mman.h>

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

/* Models find SLEEF in the program, so the linker must not drop it as unneeded. */
__attribute__((used)) static __typeof__(Sleef_exp_u10) *const keep_sleef = Sleef_exp_u10;

/* Other ranks may share no folder with the first, so they load from memory. The descriptor stays
 * open, because the loader knows a library by its path. */
int mc_library_load(const char *name, struct mc_library library, void **handle,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    if (!library.path) {
        int fd = memfd_create("model", MFD_CLOEXEC);
        if (fd < 0 || !mc_write_at(fd, library.bytes.start, library.bytes.size, 0))
            return mc_fail(err, MC_FAILED, "cannot load %s: %s", name, strerror(errno));
        library.path = mc_sprintf(&arena, "/proc/self/fd/%d", fd);
    }
    *handle = dlopen(mc_path_from(&arena, ".", library.path), RTLD_NOW | RTLD_LOCAL);
    if (*handle)
        return MC_OK;
    const char *reason = dlerror(), *symbol = strstr(reason, "undefined symbol");
    if (symbol)
        return mc_fail(err, MC_BAD_INPUT,
                       "cannot load %s: %s; name its file in MC_SOURCES or its library in "
                       "MC_LIBRARIES (from C++ it must be extern \"C\", from Fortran bind(c))",
                       name, symbol);
    return mc_fail(err, MC_BAD_INPUT, "cannot load %s: %s", name, reason);
}
