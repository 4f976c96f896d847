#include "run/memory.h"

#include "base/size.h"
#include "parallel/ranks.h"
#include "reduce/footprint.h"
#include "reduce/request.h"
#include "reduce/stored.h"
#include "run/pilot_fit.h"
#include "store/exact_group.h"

/* A smaller budget is kept as far as it can be, and refuses only what exceeds this. */
enum { LEAST_BUDGET = 32 << 20 };

static struct mc_run_shape shape_with(const struct mc_plan *plan, size_t steps)
{
    const struct mc_settings *settings = plan->settings;
    struct mc_run_shape shape = plan->header.shape;
    shape.steps = steps;
    if (settings->until_rhat > 0 || settings->until_ess > 0)
        shape.draws = mc_larger(shape.draws, settings->max_draws);
    return shape;
}

static struct mc_result_size result_size(const struct mc_plan *plan, size_t steps)
{
    struct mc_run_shape shape = shape_with(plan, steps);
    return mc_size_of_result(&shape, mc_plan_in_waves(plan));
}

/* From the start of the run to its end. */
static size_t plan_bytes(const struct mc_plan *plan)
{
    enum { COLUMN = 100, VARIABLE = 5000, STEP = 50 };
    const struct mc_run_shape *shape = &plan->header.shape;
    size_t bytes =
        plan->job.model->columns * COLUMN + shape->variable_count * VARIABLE + shape->steps * STEP;
    if (plan->exact)
        bytes += mc_exact_bytes(plan->exact, shape);
    return bytes + (plan->pilot ? mc_pilot_bytes(plan->pilot->shape) : 0);
}

struct mc_resources mc_resources_left(const struct mc_plan *plan, size_t steps)
{
    struct mc_resources resources = plan->resources;
    size_t others = plan->header.shape.steps - steps;
    resources.held += plan_bytes(plan);
    if (others > 0)
        resources.held = mc_plus(resources.held, result_size(plan, others).held);
    return resources;
}

/* Rank 0 alone writes the tables. Only a budget keeps it from the share of its neighbours. */
static size_t storing_bytes(const struct mc_plan *plan, struct mc_result_size size)
{
    return size.storing / (plan->resources.memory_given ? 1 : mc_ranks_on_node());
}

struct mc_memory_use mc_memory_for(const struct mc_plan *plan, size_t wave)
{
    struct mc_run_shape shape = shape_with(plan, wave);
    struct mc_resources resources = plan->resources;
    resources.memory = 0;
    resources.memory_given = true;
    size_t chains = mc_batching_choose(&plan->job, &shape, &resources).bytes;

    /* With keep: best, the best step size may run a second time. */
    struct mc_result_size result =
        result_size(plan, plan->header.shape.steps + mc_plan_in_waves(plan));
    size_t always = plan->resources.held + plan_bytes(plan);
    size_t working = mc_working_bytes(&shape, resources.threads, mc_plan_multivariate(plan));
    size_t passes = mc_plus(mc_index_bytes(&shape, plan->exact), working);
    return (struct mc_memory_use){
        .sampling = mc_plus(mc_plus(always, chains), mc_plan_in_waves(plan) ? result.held : 0),
        .reducing =
            mc_plus(mc_plus(always, result.held), mc_larger(passes, storing_bytes(plan, result)))};
}

/* As they are stored, unconstrained, and whitened. */
static size_t rows_bytes(const struct mc_model *model, size_t rows)
{
    enum { PER_ROW = 100 };
    return mc_times(rows, (model->parameter_columns + 2 * model->dim) * sizeof(double) + PER_ROW);
}

int mc_check_earlier_run(const struct mc_resources *resources, const struct mc_model *model,
                         const struct mc_run *run, size_t rows, struct mc_error *err)
{
    size_t open = resources->held + mc_open_run_bytes(run);
    struct mc_memory_need need = {mc_plus(open, rows_bytes(model, rows)), LEAST_BUDGET,
                                  "reading the earlier run", "a smaller one"};
    return mc_memory_check(resources, need, err);
}

static size_t fitting_bytes(const struct mc_plan *pilot)
{
    const struct mc_model *model = pilot->job.model;
    const struct mc_run_shape *shape = &pilot->header.shape;
    size_t rows =
        mc_smaller(mc_pilot_rows_wanted(model->dim) + shape->chains, shape->chains * shape->draws);
    return mc_index_bytes(shape, pilot->exact) + rows_bytes(model, rows);
}

struct mc_memory_use mc_least_memory(const struct mc_plan *plan)
{
    struct mc_memory_use use =
        mc_memory_for(plan, mc_plan_in_waves(plan) ? 1 : plan->header.shape.steps);
    if (!mc_pilot_is_due(plan))
        return use;
    /* Both plans are held at once, and the pilot's result is of no known size yet. */
    struct mc_memory_use pilot = mc_memory_for(plan->pilot_run, 1);
    size_t fitting = fitting_bytes(plan->pilot_run), both = plan_bytes(plan);
    pilot.reducing = mc_larger(pilot.reducing, plan->resources.held + both + fitting);
    both += mc_pilot_bytes(mc_likely_pilot_shape(plan->job.model->dim));
    return (struct mc_memory_use){mc_plus(mc_larger(use.sampling, pilot.sampling), both),
                                  mc_plus(mc_larger(use.reducing, pilot.reducing), both)};
}

int mc_memory_plan(const struct mc_plan *plan, struct mc_error *err)
{
    struct mc_memory_use use = mc_least_memory(plan);
    bool chains = use.sampling > use.reducing;
    struct mc_memory_need need = {.bytes = mc_memory_peak(use),
                                  .least_budget = LEAST_BUDGET,
                                  .who = chains ? "sampling" : "reducing the run",
                                  .remedy = chains ? "fewer chains or threads, or more ranks"
                                                   : "fewer variables, chains or step sizes"};
    return mc_agree(mc_memory_check(&plan->resources, need, err), err);
}

size_t mc_wave_in_memory(const struct mc_plan *plan, size_t wave)
{
    size_t bound = mc_memory_bound(&plan->resources, LEAST_BUDGET);
    while (wave > 1 && mc_memory_peak(mc_memory_for(plan, wave)) > bound)
        wave -= mc_divide_up(wave, 8);
    return wave;
}
