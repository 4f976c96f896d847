/* The statistics of one variable, stage by stage. */
#include "stats/chains.h"
#include "stats/ess.h"
#include "stats/order.h"
#include "stats/sample_sort.h"
#include "stats/sort.h"
#include "stats/sums.h"

#include <float.h>
#include <math.h>

/* Draws are scaled by a power of two to about 2^this, so that even fourth powers stay in range. */
enum { SCALED_EXPONENT = 200, MOST_SCALING = 1000 };

/* A longer table of normal scores leaves the cache, and saves nothing. */
enum { MOST_TABULATED = 1 << 19 };

struct variable {
    struct mc_workspace *work;
    struct mc_halves halves;
    struct mc_spill_array draws, moments;
    struct mc_spill_array score_table; /* empty if there is no room */
    struct mc_repeats repeats;
    size_t lags; /* that the bulk ESS read */
    const struct mc_extras *extras;
    struct mc_summary *summary;
};

/* The room for repeats. What a rank receives from others is only about its share. */
static size_t most_repeats(const struct mc_halves *halves, size_t ranks)
{
    size_t values = mc_times(halves->chains, halves->draws);
    if (ranks == 1)
        return values;
    size_t all = mc_times(halves->all_chains, halves->draws), share = all / ranks;
    return mc_larger(mc_larger(values, mc_plus(share, share / 2)),
                     mc_sort_least_bytes(all) / sizeof(struct mc_repeat) / 2);
}

/* The most that the spill arrays of the stages below take at once. */
static size_t stack_bytes(const struct mc_halves *halves, size_t ranks)
{
    size_t values = mc_times(halves->chains, halves->draws);
    size_t draws = mc_stack_bytes(mc_plus(values, 1), sizeof(double));
    size_t places = mc_stack_bytes(ranks > 1 ? values : 0, sizeof(uint16_t));
    size_t moments = mc_stack_bytes(halves->pieces, sizeof(struct mc_moments));
    size_t repeats = mc_stack_bytes(most_repeats(halves, ranks), sizeof(struct mc_repeat));
    size_t pooling = mc_plus(moments, mc_sum_bytes(halves, 0, MC_SMALL_TERM));
    size_t passing = mc_larger(mc_plus(repeats, pooling), mc_ess_bytes(halves));
    return mc_plus(mc_plus(mc_plus(draws, places), moments), mc_plus(repeats, passing));
}

size_t mc_workspace_bytes(size_t chains, size_t draws, size_t threads, size_t ranks)
{
    /* The last rank has the most blocks, though its last one may be short. */
    struct mc_halves halves = mc_halves_of(chains, draws, ranks - 1, ranks);
    if (ranks > 1)
        halves = mc_halves_of(halves.blocks * halves.block, draws, ranks - 1, ranks);
    size_t overhead = mc_workspace_overhead(threads);
    /* A workspace gives up threads until they take half of its memory at most. */
    return mc_plus(overhead, mc_larger(threads > 1 ? overhead : 0, stack_bytes(&halves, ranks)));
}

static int read_draws(const struct mc_draws *source, size_t own_chains,
                      const struct mc_spill_array *array)
{
    struct mc_workspace *work = array->work;
    size_t room = work->stack_size / sizeof(double);
    size_t chains_at_once = mc_larger(1, room / source->draws);
    for (size_t i = 0; i * chains_at_once < own_chains; i++)
        for (size_t j = 0; j * room < source->draws; j++) {
            struct mc_slice chains = mc_part(own_chains, chains_at_once, i);
            struct mc_slice draws = mc_part(source->draws, room, j);
            size_t first = chains.first * source->draws + draws.first;
            double *into = mc_spill_array_place(array, first, work->stack);
            MC_TRY(mc_workspace_status(work));
            MC_TRY(source->read(source->context, chains.first, chains.count, draws.first,
                                draws.count, into, work->err));
            mc_spill_array_put(array, first, chains.count * draws.count, into);
        }
    return mc_workspace_status(work);
}

static struct mc_series series_of(const struct variable *v, struct mc_mapping mapping)
{
    return (struct mc_series){.work = v->work,
                              .halves = &v->halves,
                              .values = &v->draws,
                              .mapping = mapping,
                              .moments = &v->moments};
}

static struct mc_series measured(const struct variable *v, struct mc_mapping mapping)
{
    struct mc_series series = series_of(v, mapping);
    mc_series_measure(&series);
    return series;
}

