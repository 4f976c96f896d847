/* Local steps mixed with jumps between modes, after Pompe, Holmes and Latuszynski (2020). Warm-up
 * looks for the modes and fits a mixture to them, which is then frozen. */
#include "adapt/mixture_fit.h"
#include "adapt/mode_search.h"
#include "adapt/step_tuner.h"
#include "base/size.h"

struct jump {
    struct mc_mixture_fit fitting;
    struct mc_mode_search modes;
    double share; /* of transitions that are jumps */
    mc_real *jumps, *jump_acceptance, *crossings, *home;
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct jump *jump = self;
    uint64_t warmup = batch->options->warmup;
    jump->fitting.jumps = true;
    mc_mixture_fit_describe(&jump->fitting, batch, layout, mc_mode_search_capacity(batch->dim),
                            warmup - warmup / 7);
    jump->modes =
        mc_mode_search_describe(layout, &jump->fitting.mixture, &jump->fitting.init.optimiser);
    double share = mc_setting_of(batch->options, "jump_probability").real;
    jump->share = share ? share : 0.5;
    jump->jumps = mc_layout_report(layout, MC_TOTAL, "jumps");
    jump->jump_acceptance = mc_layout_report(layout, MC_TOTAL, "jump_acceptance");
    jump->crossings = mc_layout_report(layout, MC_TOTAL, "crossings");
    jump->home = mc_layout_scratch(layout, 1);
}

static void start(void *self, struct mc_batch *batch)
{
    const struct jump *jump = self;
    mc_mixture_fit_start(&jump->fitting, batch);
    if (mc_pilot_has_modes(batch->options->pilot))
        mc_copy_all(jump->fitting.mixture.last, jump->modes.count, batch->vectors);
    mc_start_step_size(batch);
}

static void learn(struct jump *jump, struct mc_batch *batch)
{
    /* An optimisation costs more in more dimensions, so there are fewer. */
    struct mc_window search = jump->fitting.stages.rough.span;
    uint64_t now = batch->transition, pause = 6 + 2 * batch->dim;
    mc_mixture_fit_advance(&jump->fitting, batch);
    if (mc_pilot_has_modes(batch->options->pilot))
        return;
    if (mc_optimiser_is_affordable(batch) && now >= search.begin && now < search.end &&
        (now - search.begin) % pause == 0)
        mc_mode_search_round(&jump->modes, batch, (now - search.begin) / pause);
    if (now == (search.begin + search.end) / 2)
        mc_copy_all(batch->lp, jump->modes.earlier_lp, batch->vectors);
    if (now + 1 == search.end)
        mc_mode_search_adopt(&jump->modes, batch);
}

/* Evenly spaced jumps mix better than random ones, and every lane makes the same kind of move. */
static bool is_jump(const struct mc_batch *batch, double share)
{
    double made = (double)(batch->transition - batch->options->warmup);
    return (uint64_t)((made + 1) * share) > (uint64_t)(made * share);
}

static void sample(const struct jump *jump, struct mc_batch *batch)
{
    const struct mc_mixture *mixture = &jump->fitting.mixture;
    for (size_t v = 0; v < batch->vectors; v++)
        jump->home[v] = mixture->here[v].home;
    bool jumping = is_jump(batch, jump->share);
    if (jumping)
        mc_mixture_jump(mixture, batch);
    else
        mc_mixture_step(mixture, batch, batch->step_size);
    for (size_t v = 0; v < batch->vectors; v++) {
        jump->crossings[v] += mc_indicator(jump->home[v] != mixture->here[v].home);
        if (jumping) {
            jump->jumps[v] += 1;
            jump->jump_acceptance[v] +=
                (batch->acceptance[v] - jump->jump_acceptance[v]) / jump->jumps[v];
        }
    }
}

