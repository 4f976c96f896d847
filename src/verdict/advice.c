#include "verdict/advice.h"

#include "base/size.h"
#include "base/text.h"
#include "verdict/criteria.h"
#include "verdict/integers.h"
#include "verdict/origin.h"
#include "verdict/remedy.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

const char *mc_failure_label(const struct mc_point *point)
{
    static const char *const labels[] = {
        "float limit", "weights",        "stuck",        "contradicted",   "divergent",
        "undefined",   "short ensemble", "high R-hat",   "low ESS",        "missed mode",
        "stray chain", "unvisited mass", "wrong mean",   "abandoned mode", "drift",
        "lone chain",  "lost mode",      "dropped mode", "sampler",        "no crossing"};
    if (point->failures & MC_FAILS_UNCHANGED) /* a cause of most of the others */
        return labels[__builtin_ctz(MC_FAILS_UNCHANGED)];
    return point->failures ? labels[__builtin_ctz(point->failures)] : "";
}

struct advice {
    struct mc_arena *arena;
    const struct mc_result *result;
    const struct mc_point *best;
    struct mc_sentences sentences;
};

#define SAY(...) mc_say(advice->arena, &advice->sentences, __VA_ARGS__)
#define SHOW(...)                                                                                  \
    (advice->sentences.evidence[advice->sentences.count - 1] = (struct mc_evidence){__VA_ARGS__})
#define SAY_OF(column_, ...) (SAY(__VA_ARGS__), SHOW(MC_IN_DRAWS, column_))
#define SAY_OF_CURVE(...) (SAY(__VA_ARGS__), SHOW(.kind = MC_IN_CURVE))
#define STEP(point) mc_text_of_number((point)->shape->step_size).text

static const char *rhat_name(const struct mc_point *point)
{
    return point->totals.nested ? "nested R-hat" : "R-hat";
}

static const char *name_of(const struct advice *advice, size_t column, bool is_lp)
{
    return is_lp ? "lp" : advice->result->names[column];
}

/* " (acceptance 0.126, 30.7 effective draws per 1000 evaluations)", as far as that is known. */
static const char *merits(struct advice *advice)
{
    const struct mc_totals *totals = &advice->best->totals;
    if (isnan(totals->acceptance))
        return "";
    if (isnan(totals->ess_per_eval))
        return mc_sprintf(advice->arena, " (acceptance %.3f)", totals->acceptance);
    double rate = 1000 * totals->ess_per_eval;
    return mc_sprintf(advice->arena, " (acceptance %.3f, ESS %.*g per 1000 evaluations)",
                      totals->acceptance, rate >= 999.5 ? 4 : 3, rate);
}

static void say_converged(struct advice *advice)
{
    const struct mc_result *result = advice->result;
    const struct mc_point *best = advice->best;
    if (result->good_from < result->good_to)
        SAY_OF_CURVE("Step sizes from %s to %s are as good, within error.",
                     mc_text_of_number(result->good_from).text,
                     mc_text_of_number(result->good_to).text);
    if (best->totals.certain)
        SAY("From dispersed starts, all chains came to the same values and stayed there.");
    else
        SAY_OF(best->totals.rhat_column, "The largest %s is %.4f, and the least bulk ESS %.0f.",
               rhat_name(best), best->totals.rhat, best->totals.ess_min);
}

static void say_float_limit(struct advice *advice)
{
    const struct mc_totals *totals = &advice->best->totals;
    const char *name = advice->result->names[totals->limited_column];
    unsigned reasons = advice->best->variables[totals->limited_column].reasons;
    bool low = reasons & MC_REASON_LOWER_LIMIT, high = reasons & MC_REASON_UPPER_LIMIT;
    const char *others =
        totals->limited_columns > 1
            ? mc_sprintf(advice->arena, " (and of %zu more)", totals->limited_columns - 1)
            : "";
    if (low || high)
        SAY_OF(totals->limited_column,
               "The draws of %s%s press against the %s that floating point can represent: the "
               "posterior is improper, or has mass within rounding of a bound. More draws cannot "
               "help. Give it a proper prior, or make its logarithm or logit the parameter.",
               name, others,
               low && high ? "least and the largest values"
               : low       ? "least value"
                           : "largest value");
    else
        SAY_OF(
            totals->limited_column,
            "The draws of %s%s are rounded to steps that exceed their Monte Carlo error, since its "
            "bounds are far wider than the posterior. Narrow or remove them.",
            name, others);
}

static void say_wrong_mean(struct advice *advice)
{
    const struct mc_totals *totals = &advice->best->totals;
    size_t column = totals->exact_column;
    SAY_OF(column,
           "The chains agree, but the mean of %s is %.4g, which is %.0f standard errors from the "
           "exact %.4g. They miss part of the target.",
           advice->result->names[column], advice->best->variables[column].mean, totals->exact_error,
           advice->result->exact->mean[column]);
}

static void say_stuck(struct advice *advice)
{
    const struct mc_point *best = advice->best;
    size_t stuck = best->totals.stuck_chains;
    SAY_OF(best->totals.rhat_column,
           "%zu of %" PRIu64
           " chains %s stuck, without a move after warm-up (see '--table chains').",
           stuck, best->shape->chains, stuck == 1 ? "is" : "are");
}

