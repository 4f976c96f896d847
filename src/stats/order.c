#include "stats/order.h"

#include <math.h>

enum { LEAST_STRIDE = 64, MOST_BLOCKS = 1 << 16, BLOCKS_PER_JOB = 512 };

static struct mc_weights tally_of(struct mc_cursor *cursor, struct mc_slice span)
{
    enum { AT_ONCE = MC_CURSOR_BYTES / sizeof(struct mc_repeat) };
    size_t weight = 0, middles = 0;
    for (size_t part = 0; part * AT_ONCE < span.count; part++) {
        struct mc_slice some = mc_part(span.count, AT_ONCE, part);
        const struct mc_repeat *repeats =
            mc_cursor_view(cursor, span.first + some.first, some.count);
        for (size_t i = 0; i < some.count; i++) {
            weight += mc_repeat_weight(repeats[i]);
            middles += (mc_repeat_weight(repeats[i]) - 1) >> 63;
        }
    }
    return (struct mc_weights){weight, weight + middles};
}

static void tally_blocks(void *context, size_t job, void *scratch)
{
    const struct mc_order *order = context;
    struct mc_slice blocks = mc_part(order->blocks, BLOCKS_PER_JOB, job);
    mc_cursor_start(scratch, order->repeats);
    for (size_t block = blocks.first; block < blocks.first + blocks.count; block++)
        order->before[block + 1] = tally_of(scratch, mc_part(order->count, order->stride, block));
}

struct mc_order mc_order_index(const struct mc_spill_array *sorted, size_t count,
                               struct mc_arena *arena)
{
    struct mc_order order = {.repeats = sorted, .count = count};
    order.stride = mc_larger(LEAST_STRIDE, count / MOST_BLOCKS);
    order.blocks = mc_divide_up(count, order.stride);
    order.before = MC_NEW(arena, struct mc_weights, order.blocks + 1);
    mc_each_job(sorted->work, mc_divide_up(order.blocks, BLOCKS_PER_JOB), tally_blocks, &order);
    for (size_t block = 0; block < order.blocks; block++) {
        order.before[block + 1].weight += order.before[block].weight;
        order.before[block + 1].draws += order.before[block].draws;
    }
    return order;
}

double mc_order_value(const struct mc_order *order, size_t index)
{
    struct mc_repeat buffer;
    return ((const struct mc_repeat *)mc_spill_array_view(order->repeats, index, 1, &buffer))
        ->value;
}

size_t mc_order_weight_before(const struct mc_order *order, size_t index, struct mc_cursor *cursor)
{
    struct mc_slice rest = {index - index % order->stride, index % order->stride};
    return order->before[index / order->stride].weight + tally_of(cursor, rest).weight;
}

/* The draw that has `place` others before it. */
static double draw_at(const struct mc_order *order, size_t place)
{
    size_t block = 0;
    for (size_t step = MOST_BLOCKS; step > 0; step /= 2)
        if (block + step < order->blocks && order->before[block + step].draws <= place)
            block += step;
    struct mc_cursor *cursor = mc_scratch_of(order->repeats->work, 0);
    mc_cursor_start(cursor, order->repeats);
    size_t draws = order->before[block].draws;
    for (size_t index = block * order->stride;; index++) {
        struct mc_repeat repeat = MC_CURSOR_AT(cursor, struct mc_repeat, index);
        draws += mc_larger(1, mc_repeat_weight(repeat));
        if (draws > place || index + 1 == order->count)
            return repeat.value;
    }
}

double mc_order_quantile(const struct mc_order *order, double probability)
{
    /* Counting from 1 rounds as R does, which decides the tail indicators. */
    double position = 1 + (double)(order->before[order->blocks].draws - 1) * probability;
    size_t above = (size_t)position;
    double share = position - (double)above, low = draw_at(order, above - 1);
    double high = share > 0 ? draw_at(order, above) : low;
    return low == high ? low : (1 - share) * low + share * high;
}

double mc_order_median(const struct mc_order *order)
{
    size_t draws = order->before[order->blocks].draws;
    double low = draw_at(order, (draws - 1) / 2), high = draw_at(order, draws / 2);
    return isfinite(low + high) ? (low + high) / 2 : low / 2 + high / 2;
}
