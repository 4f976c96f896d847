#include "reduce/reduce.h"

#include "base/ordering.h"
#include "base/size.h"
#include "base/text.h"
#include "parallel/ranks.h"
#include "parallel/shared_name.h"
#include "reduce/circular.h"
#include "reduce/corrections.h"
#include "reduce/covariance.h"
#include "reduce/footprint.h"
#include "reduce/passes.h"
#include "reduce/sketch.h"
#include "reduce/stored.h"
#include "store/paths.h"
#include "verdict/criteria.h"

#include <math.h>
#include <string.h>

static const char *attribute_text(struct mc_arena *arena, const struct mc_run *run,
                                  const char *name)
{
    const char *text = mc_run_attribute(&run->header, name);
    return mc_strdup(arena, text ? text : "");
}

static struct mc_result describe(struct mc_arena *arena, const struct mc_run *run,
                                 const struct mc_request *request)
{
    int8_t *derived = MC_NEW(arena, int8_t, run->columns);
    /* Other tools' files do not tell parameters from what is derived. */
    for (size_t v = 0, column = 0; v < run->variable_count; column += run->variables[v++].size)
        for (size_t i = 0; i < run->variables[v].size; i++)
            derived[column + i] = (int8_t)(run->foreign || run->variables[v].derived ||
                                           mc_element_is_fixed(&run->variables[v], i));
    bool as_run = !run->foreign && run->path_count == 1 && !run->discarded &&
                  !run->omitted_columns && !run->dropped &&
                  run->thin == mc_run_count(&run->header, "thin") &&
                  !mc_run_attribute(&run->header, "extracted_from") &&
                  !mc_run_attribute(&run->header, "density_hash");
    return (struct mc_result){
        .settings = &run->header,
        .output = as_run ? mc_finished_name(arena, run->paths[0]) : NULL,
        .foreign = run->foreign,
        .label = mc_strdup(arena, run->label),
        .model = attribute_text(arena, run, "model"),
        .sampler = attribute_text(arena, run, "sampler"),
        .unfinished = run->unfinished,
        .columns = run->columns,
        .omitted_columns = run->omitted_columns,
        .omitted_chains = run->omitted_chains,
        .dropped = run->dropped,
        .names = run->column_names,
        .derived = derived,
        .exact = run->exact,
        .probability_count = request->probability_count,
        .probabilities = request->probabilities,
        .points = MC_NEW(arena, struct mc_point, 0),
    };
}

static int shape_of(const struct mc_step *step, const struct mc_pass *pass,
                    struct mc_point_shape *shape, struct mc_error *err)
{
    const struct mc_request *request = pass->request;
    const struct mc_run *run = step->run;
    size_t own_superchains = step->superchain_size ? step->chains / step->superchain_size : 0;
    *shape = (struct mc_point_shape){
        .step_size = step->step_size,
        .chains = step->chains,
        .draws = step->draws,
        .thin = run->thin,
        .superchains = request->superchains ? request->superchains : own_superchains,
        .columns = run->columns,
        .probabilities = request->probability_count,
    };
    mc_size_chain_stats(run, shape);
    if (shape->superchains && step->chains % shape->superchains)
        return mc_fail(err, MC_BAD_INPUT,
                       "%s: %zu chains cannot form %zu equal superchains; give a divisor of %zu",
                       run->label, step->chains, (size_t)shape->superchains, step->chains);
    if (pass->sketched && !isnan(step->step_size) && mc_find_stat(run, "lp") >= 0)
        mc_size_sketch(shape);
    return MC_OK;
}

/* Gives the points of a model with angles, integers or counts their facts, so far only of angles.
 */
static int begin_facts(struct mc_arena *arena, const struct mc_pass *pass, struct mc_error *err)
{
    for (struct mc_point *p = pass->points; p < pass->points + pass->point_count; p++) {
        const struct mc_run *run = p->step->run;
        bool needed = false;
        for (const struct mc_variable *v = run->variables; v < run->variables + run->variable_count;
             v++)
            needed |= v->periodic || v->integer || v->count;
        if (!needed)
            return MC_OK;
        p->facts = MC_NEW(arena, struct mc_column_facts, run->columns);
        MC_TRY(mc_find_circular_means(p, pass->request->resources.threads, err));
        mc_centre_step(arena, p);
    }
    return MC_OK;
}

