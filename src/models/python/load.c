#include "models/python/load.h"

#include "base/hash.h"
#include "base/size.h"
#include "base/stop.h"
#include "models/backend.h"
#include "models/check/trial.h"
#include "models/python/data.h"
#include "models/python/declarations.h"
#include "models/python/json.h"
#include "parallel/ranks.h"

#include <errno.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

enum { GENERATE_TRIES = 16 };
/* With room for models in single precision. */
static const double rounding = 1e-5;

struct worker {
    struct mc_python_process process;
    atomic_bool taken;
    bool loaded;
    bool agrees; /* with the reference */
    struct worker *next;
};

/* Workers outlast the threads that use them, since an import can take seconds. */
struct pool {
    pthread_mutex_t lock; /* of the arena, the list and the reference */
    struct mc_arena arena;
    struct worker *workers;
    atomic_bool traceback_shown;
    /* The first finite result of any worker, which the others must repeat. */
    const double *reference_point;
    double reference_lp;
    enum mc_python_kind reference_kind;

    struct mc_python_data data;
    json_t *description; /* the first worker's */
    json_t *generated;
    /* The points at which a worker learns the shapes of those, and a word for each. */
    struct mc_python_bytes trial_points, trial_words;
};

struct python_model {
    struct mc_model model;
    struct mc_row_functions functions;
    struct pool *pool;
};

static struct pool *pool_of(const struct mc_model *model)
{
    return ((const struct python_model *)model)->pool;
}

static void close_pool(void *context)
{
    struct pool *pool = context;
    for (struct worker *worker = pool->workers; worker; worker = worker->next)
        mc_python_dismiss(&worker->process);
    for (struct worker *worker = pool->workers; worker; worker = worker->next)
        mc_python_end(&worker->process);
    json_decref(pool->description);
    json_decref(pool->generated);
    mc_arena_free(&pool->arena);
}

/* An error is one line, so the worker prints the traceback; once for each rank. */
static int with_traceback(struct pool *pool, struct worker *worker, int status)
{
    struct mc_python_bytes none = {0};
    struct mc_error ignored;
    if (status == MC_FAILED && worker->process.id && !atomic_exchange(&pool->traceback_shown, true))
        mc_python_exchange(&worker->process, MC_PYTHON_TRACEBACK, none, none, &ignored);
    return status;
}

/* Starts an interpreter, which does not yet load the model. */
static int add_worker(const struct mc_model *model, bool first, bool taken, struct worker **added,
                      struct mc_error *err)
{
    struct pool *pool = pool_of(model);
    pthread_mutex_lock(&pool->lock);
    struct worker *worker = *added = MC_NEW(&pool->arena, struct worker, 1);
    worker->taken = taken;
    worker->next = pool->workers;
    pool->workers = worker;
    pthread_mutex_unlock(&pool->lock);
    return mc_python_start(&worker->process, model->name, first && mc_rank() == 0, err);
}

/* Leaves its description of the model as its message. */
static int load_in(struct pool *pool, struct worker *worker, struct mc_error *err)
{
    worker->loaded = true;
    return mc_python_serve_data(&pool->data, &worker->process, err);
}

static bool same_member(const json_t *a, const json_t *b, const char *key)
{
    return json_equal(json_object_get(a, key), json_object_get(b, key));
}

static int load_in_further(const struct mc_model *model, struct worker *worker,
                           struct mc_error *err)
{
    struct pool *pool = pool_of(model);
    MC_TRY(load_in(pool, worker, err));
    struct mc_python_process *process = &worker->process;
    json_auto_t *description = mc_python_json(process);
    bool same = same_member(description, pool->description, "code") &&
                same_member(description, pool->description, "parameters");
    if (same && pool->generated) {
        MC_TRY(mc_python_exchange(process, MC_PYTHON_DESCRIBE, pool->trial_points,
                                  pool->trial_words, err));
        json_auto_t *generated = mc_python_json(process);
        same = json_equal(generated, pool->generated);
    }
    return same ? MC_OK
                : mc_fail(err, MC_FAILED,
                          "its files or its variables changed while it was being loaded");
}

