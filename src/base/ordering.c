#include "base/ordering.h"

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

double mc_sort_and_pick(double *values, size_t count, double share)
{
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