static int finish_facts(struct mc_arena *arena, const struct mc_pass *pass, struct mc_error *err)
{
    for (struct mc_point *p = pass->points; p < pass->points + pass->point_count; p++) {
        if (!p->facts || p->sketch_only)
            continue;
        MC_TRY(mc_summarise_counted(arena, pass, p, err));
        MC_TRY(mc_tally_integers(arena, p, pass->request->resources.threads, err));
        mc_describe_angles(p);
    }
    return MC_OK;
}

/* Fills the records of points that have only their step so far. */
static int make_records(struct mc_arena *arena, struct mc_pass *pass, struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_point_shape *shapes = MC_NEW(&scratch, struct mc_point_shape, pass->point_count);
    size_t bytes = 0, chains = 0;
    for (size_t p = 0; p < pass->point_count; p++) {
        MC_TRY(shape_of(pass->points[p].step, pass, &shapes[p], err));
        bytes = mc_plus(bytes, mc_record_bytes(&shapes[p]));
        chains += shapes[p].chains;
    }
    char *records = mc_alloc(arena, bytes, 1);
    for (size_t p = 0, used = 0; p < pass->point_count; used += pass->points[p++].record_bytes) {
        const struct mc_step *step = pass->points[p].step;
        pass->points[p] = mc_point_in(records + used, &shapes[p]);
        pass->points[p].step = step;
        pass->points[p].sketch_only = !mc_step_is_chosen(pass->request->step_size, step->step_size);
    }
    int64_t *deviations = MC_NEW(&scratch, int64_t, chains);
    MC_TRY(begin_facts(arena, pass, err));
    MC_TRY(mc_agree(mc_pass_over_chains(pass, err), err));
    MC_TRY(mc_pass_over_columns(pass, deviations, err));
    mc_merge(records, bytes);
    mc_merge_largest(deviations, chains);
    mc_set_deviations(pass, deviations);
    mc_mark_standing_chains(pass);
    return finish_facts(arena, pass, err);
}

static int correct_records(const struct mc_pass *pass, struct mc_error *err)
{
    struct mc_request plain = *pass->request;
    plain.superchains = 0;
    plain.step_size = 0;
    for (struct mc_point *point = pass->points; point < pass->points + pass->point_count; point++) {
        mc_limit_ess(point);
        MC_TRY(mc_compare_dropped(pass->result, point, err));
        if (!point->step->whole || point->sketch_only)
            continue;
        MC_SCOPED_ARENA(arena);
        struct mc_point whole = {.step = point->step->whole};
        struct mc_pass all = {&plain, pass->result, .only_describes = true, .point_count = 1,
                              .points = &whole};
        MC_TRY(make_records(&arena, &all, err));
        mc_describe_all_draws(point, &whole);
    }
    return MC_OK;
}

/* Adds the points whose step size `into` lacks, or with `replace` all of them. */
static void merge_points(struct mc_arena *arena, struct mc_result *into,
                         const struct mc_point *more, size_t count, bool replace)
{
    MC_SCOPED_ARENA(scratch);
    const struct mc_point *first = replace ? more : into->points;
    const struct mc_point *second = replace ? into->points : more;
    size_t total = into->point_count + count, firsts = replace ? count : into->point_count,
           kept = 0;
    struct mc_keyed *order = MC_NEW(&scratch, struct mc_keyed, total);
    for (size_t i = 0; i < total; i++)
        order[i] =
            (struct mc_keyed){(i < firsts ? first[i] : second[i - firsts]).shape->step_size, i};
    mc_sort_keyed(order, total);
    struct mc_point *points = MC_NEW(arena, struct mc_point, total);
    for (size_t i = 0; i < total; i++) {
        size_t index = order[i].index;
        if (i == 0 || order[i].key > order[i - 1].key)
            points[kept++] = index < firsts ? first[index] : second[index - firsts];
    }
    into->points = points;
    into->point_count = kept;
}

