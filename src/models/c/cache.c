/* An entry is a folder, named after the source's path and the recipe's key. It holds the
 * list of the files that the last build read, and libraries named after those files' contents.
 * Each file appears by a rename, so the lock only saves work. */
#include "models/c/cache.h"

#include "base/hash.h"
#include "base/io.h"
#include "base/path.h"
#include "base/replace.h"
#include "models/c/prune.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* NULL if there is no home for it. */
static const char *entry_for(struct mc_arena *arena, const char *source,
                             const struct mc_recipe *recipe)
{
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (!cache || cache[0] != '/')
        cache = home && home[0] == '/' ? mc_path_from(arena, home, ".cache") : NULL;
    uint64_t key = recipe->self_contained ? recipe->key : mc_hash_text(recipe->key, source);
    return cache ? mc_sprintf(arena, "%s/mcsweep/%016" PRIx64, cache, key) : NULL;
}

static const char *library_path(struct mc_arena *arena, const char *entry, uint64_t hash)
{
    return mc_sprintf(arena, "%s/%016" PRIx64 ".so", entry, hash);
}

static bool look_up(struct mc_arena *arena, const char *entry, struct mc_library *library)
{
    struct mc_contents list;
    if (!mc_read_file(arena, mc_path_from(arena, entry, "inputs"), &list))
        return false;
    struct mc_strings inputs = {0};
    for (const char *at = list.start; at < list.start + list.size; at += strlen(at) + 1)
        mc_append(arena, &inputs, at);
    uint64_t hash;
    if (!mc_hash_files(inputs, &hash))
        return false;
    library->path = library_path(arena, entry, hash);
    utimensat(AT_FDCWD, library->path, NULL, 0); /* marks it as in use */
    return mc_read_file(arena, library->path, &library->bytes) &&
           mc_library_is_whole(library->bytes);
}

static const char *store(struct mc_arena *arena, const char *entry, const struct mc_built *built)
{
    size_t size = 0;
    for (size_t i = 0; i < built->inputs.count; i++)
        size += strlen(built->inputs.items[i]) + 1;
    char *list = mc_alloc(arena, size, 1), *at = list;
    for (size_t i = 0; i < built->inputs.count; i++)
        at = stpcpy(at, built->inputs.items[i]) + 1;
    const char *path = library_path(arena, entry, built->hash);
    bool stored = mc_make_folders(entry) &&
                  mc_replace_file(path, built->library.start, built->library.size) &&
                  mc_replace_file(mc_path_from(arena, entry, "inputs"), list, size);
    return stored ? path : NULL;
}

int mc_cannot_compile_in(const char *work, struct mc_error *err)
{
    return mc_fail(err, MC_FAILED, "cannot compile in %s: %s; set TMPDIR to a writable folder",
                   work, strerror(errno));
}

/* On the node's own disk, which is quicker than a shared home and has no quota. */
static int build_aside(struct mc_arena *arena, const char *source, const struct mc_recipe *recipe,
                       struct mc_built *built, struct mc_error *err)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && folder[0] == '/' ? folder : "/tmp";
    char *work = mc_sprintf(arena, "%s/mcsweep-XXXXXX", folder);
    if (!mkdtemp(work))
        return mc_cannot_compile_in(folder, err);
    int status = recipe->build(arena, recipe->context, source, work, built, err);
    mc_remove_tree(work);
    return status;
}

static int build_and_store(struct mc_arena *arena, const char *source,
                           const struct mc_recipe *recipe, const char *entry,
                           struct mc_library *library, struct mc_error *err)
{
    struct mc_built built;
    MC_TRY(build_aside(arena, source, recipe, &built, err));
    if (built.edited)
        MC_TRY(build_aside(arena, source, recipe, &built, err));
    if (built.edited)
        return mc_fail(err, MC_BAD_INPUT,
                       "the files of %s keep changing while it compiles; try again", source);
    *library = (struct mc_library){entry ? store(arena, entry, &built) : NULL, built.library};
    if (entry)
        mc_prune_cache(mc_folder_of(arena, entry));
    if (!library->path)
        mc_note("the compiled model cannot be cached; set XDG_CACHE_HOME to a writable folder");
    return MC_OK;
}

int mc_library_of(struct mc_arena *arena, const char *source, const struct mc_recipe *recipe,
                  struct mc_library *library, struct mc_error *err)
{
    /* The file itself may be a link, whose includes are found beside the link. */
    char folder[PATH_MAX];
    struct mc_contents text;
    if (!mc_read_file(arena, source, &text) || !realpath(mc_folder_of(arena, source), folder))
        return mc_fail(err, MC_BAD_INPUT, "cannot read the model %s: %s", source, strerror(errno));
    source = mc_path_from(arena, folder, basename(source));

    const char *entry = entry_for(arena, source, recipe);
    if (entry && look_up(arena, entry, library))
        return MC_OK;
    MC_SCOPED_FD(lock) = -1;
    if (entry && mc_make_folders(entry))
        lock = open(mc_path_from(arena, entry, "lock"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    bool found = lock >= 0 && flock(lock, LOCK_EX) == 0 && look_up(arena, entry, library);
    return found ? MC_OK : build_and_store(arena, source, recipe, entry, library, err);
}
