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
    mc_real *round_trips, *edge_share;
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
    struct mc_setting_value given = mc_setting_of(batch->options, "temperatures");
    t->ladder = mc_ladder_describe(layout, batch->dim, given.ladder.values, given.ladder.count);
    t->coordinates = mc_coordinates_describe(layout, batch->dim);
    t->walk = mc_walk_describe(layout, batch->dim);
    t->round_trips = mc_layout_report(layout, MC_TOTAL, "round_trips");
    t->edge_share = mc_layout_report(layout, MC_RATE, "edge_share");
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

static mc_mask near_edge(const struct mc_ladder *ladder, size_t v, const mc_real *point)
{
    mc_mask near = {0};
    for (size_t i = 0, at = v * ladder->dim; i < ladder->dim; i++, at++)
        near |= mc_min(point[i] - ladder->low[at], ladder->high[at] - point[i]) <
                ladder->margin[at] / 2;
    return near;
}

MC_INLINE mc_real *step_of(const struct tempering *t, const struct mc_batch *batch, size_t v,
                           size_t r)
{
    return r ? &mc_rung_at(&t->ladder, v, r)->step : &batch->step_size[v];
}

/* Steps of a whole period already leave an angle uniform. If there is nothing but angles, that is
 * all that bounds a hot rung's step. */
static void propose_with_angles(const struct tempering *t, const struct mc_batch *batch, size_t v,
                                size_t r, double stride)
{
    size_t dim = batch->dim;
    const double *period = batch->model->period;
    const mc_real *position = mc_rung_at(&t->ladder, v, r)->position,
                  *shape = &t->ladder.shape[v * dim];
    mc_real *proposal = &t->walk.proposal[v * dim], *step = step_of(t, batch, v, r), longest = {0};
    for (size_t i = 0; i < dim; i++) {
        mc_real most = mc_splat(period[i] > 0 ? period[i] : INFINITY);
        proposal[i] = mc_fma(mc_min(*step * stride * shape[i], most), proposal[i], position[i]);
        longest = mc_max(most / shape[i], longest);
    }
    mc_wrap_angles(batch->model, proposal);
    if (r || batch->options->auto_step_size)
        *step = mc_min(*step, longest);
}