static void note(const struct variable *v, bool holds, enum mc_reason reason)
{
    if (holds)
        v->summary->reasons |= reason;
}

static struct mc_ess ess_of(const struct variable *v, const struct mc_series *series)
{
    struct mc_ess ess = mc_ess_of(series, v->lags);
    note(v, ess.capped, MC_REASON_ESS_CAPPED);
    return ess;
}

static double split_rhat(const struct mc_series *series)
{
    return mc_series_varies(series)
               ? mc_scale_reduction(series->within, series->between, series->halves->length)
               : NAN;
}

static void find_quantiles(const struct variable *v, const struct mc_order *order)
{
    v->summary->q5 = mc_order_quantile(order, 0.05);
    v->summary->median = mc_order_median(order);
    v->summary->q95 = mc_order_quantile(order, 0.95);
    for (size_t i = 0; i < v->extras->probability_count; i++) {
        double p = v->extras->probabilities[i];
        v->extras->quantiles[i] = p == 0.5 ? v->summary->median : mc_order_quantile(order, p);
    }
}

/* Fills the bulk series from the scores of this rank's repeats, and finds rhat. */
static void rank_normalise(const struct variable *v, const struct mc_spill_array *scores,
                           struct mc_series *bulk)
{
    MC_SCOPED_SPILL_ARRAY(folded_moments, v->work, v->halves.pieces, sizeof(struct mc_moments));
    struct mc_series folded = *bulk;
    folded.moments = &folded_moments;
    mc_repeats_expand(&v->repeats, scores, bulk, &folded);
    if (!mc_series_varies(bulk))
        note(v, true, MC_REASON_CONSTANT_HALVES);
    else if (isfinite(v->summary->median)) {
        v->summary->rhat = fmax(split_rhat(bulk), split_rhat(&folded));
        note(v, !mc_series_varies(&folded), MC_REASON_FOLDED_CONSTANT);
    }
}

static bool wants_scores(const struct variable *v)
{
    return !(v->summary->reasons & MC_REASON_CONSTANT) && v->halves.length >= 2 &&
           !v->extras->only_describes;
}

/* All variables of one shape draw on the same scores. Where few draws repeat, a table saves time.
 */
static const double *table_of_scores(const struct variable *v, size_t repeats)
{
    struct mc_spill_array table = v->score_table;
    if (table.count == 0 || 2 * repeats < table.count)
        return NULL;
    if (!v->work->tabulated)
        mc_tabulate_scores(&table);
    v->work->tabulated = mc_workspace_status(v->work) == MC_OK ? table.count : 0;
    return (const double *)table.bytes.memory;
}

/* Finds the quantiles of `count` repeats, and if scores are wanted, puts them in `spare`. */
static int order_repeats(const struct variable *v, struct mc_spill_array *repeats,
                         struct mc_spill_array *spare, size_t count, double centre)
{
    MC_SCOPED_ARENA(arena);
    mc_sort_spill_array(repeats, spare, count);
    struct mc_order order = mc_order_index(repeats, count, centre, &arena);
    MC_TRY(mc_workspace_status(v->work));
    find_quantiles(v, &order);
    double least = mc_order_quantile(&order, 0);
    note(v, least == mc_order_quantile(&order, 1), MC_REASON_CONSTANT);
    if (!wants_scores(v))
        return MC_OK;
    mc_order_fold(&order, mc_folding_centre(v->summary->median));
    struct mc_spill_array scores = mc_spill_array_as(spare, count, sizeof(struct mc_scores));
    mc_order_scores(&order, table_of_scores(v, count), &scores);
    return mc_workspace_status(v->work);
}

/* The same for repeats that several ranks hold: each orders some of all, for the others. */
static int order_shared_repeats(const struct variable *v, struct mc_spill_array *own,
                                struct mc_spill_array *spare, struct mc_exchange *exchange)
{
    MC_SCOPED_ARENA(arena);
    mc_send_repeats(exchange, own, spare, &arena);
    mc_spill_array_reserve(own, 0, spare->count);
    MC_TRY(order_repeats(v, spare, own, exchange->received, exchange->centre));
    if (wants_scores(v))
        mc_fetch_scores(exchange, own, spare);
    return mc_workspace_status(v->work);
}

