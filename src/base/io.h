/* Whole transfers at an offset, and scratch files. Failures leave the reason in errno. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* Declares a descriptor that is closed when it goes out of scope, unless it is negative. */
#define MC_SCOPED_FD(name) int name __attribute__((cleanup(mc_close_fd)))
void mc_close_fd(int *fd);

/* The end of the file counts as ENODATA. */
bool mc_read_at(int fd, void *bytes, size_t size, uint64_t offset);
bool mc_write_at(int fd, const void *bytes, size_t size, uint64_t offset);
/* Waits for the disk. A file system that cannot sync is no failure. */
bool mc_sync(int fd);
/* Syncs and closes. Returns `status`, or if that is MC_OK any failure to write. */
int mc_finish_file(FILE *file, const char *path, int status, struct mc_error *err);

/* A nameless file in $TMPDIR or, if that is in memory or unset, /var/tmp, which is gone once it is
 * closed or the process dies. */
int mc_scratch_open(int *fd, struct mc_error *err);
/* A new folder there, whose name goes to path[PATH_MAX]. Freeing `arena` removes it, files and all.
 */
int mc_scratch_folder(struct mc_arena *arena, char *path, struct mc_error *err);
/* Reports errno after a failed transfer to or from such a file. */
int mc_scratch_failed(struct mc_error *err);