static void step_rung(const struct tempering *t, struct mc_batch *batch, size_t r, double stride,
                      const struct mc_nudge *nudge)
{
    const struct mc_ladder *ladder = &t->ladder;
    size_t vectors = batch->vectors, dim = batch->dim;
    mc_random_noise(t->random, vectors, t->walk.proposal, dim);
    for (size_t v = 0; v < vectors; v++) {
        const mc_real *position = mc_rung_at(ladder, v, r)->position;
        mc_real *proposal = &t->walk.proposal[v * dim], step = *step_of(t, batch, v, r) * stride;
        if (batch->model->period)
            propose_with_angles(t, batch, v, r, stride);
        else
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
        t->edge_share[v] += mc_indicator(near_edge(&t->ladder, v, cold->position));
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

enum { ROUND_TRIPS, NEEDED_TEMPERATURE, EDGE_SHARE };
enum { TEMPERATURE, SWAP_RATE };
enum { LISTED_RATES = 12 };

static const char *list_rates(struct mc_arena *arena, const double *rates, size_t count)
{
    const char *text = "";
    double least = 1, most = 0;
    for (size_t i = 0; i < count; i++) {
        if (count <= LISTED_RATES)
            text = mc_sprintf(arena, "%s%s%.2f", text, i ? ", " : "", rates[i]);
        least = fmin(least, rates[i]);
        most = fmax(most, rates[i]);
    }
    return *text ? text : mc_sprintf(arena, "%.2f to %.2f", least, most);
}

static void advise(struct mc_findings *found)
{
    const double least_swap_rate = 0.15, few_round_trips = 10;
    const double *temperature = found->medians[TEMPERATURE], *rate = found->medians[SWAP_RATE];
    size_t top = 0, worst = 0;
    double hottest = 1;
    for (; top < found->lengths[SWAP_RATE] && top + 1 < found->lengths[TEMPERATURE] &&
           !isnan(rate[top]);
         top++) {
        worst = rate[top] < rate[worst] ? top : worst;
        hottest = fmax(hottest, temperature[top + 1]);
    }
    if (top == 0)
        return;
    double trips = mc_findings_quantile(found, ROUND_TRIPS, 0.5),
           needed = mc_findings_quantile(found, NEEDED_TEMPERATURE, 0.5);
    mc_advise(
        found,
        "The ladder has %zu rungs up to T = %.4g, with swap rates of %s. A typical chain made %.0f "
        "round trips.",
        top + 1, hottest, list_rates(found->arena, rate, top), trips);
    bool is_short = rate[worst] < least_swap_rate;
    if (is_short)
        mc_advise(
            found,
            "The ladder is too short: only %.2g%% of swaps between T = %.4g and %.4g succeed. Give "
            "more temperatures there.",
            100 * rate[worst], temperature[worst], temperature[worst + 1]);
    else if (trips < few_round_trips)
        mc_advise(found, "That is too few round trips to weigh modes by: run more draws.");
    if (hottest < needed)
        mc_advise(
            found,
            "The ladder is not hot enough to reach a mode on the far side of the model's start "
            "range: give temperatures up to at least %.0f.",
            ceil(needed));
    else if (found->disagree && trips >= few_round_trips && !is_short)
        mc_advise(
            found,
            "Chains disagree in spite of the round trips. Either the ladder is not hot enough, or "
            "a narrow mode is seldom entered: give higher temperatures, or try jump.");
}

/* Only the cold rung's short steps lead out of the box, so a heavy tail is as good as cut there.
 * About as much mass lies beyond as near the edge. */
static const char *object_to_cut_tail(const struct mc_findings *found, double ess)
{
    double share = mc_findings_sum(found, EDGE_SHARE) / (double)found->chains;
    if (!mc_share_matters(share, ess))
        return NULL;
    return mc_sprintf(
        found->arena,
        "%.2g%% of the draws lie near the edge of the box that holds the hot rungs, so a heavy "
        "tail is cut short. Try --sampler jump, or sample the logarithm of that parameter.",
        100 * share);
}

static double least_rate(const struct mc_findings *found)
{
    double least = NAN;
    for (size_t swap = 0; swap < found->lengths[SWAP_RATE]; swap++)
        least = fmin(least, found->medians[SWAP_RATE][swap]);
    return least;
}

static double all_round_trips(const struct mc_findings *found)
{
    return mc_findings_sum(found, ROUND_TRIPS);
}

// clang-format off
static const struct mc_setting settings[] = {
    {"temperatures", "GRID", "The ladder, from 1 up: a list (1,3,10) or LO:HI:N.",
     MC_SETTING_LADDER, .most = 1000},
    {0},
};

static const struct mc_own_column columns[] = {
    {"swap_rate_min", "The least share of swaps accepted between neighbouring temperatures.",
     .value = least_rate},
    {"round_trips", "Passages of a state from the coldest temperature to the hottest and back.",
     .is_count = true, .value = all_round_trips},
    {0},
};
// clang-format on

const struct mc_sampler MC_VARIANT(mc_sampler_tempering) = {
    .name = "tempering",
    .summary = "parallel tempering, with a tuned ladder of temperatures for each chain",
    .crosses_modes = true,
    .version = 3,
    .vectors = 16,
    .idle = 8,
    .self_size = sizeof(struct tempering),
    .settings = settings,
    .statistics = {{"round_trips", .listed = true, .is_count = true},
                   {.name = "needed_temperature"},
                   {.name = "edge_share"}},
    .arrays = {"temperature", "swap_rate"},
    .columns = columns,
    .advise = advise,
    .objection = object_to_cut_tail,
    .describe = describe,
    .start = start,
    .transition = transition,
};
