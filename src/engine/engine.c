#include "engine/engine.h"

#include "base/clock.h"
#include "base/guard.h"
#include "base/pages.h"
#include "base/size.h"
#include "base/stop.h"
#include "base/tasks.h"
#include "parallel/maxima.h"
#include "parallel/ranks.h"

#include <math.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static const double lockstep_slice_seconds = 0.1, drifting_slice_seconds = 0.4, poll_seconds = 0.1;

/* A rank is named as slow below this share of the fastest's progress, less a margin for the start.
 */
static const double slow_share = 0.8, slow_margin = 0.01;

/* What ranks tell each other. */
enum { WORKING, STOPPING, DONE, LEFT, NEWS_COUNT };

struct engine {
    struct mc_sweep *sweep;
    const struct mc_engine_options *options;
    const struct mc_worker_functions *functions;
    uint64_t target; /* of the present pass; 0 for starting */
    bool trying;     /* the pass moves each chain just once, to learn what an evaluation costs */
    struct mc_batching batching;
    struct mc_chain_states snapshot;
    atomic_bool write_failed;

    pthread_mutex_t lock; /* of the records and all below */
    struct mc_queue queue;
    struct mc_maxima *maxima;
    double made, next_poll, next_checkpoint;
    double timed_seconds, timed_evaluations;
    bool pass_is_over;
    pthread_cond_t pass_ended;
    int status;
    struct mc_error *err;
};

/* A failure outranks a stop, and the first one is kept. Either ends the work of all ranks. */
static void note_outcome(struct engine *engine, int status, const struct mc_error *err)
{
    if (status == MC_OK)
        return;
    if (status != MC_STOPPED && (engine->status == MC_OK || engine->status == MC_STOPPED)) {
        engine->status = status;
        *engine->err = *err;
    } else if (engine->status == MC_OK) {
        engine->status = MC_STOPPED;
    }
    mc_request_stop();
}

/* Returns whether all ranks have ended their work. */
static bool poll_ranks(struct engine *engine, bool working)
{
    const struct mc_sweep *sweep = engine->sweep;
    double all = (double)sweep->chain_count * (double)mc_sweep_target(sweep);
    double done = all > 0 ? engine->made / all : 0;
    double mine[] = {[WORKING] = working,
                     [STOPPING] = mc_stop_requested(),
                     [DONE] = done,
                     [LEFT] = all > 0 ? 1 - done : 0};
    const struct mc_maximum *most = mc_maxima_poll(engine->maxima, mine);
    if (!most)
        return false;
    engine->next_poll = mc_now() + poll_seconds;
    if (most[STOPPING].value > 0)
        mc_request_stop();
    double least = 1 - most[LEFT].value;
    bool behind = least < slow_share * most[DONE].value - slow_margin;
    if (engine->target > 0 && engine->options->progress)
        engine->options->progress(engine->options->context,
                                  (struct mc_progress){least, NAN, behind ? most[LEFT].rank : -1});
    return most[WORKING].value == 0;
}

/* Called with the lock, and gives it up while writing, so that other threads go on. */
static void take_checkpoint(struct engine *engine)
{
    struct mc_sweep *sweep = engine->sweep;
    struct mc_error err;
    size_t bytes = sweep->chain_count * sizeof(uint64_t);
    memcpy(engine->snapshot.records, sweep->states.records, bytes * sweep->shape->record_words);
    memcpy(engine->snapshot.sums, sweep->states.sums, bytes * mc_draw_array_count(sweep->shape));
    engine->next_checkpoint = INFINITY;
    pthread_mutex_unlock(&engine->lock);
    int status = engine->options->checkpoint(sweep, &engine->snapshot, &err);
    pthread_mutex_lock(&engine->lock);
    note_outcome(engine, status, &err);
    if (status == MC_OK)
        engine->next_checkpoint = mc_now() + engine->options->checkpoint_every;
    else
        engine->write_failed = true;
}

/* Called with the lock. */
static void do_what_is_due(struct engine *engine)
{
    double now = mc_now();
    if (now >= engine->next_poll)
        poll_ranks(engine, true);
    if (now >= engine->next_checkpoint && !mc_stop_requested())
        take_checkpoint(engine);
}

