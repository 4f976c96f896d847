#include "adapt/pathfinder.h"

#include "adapt/lbfgs.h"
#include "engine/angles.h"
#include "moves/leapfrog.h"

#include <math.h>
#include <mcsweep/maths.h>

enum { MOST_ITERATIONS = 300, MOST_TRIALS = 60 };

struct mark {
    mc_real lp, age; /* in iterations */
};

/* Of one vector. */
struct search {
    struct mc_lbfgs lbfgs;
    mc_real *gradient, *direction;
    mc_real slope, gain;        /* along the direction; of the last iteration */
    mc_real length, trial;      /* the best multiple of the direction so far, and the next to try */
    mc_real log_q;              /* of the draw from the normal approximation */
    mc_real least_lp;           /* that the position moves for */
    struct mark risen, weighed; /* when lp last rose, and the weight */
};

struct optimiser {
    struct mc_batch *batch;
    double tolerance;
    struct search *searches;
    struct mc_leapfrog here; /* with a diagonal metric, which only sets the width of differences */
    mc_mask *going, *trying;
    mc_real *point, *point_lp;
};

struct mc_path mc_path_create(struct mc_arena *arena, const struct mc_batch *batch)
{
    size_t vectors = batch->vectors, size = vectors * batch->dim;
    /* Weights fall short of the mass by more in more dimensions. */
    struct mc_path path = {.position = MC_NEW(arena, mc_real, size),
                           .lp = MC_NEW(arena, mc_real, vectors),
                           .least_gain = 2 + 3 * (double)batch->dim,
                           .log_weight = MC_NEW(arena, mc_real, vectors),
                           .scale = MC_NEW(arena, mc_real, size),
                           .log_mass = MC_NEW(arena, mc_real, vectors),

                           .top = MC_NEW(arena, mc_real, vectors)};
    mc_fill(path.lp, vectors, -INFINITY);
    mc_fill(path.log_weight, vectors, -INFINITY);
    mc_fill(path.log_mass, vectors, -INFINITY);
    mc_fill(path.top, vectors, INFINITY);
    return path;
}

struct mc_path mc_path_of_chains(struct mc_arena *arena, const struct mc_batch *batch, bool moves)
{
    struct mc_path path = mc_path_create(arena, batch);
    mc_copy_all(batch->position, path.position, batch->vectors * batch->dim);
    if (moves) {
        path.position = batch->position;
        path.lp = batch->lp;
    }
    return path;
}

static struct optimiser create(struct mc_arena *arena, struct mc_batch *batch)
{
    size_t dim = batch->dim;
    struct mc_layout layout = {.arena = arena, .vectors = batch->vectors};
    struct optimiser o = {.batch = batch,
                          .searches = MC_NEW(arena, struct search, batch->vectors),
                          .here.metric = {.dim = dim,
                                          .scale = mc_layout_scratch(&layout, dim),
                                          .dense = mc_layout_scratch(&layout, 1)},
                          .going = mc_layout_scratch(&layout, 1),
                          .trying = mc_layout_scratch(&layout, 1),
                          .point = mc_layout_scratch(&layout, dim),
                          .point_lp = mc_layout_scratch(&layout, 1)};
    mc_leapfrog_describe(&o.here, dim, &layout);
    mc_fill(o.here.metric.scale, batch->vectors * dim, 1);
    mc_fill(o.here.step, batch->vectors, 1);
    for (size_t v = 0; v < batch->vectors; v++)
        o.searches[v] = (struct search){.lbfgs = mc_lbfgs_create(arena, dim),
                                        .gradient = MC_NEW(arena, mc_real, dim),
                                        .direction = MC_NEW(arena, mc_real, dim),
                                        .risen.lp = mc_splat(-INFINITY)};
    return o;
}

/* Takes in the gradient after the step that `direction` holds, and finds the next direction. */
static void choose_direction(const struct optimiser *o, size_t v)
{
    size_t dim = o->batch->dim;
    struct search *s = &o->searches[v];
    mc_real *gradient = &o->here.force[v * dim];
    for (size_t i = 0; i < dim; i++)
        gradient[i] /= o->here.metric.scale[v * dim + i];
    mc_lbfgs_update(&s->lbfgs, s->direction, s->gradient, gradient);
    mc_copy_all(gradient, s->gradient, dim);
    mc_copy_all(gradient, s->direction, dim);
    mc_lbfgs_transposed_times(&s->lbfgs, s->direction);
    s->slope = mc_inner_product(s->direction, s->direction, dim);
    mc_lbfgs_times(&s->lbfgs, s->direction);
}

