#include "import/stat_names.h"

#include "base/size.h"
#include "base/text.h"

#include <string.h>

/* The other names are those of PyMC, nutpie, NumPyro, BlackJAX, TensorFlow Probability and Turing.
 */
static const struct {
    struct mc_draw_stat stat;
    const char *column, *others;
} known[] = {
    {{"acceptance_rate", MC_STAT_REAL},
     "accept_stat__",
     "mean_tree_accept accept_prob accept_stat"},
    {{"accepted", MC_STAT_BOOL}, "accepted__", "is_accept is_accepted"},
    {{"diverging", MC_STAT_BOOL},
     "divergent__",
     "divergent is_divergent has_divergence numerical_error"},
    {{"energy", MC_STAT_REAL}, "energy__", "hamiltonian_energy"},
    {{"lp", MC_STAT_REAL}, "lp__", "model_logp logp logjoint target_log_prob"},
    {{"n_steps", MC_STAT_INTEGER}, "n_leapfrog__", "tree_size num_steps n_leapfrog"},
    {{"reached_max_treedepth", MC_STAT_BOOL},
     "reached_max_treedepth__",
     "maxdepth_reached reach_max_depth"},
    {{"step_size", MC_STAT_REAL}, "stepsize__", "stepsize"},
    {{"tree_depth", MC_STAT_INTEGER}, "treedepth__", "depth treedepth"},
};

/* A model may well have an `energy` or a `depth`, so these count only beside a telling name. */
static const struct {
    const char *telling, *all;
} samplers[] = {
    {"numerical_error nom_step_size hamiltonian_energy logjoint",
     "numerical_error nom_step_size hamiltonian_energy logjoint lp n_steps is_accept "
     "acceptance_rate log_density hamiltonian_energy_error max_hamiltonian_energy_error "
     "tree_depth step_size logprior loglikelihood"},
    {"diverging divergent is_divergent maxdepth_reached",
     "diverging divergent is_divergent maxdepth_reached lp logp model_logp energy energy_error "
     "max_energy_error potential_energy tree_depth treedepth depth n_steps num_steps n_leapfrog "
     "tree_size step_size stepsize step_size_bar acceptance_rate mean_tree_accept accept_prob "
     "accept_stat mean_accept_prob mean_tree_accept_sym reached_max_treedepth divergences "
     "index_in_trajectory largest_eigval smallest_eigval perf_counter_diff perf_counter_start "
     "process_time_diff"},
};

bool mc_is_weight(const char *name)
{
    return strcmp(name, MC_WEIGHT) == 0 || strcmp(name, MC_LOG_WEIGHT) == 0;
}

const char *mc_usual_stat_name(const char *name)
{
    for (size_t i = 0; i < MC_COUNT(known); i++)
        if (mc_has_word(known[i].others, name) || strcmp(name, known[i].column) == 0)
            return known[i].stat.name;
    return name;
}

struct mc_draw_stat mc_stat_named(const char *usual_name)
{
    for (size_t i = 0; i < MC_COUNT(known); i++)
        if (strcmp(usual_name, known[i].stat.name) == 0)
            return known[i].stat;
    return (struct mc_draw_stat){usual_name, MC_STAT_REAL};
}

const char *mc_stat_of_column(struct mc_arena *arena, const char *column)
{
    const char *usual = mc_usual_stat_name(column);
    return usual != column ? usual : mc_sprintf(arena, "%.*s", (int)strlen(column) - 2, column);
}

const char *mc_column_of_stat(struct mc_arena *arena, const char *name)
{
    for (size_t i = 0; i < MC_COUNT(known); i++)
        if (strcmp(name, known[i].stat.name) == 0)
            return known[i].column;
    return mc_sprintf(arena, "%s__", name);
}

const char *mc_plain_stat_columns(const char *const *columns, size_t count)
{
    for (size_t s = 0; s < MC_COUNT(samplers); s++)
        for (size_t i = 0; i < count; i++)
            if (mc_has_word(samplers[s].telling, columns[i]))
                return samplers[s].all;
    return "";
}
