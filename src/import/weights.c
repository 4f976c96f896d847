/* Weighted rows become draws by one systematic resampling of all chains, in order. Whole weights
 * are the case in which a unit of weight is one draw. The chains lie end to end in the result. */
#include "base/size.h"
#include "import/chains.h"
#include "stats/pareto.h"

#include <string.h>

enum { BLOCK_COLUMNS = 64, ROWS = MC_BLOCK_VALUES / BLOCK_COLUMNS, OUTPUT_DRAWS = 8 * ROWS };
/* A few rows must not ask for a disk full of repeats. */
enum { MOST_MEAN_WEIGHT = 1000, FREE_VALUES = 10000000 };

struct weights {
    struct mc_chain_set *set;
    double shift;         /* of the logarithms */
    bool whole;           /* they count repeats */
    double scale;         /* draws for a unit of weight */
    size_t skipped, thin; /* the selection, where it counts repeats */
    size_t rows;
    double *sums; /* [chain] */
    struct mc_error *err;
};

/* Of a block that begins at `row`. Leaves `otherwise` where the chain has no such statistic. */
static int read_stat(const struct weights *w, const struct mc_chain *chain, int stat, size_t row,
                     double otherwise, double *values)
{
    struct mc_range rows = {row, mc_smaller(ROWS, chain->draws - row)};
    if (stat >= 0 && chain->source->columns[MC_SAMPLE_STATS][stat].array)
        return mc_read_chains(
            chain, (struct mc_block_request){MC_SAMPLE_STATS, {(size_t)stat, 1}, {0, 1}, rows},
            values, w->err);
    for (size_t i = 0; i < rows.count; i++)
        values[i] = otherwise;
    return MC_OK;
}

/* Also gives the logarithms, which are included. */
static int read_weights(const struct weights *w, const struct mc_chain *chain, size_t row,
                        double *weights, double *logs)
{
    const struct mc_pool *pool = w->set->pool;
    MC_TRY(read_stat(w, chain, pool->weight, row, 1, weights));
    MC_TRY(read_stat(w, chain, pool->log_weight, row, 0, logs));
    for (size_t i = 0; i < mc_smaller(ROWS, chain->draws - row); i++) {
        if (!(weights[i] >= 0 && weights[i] < 0x1p500 && logs[i] < INFINITY))
            return mc_fail(
                w->err, MC_BAD_INPUT,
                "%s: the weight of row %zu of chain %lld is negative, infinite or missing",
                chain->source->path, chain->first_draw + row + i + 1, (long long)chain->number);
        if (pool->log_weight >= 0)
            weights[i] *= exp(logs[i] - w->shift);
    }
    return MC_OK;
}

static int survey(struct weights *w)
{
    double weights[ROWS], logs[ROWS], largest = -0x1p1000;
    for (const struct mc_chain *c = w->set->chains; c < w->set->chains + w->set->count; c++) {
        for (size_t row = 0; row < c->draws; row += ROWS) {
            MC_TRY(read_weights(w, c, row, weights, logs));
            for (size_t i = 0; i < mc_smaller(ROWS, c->draws - row); i++) {
                w->whole &= weights[i] == floor(weights[i]);
                largest = logs[i] > largest ? logs[i] : largest;
            }
        }
        w->rows += c->draws;
    }
    w->shift = largest;
    return MC_OK;
}

/* A Markov chain's density falls about as often as it rises. Nested sampling's only rises, but for
 * its last points and those between. */
static int refuse_nested(const struct weights *w, enum mc_section section, size_t column)
{
    double x[ROWS], changes = 0, rises = 0;
    const struct mc_chain *chain = w->set->chains;
    for (size_t row = 0; row < chain->draws; row += ROWS) {
        struct mc_range rows = {row, mc_smaller(ROWS, chain->draws - row)};
        MC_TRY(mc_read_chains(chain, (struct mc_block_request){section, {column, 1}, {0, 1}, rows},
                              x, w->err));
        for (size_t i = 1; i < rows.count; i++) {
            changes += islessgreater(x[i], x[i - 1]);
            rises += x[i] > x[i - 1];
        }
    }
    if (fabs(2 * rises - changes) <= fmax(0.4 * changes, 6 * sqrt(changes)))
        return MC_OK;
    return mc_fail(w->err, MC_BAD_INPUT,
                   "%s is the output of nested sampling, which makes no Markov chain: its weighted "
                   "rows are in order of likelihood",
                   chain->source->path);
}

