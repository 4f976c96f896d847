#include "report/html/digest.h"

#include "base/size.h"
#include "reduce/passes.h"
#include "reduce/scan.h"

/* Values that are kept: in the pools of all variables, in one pool, for one autocorrelation and
 * at least for each chain of it, and to rank one chain. */
enum { ALL_POOLS = 1 << 21, POOL = 1 << 19, LAGGED = 1 << 17, LAGGED_CHAIN = 1 << 12 };
enum { RANKED_CHAIN = 1 << 14 };
/* The length of a close-up, in steps between autocorrelation bars. */
enum { CLOSE_UP_LAGS = 150 };

/* Every `step`-th draw from the start of some chains. */
struct thinned {
    size_t chains, draws, step;
    double *values; /* [chain][draw] */
};

struct pass {
    const struct mc_shown_step *shown;
    const struct mc_step *step;
    size_t column_count;
    const size_t *columns;
    struct mc_digest *digest;
    struct thinned *lagged, *ranked; /* [shown column] */
    enum mc_simd simd;
    size_t memory; /* for each thread */
};

size_t mc_spread_place(size_t index, size_t count, size_t total)
{
    size_t first = (size_t)((__uint128_t)index * total / count);
    size_t end = (size_t)((__uint128_t)(index + 1) * total / count);
    uint64_t golden = index * UINT64_C(0x9e3779b97f4a7c15);
    return first + (size_t)((__uint128_t)golden * (end - first) >> 64);
}

static size_t traced_index(const struct mc_shown_step *shown, size_t chain)
{
    size_t index = 0;
    while (index < shown->traced_count && shown->traced[index] != chain)
        index++;
    return index;
}

static void fill_buckets(struct mc_thinned_trace *trace, size_t chain, const double *values,
                         struct mc_range places)
{
    size_t start = trace->places.first, width = mc_divide_up(trace->places.count, MC_TRACE_BUCKETS);
    size_t end = places.first + places.count;
    for (size_t place = mc_larger(places.first, start); place < end;) {
        size_t index = (place - start) / width;
        struct mc_bucket bucket = trace->buckets[chain][index];
        for (size_t stop = mc_smaller(end, start + (index + 1) * width); place < stop; place++) {
            double value = values[place - places.first];
            if (value < bucket.extent.low && isfinite(value)) {
                bucket.extent.low = value;
                bucket.low_at = place;
            }
            if (value > bucket.extent.high && isfinite(value)) {
                bucket.extent.high = value;
                bucket.high_at = place;
            }
        }
        trace->buckets[chain][index] = bucket;
    }
}

static void trace(const struct pass *pass, const struct mc_stretch *stretch, size_t offset)
{
    size_t chain = traced_index(pass->shown, stretch->chain);
    struct mc_range places = {offset + stretch->draws.first, stretch->draws.count};
    for (size_t c = 0; c < pass->column_count; c++) {
        fill_buckets(&pass->digest->variables[c].whole, chain, stretch->values[c], places);
        fill_buckets(&pass->digest->variables[c].close_up, chain, stretch->values[c], places);
    }
}

static void thin(const struct thinned *into, size_t chain, const double *values,
                 struct mc_range draws)
{
    size_t end = mc_smaller(into->draws, mc_divide_up(draws.first + draws.count, into->step));
    for (size_t i = mc_divide_up(draws.first, into->step); i < end; i++)
        into->values[chain * into->draws + i] = values[i * into->step - draws.first];
}

static void pool(const struct pass *pass, const struct mc_stretch *stretch)
{
    size_t count = pass->digest->pooled, total = pass->step->chains * pass->step->draws;
    size_t first = stretch->chain * pass->step->draws + stretch->draws.first;
    for (size_t i = (size_t)((__uint128_t)first * count / total); i < count; i++) {
        size_t place = mc_spread_place(i, count, total);
        if (place >= first + stretch->draws.count)
            return;
        for (size_t c = 0; place >= first && c < pass->column_count; c++)
            pass->digest->variables[c].pool[i] = stretch->values[c][place - first];
    }
}

static void visit_warmup(void *context, const struct mc_stretch *stretch)
{
    trace(context, stretch, 0);
}

