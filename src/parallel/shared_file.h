/* Bytes at offsets in a file that all ranks write, each in its own places.
 * No call is collective, and any thread may make one. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

struct mc_shared_file;

int mc_shared_open(struct mc_arena *arena, const char *path, bool writable,
                   struct mc_shared_file **file, struct mc_error *err);
int mc_shared_write(struct mc_shared_file *file, uint64_t offset, const void *bytes, size_t size,
                    struct mc_error *err);
int mc_shared_read(struct mc_shared_file *file, uint64_t offset, void *bytes, size_t size,
                   struct mc_error *err);
/* Returns once this rank's writes are on the disk. */
int mc_shared_sync(struct mc_shared_file *file, struct mc_error *err);
/* Reports nothing: sync first. NULL is allowed. Freeing its arena closes it too. */
void mc_shared_close(struct mc_shared_file *file);
