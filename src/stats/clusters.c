/* Divisive clustering at minima of the density of one-dimensional projections. These are the
 * coordinates and the first principal component. The density is estimated from spacings, so no
 * scale need be known. */
#include "stats/clusters.h"

#include "base/arena.h"
#include "base/ordering.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* A spacing spans this many points. On a flat density, chance makes the widest of 30,000 such about
 * 5 times the narrowest. Two equal normals reach the least depth when 5 sd apart. */
enum { SPAN = 24, POWER_ITERATIONS = 30 };
static const double least_depth = 16;

struct cluster {
    const double *points;
    size_t width, count;
    size_t *members;
};

struct valley {
    double depth; /* the lower of the peaks on either side, over the density in it */
    double place;
};

static const double *point_of(const struct cluster *c, size_t member)
{
    return &c->points[c->members[member] * c->width];
}

/* Repeats say nothing of the density around them. */
static size_t sort_distinct(const double *values, size_t count, double *sorted)
{
    if (count > 0)
        mc_sort_and_pick(memcpy(sorted, values, count * sizeof *values), count, 0);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++)
        if (distinct == 0 || sorted[i] > sorted[distinct - 1])
            sorted[distinct++] = sorted[i];
    return distinct;
}

static struct valley deepest_valley(const double *values, size_t count)
{
    MC_SCOPED_ARENA(arena);
    double *x = MC_NEW(&arena, double, count), *least_after = MC_NEW(&arena, double, count + 1);
    count = sort_distinct(values, count, x);
    struct valley deepest = {0};
    if (count <= 3 * (size_t)SPAN)
        return deepest;
    size_t spacings = count - SPAN, at = 0;
    least_after[spacings] = INFINITY;
    for (size_t i = spacings; i-- > 0;)
        least_after[i] = fmin(least_after[i + 1], x[i + SPAN] - x[i]);
    double least_before = INFINITY;
    for (size_t i = SPAN; i + SPAN < spacings; i++) {
        least_before = fmin(least_before, x[i] - x[i - SPAN]);
        double depth = (x[i + SPAN] - x[i]) / fmax(least_before, least_after[i + SPAN]);
        if (depth > deepest.depth) {
            deepest.depth = depth;
            at = i;
        }
    }
    size_t widest = at;
    for (size_t i = at; i < at + SPAN; i++)
        if (x[i + 1] - x[i] > x[widest + 1] - x[widest])
            widest = i;
    deepest.place = x[widest];
    return deepest;
}

/* Onto the first principal component of the standardised coordinates, by the power method. */
static void project_on_component(const struct cluster *c, double *projection)
{
    MC_SCOPED_ARENA(arena);
    double *z = MC_NEW(&arena, double, c->count * c->width); /* [width][count] */
    for (size_t j = 0; j < c->width; j++) {
        double *column = &z[j * c->count], mean = 0, squares = 0;
        for (size_t i = 0; i < c->count; i++)
            mean += point_of(c, i)[j] / (double)c->count;
        for (size_t i = 0; i < c->count; i++) {
            column[i] = point_of(c, i)[j] - mean;
            squares += column[i] * column[i];
        }
        for (size_t i = 0; i < c->count; i++)
            column[i] = squares > 0 ? column[i] / sqrt(squares) : 0;
    }
    double *direction = MC_NEW(&arena, double, c->width);
    for (size_t j = 0; j < c->width; j++)
        direction[j] = 1 / (double)(j + 1);
    for (int iteration = 0; iteration < POWER_ITERATIONS; iteration++) {
        for (size_t i = 0; i < c->count; i++)
            projection[i] = 0;
        for (size_t j = 0; j < c->width; j++)
            for (size_t i = 0; i < c->count; i++)
                projection[i] += direction[j] * z[j * c->count + i];
        /* The leading eigenvalue lies from 1 to the width, so the length needs no other care. */
        for (size_t j = 0; j < c->width; j++) {
            direction[j] = 0;
            for (size_t i = 0; i < c->count; i++)
                direction[j] += projection[i] * z[j * c->count + i] / (double)c->width;
        }
    }
}

/* Directions below the width are the coordinates. */
static void project(const struct cluster *c, size_t direction, double *projection)
{
    if (direction == c->width)
        project_on_component(c, projection);
    for (size_t i = 0; direction < c->width && i < c->count; i++)
        projection[i] = point_of(c, i)[direction];
}

/* Gives the label `other` to the members beyond the deepest valley, if it is deep enough. */
static bool split(const struct cluster *c, size_t other, size_t *labels)
{
    MC_SCOPED_ARENA(arena);
    double *projection = MC_NEW(&arena, double, c->count);
    struct valley deepest = {0};
    size_t along = 0;
    for (size_t direction = 0; direction <= c->width; direction++) {
        project(c, direction, projection);
        struct valley valley = deepest_valley(projection, c->count);
        if (valley.depth > deepest.depth) {
            deepest = valley;
            along = direction;
        }
    }
    if (deepest.depth < least_depth)
        return false;
    project(c, along, projection);
    for (size_t i = 0; i < c->count; i++)
        if (projection[i] > deepest.place)
            labels[c->members[i]] = other;
    return true;
}

size_t mc_find_clusters(const double *points, size_t count, size_t width, size_t most,
                        size_t *labels)
{
    MC_SCOPED_ARENA(arena);
    struct cluster c = {points, width, 0, MC_NEW(&arena, size_t, count)};
    for (size_t i = 0; i < count; i++)
        labels[i] = 0;
    size_t clusters = 1;
    for (size_t label = 0; label < clusters && clusters < most;) {
        c.count = 0;
        for (size_t i = 0; i < count; i++)
            if (labels[i] == label)
                c.members[c.count++] = i;
        if (split(&c, clusters, labels))
            clusters++;
        else
            label++;
    }
    return clusters;
}
