#include "verdict/remedy.h"

#include "base/path.h"
#include "base/size.h"
#include "base/text.h"
#include "config/keys.h"
#include "config/samplers.h"
#include "verdict/criteria.h"
#include "verdict/origin.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Past this R-hat, chains are too far apart for their disagreement to tell how long they need. */
#define FAR_APART 1.2
/* A run that needs so many times the usual draws should get a better sampler, if there is any. */
#define MUCH_LONGER 15
#define HIGH_TARGET 0.99
enum { MOST_NAMED = 10 }; /* trapped chains */

struct diagnosis {
    struct mc_arena *arena;
    const struct mc_result *result;
    const struct mc_point *best;
    const struct mc_sampler *sampler; /* NULL for another tool's chains */
    struct mc_remedy remedy;
};

#define ADVISE(...) (d->remedy.advice = mc_sprintf(d->arena, __VA_ARGS__), true)

static void change(struct diagnosis *d, const char *key, const char *value)
{
    d->remedy.changes[d->remedy.change_count++] = (struct mc_change){key, value};
}

/* "" if it is not known. */
static const char *setting(const struct diagnosis *d, const char *key)
{
    const char *text = d->result->settings ? mc_run_attribute(d->result->settings, key) : NULL;
    return text && strcmp(text, "none") != 0 ? text : "";
}

static double usual(const struct diagnosis *d, const char *key)
{
    return strtod(mc_key_default(mc_key_named(key, MC_RUN), d->sampler->name), NULL);
}

static bool has_grid(const struct diagnosis *d)
{
    return !isnan(d->best->shape->step_size);
}

static void change_sampler(struct diagnosis *d, const char *name)
{
    static const char *const own[] = {"step_size",         "warmup", "draws",
                                      "target_acceptance", "keep",   "shard"};
    change(d, "sampler", name);
    for (size_t i = 0; i < MC_COUNT(own); i++)
        change(d, own[i], NULL);
}

static bool can_take_pilot(const struct diagnosis *d)
{
    return d->sampler && !d->sampler->evidence && !*setting(d, "pilot") && !d->best->lp;
}

static void add_pilot(struct diagnosis *d)
{
    change(d, "pilot", "auto");
    change(d, "init", NULL);
    change(d, "proposal_scale", NULL);
    if (has_grid(d) && d->sampler->fixed_scales)
        change(d, "step_size", "0.1:5:12");
}

/* Up to two significant digits. */
static double round_up(double value)
{
    double unit = pow(10, fmax(0, floor(log10(value)) - 1));
    return ceil(value / unit) * unit;
}

static const char *times(struct diagnosis *d, const char *key, double factor, double least)
{
    const char *value =
        mc_sprintf(d->arena, "%.0f", fmax(factor * strtod(setting(d, key), NULL), least));
    change(d, key, value);
    return value;
}

/* ESS grows in step with the draws, and R-hat squared less one falls in step. The margin is for
 * noise, and for short chains, which overstate their ESS. */
static double draws_factor(const struct mc_totals *totals)
{
    double by_rhat = (totals->rhat * totals->rhat - 1) / (MC_RHAT_LIMIT * MC_RHAT_LIMIT - 1);
    double by_ess = totals->ess_needed / totals->ess_min;
    return totals->rhat < FAR_APART ? 1.5 * fmax(by_rhat, by_ess) : fmax(1.5 * by_ess, 30);
}

static bool try_next_grid(struct diagnosis *d)
{
    const struct mc_result *result = d->result;
    double step = d->best->shape->step_size;
    bool too_long = result->points[0].totals.acceptance < MC_LOW_ACCEPTANCE;
    bool too_short = result->points[result->point_count - 1].totals.acceptance > MC_HIGH_ACCEPTANCE;
    if (isnan(result->next_from) || !(mc_converged(d->best) || too_long || too_short))
        return false;
    const char *grid = mc_sprintf(d->arena, "%s:%s:9", mc_text_of_number(result->next_from).text,
                                  mc_text_of_number(result->next_to).text);
    change(d, "step_size", grid);
    bool down = result->next_from<step / 3, up = result->next_to> step * 3;
    if (mc_converged(d->best))
        return ADVISE("No %s step size was tried, and one may be better: try --step-size %s",
                      down == up ? "other"
                      : down     ? "smaller"
                                 : "larger",
                      grid);
    return ADVISE("Nearly every proposal is %s, so the steps are too %s: try --step-size %s",
                  too_long ? "rejected" : "accepted", too_long ? "long" : "short", grid);
}

