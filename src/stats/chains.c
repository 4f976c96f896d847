/* R-hat as Gelman and Rubin (1992) have it, and nested R-hat (Margossian et al. 2024). */
#include "stats/chains.h"

#include "stats/sums.h"

#include <math.h>

/* Chains, or superchains. */
struct group {
    struct mc_moments means;
    double variances; /* their sum */
};

/* Of consecutive chains. A superchain may begin before them, and another may end after them. */
struct totals {
    struct mc_moments all;
    struct group chains;
    double finite, means, sds; /* of the chains that have a finite mean */
    bool begins;               /* some superchain */
    struct group head;         /* the chains before the first that begins */
    struct group superchains;  /* that begin, but for the last */
    struct group tail;         /* the chains of that last one */
};
_Static_assert(sizeof(struct totals) <= MC_SMALL_TERM, "the stack has no room for the totals");

struct scratch {
    struct mc_chain_walk walk;
    struct totals totals;
};
MC_FITS_SCRATCH(struct scratch);

static double variance_or_zero(struct mc_moments moments)
{
    return moments.count > 1 ? moments.squares / (moments.count - 1) : 0;
}

static void join_groups(struct group *group, struct group next)
{
    group->means = mc_moments_join(group->means, next.means);
    group->variances += next.variances;
}

static void add_member(struct group *group, struct mc_moments moments, double variance)
{
    struct mc_centre mean = mc_centre_of(moments);
    join_groups(group, (struct group){{1, mean.anchor, mean.offset, 0}, variance});
}

static double mean_variance(const struct group *group)
{
    return group->variances / group->means.count;
}

static struct group *open_superchain(struct totals *totals)
{
    return totals->begins ? &totals->tail : &totals->head;
}

static void begin_superchain(struct totals *totals)
{
    const struct group *last = &totals->tail;
    if (totals->begins)
        add_member(&totals->superchains, last->means,
                   variance_or_zero(last->means) + mean_variance(last));
    totals->tail = (struct group){0};
    totals->begins = true;
}

static void join_totals(void *into, const void *from)
{
    struct totals *totals = into;
    const struct totals *next = from;
    totals->all = mc_moments_join(totals->all, next->all);
    join_groups(&totals->chains, next->chains);
    totals->finite += next->finite;
    totals->means += next->means;
    totals->sds += next->sds;
    join_groups(open_superchain(totals), next->head);
    if (next->begins) {
        begin_superchain(totals);
        join_groups(&totals->superchains, next->superchains);
        totals->tail = next->tail;
    }
}

struct request {
    const struct mc_series *series;
    const struct mc_extras *extras;
};

static void report_chain(const struct request *request, size_t chain, struct mc_moments moments,
                         struct totals *totals)
{
    const struct mc_extras *extras = request->extras;
    struct mc_centre centre = mc_centre_of(moments);
    if (!isfinite(centre.offset) ||
        !(extras->chain_mean || extras->chain_sd || extras->average_chain))
        return;
    double scale = request->series->mapping.scale, mean = (centre.anchor + centre.offset) / scale;
    double sd = moments.count > 1 ? sqrt(variance_or_zero(moments)) / scale : NAN;
    if (extras->chain_mean)
        extras->chain_mean[chain] = mean;
    if (extras->chain_sd)
        extras->chain_sd[chain] = sd;
    if (isfinite(mean)) {
        totals->finite++;
        totals->means += mean;
        totals->sds += isfinite(sd) ? sd : 0;
    }
}

static const void *total_chains(const void *context, struct mc_slice chains, void *memory)
{
    const struct request *request = context;
    const struct mc_halves *halves = request->series->halves;
    struct scratch *scratch = memory;
    struct totals totals = {0};
    size_t superchains = request->extras->superchains;
    mc_chain_walk_start(&scratch->walk, request->series);
    for (size_t chain = chains.first; chain < chains.first + chains.count; chain++) {
        struct mc_moments moments = mc_chain_moments(&scratch->walk, chain);
        report_chain(request, chain, moments, &totals);
        totals.all = mc_moments_join(totals.all, moments);
        add_member(&totals.chains, moments, variance_or_zero(moments));
        if (superchains == 0)
            continue;
        if ((halves->first_chain + chain) % (halves->all_chains / superchains) == 0)
            begin_superchain(&totals);
        add_member(open_superchain(&totals), moments, variance_or_zero(moments));
    }
    scratch->totals = totals;
    return &scratch->totals;
}

struct mc_chain_summary mc_summarise_chains(const struct mc_series *series,
                                            const struct mc_extras *extras)
{
    const struct mc_halves *halves = series->halves;
    struct mc_sum sum = {.items = 1,
                         .size = sizeof(struct totals),
                         .term = total_chains,
                         .join = join_totals,
                         .context = &(struct request){series, extras}};
    struct totals totals = *(const struct totals *)mc_sum_over_chains(series->work, halves, &sum);
    begin_superchain(&totals);
    struct mc_chain_summary summary = {totals.all, NAN, NAN};
    if (halves->all_chains > 1 && halves->draws > 1)
        summary.rhat_classic = mc_scale_reduction(
            mean_variance(&totals.chains), variance_or_zero(totals.chains.means), halves->draws);
    if (extras->superchains > 1)
        summary.rhat_nested = sqrt(1 + variance_or_zero(totals.superchains.means) /
                                           mean_variance(&totals.superchains));
    if (extras->average_chain)
        *extras->average_chain =
            (struct mc_average_chain){totals.means / totals.finite, totals.sds / totals.finite};
    return summary;
}
