#include "stats/order.h"

#include "parallel/ranks.h"

#include <string.h>

enum { LEAST_STRIDE = 64, MOST_BLOCKS = 1 << 16, BLOCKS_PER_JOB = 512, SHORTEST_LINE = 256 };
MC_FITS_SCRATCH(struct mc_order_reader);

static struct mc_weights plus(struct mc_weights a, struct mc_weights b)
{
    return (struct mc_weights){a.weight + b.weight, a.draws + b.draws};
}

static struct mc_weights tally_of(const struct mc_repeat *repeats, size_t count)
{
    size_t weight = 0, middles = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(repeats + i + MC_REPEATS_AHEAD);
        weight += mc_repeat_weight(repeats[i]);
        middles += mc_repeat_weight(repeats[i]) == 0;
    }
    return (struct mc_weights){weight, weight + middles};
}

static void tally_blocks(void *context, size_t job, void *scratch)
{
    const struct mc_order *order = context;
    struct mc_slice blocks = mc_part(order->blocks, BLOCKS_PER_JOB, job);
    mc_cursor_start(scratch, order->repeats);
    for (size_t block = blocks.first; block < blocks.first + blocks.count; block++) {
        struct mc_slice span = mc_part(order->count, order->stride, block);
        order->fences[block] = MC_CURSOR_AT(scratch, struct mc_repeat, span.first).value;
        for (size_t done = 0; done < span.count; done += LEAST_STRIDE) {
            size_t some = mc_smaller(LEAST_STRIDE, span.count - done);
            order->before[block + 1] =
                plus(order->before[block + 1],
                     tally_of(mc_cursor_view(scratch, span.first + done, some), some));
        }
    }
}

struct mc_order mc_order_index(const struct mc_spill_array *sorted, size_t count, double centre,
                               struct mc_arena *arena)
{
    struct mc_order order = {.repeats = sorted, .count = count};
    for (order.stride = LEAST_STRIDE; count / order.stride > MOST_BLOCKS;)
        order.stride *= 2;
    order.blocks = mc_divide_up(count, order.stride);
    order.before = MC_NEW(arena, struct mc_weights, order.blocks + 1);
    order.fences = MC_NEW(arena, double, order.blocks + 1);
    order.fences[order.blocks] = INFINITY;
    mc_each_job(sorted->work, mc_divide_up(order.blocks, BLOCKS_PER_JOB), tally_blocks, &order);
    for (size_t block = 0; block < order.blocks; block++)
        order.before[block + 1] = plus(order.before[block + 1], order.before[block]);
    order.before_stretch = MC_NEW(arena, struct mc_weights, 2 * sorted->work->ranks + 1);
    mc_order_fold(&order, centre);
    return order;
}

void mc_order_reader_start(struct mc_order_reader *reader, const struct mc_order *order)
{
    reader->order = order;
    reader->length = mc_smaller(mc_larger(order->stride, SHORTEST_LINE), MC_LONGEST_LINE);
    reader->read = 0;
}

static struct mc_order_reader *reader_of(const struct mc_order *order)
{
    struct mc_order_reader *reader = mc_scratch_of(order->repeats->work, 0);
    mc_order_reader_start(reader, order);
    return reader;
}

/* The rest of its line follows it. */
static const struct mc_repeat *repeat_at(struct mc_order_reader *reader, size_t index)
{
    const struct mc_order *order = reader->order;
    if (order->repeats->bytes.memory)
        return (const struct mc_repeat *)order->repeats->bytes.memory + index;
    size_t line = index / reader->length, held = mc_smaller(reader->read, MC_ORDER_LINES), slot = 0;
    while (slot < held && reader->lines[slot] != line)
        slot++;
    if (slot == held) {
        struct mc_slice span = mc_part(order->count, reader->length, line);
        slot = reader->read++ % MC_ORDER_LINES;
        reader->lines[slot] = line;
        mc_spill_array_get(order->repeats, span.first, span.count,
                           reader->repeats + slot * reader->length);
    }
    return reader->repeats + slot * reader->length + index % reader->length;
}

