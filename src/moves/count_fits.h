/* The automatic reversible jump of Green (2003). Each value of a count has a normal approximation.
 * A jump keeps the point's standardised residual, and adds normal variates to it or drops its end.
 * So all parameters shift together, as they must where a new term is correlated with the others. */
#pragma once

#include "moves/rows.h"

/* A fit covers the coordinates that are neither a count nor counted, and then this count's rows.
 * So each one's coordinates are the first of those of the next. */
struct mc_count_fits {
    const struct mc_count *count;
    size_t end;                /* the counts below it have a fit */
    size_t shared, widest;     /* coordinates before the rows, and in the last fit */
    const size_t *coordinates; /* [widest] */
    const double *period;      /* [widest], or NULL */
    size_t size;               /* of all the fits of one vector */
    mc_real *fits;
    mc_real *residual, *values;
};

struct mc_count_fit {
    mc_real usable;     /* 1 or 0 */
    mc_real log_volume; /* of the whole normal: minus its log density at the mean */
    mc_real values[];   /* the mean, and the Cholesky factor */
};

static inline size_t mc_count_fit_dim(const struct mc_count_fits *fits, size_t k)
{
    return fits->shared + k * fits->count->width;
}

static inline size_t mc_count_fit_size(size_t dim)
{
    return sizeof(struct mc_count_fit) / sizeof(mc_real) + dim + mc_triangle(dim);
}

/* As many counts have a fit, from the least up, as keep the sum of dim^2 within `budget`. */
#define mc_count_fits_describe MC_VARIANT(mc_count_fits_describe)
struct mc_count_fits mc_count_fits_describe(struct mc_layout *layout, const struct mc_model *model,
                                            const struct mc_count *count, uint64_t budget);

#define mc_count_fit_at MC_VARIANT(mc_count_fit_at)
struct mc_count_fit *mc_count_fit_at(const struct mc_count_fits *fits, size_t v, size_t k);

/* Each fills in the proposal for vector v: at another count, or at the same. */
#define mc_propose_other_count MC_VARIANT(mc_propose_other_count)
void mc_propose_other_count(const struct mc_count_fits *fits, struct mc_batch *batch, size_t v,
                            const struct mc_row_proposal *proposal);
#define mc_propose_same_count MC_VARIANT(mc_propose_same_count)
void mc_propose_same_count(const struct mc_count_fits *fits, struct mc_batch *batch, size_t v,
                           const struct mc_row_proposal *proposal);