static int summarise_ranks(struct variable *v)
{
    struct mc_workspace *work = v->work;
    bool shared = work->ranks > 1;
    size_t count = v->repeats.survey.repeats, values = v->draws.count;
    size_t room = shared && !work->spilling ? most_repeats(&v->halves, work->ranks)
                                            : mc_larger(count, mc_divide_up(values, 2));
    MC_SCOPED_SPILL_ARRAY(places, work, shared ? count : 0, sizeof(uint16_t));
    MC_SCOPED_SPILL_ARRAY(repeats, work, room, sizeof(struct mc_repeat));
    struct mc_spill_array bulk_values;
    struct mc_series bulk = series_of(v, (struct mc_mapping){MC_SCALED, .scale = 1});
    {
        MC_SCOPED_SPILL_ARRAY(scores, work, room, sizeof(struct mc_repeat));
        mc_repeats_collect(&v->repeats, &repeats);
        struct mc_exchange exchange = {.places = &places, .own = count};
        MC_TRY(mc_with_other_ranks(work) ? order_shared_repeats(v, &repeats, &scores, &exchange)
                                         : order_repeats(v, &repeats, &scores, count, 0));
        if (!wants_scores(v))
            return MC_OK;
        bulk_values = mc_spill_array_as(&repeats, values, sizeof(double));
        bulk.values = &bulk_values;
        rank_normalise(v, &scores, &bulk);
    }
    struct mc_ess ess = ess_of(v, &bulk);
    v->lags = ess.lags;
    v->summary->ess_bulk = ess.size;
    v->summary->ess_bulk_se = ess.error;
    return MC_OK;
}

static void summarise_tails(const struct variable *v)
{
    double bounds[] = {v->summary->q95, v->summary->q5};
    struct mc_ess least = {.size = INFINITY};
    for (size_t i = 0; i < MC_COUNT(bounds); i++) {
        struct mc_series below = measured(v, (struct mc_mapping){MC_AT_MOST, .bound = bounds[i]});
        if (!mc_series_varies(&below)) {
            note(v, true, MC_REASON_TAIL_CONSTANT);
            return;
        }
        struct mc_ess ess = mc_ess_of(&below, v->lags);
        least = ess.size < least.size ? ess : least;
    }
    v->summary->ess_tail = least.size;
    note(v, least.capped, MC_REASON_ESS_CAPPED);
}

static void find_mcse_sd(const struct variable *v, struct mc_moments all, double scale)
{
    struct mc_series squares =
        measured(v, (struct mc_mapping){MC_SQUARED, .scale = scale, .mean = mc_centre_of(all)});
    /* The mean is rounded, so draws that are equally far from it may not seem quite so. */
    double spread = sqrt(squares.within + squares.between);
    if (spread <= 16 * DBL_EPSILON * all.squares / all.count) {
        note(v, true, MC_REASON_SQUARES_CONSTANT);
        return;
    }
    /* This is m4 - m2^2 over m2, without the cancellation. */
    double ratio = mc_summarise_chains(&squares, &(struct mc_extras){0}).all.squares / all.squares;
    v->summary->mcse_sd = sqrt(ratio / (4 * ess_of(v, &squares).size)) / scale;
    if (v->extras->kurtosis)
        *v->extras->kurtosis = 1 + ratio / all.squares * all.count;
}

static void summarise_moments(const struct variable *v)
{
    struct mc_summary *s = v->summary;
    struct mc_survey survey = v->repeats.survey;
    int exponent;
    frexp(survey.largest, &exponent);
    double scale = ldexp(1, (int)fmin(SCALED_EXPONENT - exponent, MOST_SCALING));
    struct mc_series draws = measured(v, (struct mc_mapping){MC_SCALED, .scale = scale});
    struct mc_chain_summary chains = mc_summarise_chains(&draws, v->extras);
    if (survey.nan)
        return;

    bool diagnoses = !v->extras->only_describes;
    struct mc_ess ess = diagnoses ? ess_of(v, &draws) : (struct mc_ess){.size = NAN};
    s->rhat_split = split_rhat(&draws);
    s->ess_mean = ess.size;
    s->tau = chains.all.count / ess.size;
    s->acf1 = ess.acf1;
    mc_autocorrelation(&draws, v->extras->lags, v->extras->autocorrelation);
    if (survey.plus_infinity || survey.minus_infinity) {
        if (survey.plus_infinity != survey.minus_infinity)
            s->mean = survey.plus_infinity ? INFINITY : -INFINITY;
        note(v, true, MC_REASON_INFINITE);
        return;
    }

    struct mc_centre mean = mc_centre_of(chains.all);
    double scaled_sd = sqrt(chains.all.squares / (chains.all.count - 1));
    s->mean = (mean.anchor + mean.offset) / scale;
    s->sd = scaled_sd / scale;
    s->mcse_mean = scaled_sd / sqrt(ess.size) / scale;
    s->rhat_classic = chains.rhat_classic;
    s->rhat_nested = chains.rhat_nested;
    if (diagnoses && v->halves.length >= MC_ESS_LEAST_LENGTH &&
        !(s->reasons & MC_REASON_CONSTANT)) {
        find_mcse_sd(v, chains.all, scale);
        summarise_tails(v);
    }
}

