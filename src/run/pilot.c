#include "run/pilot.h"

#include "base/hash.h"
#include "base/ordering.h"
#include "base/size.h"
#include "models/integers.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "run/defaults.h"
#include "run/earlier_run.h"
#include "run/identity.h"
#include "run/init.h"
#include "run/memory.h"
#include "run/named_covariance.h"
#include "run/pilot_fit.h"
#include "store/paths.h"
#include "store/pilot_group.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

/* A chain that stands still would otherwise outweigh those that move. */
enum { MOST_REPEATS = 8 };

static bool is_automatic(const struct mc_settings *settings)
{
    return strcmp(settings->pilot, "auto") == 0;
}

static const char *setting_text(struct mc_arena *arena, const struct mc_settings *settings,
                                const char *name)
{
    struct mc_run_header header = {0};
    header.attributes = mc_settings_attributes(arena, settings, 0, &header.attribute_count);
    return mc_run_attribute(&header, name);
}

static bool has_text(const struct mc_run_header *header, const char *name, const char *text)
{
    const char *found = mc_run_attribute(header, name);
    return found && strcmp(found, text) == 0;
}

/* --force may be replacing the run because its pilot would now be another. */
static bool may_be_stale(const struct mc_plan *plan, const struct mc_run_header *header)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_settings *settings = plan->settings;
    const struct mc_model *model = plan->job.model;
    if (!is_automatic(settings))
        return access(settings->pilot, F_OK) == 0;
    return !mc_run_has_hash(header, "model_hash", model->model_hash) ||
           !mc_run_has_hash(header, "data_hash", model->data_hash) ||
           !has_text(header, "init_hash", setting_text(&arena, settings, "init_hash"));
}

static const struct mc_pilot *stored_pilot(struct mc_arena *arena, const struct mc_plan *plan,
                                           bool force)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_paths paths = mc_paths_of(&scratch, plan->settings->output);
    const char *files[] = {paths.partial, paths.best, paths.output};
    for (size_t i = 0; i < MC_COUNT(files); i++) {
        struct mc_run_header header;
        if (!mc_run_file_peek(&scratch, files[i], &header) ||
            !has_text(&header, "pilot", plan->settings->pilot) ||
            (force && may_be_stale(plan, &header)))
            continue;
        const struct mc_pilot *pilot = mc_read_pilot(arena, files[i], plan->job.model->dim);
        if (pilot && mc_run_has_hash(&header, "pilot_hash", mc_pilot_hash(pilot)))
            return pilot;
    }
    return NULL;
}

/* Collective. Rank 0's, which may be NULL. */
static const struct mc_pilot *share(struct mc_arena *arena, const struct mc_pilot *pilot)
{
    struct mc_pilot_shape shape = pilot ? pilot->shape : (struct mc_pilot_shape){0};
    mc_broadcast(&shape, sizeof shape, 0);
    if (shape.dim == 0)
        return NULL;
    pilot = pilot ? pilot : mc_pilot_new(arena, shape);
    mc_broadcast(pilot->factor, mc_pilot_bytes(shape), 0);
    return pilot;
}

/* Cuts the circle in the widest gap between the draws of one coordinate, so that no mode is split.
 */
static void unwrap_angle(double *angles, size_t stride, size_t count, double period)
{
    MC_SCOPED_ARENA(arena);
    struct mc_keyed *order = MC_NEW(&arena, struct mc_keyed, count);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct mc_keyed){angles[i * stride], i};
    mc_sort_keyed(order, count);
    double widest = order[0].key + period - order[count - 1].key;
    size_t cut = 0;
    for (size_t i = 1; i < count; i++)
        if (order[i].key - order[i - 1].key > widest) {
            widest = order[i].key - order[i - 1].key;
            cut = i;
        }
    for (size_t i = 0; i < cut; i++)
        angles[order[i].index * stride] += period;
}

/* A stored integer does not say where in its cell the chain was, but that is uniform. */
static void spread_integers(const struct mc_model *model, uint64_t seed, double *position)
{
    for (size_t i = 0; model->integer && i < model->dim; i++)
        if (model->integer[i])
            position[i] += (double)(mc_hash(seed, &i, sizeof i) >> 40) * 0x1p-24 - 0.5;
}

