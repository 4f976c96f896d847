/* A chain that the user dropped may be the only one to have found a mode. */
#include "base/ordering.h"
#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/passes.h"

#include <math.h>

/* Of its draws, that lie far out in one column at a comparable density. */
#define LEAST_SHARE 0.25

struct comparison {
    const struct mc_result *result;
    const struct mc_point *point;
    double least_lp; /* that a typical chain of the others reaches */
    double reach;    /* in distances from the median to a 5% quantile */
    size_t rows;
    double *values, *lp; /* [column][rows], [rows] */
    size_t *outside;     /* [column] */
    double *first;       /* [column] */
};

static bool is_parameter(const struct comparison *c, size_t column)
{
    return c->result->foreign || !c->result->derived[column];
}

/* Returns whether the chain has moved. */
static bool count_outside(const struct comparison *c, struct mc_range draws)
{
    bool moved = false;
    for (size_t column = 0; column < c->result->columns; column++) {
        const struct mc_summary *all = &c->point->variables[column];
        const double *x = c->values + column * draws.count;
        double low = all->median + c->reach * (all->q5 - all->median);
        double high = all->median + c->reach * (all->q95 - all->median);
        if (draws.first == 0) {
            c->first[column] = x[0];
            c->outside[column] = 0;
        }
        for (size_t i = 0; is_parameter(c, column) && i < draws.count; i++) {
            c->outside[column] += (x[i] < low || x[i] > high) && c->lp[i] >= c->least_lp;
            moved |= islessgreater(x[i], c->first[column]);
        }
    }
    return moved;
}

/* Sets `column` to SIZE_MAX unless the chain has found a mode. */
static int compare(const struct comparison *c, const struct mc_step *dropped, size_t chain,
                   size_t *column, struct mc_error *err)
{
    size_t draws = dropped->chain[chain].draws, lp = (size_t)mc_find_stat(dropped->run, "lp");
    bool moved = false;
    for (size_t first = 0; first < draws; first += c->rows) {
        struct mc_block_request block = {MC_POSTERIOR,
                                         {0, c->result->columns},
                                         {chain, 1},
                                         {first, mc_smaller(c->rows, draws - first)}};
        MC_TRY(mc_read_block(dropped, &block, c->values, err));
        block.section = MC_SAMPLE_STATS;
        block.columns = (struct mc_range){lp, 1};
        MC_TRY(mc_read_block(dropped, &block, c->lp, err));
        moved |= count_outside(c, block.draws);
    }
    size_t worst = 0;
    for (size_t i = 0; i < c->result->columns; i++)
        worst = c->outside[i] > c->outside[worst] ? i : worst;
    *column = moved && (double)c->outside[worst] > LEAST_SHARE * (double)draws ? worst : SIZE_MAX;
    return MC_OK;
}

int mc_compare_dropped(const struct mc_result *result, struct mc_point *point, struct mc_error *err)
{
    const struct mc_step *dropped = point->step->dropped;
    if (!dropped || point->sketch_only || mc_find_stat(dropped->run, "lp") < 0)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    size_t chains = point->shape->chains, columns = result->columns;
    size_t rows = mc_larger(((size_t)1 << 15) / columns, 1);
    double *least = MC_NEW(&arena, double, chains);
    for (size_t chain = 0; chain < chains; chain++)
        least[chain] = point->chains[chain].least_lp;
    /* Among many columns, a chain that merely mixes slowly lies far out in some. */
    double sds = 2.5 + sqrt(2 * log((double)columns));
    struct comparison c = {result,
                           point,
                           mc_sort_and_pick(least, chains, 0.5),
                           sds / 1.645,
                           rows,
                           MC_NEW(&arena, double, rows *columns),
                           MC_NEW(&arena, double, rows),
                           MC_NEW(&arena, size_t, columns),
                           MC_NEW(&arena, double, columns)};
    int64_t found = 0; /* the last such chain, from 1, and its column */
    int status = MC_OK;
    for (size_t chain = mc_rank(); chain < dropped->chains && status == MC_OK;
         chain += mc_rank_count()) {
        size_t column = SIZE_MAX;
        status = compare(&c, dropped, chain, &column, err);
        found = column == SIZE_MAX ? found : (int64_t)((chain + 1) * columns + column);
    }
    MC_TRY(mc_agree(status, err));
    mc_merge_largest(&found, 1);
    if (found)
        point->dropped_mode = (struct mc_dropped_mode){
            true, dropped->chain[(size_t)found / columns - 1].number, (size_t)found % columns};
    return MC_OK;
}