void mc_result_join(struct mc_arena *arena, struct mc_result *into, const struct mc_result *more)
{
    if (!into->point_count) {
        *into = *more;
        into->point_count = 0;
    }
    merge_points(arena, into, more->points, more->point_count, true);
    if (into->point_count)
        mc_judge(into);
}

static const struct mc_step *find_step(const struct mc_run *run, double step_size)
{
    size_t index =
        mc_search_sorted(&run->steps->step_size, sizeof *run->steps, run->step_count, step_size);
    return index == SIZE_MAX ? NULL : &run->steps[index];
}

/* Whether chains of another seed already stand for a record's step size. */
static bool is_overshadowed(const struct mc_result *result, const struct mc_point *point)
{
    uint64_t seed = point->chains[0].seed;
    if (point->step) {
        for (size_t chain = 0; chain < point->step->chains; chain++)
            if (point->step->chain[chain].seed == seed)
                return false;
        return true;
    }
    for (const struct mc_point *p = result->points; p < result->points + result->point_count; p++)
        if (p->shape->step_size == point->shape->step_size)
            return p->chains[0].seed != seed;
    return false;
}

/* Whether a record was made from the draws that are selected now, or would be were they kept. */
static bool is_current(const struct mc_run *run, const struct mc_request *request,
                       const struct mc_point *point)
{
    const struct mc_point_shape *shape = point->shape;
    const struct mc_step *step = point->step;
    return !run->discarded && !run->dropped && shape->thin == run->thin &&
           (!request->superchains || request->superchains == shape->superchains) &&
           (!step || (step->chains == shape->chains && step->draws == shape->draws &&
                      step->chain[0].seed == point->chains[0].seed));
}

/* Takes the records of step sizes whose draws were not kept or are not asked for, and with
 * trust_stored those of the others. */
static int adopt_stored(struct mc_arena *arena, const struct mc_run *run, const char *path,
                        const struct mc_request *request, struct mc_result *result,
                        struct mc_error *err)
{
    struct mc_result stored;
    MC_TRY(mc_read_records(arena, path, &stored, err));
    size_t usable = 0, left_out = 0, unpooled = 0;
    for (size_t p = 0; p < stored.point_count; p++) {
        struct mc_point point = stored.points[p];
        point.step = find_step(run, point.shape->step_size);
        bool chosen = mc_step_is_chosen(request->step_size, point.shape->step_size);
        bool current = is_current(run, request, &point);
        bool suffices = !chosen || (request->trust_stored && !request->probability_count &&
                                    stored.columns == result->columns);
        unpooled += chosen && is_overshadowed(result, &point);
        if (point.step && !(current && suffices))
            continue;
        point.sketch_only = !current;
        left_out += chosen && !current;
        if (mc_narrow_point(arena, &stored, result, &point))
            stored.points[usable++] = point;
    }
    if (left_out)
        mc_note("%s kept no draws of %zu step sizes, so with these options they are left out", path,
                left_out);
    merge_points(arena, result, stored.points, usable, false);
    if (unpooled)
        mc_note("%s: step sizes whose draws were not kept cannot be pooled with those of other "
                "files, so each of them rests on fewer files",
                path);
    return MC_OK;
}

static int add_covariances(struct mc_arena *arena, struct mc_result *result,
                           const struct mc_request *request, struct mc_error *err)
{
    static const size_t limits[] = {[MC_COVARIANCE_OF_BEST] = MC_SHOWN_COVARIANCE,
                                    [MC_COVARIANCE_TO_KEEP] = MC_KEPT_COVARIANCE,
                                    [MC_COVARIANCE_OF_ALL] = SIZE_MAX,
                                    [MC_COVARIANCE_OF_NONE] = 0};
    if (result->columns > limits[request->covariances])
        return MC_OK;
    size_t missing = 0;
    for (size_t p = 0; p < result->point_count; p++) {
        struct mc_point *point = &result->points[p];
        bool wanted = request->covariances != MC_COVARIANCE_OF_BEST ||
                      (point == result->best && result->columns > 1 && result->exact &&
                       result->exact->covariance);
        if (wanted && !point->covariance && point->step)
            MC_TRY(mc_compute_covariance(arena, point, &request->resources, err));
        missing += wanted && !point->covariance;
    }
    if (missing && request->covariances == MC_COVARIANCE_OF_ALL)
        mc_note("%s kept neither draws nor covariances of %zu step sizes", result->label, missing);
    return MC_OK;
}

