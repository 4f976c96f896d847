#include "report/html/glossary.h"

#include "base/size.h"
#include "config/samplers.h"

#include <string.h>

const char *mc_column_meaning(const char *column)
{
    static const char *const meanings[][2] = {
        {"acceptance", "The share of proposals that were accepted after warm-up."},
        {"ess_min", "The least bulk effective sample size (ESS) of any variable."},
        {"ess/1000 evals", "ess_min for each 1000 evaluations of the density: the efficiency."},
        {"±", "The standard error of the efficiency."},
        {"rhat_max", "The largest R-hat of any variable. It must be below 1.01."},
        {"rhat_nested_max", "The largest nested R-hat, which compares groups of short chains."},
        {"stuck_chains", "Chains that never moved after warm-up."},
        {"r_minus_1", "Gelman and Rubin's R − 1, in the direction in which chains differ most."},
        {"rhat_multivariate", "Brooks and Gelman's R-hat of all parameters together."},
        {"adapted_step_size", "The step size that warm-up chose, averaged over chains."},
        {"divergences", "Trajectories that failed. From 0.1% of them on, draws may be biased."},
        {"depth_hits", "Trajectories that max_depth cut short, which costs only efficiency."},
        {"bfmi_min", "How well the worst chain explores energy. Below 0.3, reparameterise."},
        {"verdict", "The first test of convergence that fails, if any does."},
        {"exists", "The share of draws in which an element exists. Its row describes those."},
        {"probability", "The share of draws in which an integer has this value."},
        {"mcse", "The Monte Carlo standard error of that probability."},
        {"sd", "The posterior standard deviation."},
        {"q5", "The 5% quantile; q95 is the 95% quantile."},
        {"rhat", "R-hat: 1 when all chains, and their halves, agree. It must be below 1.01."},
        {"rhat_nested", "R-hat between groups of chains that shared a start."},
        {"ess_bulk", "The number of independent draws that would locate the centre as well."},
        {"ess_tail", "The same for the 5% and 95% quantiles."},
        {"mcse_mean", "The Monte Carlo standard error of the mean."},
        {"tau", "The autocorrelation time: so many draws are worth one independent draw."},
        {"exact_mean", "What the model knows to be true, as is exact_sd."},
    };
    for (size_t i = 0; i < MC_COUNT(meanings); i++)
        if (strcmp(column, meanings[i][0]) == 0)
            return meanings[i][1];
    const struct mc_sampler *sampler;
    for (size_t i = 0; (sampler = mc_sampler_at(i, mc_simd_portable)); i++)
        for (const struct mc_own_column *own = sampler->columns; own && own->name; own++)
            if (strcmp(column, own->name) == 0)
                return own->meaning;
    return NULL;
}