static int run_slice(struct engine *engine, struct mc_worker *worker, struct mc_queued_batch *batch,
                     uint64_t *sums, double *evaluations, struct mc_error *err)
{
    engine->functions->load(worker, batch->chains, batch->count);
    if (engine->target == 0)
        return engine->functions->start(worker, err);
    bool drifting = engine->sweep->job->sampler->advance;
    struct mc_time_slice request = {
        .target = engine->trying ? batch->transitions + 1 : engine->target,
        .seconds = fmin(drifting ? drifting_slice_seconds : lockstep_slice_seconds,
                        engine->options->checkpoint_every),
        .pace = &batch->pace};
    MC_TRY(engine->functions->advance(worker, &request, err));
    *evaluations = request.evaluations;
    int status =
        mc_sweep_write(engine->sweep, batch->chains, batch->count, &request.draws, sums, err);
    if (status != MC_OK)
        engine->write_failed = true;
    return status;
}

/* An empty queue stays empty for this thread: the others will take back what they hold. */
static void work(struct engine *engine, struct mc_worker *worker)
{
    MC_SCOPED_ARENA(arena);
    uint64_t *sums = MC_NEW(&arena, uint64_t,
                            engine->batching.chains * mc_draw_array_count(engine->sweep->shape));
    struct mc_error err;
    pthread_mutex_lock(&engine->lock);
    for (bool warm = false; engine->queue.count > 0 && !mc_stop_requested(); warm = true) {
        struct mc_queued_batch batch = mc_queue_take(&engine->queue);
        pthread_mutex_unlock(&engine->lock);
        double begun = mc_now(), evaluations = 0;
        int status = run_slice(engine, worker, &batch, sums, &evaluations, &err);
        pthread_mutex_lock(&engine->lock);
        note_outcome(engine, status, &err);
        if (status != MC_OK)
            break;
        engine->functions->save(worker);
        mc_sweep_add_sums(engine->sweep, batch.chains, batch.count, sums);
        uint64_t reached = batch.chains[0]->record->transitions;
        engine->made += (double)(reached - batch.transitions) * (double)batch.count;
        batch.transitions = reached;
        if (reached < engine->target && !engine->trying)
            mc_queue_put(&engine->queue, batch);
        /* A thread's first call may have had to start an interpreter. */
        if (warm && engine->trying) {
            engine->timed_seconds += mc_now() - begun;
            engine->timed_evaluations += evaluations;
        }
        do_what_is_due(engine);
    }
    pthread_mutex_unlock(&engine->lock);
}

/* Each thread makes its own worker, so that the memory lies near its core. */
static int make_worker_and_work(void *context, struct mc_error *unused)
{
    (void)unused;
    struct mc_arena own __attribute__((cleanup(mc_arena_free_pages))) = {0};
    struct engine *engine = context;
    const struct mc_batching *batching = &engine->batching;
    work(engine, engine->functions->create(&own, engine->sweep->job, batching->chains,
                                           engine->target ? batching->draws : 1));
    return MC_OK;
}

/* Other threads and ranks must hear of it at once if memory runs out. */
static void attempt(struct engine *engine, int (*step)(void *engine, struct mc_error *err))
{
    struct mc_error err;
    int status = mc_guarded(step, engine, &err);
    pthread_mutex_lock(&engine->lock);
    note_outcome(engine, status, &err);
    pthread_mutex_unlock(&engine->lock);
}

static int join_pass(void *engine, size_t thread, struct mc_error *unused)
{
    (void)thread, (void)unused;
    attempt(engine, make_worker_and_work);
    return MC_OK;
}

/* One transition of a pointwise model can take many minutes, as when it climbs to a mode. */
static int keep_time(void *context, struct mc_error *unused)
{
    (void)unused;
    struct engine *engine = context;
    pthread_mutex_lock(&engine->lock);
    while (!engine->pass_is_over) {
        struct timespec next = mc_timespec_of(mc_now() + poll_seconds);
        if (pthread_cond_clockwait(&engine->pass_ended, &engine->lock, CLOCK_MONOTONIC, &next))
            do_what_is_due(engine);
    }
    pthread_mutex_unlock(&engine->lock);
    return MC_OK;
}

static void *timekeeper(void *engine)
{
    attempt(engine, keep_time);
    return NULL;
}

