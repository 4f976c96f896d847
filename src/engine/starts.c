/* Seeds each chain's stream and finds it a start at which the density is positive. */
#include "engine/lane_worker.h"

#include "base/size.h"
#include "models/integers.h"

#include <math.h>
#include <string.h>

enum { MAX_TRIES = 100 };

void mc_worker_seed(const struct mc_worker *worker, struct mc_random *random,
                    enum mc_stream_purpose purpose, size_t sharing)
{
    const struct mc_job *job = worker->job;
    for (size_t lane = 0; lane < worker->batch.vectors * MC_LANES; lane++) {
        const struct mc_local_chain *chain = mc_chain_in(worker, lane);
        struct mc_stream_key key = {
            .seed = job->seed, .chain = chain->number / sharing, .purpose = purpose};
        memcpy(&key.step_size_bits, &chain->step_size, sizeof chain->step_size);
        mc_random_seed(&random[lane / MC_LANES], lane % MC_LANES, key);
    }
}

static void set_lane(mc_real *lanes, size_t lane, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        lanes[i][lane] = values[i];
}

static void take_given_points(struct mc_worker *worker, size_t v)
{
    const struct mc_starts *starts = &worker->job->starts;
    size_t dim = worker->batch.dim;
    for (size_t lane = 0; lane < MC_LANES; lane++) {
        size_t row = mc_chain_in(worker, v * MC_LANES + lane)->number / starts->sharing;
        set_lane(&worker->batch.position[v * dim], lane,
                 &starts->positions[row % starts->point_count * dim], dim);
    }
}

static void draw_in_model_range(struct mc_worker *worker, size_t v, mc_mask lanes,
                                mc_real *position)
{
    struct mc_batch *batch = &worker->batch;
    const struct mc_model *model = batch->model;
    for (size_t i = 0; i < batch->dim; i++) {
        mc_real u = mc_random_uniform(&batch->random[v]);
        mc_real x = model->start_low[i] + (model->start_high[i] - model->start_low[i]) * u;
        position[i] = mc_select(lanes, x, position[i]);
    }
}

/* Returns the lanes whose point meets the constraints; `err` says why another did not. */
static mc_mask draw_in_given_range(struct mc_worker *worker, size_t v, mc_mask lanes,
                                   mc_real *start, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_batch *batch = &worker->batch;
    const struct mc_starts *starts = &worker->job->starts;
    size_t columns = batch->model->parameter_columns;
    double *point = MC_NEW(&arena, double, columns), *position = MC_NEW(&arena, double, batch->dim);
    for (size_t i = 0; i < columns; i++)
        batch->point[i] =
            starts->low + (starts->high - starts->low) * mc_random_uniform(&batch->random[v]);
    for (size_t lane = 0; lane < MC_LANES; lane++) {
        for (size_t i = 0; i < columns; i++)
            point[i] = batch->point[i][lane];
        mc_round_integers(batch->model, point);
        if (lanes[lane] && mc_model_unconstrain(batch->model, point, position, err) == MC_OK)
            set_lane(start, lane, position, batch->dim);
        else
            lanes[lane] = 0;
    }
    return lanes;
}

void mc_worker_draw_start(struct mc_batch *batch, size_t vector, mc_real *position)
{
    struct mc_worker *worker = (struct mc_worker *)batch;
    struct mc_error ignored;
    if (worker->job->starts.ranged)
        draw_in_given_range(worker, vector, batch->active[vector], position, &ignored);
    else
        draw_in_model_range(worker, vector, batch->active[vector], position);
}

/* Fills start_point. */
static void note_starts(struct mc_worker *worker, size_t v)
{
    struct mc_batch *batch = &worker->batch;
    size_t columns = batch->model->parameter_columns;
    struct mc_model_call call = {.vectors = 1,
                                 .active = &batch->active[v],
                                 .position = &batch->position[v * batch->dim],
                                 .thread = batch->thread};
    batch->model->constrain(batch->model, &call, batch->point);
    memcpy(&worker->start_point[v * columns], batch->point, columns * sizeof(mc_real));
}