static int take_worker(const struct mc_model *model, void **state, struct mc_error *err)
{
    struct pool *pool = pool_of(model);
    pthread_mutex_lock(&pool->lock);
    struct worker *worker = NULL;
    for (struct worker *other = pool->workers; other; other = other->next)
        if (!other->taken && other->process.id && (!worker || other->loaded > worker->loaded))
            worker = other;
    if (worker)
        worker->taken = true;
    pthread_mutex_unlock(&pool->lock);
    int status = worker ? MC_OK : add_worker(model, false, true, &worker, err);
    if (status == MC_OK && !worker->loaded)
        status = load_in_further(model, worker, err);
    *state = worker;
    if (with_traceback(pool, worker, status) == MC_FAILED)
        return mc_fail(err, status, "model %s: %s", model->name, err->message);
    return status;
}

static void release_worker(void *state)
{
    ((struct worker *)state)->taken = false;
}

/* Gives results[rows->count][columns], which last until the thread's next call. */
static int call(const struct mc_model *model, struct mc_rows *rows, enum mc_python_kind kind,
                const uint64_t *words, size_t columns, const double **results, struct mc_error *err)
{
    struct worker *worker = rows->thread->state;
    struct mc_python_process *process = &worker->process;
    int status = mc_python_exchange(
        process, kind,
        (struct mc_python_bytes){rows->points, rows->count * rows->width * sizeof(double)},
        (struct mc_python_bytes){words, rows->count * sizeof *words}, err);
    if (status != MC_OK) {
        rows->failed = rows->count > 1 ? mc_python_current_row(process) : 0;
        return with_traceback(pool_of(model), worker, status);
    }
    if (process->message.size != rows->count * columns * sizeof(double))
        return mc_fail(err, MC_FAILED, "Python's answer has the wrong length");
    *results = process->message.start;
    return MC_OK;
}

/* Returns whether there is one from another worker. */
static bool offer_reference(struct pool *pool, const struct mc_rows *rows, enum mc_python_kind kind,
                            const double *lp)
{
    struct worker *worker = rows->thread->state;
    pthread_mutex_lock(&pool->lock);
    bool present = pool->reference_point;
    for (size_t row = 0; row < rows->count && !pool->reference_point; row++) {
        if (!isfinite(lp[row]))
            continue;
        pool->reference_point =
            mc_copy(&pool->arena, &rows->points[row * rows->width], rows->width, sizeof(double));
        pool->reference_lp = lp[row];
        pool->reference_kind = kind;
        worker->agrees = true;
    }
    pthread_mutex_unlock(&pool->lock);
    return present;
}

/* A file that makes up its data without a seed has another posterior in each process. Chains pass
 * between those, so R-hat would not notice. A noisy density differs from itself too, and passes. */
static int check_agreement(const struct mc_model *model, const struct mc_rows *rows,
                           struct mc_error *err)
{
    const struct pool *pool = pool_of(model);
    struct mc_rows one = {
        .count = 1, .width = rows->width, .points = pool->reference_point, .thread = rows->thread};
    size_t columns = pool->reference_kind == MC_PYTHON_GRADIENT ? 1 + one.width : 1;
    double lp[2];
    ((struct worker *)rows->thread->state)->agrees = true;
    for (size_t i = 0; i < 2; i++) {
        const double *results;
        MC_TRY(call(model, &one, pool->reference_kind, &(uint64_t){0}, columns, &results, err));
        lp[i] = results[0];
        if (fabs(lp[i] - pool->reference_lp) <= rounding * (1 + fabs(pool->reference_lp)))
            return MC_OK;
    }
    if (lp[0] != lp[1])
        return MC_OK;
    return mc_fail(err, MC_FAILED,
                   "at one point its log density is %g in one process and %g in another; each "
                   "loads the file anew, so seed any random numbers that it draws as it loads",
                   pool->reference_lp, lp[0]);
}

static int evaluate(const struct mc_model *model, struct mc_rows *rows, double *lp,
                    double *gradient, struct mc_error *err)
{
    size_t width = rows->width, columns = gradient ? 1 + width : 1;
    enum mc_python_kind kind = gradient ? MC_PYTHON_GRADIENT : MC_PYTHON_DENSITY;
    const double *results;
    MC_TRY(call(model, rows, kind, rows->exploring, columns, &results, err));
    for (size_t row = 0; row < rows->count; row++, results += columns) {
        lp[row] = results[0];
        if (gradient)
            memcpy(&gradient[row * width], results + 1, width * sizeof *gradient);
    }
    const struct worker *worker = rows->thread->state;
    if (worker->agrees || !offer_reference(pool_of(model), rows, kind, lp))
        return MC_OK;
    rows->failed = SIZE_MAX;
    return check_agreement(model, rows, err);
}

