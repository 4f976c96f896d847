#include "reduce/teams.h"

#include "parallel/ranks.h"
#include "stats/halves.h"

/* What the exchange of a shared variable adds to its time, on one thread. It does not gain from
 * more threads, as the rest does. */
#define EXCHANGE_COST 0.15

/* The time of the busiest rank, in units of a whole variable. */
static double time_with(size_t size, size_t variables, size_t blocks, size_t threads)
{
    double turns = (double)mc_divide_up(variables, mc_rank_count() / size);
    double share = (double)mc_divide_up(blocks, size) / (double)blocks;
    return turns * share * (size > 1 ? 1 + EXCHANGE_COST * (double)threads : 1);
}

struct mc_teams mc_choose_teams(const struct mc_pass *pass)
{
    const struct mc_resources *resources = &pass->request->resources;
    int64_t most[] = {(int64_t)resources->threads, resources->simd, -(int64_t)resources->simd};
    mc_merge_largest(most, MC_COUNT(most));
    size_t variables = 0, blocks = SIZE_MAX, threads = (size_t)most[0], best = 1;
    for (const struct mc_point *p = pass->points; p < pass->points + pass->point_count; p++) {
        variables += p->sketch_only ? 0 : p->shape->columns;
        blocks = mc_smaller(blocks, mc_halves_of(p->shape->chains, p->shape->draws, 0, 1).blocks);
    }
    for (size_t size = 2; size <= mc_smaller(mc_rank_count(), blocks); size++)
        if (time_with(size, variables, blocks, threads) <
            time_with(best, variables, blocks, threads))
            best = size;
    bool mixed = best > 1 && most[1] != -most[2];
    return (struct mc_teams){best, mixed ? mc_simd_portable : resources->simd};
}
