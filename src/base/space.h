/* Disk space is claimed before it is needed, so that a full disk is found while nothing is lost. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* The bytes that a file at this path may take; PTRDIFF_MAX if its file system gives no size. */
size_t mc_space_free(const char *path);
/* Refuses if that is less than `bytes`. */
int mc_space_check(const char *path, size_t bytes, struct mc_error *err);

/* Lengthens the file to `end` bytes, with blocks from `start` on if the file system can. */
int mc_space_reserve(int fd, const char *path, size_t start, size_t end, struct mc_error *err);

int mc_space_sync(int fd, const char *path, struct mc_error *err);