static bool avoid_divergences(struct diagnosis *d)
{
    if (!(d->best->failures & MC_FAILS_DIVERGED))
        return false;
    const char *cause =
        "The posterior is too sharply curved somewhere, and more draws cannot help. Reparameterise "
        "the model, as by writing a hierarchy in non-centred form";
    if (!d->sampler)
        return ADVISE("%s, or raise the target acceptance (adapt_delta) to %g.", cause,
                      HIGH_TARGET);
    if (strtod(setting(d, "target_acceptance"), NULL) >= HIGH_TARGET)
        return ADVISE("%s. Shorter steps did not help, so the model must change.", cause);
    change(d, "target_acceptance", mc_sprintf(d->arena, "%g", HIGH_TARGET));
    change(d, "step_size", NULL);
    change(d, "keep", NULL);
    change(d, "shard", NULL);
    return ADVISE("%s. Or take shorter steps, with %s--target-acceptance %g.", cause,
                  has_grid(d) ? "--step-size auto " : "", HIGH_TARGET);
}

static bool cross_modes(struct diagnosis *d, const char *cause)
{
    if (!d->sampler)
        return ADVISE("%s More draws will hardly help without a sampler that crosses between them.",
                      cause);
    if (d->best->lp) /* no other sampler takes a count */
        return ADVISE("%s Try a longer warm-up, in which proposals are learnt, or narrower priors.",
                      cause);
    const struct mc_sampler *next = NULL;
    bool passed = !d->sampler->crosses_modes;
    for (size_t i = 0;
         (next = mc_sampler_at(i, mc_simd_portable)) && !(passed && next->crosses_modes); i++)
        passed |= next == d->sampler;
    if (!next)
        return ADVISE("%s No sampler here crosses between them, so the model must change: order "
                      "what is exchangeable, or fit each mode within bounds of its own.",
                      cause);
    change_sampler(d, next->name);
    return ADVISE("%s More draws will hardly help: try --sampler %s, which crosses between modes.",
                  cause, next->name);
}

/* Chains whose log density never reaches the least that the highest chain has. */
static bool free_trapped_chains(struct diagnosis *d)
{
    const struct mc_chain_facts *chains = d->best->chains, *top = chains, *lowest = chains;
    size_t count = d->best->shape->chains, trapped = 0;
    const char *numbers = "";
    for (const struct mc_chain_facts *c = chains; c < chains + count; c++) {
        top = c->mean_lp > top->mean_lp ? c : top;
        lowest = c->mean_lp < lowest->mean_lp ? c : lowest;
    }
    for (const struct mc_chain_facts *c = chains; c < chains + count; c++)
        if (c->most_lp < top->least_lp && c->mean_lp < top->mean_lp - 10 && ++trapped <= MOST_NAMED)
            numbers =
                mc_sprintf(d->arena, "%s%s%" PRId64, numbers, trapped > 1 ? "," : "", c->number);
    /* Steps of the wrong shape leave nearly every chain on its way. */
    bool slow = 4 * trapped > 3 * count && can_take_pilot(d) && d->sampler->fixed_scales;
    if (!trapped || slow || d->best->totals.nested)
        return false;
    bool few = trapped <= MOST_NAMED && 4 * trapped <= count;
    const char *cause = mc_sprintf(
        d->arena, "Chain %" PRId64 " is trapped %.4g below the best in log density%s.",
        lowest->number, round(top->mean_lp - lowest->mean_lp),
        trapped > 1 ? mc_sprintf(d->arena, ", the lowest of %zu trapped chains", trapped) : "");
    if (!d->sampler)
        return ADVISE(
            "%s More draws will hardly help: start the chains nearer to the posterior%s%s.", cause,
            few ? ", or give --drop-chains " : "", few ? numbers : "");
    if (!can_take_pilot(d))
        return cross_modes(d, cause);
    add_pilot(d);
    return ADVISE("%s More draws will hardly help: --pilot auto starts chains where the mass is.",
                  cause);
}