static void renew(struct mark *mark, mc_mask lanes, mc_real lp)
{
    *mark =
        (struct mark){mc_select(lanes, lp, mark->lp), mc_select(lanes, mc_splat(0), mark->age + 1)};
}

/* Weighs a draw from the normal approximation at the present point. */
static void weigh(const struct optimiser *o, struct mc_path path)
{
    struct mc_batch *batch = o->batch;
    size_t dim = batch->dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        const struct mc_lbfgs *lbfgs = &o->searches[v].lbfgs;
        mc_real *draw = &o->point[v * dim];
        struct mc_random stream = batch->random[v];
        mc_random_normals(&stream, 1, draw, dim);
        mc_random_keep(&batch->random[v], &stream, o->going[v]);
        o->searches[v].log_q = -0.5 * mc_inner_product(draw, draw, dim) - lbfgs->log_determinant -
                               (double)dim * MC_LOG_SQRT_2PI;
        mc_lbfgs_times(lbfgs, draw);
        for (size_t i = 0; i < dim; i++)
            draw[i] += o->here.position[v * dim + i];
    }
    mc_batch_explore(batch, o->going, o->point, o->point_lp);
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_mask overshot = mc_overshoots(batch->model->period, dim, &o->here.position[v * dim],
                                         &o->point[v * dim]);
        mc_real log_weight =
            mc_select(overshot, mc_splat(-INFINITY), o->point_lp[v] - o->searches[v].log_q);
        mc_batch_note_mass(batch, v, o->going[v], &o->point[v * dim], o->point_lp[v], log_weight);
        mc_mask best = o->going[v] & (log_weight >= path.log_mass[v]);
        mc_copy_where(best, &log_weight, &path.log_mass[v], 1);
        mc_copy_where(best, o->searches[v].lbfgs.scale, &path.scale[v * dim], dim);
        renew(&o->searches[v].weighed, best, o->here.lp[v]);
        best &= (log_weight >= path.log_weight[v] + path.least_gain) &
                (o->here.lp[v] > o->searches[v].least_lp);
        o->searches[v].least_lp =
            mc_select(best, o->here.lp[v] + mc_typical_range(dim), o->searches[v].least_lp);
        mc_copy_where(best, &log_weight, &path.log_weight[v], 1);
        mc_copy_where(best, &o->here.position[v * dim], &path.position[v * dim], dim);
        mc_copy_where(best, &o->here.lp[v], &path.lp[v], 1);
    }
}

/* Judges a trial by the share of the linear gain that it made (Goldstein's conditions): a half at
 * the top of a parabola. Returns the lanes that want another. Steps that overshoot, or gain more
 * than this slope can explain, are refused, since they may have landed in another mode. */
static mc_mask judge_trial(struct search *s, mc_mask lanes, mc_real gain, double tolerance)
{
    mc_mask growing = s->length > 0;
    mc_real share = gain / (s->trial * s->slope);
    mc_real earlier = mc_select(growing, s->gain / (s->length * s->slope), 1);
    mc_mask better = lanes & (gain > s->gain) & (share < 1.2 * earlier) & (growing | (share > 0.3));
    s->length = mc_select(better, s->trial, s->length);
    s->gain = mc_select(better, gain, s->gain);
    s->trial *= mc_select(better, 2, mc_min(mc_max(0.5 / (1 - share), 0.1), 0.5));
    /* An exponential wall levels off where a parabola would turn, and takes many doublings. */
    mc_mask levels_off = growing & (share > 2 * earlier - 0.95);
    return (better & ((share > 0.7) | levels_off)) |
           (lanes & ~better & ~growing & (s->trial * s->slope > 1e-3 * tolerance));
}

