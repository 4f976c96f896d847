#include "adapt/ladder.h"

#include "adapt/step_tuner.h"
#include "base/size.h"

enum { MOST_RUNGS = 64 };
/* A ladder is cheap to extend, since its length grows as the logarithm of its top. */
static const double least_top = 1e3, most_top = 1e12;
static const double rungs_per_rejection = 2.5;
static const double box_in_sd = 10; /* of a normal target on the hottest rung */

/* The rejections that swaps meet on a normal target, while T grows by a factor of e. */
static double normal_barrier(size_t dim)
{
    return 0.4 * sqrt((double)dim);
}

struct mc_ladder mc_ladder_describe(struct mc_layout *layout, size_t dim, const double *given,
                                    size_t count)
{
    size_t capacity = count;
    if (!capacity)
        capacity =
            mc_smaller((size_t)(2 + 16 * rungs_per_rejection * normal_barrier(dim)), MOST_RUNGS);
    struct mc_ladder ladder = {.dim = dim, .capacity = capacity, .given = given};
    ladder.width = sizeof(struct mc_rung) / sizeof(mc_real) + dim;
    ladder.rungs = mc_layout_state(layout, capacity * ladder.width);
    ladder.top = mc_layout_index(layout, NULL, 1, capacity - 1);
    ladder.temperature = mc_layout_report_array(layout, MC_REPORTED, "temperature", capacity);
    ladder.swaps = mc_layout_report_array(layout, MC_RATE, "swap_rate", capacity - 1);
    ladder.shape = mc_layout_state(layout, dim);
    ladder.low = mc_layout_state(layout, dim);
    ladder.high = mc_layout_state(layout, dim);
    ladder.margin = mc_layout_state(layout, dim);
    ladder.needed_temperature = mc_layout_report(layout, MC_REPORTED, "needed_temperature");
    return ladder;
}

/* Were there a second mode of the same widths in the far corner of the start range, the log
 * density would fall by this much on the way to it. */
static mc_real deepest_valley(const struct mc_batch *batch, size_t v, const mc_real *scales)
{
    mc_real sum = {0};
    for (size_t i = 0; i < batch->dim; i++) {
        mc_real x = batch->position[v * batch->dim + i];
        mc_real reach = mc_max(x - batch->model->start_low[i], batch->model->start_high[i] - x);
        sum += (reach / scales[i]) * (reach / scales[i]);
    }
    return sum / 8;
}

/* Takes in the scales, widens the box, and returns the log of the best top temperature. */
static mc_real take_scales(const struct mc_ladder *ladder, const struct mc_batch *batch, size_t v,
                           const mc_real *scales)
{
    size_t dim = ladder->dim;
    mc_real valley = deepest_valley(batch, v, scales), log_size = {0};
    /* A valley of 5 T is still crossed now and then. */
    ladder->needed_temperature[v] = valley / 5;
    mc_real top = mc_min(mc_max(2 * valley, mc_splat(least_top)), mc_splat(most_top));
    if (ladder->given)
        top = mc_max(top, mc_splat(ladder->given[ladder->capacity - 1]));
    for (size_t i = 0; i < dim; i++)
        log_size += mc_log(scales[i]) / (double)dim;
    for (size_t i = 0, at = v * dim; i < dim; i++, at++) {
        mc_real margin = ladder->margin[at] = box_in_sd * scales[i] * mc_sqrt(top);
        ladder->shape[at] = scales[i] * mc_exp(-log_size);
        ladder->low[at] = mc_min(batch->position[at] - margin, ladder->low[at]);
        ladder->high[at] = mc_max(batch->position[at] + margin, ladder->high[at]);
        if (batch->model->period && batch->model->period[i] > 0) { /* a circle has no edge */
            ladder->low[at] = mc_splat(-INFINITY);
            ladder->high[at] = mc_splat(INFINITY);
        }
    }
    if (batch->options->auto_step_size)
        batch->step_size[v] = mc_best_step(dim) * mc_exp(log_size);
    mc_rung_at(ladder, v, 0)->step = mc_best_step(dim) * mc_exp(log_size);
    return mc_log(top);
}

static size_t top_for(const struct mc_ladder *ladder, double rejections)
{
    double rungs = fmin(rungs_per_rejection * rejections, (double)(ladder->capacity - 2));
    return 1 + (size_t)fmax(rungs, 0);
}

