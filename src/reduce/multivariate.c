/* Gelman and Rubin's ratio in the direction in which chains differ most (Brooks and Gelman 1998).
 */
#include "base/cholesky.h"
#include "reduce/covariance.h"
#include "reduce/passes.h"
#include "stats/eigen.h"

#include <math.h>

/* Loose enough for the rounding of text files. */
#define DEPENDENT 1e-9

/* Returns how many there are. `span` ends after the last. */
static size_t mark_parameters(const struct mc_run *run, bool *parameter, size_t *span)
{
    size_t count = 0, column = 0;
    for (const struct mc_variable *v = run->variables; v < run->variables + run->variable_count;
         v++)
        for (size_t i = 0; i < v->size; i++, column++)
            if ((parameter[column] = !v->derived && !v->count && !mc_element_is_fixed(v, i))) {
                count++;
                *span = column + 1;
            }
    return count;
}

/* The total scatter is that within chains plus that between them. Comparing the latter with the
 * total needs no subtraction, and copes with chains that stand still. */
static double r_minus_1_of(const struct mc_point *point, const bool *parameter,
                           const struct mc_scatter_matrices *s)
{
    double m = (double)point->shape->chains, n = (double)point->shape->draws;
    size_t d = s->columns;
    for (size_t i = 0; i < d; i++)
        for (size_t j = 0; j <= i; j++) {
            bool counts = parameter[i] && parameter[j];
            double offset = s->sum[i] * s->sum[j] / (m * n);
            size_t packed = mc_packed_row(i) + j;
            s->total[packed] = counts ? s->total[i * d + j] - offset : 0;
            s->of_chains[packed] = counts ? s->of_chains[i * d + j] / n - offset : 0;
            if (!isfinite(s->total[packed]))
                return NAN;
        }
    if (!mc_factorise(s->total, d, DEPENDENT))
        return NAN;
    double share = mc_largest_eigenvalue(s->total, s->of_chains, d);
    return share < 1 - 1e-13 ? share / (1 - share) * m * (n - 1) / (n * (m - 1)) : INFINITY;
}

int mc_compute_r_minus_1(struct mc_point *point, const struct mc_request *request,
                         struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_run *run = point->step->run;
    bool *parameter = MC_NEW(&arena, bool, run->columns);
    size_t span = 0, count = mark_parameters(run, parameter, &span);
    if (!count || count > request->multivariate || span > 2 * request->multivariate ||
        point->shape->chains < 2 || point->shape->draws < 2)
        return MC_OK;
    for (size_t column = 0; column < span; column++)
        parameter[column] &= !(point->variables[column].reasons & MC_REASON_CONSTANT);
    struct mc_scatter_matrices scatter = {span, MC_NEW(&arena, double, span *span),
                                          MC_NEW(&arena, double, span *span),
                                          MC_NEW(&arena, double, span)};
    MC_TRY(mc_sum_products(point, &request->resources, &scatter, err));
    point->r_minus_1 = r_minus_1_of(point, parameter, &scatter);
    return MC_OK;
}