static int check_markov(const struct weights *w)
{
    const struct mc_run *run = &w->set->pool->run;
    int lp = mc_find_stat(run, "lp");
    if (lp >= 0)
        MC_TRY(refuse_nested(w, MC_SAMPLE_STATS, (size_t)lp));
    for (size_t column = 0; column < run->columns; column++)
        if (strcmp(run->column_names[column], "chi2") == 0) /* Cobaya's likelihood */
            MC_TRY(refuse_nested(w, MC_POSTERIOR, column));
    return MC_OK;
}

static int add_up(struct weights *w, struct mc_step *step)
{
    MC_SCOPED_ARENA(arena);
    struct mc_tail tail = mc_tail_of(&arena, w->rows);
    double weights[ROWS], logs[ROWS], total = 0, norm = 0;
    for (size_t c = 0; c < w->set->count; total += w->sums[c++]) {
        const struct mc_chain *chain = &w->set->chains[c];
        for (size_t row = 0; row < chain->draws; row += ROWS) {
            MC_TRY(read_weights(w, chain, row, weights, logs));
            for (size_t i = 0; i < mc_smaller(ROWS, chain->draws - row); i++) {
                w->sums[c] += weights[i];
                if (w->whole)
                    continue;
                norm = hypot(norm, weights[i]);
                mc_tail_add(&tail, weights[i]);
            }
        }
    }
    w->scale = w->whole ? 1 : (double)w->rows / total;
    if (!(total > 0 && isfinite(w->scale)))
        return mc_fail(w->err, MC_BAD_INPUT, "%s: all weights are zero", w->set->pool->run.label);
    if (w->whole)
        return MC_OK;
    step->weights =
        (struct mc_weighting){w->rows, (total / norm) * (total / norm), mc_pareto_k(&tail)};
    mc_note("%s: the weighted draws are resampled, in order; their ESS is at most Kish's, %.0f of "
            "%zu",
            w->set->pool->run.label, step->weights.kish_ess, w->rows);
    return MC_OK;
}

/* The draws that a chain has once it has gathered `weight`, after `before` in earlier chains. */
static size_t draws_within(const struct weights *w, double before, double weight)
{
    double draws = floor((before + weight) * w->scale + 0.5) - floor(before * w->scale + 0.5);
    size_t count = (size_t)fmin(draws, 0x1p62);
    return mc_divide_up(count - mc_smaller(count, w->skipped), w->thin);
}

struct output {
    struct mc_spill *spool;
    struct mc_source *source;
    double *values; /* a block of rows */
};

/* `ends[i]` draws of the result come before the block's row i. */
static int repeat_block(const struct output *out, const struct mc_block_request *block,
                        const size_t *ends, struct mc_error *err)
{
    const struct mc_column *columns = out->source->columns[block->section] + block->columns.first;
    size_t rows = block->draws.count;
    uint32_t row_of[OUTPUT_DRAWS];
    double draws[OUTPUT_DRAWS];
    for (size_t first = ends[0], row = 0, count; first < ends[rows]; first += count) {
        MC_TRY(mc_check_stop(err));
        count = mc_smaller(OUTPUT_DRAWS, ends[rows] - first);
        for (size_t i = 0; i < count; i++) {
            while (ends[row + 1] <= first + i)
                row++;
            row_of[i] = (uint32_t)row;
        }
        for (size_t c = 0; c < block->columns.count; c++) {
            for (size_t i = 0; i < count; i++)
                draws[i] = out->values[c * rows + row_of[i]];
            MC_TRY(mc_spill_write(out->spool, columns[c].array->offset + first * sizeof *draws,
                                  draws, count * sizeof *draws, err));
        }
    }
    return MC_OK;
}

static int repeat_rows(const struct weights *w, const struct output *out,
                       const struct mc_chain *chain, struct mc_range rows, const size_t *ends)
{
    const struct mc_run *run = &w->set->pool->run;
    for (enum mc_section section = MC_POSTERIOR; section <= MC_SAMPLE_STATS; section++) {
        size_t columns = section == MC_POSTERIOR ? run->columns : run->stat_count;
        for (size_t first = 0; first < columns; first += BLOCK_COLUMNS) {
            struct mc_block_request block = {
                section, {first, mc_smaller(BLOCK_COLUMNS, columns - first)}, {0, 1}, rows};
            MC_TRY(mc_read_chains(chain, block, out->values, w->err));
            MC_TRY(repeat_block(out, &block, ends, w->err));
        }
    }
    return MC_OK;
}

