#include "adapt/moments.h"

#include "lanes/matrix.h"

struct mc_running_moments mc_moments_describe_many(struct mc_layout *layout, size_t sets,
                                                   size_t dim, bool dense)
{
    struct mc_running_moments moments = {.dim = dim, .dense = dense};
    moments.size = dense ? mc_triangle(dim) : dim;
    moments.count = mc_layout_state(layout, sets);
    moments.mean = mc_layout_state(layout, sets * dim);
    moments.squares = mc_layout_state(layout, sets * moments.size);
    moments.deviation = mc_layout_scratch(layout, dim);
    return moments;
}

void mc_moments_add(const struct mc_running_moments *moments, size_t v, mc_mask lanes,
                    const mc_real *point)
{
    size_t dim = moments->dim;
    mc_real *mean = &moments->mean[v * dim], *squares = &moments->squares[v * moments->size];
    mc_real *deviation = moments->deviation;
    moments->count[v] += mc_indicator(lanes);
    mc_real share = 1 / mc_max(moments->count[v], mc_splat(1));
    bool dense = moments->dense;
    for (size_t i = 0; i < dim; i++) {
        mc_real off = deviation[i] = mc_select(lanes, point[i] - mean[i], mc_splat(0));
        mean[i] = mc_fma(share, off, mean[i]);
        if (!dense)
            squares[i] = mc_fma(off * (1 - share), off, squares[i]);
    }
    for (size_t i = 0; dense && i < dim; squares += ++i)
        mc_add_multiple(deviation[i] * (1 - share), deviation, squares, i + 1);
}

static void zero_where(mc_mask lanes, mc_real *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = mc_select(lanes, mc_splat(0), values[i]);
}

void mc_moments_clear(const struct mc_running_moments *moments, size_t v, mc_mask lanes)
{
    zero_where(lanes, &moments->count[v], 1);
    zero_where(lanes, &moments->mean[v * moments->dim], moments->dim);
    zero_where(lanes, &moments->squares[v * moments->size], moments->size);
}

void mc_moments_estimate(const struct mc_running_moments *moments, size_t v, mc_real *estimate)
{
    mc_real share = 1 / mc_max(moments->count[v] - 1, mc_splat(1));
    for (size_t i = 0; i < moments->size; i++)
        estimate[i] = share * moments->squares[v * moments->size + i];
}