static void search_line(const struct optimiser *o)
{
    struct mc_batch *batch = o->batch;
    size_t dim = batch->dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        struct search *s = &o->searches[v];
        /* A first trial that expects little more than the last gain (Nocedal and Wright 2006,
         * section 3.5) seldom leaps into another basin. */
        mc_real expected = 4 * s->gain + 1 + 1e-3 * mc_abs(o->here.lp[v]);
        s->trial = mc_min(expected / s->slope, mc_splat(1));
        s->length = s->gain = mc_splat(0);
        o->trying[v] = o->going[v];
    }
    for (int trial = 0, more = true; more && trial < MOST_TRIALS && !batch->abandoned; trial++) {
        for (size_t v = 0, at = 0; v < batch->vectors; v++)
            for (size_t i = 0; i < dim; i++, at++)
                o->point[at] =
                    o->here.position[at] + o->searches[v].trial * o->searches[v].direction[i];
        mc_batch_explore(batch, o->trying, o->point, o->point_lp);
        more = false;
        for (size_t v = 0; v < batch->vectors; v++) {
            o->trying[v] = judge_trial(&o->searches[v], o->trying[v],
                                       o->point_lp[v] - o->here.lp[v], o->tolerance);
            more |= mc_any(o->trying[v]);
        }
    }
}

/* Makes the step that the search found, and leaves it in `direction`. */
static void take_step(const struct optimiser *o, size_t v)
{
    struct search *s = &o->searches[v];
    for (size_t dim = o->batch->dim, i = 0, at = v * dim; i < dim; i++, at++) {
        s->direction[i] = mc_select(s->length > 0, s->length * s->direction[i], mc_splat(0));
        o->here.position[at] += s->direction[i];
        /* Far down a slope, a difference over a share of one sd would be lost in rounding. */
        o->here.metric.scale[at] =
            s->lbfgs.scale[i] + mc_abs(s->direction[i]) + 1e-7 * mc_abs(o->here.position[at]);
    }
}

/* A path ends where it has not risen while the optimiser's memory was renewed, or where it rises
 * without finding more mass, as in a funnel. */
static void end_paths(const struct optimiser *o, size_t v, struct mc_path path)
{
    size_t dim = o->batch->dim;
    struct search *s = &o->searches[v];
    mc_real lp = o->here.lp[v];
    renew(&s->risen, lp > s->risen.lp + o->tolerance, lp);
    mc_mask stalled = o->going[v] & (s->risen.age > MC_LBFGS_MEMORY);
    path.top[v] = mc_select(stalled, lp, path.top[v]);
    mc_mask past_mass =
        (s->weighed.age > 2 * MC_LBFGS_MEMORY) & (lp > s->weighed.lp + mc_typical_range(dim));
    o->going[v] &= (lp > -INFINITY) & ~stalled & ~past_mass;
}

void mc_pathfinder(struct mc_batch *batch, const mc_mask *lanes, double tolerance,
                   struct mc_path path)
{
    MC_SCOPED_ARENA(arena);
    struct optimiser o = create(&arena, batch);
    o.tolerance = tolerance;
    size_t vectors = batch->vectors;
    mc_copy_all(path.position, o.here.position, vectors * batch->dim);
    for (size_t v = 0; v < vectors; v++) {
        o.going[v] = lanes[v];
        o.searches[v].least_lp = path.lp[v] + path.least_gain;
    }
    for (int iteration = 0; iteration < MOST_ITERATIONS && !batch->abandoned; iteration++) {
        mc_leapfrog_evaluate(&o.here, batch, o.going);
        bool going = false;
        for (size_t v = 0; v < vectors; v++) {
            choose_direction(&o, v);
            end_paths(&o, v, path);
            going |= mc_any(o.going[v]);
        }
        if (!going)
            break;
        weigh(&o, path);
        search_line(&o);
        for (size_t v = 0; v < vectors; v++)
            take_step(&o, v);
    }
}

void mc_weigh_start(struct mc_batch *batch)
{
    if (!batch->found)
        return;
    MC_SCOPED_ARENA(arena);
    struct mc_random *streams = batch->random;
    batch->random = mc_copy(&arena, streams, batch->vectors, sizeof *streams);
    struct mc_path path = mc_path_of_chains(&arena, batch, false);
    mc_pathfinder(batch, batch->active, MC_ROUGH_PATH, path);
    batch->random = streams;
}