static void say_contradicted(struct advice *advice, const struct mc_point *point,
                             const char *subject)
{
    const struct mc_contradiction *found = &point->contradiction;
    SAY_OF(found->column,
           "%s contradicted: chains of step size %s moved to a region around %s = %.4g and spend "
           "%.*f%% of their draws there, but those of step size %s never visit it.",
           subject, mc_text_of_number(found->step_size).text, advice->result->names[found->column],
           found->value, found->share < 0.02, 100 * found->share, STEP(point));
}

static void say_undefined(struct advice *advice)
{
    const struct mc_totals *totals = &advice->best->totals;
    bool rhat = isnan(totals->rhat);
    size_t column = rhat ? totals->rhat_column : totals->ess_column;
    bool is_lp = rhat ? totals->rhat_of_lp : totals->ess_of_lp;
    struct mc_summary causes = is_lp ? *advice->best->lp : advice->best->variables[column];
    unsigned of_others =
        MC_REASON_ONE_CHAIN | MC_REASON_FOLDED_CONSTANT | MC_REASON_TAIL_CONSTANT |
        MC_REASON_SQUARES_CONSTANT | MC_REASON_ESS_CAPPED |
        (rhat ? MC_REASON_SHORT_FOR_ESS : MC_REASON_SHORT_FOR_RHAT | MC_REASON_ONE_SUPERCHAIN);
    causes.reasons &= ~of_others;
    SAY_OF(column, "The %s of %s is undefined (%s).", rhat ? rhat_name(advice->best) : "ESS",
           name_of(advice, column, is_lp), mc_variable_note(advice->arena, &causes));
}

static void say_not_converged(struct advice *advice)
{
    const struct mc_result *result = advice->result;
    const struct mc_point *best = advice->best;
    const struct mc_totals *totals = &best->totals;
    mc_say_origin_failures(advice->arena, result, &advice->sentences);
    if (best->failures & MC_FAILS_UNCHANGED)
        mc_say_unchanged(advice->arena, result, &advice->sentences);
    if (best->failures & MC_FAILS_FLOAT_LIMIT)
        say_float_limit(advice);
    if (best->failures & MC_FAILS_STUCK)
        say_stuck(advice);
    if (best->failures & MC_FAILS_CONTRADICTED)
        say_contradicted(advice, best, "It is");
    if (best->failures & MC_FAILS_DIVERGED) {
        const char *limit =
            totals->heavy_columns
                ? mc_sprintf(advice->arena,
                             "none may, since %s has a heavy tail that they can cut off",
                             result->names[totals->heavy_column])
                : mc_sprintf(advice->arena, "that must be under %g%%", 100 * MC_DIVERGENCE_LIMIT);
        SAY("%.0f divergence%s in %.0f transitions: %.2g%% diverged, and %s.", totals->divergences,
            totals->divergences == 1 ? "" : "s", totals->transitions,
            100 * totals->divergences / totals->transitions, limit);
        SHOW(.kind = MC_IN_DIVERGENCES);
    }
    if (best->failures & MC_FAILS_UNDEFINED)
        say_undefined(advice);
    if (best->failures & MC_FAILS_RHAT)
        SAY_OF(totals->rhat_column, "The %s of %s is %s, and must be below %g.", rhat_name(best),
               name_of(advice, totals->rhat_column, totals->rhat_of_lp),
               isinf(totals->rhat) ? "infinite" : mc_sprintf(advice->arena, "%.4f", totals->rhat),
               MC_RHAT_LIMIT);
    if (best->failures & MC_FAILS_ESS)
        SAY_OF(totals->ess_column, "The bulk ESS of %s is %.0f, and must be at least %.0f%s.",
               name_of(advice, totals->ess_column, totals->ess_of_lp),
               fmin(totals->ess_min, totals->ess_needed - 1), totals->ess_needed,
               totals->ess_needed > MC_LEAST_ESS ? " (50 for each chain)" : "");
    if (best->failures & MC_FAILS_MISSED_MODE)
        SAY_OF(totals->rhat_column,
               "%zu of %" PRIu64
               " chains found fewer modes than others did, and their draws differ "
               "(see '--table chains').",
               totals->chains_missing_modes, best->shape->chains);
    if (best->failures & MC_FAILS_STRAY_CHAIN)
        SAY_OF(totals->stray_column,
               "Some chain stays apart from the others in %s, which R-hat cannot see among so many "
               "(see '--table chains'). It may have found another mode.",
               result->names[totals->stray_column]);
    if (best->failures & MC_FAILS_UNVISITED)
        SAY("The chains agree, but never visit a part of the start range that holds about %.2g%% "
            "of the mass, or more.",
            100 * totals->unvisited_mass / (1 + totals->unvisited_mass));
    if (best->failures & MC_FAILS_OWN_TEST) {
        struct mc_findings findings = mc_findings_of(advice->arena, best);
        SAY("%s", mc_sampler_of(result)->objection(&findings, totals->ess_min));
    }
    if (best->failures & MC_FAILS_ABANDONED_MODE)
        SAY("The chains agree, but the warm-up of %zu of them found a mode of some mass that they "
            "never visit. It is narrow or curved: try --sampler jump, or reparameterise the model.",
            totals->abandoning_chains);
    if (best->failures & MC_FAILS_LOST_MODE)
        SAY("Chains seldom or never visit %u of the modes that the pilot found.",
            best->chains->lost_modes);
    if (best->failures & MC_FAILS_DROPPED_MODE)
        SAY_OF(best->dropped_mode.column,
               "Chain %" PRId64 " cannot be dropped: it moves, and lies apart from the others in "
               "%s at a comparable density, so it has found a mode.",
               best->dropped_mode.chain, result->names[best->dropped_mode.column]);
    if (best->failures & MC_FAILS_EXACT_MEAN)
        say_wrong_mean(advice);
}

