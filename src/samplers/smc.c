/* Sequential Monte Carlo. In the first half of warm-up each chain anneals a population of its own,
 * which finds the modes and estimates the integral of the density. The chain then goes on from one
 * particle, with the kernel of `jump`. */
#include "adapt/annealing.h"
#include "adapt/jumping.h"

#include <math.h>

struct smc {
    struct mc_jumping kernel;
    struct mc_annealing annealing;
};

static void describe(void *self, const struct mc_batch *batch, struct mc_layout *layout)
{
    struct smc *smc = self;
    size_t particles = mc_setting_of(batch->options, "particles").count;
    mc_jumping_describe(&smc->kernel, batch, layout);
    mc_annealing_describe(&smc->annealing, layout, &smc->kernel.fitting,
                          particles ? particles : 256 + 16 * batch->dim);
}

static void start(void *self, struct mc_batch *batch)
{
    const struct smc *smc = self;
    mc_jumping_start(&smc->kernel, batch);
    mc_annealing_start(&smc->annealing, batch);
}

static void transition(void *self, struct mc_batch *batch)
{
    struct smc *smc = self;
    if (batch->transition < smc->annealing.end)
        mc_annealing_advance(&smc->annealing, batch);
    else
        mc_jumping_transition(&smc->kernel, batch);
}

enum { LOG_EVIDENCE }; /* its place in stored results */

static struct mc_log_evidence undefined(const char *reason)
{
    return (struct mc_log_evidence){NAN, NAN, reason};
}

/* Whether chains that found more modes have larger estimates, beyond chance. A curved ridge passes
 * for a varying number of modes, and does no such harm. */
static bool rises_with_modes(const struct mc_findings *found, double log_unit)
{
    double chains = (double)found->chains, mean = mc_findings_sum(found, MC_MODES) / chains;
    double sum = 0, squares = 0, products = 0, mode_squares = 0;
    for (size_t c = 0; c < found->chains; c++) {
        double estimate = exp(found->statistics[LOG_EVIDENCE][c] - log_unit);
        double excess = found->statistics[MC_MODES][c] - mean;
        sum += estimate;
        squares += estimate * estimate;
        products += estimate * excess;
        mode_squares += excess * excess;
    }
    double correlation = products / sqrt((squares - sum * sum / chains) * mode_squares);
    return correlation > 3 / sqrt(7 + chains);
}

/* Each chain's estimate is unbiased, but its logarithm is not, so the estimates are averaged. */
static struct mc_log_evidence evidence_of(const struct mc_findings *found)
{
    const double *logs = found->statistics[LOG_EVIDENCE];
    double chains = (double)found->chains, most = -INFINITY, sum = 0, squares = 0;
    size_t unfinished = 0;
    if (isnan(mc_findings_sum(found, MC_MODES)))
        return undefined("the file does not hold the chains' estimates");
    for (size_t c = 0; c < found->chains; c++) {
        unfinished += isnan(logs[c]) != 0;
        most = fmax(most, logs[c]);
    }
    if (unfinished)
        return undefined(mc_sprintf(found->arena,
                                    "%zu of %zu populations had not reached the posterior half way "
                                    "through warm-up. Raise warmup, and check that the posterior "
                                    "is proper",
                                    unfinished, found->chains));
    if (most == -INFINITY)
        return undefined("no particle began where the density is positive. Declare the "
                         "parameters' bounds, or give init a range that lies within them");
    if (found->cut_off)
        return undefined("the limits of floating point cut off part of the posterior");
    if (found->chains_missing_modes && rises_with_modes(found, most))
        return undefined("some chains lack a mode that others found. Raise particles");
    if (found->chains == 1)
        return undefined("one population alone tells nothing of its error. Raise chains");
    for (size_t c = 0; c < found->chains; c++)
        sum += exp(logs[c] - most);
    /* Ionides (2008) truncates importance weights at this share. */
    if (1 / sum > 1 / sqrt(chains))
        return undefined(mc_sprintf(found->arena,
                                    "one of %zu populations dominates the mean, with %.0f%% of it. "
                                    "Raise particles",
                                    found->chains, 100 / sum));
    for (size_t c = 0; c < found->chains; c++)
        squares += pow(exp(logs[c] - most) * chains / sum - 1, 2);
    return (struct mc_log_evidence){most + log(sum / chains), sqrt(squares / (chains - 1) / chains),
                                    NULL};
}

static double log_evidence(const struct mc_findings *found)
{
    return evidence_of(found).value;
}

static double log_evidence_se(const struct mc_findings *found)
{
    return evidence_of(found).se;
}

static void advise(struct mc_findings *found)
{
    struct mc_log_evidence evidence = evidence_of(found);
    if (evidence.reason)
        mc_advise(found, "The evidence is undefined: %s.", evidence.reason);
    else
        mc_advise(found,
                  "The log evidence is %.3f, with a standard error of %.3f. It is that of the "
                  "density as written, so comparing models needs normalised priors.%s",
                  evidence.value, evidence.se,
                  found->disagree ? " While chains disagree, it may lack mass that they all miss."
                                  : "");
    mc_jumping_advise(found, "more particles lose fewer");
}

// clang-format off
static const struct mc_setting settings[] = {
    {"particles", "N", "The size of each chain's population; auto is 256, and 16 for each "
     "dimension.", MC_SETTING_COUNT, .least = 16, .most = 1e6},
    MC_JUMP_SETTING,
    {0},
};

static const struct mc_own_column columns[] = {
    {"log_evidence", "The logarithm of the density's integral. Comparing models by it needs "
     "normalised priors.", .value = log_evidence, .scale = 0.1},
    {"log_evidence_se", "Its standard error, from the spread between chains.",
     .value = log_evidence_se},
    {0},
};
// clang-format on

const struct mc_sampler MC_VARIANT(mc_sampler_smc) = {
    .name = "smc",
    .summary = "sequential Monte Carlo, which also gives the evidence",
    .busy_transitions = 200,
    .version = 1,
    .vectors = 16,
    .idle = 100,
    .self_size = sizeof(struct smc),
    .settings = settings,
    .statistics = {{"log_evidence", .listed = true, .scale = 1}, MC_JUMP_STATISTICS},
    .columns = columns,
    .advise = advise,
    .objection = mc_jumping_objection,
    .chains_missing_modes = mc_jumping_missing_modes,
    .evidence = evidence_of,
    .describe = describe,
    .start = start,
    .transition = transition,
};
