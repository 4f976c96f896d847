/* Sorts records that need not fit in memory. Each begins with the doubles that are its keys. */
#pragma once

#include "base/spill.h"

struct mc_sorter {
    size_t record_bytes, keys;
    void *buffer;
    size_t room; /* records in the buffer: at least the square root of their number */
    /* Sorts the first `count` of them. It may leave them elsewhere, and says where. */
    int (*sort)(void *context, size_t count, const void **sorted, struct mc_error *err);
    void *context;
};

struct mc_spill_place {
    struct mc_spill *spill;
    uint64_t offset;
};

/* Spoils `from`. The two places may be the same only if all records fit the buffer. */
int mc_external_sort(const struct mc_sorter *sorter, size_t count, struct mc_spill_place from,
                     struct mc_spill_place into, struct mc_error *err);

/* As for qsort. No key may be NaN. */
static inline int mc_compare_keys(const double *a, const double *b, size_t keys)
{
    for (size_t i = 0; i < keys; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}
