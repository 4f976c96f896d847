#include "samplers/approach.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum { MOST_TRIALS = 200 };

/* Scales a vector to length 1, and returns the length that it had. */
static mc_real normalise(mc_real *vector, size_t dim)
{
    mc_real largest = mc_splat(DBL_MIN);
    for (size_t i = 0; i < dim; i++)
        largest = mc_max(mc_abs(vector[i]), largest);
    for (size_t i = 0; i < dim; i++)
        vector[i] /= largest;
    mc_real length = mc_max(mc_sqrt(mc_dot(vector, vector, dim)), mc_splat(1));
    for (size_t i = 0; i < dim; i++)
        vector[i] /= length;
    return largest * length;
}

/* Steps by `distance` along coordinate i for as long as that halves the depth of a very low lp. */
static void stride(struct mc_hamiltonian *self, struct mc_batch *batch, size_t i, double distance)
{
    const double very_low = -1e7;
    const struct mc_leapfrog *end = &self->end;
    size_t dim = batch->dim;
    mc_mask *striding = self->running;
    memcpy(striding, batch->active, batch->vectors * sizeof(mc_mask));
    while (!batch->abandoned) {
        bool going = false;
        for (size_t v = 0; v < batch->vectors; v++)
            going |= mc_any(striding[v] &= batch->lp[v] < very_low);
        if (!going)
            return;
        mc_copy_all(batch->position, end->position, batch->vectors * dim);
        for (size_t v = 0; v < batch->vectors; v++)
            end->position[v * dim + i] += distance;
        mc_batch_explore(batch, striding, end->position, end->lp);
        going = false;
        for (size_t v = 0; v < batch->vectors; v++)
            going |= mc_any(striding[v] &= end->lp[v] > batch->lp[v] / 2);
        if (!going)
            return;
        mc_leapfrog_evaluate(end, batch, striding);
        for (size_t v = 0; v < batch->vectors; v++)
            mc_hamiltonian_adopt_end(self, batch, v, striding[v]);
    }
}

/* A trajectory from a start of vanishing density turns that height into speed, and can end farther
 * off than it began. So a chain first walks uphill, for as long as a step gains much more than the
 * log density varies in a posterior. Walking on to the bulk avoids more traps, but favours wide
 * modes, so that every chain could end in the same one: only the further tries do that. */
void mc_approach_climb(struct mc_hamiltonian *self, struct mc_batch *batch, bool to_the_bulk)
{
    const struct mc_leapfrog *end = &self->end;
    size_t dim = batch->dim;
    double least_gain = to_the_bulk ? 2 + (double)dim : 100 + 10 * (double)dim;
    mc_hamiltonian_refresh(self, batch);
    mc_mask *climbing = self->running;
    memcpy(climbing, batch->active, batch->vectors * sizeof(mc_mask));
    for (int trial = 0; trial < MOST_TRIALS && !batch->abandoned; trial++) {
        bool going = false;
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_real *direction = &end->momentum[v * dim];
            memcpy(direction, &self->force[v * dim], dim * sizeof(mc_real));
            climbing[v] &= normalise(direction, dim) * end->step[v] > 2 * least_gain;
            memcpy(&end->position[v * dim], &batch->position[v * dim], dim * sizeof(mc_real));
            mc_metric_move(&end->metric, v, climbing[v], end->step[v], direction,
                           &end->position[v * dim]);
            going |= mc_any(climbing[v]);
        }
        if (!going)
            break;
        mc_leapfrog_evaluate(end, batch, climbing);
        for (size_t v = 0; v < batch->vectors; v++) {
            mc_mask better = climbing[v] & (end->lp[v] > batch->lp[v] + least_gain);
            mc_hamiltonian_adopt_end(self, batch, v, better);
            end->step[v] *= mc_select(better, mc_splat(1.5), mc_splat(0.5));
        }
    }
    /* The walk can end in a narrow valley so far down that the rounding of lp rejects every step.
     * The way out is then mostly along one coordinate: the logarithm of a scale. */
    mc_sample_file(end->step, batch->vectors, 1);
    for (size_t i = 0; i < dim; i++) {
        stride(self, batch, i, 1);
        stride(self, batch, i, -1);
    }
}

static void keep_if_heavier(const struct mc_hamiltonian *self, const struct mc_batch *batch,
                            struct mc_try kept, size_t v)
{
    size_t dim = batch->dim;
    mc_real log_volume = mc_metric_log_volume(&self->end.metric, v);
    mc_mask heavier = batch->lp[v] + log_volume > kept.lp[v] + kept.log_volume[v];
    mc_copy_where(heavier, &batch->position[v * dim], &kept.position[v * dim], dim);
    mc_copy_where(heavier, &batch->lp[v], &kept.lp[v], 1);
    mc_copy_where(heavier, &log_volume, &kept.log_volume[v], 1);
}

static void go_to(struct mc_try kept, struct mc_batch *batch, size_t v, mc_mask lanes)
{
    size_t dim = batch->dim;
    mc_copy_where(lanes, &kept.position[v * dim], &batch->position[v * dim], dim);
    mc_copy_where(lanes, &kept.lp[v], &batch->lp[v], 1);
}

void mc_approach_end_try(struct mc_hamiltonian *self, struct mc_batch *batch, bool first, bool last)
{
    for (size_t v = 0; v < batch->vectors; v++) {
        if (first)
            self->own.lp[v] = self->rival.lp[v] = mc_splat(-INFINITY);
        keep_if_heavier(self, batch, first ? self->own : self->rival, v);
        if (!last)
            batch->draw_start(batch, v);
    }
    if (!last)
        mc_batch_explore(batch, batch->active, batch->position, batch->lp);
    for (size_t v = 0; v < batch->vectors; v++)
        go_to(self->own, batch, v, last ? batch->active[v] : batch->lp[v] == -INFINITY);
}

void mc_approach_leave_trap(struct mc_hamiltonian *self, struct mc_batch *batch)
{
    /* Wide, since the metric gives only a rough idea of a mode's volume. */
    double margin = 10 + (double)batch->dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real wider = mc_metric_log_volume(&self->end.metric, v) - self->rival.log_volume[v];
        mc_real higher = self->rival.lp[v] - batch->lp[v];
        go_to(self->rival, batch, v, (higher > margin) & (higher - wider > margin));
    }
}
