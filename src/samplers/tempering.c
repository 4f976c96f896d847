/* Non-reversible parallel tempering (Geyer 1991; Syed et al. 2022). Each chain is a whole ladder of
 * random walks on p^(1/T), of which only the cold one is stored. In a scan every rung takes a step,
 * and then the even or the odd pairs of neighbours try to swap. */
#include "adapt/coordinates.h"
#include "adapt/ladder.h"
#include "adapt/pathfinder.h"
#include "adapt/step_tuner.h"
#include "base/size.h"
#include "moves/random_walk.h"

enum { PREHEATING = 50 }; /* transitions */

struct tempering {
    struct mc_ladder ladder;
    struct mc_coordinates coordinates;
    struct mc_walk walk;
    struct mc_schedule rounds; /* of tuning the ladder */
    size_t scans;              /* in a transition: an even number */
    mc_real *round_trips;
    struct mc_random *random;
    mc_mask *wanted;
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct tempering *t = self;
    struct mc_window span = {mc_initial_sweeps(batch).end, batch->options->warmup / 2};
    t->rounds = (struct mc_schedule){span, mc_larger((span.end - span.begin) / 15, 25), 2};
    /* A walk takes about dim times as long to heat up and cool down as it does on a line. */
    t->scans = mc_smaller(4 * batch->dim, 16);
    t->ladder = mc_ladder_describe(layout, batch);
    t->coordinates = mc_coordinates_describe(layout, batch->dim);
    t->walk = mc_walk_describe(layout, batch->dim);
    t->round_trips = mc_layout_report(layout, MC_TOTAL, "round_trips");
    t->random = mc_layout_scratch(layout, sizeof(struct mc_random) / sizeof(mc_real));
    t->wanted = mc_layout_scratch(layout, 1);
}

MC_INLINE mc_mask in_box(const struct mc_ladder *ladder, size_t v, const mc_real *point)
{
    mc_mask inside = ~(mc_mask){0};
    for (size_t i = 0, at = v * ladder->dim; i < ladder->dim; i++, at++)
        inside &= (point[i] >= ladder->low[at]) & (point[i] <= ladder->high[at]);
    return inside;
}

MC_INLINE mc_real *step_of(const struct tempering *t, const struct mc_batch *batch, size_t v,
                           size_t r)
{
    return r ? &mc_rung_at(&t->ladder, v, r)->step : &batch->step_size[v];
}

static void step_rung(const struct tempering *t, struct mc_batch *batch, size_t r, double stride,
                      const struct mc_nudge *nudge)
{
    const struct mc_ladder *ladder = &t->ladder;
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_random_normals(t->random, vectors, t->walk.proposal, dim);
    for (size_t v = 0; v < vectors; v++) {
        const mc_real *position = mc_rung_at(ladder, v, r)->position;
        mc_real *proposal = &t->walk.proposal[v * dim], step = *step_of(t, batch, v, r) * stride;
        for (size_t i = 0; i < dim; i++)
            proposal[i] = mc_fma(step * ladder->shape[v * dim + i], proposal[i], position[i]);
        t->wanted[v] =
            batch->active[v] & (ladder->top[v] >= (double)r) & in_box(ladder, v, proposal);
    }
    if (r)
        mc_batch_explore(batch, t->wanted, t->walk.proposal, t->walk.proposal_lp);
    else
        mc_batch_density(batch, batch->active, t->walk.proposal, t->walk.proposal_lp);
    for (size_t v = 0; v < vectors; v++) {
        struct mc_rung *rung = mc_rung_at(ladder, v, r);
        mc_real lp = t->walk.proposal_lp[v];
        mc_mask accepted =
            mc_metropolis(&t->random[v], (struct mc_site){rung->position, &rung->lp, dim},
                          &t->walk.proposal[v * dim], lp, rung->beta * (lp - rung->lp));
        if (nudge)
            *step_of(t, batch, v, r) = mc_nudged(*step_of(t, batch, v, r), accepted, *nudge);
        if (r == 0) {
            batch->acceptance[v] += mc_indicator(accepted);
            batch->moved[v] |= accepted;
        }
    }
}

MC_INLINE void exchange(mc_mask lanes, mc_real *a, mc_real *b)
{
    mc_real was = *a;
    *a = mc_select(lanes, *b, was);
    *b = mc_select(lanes, was, *b);
}

/* Between rung r and the one below. */
static void swap_rungs(const struct tempering *t, struct mc_batch *batch, size_t r)
{
    const struct mc_ladder *ladder = &t->ladder;
    double share = 2 / (double)t->scans;
    for (size_t v = 0; v < batch->vectors; v++) {
        struct mc_rung *hot = mc_rung_at(ladder, v, r), *cool = mc_rung_at(ladder, v, r - 1);
        mc_real log_ratio = (cool->beta - hot->beta) * (hot->lp - cool->lp);
        mc_mask lanes = mc_random_chance(&t->random[v], log_ratio) & (ladder->top[v] >= (double)r);
        if (r == 1) {
            lanes &= in_box(ladder, v, cool->position);
            batch->moved[v] |= lanes;
        }
        exchange(lanes, &hot->direction, &cool->direction);
        exchange(lanes, &hot->lp, &cool->lp);
        for (size_t i = 0; i < ladder->dim; i++)
            exchange(lanes, &hot->position[i], &cool->position[i]);
        ladder->swaps[v * (ladder->capacity - 1) + r - 1] += share * mc_indicator(lanes);
    }
}

/* Ends the scan for the chains whose top is rung r, and says whether any goes higher. A chain's
 * stream keeps only what its own rungs have drawn. */