static int check_covariances_fit(const struct mc_run *run, const struct mc_request *request,
                                 struct mc_error *err)
{
    size_t matrices = request->step_size || request->best_only ? 1 : run->step_count;
    size_t bytes = mc_times(mc_times(run->columns, run->columns), matrices * sizeof(double));
    if (request->covariances != MC_COVARIANCE_OF_ALL || bytes <= request->resources.memory)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT,
                   "the covariances of %zu variables take %s; choose fewer with --variables or "
                   "--step-size, or raise --memory",
                   run->columns, mc_text_of_bytes((double)bytes).text);
}

static bool needs_stored(const struct mc_run *run, const struct mc_request *request)
{
    const char *keep = mc_run_attribute(&run->header, "keep");
    bool all_draws = run->path_count == 1 && keep && strcmp(keep, "all") == 0;
    return !run->foreign && (!all_draws || request->trust_stored || request->step_size);
}

/* The steps that no stored record stands for. */
static struct mc_pass plan_pass(struct mc_arena *arena, const struct mc_run *run,
                                const struct mc_request *request, const struct mc_result *result)
{
    struct mc_pass pass = {
        .request = request,
        .result = result,
        .points = MC_NEW(arena, struct mc_point, run->step_count),
    };
    bool *adopted = MC_NEW(arena, bool, run->step_count);
    for (size_t p = 0; p < result->point_count; p++)
        if (result->points[p].step)
            adopted[result->points[p].step - run->steps] = true;
    for (size_t s = 0; s < run->step_count; s++)
        if (!adopted[s])
            pass.points[pass.point_count++].step = &run->steps[s];
    return pass;
}

static struct mc_point *find_chosen(const struct mc_result *result,
                                    const struct mc_request *request)
{
    for (struct mc_point *p = result->points; p < result->points + result->point_count; p++)
        if (!p->sketch_only && mc_step_is_chosen(request->step_size, p->shape->step_size))
            return p;
    return NULL;
}

/* Leaves no points if the run lacks the chosen step size. */
static int reduce_run(struct mc_arena *arena, const struct mc_run *run,
                      const struct mc_request *request, bool to_store, struct mc_result *result,
                      struct mc_error *err)
{
    int status = check_covariances_fit(run, request, err);
    size_t stores = !to_store && needs_stored(run, request) ? run->path_count : 0;
    for (size_t i = 0; i < stores; i++) {
        const char *path;
        mc_shared_name(arena, mc_tables_beside(arena, run->paths[i]), &path, &(struct mc_error){0});
        status = status == MC_OK ? adopt_stored(arena, run, path, request, result, err) : status;
    }
    MC_TRY(mc_agree(status, err));

    bool any_chosen = find_chosen(result, request);
    for (size_t s = 0; s < run->step_count; s++)
        any_chosen |= mc_step_is_chosen(request->step_size, run->steps[s].step_size);
    if (!any_chosen) {
        result->point_count = 0;
        return MC_OK;
    }
    struct mc_pass pass = plan_pass(arena, run, request, result);
    pass.sketched = to_store || pass.point_count + result->point_count > 1;
    MC_TRY(make_records(arena, &pass, err));
    MC_TRY(correct_records(&pass, err));
    for (size_t p = 0; p < result->point_count; p++)
        mc_centre_step(arena, &result->points[p]);
    merge_points(arena, result, pass.points, pass.point_count, true);
    mc_judge(result);
    if (request->best_only)
        mc_keep_only(result, result->points + (result->best - result->points));
    else if (request->step_size)
        mc_keep_only(result, find_chosen(result, request));
    for (struct mc_point *p = result->points; p < result->points + result->point_count; p++)
        if (p->step && isnan(p->r_minus_1))
            MC_TRY(mc_compute_r_minus_1(p, request, err));
    return add_covariances(arena, result, request, err);
}

