#include "base/ordering.h"

#include "base/arena.h"
#include "base/float_order.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

static int compare_values(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    if (isnan(a) || isnan(b))
        return !!isnan(a) - !!isnan(b);
    return (a > b) - (a < b);
}

static int compare_keyed(const void *first, const void *second)
{
    const struct mc_keyed *a = first, *b = second;
    int order = compare_values(&a->key, &b->key);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

void mc_sort_keyed(struct mc_keyed *items, size_t count)
{
    qsort(items, count, sizeof *items, compare_keyed);
}

/* By bytes, from the least significant. */
static void sort_by_radix(double *values, size_t count)
{
    enum { BYTES = sizeof(uint64_t) };
    MC_SCOPED_ARENA(arena);
    uint64_t *from = mc_buffer(&arena, 2 * count, sizeof *from), *to = from + count;
    size_t places[BYTES][256] = {0};
    for (size_t i = 0; i < count; i++) {
        from[i] = mc_ordered_bits(isnan(values[i]) ? fabs(values[i]) : values[i]);
        for (size_t byte = 0; byte < BYTES; byte++)
            places[byte][from[i] >> 8 * byte & 255]++;
    }
    for (size_t byte = 0; byte < BYTES; byte++) {
        for (size_t digit = 0, before = 0; digit < 256; digit++) {
            before += places[byte][digit];
            places[byte][digit] = before - places[byte][digit];
        }
        for (size_t i = 0; i < count; i++)
            to[places[byte][from[i] >> 8 * byte & 255]++] = from[i];
        uint64_t *sorted = to;
        to = from;
        from = sorted;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = mc_from_ordered_bits(from[i]);
}

double mc_sort_and_pick(double *values, size_t count, double share)
{
    enum { FEW = 128 };
    if (count > FEW)
        sort_by_radix(values, count);
    else
        qsort(values, count, sizeof *values, compare_values);
    while (count > 1 && isnan(values[count - 1]))
        count--;
    return values[(size_t)(share * (double)(count - 1) + 0.5)];
}

size_t mc_search_sorted(const double *first, size_t stride, size_t count, double key)
{
    const char *found = bsearch(&key, first, count, stride, compare_values);
    return found ? (size_t)(found - (const char *)first) / stride : SIZE_MAX;
}
