/* Shares out the variables of all step sizes over teams of ranks and over threads, within the
 * memory bound. The ranks of a team share out the chains. */
#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/float_limits.h"
#include "reduce/footprint.h"
#include "reduce/passes.h"
#include "reduce/sketch.h"
#include "reduce/teams.h"
#include "reduce/transpose.h"
#include "stats/halves.h"
#include "verdict/criteria.h"

#include <math.h>
#include <string.h>

/* Elements of an array lie side by side on disk, so wide blocks save reading it over and over.
 * Past both of these they save little more. */
enum { AMPLE_BLOCK_BYTES = 32 << 20, AMPLE_BLOCK_COLUMNS = 128 };

/* Narrower blocks of a wide array cost more to read than to summarise, and are transposed through
 * scratch files instead, of at most so many columns each and bytes in all. */
enum { NARROW_BLOCK_COLUMNS = 8, TRANSPOSED_COLUMNS = 64 };
static const size_t most_transposed_bytes = (size_t)4 << 30;

/* A deviation's leading bits above its column, so that the largest word names the worst column. */
enum { COLUMN_BITS = 24, COLUMN_MASK = (1 << COLUMN_BITS) - 1 };
_Static_assert(MC_MAX_COLUMNS < COLUMN_MASK, "a column must fit beside a deviation");

struct block {
    struct mc_point *point;
    int64_t *deviations; /* [chain] */
    struct mc_range columns;
    struct mc_range chains; /* of this rank */
};

struct worker {
    struct mc_workspace *workspace;
    double *values;                /* of a block of several columns */
    struct mc_spill transposed;    /* or else this */
    double *chain_mean, *chain_sd; /* [chain of this rank] */
    struct mc_average_chain average_chain;
    double *probabilities, *quantiles; /* those asked for, then the extremes */
    struct mc_probes *probes;
};

struct plan {
    const struct mc_pass *pass;
    size_t block_count;
    struct block *blocks;
    struct worker *workers;
    bool transposes;
    size_t inner_threads;                 /* within one variable */
    size_t first_generated;               /* column */
    const struct mc_variable **variables; /* [column] */
    const bool *follows;                  /* [column]: the one before it is its lower bound */
};

/* One variable on its way through. */
struct column {
    const struct plan *plan;
    struct worker *worker;
    struct mc_point *point;
    struct mc_range chains; /* of this rank */
    size_t index;
    size_t place; /* in the worker's transposed block, if it has one */
};

static void observe(const struct column *column, const struct mc_piece *piece)
{
    const struct mc_point_shape *shape = column->point->shape;
    size_t sketched = mc_sketch_count(shape);
    mc_gather_sketch(shape, piece, column->point->sketch.place + column->index * sketched);
    mc_gather_probes(shape, piece, column->worker->probes);
}

static struct mc_range part_of(struct mc_range whole, size_t part, size_t parts)
{
    struct mc_slice slice = mc_even_part(whole.count, parts, part);
    return (struct mc_range){whole.first + slice.first, slice.count};
}

struct split_read {
    const struct mc_step *step;
    struct mc_block_request whole;
    size_t parts;
    double *into;
};

static int read_part(void *context, size_t part, size_t worker, struct mc_error *err)
{
    (void)worker;
    const struct split_read *read = context;
    struct mc_block_request block = read->whole;
    block.chains = part_of(read->whole.chains, part, read->parts);
    size_t first = block.chains.first - read->whole.chains.first;
    return mc_read_in_pass(read->step, &block, MC_OTHER_COLUMNS,
                           read->into + first * block.draws.count, err);
}

static int read_piece(void *context, size_t first_chain, size_t chains, size_t first_draw,
                      size_t draws, double *into, struct mc_error *err)
{
    const struct column *column = context;
    struct mc_piece piece = {
        {column->chains.first + first_chain, chains}, {first_draw, draws}, into};
    struct split_read read = {
        .step = column->point->step,
        .whole = {MC_POSTERIOR, {column->index, 1}, piece.chains, piece.draws},
        .parts = mc_smaller(chains, column->plan->inner_threads),
        .into = into,
    };
    const struct mc_spill *transposed = &column->worker->transposed;
    size_t first =
        (column->place * column->chains.count + first_chain) * read.step->draws + first_draw;
    MC_TRY(transposed->size && !column->point->sketch_only
               ? mc_spill_read(transposed, first * sizeof *into, into,
                               chains * draws * sizeof *into, err)
               : mc_run_tasks(read.parts, read.parts, read_part, &read, err));
    observe(column, &piece);
    return MC_OK;
}

