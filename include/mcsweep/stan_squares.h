/* The sufficient statistics of a Stan program's sum of squares, which its setup makes. */
#pragma once

#include <math.h>
#include <stdlib.h>
#include <string.h>

static inline int mc_stan_compare_rows(const void *first, const void *second)
{
    const double *a = first, *b = second;
    for (long k = 1; k < (long)a[0]; k++)
        if (a[k] != b[k])
            return a[k] < b[k] ? -1 : 1;
    return 0;
}

/* A Givens rotation of two rows, which makes b[0] zero. */
static inline void mc_stan_rotate(double *a, double *b, long count)
{
    if (b[0] == 0)
        return;
    double larger = fabs(a[0]) > fabs(b[0]) ? a[0] : b[0], c = a[0] / larger, s = b[0] / larger;
    double norm = sqrt(c * c + s * s);
    c /= norm;
    s /= norm;
    for (long k = 0; k < count; k++) {
        double above = a[k];
        a[k] = c * above + s * b[k];
        b[k] = k ? c * b[k] - s * above : 0;
    }
}

/* Leaves R of the columns from `first` on, and gives its number of rows. Halves are factored
 * first, so that rounding errors grow only with the logarithm of the count. */
static __attribute__((cold, unused)) long mc_stan_triangulate(double *rows, long count, long first,
                                                              long width)
{
    long columns = width - first;
    if (count <= columns)
        return count;
    if (count > 8 * columns) {
        double *rest = rows + count / 2 * width;
        mc_stan_triangulate(rows, count / 2, first, width);
        mc_stan_triangulate(rest, count - count / 2, first, width);
        memmove(rows + columns * width, rest, (size_t)(columns * width) * sizeof *rows);
        count = 2 * columns;
    }
    for (long j = 0; j < columns; j++)
        for (long i = j + 1; i < count; i++)
            mc_stan_rotate(rows + j * width + first + j, rows + i * width + first + j, columns - j);
    return columns;
}

/* table[0] gets the number of rows that are left. They follow it, and each has a place for the
 * width, the keys, and then coefficients. Rows with the same keys are replaced by their R. */
static __attribute__((cold, unused)) void mc_stan_compress(double *table, long count, long keys,
                                                           long width)
{
    double *rows = table + 1;
    size_t bytes = (size_t)width * sizeof *rows;
    for (long i = 0; i < count; i++)
        rows[i * width] = (double)width;
    if (keys && count > 0)
        qsort(rows, (size_t)count, bytes, mc_stan_compare_rows);
    long kept = 0;
    for (long start = 0, end = 0; start < count; start = end) {
        double *group = rows + start * width;
        while (end < count &&
               !memcmp(group + 1, rows + end * width + 1, (size_t)keys * sizeof *rows))
            end++;
        long left = mc_stan_triangulate(group, end - start, 1 + keys, width);
        memmove(rows + kept * width, group, (size_t)left * bytes);
        kept += left;
    }
    table[0] = (double)kept;
}
