/* Random-walk Metropolis: all coordinates move at once, by the step size times a normal variate. */
#include "adapt/step_tuner.h"
#include "lanes/matrix.h"
#include "moves/random_walk.h"

#include <math.h>

static int factorise(struct mc_arena *arena, const double *covariance, size_t dim,
                     const void **factor, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    mc_real *lower = MC_NEW(&scratch, mc_real, mc_triangle(dim));
    for (size_t i = 0; i < dim; i++) {
        for (size_t j = 0; j <= i; j++) {
            double below = covariance[i * dim + j], above = covariance[j * dim + i];
            double scale = sqrt(covariance[i * dim + i]) * sqrt(covariance[j * dim + j]);
            if (fabs(below - above) > 1e-6 * scale)
                return mc_fail(err, MC_BAD_INPUT,
                               "proposal_scale: a covariance must be symmetric, but [%zu,%zu] is "
                               "%g and [%zu,%zu] is %g",
                               i + 1, j + 1, below, j + 1, i + 1, above);
            lower[mc_triangle(i) + j] = mc_splat(below);
        }
    }
    if (!mc_all(mc_packed_cholesky(lower, lower, dim)))
        return mc_fail(err, MC_BAD_INPUT,
                       "proposal_scale: the covariance is not positive definite; check its "
                       "correlations, or give it with more digits");
    double *packed = MC_NEW(arena, double, mc_triangle(dim));
    for (size_t i = 0; i < mc_triangle(dim); i++)
        packed[i] = lower[i][0];
    *factor = packed;
    return MC_OK;
}

/* `prepared` is NULL, the scales, or the covariance's packed Cholesky factor. */
static int prepare(struct mc_arena *arena, const struct mc_model *model,
                   const struct mc_sampler_options *options, const void **prepared,
                   struct mc_error *err)
{
    size_t dim = model->dim, count = options->proposal_scale_count;
    size_t given = options->proposal_is_covariance ? (size_t)sqrt((double)count) : count;
    if (count && given != dim)
        return mc_fail(err, MC_BAD_INPUT,
                       "proposal_scale is of size %zu, but the model has %zu unconstrained "
                       "coordinate%s; give a scale, or a row of a covariance, for each",
                       given, dim, dim == 1 ? "" : "s");
    *prepared = count || !options->pilot ? options->proposal_scale : options->pilot->factor;
    if (options->proposal_is_covariance)
        return factorise(arena, options->proposal_scale, dim, prepared, err);
    return MC_OK;
}

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    *(struct mc_walk *)self = mc_walk_describe(layout, batch->dim);
}

static void start(void *self, struct mc_batch *batch)
{
    (void)self;
    mc_start_step_size(batch);
}

/* Multiplies noise[dim] by the scales, or by the factor that all lanes share. */
static void shape(const struct mc_batch *batch, mc_real *noise)
{
    const double *table = batch->prepared;
    const struct mc_sampler_options *options = batch->options;
    bool dense =
        options->proposal_scale ? options->proposal_is_covariance : options->pilot->shape.dense;
    for (size_t i = batch->dim; i-- > 0;) {
        mc_real sum = noise[i] * table[dense ? mc_diagonal(i) : i];
        for (size_t j = 0; dense && j < i; j++)
            sum = mc_fma(mc_splat(table[mc_triangle(i) + j]), noise[j], sum);
        noise[i] = sum;
    }
}

static void transition(void *self, struct mc_batch *batch)
{
    const struct mc_walk *walk = self;
    mc_random_noise(batch->random, batch->vectors, walk->proposal, batch->dim);
    for (size_t v = 0; batch->prepared && v < batch->vectors; v++)
        shape(batch, &walk->proposal[v * batch->dim]);
    mc_walk_step(*walk, batch, batch->step_size);
    mc_tune_step_size(batch, 0);
}

// clang-format off
static const struct mc_setting settings[] = {
    {"step_size", .fallback = "0.1:10:9"},
    {.name = "proposal_scale"},
    {0},
};
// clang-format on

const struct mc_sampler MC_VARIANT(mc_sampler_rwm) = {
    .name = "rwm",
    .summary = "random-walk Metropolis with normal proposals",
    .fixed_scales = true,
    .version = 2,
    .vectors = 16,
    .self_size = sizeof(struct mc_walk),
    .prepare = prepare,
    .settings = settings,
    .describe = describe,
    .start = start,
    .transition = transition,
};
