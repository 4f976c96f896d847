#include "moves/births.h"

#include "engine/angles.h"

enum { WIDE, OF_PLACE, FIRST_REMEMBERED, COMPONENTS = FIRST_REMEMBERED + MC_REMEMBERED_ROWS };
/* In scales from the centre. */
static const double remote_distance = 4;

struct mc_births mc_births_describe(struct mc_layout *layout, const struct mc_count *count)
{
    size_t size = 2 * count->width;
    struct mc_births births = {.count = count, .wide = mc_layout_state(layout, size)};
    births.places = mc_layout_state(layout, count->most * size);
    births.remembered = mc_layout_state(layout, MC_REMEMBERED_ROWS * size);
    births.of_place = mc_layout_scratch(layout, size);
    births.source = mc_layout_scratch(layout, size);
    births.row = mc_layout_scratch(layout, count->width);
    return births;
}

static double weight_of(size_t c)
{
    return c < FIRST_REMEMBERED ? 0.25 : 0.5 / MC_REMEMBERED_ROWS;
}

static const mc_real *component(const struct mc_births *births, size_t v, size_t c)
{
    size_t size = 2 * births->count->width;
    if (c < FIRST_REMEMBERED)
        return c == WIDE ? &births->wide[v * size] : births->of_place;
    return &births->remembered[(v * MC_REMEMBERED_ROWS + c - FIRST_REMEMBERED) * size];
}

static double period_of(const struct mc_births *births, const struct mc_batch *batch, size_t i)
{
    return batch->model->period ? batch->model->period[births->count->rows[i]] : 0;
}

/* Of births->row. */
static mc_real log_density(const struct mc_births *births, const struct mc_batch *batch, size_t v)
{
    size_t width = births->count->width;
    mc_real terms[COMPONENTS];
    for (size_t c = 0; c < COMPONENTS; c++) {
        const mc_real *centre = component(births, v, c), *scale = centre + width;
        struct mc_product inverse = mc_empty_product();
        mc_multiply(&inverse, 1 / weight_of(c));
        for (size_t i = 0; i < width; i++) {
            mc_real x = mc_nearest_image(births->row[i], centre[i], period_of(births, batch, i));
            mc_real base = 2 + mc_square((x - centre[i]) / scale[i]);
            mc_multiply(&inverse, scale[i] * base * mc_sqrt(base));
        }
        terms[c] = -mc_log_product(inverse);
    }
    return mc_log_sum_exp_of(terms, COMPONENTS);
}

/* Into births->row, in the lanes of `born`. */
static void draw_row(const struct mc_births *births, struct mc_batch *batch, size_t v, mc_mask born,
                     const struct mc_row_proposal *proposal)
{
    size_t width = births->count->width;
    mc_real choice = mc_random_uniform(&batch->random[v]), *source = births->source;
    for (size_t c = 0; c < COMPONENTS; choice -= weight_of(c++))
        mc_copy_where(choice > 0, component(births, v, c), source, 2 * width);
    for (size_t i = 0; i < width; i++) {
        mc_real u = mc_random_uniform(&batch->random[v]);
        mc_real t = (2 * u - 1) / mc_sqrt(2 * u * (1 - u)), offset = source[width + i] * t;
        births->row[i] = mc_select(born, source[i] + offset, births->row[i]);
        proposal->remote[v] |= born & (mc_abs(t) > remote_distance);
        double period = period_of(births, batch, i);
        if (period > 0)
            proposal->valid[v] &= ~(born & (mc_abs(offset) > period / 2));
    }
}

void mc_read_row(const struct mc_count *count, const mc_real *position, mc_real place, mc_real *row)
{
    for (size_t r = 0; r < count->most; r++) {
        mc_mask lanes = place == (double)r;
        for (size_t i = 0; mc_any(lanes) && i < count->width; i++)
            row[i] = mc_select(lanes, position[count->rows[r * count->width + i]], row[i]);
    }
}

static void write_row(const struct mc_count *count, const mc_real *row, mc_real place,
                      mc_real *position)
{
    for (size_t r = 0; r < count->most; r++) {
        mc_mask lanes = place == (double)r;
        for (size_t i = 0; mc_any(lanes) && i < count->width; i++)
            mc_copy_where(lanes, &row[i], &position[count->rows[r * count->width + i]], 1);
    }
}

/* The rows after `place`, of `rows`, make room for a birth or close up after a death. */
static void shift_rows(const struct mc_count *count, const mc_real *from, mc_mask born,
                       mc_real place, mc_real rows, mc_real *to)
{
    for (size_t r = 1, width = count->width; r < count->most && mc_any(rows > (double)r); r++) {
        mc_mask shifted = (place < (double)r) & (rows > (double)r);
        const size_t *later = &count->rows[r * width], *earlier = later - width;
        for (size_t i = 0; i < width; i++) {
            mc_copy_where(shifted & born, &from[earlier[i]], &to[later[i]], 1);
            mc_copy_where(shifted & ~born, &from[later[i]], &to[earlier[i]], 1);
        }
    }
}

/* Births and deaths are equally likely, and both choose the place among the rows of the larger
 * state in the same way. The rest is a permutation. So the ratio lacks only the row's density. */
void mc_propose_birth_or_death(const struct mc_births *births, struct mc_batch *batch, size_t v,
                               const struct mc_row_proposal *proposal)
{
    const struct mc_count *count = births->count;
    size_t size = 2 * count->width;
    const mc_real *position = &batch->position[v * batch->dim];
    mc_real *point = mc_row_proposal_begin(proposal, batch, v);
    mc_mask born = mc_random_uniform(&batch->random[v]) < 0.5;
    mc_real rows = mc_count_at(count, position) + mc_indicator(born);
    proposal->valid[v] &= (rows > (double)count->least) & (rows <= (double)count->most);
    /* Half of them are at the end, as suits nested models. */
    mc_real place = mc_min(mc_floor(2 * rows * mc_random_uniform(&batch->random[v])), rows - 1);

    mc_copy_all(component(births, v, WIDE), births->of_place, size);
    for (size_t r = 0; r < count->most; r++)
        if (mc_any(place == (double)r))
            mc_copy_where(place == (double)r, &births->places[(v * count->most + r) * size],
                          births->of_place, size);
    mc_read_row(count, position, place, births->row);
    draw_row(births, batch, v, born, proposal);
    mc_real log_q = log_density(births, batch, v);
    proposal->hastings[v] = mc_select(born, -log_q, log_q);

    shift_rows(count, position, born, place, rows, point);
    write_row(count, births->row, mc_select(born, place, rows - 1), point);
    point[count->coordinate] = mc_select(born, rows, rows - 1);
}

void mc_propose_swap(const struct mc_births *births, struct mc_batch *batch, size_t v,
                     const struct mc_row_proposal *proposal)
{
    const struct mc_count *count = births->count;
    const mc_real *position = &batch->position[v * batch->dim];
    mc_real *point = mc_row_proposal_begin(proposal, batch, v), rows = mc_count_at(count, point);
    mc_real first = mc_floor(rows * mc_random_uniform(&batch->random[v]));
    mc_real second = mc_floor((rows - 1) * mc_random_uniform(&batch->random[v]));
    second += mc_indicator(second >= first);
    proposal->valid[v] &= rows >= 2;
    /* A row may hold what another place was never meant to. */
    proposal->remote[v] = proposal->valid[v];
    mc_read_row(count, position, first, births->row);
    write_row(count, births->row, second, point);
    mc_read_row(count, position, second, births->row);
    write_row(count, births->row, first, point);
}