static bool pass_rung(const struct tempering *t, struct mc_batch *batch, size_t r)
{
    mc_mask higher = {0};
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_mask ended = t->ladder.top[v] == (double)r;
        higher |= batch->active[v] & (t->ladder.top[v] > (double)r);
        if (!mc_any(ended))
            continue;
        mc_random_keep(&batch->random[v], &t->random[v], ended);
        mc_real *direction = &mc_rung_at(&t->ladder, v, r)->direction;
        *direction = mc_select(ended & (*direction == MC_RISING), mc_splat(MC_FALLING), *direction);
    }
    return mc_any(higher) && !batch->abandoned;
}

/* Scan `s` of a transition, on the rungs from `lowest` up. */
static void scan(const struct tempering *t, struct mc_batch *batch, size_t s, size_t lowest,
                 const struct mc_nudge *nudge)
{
    /* Steps are tuned to the widest mode, in which hot rungs spend their time. In few dimensions a
     * much narrower one can still be reached, and needs shorter steps. */
    bool short_steps = batch->dim <= 3 && s % 4 >= 2;
    for (size_t v = 0; v < batch->vectors; v++)
        t->random[v] = batch->random[v];
    if (lowest == 0)
        step_rung(t, batch, 0, 1, batch->options->auto_step_size ? nudge : NULL);
    size_t r = 0;
    do {
        step_rung(t, batch, ++r, short_steps ? 0.25 : 1, short_steps ? NULL : nudge);
        if (r % 2 == s % 2 && r > lowest)
            swap_rungs(t, batch, r);
    } while (pass_rung(t, batch, r));
    for (size_t v = 0; v < batch->vectors; v++) {
        mc_real *direction = &mc_rung_at(&t->ladder, v, 0)->direction;
        t->round_trips[v] += mc_indicator(*direction == MC_FALLING);
        *direction = mc_splat(MC_RISING);
    }
}

static void start(void *self, struct mc_batch *batch)
{
    const struct tempering *t = self;
    mc_weigh_start(batch);
    mc_coordinates_start(&t->coordinates, batch);
    mc_ladder_build(&t->ladder, batch, t->coordinates.scale);
    /* Without a warm-up the starts are taken to be good draws, which swaps with copies of
     * themselves would spoil. So the hot rungs first run alone. */
    for (size_t s = 0; batch->options->warmup == 0 && s < PREHEATING * t->scans; s++)
        scan(t, batch, s, 1, NULL);
}

/* A whole transition. The steps are tuned if it lies in `tuning`. */
static void run_ladder(const struct tempering *t, struct mc_batch *batch, struct mc_window tuning)
{
    size_t dim = batch->dim;
    for (size_t v = 0; v < batch->vectors; v++) {
        struct mc_rung *cold = mc_rung_at(&t->ladder, v, 0);
        mc_copy_all(&batch->position[v * dim], cold->position, dim);
        cold->lp = batch->lp[v];
        batch->acceptance[v] = mc_splat(0);
        batch->moved[v] = (mc_mask){0};
    }
    bool tunes = batch->transition < tuning.end;
    for (size_t s = 0; s < t->scans; s++) {
        struct mc_nudge nudge;
        if (tunes)
            nudge = mc_nudge_at((struct mc_window){tuning.begin * t->scans, tuning.end * t->scans},
                                batch->transition * t->scans + s, mc_target_acceptance(batch, dim));
        scan(t, batch, s, 0, tunes ? &nudge : NULL);
    }
    for (size_t v = 0; v < batch->vectors; v++) {
        const struct mc_rung *cold = mc_rung_at(&t->ladder, v, 0);
        mc_copy_all(cold->position, &batch->position[v * dim], dim);
        batch->lp[v] = cold->lp;
        batch->acceptance[v] /= (double)t->scans;
    }
}

static void shape_ladder(const struct tempering *t, struct mc_batch *batch)
{
    uint64_t now = batch->transition;
    struct mc_window sweeps = mc_initial_sweeps(batch), round = mc_window_at(t->rounds, now);
    mc_coordinates_learn(&t->coordinates, batch, now < sweeps.end ? sweeps : t->rounds.span,
                         mc_best_acceptance(1));
    if (now + 1 == sweeps.end)
        mc_ladder_build(&t->ladder, batch, t->coordinates.scale);
    if (now >= sweeps.end)
        run_ladder(t, batch, round);
    if (now + 1 == round.end)
        mc_ladder_tune(&t->ladder, batch, t->coordinates.scale, round.end - round.begin);
}

static void mark_missing_swaps(const struct mc_ladder *ladder, size_t vectors)
{
    for (size_t v = 0, at = 0; v < vectors; v++)
        for (size_t r = 1; r < ladder->capacity; r++, at++)
            ladder->swaps[at] = mc_select(ladder->top[v] >= (double)r, mc_splat(0), mc_splat(NAN));
}

static void transition(void *self, struct mc_batch *batch)
{
    const struct tempering *t = self;
    uint64_t shaped = t->rounds.span.end, warmup = batch->options->warmup;
    if (batch->transition == warmup)
        mark_missing_swaps(&t->ladder, batch->vectors);
    if (batch->transition < shaped)
        shape_ladder(t, batch);
    else
        run_ladder(t, batch, (struct mc_window){shaped, warmup});
}

const struct mc_sampler MC_VARIANT(mc_sampler_tempering) = {
    .name = "tempering",
    .summary = "parallel tempering, with a tuned ladder of temperatures for each chain",
    .crosses_modes = true,
    .version = 2,
    .vectors = 16,
    .idle = 8,
    .self_size = sizeof(struct tempering),
    .describe = describe,
    .start = start,
    .transition = transition,
};