static void run_pass(struct engine *engine, uint64_t target)
{
    MC_SCOPED_ARENA(arena);
    const struct mc_batching *batching = &engine->batching;
    engine->target = target;
    engine->queue = mc_queue_create(&arena, engine->sweep, batching, target);
    if (engine->queue.count == 0)
        return;
    pthread_t helper;
    engine->pass_is_over = false;
    bool helped = engine->sweep->job->model->pointwise &&
                  pthread_create(&helper, NULL, timekeeper, engine) == 0;
    mc_run_team(batching->threads, join_pass, engine, NULL);
    if (helped) {
        pthread_mutex_lock(&engine->lock);
        engine->pass_is_over = true;
        pthread_cond_signal(&engine->pass_ended);
        pthread_mutex_unlock(&engine->lock);
        pthread_join(helper, NULL);
    }
    if (engine->queue.count > 0)
        note_outcome(engine, MC_STOPPED, NULL);
}

static struct engine prepare(struct mc_arena *arena, struct mc_sweep *sweep,
                             const struct mc_engine_options *options, struct mc_error *err)
{
    return (struct engine){.sweep = sweep,
                           .options = options,
                           .functions = mc_worker_for(sweep->job),
                           .batching = options->batching,
                           .lock = PTHREAD_MUTEX_INITIALIZER,
                           .maxima = mc_maxima_create(arena, NEWS_COUNT),
                           .pass_ended = PTHREAD_COND_INITIALIZER,
                           .next_checkpoint = INFINITY,
                           .err = err};
}

/* A rank that polls the others cannot hear of one that has left, so none may leave in between. */
static int run_on_all_ranks(struct engine *engine, int (*step)(void *engine, struct mc_error *err))
{
    MC_TRY(mc_agree(MC_OK, engine->err));
    attempt(engine, step);
    for (size_t nap = 50; !poll_ranks(engine, false); nap = mc_smaller(nap * 5 / 4, 5000))
        usleep((useconds_t)nap);
    return mc_agree(engine->status, engine->err);
}

static int start_chains(void *engine, struct mc_error *unused)
{
    (void)unused;
    run_pass(engine, 0);
    return MC_OK;
}

int mc_engine_start(struct mc_sweep *sweep, const struct mc_engine_options *options,
                    struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct engine engine = prepare(&arena, sweep, options, err);
    return run_on_all_ranks(&engine, start_chains);
}

/* A batch saves a costly model nothing. Alone, a chain is checkpointed sooner, loses less at a
 * stop, and is shared out more evenly. */
static void fit_batches_to_cost(struct engine *engine)
{
    const struct mc_model *model = engine->sweep->job->model;
    if (!model->pointwise || model->vectorized || engine->batching.chains == 1)
        return;
    engine->batching.chains = 1;
    engine->trying = true;
    run_pass(engine, mc_sweep_target(engine->sweep));
    engine->trying = false;
    if (engine->timed_seconds <= MC_COSTLY_SECONDS * engine->timed_evaluations)
        engine->batching = engine->options->batching;
}

static int sample_chains(void *context, struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct engine *engine = context;
    struct mc_sweep *sweep = engine->sweep;
    engine->snapshot = mc_states_create(&arena, sweep->shape, sweep->chain_count);
    engine->next_checkpoint = mc_now() + engine->options->checkpoint_every;
    for (size_t i = 0; i < sweep->chain_count; i++)
        engine->made += (double)sweep->chains[i].record->transitions;
    fit_batches_to_cost(engine);
    uint64_t furthest = 0;
    for (size_t i = 0; i < sweep->chain_count; i++)
        furthest = mc_larger(furthest, sweep->chains[i].record->transitions);
    /* A batch is of chains that have come equally far. After a restart those behind catch up
     * first, so that the rest of the run has full batches. */
    if (furthest > 0 && engine->batching.chains > 1)
        run_pass(engine, furthest);
    run_pass(engine, mc_sweep_target(sweep));

    /* After a failed write, a later sync can succeed although draws were lost. */
    return engine->write_failed ? MC_OK : engine->options->checkpoint(sweep, &sweep->states, err);
}

int mc_engine_sample(struct mc_sweep *sweep, const struct mc_engine_options *options,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    struct engine engine = prepare(&arena, sweep, options, err);
    return run_on_all_ranks(&engine, sample_chains);
}