/* The request, with what the open runs hold counted. */
static struct mc_request beside_index(const struct mc_runs *runs, struct mc_request request)
{
    for (const struct mc_run *run = runs->runs; run < runs->runs + runs->count; run++)
        request.resources.held += mc_open_run_bytes(run);
    return request;
}

static int count_results(const struct mc_run *run, const struct mc_request *request, size_t *bytes,
                         struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_run_shape whole = mc_shape_of_run(run);
    size_t made = run->step_count * mc_facts_bytes(&whole), stored = 0;
    struct mc_pass pass = {request, .sketched = run->step_count > 1};
    for (const struct mc_step *step = run->steps; step < run->steps + run->step_count; step++) {
        struct mc_point_shape shape;
        MC_TRY(shape_of(step, &pass, &shape, err));
        made = mc_plus(made, mc_point_bytes(&shape));
    }
    for (size_t i = 0; needs_stored(run, request) && i < run->path_count; i++)
        stored = mc_plus(stored, mc_records_footprint(mc_tables_beside(&arena, run->paths[i])));
    bool adopted =
        (request->trust_stored || request->step_size) && !run->discarded && !run->dropped;
    *bytes = mc_plus(*bytes, adopted ? mc_larger(made, stored) : mc_plus(made, stored));
    return MC_OK;
}

static int check_memory(const struct mc_runs *runs, const struct mc_request *request,
                        struct mc_error *err)
{
    /* What is held already, a refusal cannot save. It is made only to save more than this. */
    enum { LEAST_SAVING = 40 << 20 };
    size_t held = request->resources.held, working = 0;
    for (const struct mc_run *run = runs->runs; run < runs->runs + runs->count; run++) {
        struct mc_run_shape whole = mc_shape_of_run(run);
        working = mc_larger(
            working, mc_working_bytes(&whole, request->resources.threads, request->multivariate));
        MC_TRY(count_results(run, request, &held, err));
    }
    struct mc_memory_need need = {mc_plus(held, working), request->resources.held + LEAST_SAVING,
                                  "the reduction", "--variables to take a few at a time"};
    return mc_memory_check(&request->resources, need, err);
}

int mc_reduce(struct mc_arena *arena, const struct mc_runs *runs, const struct mc_request *request,
              struct mc_results *results, struct mc_error *err)
{
    struct mc_request counted = beside_index(runs, *request);
    request = &counted;
    MC_TRY(mc_agree(check_memory(runs, request, err), err));
    *results = (struct mc_results){0, MC_NEW(arena, struct mc_result, runs->count)};
    for (size_t r = 0; r < runs->count; r++) {
        struct mc_result *result = &results->results[results->count];
        *result = describe(arena, &runs->runs[r], request);
        MC_TRY(reduce_run(arena, &runs->runs[r], request, false, result, err));
        results->count += result->point_count > 0;
    }
    if (results->count)
        return MC_OK;
    return mc_fail(err, MC_BAD_INPUT, "%s has no step size %s; '--table curve' lists those it has",
                   runs->runs[0].label, mc_text_of_number(request->step_size).text);
}

int mc_reduce_file(struct mc_arena *arena, const char *path, const struct mc_request *request,
                   const struct mc_exact *exact, struct mc_result *result, struct mc_error *err)
{
    MC_SCOPED_RUNS(runs);
    struct mc_selection everything = {.memory = request->resources.memory};
    int status = mc_runs_open(&path, 1, &everything, &runs, err);
    if (status == MC_OK) {
        *result = describe(arena, runs.runs, request);
        const char **names = MC_NEW(arena, const char *, result->columns);
        for (size_t column = 0; column < result->columns; column++)
            names[column] = mc_strdup(arena, result->names[column]);
        result->names = names;
        result->exact = exact;
        result->settings = NULL;
        result->output = NULL;
        result->unfinished = false;
        struct mc_request counted = beside_index(&runs, *request);
        struct mc_run_shape shape = mc_shape_of_run(runs.runs);
        counted.resources.held += mc_name_bytes(&shape);
        status = reduce_run(arena, runs.runs, &counted, true, result, err);
        for (size_t p = 0; p < result->point_count; p++)
            result->points[p].step = NULL;
    }
    return status;
}