static void transition(void *self, struct mc_batch *batch)
{
    struct jump *jump = self;
    uint64_t fitted = jump->fitting.stages.fine.span.end;
    if (!mc_batch_warming_up(batch)) {
        sample(jump, batch);
    } else if (batch->transition < fitted) {
        learn(jump, batch);
    } else if (batch->transition % 3 == 0) {
        mc_mixture_jump(&jump->fitting.mixture, batch);
    } else {
        mc_mixture_step(&jump->fitting.mixture, batch, batch->step_size);
        mc_tune_step_size(batch, fitted);
    }
}

enum { MODES = 2, JUMP_ACCEPTANCE, CROSSINGS }; /* their places in stored results */

/* The chains that found the same number of modes. */
struct finders {
    size_t chains;
    double deviations;
};

/* Chains that lack a mode bias the means long before they raise R-hat. Unequal counts alone prove
 * nothing, since a ridge can pass for several modes. So those with several must cross between them,
 * and the draws of some group must stand apart by more than chance. */
static size_t count_missing_modes(const struct mc_findings *found, double ess)
{
    enum { GROUPS = 128, MANY_CROSSINGS = 10 };
    struct finders groups[GROUPS] = {0};
    size_t chains = found->chains, most = 0, several = 0, crossing = 0;
    for (size_t c = 0; c < chains; c++) {
        double count = found->statistics[MODES][c];
        if (!(count >= 0 && count < GROUPS))
            return 0;
        size_t modes = (size_t)count;
        groups[modes].chains++;
        groups[modes].deviations += found->deviation[c];
        most = mc_larger(most, modes);
        several += modes > 1;
        crossing += modes > 1 && found->statistics[CROSSINGS][c] >= MANY_CROSSINGS;
    }
    double limit = fmax(0.2, 3 * sqrt((double)chains / ess));
    bool apart = false;
    for (size_t modes = 0; modes <= most; modes++)
        apart |= groups[modes].deviations > limit * (double)groups[modes].chains;
    return apart && 2 * crossing > several ? chains - groups[most].chains : 0;
}

static void advise(struct mc_findings *found)
{
    const double least_jump_acceptance = 0.05;
    double least = mc_findings_quantile(found, MODES, 0),
           most = mc_findings_quantile(found, MODES, 1),
           acceptance = mc_findings_quantile(found, JUMP_ACCEPTANCE, 0.5);
    if (isnan(most))
        return;
    mc_advise(found,
              "Warm-up found %s%.0f mode%s for each chain, and %.0f%% of jumps were accepted.",
              least < most ? mc_sprintf(found->arena, "%.0f to ", least) : "", most,
              most == 1 ? "" : "s", 100 * acceptance);
    if (most > 1)
        mc_advise(found, "A typical chain crossed between modes %.0f times.",
                  mc_findings_quantile(found, CROSSINGS, 0.5));
    if (least < most)
        mc_advise(found, "Some chains may have missed a mode: a longer warmup searches more.");
    else if (acceptance < least_jump_acceptance)
        mc_advise(found, "The fitted mixture is a poor match: try a longer warmup, or tempering.");
}

// clang-format off
static const struct mc_setting settings[] = {
    {"jump_probability", "P", "The share of moves that are jumps between modes.",
     MC_SETTING_REAL, .least = 0.0001, .most = 1},
    {0},
};
// clang-format on

const struct mc_sampler MC_VARIANT(mc_sampler_jump) = {
    .name = "jump",
    .summary = "local steps mixed with jumps between the modes that warm-up finds",
    .searches_modes = true,
    .crosses_modes = true,
    .version = 4,
    .vectors = 16,
    .idle = 40,
    .self_size = sizeof(struct jump),
    .settings = settings,
    .statistics = {[MODES] = {.name = "modes"}, {.name = "jump_acceptance"}, {.name = "crossings"}},
    .advise = advise,
    .chains_missing_modes = count_missing_modes,
    .describe = describe,
    .start = start,
    .transition = transition,
};