/* Follows a change of temperatures. A rung above `old_top` takes the state from the one below. */
static void apply_temperatures(const struct mc_ladder *ladder, size_t v, mc_real old_top)
{
    const mc_real *temperature = &ladder->temperature[v * ladder->capacity];
    mc_rung_at(ladder, v, 0)->beta = mc_splat(1);
    for (size_t r = 1; r < ladder->capacity; r++) {
        struct mc_rung *rung = mc_rung_at(ladder, v, r), *below = mc_rung_at(ladder, v, r - 1);
        rung->beta = 1 / temperature[r];
        rung->step = mc_rung_at(ladder, v, 0)->step * mc_sqrt(temperature[r]);
        mc_mask added = old_top < (double)r;
        mc_copy_where(added, &below->lp, &rung->lp, 1);
        mc_copy_where(added, below->position, rung->position, ladder->dim);
        rung->direction = mc_splat(MC_UNSEEN);
    }
    mc_fill(&ladder->swaps[v * (ladder->capacity - 1)], ladder->capacity - 1, 0);
}

void mc_ladder_build(const struct mc_ladder *ladder, const struct mc_batch *batch,
                     const mc_real *scales)
{
    size_t dim = ladder->dim, capacity = ladder->capacity;
    const double *given = ladder->given;
    for (size_t v = 0; v < batch->vectors; v++) {
        for (size_t i = 0; i < dim; i++) {
            ladder->low[v * dim + i] = mc_splat(batch->model->start_low[i]);
            ladder->high[v * dim + i] = mc_splat(batch->model->start_high[i]);
        }
        mc_real log_top = take_scales(ladder, batch, v, &scales[v * dim]), *top = &ladder->top[v];
        for (int lane = 0; lane < MC_LANES; lane++)
            (*top)[lane] = (double)(given ? capacity - 1
                                          : top_for(ladder, normal_barrier(dim) * log_top[lane]));
        for (size_t r = 0; r < capacity; r++)
            ladder->temperature[v * capacity + r] =
                given ? mc_splat(given[r])
                      : mc_select(*top >= (double)r, mc_exp(log_top * (double)r / *top),
                                  mc_splat(NAN));
        struct mc_rung *cold = mc_rung_at(ladder, v, 0);
        cold->lp = batch->lp[v];
        mc_copy_all(&batch->position[v * dim], cold->position, dim);
        apply_temperatures(ladder, v, mc_splat(0));
    }
}

/* Places one lane's rungs at equal steps of the summed rejection rate, which is interpolated
 * linearly in log T, and stretches them to end at log_top. Returns the top's index. */
static size_t respace(const struct mc_ladder *ladder, size_t v, int lane, double transitions,
                      double log_top, mc_real *log_temperature)
{
    const mc_real *swaps = &ladder->swaps[v * (ladder->capacity - 1)];
    size_t old_top = (size_t)ladder->top[v][lane];
    double old[MOST_RUNGS] = {0}, sum[MOST_RUNGS] = {0};
    for (size_t r = 1; r <= old_top; r++) {
        old[r] = log_temperature[r][lane];
        sum[r] = sum[r - 1] + 1.02 - swaps[r - 1][lane] / transitions;
    }
    double stretch = log_top / old[old_top];
    size_t top = top_for(ladder, sum[old_top] * stretch);
    for (size_t r = 1, above = 1; r < ladder->capacity; r++) {
        double wanted = sum[old_top] * (double)r / (double)top;
        while (above < old_top && sum[above] < wanted)
            above++;
        double part = (wanted - sum[above - 1]) / (sum[above] - sum[above - 1]);
        log_temperature[r][lane] =
            r <= top ? stretch * (old[above - 1] + part * (old[above] - old[above - 1])) : NAN;
    }
    return top;
}

void mc_ladder_tune(const struct mc_ladder *ladder, const struct mc_batch *batch,
                    const mc_real *scales, uint64_t transitions)
{
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real log_top = take_scales(ladder, batch, v, &scales[v * ladder->dim]);
        mc_real old_top = ladder->top[v], *temperature = &ladder->temperature[v * ladder->capacity];
        if (!ladder->given) {
            for (size_t r = 0; r < ladder->capacity; r++)
                temperature[r] = mc_log(temperature[r]);
            for (int lane = 0; lane < MC_LANES; lane++)
                ladder->top[v][lane] = (double)respace(ladder, v, lane, (double)transitions,
                                                       log_top[lane], temperature);
            for (size_t r = 0; r < ladder->capacity; r++)
                temperature[r] =
                    mc_select(ladder->top[v] >= (double)r, mc_exp(temperature[r]), mc_splat(NAN));
        }
        apply_temperatures(ladder, v, old_top);
    }
}
