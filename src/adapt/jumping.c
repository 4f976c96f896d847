#include "adapt/jumping.h"

#include "adapt/step_tuner.h"
#include "base/size.h"

/* As many modes as a chain's memory can afford, and two more components. */
static size_t capacity_for(size_t dim)
{
    return mc_smaller(2 + mc_larger(2000 / mc_triangle(dim + 1), 8), MC_MOST_COMPONENTS);
}

void mc_jumping_describe(struct mc_jumping *jump, const struct mc_batch *batch,
                         struct mc_layout *layout)
{
    uint64_t warmup = batch->options->warmup;
    jump->fitting.jumps = true;
    mc_mixture_fit_describe(&jump->fitting, batch, layout, capacity_for(batch->dim),
                            warmup - warmup / 7);
    double share = mc_setting_of(batch->options, "jump_probability").real;
    jump->share = share ? share : 0.5;
    jump->jumps = mc_layout_report(layout, MC_TOTAL, "jumps");
    jump->jump_acceptance = mc_layout_report(layout, MC_TOTAL, "jump_acceptance");
    jump->crossings = mc_layout_report(layout, MC_TOTAL, "crossings");
    jump->longest_stay = mc_layout_report(layout, MC_RATE, "longest_stay");
    jump->stay = mc_layout_state(layout, 1);
    jump->home = mc_layout_scratch(layout, 1);
}

void mc_jumping_start(const struct mc_jumping *jump, struct mc_batch *batch)
{
    mc_mixture_fit_start(&jump->fitting, batch);
    mc_start_step_size(batch);
}

/* Evenly spaced jumps mix better than random ones, and every lane makes the same kind of move. */
static bool is_jump(const struct mc_batch *batch, double share)
{
    double made = (double)(batch->transition - batch->options->warmup);
    return (uint64_t)((made + 1) * share) > (uint64_t)(made * share);
}

static void sample(const struct mc_jumping *jump, struct mc_batch *batch)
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
        jump->stay[v] = mc_select(batch->moved[v], mc_splat(0), jump->stay[v] + 1);
        jump->longest_stay[v] = mc_max(jump->stay[v], jump->longest_stay[v]);
        if (jumping) {
            jump->jumps[v] += 1;
            jump->jump_acceptance[v] +=
                (batch->acceptance[v] - jump->jump_acceptance[v]) / jump->jumps[v];
        }
    }
}

void mc_jumping_transition(struct mc_jumping *jump, struct mc_batch *batch)
{
    uint64_t fitted = jump->fitting.stages.fine.span.end;
    if (!mc_batch_warming_up(batch)) {
        sample(jump, batch);
    } else if (batch->transition < fitted) {
        mc_mixture_fit_advance(&jump->fitting, batch);
    } else if (batch->transition % 3 == 0) {
        mc_mixture_jump(&jump->fitting.mixture, batch);
    } else {
        mc_mixture_step(&jump->fitting.mixture, batch, batch->step_size);
        mc_tune_step_size(batch, fitted);
    }
}

/* The chains that found the same number of modes. */
struct finders {
    size_t chains;
    double deviations;
};

/* Chains that lack a mode bias the means long before they raise R-hat. Unequal counts alone prove
 * nothing, since a ridge can pass for several modes. So those with several must cross between them,
 * and the draws of some group must stand apart by more than chance. */
size_t mc_jumping_missing_modes(const struct mc_findings *found, double ess)
{
    enum { GROUPS = 128, MANY_CROSSINGS = 10 };
    struct finders groups[GROUPS] = {0};
    size_t chains = found->chains, most = 0, several = 0, crossing = 0;
    for (size_t c = 0; c < chains; c++) {
        double count = found->statistics[MC_MODES][c];
        if (!(count >= 0 && count < GROUPS))
            return 0;
        size_t modes = (size_t)count;
        groups[modes].chains++;
        groups[modes].deviations += found->deviation[c];
        most = mc_larger(most, modes);
        several += modes > 1;
        crossing += modes > 1 && found->statistics[MC_CROSSINGS][c] >= MANY_CROSSINGS;
    }
    double limit = fmax(0.2, 3 * sqrt((double)chains / ess));
    bool apart = false;
    for (size_t modes = 0; modes <= most; modes++)
        apart |= groups[modes].deviations > limit * (double)groups[modes].chains;
    return apart && 2 * crossing > several ? chains - groups[most].chains : 0;
}

/* Where the density is far above the mixture, a chain seldom arrives and then stays long. At least
 * as much mass as the longest stay holds then lies where no chain has arrived yet. */
const char *mc_jumping_objection(const struct mc_findings *found, double ess)
{
    double stay = mc_findings_quantile(found, MC_LONGEST_STAY, 1);
    if (!mc_share_matters(stay / (double)found->chains, ess))
        return NULL;
    return mc_sprintf(found->arena,
                      "One chain stayed at a single point for %.2g%% of its draws, so the density "
                      "has a pole or spike that the proposals miss. Reparameterise to flatten it.",
                      100 * stay);
}

void mc_jumping_advise(struct mc_findings *found, const char *remedy)
{
    const double least_jump_acceptance = 0.05;
    double least = mc_findings_quantile(found, MC_MODES, 0),
           most = mc_findings_quantile(found, MC_MODES, 1),
           acceptance = mc_findings_quantile(found, MC_JUMP_ACCEPTANCE, 0.5);
    if (isnan(most))
        return;
    mc_advise(found,
              "Warm-up found %s%.0f mode%s for each chain, and %.0f%% of jumps were accepted.",
              least < most ? mc_sprintf(found->arena, "%.0f to ", least) : "", most,
              most == 1 ? "" : "s", 100 * acceptance);
    if (most > 1)
        mc_advise(found, "A typical chain crossed between modes %.0f times.",
                  mc_findings_quantile(found, MC_CROSSINGS, 0.5));
    if (least < most && (found->disagree || found->chains_missing_modes))
        mc_advise(found, "Some chains may have missed a mode: %s.", remedy);
    else if (acceptance < least_jump_acceptance)
        mc_advise(found, "The fitted mixture is a poor match: try a longer warmup, or tempering.");
}