static int refuse_start(struct mc_worker *worker, size_t v, struct mc_error *err)
{
    struct mc_batch *batch = &worker->batch;
    size_t lane =
        (size_t)__builtin_ctz(mc_lane_bits(batch->active[v] & (batch->lp[v] == -INFINITY)));
    if (batch->evaluations[v][lane] == 0)
        return mc_fail(err, MC_BAD_INPUT,
                       "init: no start in that range met the constraints (%s); narrow the range, "
                       "give a point, or leave init out",
                       err->message);
    MC_SCOPED_ARENA(arena);
    const char *advice = "give an init where the density is positive";
    if (batch->thread->error.message[0])
        advice =
            mc_sprintf(&arena, "%s. The model last said: %s", advice, batch->thread->error.message);
    note_starts(worker, v);
    const char *density = batch->nan_count[v][lane] > 0 ? "NaN or -Inf" : "-Inf";
    const char *what =
        worker->job->starts.point_count
            ? mc_sprintf(&arena, "no valid start: the log density is %s at", density)
            : mc_sprintf(&arena, "no valid start: the log density was %s in %d tries, last at",
                         density, MAX_TRIES);
    mc_worker_describe_fault(worker, v * MC_LANES + lane, batch->point, what, advice, err);
    return MC_BAD_INPUT;
}

static int find_starts(struct mc_worker *worker, struct mc_error *err)
{
    struct mc_batch *batch = &worker->batch;
    const struct mc_starts *starts = &worker->job->starts;
    mc_real *tried_lp = batch->acceptance;
    size_t unplaced = 0; /* the first vector with a lane that has no start yet */
    for (int tries = 0; tries < (starts->point_count && !starts->scattered ? 1 : MAX_TRIES);
         tries++) {
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_mask lanes = batch->lp[v] == -INFINITY;
            if (starts->scattered)
                mc_start_from_pilot(worker, v, lanes, tries);
            else if (starts->point_count)
                take_given_points(worker, v);
            else if (starts->ranged)
                lanes =
                    draw_in_given_range(worker, v, lanes, &batch->position[v * batch->dim], err);
            else
                draw_in_model_range(worker, v, lanes, &batch->position[v * batch->dim]);
            worker->pending[v] = lanes & batch->active[v];
        }
        (starts->scattered ? mc_batch_explore : mc_batch_density)(batch, worker->pending,
                                                                  batch->position, tried_lp);
        MC_TRY(mc_worker_outcome(worker, MC_BAD_INPUT, err));
        for (size_t v = 0; v < batch->vectors; v++)
            batch->lp[v] = mc_max(batch->lp[v], tried_lp[v]);
        while (!mc_any(batch->active[unplaced] & (batch->lp[unplaced] == -INFINITY)))
            if (++unplaced == batch->vectors)
                return MC_OK;
    }
    return refuse_start(worker, unplaced, err);
}

static void fill_inactive_lanes(struct mc_worker *worker)
{
    struct mc_batch *batch = &worker->batch;
    size_t v = batch->vectors - 1;
    mc_real *position = &batch->position[v * batch->dim];
    for (size_t i = 0; i < batch->dim; i++)
        position[i] = mc_select(batch->active[v], position[i], mc_splat(position[i][0]));
    batch->lp[v] = mc_select(batch->active[v], batch->lp[v], mc_splat(batch->lp[v][0]));
}

int mc_worker_start(struct mc_worker *worker, struct mc_error *err)
{
    struct mc_batch *batch = &worker->batch;
    size_t columns = batch->model->parameter_columns;
    batch->slow = true;
    for (size_t v = 0; v < batch->vectors; v++)
        batch->lp[v] = mc_splat(-INFINITY);
    mc_worker_seed(worker, batch->random, MC_STREAM_START, worker->job->starts.sharing);
    MC_TRY(find_starts(worker, err));
    fill_inactive_lanes(worker);

    mc_worker_seed(worker, batch->random, MC_STREAM_TRANSITIONS, 1);
    for (size_t v = 0; v < batch->vectors; v++) {
        note_starts(worker, v);
        batch->nan_count[v] = mc_splat(0);
        for (size_t k = 0; batch->found && k < MC_FOUND_POINTS; k++)
            batch->found[k].log_weight[v] = mc_splat(-INFINITY);
        if (batch->rejections) {
            batch->rejections[v] = mc_splat(0);
            for (size_t i = 0; i < batch->dim; i++)
                batch->first_rejection[v * batch->dim + i] = mc_splat(NAN);
        }
        for (size_t i = 0; i < columns; i++)
            batch->first_nan[v * columns + i] = mc_splat(NAN);
        for (size_t lane = 0; lane < MC_LANES; lane++)
            batch->step_size[v][lane] = mc_chain_in(worker, v * MC_LANES + lane)->step_size;
    }
    if (worker->job->sampler->start)
        worker->job->sampler->start(worker->sampler, batch);
    return mc_worker_outcome(worker, MC_BAD_INPUT, err);
}