/* Those that pass every test of their own would puzzle a reader most. */
static void say_others_contradicted(struct advice *advice)
{
    const struct mc_result *result = advice->result;
    const struct mc_point *example = NULL;
    size_t count = 0;
    for (const struct mc_point *p = result->points; p < result->points + result->point_count; p++) {
        if (p == advice->best || (p->failures & ~MC_FAILS_EXACT_MEAN) != MC_FAILS_CONTRADICTED)
            continue;
        count++;
        if (!example || p->totals.ess_per_eval > example->totals.ess_per_eval)
            example = p;
    }
    if (count == 1)
        say_contradicted(advice, example, "One step size passes its own tests, but is");
    else if (count)
        say_contradicted(
            advice, example,
            mc_sprintf(advice->arena, "%zu step sizes pass their own tests, but are", count));
}

static void say_if_not_nested(struct advice *advice)
{
    if (advice->best->shape->superchains && !advice->best->totals.nested)
        SAY("Plain R-hat decides: nested R-hat needs one start for each superchain, and other "
            "starts for the others.");
}

static void say_if_flattened(struct advice *advice)
{
    const struct mc_result *result = advice->result;
    if (result->flattened)
        SAY_OF_CURVE("After thinning by %" PRIu64
                     " the draws are nearly independent, so the curve cannot "
                     "rank step sizes. To do that, thin less; --keep best saves the disk.",
                     advice->best->shape->thin);
}

const char *mc_verdict_scope(struct mc_arena *arena, const struct mc_result *result)
{
    size_t columns = result->columns, chains = result->best->shape->chains;
    const char *variables = result->omitted_columns
                                ? mc_sprintf(arena, "%zu of the %zu variables", columns,
                                             columns + result->omitted_columns)
                                : "";
    if (!result->omitted_chains)
        return variables;
    return mc_sprintf(arena, "%s%s%zu of the %zu chains%s", variables, *variables ? " and " : "",
                      chains, chains + result->omitted_chains,
                      result->dropped ? mc_sprintf(arena, ", with %s dropped", result->dropped)
                                      : "");
}

static const char *answer(struct advice *advice, bool heading)
{
    struct mc_arena *arena = advice->arena;
    const struct mc_point *best = advice->best;
    bool converged = mc_converged(best);
    const char *state = converged ? "Converged" : heading ? "Not converged" : "NOT CONVERGED";
    const char *text, *scope = mc_verdict_scope(arena, advice->result);
    if (isnan(best->shape->step_size))
        text = state;
    else if (advice->result->picked && heading)
        text = mc_sprintf(arena, "%s at step size %s", state, STEP(best));
    else if (advice->result->picked)
        text = mc_sprintf(arena, "Step size %s is %s", STEP(best), converged ? "converged" : state);
    else if (converged)
        text = mc_sprintf(arena, "%sRecommended step size: %s", heading ? "Converged. " : "",
                          STEP(best));
    else
        text = mc_sprintf(arena, "%s at any step size. Provisional best: %s", state, STEP(best));
    return mc_sprintf(arena, "%s%s%s%s%s.", *scope ? "Judged on only " : "", scope,
                      *scope ? ": " : "", text, merits(advice));
}

const char *mc_verdict_heading(struct mc_arena *arena, const struct mc_result *result)
{
    return answer(&(struct advice){arena, result, result->best, {0}}, true);
}

struct mc_sentences mc_verdict_sentences(struct mc_arena *arena, const struct mc_result *result)
{
    struct advice *advice = &(struct advice){arena, result, result->best, {0}};
    SAY("%s", answer(advice, false));
    if (mc_converged(result->best))
        say_converged(advice);
    else
        say_not_converged(advice);
    mc_say_crossings(arena, result, &advice->sentences);
    say_if_not_nested(advice);
    mc_add_sampler_advice(arena, result, &advice->sentences);
    say_others_contradicted(advice);
    say_if_flattened(advice);
    const char *remedy = mc_remedy_for(arena, result).advice;
    if (remedy)
        SAY("%s", remedy);
    if (result->unfinished)
        SAY("The run is unfinished; this uses the draws that are complete.");
    return advice->sentences;
}
