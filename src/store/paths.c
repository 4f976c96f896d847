#include "store/paths.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define PARTIAL ".partial"
#define BEST PARTIAL ".best"

struct mc_paths mc_paths_of(struct mc_arena *arena, const char *output)
{
    output = mc_follow_links(arena, output);
    return (struct mc_paths){.output = output,
                             .partial = mc_sprintf(arena, "%s" PARTIAL, output),
                             .lock = mc_sprintf(arena, "%s.lock", output),
                             .best = mc_sprintf(arena, "%s" BEST, output),
                             .next_best = mc_sprintf(arena, "%s" PARTIAL ".next", output),
                             .tables = mc_sprintf(arena, "%s" PARTIAL ".tables", output),
                             .pilot = mc_sprintf(arena, "%s" PARTIAL ".pilot", output)};
}

bool mc_is_best_so_far(const char *path)
{
    return mc_ends_with(path, BEST);
}

const char *mc_finished_name(struct mc_arena *arena, const char *path)
{
    const char *ending = mc_is_best_so_far(path) ? BEST : PARTIAL;
    if (!mc_ends_with(path, ending))
        return path;
    return mc_sprintf(arena, "%.*s", (int)(strlen(path) - strlen(ending)), path);
}

const char *mc_run_label(struct mc_arena *arena, const char *path)
{
    return mc_is_best_so_far(path) ? mc_finished_name(arena, path) : path;
}

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

size_t mc_files_meant(struct mc_arena *arena, const char *name, const char **files)
{
    const char *output = mc_finished_name(arena, name);
    struct mc_paths paths = mc_paths_of(arena, output);
    size_t count = 0;
    if (exists(paths.best))
        files[count++] = paths.best;
    if (exists(paths.partial))
        files[count++] = paths.partial;
    bool finished = output == name && exists(name);
    if (finished && count)
        mc_note("%s is an EARLIER run: one that is to extend or replace it has not finished. To "
                "read that one, name %s",
                name, paths.partial);
    if (count && !finished)
        return count;
    files[0] = name;
    return 1;
}

const char *mc_tables_beside(struct mc_arena *arena, const char *path)
{
    if (!mc_is_best_so_far(path))
        return path;
    const char *tables = mc_paths_of(arena, mc_finished_name(arena, path)).tables;
    return exists(tables) ? tables : path;
}