static void note_the_rest(const struct variable *v)
{
    struct mc_summary *s = v->summary;
    if (s->reasons & (MC_REASON_NAN | MC_REASON_CONSTANT))
        return;
    note(v, v->halves.all_chains == 1, MC_REASON_ONE_CHAIN);
    note(v, v->extras->superchains == 1, MC_REASON_ONE_SUPERCHAIN);
    note(v, v->halves.length < 2, MC_REASON_SHORT_FOR_RHAT);
    note(v, v->halves.length < MC_ESS_LEAST_LENGTH, MC_REASON_SHORT_FOR_ESS);
    note(v,
         isinf(s->rhat) || isinf(s->rhat_split) || isinf(s->rhat_classic) || isinf(s->rhat_nested),
         MC_REASON_STUCK);
}

static void fill_with_nan(double *values, size_t count)
{
    for (size_t i = 0; values && i < count; i++)
        values[i] = NAN;
}

static void leave_undefined(const struct variable *v)
{
    struct mc_summary *s = v->summary;
    *s = (struct mc_summary){0};
    s->mean = s->sd = s->q5 = s->median = s->q95 = NAN;
    s->rhat = s->rhat_split = s->rhat_classic = s->rhat_nested = NAN;
    s->ess_bulk = s->ess_tail = s->ess_mean = s->ess_bulk_se = NAN;
    s->mcse_mean = s->mcse_sd = s->tau = s->acf1 = NAN;
    fill_with_nan(v->extras->quantiles, v->extras->probability_count);
    fill_with_nan(v->extras->chain_mean, v->halves.chains);
    fill_with_nan(v->extras->chain_sd, v->halves.chains);
    fill_with_nan(v->extras->kurtosis, 1);
    fill_with_nan(v->extras->autocorrelation, v->extras->lags);
}

int mc_summarise(struct mc_workspace *workspace, const struct mc_draws *draws,
                 const struct mc_extras *extras, struct mc_summary *summary, struct mc_error *err)
{
    static const struct mc_extras no_extras;
    struct variable v = {
        .work = workspace,
        .halves = mc_halves_of(draws->chains, draws->draws, workspace->rank, workspace->ranks),
        .extras = extras ? extras : &no_extras,
        .summary = summary};
    size_t values = v.halves.chains * draws->draws;
    leave_undefined(&v);
    size_t least = mc_sort_least_bytes(draws->chains * draws->draws);
    mc_workspace_begin(workspace, stack_bytes(&v.halves, workspace->ranks), least, err);

    /* Draws that need no copy leave its room to the table. */
    bool tabulates =
        draws->values && !workspace->spilling && workspace->ranks == 1 && values <= MOST_TABULATED;
    size_t scores = tabulates ? v.halves.count * v.halves.length + 1 : 0;
    if (workspace->tabulated != scores)
        workspace->tabulated = 0;
    MC_SCOPED_SPILL_ARRAY(table, workspace, scores, sizeof(double));
    struct mc_spill_array copy __attribute__((cleanup(mc_spill_array_close))) =
        mc_spill_array_hold(workspace, draws->values ? 0 : values, sizeof(double),
                            mc_larger(least, workspace->stack_size / 4));
    MC_SCOPED_SPILL_ARRAY(moments, workspace, v.halves.pieces, sizeof(struct mc_moments));
    v.score_table = table;
    v.draws = copy;
    v.moments = moments;
    if (draws->values) {
        v.draws.bytes.memory = (char *)draws->values;
        v.draws.count = values;
    } else {
        MC_TRY(read_draws(draws, v.halves.chains, &copy));
    }

    MC_SCOPED_ARENA(arena);
    v.repeats = mc_repeats_survey(&v.draws, &v.halves, &arena);
    note(&v, v.repeats.survey.nan, MC_REASON_NAN);
    if (!v.repeats.survey.nan)
        MC_TRY(summarise_ranks(&v));
    summarise_moments(&v);
    note_the_rest(&v);
    return mc_workspace_status(workspace);
}
