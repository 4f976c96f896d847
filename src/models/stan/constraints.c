/* A compiled program does not tell its parameters' constraints, but their values show them. */
#include "base/size.h"
#include "models/check/trial.h"
#include "models/stan/bound.h"

#include <math.h>

/* One variable's values at an arbitrary position, and at its opposite. */
struct probe {
    const double *values; /* [element][lane] */
    size_t lanes;
};

static bool is_fixed_as(struct mc_variable variable, enum mc_fixed pattern, struct probe probe)
{
    bool any = false;
    variable.fixed = pattern;
    for (size_t i = 0; i < variable.size; i++) {
        if (!mc_element_is_fixed(&variable, i))
            continue;
        double value = probe.values[i * probe.lanes];
        if (value != 0 && !(fabs(value - 1) < 1e-12))
            return false;
        any = true;
    }
    return any;
}

static bool is_ordered(const struct mc_variable *variable, struct probe probe)
{
    size_t row = variable->axes ? variable->shape[variable->axes - 1] : 1;
    for (size_t i = 0; i < variable->size; i++)
        for (size_t at = i * probe.lanes; i % row && at < i * probe.lanes + 2; at++)
            if (!(probe.values[at] > probe.values[at - probe.lanes]))
                return false;
    return row > 1;
}

void mc_stan_mark_constraints(struct mc_stan_model *stan)
{
    static const enum mc_fixed patterns[] = {MC_FIXED_ALL, MC_CORRELATION_FACTOR, MC_FIXED_UPPER,
                                             MC_FIXED_DIAGONAL};
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = &stan->model;
    struct mc_trial trial = mc_trial_make(&arena, model);
    for (size_t lane = 0; lane < trial.lanes; lane++) {
        trial.active[lane] = lane < 2 ? -1 : 0;
        for (size_t i = 0; i < model->dim; i++)
            trial.position[i * trial.lanes + lane] = (lane ? -1 : 1) / cbrt(2.5 + (double)i);
    }
    double *values = mc_trial_rows(&arena, &trial, model->parameter_columns);
    struct mc_model_call call = mc_trial_call(&trial);
    model->constrain(model, &call, values);

    for (size_t k = 0; k < model->variable_count && !stan->variables[k].derived; k++) {
        struct mc_variable *variable = &stan->variables[k];
        struct probe probe = {values, trial.lanes};
        variable->ordered = is_ordered(variable, probe);
        for (size_t i = 0; i < MC_COUNT(patterns) && !variable->fixed; i++)
            variable->fixed = is_fixed_as(*variable, patterns[i], probe) ? patterns[i] : 0;
        values += variable->size * trial.lanes;
    }
}
