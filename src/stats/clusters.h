/* Splits points into groups that deep valleys of their density keep apart. */
#pragma once

#include <stddef.h>

/* Labels points[count][width] from 0, and returns the number of clusters, from 1 to `most`. A
 * cluster needs a few dozen distinct points. */
size_t mc_find_clusters(const double *points, size_t count, size_t width, size_t most,
                        size_t *labels);
