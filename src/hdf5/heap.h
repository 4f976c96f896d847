/* Values of variable length, such as strings, lie in a file's global heap. That has no checksum,
 * and where it is damaged HDF5 crashes or hangs. So it is read here, with every bound checked. */
#pragma once

#include "input/span.h"

#include <hdf5.h>

/* A type that any variable-length value can be read as, which gives a struct mc_heap_id. */
hid_t mc_heap_id_type(void);
void mc_heap_forget_type(void);

struct mc_heap_id {
    unsigned char bytes[16];
};

/* Copies the `count` values from the open file, whose addresses count from `base`. NULL if the heap
 * is damaged. */
struct mc_span *mc_heap_read(struct mc_arena *arena, int fd, uint64_t base,
                             const struct mc_heap_id *ids, size_t count);