/* Draws that break this model's constraints are left out. */
static int fit_draws(struct mc_arena *arena, const struct mc_model *model,
                     const struct mc_earlier_run *run, struct mc_pilot **pilot,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    size_t dim = model->dim, width = model->parameter_columns + 1, all = run->chains * run->draws;
    double *rows = MC_NEW(&scratch, double, mc_times(all, dim + 1));
    size_t *chain = MC_NEW(&scratch, size_t, all), count = 0, repeats = 0;
    int status = MC_OK;
    for (size_t i = 0; i < all; i++) {
        const double *draw = &run->rows[i * width];
        double *row = &rows[count * (dim + 1)];
        repeats = i > 0 && memcmp(draw, draw - width, width * sizeof *draw) == 0 ? repeats + 1 : 0;
        if (repeats >= MOST_REPEATS || (status = mc_model_unconstrain(model, draw, row, err)))
            continue;
        spread_integers(model, i - repeats, row);
        row[dim] = draw[width - 1];
        bool finite = true;
        for (size_t j = 0; j <= dim; j++)
            finite &= isfinite(row[j]);
        if (finite)
            chain[count++] = i / run->draws;
    }
    if (count == 0)
        return status ? status : mc_fail(err, MC_BAD_INPUT, "none of its draws is finite");
    for (size_t j = 0; model->period && j < dim; j++)
        if (model->period[j] > 0)
            unwrap_angle(rows + j, dim + 1, count, model->period[j]);
    struct mc_pilot_draws draws = {count, dim, rows, chain, run->has_lp};
    return mc_pilot_fit(arena, &draws, pilot, err);
}

/* A chain whose steps were too long for a narrow mode leaves too few distinct draws to fit it, and
 * a run that began from the others would never know of it. */
static int refuse_unfitted_peak(const struct mc_earlier_run *run, size_t width, const char *path,
                                struct mc_error *err)
{
    enum { FITTED_DRAWS = 48, LEAST_STAY = 100 };
    const double least_height = 2;
    MC_SCOPED_ARENA(scratch);
    size_t all = run->chains * run->draws, distinct = 0, lowest = 0, stay = 0;
    struct mc_keyed *depths = MC_NEW(&scratch, struct mc_keyed, all);
    for (size_t i = 0; i < all; i++)
        depths[i].key = fmin(-run->rows[(i + 1) * width - 1], INFINITY);
    mc_sort_keyed(depths, all);
    while (distinct < FITTED_DRAWS && ++lowest < all)
        distinct += depths[lowest].key > depths[lowest - 1].key;
    while (lowest < all && depths[stay].key + least_height < depths[lowest].key)
        stay++;
    if (stay < mc_larger(run->draws / 4, LEAST_STAY))
        return MC_OK;
    return mc_fail(
        err, MC_BAD_INPUT,
        "a chain of %s stood still at a higher density than the rest reached, perhaps in "
        "a narrow mode; give a run whose chains all move, or use --pilot auto",
        path);
}

/* Collective; only rank 0 gets it. */
static int pilot_of_run(struct mc_arena *arena, const struct mc_plan *plan, const char *path,
                        struct mc_pilot **pilot, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_model *model = plan->job.model;
    struct mc_earlier_run run;
    MC_TRY(mc_shared_name(&scratch, path, &path, err));
    MC_TRY(mc_read_earlier_run(&scratch, path, model, &plan->resources,
                               mc_pilot_rows_wanted(model->dim), &run, err));
    if (mc_names_run(plan->settings->pilot))
        MC_TRY(MC_ON_FIRST_RANK(
            refuse_unfitted_peak(&run, model->parameter_columns + 1, plan->settings->pilot, err),
            err));
    MC_TRY(MC_ON_FIRST_RANK(fit_draws(arena, model, &run, pilot, err), err));
    /* An init that the pilot itself began from has served its turn. */
    if (*pilot && plan->settings->init.kind != MC_INIT_MODEL &&
        strcmp(run.init_hash, setting_text(&scratch, plan->settings, "init_hash")) != 0)
        (*pilot)->shape.draws = 0;
    return MC_OK;
}

/* The mean of the starts that were given; NULL if none were. */
static int centre_of_init(struct mc_arena *arena, const struct mc_plan *plan, const double **centre,
                          struct mc_error *err)
{
    size_t dim = plan->job.model->dim;
    struct mc_starts starts;
    MC_TRY(mc_starts_resolve(arena, plan->settings, plan->job.model, &starts, err));
    double *mean = MC_NEW(arena, double, dim);
    for (size_t i = 0; i < starts.point_count * dim; i++)
        mean[i % dim] += starts.positions[i] / (double)starts.point_count;
    *centre = starts.point_count ? mean : NULL;
    return MC_OK;
}

/* A covariance does not say where it holds, which converting it needs: that is the mean of `init`,
 * or else of `run`. Without either it is only checked, and `*pilot` stays NULL. */