static int generate(const struct mc_model *model, struct mc_rows *rows, const uint64_t *seeds,
                    double *values, struct mc_error *err)
{
    size_t columns = model->generated_columns;
    const double *results;
    MC_TRY(call(model, rows, MC_PYTHON_GENERATE, seeds, columns, &results, err));
    for (size_t row = 0; row < rows->count; row++)
        memcpy(&values[row * model->columns + model->parameter_columns], &results[row * columns],
               columns * sizeof *values);
    return MC_OK;
}

static int declare(struct mc_arena *arena, struct python_model *python, struct mc_error *err)
{
    const struct pool *pool = python->pool;
    MC_TRY(mc_python_declare(arena, &python->model,
                             json_object_get(pool->description, "parameters"), pool->generated,
                             err));
    mc_model_use_rows(&python->model, &python->functions);
    return MC_OK;
}

/* Only a call tells what `generate` returns. Its points need the constraints, so the parameters
 * are declared to a copy of the model. */
static int learn_generated(struct mc_arena *arena, struct python_model copy, struct worker *worker,
                           struct mc_error *err)
{
    MC_SCOPED_ARENA(scratch);
    struct pool *pool = copy.pool;
    MC_TRY(declare(&scratch, &copy, err));
    pool->trial_points =
        (struct mc_python_bytes){mc_points_in_start_range(arena, &copy.model, GENERATE_TRIES),
                                 GENERATE_TRIES * copy.model.parameter_columns * sizeof(double)};
    pool->trial_words = (struct mc_python_bytes){MC_NEW(arena, uint64_t, GENERATE_TRIES),
                                                 GENERATE_TRIES * sizeof(uint64_t)};
    int status = mc_python_exchange(&worker->process, MC_PYTHON_DESCRIBE, pool->trial_points,
                                    pool->trial_words, err);
    if (status != MC_OK)
        return mc_fail(err, status, "when generate was tried in the start range: %s", err->message);
    pool->generated = mc_python_json(&worker->process);
    return MC_OK;
}

static int describe(struct mc_arena *arena, struct python_model *python, size_t threads,
                    struct worker **worker, struct mc_error *err)
{
    struct mc_model *model = &python->model;
    MC_TRY(add_worker(model, true, true, worker, err));
    /* The other interpreters start meanwhile. */
    for (struct worker *further; threads > 1; threads--)
        MC_TRY(add_worker(model, false, false, &further, err));
    MC_TRY(load_in(python->pool, *worker, err));
    const char *backend, *code, *inputs;
    int vectorized, gradient, generates;
    python->pool->description = mc_python_json(&(*worker)->process);
    if (json_unpack(python->pool->description, "{ss ss ss sb sb sb}", "backend", &backend, "code",
                    &code, "inputs", &inputs, "vectorized", &vectorized, "gradient", &gradient,
                    "generates", &generates) != 0)
        return mc_fail(err, MC_FAILED, "Python's description of it cannot be read");
    model->backend = backend;
    model->model_hash = mc_hash_text(mc_hash_text(0, code), inputs);
    model->vectorized = vectorized;
    python->functions = (struct mc_row_functions){.has_gradient = gradient,
                                                  .evaluate = evaluate,
                                                  .outputs = generate,
                                                  .open_thread = take_worker,
                                                  .close_thread = release_worker};
    if (generates)
        MC_TRY(learn_generated(arena, *python, *worker, err));
    return declare(arena, python, err);
}

int mc_python_load(struct mc_arena *arena, const struct mc_model_request *request,
                   struct mc_model **model, struct mc_error *err)
{
    if (access(request->name, R_OK) != 0)
        return mc_fail(err, MC_BAD_INPUT, "cannot read the model %s: %s", request->name,
                       strerror(errno));
    struct pool *pool = MC_NEW(arena, struct pool, 1);
    *pool = (struct pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                          .data = {.arena = arena, .source = request->data}};
    mc_arena_on_free(arena, close_pool, pool);
    struct python_model *python = MC_NEW(arena, struct python_model, 1);
    *python = (struct python_model){.model = {.name = mc_strdup(arena, request->name),
                                              .simd = request->simd,
                                              .pointwise = true,
                                              .batched = true,
                                              .thread_safe = true},
                                    .pool = pool};
    *model = &python->model;
    struct worker *worker;
    int status = describe(arena, python, request->threads, &worker, err);
    if (mc_rank() == 0)
        with_traceback(pool, worker, status);
    release_worker(worker);
    if (status == MC_OK || status == MC_STOPPED)
        return status;
    return mc_fail(err, MC_BAD_INPUT, "model %s: %s", request->name, err->message);
}