/* Splitting a chain that still wanders about doubles R-hat's excess, and one at rest does not. */
static bool are_in_separate_modes(const struct mc_point *best)
{
    const unsigned of_modes = MC_FAILS_CONTRADICTED | MC_FAILS_STRAY_CHAIN | MC_FAILS_UNVISITED |
                              MC_FAILS_EXACT_MEAN | MC_FAILS_LOST_MODE | MC_FAILS_DROPPED_MODE;
    const struct mc_summary *worst =
        best->totals.rhat_of_lp ? best->lp : &best->variables[best->totals.rhat_column];
    double split = worst->rhat_split * worst->rhat_split - 1;
    double whole = worst->rhat_classic * worst->rhat_classic - 1;
    bool none_crosses = best->failures & MC_FAILS_UNCHANGED &&
                        best->facts[best->totals.unchanged_column].crossings == 0;
    return best->failures & of_modes || none_crosses ||
           (best->totals.rhat > 1.05 && whole > 0.1 && split < 1.25 * whole);
}

static bool call_improper(struct diagnosis *d)
{
    return ADVISE("Chains drift without settling, so the model must change. The posterior may be "
                  "improper or not identified; if it is neither, reparameterise.");
}

/* Along a flat direction, steps that adapt grow without bound. */
static bool have_run_away(const struct mc_point *best)
{
    size_t column = best->totals.rhat_column, chains = best->shape->chains;
    if (!(best->totals.rhat >= FAR_APART) || column >= best->shape->start_columns)
        return false;
    double reach = 0;
    for (size_t chain = 0; chain < chains; chain++)
        reach = fmax(reach, fabs(best->starts[column * chains + chain]));
    return reach > 0 && best->variables[column].q95 - best->variables[column].q5 > 1e8 * reach;
}

static bool warm_up_longer(struct diagnosis *d)
{
    /* As by default, for a model that is called point by point. */
    bool brief = d->sampler && d->sampler->searches_modes && !*setting(d, "pilot") &&
                 strtod(setting(d, "warmup"), NULL) < usual(d, "warmup") / 2;
    bool modes = d->best->failures & (MC_FAILS_MISSED_MODE | (brief ? MC_FAILS_RHAT : 0));
    if (!modes && !(d->best->totals.nested && d->best->failures & MC_FAILS_RHAT))
        return false;
    const char *cause = modes ? "A longer warm-up searches for more modes"
                              : "Superchains still remember their starts, so lengthen the warm-up";
    if (modes && d->sampler && strtod(setting(d, "warmup"), NULL) >= 5 * usual(d, "warmup"))
        return cross_modes(d, "The posterior seems to have modes that a search does not find.");
    if (!*setting(d, "warmup"))
        return ADVISE("%s.", cause);
    return ADVISE("%s: try --warmup %s.", cause, times(d, "warmup", 5, 1000));
}

