#include "adapt/birth_learning.h"

#include "adapt/windows.h"
#include "base/size.h"

enum { FIRST_WINDOW = 50, LEAST_POINTS = 20 };

struct mc_birth_learning mc_birth_learning_describe(struct mc_layout *layout,
                                                    const struct mc_count *count)
{
    struct mc_birth_learning learning = {.births = mc_births_describe(layout, count)};
    learning.moments = mc_moments_describe_many(layout, count->most, count->width, false);
    return learning;
}

static void cover_start_range(const struct mc_model *model, const struct mc_count *count,
                              size_t place, mc_real *component)
{
    for (size_t i = 0; i < count->width; i++) {
        size_t at = count->rows[place * count->width + i];
        component[i] = mc_splat(mc_start_centre(model, at));
        component[count->width + i] = mc_splat((model->start_high[at] - model->start_low[at]) / 3);
    }
}

void mc_birth_learning_start(const struct mc_birth_learning *learning, const struct mc_batch *batch)
{
    const struct mc_births *births = &learning->births;
    const struct mc_count *count = births->count;
    size_t size = 2 * count->width;
    for (size_t v = 0; v < batch->vectors; v++)
        cover_start_range(batch->model, count, count->least, &births->wide[v * size]);
    for (size_t i = 0; i < batch->vectors * MC_REMEMBERED_ROWS; i++)
        cover_start_range(batch->model, count, i % MC_REMEMBERED_ROWS % count->most,
                          &births->remembered[i * size]);
    for (size_t i = 0; i < batch->vectors * count->most; i++)
        cover_start_range(batch->model, count, i % count->most, &births->places[i * size]);
}

static void observe(const struct mc_birth_learning *learning, const mc_real *position, size_t v)
{
    const struct mc_count *count = learning->births.count;
    mc_real rows = mc_count_at(count, position), *row = learning->births.row;
    for (size_t r = 0; r < count->most && mc_any(rows > (double)r); r++) {
        for (size_t i = 0; i < count->width; i++)
            row[i] = position[count->rows[r * count->width + i]];
        mc_moments_add(&learning->moments, v * count->most + r, rows > (double)r, row);
    }
}

/* A place that was seldom filled is taken to be like the one before. */
static void refit(const struct mc_birth_learning *learning, size_t v)
{
    const struct mc_running_moments *moments = &learning->moments;
    size_t most = learning->births.count->most, width = moments->dim;
    mc_real *variance = learning->births.row;
    for (size_t r = 0, at = v * most; r < most; r++, at++) {
        mc_real *fit = &learning->births.places[at * 2 * width];
        if (r > 0)
            mc_copy_all(fit - 2 * width, fit, 2 * width);
        mc_moments_estimate(moments, at, variance);
        for (size_t i = 0; i < width; i++) {
            mc_mask known = (moments->count[at] >= LEAST_POINTS) & (variance[i] > 0) &
                            mc_is_finite(variance[i]);
            fit[i] = mc_select(known, moments->mean[at * width + i], fit[i]);
            fit[width + i] = mc_select(known, mc_sqrt(variance[i]), fit[width + i]);
        }
        mc_moments_clear(moments, at, ~(mc_mask){0});
    }
}

/* A row that only some draws have, such as a weak signal's, is so born again where it was. */
static void remember(const struct mc_births *births, struct mc_batch *batch, size_t v, size_t entry,
                     const mc_real *scale)
{
    const struct mc_count *count = births->count;
    size_t width = count->width;
    const mc_real *position = &batch->position[v * batch->dim];
    mc_real *component = &births->remembered[(v * MC_REMEMBERED_ROWS + entry) * 2 * width];
    mc_real rows = mc_count_at(count, position);
    mc_real place = mc_select(rows > 0, mc_floor(rows * mc_random_uniform(&batch->random[v])), -1);
    mc_read_row(count, position, place, component);
    mc_read_row(count, &scale[v * batch->dim], place, component + width);
}

void mc_birth_learning_update(const struct mc_birth_learning *learning, struct mc_batch *batch,
                              const mc_real *scale)
{
    uint64_t now = batch->transition, warmup = batch->options->warmup;
    struct mc_window window = mc_window_at((struct mc_schedule){{0, warmup}, FIRST_WINDOW, 2}, now);
    /* The rows that remain are from the second half of warm-up. */
    uint64_t pause = mc_larger(warmup / 2 / MC_REMEMBERED_ROWS, 1);
    for (size_t v = 0; v < batch->vectors; v++) {
        observe(learning, &batch->position[v * batch->dim], v);
        if (now + 1 == window.end)
            refit(learning, v);
        if ((now + 1) % pause == 0)
            remember(&learning->births, batch, v, now / pause % MC_REMEMBERED_ROWS, scale);
    }
}
