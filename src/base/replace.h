/* Putting a new file in the place of an old one. Readers see either, and never a part. The new one
 * is as private, or as shared, as the old. Paths must have had their links followed. */
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <stddef.h>

/* Refuses a folder that cannot be written, and a file that is read-only or no regular one. */
int mc_check_replaceable(const char *path, struct mc_error *err);

/* Makes an empty file, in place of any, that is open to nobody who cannot open `like`. */
int mc_create_draft(const char *path, const char *like, struct mc_error *err);

/* Renames a file that has been synced, and makes the new name last through a power cut. */
int mc_move_into_place(const char *from, const char *to, struct mc_error *err);

/* From memory. A failure leaves its reason in errno. */
bool mc_replace_file(const char *path, const void *bytes, size_t size);
