/* A worker's arrays, and the passage of chains between records and lanes. */
#include "engine/lane_worker.h"

#include "base/clock.h"
#include "base/size.h"
#include "base/stop.h"
#include "engine/point_text.h"

static void describe(struct mc_arena *arena, struct mc_worker *worker, const struct mc_job *job,
                     size_t vectors)
{
    const struct mc_model *model = job->model;
    struct mc_batch *batch = &worker->batch;
    struct mc_layout *layout = &worker->layout;
    worker->job = job;
    *layout = (struct mc_layout){.arena = arena, .vectors = vectors};
    *batch = (struct mc_batch){.model = model,
                               .options = &job->options,
                               .prepared = job->prepared,
                               .dim = model->dim,
                               .deliver = mc_worker_deliver};
    if (job->starts.point_count == 0 && job->starts.sharing == 1)
        batch->draw_start = mc_worker_draw_start;

    batch->random = mc_layout_state(layout, sizeof(struct mc_random) / sizeof(mc_real));
    batch->position = mc_layout_state(layout, model->dim);
    batch->lp = mc_layout_state(layout, 1);
    batch->step_size = mc_layout_report(
        layout, job->options.auto_step_size ? MC_REPORTED : MC_STATE, "adapted_step_size");
    worker->acceptance_sum = mc_layout_report(layout, MC_RATE, "acceptance");
    worker->moves = mc_layout_report(layout, MC_TOTAL, "moves");
    batch->evaluations = mc_layout_report(layout, MC_TOTAL, "evaluations");
    batch->nan_count = mc_layout_report(layout, MC_REPORTED, "nan_count");
    size_t columns = model->parameter_columns;
    worker->start_point = mc_layout_report_array(layout, MC_REPORTED, "start", columns);
    batch->first_nan = mc_layout_report_array(layout, MC_REPORTED, "first_nan", columns);
    if (model->rejects) {
        batch->rejections = mc_layout_report(layout, MC_REPORTED, "rejections");
        batch->first_rejection =
            mc_layout_report_array(layout, MC_REPORTED, "first_rejection", model->dim);
        batch->failed = mc_layout_scratch(layout, 1);
    }

    batch->active = worker->active = mc_layout_scratch(layout, 1);
    worker->pending = mc_layout_scratch(layout, 1);
    batch->acceptance = mc_layout_scratch(layout, 1);
    batch->moved = mc_layout_scratch(layout, 1);
    batch->stats = mc_layout_scratch(layout, job->sampler->stat_count);

    worker->sampler = mc_alloc(arena, 1, job->sampler->self_size);
    job->sampler->describe(worker->sampler, batch, layout);
    mc_unvisited_describe(worker);
    mc_visits_describe(worker);
}

static void measure(struct mc_arena *arena, const struct mc_job *job,
                    struct mc_chain_format *format)
{
    struct mc_worker worker = {0};
    describe(arena, &worker, job, 0);

    struct mc_draw_stat *stats = MC_NEW(arena, struct mc_draw_stat, job->sampler->stat_count + 3);
    size_t count = 0;
    stats[count++] = (struct mc_draw_stat){"lp", MC_STAT_REAL};
    stats[count++] = (struct mc_draw_stat){"accepted", MC_STAT_BOOL};
    for (size_t i = 0; i < job->sampler->stat_count; i++)
        stats[count++] = job->sampler->stats[i];
    if (job->options.auto_step_size)
        stats[count++] = (struct mc_draw_stat){"step_size", MC_STAT_REAL};

    *format = (struct mc_chain_format){
        .record_words = mc_plus(sizeof(struct mc_record) / 8, worker.layout.state_words),
        .scratch_words = worker.layout.scratch_words,
        .field_count = worker.layout.field_count,
        .fields = worker.layout.fields,
        .stat_count = count,
        .stats = stats};
}

static struct mc_worker *create(struct mc_arena *arena, const struct mc_job *job, size_t chains,
                                size_t draws)
{
    struct mc_worker *worker = MC_NEW(arena, struct mc_worker, 1);
    size_t vectors = mc_divide_up(chains, MC_LANES);
    describe(arena, worker, job, vectors);
    worker->batch.point = MC_NEW(arena, mc_real, job->model->parameter_columns);
    worker->batch.part_gradient = MC_NEW(arena, mc_real, job->model->dim);
    worker->batch.thread = mc_model_thread_new(arena, job->model, vectors);
    worker->until_stored = MC_NEW(arena, uint64_t, vectors * MC_LANES);
    worker->next_draw = MC_NEW(arena, size_t, vectors * MC_LANES);
    mc_trace_create(arena, worker, chains, draws);
    return worker;
}

