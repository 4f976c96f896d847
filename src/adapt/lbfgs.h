/* The limited-memory BFGS estimate of the inverse Hessian of -lp (Nocedal 1980), for one vector of
 * chains. It is kept as S S', with S a product of rank-one updates of a diagonal (Brodlie, Gourlay
 * and Greenstadt 1973), so that it also serves as a covariance to draw from. */
#pragma once

#include "base/arena.h"
#include "lanes/matrix.h"

enum { MC_LBFGS_MEMORY = 6 };

struct mc_lbfgs {
    size_t dim, updates;
    mc_real *steps, *falls;  /* [memory][dim]: of the position and the gradient; 0 where unusable */
    mc_real *scale;          /* [dim] */
    mc_real *left, *right;   /* [memory][dim]: S = diag(scale) (I + left right') (I + ...) ... */
    mc_real log_determinant; /* of S */
};

#define mc_lbfgs_create MC_VARIANT(mc_lbfgs_create)
struct mc_lbfgs mc_lbfgs_create(struct mc_arena *arena, size_t dim);

/* Replaces the oldest step by this one, over which the gradient went from `before` to `after`. */
#define mc_lbfgs_update MC_VARIANT(mc_lbfgs_update)
void mc_lbfgs_update(struct mc_lbfgs *lbfgs, const mc_real *step, const mc_real *before,
                     const mc_real *after);

/* x = S x */
#define mc_lbfgs_times MC_VARIANT(mc_lbfgs_times)
void mc_lbfgs_times(const struct mc_lbfgs *lbfgs, mc_real *x);

/* x = S' x */
#define mc_lbfgs_transposed_times MC_VARIANT(mc_lbfgs_transposed_times)
void mc_lbfgs_transposed_times(const struct mc_lbfgs *lbfgs, mc_real *x);
