#include "stats/pareto.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_TAIL = 20, LEAST_GRID = 30, PRIOR_WEIGHT = 10 };

struct mc_tail mc_tail_of(struct mc_arena *arena, size_t weights)
{
    size_t wanted = (size_t)ceil(fmin((double)weights / 5, 3 * sqrt((double)weights))) + 1;
    return (struct mc_tail){wanted, 0, -INFINITY, MC_NEW(arena, double, 2 * wanted)};
}

static int falling(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a < b) - (a > b);
}

static void prune(struct mc_tail *tail)
{
    qsort(tail->values, tail->count, sizeof *tail->values, falling);
    tail->count = tail->count < tail->wanted ? tail->count : tail->wanted;
    tail->bound = tail->values[tail->wanted - 1];
}

void mc_tail_add(struct mc_tail *tail, double weight)
{
    if (weight > tail->bound)
        tail->values[tail->count++] = weight;
    if (tail->count == 2 * tail->wanted)
        prune(tail);
}

static double shape_at(const double *x, size_t count, double theta)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += log1p(-theta * x[i]);
    return sum / (double)count;
}

/* The fit of Zhang and Stephens (2009): the posterior mean of theta over a grid. */
double mc_pareto_k(struct mc_tail *tail)
{
    prune(tail);
    double *x = tail->values, largest = x[0] - tail->bound;
    size_t count = 0;
    for (; count < tail->count && x[count] > tail->bound; count++)
        x[count] = (x[count] - tail->bound) / largest;
    if (count < LEAST_TAIL)
        return NAN;
    double n = (double)count, quartile = x[count - (size_t)(n / 4 + 0.5)];
    double best = -INFINITY, mass = 0, moment = 0;
    size_t grid = LEAST_GRID + (size_t)sqrt(n);
    for (size_t j = 0; j < grid; j++) {
        double theta = 1 + (1 - sqrt((double)grid / ((double)j + 0.5))) / (3 * quartile);
        double k = shape_at(x, count, theta), likelihood = n * (log(-theta / k) - k - 1);
        double top = fmax(best, likelihood), kept = exp(best - top), own = exp(likelihood - top);
        mass = mass * kept + own;
        moment = moment * kept + own * theta;
        best = top;
    }
    return (n * shape_at(x, count, moment / mass) + PRIOR_WEIGHT * 0.5) / (n + PRIOR_WEIGHT);
}