static int pilot_of_covariance(struct mc_arena *arena, const struct mc_plan *plan,
                               const struct mc_pilot *run, struct mc_pilot **pilot,
                               struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_model *model = plan->job.model;
    size_t dim = model->dim;
    struct mc_covariance covariance;
    const double *centre = run ? run->mode_mean : NULL;
    MC_TRY(mc_read_covariance(&scratch, plan->settings->pilot, &covariance, err));
    if (!run)
        MC_TRY(centre_of_init(&scratch, plan, &centre, err));
    struct mc_pilot_shape shape = run ? run->shape : (struct mc_pilot_shape){.dim = dim};
    shape.dense = dim > 1;
    struct mc_pilot *made = mc_pilot_new(arena, shape);
    if (mc_unconstrain_covariance(&covariance, model, centre, made->factor, err) != MC_OK)
        return mc_fail(err, MC_BAD_INPUT, "%s: %s", plan->settings->pilot, err->message);
    for (size_t k = 0, size = mc_pilot_factor_size(shape); run && k < shape.modes; k++) {
        made->mode_weight[k] = run->mode_weight[k];
        memcpy(&made->mode_mean[k * dim], &run->mode_mean[k * dim], dim * sizeof(double));
        memcpy(&made->mode_factor[k * size], made->factor, size * sizeof(double));
    }
    if (run)
        memcpy(made->draws, run->draws, shape.draws * dim * sizeof(double));
    *pilot = centre || mc_model_is_unconstrained(model) ? made : NULL;
    return MC_OK;
}

/* Collective. `run` is the file of the automatic pilot, if that has been made. */
static int make_pilot(struct mc_arena *arena, struct mc_plan *plan, const char *run,
                      struct mc_error *err)
{
    const struct mc_settings *settings = plan->settings;
    bool names_run = mc_names_run(settings->pilot);
    struct mc_pilot *pilot = NULL;
    int status = MC_OK;
    if (run || names_run)
        status = pilot_of_run(arena, plan, run ? run : settings->pilot, &pilot, err);
    if (status == MC_OK && !names_run && !is_automatic(settings))
        status = MC_ON_FIRST_RANK(pilot_of_covariance(arena, plan, pilot, &pilot, err), err);
    if (status != MC_OK)
        return mc_fail(err, status, "pilot: %s", err->message);
    plan->pilot = share(arena, pilot);
    return MC_OK;
}

static int refuse_counts(const struct mc_model *model, struct mc_error *err)
{
    if (model->count_count == 0)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "a pilot fits a posterior of one dimension, but %s changes it; leave the pilot "
                   "out, or start from an earlier run with --init RUN.h5",
                   model->counts->name);
}

int mc_find_pilot(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err)
{
    if (!plan->settings->pilot)
        return MC_OK;
    MC_TRY(refuse_counts(plan->job.model, err));
    plan->pilot =
        share(arena, mc_rank() == 0 ? stored_pilot(arena, plan, plan->settings->force) : NULL);
    return plan->pilot ? MC_OK : make_pilot(arena, plan, NULL, err);
}

int mc_pilot_settings(struct mc_arena *arena, const struct mc_model *model, const char *output,
                      struct mc_settings *settings, struct mc_error *err)
{
    MC_TRY(refuse_counts(model, err));
    struct mc_run_defaults size = mc_pilot_defaults(model);
    const char *words[] = {"--seed=0", "--sampler", size.sampler, "--output", output};
    struct mc_settings pilot;
    MC_TRY(
        mc_settings_parse(arena, MC_RUN, (struct mc_words){words, MC_COUNT(words)}, &pilot, err));
    mc_settings_inherit(&pilot, settings);
    *settings = pilot;
    return mc_settings_complete(arena, size, settings, err);
}

int mc_plan_pilot(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err)
{
    struct mc_plan *pilot = MC_NEW(arena, struct mc_plan, 1);
    plan->pilot_run = pilot;
    struct mc_settings *settings = mc_copy(arena, plan->settings, 1, sizeof *settings);
    const char *output = mc_paths_of(arena, settings->output).pilot;
    MC_TRY(mc_pilot_settings(arena, plan->job.model, output, settings, err));
    settings->force = settings->pilot_only = true;
    *pilot = (struct mc_plan){.settings = settings,
                              .resources = plan->resources,
                              .job.model = plan->job.model,
                              .exact = plan->exact,
                              .begun = plan->begun};
    return mc_plan_lay_out(arena, pilot, err);
}

int mc_adopt_pilot(struct mc_arena *arena, struct mc_plan *plan, struct mc_error *err)
{
    MC_TRY(make_pilot(arena, plan, mc_paths_of(arena, plan->settings->output).pilot, err));
    MC_TRY(mc_plan_lay_out(arena, plan, err));
    return mc_memory_plan(plan, err);
}

void mc_discard_pilot_run(const struct mc_plan *plan)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_pilot *pilot = plan->pilot;
    const char *path = mc_paths_of(&arena, plan->settings->output).pilot;
    if (mc_rank() != 0 || !pilot || access(path, F_OK) != 0)
        return;
    const struct mc_pilot *stored = stored_pilot(&arena, plan, false);
    if (stored && mc_pilot_hash(stored) == mc_pilot_hash(pilot))
        unlink(path);
}
