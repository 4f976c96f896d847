/* A model as the runner sees it: loaded, bound to its data, on the unconstrained scale.
 * The other side of this interface, which each language implements, is in backend.h. */
#pragma once

#include "base/arena.h"
#include "base/exact.h"
#include "base/variable.h"
#include "lanes/simd.h"

#include <stdint.h>

struct mc_data;
struct mc_model;

/* What one thread needs to call a model. */
struct mc_model_thread {
    void *workspace; /* mc_real[model->workspace] */
    /* MC_OK until a call fails. That call and all later ones give NaN for lp. */
    int status;
    struct mc_error error; /* of that failure, or else the model's reason for its latest NaN */

    /* For a batched model. NULL, or mc_mask[vectors]: the lanes whose point is far from where the
     * chain itself goes, so that an overflow there is no failure. */
    const void *exploring;

    /* The rest is private to models/. */
    struct mc_arena *arena;
    size_t block; /* vectors that are transformed at a time */
    void *transform_arrays, *row_arrays;
    bool opened;
    void *state;
};

/* One call over several vectors of lanes. Arrays hold the lane type of the model's variant. */
struct mc_model_call {
    size_t vectors;
    const void *active;   /* mc_mask[vectors]; results in other lanes are left undefined */
    const void *position; /* mc_real[vectors][dim] */
    struct mc_model_thread *thread;
};

/* lp[vectors], Jacobians included. */
typedef void mc_density_function(const struct mc_model *model, const struct mc_model_call *call,
                                 void *lp);
/* Also gradient[vectors][dim]. */
typedef void mc_gradient_function(const struct mc_model *model, const struct mc_model_call *call,
                                  void *lp, void *gradient);
/* values[vectors][columns]: whole draws. Each lane's generated quantities come from a random stream
 * that starts afresh from its word of seeds[vectors][lanes]. */
typedef void mc_outputs_function(const struct mc_model *model, const struct mc_model_call *call,
                                 const uint64_t *seeds, void *values);

struct mc_model {
    const char *name;
    const char *backend; /* with its version, as in "cmdstan 2.39.0"; NULL for C */
    enum mc_simd simd;
    size_t dim; /* unconstrained coordinates */
    /* A draw holds the constrained parameters, derived quantities and generated ones, in order. */
    size_t columns, parameter_columns, generated_columns;
    size_t variable_count;
    const struct mc_variable *variables;
    const double *start_low, *start_high; /* [dim]: the dispersed range, unconstrained */
    const double *period;                 /* [dim], and 0 but for angles; NULL without any */
    size_t workspace;
    bool identity;          /* a stored draw is the position itself */
    bool pointwise;         /* lanes are evaluated one by one, so a full vector saves nothing */
    bool batched;           /* a call costs much, so is never split; it heeds stops itself */
    bool vectorized;        /* a call costs about the same for many points as for one */
    bool thread_safe;       /* if not, only one thread may call it */
    bool doubtful_gradient; /* it disagreed with a few differences */
    /* It may give mc_rejection() for lp. Any other NaN then counts as a divergence. */
    bool rejects;
    uint64_t model_hash, data_hash; /* of contents; the same on every variant and path */

    mc_density_function *density;
    mc_gradient_function *gradient; /* optional */
    mc_outputs_function *outputs;
    /* values[vectors][parameter_columns]. */
    void (*constrain)(const struct mc_model *model, const struct mc_model_call *call, void *values);
    /* Only if the back end has transforms of its own: mc_model_unconstrain. */
    int (*unconstrain)(const struct mc_model *model, const double *point, double *position,
                       struct mc_error *err);

    /* Optional, and NULL together: exact conditional draws for the coordinates marked in
     * drawn[dim]. Block by block, redraws those of the active lanes from struct mc_random
     * random[vectors], and writes all coordinates to next[vectors][dim], which may be
     * call->position. Streams and positions of other lanes do not change. A draw that is NaN or
     * breaks its constraint gives NaN coordinates. */
    const bool *drawn;
    void (*draw)(const struct mc_model *model, const struct mc_model_call *call, void *random,
                 void *next);

    /* Optional: what it knows about its own posterior, or NULL. */
    const struct mc_exact *(*exact)(struct mc_arena *arena, const struct mc_model *model);

    /* One for each parameter, or none if the back end has transforms of its own. */
    size_t constraint_count;
    const struct mc_constraint *constraints;

    /* See integers.h. A model that has any gives no gradient. */
    const bool *integer; /* [dim]; NULL without any */
    size_t count_count;
    const struct mc_count *counts;

    /* The rest is private to models/. */
    struct {
        mc_density_function *density;
        mc_gradient_function *gradient;
        mc_outputs_function *outputs;
    } constrained;         /* the same functions of the constrained values */
    size_t transform_size; /* mc_real, for each vector of a block */
    const struct mc_row_functions *rows;
};

/* Beside an evaluation that takes this long, all of mcsweep's own work is nothing. */
#define MC_COSTLY_SECONDS 1e-3

enum mc_stan_backend { MC_STAN_AUTO, MC_STAN_LANES, MC_STAN_CMDSTAN };

struct mc_model_request {
    const char *name;                   /* a built-in, or a file whose ending tells its language */
    const struct mc_callback *callback; /* or else this, from a program */
    struct mc_data *data;
    const char *command; /* the path of the mcsweep command, if it is that which asks */
    uint64_t seed;       /* for data that the model draws at random */
    size_t threads;      /* that are likely to call it, or 0 */
    enum mc_simd simd;
    enum mc_stan_backend stan_backend;
    bool normalised; /* a Stan program keeps the constants that `~` and _lupdf drop */
};

/* Collective: what must be compiled is compiled once for all ranks. Freeing `arena` closes it. */
int mc_model_open(struct mc_arena *arena, const struct mc_model_request *request,
                  const struct mc_model **model, struct mc_error *err);

/* Writes a .so that can stand for the source on nodes without a compiler, or a Stan program's .c.
 */
int mc_model_compile(const struct mc_model_request *request, const char *output,
                     struct mc_error *err);

/* For calls of at most `vectors`, all from the thread that frees `arena`, which ends it. */
struct mc_model_thread *mc_model_thread_new(struct mc_arena *arena, const struct mc_model *model,
                                            size_t vectors);
size_t mc_model_thread_bytes(const struct mc_model *model, size_t vectors);
/* MC_OK, or the failure of one of its calls. */
int mc_model_thread_status(const struct mc_model_thread *thread, struct mc_error *err);

/* point[parameter_columns] to position[dim]. A value outside its constraint is refused by name,
 * unless its row does not exist. */
int mc_model_unconstrain(const struct mc_model *model, const double *point, double *position,
                         struct mc_error *err);

/* "a = 1, b = [2, 3]" for point[parameter_columns], cut short if it is long. */
const char *mc_model_point_text(struct mc_arena *arena, const struct mc_model *model,
                                const double *point);

static inline double mc_start_centre(const struct mc_model *model, size_t i)
{
    return model->start_low[i] + (model->start_high[i] - model->start_low[i]) / 2;
}