/* For a step size that is only compared with others. */
static int skim(struct column *column, struct mc_error *err)
{
    enum { PIECE = 1 << 15 };
    MC_SCOPED_ARENA(arena);
    double *values = MC_NEW(&arena, double, PIECE);
    const struct mc_point_shape *shape = column->point->shape;
    struct mc_range among = mc_sketched_among(shape, column->chains);
    for (size_t index = among.first; index < among.first + among.count; index++)
        for (size_t draw = 0; draw < shape->draws; draw += PIECE)
            MC_TRY(read_piece(column, mc_sketched_chain(shape, index) - column->chains.first, 1,
                              draw, mc_smaller(PIECE, shape->draws - draw), values, err));
    return MC_OK;
}

static void raise_to(int64_t *word, int64_t value)
{
    int64_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(word, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

/* The distance of each chain's mean and sd from their averages, in units of the average sd: unlike
 * the pooled sd, that is not inflated by the stray chain that is being looked for. */
static void compare_chains(const struct column *column, int64_t *deviations)
{
    const double *mean = column->worker->chain_mean, *sd = column->worker->chain_sd;
    double centre = column->worker->average_chain.mean, spread = column->worker->average_chain.sd;
    double unit = spread > 0 ? spread : column->point->variables[column->index].sd;
    if (isnan(spread) || !(unit > 0))
        return;
    for (size_t chain = 0; chain < column->chains.count; chain++) {
        double shift = (mean[chain] - centre) / unit;
        double stretch = isfinite(sd[chain]) ? (sd[chain] - spread) / unit : 0;
        double deviation = isfinite(shift) ? sqrt(shift * shift + stretch * stretch) : INFINITY;
        int64_t bits;
        memcpy(&bits, &deviation, sizeof bits);
        raise_to(&deviations[column->chains.first + chain],
                 (bits & ~(int64_t)COLUMN_MASK) | (COLUMN_MASK - (int64_t)column->index));
    }
}

/* Among very many chains R-hat does not notice one that stays in a mode of its own. By Cantelli's
 * inequality such a chain has most of its draws beyond a 5% quantile, as no chain that mixes does.
 */
static bool has_stray_chain(const struct column *column, const struct mc_summary *summary)
{
    const struct worker *worker = column->worker;
    size_t chains = column->point->shape->chains;
    bool stray = false;
    for (size_t chain = 0; chain < column->chains.count; chain++)
        stray |= worker->chain_mean[chain] - worker->chain_sd[chain] > summary->q95 ||
                 worker->chain_mean[chain] + worker->chain_sd[chain] < summary->q5;
    return stray && summary->rhat < MC_RHAT_LIMIT &&
           summary->ess_bulk >= (double)(MC_LEAST_ESS_PER_CHAIN * chains) &&
           summary->q5 < summary->q95;
}

void mc_set_deviations(const struct mc_pass *pass, const int64_t *deviations)
{
    for (size_t p = 0; p < pass->point_count; p++)
        for (size_t chain = 0; chain < pass->points[p].shape->chains; chain++) {
            struct mc_chain_facts *facts = &pass->points[p].chains[chain];
            int64_t word = *deviations++, bits = word & ~(int64_t)COLUMN_MASK;
            memcpy(&facts->deviation, &bits, sizeof bits);
            facts->deviant_column = word ? COLUMN_MASK - (word & COLUMN_MASK) : 0;
            if (!word)
                facts->deviation = NAN;
        }
}

static int summarise(struct column *column, const double *values, int64_t *deviations,
                     struct mc_error *err)
{
    struct mc_point *point = column->point;
    const struct mc_point_shape *shape = point->shape;
    struct worker *worker = column->worker;
    struct mc_range chains = column->chains;
    size_t asked = shape->probabilities, index = column->index;
    struct mc_draws draws = {shape->chains, shape->draws, values, read_piece, column};
    mc_extreme_probabilities(shape->chains * shape->draws, worker->probabilities + asked);
    const double *extremes = worker->quantiles + asked;
    double kurtosis;
    struct mc_extras extras = {
        .only_describes = column->plan->pass->only_describes,
        .superchains = shape->superchains,
        .probability_count = asked + MC_EXTREMES,
        .probabilities = worker->probabilities,
        .quantiles = worker->quantiles,
        .chain_mean = worker->chain_mean,
        .chain_sd = worker->chain_sd,
        .average_chain = &worker->average_chain,
        .kurtosis = &kurtosis,
    };
    struct mc_summary summary;
    MC_TRY(mc_summarise(worker->workspace, &draws, &extras, &summary, err));
    bool parameter = point->step->run->foreign || !column->plan->pass->result->derived[index];
    const struct mc_variable *variable = column->plan->variables[index];
    struct mc_column_draws own = {point->step, chains, index, values, column->place};
    if (parameter && !variable->integer && !variable->periodic)
        MC_TRY(mc_test_float_limits(&own, extremes, &summary, err));
    if (column->plan->follows[index])
        MC_TRY(mc_test_ordered_gap(&own, &summary, err));
    bool generated = index >= column->plan->first_generated;
    bool decides = (!generated || column->plan->first_generated == 0) && !variable->count;
    summary.reasons |= variable->count ? MC_REASON_COUNTED : 0;
    summary.reasons |= generated ? MC_REASON_GENERATED : 0;
    if (decides && has_stray_chain(column, &summary))
        summary.reasons |= MC_REASON_STRAY_CHAIN;
    if (decides && parameter && !variable->integer && kurtosis > MC_HEAVY_KURTOSIS)
        summary.reasons |= MC_REASON_HEAVY_TAIL;
    /* The ranks of a team all write the same, apart from reasons, which merge. */
    mc_copy_summary(&point->variables[index], &summary);
    memcpy(point->quantiles + index * asked, worker->quantiles, asked * sizeof(double));
    if (shape->sketch_chains) {
        point->sketch.least[index] = extremes[0];
        point->sketch.most[index] = extremes[MC_EXTREMES - 1];
    }
    if (values)
        observe(column, &(struct mc_piece){chains, {0, shape->draws}, values});
    if (decides)
        compare_chains(column, deviations);
    if (parameter && !variable->count)
        for (size_t chain = 0; chain < chains.count; chain++)
            if (worker->chain_sd[chain] != 0)
                __atomic_store_n(&point->chains[chains.first + chain].varies, 1, __ATOMIC_RELAXED);
    return MC_OK;
}

static int reduce_block(void *context, size_t index, size_t worker, struct mc_error *err)
{
    const struct plan *plan = context;
    const struct block *block = &plan->blocks[index];
    struct column column = {plan, &plan->workers[worker], block->point, block->chains, 0, 0};
    const struct mc_point_shape *shape = block->point->shape;
    bool sketch_only = block->point->sketch_only;
    bool held = block->columns.count > 1 && !plan->transposes;
    double *values = held && !sketch_only ? column.worker->values : NULL;
    struct mc_step own_chains = mc_step_part(block->point->step, block->chains);
    if (plan->transposes && !sketch_only)
        MC_TRY(mc_transpose(&own_chains, block->columns, plan->inner_threads,
                            &column.worker->transposed, err));
    struct mc_block_request all = {MC_POSTERIOR, block->columns, block->chains, {0, shape->draws}};
    if (values)
        MC_TRY(mc_read_in_pass(block->point->step, &all, MC_OTHER_COLUMNS, values, err));
    for (size_t i = 0; i < block->columns.count; i++) {
        column.place = i;
        column.index = block->columns.first + i;
        const double *own = values ? values + i * block->chains.count * shape->draws : NULL;
        MC_TRY(sketch_only ? skim(&column, err) : summarise(&column, own, block->deviations, err));
        mc_mark_settled(shape, block->chains, column.worker->probes,
                        block->point->sketch.settled + column.index * shape->sketch_chains);
    }
    return MC_OK;
}

/* Dealt out in turn, since neighbouring step sizes cost about the same. The shares must not depend
 * on a rank's own threads or memory. */
static size_t deal_to_team(struct mc_arena *arena, const struct mc_pass *pass, size_t team,
                           size_t teams, int64_t *deviations, struct block **shares)
{
    size_t columns = pass->result->columns, count = 0, turn = 0;
    size_t parts = pass->point_count >= 8 * teams ? 1 : mc_smaller(columns, teams);
    *shares = NULL;
    for (size_t p = 0; p < pass->point_count; p++) {
        const struct mc_point_shape *shape = pass->points[p].shape;
        struct mc_halves own =
            mc_halves_of(shape->chains, shape->draws, mc_rank(), mc_rank_count());
        for (size_t part = 0; part < parts; part++)
            if (turn++ % teams == team) {
                *shares = mc_grow(arena, *shares, count, sizeof **shares);
                (*shares)[count++] =
                    (struct block){&pass->points[p],
                                   deviations,
                                   part_of((struct mc_range){0, columns}, part, parts),
                                   {own.first_chain, own.chains}};
            }
        deviations += shape->chains;
    }
    return count;
}

static void cut_into_blocks(struct mc_arena *arena, struct plan *plan, const struct block *shares,
                            size_t share_count, size_t width)
{
    for (size_t s = 0; s < share_count; s++) {
        size_t parts = mc_divide_up(shares[s].columns.count, width);
        for (size_t part = 0; part < parts; part++) {
            plan->blocks = mc_grow(arena, plan->blocks, plan->block_count, sizeof *plan->blocks);
            plan->blocks[plan->block_count] = shares[s];
            plan->blocks[plan->block_count++].columns = part_of(shares[s].columns, part, parts);
        }
    }
}

struct budget {
    size_t workers, inner_threads;
    size_t workspace; /* bytes for each worker */
    size_t width;     /* columns in a block */
    bool transposes;
    size_t chains, column_values;
};

size_t mc_spare_memory(const struct mc_pass *pass)
{
    size_t held = 0;
    for (size_t p = 0; p < pass->point_count; p++)
        held += mc_point_bytes(pass->points[p].shape);
    for (size_t p = 0; p < pass->result->point_count; p++)
        held += mc_point_bytes(pass->result->points[p].shape);
    return mc_larger(mc_memory_left(&pass->request->resources, held), MC_LEAST_WORKING_BYTES);
}

/* A variable for each thread if there are enough, they fit, and no other rank shares them; else all
 * threads on one. */
static struct budget make_budget(const struct mc_pass *pass, const struct block *shares,
                                 size_t share_count)
{
    const struct mc_resources *resources = &pass->request->resources;
    struct budget budget = {.column_values = 1};
    size_t ranks = mc_rank_count();
    size_t columns = 0, alone = 0, together = 0, threads = resources->threads;
    for (size_t s = 0; s < share_count; s++) {
        const struct mc_point_shape *shape = shares[s].point->shape;
        columns += shares[s].point->sketch_only ? 0 : shares[s].columns.count;
        budget.chains = mc_larger(budget.chains, shares[s].chains.count);
        budget.column_values =
            mc_larger(budget.column_values, shares[s].chains.count * shape->draws);
        alone = mc_larger(alone, mc_workspace_bytes(shape->chains, shape->draws, 1, ranks));
        together =
            mc_larger(together, mc_workspace_bytes(shape->chains, shape->draws, threads, ranks));
    }
    size_t memory = mc_spare_memory(pass);

    /* Threads gain nothing within a small variable, so as many as fit take one each. */
    bool small = budget.column_values < 1 << 16;
    bool enough = columns >= 4 * threads || columns % threads == 0;
    bool apart = ranks == 1 && (small || (enough && alone <= memory / threads));
    budget.workers =
        apart ? mc_larger(mc_smaller(mc_smaller(threads, columns), memory / alone), 1) : 1;
    budget.inner_threads = apart ? 1 : threads;
    memory /= budget.workers;
    budget.workspace = mc_smaller(memory, apart ? alone : together);

    size_t column_bytes = budget.column_values * sizeof(double);
    size_t ample = mc_larger(AMPLE_BLOCK_BYTES / column_bytes, AMPLE_BLOCK_COLUMNS);
    size_t balanced = budget.workers > 1 ? columns / (4 * budget.workers) : columns;
    size_t fitting = mc_larger(1, (memory - budget.workspace) / column_bytes);
    const struct mc_run *run = pass->points[0].step->run;
    bool scalars = mc_columns_lie_apart(pass->points[0].step);
    size_t wanted = scalars ? 1 : mc_smaller(mc_smaller(ample, balanced), run->columns);
    size_t spilled =
        mc_smaller(TRANSPOSED_COLUMNS, most_transposed_bytes / budget.workers / column_bytes);
    budget.transposes = fitting < NARROW_BLOCK_COLUMNS &&
                        run->columns > NARROW_BLOCK_COLUMNS * fitting &&
                        mc_smaller(wanted, spilled) > 2 * fitting;
    budget.width = mc_larger(1, mc_smaller(wanted, budget.transposes ? spilled : fitting));
    return budget;
}

static const bool *find_followers(struct mc_arena *arena, const struct mc_run *run)
{
    bool *follows = MC_NEW(arena, bool, run->columns), *next = follows;
    for (const struct mc_variable *v = run->variables; v < run->variables + run->variable_count;
         next += v++->size)
        for (size_t i = 0; v->ordered && v->axes && i < v->size; i++)
            next[i] = i % v->shape[v->axes - 1] != 0;
    return follows;
}

static size_t find_generated(const struct mc_run *run)
{
    size_t column = run->columns;
    for (size_t v = run->variable_count; v-- > 0 && run->variables[v].generated;)
        column -= run->variables[v].size;
    return column;
}

static void close_spill(void *spill)
{
    mc_spill_close(spill);
}

struct assignment {
    const struct mc_pass *pass;
    int64_t *deviations;
    enum mc_simd simd;
};

static int reduce_in_team(void *context, size_t team, size_t teams, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct assignment *assignment = context;
    const struct mc_pass *pass = assignment->pass;
    struct block *shares;
    size_t share_count = deal_to_team(&arena, pass, team, teams, assignment->deviations, &shares);
    if (!share_count)
        return MC_OK;
    struct budget budget = make_budget(pass, shares, share_count);

    size_t asked = pass->request->probability_count;
    double *probabilities = MC_NEW(&arena, double, asked + MC_EXTREMES);
    for (size_t i = 0; i < asked; i++)
        probabilities[i] = pass->request->probabilities[i];

    struct plan plan = {
        .pass = pass,
        .workers = MC_NEW(&arena, struct worker, budget.workers),
        .inner_threads = budget.inner_threads,
        .transposes = budget.transposes,
        .first_generated = find_generated(pass->points[0].step->run),
        .variables = mc_variables_by_column(&arena, pass->points[0].step->run),
        .follows = find_followers(&arena, pass->points[0].step->run),
    };
    cut_into_blocks(&arena, &plan, shares, share_count, budget.width);
    struct mc_workspace_settings settings = {
        .simd = assignment->simd,
        .threads = budget.inner_threads,
        .memory = budget.workspace,
        .shared = true,
    };
    size_t buffered =
        budget.width > 1 && !budget.transposes ? budget.width * budget.column_values : 0;
    for (size_t w = 0; w < budget.workers; w++) {
        plan.workers[w] = (struct worker){
            .transposed.fd = -1,
            .workspace = mc_workspace_new(&arena, settings),
            .values = mc_buffer(&arena, buffered, sizeof(double)),
            .chain_mean = MC_NEW(&arena, double, budget.chains),
            .chain_sd = MC_NEW(&arena, double, budget.chains),
            .probabilities = mc_copy(&arena, probabilities, asked + MC_EXTREMES, sizeof(double)),
            .quantiles = MC_NEW(&arena, double, asked + MC_EXTREMES),
            .probes = MC_NEW(&arena, struct mc_probes, 1),
        };
        mc_arena_on_free(&arena, close_spill, &plan.workers[w].transposed);
    }
    return mc_run_tasks(plan.block_count, budget.workers, reduce_block, &plan, err);
}

int mc_pass_over_columns(const struct mc_pass *pass, int64_t *deviations, struct mc_error *err)
{
    struct mc_teams teams = mc_choose_teams(pass);
    return mc_in_teams(teams.size, reduce_in_team,
                       &(struct assignment){pass, deviations, teams.simd}, err);
}
