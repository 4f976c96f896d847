/* For back ends on plain doubles: gathers the active lanes into rows, and scatters the results. */
#include "models/rows.h"

#include "base/size.h"
#include "models/backend.h"

#include <math.h>

/* Up to a block of a call's vectors. */
struct gathered {
    struct mc_rows rows;
    size_t lanes;
    size_t *vector, *lane; /* of each row */
    uint64_t *words;       /* rows.exploring, or the seeds */
    double *lp, *results;
};

static size_t point_width(const struct mc_model *model)
{
    return model->constraints ? model->parameter_columns : model->dim;
}

size_t mc_row_arrays_size(const struct mc_model *model)
{
    return model->rows ? 4 + point_width(model) + mc_larger(model->columns, model->dim) : 0;
}

/* Takes the vectors from `first` on of from[vectors][stride]. */
static struct gathered gather(const struct mc_model *model, const struct mc_model_call *call,
                              size_t first, const double *from, size_t stride)
{
    struct mc_model_thread *thread = call->thread;
    size_t lanes = mc_simd_lanes(model->simd), most = thread->block * lanes;
    size_t width = point_width(model), count = 0;
    struct gathered g = {.lanes = lanes, .vector = thread->row_arrays};
    g.lane = g.vector + most;
    g.words = (uint64_t *)(g.lane + most);
    g.lp = (double *)(g.words + most);
    double *points = g.lp + most;
    g.results = points + most * width;

    const int64_t *active = call->active, *exploring = model->batched ? thread->exploring : NULL;
    for (size_t v = first, end = mc_smaller(first + thread->block, call->vectors); v < end; v++) {
        for (size_t lane = 0; lane < lanes; lane++) {
            if (!active[v * lanes + lane])
                continue;
            for (size_t i = 0; i < width; i++)
                points[count * width + i] = from[(v * stride + i) * lanes + lane];
            g.words[count] = exploring && exploring[v * lanes + lane];
            g.vector[count] = v;
            g.lane[count++] = lane;
        }
    }
    g.rows = (struct mc_rows){count, width, points, g.words, count == 1 ? 0 : SIZE_MAX, thread};
    return g;
}

/* The first `width` columns of from[rows][stride] go to to[vectors][width]. */
static void scatter(const struct gathered *g, const double *from, size_t stride, double *to,
                    size_t width)
{
    for (size_t row = 0; row < g->rows.count; row++, from += stride) {
        double *first = &to[g->vector[row] * width * g->lanes + g->lane[row]];
        for (size_t i = 0; i < width; i++)
            first[i * g->lanes] = from[i];
    }
}

static void fill_with_nan(double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

static bool ready(const struct mc_model *model, struct mc_model_thread *thread)
{
    if (!thread->opened && model->rows->open_thread) {
        thread->opened = true;
        thread->status = model->rows->open_thread(model, &thread->state, &thread->error);
        if (thread->status == MC_OK && model->rows->close_thread)
            mc_arena_on_free(thread->arena, model->rows->close_thread, thread->state);
    }
    return thread->status == MC_OK;
}

/* " at a = 1", or "" if the point is not known. */
static const char *place_of_failure(struct mc_arena *arena, const struct mc_model *model,
                                    const struct mc_rows *rows)
{
    if (rows->failed >= rows->count)
        return "";
    struct mc_rows one = {1,    rows->width, rows->points + rows->failed * rows->width,
                          NULL, 0,           rows->thread};
    double *values = MC_NEW(arena, double, model->columns);
    struct mc_error ignored;
    if (!model->constraints && model->rows->outputs(model, &one, NULL, values, &ignored) != MC_OK)
        return "";
    return mc_sprintf(arena, " at %s",
                      mc_model_point_text(arena, model, model->constraints ? one.points : values));
}

static void note_status(const struct mc_model *model, const struct mc_rows *rows, int status,
                        struct mc_model_thread *thread)
{
    thread->status = status;
    if (status == MC_OK || status == MC_STOPPED)
        return;
    MC_SCOPED_ARENA(arena);
    mc_error_set(&thread->error, "model %s failed%s: %s", model->name,
                 place_of_failure(&arena, model, rows), thread->error.message);
}

static void gradient_by_rows(const struct mc_model *model, const struct mc_model_call *call,
                             void *lp, void *gradient)
{
    struct mc_model_thread *thread = call->thread;
    size_t width = point_width(model);
    for (size_t first = 0; first < call->vectors; first += thread->block) {
        struct gathered g = gather(model, call, first, call->position, width);
        if (g.rows.count && ready(model, thread))
            note_status(model, &g.rows,
                        model->rows->evaluate(model, &g.rows, g.lp, gradient ? g.results : NULL,
                                              &thread->error),
                        thread);
        if (thread->status != MC_OK) {
            fill_with_nan(g.lp, g.rows.count);
            fill_with_nan(g.results, g.rows.count * width);
        }
        scatter(&g, g.lp, 1, lp, 1);
        if (gradient)
            scatter(&g, g.results, width, gradient, width);
    }
}

static void density_by_rows(const struct mc_model *model, const struct mc_model_call *call,
                            void *lp)
{
    gradient_by_rows(model, call, lp, NULL);
}

static void outputs_by_rows(const struct mc_model *model, const struct mc_model_call *call,
                            const uint64_t *seeds, void *values)
{
    struct mc_model_thread *thread = call->thread;
    size_t columns = model->columns, known = model->constraints ? model->parameter_columns : 0;
    for (size_t first = 0; first < call->vectors; first += thread->block) {
        struct gathered g = known ? gather(model, call, first, values, columns)
                                  : gather(model, call, first, call->position, model->dim);
        for (size_t row = 0; row < g.rows.count; row++) {
            for (size_t i = 0; i < columns; i++)
                g.results[row * columns + i] = i < known ? g.rows.points[row * known + i] : NAN;
            g.words[row] = seeds ? seeds[g.vector[row] * g.lanes + g.lane[row]] : 0;
        }
        if (g.rows.count && ready(model, thread))
            note_status(model, &g.rows,
                        model->rows->outputs(model, &g.rows, seeds ? g.words : NULL, g.results,
                                             &thread->error),
                        thread);
        scatter(&g, g.results, columns, values, seeds ? columns : model->parameter_columns);
    }
}

static void constrain_by_rows(const struct mc_model *model, const struct mc_model_call *call,
                              void *values)
{
    outputs_by_rows(model, call, NULL, values);
}

void mc_model_use_rows(struct mc_model *model, const struct mc_row_functions *rows)
{
    model->rows = rows;
    model->density = density_by_rows;
    model->gradient = rows->has_gradient ? gradient_by_rows : NULL;
    model->outputs = outputs_by_rows;
    model->constrain = constrain_by_rows;
    if (model->constraints)
        mc_model_use_constraints(model);
}