static int repeat_chain(const struct weights *w, const struct output *out, size_t index,
                        double before)
{
    const struct mc_chain *chain = &w->set->chains[index];
    size_t start = out->source->chains[index].position, ends[ROWS + 1] = {start};
    double weights[ROWS], logs[ROWS], sum = 0;
    for (size_t row = 0; row < chain->draws; row += ROWS, ends[0] = ends[ROWS]) {
        struct mc_range rows = {row, mc_smaller(ROWS, chain->draws - row)};
        MC_TRY(read_weights(w, chain, row, weights, logs));
        for (size_t i = 0; i < rows.count; i++)
            ends[i + 1] = start + draws_within(w, before, sum += weights[i]);
        MC_TRY(repeat_rows(w, out, chain, rows, ends));
    }
    return MC_OK;
}

/* A source with an array for each column, and after its chains one that spans them all. */
static int make_room(struct mc_arena *arena, const struct weights *w, const struct output *out)
{
    const struct mc_run *run = &w->set->pool->run;
    struct mc_source *source = out->source;
    size_t count = w->set->count, total = 0, width = run->columns + run->stat_count;
    *source = (struct mc_source){.path = run->label,
                                 .schema = w->set->chains->source->schema,
                                 .chains = MC_NEW(arena, struct mc_source_chain, count + 1)};
    double before = 0;
    for (size_t c = 0; c < count; before += w->sums[c++]) {
        source->chains[c].position = total;
        total = mc_plus(total, source->chains[c].draws = draws_within(w, before, w->sums[c]));
    }
    source->chains[count].draws = total;
    if (total / MOST_MEAN_WEIGHT > w->rows && total > FREE_VALUES / width)
        return mc_fail(w->err, MC_BAD_INPUT,
                       "%s: the weights count %.3g repeats for each row, and the limit is %d; use "
                       "--thin, or give their logarithms as .log_weight if they are no repeats",
                       run->label, before / (double)w->rows, MOST_MEAN_WEIGHT);
    struct mc_strided *arrays = MC_NEW(arena, struct mc_strided, width);
    struct mc_column *columns = MC_NEW(arena, struct mc_column, width);
    uint64_t offset;
    MC_TRY(mc_spill_extend(out->spool, width * total * sizeof(double), &offset, w->err));
    for (size_t i = 0; i < width; i++) {
        arrays[i] = (struct mc_strided){.bytes = out->spool,
                                        .offset = offset + i * total * sizeof(double),
                                        .type = MC_VALUE_REAL,
                                        .chain_stride = 1,
                                        .draw_stride = 1};
        columns[i].array = &arrays[i];
    }
    source->columns[MC_POSTERIOR] = columns;
    source->columns[MC_SAMPLE_STATS] = columns + run->columns;
    return MC_OK;
}

int mc_apply_weights(struct mc_arena *arena, struct mc_spill *spool,
                     const struct mc_selection *selection, struct mc_chain_set *set,
                     struct mc_step *step, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    struct weights w = {.set = set,
                        .whole = set->pool->log_weight < 0,
                        .thin = step->every,
                        .sums = MC_NEW(&scratch, double, set->count),
                        .err = err};
    MC_TRY(survey(&w));
    if (w.whole) {
        w.skipped = selection->discard;
    } else {
        MC_TRY(check_markov(&w));
        mc_discard_rows(set, selection->discard, 0);
        w.rows = 0;
        MC_TRY(survey(&w));
    }
    if (w.rows == 0)
        return MC_OK;
    MC_TRY(add_up(&w, step));

    struct output out = {spool, MC_NEW(arena, struct mc_source, 1),
                         mc_buffer(&scratch, MC_BLOCK_VALUES, sizeof(double))};
    MC_TRY(make_room(arena, &w, &out));
    double before = 0;
    for (size_t c = 0; c < set->count; before += w.sums[c++]) {
        MC_TRY(repeat_chain(&w, &out, c, before));
        struct mc_chain *chain = &set->chains[c];
        double rows = (double)chain->draws;
        *chain =
            (struct mc_chain){chain->seed,
                              chain->number,
                              out.source,
                              c,
                              .draws = out.source->chains[c].draws,
                              .acceptance = w.whole && w.sums[c] > rows ? rows / w.sums[c] : NAN};
    }
    struct mc_chain all = {.source = out.source, .index = set->count};
    step->every = 1;
    step->whole = mc_copy(arena,
                          &(struct mc_step){.run = step->run,
                                            .chains = 1,
                                            .draws = out.source->chains[set->count].draws,
                                            .every = 1,
                                            .chain = mc_copy(arena, &all, 1, sizeof all)},
                          1, sizeof *step);
    return MC_OK;
}
