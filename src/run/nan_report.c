#include "run/nan_report.h"

#include "engine/point_text.h"
#include "models/check/trial.h"
#include "store/open_run.h"

#include <string.h>

double mc_nan_count(const struct mc_result *result)
{
    double count = 0;
    for (size_t i = 0; i < result->point_count; i++)
        count += result->points[i].totals.nan_count;
    return count;
}

static bool read_stat(const struct mc_open_run *run, const char *name, size_t first, size_t count,
                      double *values)
{
    struct mc_error ignored;
    for (size_t i = 0; i < run->header.shape.chain_stat_count; i++)
        if (strcmp(run->header.shape.chain_stats[i].name, name) == 0)
            return mc_shared_read(run->file, run->offsets.chain_stats[i] + first * sizeof *values,
                                  values, count * sizeof *values, &ignored) == MC_OK;
    return false;
}

/* How often something happened in a whole file, and where first in the first chain that met it. */
struct event {
    double count;
    size_t chain;
    double step_size;
    double *point;
};

/* The count is 0 if the file cannot tell. */
static struct event find_event(struct mc_arena *arena, const char *path, const char *count_name,
                               const char *point_name, size_t width)
{
    struct event event = {.point = MC_NEW(arena, double, width)};
    struct mc_open_run run = {0};
    struct mc_error ignored;
    bool ok = mc_run_open(arena, path, false, &run, &ignored) == MC_OK;
    const struct mc_run_shape *shape = &run.header.shape;
    double *counts = MC_NEW(arena, double, ok ? shape->chains : 0);
    for (size_t step = 0; ok && step < shape->steps; step++) {
        size_t first = step * shape->chains;
        ok = read_stat(&run, count_name, first, shape->chains, counts);
        for (size_t chain = 0; ok && chain < shape->chains; chain++) {
            if (counts[chain] > 0 && event.count == 0) {
                event.chain = shape->first_chain + chain;
                event.step_size = shape->step_sizes ? shape->step_sizes[step] : 0;
                ok = read_stat(&run, point_name, (first + chain) * width, width, event.point);
            }
            event.count += counts[chain];
        }
    }
    mc_shared_close(run.file);
    return ok ? event : (struct event){0};
}

const char *mc_first_nan(struct mc_arena *arena, const struct mc_job *job, const char *path)
{
    const struct mc_model *model = job->model;
    struct event nan = find_event(arena, path, "nan_count", "first_nan", model->parameter_columns);
    if (nan.count == 0)
        return NULL;
    const char *text = mc_point_text(arena, job, nan.chain, nan.step_size, nan.point);
    double *position = MC_NEW(arena, double, model->dim);
    struct mc_error ignored;
    if (!model->rejects || mc_model_unconstrain(model, nan.point, position, &ignored) != MC_OK)
        return text;
    const char *reason = mc_model_reason(arena, model, position);
    return *reason ? mc_sprintf(arena, "%s: %s", text, reason) : text;
}

/* The message is had by asking again, so it outlasts a stop and need not travel between ranks. */
void mc_note_rejections(const struct mc_job *job, const char *path)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_model *model = job->model;
    struct event rejected = find_event(&arena, path, "rejections", "first_rejection", model->dim);
    if (rejected.count > 0)
        mc_note("the model rejected %.0f proposals; the first, in chain %zu: %s", rejected.count,
                rejected.chain, mc_model_reason(&arena, model, rejected.point));
}
