#include "adapt/lbfgs.h"

#include "base/size.h"

enum { MEMORY = MC_LBFGS_MEMORY };

struct mc_lbfgs mc_lbfgs_create(struct mc_arena *arena, size_t dim)
{
    size_t size = mc_times(MEMORY, dim);
    return (struct mc_lbfgs){.dim = dim,
                             .steps = MC_NEW(arena, mc_real, size),
                             .falls = MC_NEW(arena, mc_real, size),
                             .scale = MC_NEW(arena, mc_real, dim),
                             .left = MC_NEW(arena, mc_real, size),
                             .right = MC_NEW(arena, mc_real, size)};
}

/* x += weight a (b' x) */
MC_INLINE void add_rank_one(mc_real weight, const mc_real *a, const mc_real *b, mc_real *x,
                            size_t dim)
{
    weight *= mc_inner_product(b, x, dim);
    for (size_t i = 0; i < dim; i++)
        x[i] = mc_fma(weight, a[i], x[i]);
}

/* Each coordinate's own secant, which is exact for independent normals in any units. Where the
 * gradient hardly changes it may grow a thousandfold, and without steps it follows the gradient. */
static void fit_diagonal(struct mc_lbfgs *lbfgs, const mc_real *gradient)
{
    mc_real steepest = {0};
    for (size_t i = 0; i < lbfgs->dim; i++)
        steepest = mc_max(mc_abs(gradient[i]), steepest);
    for (size_t dim = lbfgs->dim, i = 0; i < dim; i++) {
        mc_real slope = mc_abs(gradient[i]), moved = {0}, fallen = 1e-3 * slope;
        for (size_t at = i; at < MEMORY * dim; at += dim) {
            moved += mc_abs(lbfgs->steps[at]);
            fallen += mc_abs(lbfgs->falls[at]);
        }
        mc_real secant = moved / fallen;
        lbfgs->scale[i] =
            mc_sqrt(mc_select((secant > 0) & mc_is_finite(secant), secant, 1 / (1 + steepest)));
    }
}

static void factorise(struct mc_lbfgs *lbfgs)
{
    size_t dim = lbfgs->dim;
    mc_real determinants[MEMORY];
    lbfgs->log_determinant = mc_splat(0);
    for (size_t i = 0; i < dim; i++)
        lbfgs->log_determinant += mc_log(lbfgs->scale[i]);
    for (size_t k = 0; k < MEMORY; k++) {
        size_t pair = (lbfgs->updates + k) % MEMORY * dim;
        mc_real *step = &lbfgs->left[k * dim], *fall = &lbfgs->right[k * dim];
        /* Into the coordinates that the factor so far whitens. */
        for (size_t i = 0; i < dim; i++) {
            step[i] = lbfgs->steps[pair + i] / lbfgs->scale[i];
            fall[i] = lbfgs->falls[pair + i] * lbfgs->scale[i];
        }
        for (size_t j = 0; j < k; j++) {
            const mc_real *left = &lbfgs->left[j * dim], *right = &lbfgs->right[j * dim];
            add_rank_one(-1 / determinants[j], left, right, step, dim);
            add_rank_one(mc_splat(1), right, left, fall, dim);
        }
        mc_real curvature = mc_inner_product(step, fall, dim);
        mc_real stretch = mc_sqrt(mc_inner_product(step, step, dim) / curvature);
        /* Past this, rounding would decide the determinant. */
        mc_mask usable = (stretch > 1e-7) & (stretch < 1e7);
        mc_real along = 1 / (stretch * curvature), across = 1 / curvature;
        for (size_t i = 0; i < dim; i++) {
            fall[i] = mc_select(usable, along * step[i] - across * fall[i], mc_splat(0));
            step[i] = mc_select(usable, step[i], mc_splat(0));
        }
        determinants[k] = mc_select(usable, stretch, mc_splat(1));
        lbfgs->log_determinant += mc_log(determinants[k]);
    }
}

void mc_lbfgs_update(struct mc_lbfgs *lbfgs, const mc_real *step, const mc_real *before,
                     const mc_real *after)
{
    size_t dim = lbfgs->dim, pair = lbfgs->updates++ % MEMORY * dim;
    mc_mask concave = mc_inner_product(step, before, dim) > mc_inner_product(step, after, dim);
    for (size_t i = 0; i < dim; i++) {
        lbfgs->steps[pair + i] = mc_select(concave, step[i], mc_splat(0));
        lbfgs->falls[pair + i] = mc_select(concave, before[i] - after[i], mc_splat(0));
    }
    fit_diagonal(lbfgs, after);
    factorise(lbfgs);
}

void mc_lbfgs_times(const struct mc_lbfgs *lbfgs, mc_real *x)
{
    size_t dim = lbfgs->dim;
    for (size_t k = MEMORY; k-- > 0;)
        add_rank_one(mc_splat(1), &lbfgs->left[k * dim], &lbfgs->right[k * dim], x, dim);
    for (size_t i = 0; i < dim; i++)
        x[i] *= lbfgs->scale[i];
}

void mc_lbfgs_transposed_times(const struct mc_lbfgs *lbfgs, mc_real *x)
{
    size_t dim = lbfgs->dim;
    for (size_t i = 0; i < dim; i++)
        x[i] *= lbfgs->scale[i];
    for (size_t k = 0; k < MEMORY; k++)
        add_rank_one(mc_splat(1), &lbfgs->right[k * dim], &lbfgs->left[k * dim], x, dim);
}
