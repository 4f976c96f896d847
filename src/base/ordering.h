/* Sorting of short lists. NaN counts as larger than any number. */
#pragma once

#include <stddef.h>

struct mc_keyed {
    double key;
    size_t index;
};

/* By rising key, then by rising index. */
void mc_sort_keyed(struct mc_keyed *items, size_t count);

/* Sorts them, and gives the one that has this share of the others below it, NaN aside. `count` is
 * at least 1. */
double mc_sort_and_pick(double *values, size_t count, double share);

/* Where `key` is among `count` rising numbers that lie `stride` bytes apart, or SIZE_MAX. */
size_t mc_search_sorted(const double *first, size_t stride, size_t count, double key);