static void visit_draws(void *context, const struct mc_stretch *stretch)
{
    const struct pass *pass = context;
    size_t traced = traced_index(pass->shown, stretch->chain);
    if (traced < pass->shown->traced_count)
        trace(pass, stretch, pass->step->warmup_draws);
    pool(pass, stretch);
    for (size_t c = 0; c < pass->column_count; c++) {
        const struct thinned *lagged = &pass->lagged[c];
        size_t every = pass->step->chains / lagged->chains;
        if (stretch->chain % every == 0 && stretch->chain / every < lagged->chains)
            thin(lagged, stretch->chain / every, stretch->values[c], stretch->draws);
        if (traced < pass->shown->traced_count)
            thin(&pass->ranked[c], traced, stretch->values[c], stretch->draws);
    }
}

/* A value that ties with several edges goes to the middle of them, as its average rank would. */
static void count_ranks(const double *values, size_t count, const double *edges, double *shares)
{
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        known += !isnan(values[i]);
    for (size_t i = 0; i < count; i++) {
        size_t below = 0;
        for (size_t e = 0; e < MC_RANK_BINS - 1; e++)
            below += (edges[e] < values[i]) + (edges[e] <= values[i]);
        if (!isnan(values[i]))
            shares[below / 2] += 1 / (double)known;
    }
}

static void rank_chains(const struct thinned *ranked, const double *edges,
                        struct mc_variable_digest *variable)
{
    for (size_t chain = 0; chain < ranked->chains; chain++)
        count_ranks(ranked->values + chain * ranked->draws, ranked->draws, edges,
                    variable->ranks[chain]);
    bool tied = false;
    for (size_t e = 1; e < MC_RANK_BINS - 1; e++)
        tied |= edges[e] == edges[e - 1];
    if (tied)
        count_ranks(variable->pool, variable->finite, edges, variable->even_ranks);
    for (size_t bin = 0; !tied && bin < MC_RANK_BINS; bin++)
        variable->even_ranks[bin] = 1.0 / MC_RANK_BINS;
}

static int rank_pool(struct mc_workspace *workspace, const struct thinned *ranked,
                     struct mc_variable_digest *variable, struct mc_error *err)
{
    /* Quantile k is at k / MC_RANK_BINS, but for the two ends, which leave out a thousandth. */
    double probabilities[MC_RANK_BINS + 1], quantiles[MC_RANK_BINS + 1];
    for (size_t k = 0; k <= MC_RANK_BINS; k++)
        probabilities[k] = fmin(fmax((double)k / MC_RANK_BINS, 0.001), 0.999);
    struct mc_extras extras = {.probability_count = MC_COUNT(probabilities),
                               .probabilities = probabilities,
                               .quantiles = quantiles};
    struct mc_summary summary;
    MC_TRY(mc_summarise(workspace,
                        &(struct mc_draws){1, variable->finite, .values = variable->pool}, &extras,
                        &summary, err));
    rank_chains(ranked, quantiles + 1, variable);
    double reach = summary.q95 > summary.q5 ? summary.q95 - summary.q5 : INFINITY;
    variable->bulk = (struct mc_limits){fmax(quantiles[0], summary.q5 - reach),
                                        fmin(quantiles[MC_RANK_BINS], summary.q95 + reach)};
    return MC_OK;
}

/* Of an element with a count: its existing draws, chain after chain, as in its summary. */
static void close_gaps(struct thinned *draws)
{
    size_t kept = 0;
    for (size_t i = 0; i < draws->chains * draws->draws; i++)
        if (!isnan(draws->values[i]))
            draws->values[kept++] = draws->values[i];
    if (kept > 0 && kept < draws->chains * draws->draws)
        *draws = (struct thinned){1, kept, draws->step, draws->values};
}