/* A lane's words of a field lie MC_LANES apart. */
typedef uint64_t __attribute__((may_alias)) lane_word;

static lane_word *first_word(const struct mc_field *field, size_t lane)
{
    return (lane_word *)field->lanes + lane / MC_LANES * field->count * MC_LANES + lane % MC_LANES;
}

static void load(struct mc_worker *worker, struct mc_local_chain *const *chains, size_t count)
{
    struct mc_batch *batch = &worker->batch;
    worker->chains = chains;
    worker->chain_count = count;
    worker->loaded_at = mc_now();
    batch->vectors = mc_divide_up(count, MC_LANES);
    batch->transition = chains[0]->record->transitions;
    batch->abandoned = false;
    batch->infinite_lane = 0;
    for (size_t v = 0; batch->failed && v < batch->vectors; v++)
        batch->failed[v] = (mc_mask){0};
    for (size_t lane = 0; lane < batch->vectors * MC_LANES; lane++) {
        worker->active[lane / MC_LANES][lane % MC_LANES] = lane < count ? -1 : 0;
        const uint64_t *state = chains[mc_smaller(lane, count - 1)]->record->state;
        for (size_t f = 0; f < worker->layout.field_count; f++) {
            const struct mc_field *field = &worker->layout.fields[f];
            lane_word *words = first_word(field, lane);
            for (size_t i = 0, length = field->count; i < length; i++)
                words[i * MC_LANES] = *state++;
        }
    }
}

static void save(const struct mc_worker *worker)
{
    double seconds = (mc_now() - worker->loaded_at) / (double)worker->chain_count;
    for (size_t lane = 0; lane < worker->chain_count; lane++) {
        struct mc_record *record = worker->chains[lane]->record;
        record->started = true;
        record->transitions = worker->batch.transition;
        record->seconds += seconds;
        uint64_t *state = record->state;
        for (size_t f = 0; f < worker->layout.field_count; f++) {
            const struct mc_field *field = &worker->layout.fields[f];
            const lane_word *words = first_word(field, lane);
            for (size_t i = 0, length = field->count; i < length; i++)
                *state++ = words[i * MC_LANES];
        }
    }
}

void mc_worker_describe_fault(const struct mc_worker *worker, size_t lane, const mc_real *point,
                              const char *what, const char *advice, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_job *job = worker->job;
    double *values = MC_NEW(&arena, double, job->model->parameter_columns);
    for (size_t i = 0; i < job->model->parameter_columns; i++)
        values[i] = point[i][lane % MC_LANES];
    const struct mc_local_chain *chain = worker->chains[lane];
    mc_error_set(err, "%s %s; %s", what,
                 mc_point_text(&arena, job, chain->number, chain->step_size, values), advice);
}

int mc_worker_outcome(const struct mc_worker *worker, int on_fault, struct mc_error *err)
{
    const struct mc_batch *batch = &worker->batch;
    if (mc_was_cut_short)
        return MC_STOPPED;
    MC_TRY(mc_model_thread_status(batch->thread, err));
    if (!batch->infinite_lane)
        return batch->abandoned ? MC_STOPPED : MC_OK;
    mc_worker_describe_fault(worker, batch->infinite_lane - 1, batch->point,
                             "the log density is +Inf at",
                             "a chain could never leave that point, so mend the model there", err);
    return on_fault;
}

static int evaluate(struct mc_worker *worker, bool with_gradient, double *stored, double *found,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct mc_batch *batch = &worker->batch;
    mc_real *lp = MC_NEW(&arena, mc_real, batch->vectors);
    batch->slow = true;
    batch->exploring = batch->active;
    mc_batch_evaluate(batch, batch->active, batch->position, lp,
                      with_gradient ? MC_NEW(&arena, mc_real, batch->vectors * batch->dim) : NULL);
    batch->exploring = NULL;
    for (size_t lane = 0; lane < worker->chain_count; lane++) {
        stored[lane] = batch->lp[lane / MC_LANES][lane % MC_LANES];
        found[lane] = lp[lane / MC_LANES][lane % MC_LANES];
    }
    return mc_worker_outcome(worker, MC_BAD_INPUT, err);
}

const struct mc_worker_functions MC_VARIANT(mc_worker_functions) = {
    .measure = measure,
    .create = create,
    .load = load,
    .start = mc_worker_start,
    .advance = mc_worker_advance,
    .save = save,
    .evaluate = evaluate,
};
