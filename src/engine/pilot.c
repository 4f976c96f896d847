/* A pilot's part in the engine: the starts, and the count of draws in each of its modes. */
#include "engine/lane_worker.h"

#include "engine/angles.h"

#include <math.h>

/* A start is a draw of the pilot plus normal noise of this many sd. Where the density there is
 * zero, the noise shrinks, and in the end the next draw is taken. */
static const double spread = 1.5, shrinking = 0.7;
enum { TRIES_AT_A_DRAW = 20 };
/* Noise throws a chain off a curved ridge, and from there it may fall into another mode. So one in
 * this many of each mode's chains gets none. */
enum { EXACT_START_EVERY = 4 };
/* A lighter mode may be a chance cluster in a tail, to which no chain need return. */
static const double weight_that_matters = 0.01;

void mc_start_from_pilot(struct mc_worker *worker, size_t v, mc_mask lanes, int tries)
{
    struct mc_batch *batch = &worker->batch;
    const struct mc_pilot *pilot = batch->options->pilot;
    size_t dim = batch->dim, modes = pilot->shape.modes;
    mc_real *noise = batch->part_gradient, *position = &batch->position[v * dim];
    mc_random_normals(&batch->random[v], 1, noise, dim);
    double width = (tries + 1) % TRIES_AT_A_DRAW ? spread : 0;
    for (int i = 0; i < tries % TRIES_AT_A_DRAW; i++)
        width *= shrinking;
    for (size_t lane = 0; lane < MC_LANES; lane++) {
        size_t number =
            mc_chain_in(worker, v * MC_LANES + lane)->number / worker->job->starts.sharing;
        size_t draw = (number + (size_t)(tries / TRIES_AT_A_DRAW) * modes) % pilot->shape.draws;
        const double *factor = mc_pilot_mode_factor(pilot, draw % modes);
        bool exact = modes > 1 && number / modes % EXACT_START_EVERY == 0;
        for (size_t i = 0; lanes[lane] && i < dim; i++) {
            double offset = 0;
            for (size_t j = pilot->shape.dense ? 0 : i; j <= i; j++)
                offset += mc_pilot_entry(pilot, factor, i, j) * noise[j][lane];
            position[i][lane] = pilot->draws[draw * dim + i] + (exact ? 0 : width) * offset;
        }
    }
}

void mc_visits_describe(struct mc_worker *worker)
{
    const struct mc_pilot *pilot = worker->job->options.pilot;
    size_t modes = pilot ? pilot->shape.modes : 0;
    if (modes < 2)
        return;
    worker->visits = mc_layout_report_array(&worker->layout, MC_REPORTED, "pilot_visits", modes);
    worker->visits_due =
        mc_layout_report_array(&worker->layout, MC_REPORTED, "pilot_visits_due", modes);
}

/* Chains that start in a light mode show by leaving it that it is light. */
static double share_due(const struct mc_job *job, size_t mode)
{
    double weight = job->options.pilot->mode_weight[mode];
    bool tried = mode < job->starts.scattered;
    return tried && weight < weight_that_matters ? 0 : weight;
}

/* Of the mode's normal, at x. */
static mc_real squared_distance(const struct mc_pilot *pilot, const double *period, size_t mode,
                                const mc_real *x, mc_real *z)
{
    size_t dim = pilot->shape.dim;
    const double *entry = mc_pilot_mode_factor(pilot, mode), *mean = &pilot->mode_mean[mode * dim];
    mc_real sum = {0};
    for (size_t i = 0; i < dim; i++) {
        mc_real rest = mc_nearest_image(x[i], mc_splat(mean[i]), period ? period[i] : 0) - mean[i];
        for (size_t j = 0; pilot->shape.dense && j < i; j++)
            rest -= *entry++ * z[j];
        z[i] = rest / *entry++;
        sum += z[i] * z[i];
    }
    return sum;
}

void mc_visits_update(struct mc_worker *worker, size_t count)
{
    const struct mc_batch *batch = &worker->batch;
    const struct mc_pilot *pilot = batch->options->pilot;
    size_t modes = worker->visits ? pilot->shape.modes : 0;
    mc_real log_height[MC_MOST_PILOT_MODES];
    for (size_t k = 0; k < modes; k++) {
        log_height[k] = mc_log(mc_splat(pilot->mode_weight[k]));
        for (size_t i = 0; i < batch->dim; i++)
            log_height[k] -=
                mc_log(mc_splat(mc_pilot_entry(pilot, mc_pilot_mode_factor(pilot, k), i, i)));
    }
    for (size_t row = 0; modes && row < count * batch->vectors; row++) {
        const mc_real *x = &worker->trace.positions[row * batch->dim];
        mc_real highest = mc_splat(-INFINITY), home = {0};
        for (size_t k = 0; k < modes; k++) {
            mc_real height =
                log_height[k] -
                squared_distance(pilot, batch->model->period, k, x, batch->part_gradient) / 2;
            home = mc_select(height > highest, mc_splat((double)k), home);
            highest = mc_max(height, highest);
        }
        for (size_t k = 0, at = row % batch->vectors * modes; k < modes; k++, at++) {
            worker->visits[at] += mc_indicator(home == (double)k);
            worker->visits_due[at] += share_due(worker->job, k);
        }
    }
}