static bool mix_faster(struct diagnosis *d)
{
    const struct mc_totals *totals = &d->best->totals;
    double needed = draws_factor(totals) * (double)(d->best->shape->draws * d->best->shape->thin);
    if (!d->sampler || !(totals->stuck_chains || needed > MUCH_LONGER * usual(d, "draws")))
        return false;
    if (d->sampler->fixed_scales && can_take_pilot(d) && d->result->columns > 1) {
        add_pilot(d);
        return ADVISE("The steps do not suit the posterior, as when scales differ or parameters "
                      "are correlated: --pilot auto gives the proposal its shape.");
    }
    if (mc_has_integers(d->best, MC_INTEGER_ELEMENT))
        return false;
    if (!d->sampler->uses_gradient) {
        change_sampler(d, "nuts");
        return ADVISE("This sampler explores the posterior very slowly: try --sampler nuts.");
    }
    if (totals->depth_hits > 0.25 * totals->transitions &&
        strtod(setting(d, "max_depth"), NULL) < 13) {
        change(d, "max_depth", "13");
        return ADVISE("Most trajectories are cut short: try --max-depth 13.");
    }
    return totals->rhat >= FAR_APART && call_improper(d);
}

static bool draw_more(struct diagnosis *d)
{
    const struct mc_point *best = d->best;
    if ((d->remedy.advice = mc_short_chain_advice(d->arena, best->step)))
        return true;
    double draws = (double)best->shape->draws, factor = draws_factor(&best->totals);
    if (best->failures & MC_FAILS_UNDEFINED)
        factor = draws < 12 ? 1000 / draws : NAN;
    if (!(factor > 1 && isfinite(factor)) || best->totals.stuck_chains == best->shape->chains)
        return false;
    double needed = round_up(draws * factor);
    change(d, "draws", mc_sprintf(d->arena, "%.0f", needed));
    return ADVISE("It needs about %.0f draws in each chain, not %.0f%s.", needed, draws,
                  best->totals.rhat >= FAR_APART ? ", or perhaps far more" : "");
}

struct mc_remedy mc_remedy_for(struct mc_arena *arena, const struct mc_result *result)
{
    const struct mc_point *best = result->best;
    struct diagnosis d = {arena, result, best, .sampler = mc_sampler_of(result)};
    bool undispersed = best->failures & MC_FAILS_UNCHANGED &&
                       best->facts[best->totals.unchanged_column].unchanged_apart == 0;
    /* What is said of such starts, of weights, of the limits of floating point and by a sampler has
     * its own remedy. */
    if (undispersed ||
        best->failures & (MC_FAILS_WEIGHTS | MC_FAILS_FLOAT_LIMIT | MC_FAILS_OWN_TEST) ||
        try_next_grid(&d) || mc_converged(best) || (have_run_away(best) && call_improper(&d)) ||
        avoid_divergences(&d) || warm_up_longer(&d) || free_trapped_chains(&d))
        return d.remedy;
    /* Of one step size among others, which may do well, there is only this to say. */
    if (!result->picked && are_in_separate_modes(best))
        cross_modes(&d, "The posterior seems to have separate modes.");
    else if (result->picked || !mix_faster(&d))
        draw_more(&d);
    return d.remedy;
}

/* run.h5 is followed by run-2.h5, and that by run-3.h5. */
static const char *next_output(struct mc_arena *arena, const char *output)
{
    const char *end = mc_extension_of(output), *digits = end;
    while (digits > output && digits > end - 2 && strchr("0123456789", digits[-1]))
        digits--;
    bool numbered = digits < end && digits > output && digits[-1] == '-';
    return mc_sprintf(arena, "%.*s-%ld%s", (int)((numbered ? digits - 1 : end) - output), output,
                      numbered ? strtol(digits, NULL, 10) + 1 : 2, end);
}

const char *mc_next_command(struct mc_arena *arena, const struct mc_result *result)
{
    struct mc_remedy remedy = mc_remedy_for(arena, result);
    if (!remedy.change_count || !result->output || result->unfinished || result->picked)
        return NULL;
    bool extends = remedy.change_count == 1 && strcmp(remedy.changes[0].key, "draws") == 0;
    const char *output = result->output;
    while (!extends && (output == result->output || access(output, F_OK) == 0))
        output = next_output(arena, output);
    return mc_text_of_command(arena, &(struct mc_run_command){result->settings->attribute_count,
                                                              result->settings->attributes,
                                                              remedy.change_count, remedy.changes,
                                                              output, .brief = true});
}
