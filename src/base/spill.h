/* Bytes that are in memory up to a limit, and move to a scratch file when they outgrow it. One that
 * is only read may also stand for an input file. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

struct mc_spill {
    const char *path; /* of an input file */
    int fd;           /* negative while in memory */
    char *memory;
    size_t size, capacity, limit;
};

/* Lengthens it, and says where the new part begins. */
int mc_spill_extend(struct mc_spill *spill, size_t size, uint64_t *offset, struct mc_error *err);
int mc_spill_append(struct mc_spill *spill, const void *from, size_t size, struct mc_error *err);

/* Any number of threads may read and write at once, each in its own places. */
int mc_spill_write(const struct mc_spill *spill, uint64_t offset, const void *from, size_t size,
                   struct mc_error *err);
int mc_spill_read(const struct mc_spill *spill, uint64_t offset, void *into, size_t size,
                  struct mc_error *err);

/* Memory that it was lent, and so has no capacity, is not freed. */
void mc_spill_close(struct mc_spill *spill);
