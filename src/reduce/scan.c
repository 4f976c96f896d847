#include "reduce/scan.h"

#include "base/ordering.h"
#include "base/size.h"
#include "reduce/passes.h"

/* Reading through this many unwanted columns costs about as much as reading the rows again. */
enum { WIDEST_GAP = 64, PIECE_VALUES = 1 << 15, LEAST_PIECE_DRAWS = 16 };

struct reader {
    double *buffer;
    const double **values;
};

struct plan {
    const struct mc_scan *scan;
    size_t span_count;
    struct mc_range *spans; /* of the columns that are read */
    size_t width;           /* of all spans */
    size_t *places;         /* [column of the scan], among those read */
    size_t draws;
    size_t piece_chains, piece_draws;
    struct reader *readers; /* [worker] */
};

static void find_spans(struct mc_arena *arena, struct plan *plan)
{
    const struct mc_scan *scan = plan->scan;
    struct mc_keyed *order = MC_NEW(arena, struct mc_keyed, scan->column_count);
    for (size_t i = 0; i < scan->column_count; i++)
        order[i] = (struct mc_keyed){(double)(scan->columns ? scan->columns[i] : i), i};
    mc_sort_keyed(order, scan->column_count);
    plan->spans = MC_NEW(arena, struct mc_range, scan->column_count);
    plan->places = MC_NEW(arena, size_t, scan->column_count);
    for (size_t i = 0, end = 0; i < scan->column_count; i++) {
        size_t column = (size_t)order[i].key;
        if (i == 0 || column > end + WIDEST_GAP)
            plan->spans[plan->span_count++].first = end = column;
        plan->spans[plan->span_count - 1].count += column + 1 - end;
        plan->width += column + 1 - end;
        plan->places[order[i].index] = plan->width - 1;
        end = column + 1;
    }
}

static int scan_piece(const struct plan *plan, struct mc_block_request block, size_t worker,
                      struct mc_error *err)
{
    const struct mc_scan *scan = plan->scan;
    const struct reader *reader = &plan->readers[worker];
    size_t per_column = block.chains.count * block.draws.count;
    for (size_t s = 0, place = 0; s < plan->span_count; place += plan->spans[s++].count) {
        block.columns = plan->spans[s];
        MC_TRY(mc_read_in_pass(scan->step, &block, MC_LATER_DRAWS,
                               reader->buffer + place * per_column, err));
    }
    for (size_t chain = 0; chain < block.chains.count; chain++) {
        for (size_t i = 0; i < scan->column_count; i++)
            reader->values[i] =
                reader->buffer + plan->places[i] * per_column + chain * block.draws.count;
        scan->visit(scan->context, &(struct mc_stretch){block.chains.first + chain, block.draws,
                                                        reader->values, worker});
    }
    return MC_OK;
}

static int scan_chains(void *context, size_t index, size_t worker, struct mc_error *err)
{
    const struct plan *plan = context;
    struct mc_range all = plan->scan->chains;
    size_t skipped = index * plan->piece_chains;
    struct mc_block_request block = {
        .section = plan->scan->section,
        .chains = {all.first + skipped, mc_smaller(plan->piece_chains, all.count - skipped)},
    };
    for (size_t draw = 0; draw < plan->draws; draw += plan->piece_draws) {
        block.draws = (struct mc_range){draw, mc_smaller(plan->piece_draws, plan->draws - draw)};
        MC_TRY(scan_piece(plan, block, worker, err));
    }
    return MC_OK;
}

int mc_scan_draws(const struct mc_scan *scan, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    bool warmup = scan->section == MC_WARMUP_POSTERIOR;
    struct plan plan = {scan, .draws = warmup ? scan->step->warmup_draws : scan->step->draws};
    find_spans(&arena, &plan);
    if (!plan.draws || !plan.width)
        return MC_OK;
    size_t rows = mc_larger(PIECE_VALUES / plan.width, LEAST_PIECE_DRAWS);
    plan.piece_draws = mc_smaller(rows, plan.draws);
    plan.piece_chains = rows / plan.piece_draws;
    size_t tasks = mc_divide_up(scan->chains.count, plan.piece_chains);
    size_t threads = mc_smaller(scan->threads, tasks);
    plan.readers = MC_NEW(&arena, struct reader, threads);
    for (size_t w = 0; w < threads; w++)
        plan.readers[w] = (struct reader){mc_buffer(&arena, rows * plan.width, sizeof(double)),
                                          MC_NEW(&arena, const double *, scan->column_count)};
    return mc_run_tasks(tasks, threads, scan_chains, &plan, err);
}