static int finish_variable(void *context, size_t index, size_t worker, struct mc_error *err)
{
    (void)worker;
    const struct pass *pass = context;
    struct thinned *lagged = &pass->lagged[index];
    if (pass->shown->point->variables[pass->columns[index]].reasons & MC_REASON_COUNTED)
        close_gaps(lagged);
    struct mc_variable_digest *variable = &pass->digest->variables[index];
    for (size_t i = 0; i < pass->digest->pooled; i++)
        if (isfinite(variable->pool[i]))
            variable->pool[variable->finite++] = variable->pool[i];

    MC_SCOPED_ARENA(arena);
    struct mc_workspace *workspace = mc_workspace_new(
        &arena, (struct mc_workspace_settings){pass->simd, 1, pass->memory, false});
    struct mc_summary summary;
    int status = mc_summarise(
        workspace, &(struct mc_draws){lagged->chains, lagged->draws, .values = lagged->values},
        &(struct mc_extras){.lags = MC_LAG_BARS, .autocorrelation = variable->autocorrelation},
        &summary, err);
    if (status == MC_OK && variable->finite)
        status = rank_pool(workspace, &pass->ranked[index], variable, err);
    return status;
}

static struct thinned thinned_of(struct mc_arena *arena, size_t chains, size_t draws, size_t step)
{
    return (struct thinned){chains, draws, step, MC_NEW(arena, double, chains *draws)};
}

static void start_trace(struct mc_thinned_trace *trace, size_t end, size_t count)
{
    trace->places = (struct mc_range){end - count, count};
    for (size_t chain = 0; chain < MC_MOST_TRACED; chain++)
        for (size_t b = 0; b < MC_TRACE_BUCKETS; b++)
            trace->buckets[chain][b].extent = MC_NO_LIMITS;
}

static void make_room(struct mc_arena *arena, struct mc_arena *scratch, const struct pass *pass,
                      size_t index, size_t lag_step)
{
    const struct mc_step *step = pass->step;
    struct mc_variable_digest *variable = &pass->digest->variables[index];
    variable->pool = MC_NEW(arena, double, pass->digest->pooled);
    variable->bulk = MC_NO_LIMITS;
    size_t length = step->warmup_draws + step->draws;
    start_trace(&variable->whole, length, length);
    start_trace(&variable->close_up, length, mc_smaller(CLOSE_UP_LAGS * lag_step, step->draws));

    size_t draws = mc_smaller(mc_divide_up(step->draws, lag_step),
                              mc_larger(LAGGED / step->chains, LAGGED_CHAIN));
    pass->lagged[index] =
        thinned_of(scratch, mc_smaller(step->chains, LAGGED / draws), draws, lag_step);
    size_t rank_step = mc_divide_up(step->draws, RANKED_CHAIN);
    pass->ranked[index] = thinned_of(scratch, pass->shown->traced_count,
                                     mc_divide_up(step->draws, rank_step), rank_step);
}

int mc_digest_step(struct mc_arena *arena, const struct mc_focus *focus,
                   const struct mc_shown_step *shown, const struct mc_resources *resources,
                   struct mc_digest *digest, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_step *step = shown->step;
    size_t columns = focus->column_count, threads = mc_smaller(resources->threads, columns);
    *digest = (struct mc_digest){
        .pooled = mc_smaller(step->chains * step->draws, mc_smaller(POOL, ALL_POOLS / columns)),
        .variables = MC_NEW(arena, struct mc_variable_digest, columns)};
    struct pass pass = {
        .shown = shown,
        .step = step,
        .column_count = columns,
        .columns = focus->columns,
        .digest = digest,
        .lagged = MC_NEW(&scratch, struct thinned, columns),
        .ranked = MC_NEW(&scratch, struct thinned, columns),
        .simd = resources->simd,
        .memory = mc_smaller(resources->memory / threads, mc_workspace_bytes(1, POOL, 1, 1)),
    };
    for (size_t c = 0; c < columns; c++)
        make_room(arena, &scratch, &pass, c, focus->lag_steps[c]);

    struct mc_scan scan = {.step = step,
                           .section = MC_POSTERIOR,
                           .column_count = columns,
                           .columns = focus->columns,
                           .chains = {0, step->chains},
                           .threads = resources->threads,
                           .visit = visit_draws,
                           .context = &pass};
    MC_TRY(mc_scan_draws(&scan, err));
    scan.section = MC_WARMUP_POSTERIOR;
    scan.visit = visit_warmup;
    for (size_t i = 0; i < shown->traced_count; i++) {
        scan.chains = (struct mc_range){shown->traced[i], 1};
        MC_TRY(mc_scan_draws(&scan, err));
        MC_TRY(mc_find_divergences(arena, step, scan.chains, &digest->divergences[i], err));
    }
    return mc_run_tasks(columns, threads, finish_variable, &pass, err);
}
