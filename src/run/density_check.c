#include "run/density_check.h"

#include "base/size.h"
#include "base/text.h"
#include "parallel/ranks.h"
#include "run/restore.h"

#include <math.h>

/* On each rank. */
enum { LANE_STATES = 64, COSTLY_STATES = 8, MOST_WORDS = 1 << 18 };

static bool is_lane_code(const struct mc_model *model)
{
    return !model->pointwise && !model->batched;
}

/* Other code calls a node's own libraries, which may round otherwise. */
static bool agrees(const struct mc_model *model, double stored, double found)
{
    return stored == found ||
           (!is_lane_code(model) && fabs(stored - found) <= 1e-8 + 1e-11 * fabs(stored));
}

struct comparison {
    const struct mc_job *job;
    struct mc_worker *worker;
    size_t count;
    struct mc_local_chain *chains[LANE_STATES]; /* those that have not yet agreed */
    double stored[LANE_STATES], found[LANE_STATES];
};

static int evaluate(struct comparison *c, bool with_gradient, double *found, struct mc_error *err)
{
    const struct mc_worker_functions *functions = mc_worker_for(c->job);
    functions->load(c->worker, c->chains, c->count);
    return functions->evaluate(c->worker, with_gradient, c->stored, found, err);
}

static int drop_those_that_agree(struct comparison *c, bool with_gradient, struct mc_error *err)
{
    if (c->count == 0)
        return MC_OK;
    MC_TRY(evaluate(c, with_gradient, c->found, err));
    size_t left = 0;
    for (size_t i = 0; i < c->count; i++)
        if (!agrees(c->job->model, c->stored[i], c->found[i])) {
            c->chains[left] = c->chains[i];
            c->stored[left] = c->stored[i];
            c->found[left++] = c->found[i];
        }
    c->count = left;
    return MC_OK;
}

/* MC_NOT_CONVERGED carries a difference to all ranks. */
static int compare(struct mc_arena *arena, const struct mc_job *job, const struct mc_open_run *run,
                   struct mc_error *err)
{
    const struct mc_model *model = job->model;
    const struct mc_run_shape *shape = &run->header.shape;
    /* Large states come one vector at most, as in sampling. */
    size_t fitting = MOST_WORDS / (job->format.record_words + job->format.scratch_words);
    size_t count = mc_smaller(is_lane_code(model) ? LANE_STATES : COSTLY_STATES,
                              mc_larger(fitting, mc_simd_lanes(model->simd)));
    struct mc_sweep *sweep = mc_sweep_of_some(arena, job, shape, count);
    const struct mc_local_chain *ignored;
    MC_TRY(mc_restore_chains(sweep, run, MC_RESTORE_RECORDS, 1, &ignored, err));
    struct comparison c = {.job = job,
                           .worker = mc_worker_for(job)->create(arena, job, sweep->chain_count, 1)};
    for (size_t i = 0; i < sweep->chain_count; i++)
        if (sweep->chains[i].record->started)
            c.chains[c.count++] = &sweep->chains[i];

    /* An lp may have come from either of the model's functions. */
    bool has_gradient = model->gradient;
    MC_TRY(drop_those_that_agree(&c, false, err));
    if (has_gradient)
        MC_TRY(drop_those_that_agree(&c, true, err));
    if (c.count == 0)
        return MC_OK;
    double again[LANE_STATES];
    MC_TRY(evaluate(&c, has_gradient, again, err));
    for (size_t i = 0; i < c.count; i++)
        if (!agrees(model, c.found[i], again[i])) {
            mc_note("the log density differs from one call to the next at the same point, so a "
                    "change of the model cannot be detected");
            return MC_OK;
        }
    return mc_fail(err, MC_NOT_CONVERGED,
                   "another log density: it was %s at the last state of %s, and is now %s, so "
                   "something that the model reads or calls has changed",
                   mc_text_of_number(c.stored[0]).text,
                   mc_chain_text(arena, (int64_t)c.chains[0]->number,
                                 shape->step_sizes ? c.chains[0]->step_size : NAN),
                   mc_text_of_number(c.found[0]).text);
}

int mc_density_difference(struct mc_arena *arena, const struct mc_job *job, const char *path,
                          const char **difference, struct mc_error *err)
{
    struct mc_open_run run = {0};
    int status = mc_run_open_on_all(arena, path, false, &run, err);
    if (status == MC_OK)
        status = mc_agree(compare(arena, job, &run, err), err);
    mc_shared_close(run.file);
    *difference = status == MC_NOT_CONVERGED ? mc_strdup(arena, err->message) : NULL;
    return *difference ? MC_OK : status;
}
