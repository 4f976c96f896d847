/* On NFS a name can go on meaning its old file for a minute after another node has renamed that:
 * see "Directory entry caching" in nfs(5). So ranks compare the files that they reach. */
#pragma once

#include "base/arena.h"

/* Collective. Sets the name by which this rank reaches the file that is at `path` for rank 0. That
 * is `path`, or a new link beside it with the same ending, which lasts as long as rank 0's arena.
 * It is `path` also after a failure, or if rank 0 has no such file. */
int mc_shared_name(struct mc_arena *arena, const char *path, const char **name,
                   struct mc_error *err);

/* Removes the links that a killed job left to the files whose names begin with `path`. */
void mc_remove_shared_names(const char *path);
