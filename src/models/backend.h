/* How a language stands behind struct mc_model. Its loader
 *
 *   1. allocates a struct of its own that begins with the model, and sets name, backend, simd,
 *      variables, pointwise, batched, thread_safe, rejects and model_hash;
 *   2. calls mc_model_declare;
 *   3. calls mc_model_use_rows or, if it works on lanes, mc_model_use_constraints;
 *   4. leaves its closing to mc_arena_on_free. */
#pragma once

#include "models/model.h"

#include <mcsweep/abi.h>

/* One line of the list in open.c. */
struct mc_loader {
    const char *ending;
    /* Called on every rank, so it may make collective calls. */
    int (*load)(struct mc_arena *arena, const struct mc_model_request *request,
                struct mc_model **model, struct mc_error *err);
    /* Optional: mc_model_compile. */
    int (*compile)(const struct mc_model_request *request, const char *output,
                   struct mc_error *err);
};

/* No variable may have the name of an axis of the result. */
bool mc_is_axis_name(const char *name);

/* Checks model->variables and counts their columns. None may be empty, and they are in the order of
 * a draw: parameters, then those marked derived, then those marked both derived and generated.
 *
 * With `options`, one for each parameter, mcsweep makes the transforms, and so dim and the range of
 * starts. With NULL the back end has its own, and has set dim; starts are then in (-2, 2). */
int mc_model_declare(struct mc_arena *arena, struct mc_model *model,
                     const struct mc_options *options, struct mc_error *err);

/* The active lanes of one call, as plain doubles. With declared constraints a point is the
 * constrained values, and lp and gradient are by those, without Jacobians. Otherwise it is the
 * position. Arrays of results have a row for each point. */
struct mc_rows {
    size_t count, width; /* count is at least 1 */
    const double *points;
    const uint64_t *exploring; /* for evaluate: thread->exploring, as 0 or 1 for each point */
    size_t failed;             /* set this to the point at fault, if one is known */
    const struct mc_model_thread *thread;
};

/* A status other than MC_OK ends the run, which can be continued; mcsweep adds the point to the
 * message. MC_STOPPED drops the call, and is for a long one once mc_stop_overdue().
 *
 * lp may be -Inf, NaN or, if model->rejects, mc_rejection(). With either of the last two, put the
 * reason in `err` and go on. */
struct mc_row_functions {
    bool has_gradient;
    /* `gradient` is NULL unless it is wanted. */
    int (*evaluate)(const struct mc_model *model, struct mc_rows *rows, double *lp,
                    double *gradient, struct mc_error *err);
    /* Fills values[count][columns], which are NaN, from seeds[count]. With declared constraints the
     * parameters are there already, and it is called only if there are other columns. Without, and
     * if `seeds` is NULL, only the parameters are wanted. */
    int (*outputs)(const struct mc_model *model, struct mc_rows *rows, const uint64_t *seeds,
                   double *values, struct mc_error *err);
    /* Optional: makes rows->thread->state, in the calling thread, before its first call. Threads
     * come and go with each pass over the chains, so keep what is costly in a pool. */
    int (*open_thread)(const struct mc_model *model, void **state, struct mc_error *err);
    void (*close_thread)(void *state);
};

/* Gives the model all its functions. `rows` must last as long as the model. */
void mc_model_use_rows(struct mc_model *model, const struct mc_row_functions *rows);

/* Takes the model's density, gradient and outputs as functions of the constrained values, and puts
 * the declared transforms in front. Its outputs find the parameters in `values` already. */
void mc_model_use_constraints(struct mc_model *model);
