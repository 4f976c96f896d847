/* A thread's arrays for the declared transforms. */
#pragma once

#include "models/transform.h"

struct mc_model_arrays {
    mc_real *values, *by_value; /* [block][parameter_columns] */
    struct mc_link *links;      /* [block][dim] */
    mc_real *log_jacobian;      /* [block] */
    double *one_lane;           /* [2][parameter_columns] */
    mc_mask *inside;            /* [block] */
};

/* In mc_real, for each vector of a block. */
static inline size_t mc_model_arrays_size(const struct mc_model *m)
{
    return 3 * m->parameter_columns + sizeof(struct mc_link) / sizeof(mc_real) * m->dim + 2;
}

static inline struct mc_model_arrays mc_model_arrays_of(const struct mc_model *m,
                                                        const struct mc_model_thread *thread)
{
    struct mc_model_arrays a = {.values = thread->transform_arrays};
    a.by_value = a.values + thread->block * m->parameter_columns;
    a.links = (struct mc_link *)(a.by_value + thread->block * m->parameter_columns);
    a.log_jacobian = (mc_real *)(a.links + thread->block * m->dim);
    a.inside = (mc_mask *)(a.log_jacobian + thread->block);
    a.one_lane = (double *)(a.inside + thread->block);
    return a;
}
