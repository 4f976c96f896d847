#include "models/check/absent.h"

#include "models/check/trial.h"
#include "models/integers.h"

#include <math.h>

/* With all rows but the last of `lessened`, which may be NULL. */
static const double *density_without(struct mc_arena *arena, const struct mc_trial *trial,
                                     const struct mc_count *lessened)
{
    const struct mc_model *model = trial->model;
    for (const struct mc_count *c = model->counts; c < model->counts + model->count_count; c++)
        for (size_t lane = 0; lane < trial->lanes; lane++)
            trial->position[c->coordinate * trial->lanes + lane] =
                (double)(c->most - (c == lessened));
    double *lp = mc_trial_rows(arena, trial, 1);
    struct mc_model_call call = mc_trial_call(trial);
    model->density(model, &call, lp);
    return lp;
}

int mc_check_absent_rows(const struct mc_model *model, struct mc_error *err)
{
    if (model->count_count == 0)
        return MC_OK;
    MC_SCOPED_ARENA(arena);
    struct mc_trial trial = mc_trial_make(&arena, model);
    mc_trial_scatter(&trial);
    const double *full = density_without(&arena, &trial, NULL);
    for (const struct mc_count *c = model->counts; c < model->counts + model->count_count; c++) {
        const double *lp = density_without(&arena, &trial, c);
        size_t tried = 0, failed = 0;
        for (size_t lane = 0; lane < trial.points; lane++) {
            tried += isfinite(full[lane]) != 0;
            failed += isfinite(full[lane]) && isnan(lp[lane]);
        }
        /* A call that failed is left to the run, which may start elsewhere. */
        if (tried > 0 && failed == tried && trial.thread->status == MC_OK)
            return mc_fail(err, MC_BAD_INPUT,
                           "model %s: its density is NaN when %s is %zu, so it seems to use "
                           "elements that do not exist; those are NaN, so leave out their terms "
                           "and do not multiply them by 0",
                           model->name, c->name, c->most - 1);
    }
    return MC_OK;
}