double mc_order_value(struct mc_order_reader *reader, size_t index)
{
    return repeat_at(reader, index)->value;
}

static struct mc_weights weights_before(struct mc_order_reader *reader, size_t index)
{
    size_t block = index / reader->order->stride;
    struct mc_weights sum = reader->order->before[block];
    for (size_t first = block * reader->order->stride; first < index; first += reader->length)
        sum = plus(sum,
                   tally_of(repeat_at(reader, first), mc_smaller(reader->length, index - first)));
    return sum;
}

size_t mc_order_weight_before(struct mc_order_reader *reader, size_t index)
{
    return weights_before(reader, index).weight;
}

void mc_order_fold(struct mc_order *order, double centre)
{
    struct mc_workspace *work = order->repeats->work;
    struct mc_order_reader *reader = reader_of(order);
    order->centre = centre;
    order->left = 0;
    for (size_t high = order->count; order->left < high;) {
        size_t middle = order->left + (high - order->left) / 2;
        if (mc_order_value(reader, middle) < centre)
            order->left = middle + 1;
        else
            high = middle;
    }
    struct mc_weights left = weights_before(reader, order->left);
    struct mc_weights all = order->before[order->blocks], *before = order->before_stretch;
    size_t bytes = (2 * work->ranks + 1) * sizeof *before;
    memset(before, 0, bytes);
    before[work->ranks - work->rank] = left;
    before[work->ranks + work->rank + 1] =
        (struct mc_weights){all.weight - left.weight, all.draws - left.draws};
    if (mc_with_other_ranks(work))
        mc_merge(before, bytes);
    for (size_t stretch = 0; stretch < 2 * work->ranks; stretch++)
        before[stretch + 1] = plus(before[stretch + 1], before[stretch]);
}

/* The draw that has `place` others of this rank before it. */
static double own_draw_at(const struct mc_order *order, size_t place)
{
    struct mc_order_reader *reader = reader_of(order);
    if (place + 1 == order->before[order->blocks].draws)
        return mc_order_value(reader, order->count - 1);
    size_t block = 0;
    for (size_t step = MOST_BLOCKS; step > 0; step /= 2)
        if (block + step < order->blocks && order->before[block + step].draws <= place)
            block += step;
    size_t draws = order->before[block].draws;
    for (size_t index = block * order->stride;; index++) {
        struct mc_repeat repeat = *repeat_at(reader, index);
        draws += mc_repeat_draws(repeat);
        if (draws > place || index + 1 == order->count)
            return repeat.value;
    }
}

/* The same among all draws. */
static double draw_at(const struct mc_order *order, size_t place)
{
    struct mc_workspace *work = order->repeats->work;
    const struct mc_weights *before = order->before_stretch;
    size_t stretch = 0, ranks = work->ranks;
    while (stretch + 1 < 2 * ranks && before[stretch + 1].draws <= place)
        stretch++;
    size_t holder = stretch < ranks ? ranks - 1 - stretch : stretch - ranks;
    size_t left =
        stretch < ranks ? 0 : before[ranks - holder].draws - before[ranks - 1 - holder].draws;
    double draw =
        holder == work->rank ? own_draw_at(order, place - before[stretch].draws + left) : 0;
    if (mc_with_other_ranks(work))
        mc_broadcast(&draw, sizeof draw, holder);
    return draw;
}

static size_t all_draws(const struct mc_order *order)
{
    return order->before_stretch[2 * order->repeats->work->ranks].draws;
}

double mc_order_quantile(const struct mc_order *order, double probability)
{
    /* Counting from 1 rounds as R does, which decides the tail indicators. */
    double position = 1 + (double)(all_draws(order) - 1) * probability;
    size_t above = (size_t)position;
    double share = position - (double)above, low = draw_at(order, above - 1);
    double high = share > 0 ? draw_at(order, above) : low;
    return low == high ? low : (1 - share) * low + share * high;
}

double mc_order_median(const struct mc_order *order)
{
    size_t draws = all_draws(order);
    double low = draw_at(order, (draws - 1) / 2), high = draw_at(order, draws / 2);
    return mc_midpoint(low, high);
}
