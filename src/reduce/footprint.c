/* The sizes of small structures are rounded up from heap profiles; tests/test_memory.py holds their
 * sum to the peak of real runs. */
#include "reduce/footprint.h"

#include "base/size.h"
#include "parallel/ranks.h"
#include "store/checksums.h"
#include "store/exact_group.h"

#include <math.h>
#include <string.h>

size_t mc_column_count(const struct mc_run_shape *shape)
{
    size_t columns = 0;
    for (size_t v = 0; v < shape->variable_count; v++)
        columns += shape->variables[v].size;
    return columns;
}

size_t mc_name_bytes(const struct mc_run_shape *shape)
{
    enum { NAME = 40, INDEX = 8 };
    size_t bytes = 0;
    for (const struct mc_variable *v = shape->variables;
         v < shape->variables + shape->variable_count; v++)
        bytes += v->size * (NAME + strlen(v->name) + v->axes * INDEX);
    return bytes;
}

/* In any format. */
static size_t source_bytes(const struct mc_run_shape *shape, const struct mc_exact *exact)
{
    enum { CHAIN = 220, STEP = 500, ELEMENT = 24, COLUMN = 72, VARIABLE = 1000 };
    size_t columns = mc_column_count(shape), elements = columns * (shape->warmup_draws ? 2 : 1);
    for (size_t s = 0; s < shape->chain_stat_count; s++)
        elements += shape->chain_stats[s].length;
    size_t schema = elements * ELEMENT + columns * COLUMN + shape->variable_count * VARIABLE +
                    mc_name_bytes(shape) + (exact ? mc_exact_bytes(exact, shape) : 0);
    return mc_plus(mc_times(shape->steps, mc_plus(STEP, mc_times(shape->chains, CHAIN))), schema);
}

size_t mc_index_bytes(const struct mc_run_shape *shape, const struct mc_exact *exact)
{
    /* HDF5 keeps the headers of the latest arrays. */
    enum { ROW_CHECKSUM = 16, LISTING = 3000, CACHED_ARRAYS = 4000, HEADER = 7000 };
    size_t arrays = mc_draw_array_count(shape) + shape->chain_stat_count;
    size_t checksums = mc_times(mc_times(shape->steps, shape->chains), arrays * ROW_CHECKSUM);
    return mc_plus(mc_plus(source_bytes(shape, exact), checksums),
                   arrays * LISTING + mc_smaller(arrays, CACHED_ARRAYS) * HEADER);
}

size_t mc_open_run_bytes(const struct mc_run *run)
{
    struct mc_run_shape shape = mc_shape_of_run(run);
    return (run->foreign ? source_bytes : mc_index_bytes)(&shape, run->exact);
}

size_t mc_point_bytes(const struct mc_point_shape *shape)
{
    /* The list of points is copied as it is merged. */
    return mc_plus(mc_record_bytes(shape), 2 * sizeof(struct mc_point));
}

size_t mc_facts_bytes(const struct mc_run_shape *shape)
{
    /* The list of values doubles as it grows. */
    enum { VALUE = 3 * sizeof(struct mc_mass_point) };
    bool any = false;
    size_t values = 0;
    for (const struct mc_variable *v = shape->variables;
         v < shape->variables + shape->variable_count; v++) {
        any |= v->periodic || v->integer || v->count;
        if (v->integer)
            values += v->size * (size_t)fmin(fabs(v->bounds.upper - v->bounds.lower) + 1,
                                             v->axes ? MC_ELEMENT_VALUES : MC_SCALAR_VALUES);
    }
    size_t column = sizeof(struct mc_column_facts) + sizeof(struct mc_circle);
    return any ? mc_column_count(shape) * column + values * VALUE : 0;
}

static size_t multivariate_bytes(const struct mc_run_shape *shape, size_t most)
{
    size_t parameters = 0, span = 0, column = 0;
    for (const struct mc_variable *v = shape->variables;
         v < shape->variables + shape->variable_count; v++) {
        column += v->size;
        parameters += v->derived ? 0 : v->size;
        span = v->derived ? span : column;
    }
    /* Two matrices, and their partial sums. */
    return parameters <= most && span <= 2 * most ? 4 * span * span * sizeof(double) : 0;
}

/* Each thread tallies the chains of one step size. */
static size_t chain_pass_bytes(const struct mc_run_shape *shape, size_t threads)
{
    enum { TALLIES = 160 };
    size_t columns = mc_column_count(shape);
    size_t chains = mc_smaller(mc_times(shape->chains, shape->steps) / mc_rank_count(),
                               mc_times(shape->chains, threads));
    return mc_times(chains, TALLIES + mc_smaller(columns, MC_LISTED_START) * sizeof(double));
}

size_t mc_working_bytes(const struct mc_run_shape *shape, size_t threads, size_t multivariate)
{
    return mc_larger(mc_larger(MC_LEAST_WORKING_BYTES, multivariate_bytes(shape, multivariate)),
                     chain_pass_bytes(shape, threads));
}

struct mc_run_shape mc_shape_of_run(const struct mc_run *run)
{
    size_t chains = 0;
    for (size_t s = 0; s < run->step_count; s++)
        chains += run->steps[s].chains;
    return (struct mc_run_shape){.steps = run->step_count,
                                 .chains = mc_divide_up(chains, mc_larger(run->step_count, 1)),
                                 .variable_count = run->variable_count,
                                 .variables = run->variables,
                                 .draw_stat_count = run->stat_count,
                                 .chain_stat_count = run->chain_stat_count,
                                 .chain_stats = run->chain_stats};
}
