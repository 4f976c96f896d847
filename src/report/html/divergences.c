#include "report/html/divergences.h"

#include "base/ordering.h"
#include "base/size.h"
#include "reduce/scan.h"

enum { MOST_LISTED = 400, MOST_COLUMNS = 20000 };

struct search {
    struct mc_divergences *found;
    size_t every, draws;
};

/* Whenever the list is full, every other one goes. */
static void note_divergences(void *context, const struct mc_stretch *stretch)
{
    struct search *search = context;
    struct mc_divergences *found = search->found;
    for (size_t i = 0; i < stretch->draws.count; i++) {
        if (!(stretch->values[0][i] > 0) || found->total++ % search->every)
            continue;
        if (found->count == MOST_LISTED) {
            found->count /= 2;
            search->every *= 2;
            for (size_t k = 0; k < found->count; k++)
                found->places[k] = found->places[2 * k];
        }
        found->places[found->count++] = stretch->chain * search->draws + stretch->draws.first + i;
    }
}

int mc_find_divergences(struct mc_arena *arena, const struct mc_step *step, struct mc_range chains,
                        struct mc_divergences *found, struct mc_error *err)
{
    *found = (struct mc_divergences){.places = MC_NEW(arena, size_t, MOST_LISTED)};
    int stat = mc_find_stat(step->run, "diverging");
    struct mc_scan scan = {.step = step,
                           .section = MC_SAMPLE_STATS,
                           .column_count = 1,
                           .columns = &(size_t){(size_t)stat},
                           .chains = chains,
                           .threads = 1,
                           .visit = note_divergences,
                           .context = &(struct search){found, 1, step->draws}};
    return stat < 0 ? MC_OK : mc_scan_draws(&scan, err);
}

/* By Pearson's chi-squared, over the four parts into which the tables' quantiles cut the draws. */
int mc_locate_divergences(const struct mc_result *result, const struct mc_point *point,
                          const struct mc_divergences *divergences, size_t columns[2],
                          struct mc_error *err)
{
    static const double shares[] = {0.05, 0.45, 0.45, 0.05};
    MC_SCOPED_ARENA(arena);
    size_t width = mc_smaller(result->columns, MOST_COLUMNS), draws = point->step->draws;
    double *values = MC_NEW(&arena, double, width);
    double(*counts)[MC_COUNT(shares)] = mc_alloc(&arena, width, sizeof *counts);
    for (size_t i = 0; i < divergences->count; i++) {
        size_t place = divergences->places[i];
        struct mc_block_request row = {
            MC_POSTERIOR, {0, width}, {place / draws, 1}, {place % draws, 1}};
        MC_TRY(mc_read_block(point->step, &row, values, err));
        for (size_t c = 0; c < width; c++) {
            const struct mc_summary *all = &point->variables[c];
            counts[c][(values[c] > all->q5) + (values[c] > all->median) + (values[c] > all->q95)]++;
        }
    }
    struct mc_keyed *order = MC_NEW(&arena, struct mc_keyed, width);
    size_t varying = 0;
    for (size_t c = 0; c < width; c++) {
        const struct mc_summary *all = &point->variables[c];
        if (!(all->q5 < all->median && all->median < all->q95))
            continue;
        order[varying].index = c;
        for (size_t part = 0; part < MC_COUNT(shares); part++)
            order[varying].key -= counts[c][part] * counts[c][part] / shares[part];
        varying++;
    }
    mc_sort_keyed(order, varying);
    for (size_t i = 0; i < 2 && varying >= 2 && divergences->count; i++)
        columns[i] = order[i].index;
    return MC_OK;
}
