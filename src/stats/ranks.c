/* Both rankings from one sort. Going outward from the median, each side is in the order of its
 * distances already, so a merge of the sides gives the folded order. That order is cut into bands,
 * which are ranked apart. Tied repeats share a rank, even across bands. */
#include "stats/order.h"
#include "stats/scatter.h"

#include <math.h>
#include <string.h>

enum { BAND = MC_SCATTER_BATCH, LEFT = 0, RIGHT = 1, PADDED = BAND + 2 * MC_WIDEST };

struct ranking {
    const struct mc_order *order;
    double centre, total;
    size_t length[2];   /* of each side */
    size_t left_weight; /* of the left side */
    size_t inward[2];   /* the weight on each side that ranks nearer the centre hold */
    size_t below;       /* the weight on the left sides of all ranks */
    struct mc_scatter scatter;
};

/* The band's left repeats and then its right repeats, each outward and between two sentinels. */
struct scratch {
    struct mc_cursor cursor;
    int64_t values[PADDED], distances[PADDED]; /* the bits of doubles */
    uint32_t weights[PADDED], merged[PADDED];
    size_t numbers[PADDED];
    double bulk[PADDED], folded[PADDED];
    struct mc_repeat repeats[BAND];
    struct mc_scatter_scratch scatter;
};
MC_FITS_SCRATCH(struct scratch);

static int64_t bits_of(double value)
{
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* What a side is ordered by: the distance from the centre, or the value with an outward sign. */
static double key_at(const struct ranking *r, int side, size_t step, bool folded)
{
    size_t first_right = r->length[LEFT];
    double value = mc_order_value(r->order, side ? first_right + step : first_right - 1 - step);
    return folded ? fabs(value - r->centre) : side ? value : -value;
}

static size_t weight_within(const struct ranking *r, int side, size_t steps,
                            struct mc_cursor *cursor)
{
    size_t first_right = r->length[LEFT];
    return r->inward[side] +
           (side ? mc_order_weight_before(r->order, first_right + steps, cursor) - r->left_weight
                 : r->left_weight - mc_order_weight_before(r->order, first_right - steps, cursor));
}

/* The weight of a side up to `edge`, after the edge has moved past all repeats that have this key.
 */
static size_t weight_past_ties(const struct ranking *r, int side, size_t edge, bool outward,
                               double key, bool folded, struct mc_cursor *cursor)
{
    size_t room = outward ? r->length[side] - edge : edge, ties = 0;
    bool growing = true;
    for (size_t leap = 1; leap > 0; leap = growing ? 2 * leap : leap / 2) {
        size_t reach = ties + leap;
        if (reach <= room &&
            key_at(r, side, outward ? edge + reach - 1 : edge - reach, folded) == key)
            ties = reach;
        else
            growing = false;
    }
    return weight_within(r, side, outward ? edge + ties : edge - ties, cursor);
}

/* How many of the first `count` repeats in the folded order are on the left, which wins ties. */
static size_t left_among(const struct ranking *r, size_t count)
{
    size_t low = count - mc_smaller(count, r->length[RIGHT]);
    size_t high = mc_smaller(count, r->length[LEFT]);
    while (low < high) {
        size_t left = low + (high - low) / 2;
        if (key_at(r, LEFT, left, true) <= key_at(r, RIGHT, count - left - 1, true))
            low = left + 1;
        else
            high = left;
    }
    return low;
}

/* The weights inward of a stretch of repeats, of its first tie, and of the end of its last tie. */
struct bounds {
    size_t start, first_tie, last_tie;
};

/* Each repeat's balance is base + sign * (the weight before its tie + the weight through it).
 * Repeat k is at index order[k], or k if there is no order. */
static inline void balance_ties(const int64_t *keys, const uint32_t *weights, const uint32_t *order,
                                size_t count, struct bounds bounds, int64_t base, int64_t sign,
                                double *balances)
{
    size_t through = bounds.start, before = bounds.first_tie;
    for (size_t k = 0, first = 0; k < count; k++) {
        size_t index = order ? order[k] : k;
        through += weights[index];
        if (k + 1 == count)
            through = bounds.last_tie;
        else if (keys[order ? order[k + 1] : k + 1] == keys[index])
            continue;
        double balance = (double)(base + sign * (int64_t)(before + through));
        balances[k] = balance;
        if (__builtin_expect(first < k, 0))
            for (; first < k; first++)
                balances[first] = balance;
        first = k + 1;
        before = through;
    }
}

/* Puts a side's part of a band at index `at`, with its bulk scores. Returns the weight inward. */
static size_t score_side(const struct ranking *r, int side, struct mc_slice steps, size_t at,
                         struct scratch *s)
{
    size_t end = steps.first + steps.count, first_right = r->length[LEFT];
    const struct mc_repeat *repeats =
        mc_spill_array_view(r->order->repeats, side ? first_right + steps.first : first_right - end,
                            steps.count, s->repeats);
    double centre = r->centre;
    for (size_t i = 0; i < steps.count; i++) {
        struct mc_repeat repeat = repeats[side ? i : steps.count - 1 - i];
        s->values[at + i] = bits_of(repeat.value);
        s->distances[at + i] = bits_of(fabs(repeat.value - centre));
        s->weights[at + i] = (uint32_t)mc_repeat_weight(repeat);
        s->numbers[at + i] = mc_repeat_number(repeat);
    }
    s->distances[at - 1] = -1;
    s->distances[at + steps.count] = INT64_MAX;

    struct bounds bounds = {.start = weight_within(r, side, steps.first, &s->cursor)};
    if (steps.count == 0)
        return bounds.start;
    double inner = key_at(r, side, steps.first, false), outer = key_at(r, side, end - 1, false);
    bounds.first_tie = weight_past_ties(r, side, steps.first, false, inner, false, &s->cursor);
    bounds.last_tie = weight_past_ties(r, side, end, true, outer, false, &s->cursor);
    balance_ties(s->values + at, s->weights + at, NULL, steps.count, bounds,
                 2 * (int64_t)r->below - (int64_t)r->total, side ? 1 : -1, s->bulk + at);
    r->order->repeats->work->kernels->normal_scores(s->bulk + at, steps.count, r->total);
    return bounds.start;
}

/* From both ends at once, since each step must wait for the one before. */
static void merge_sides(const int64_t *distances, const struct mc_slice sides[2], uint32_t *merged)
{
    size_t left = sides[LEFT].first, last_left = left + sides[LEFT].count - 1;
    size_t right = sides[RIGHT].first, last_right = right + sides[RIGHT].count - 1;
    size_t count = sides[LEFT].count + sides[RIGHT].count;
    for (size_t k = 0; 2 * k < count; k++) {
        size_t front = distances[left] <= distances[right];
        merged[k] = (uint32_t)(right + (-front & (left - right)));
        left += front;
        right += 1 - front;
        size_t back = distances[last_left] > distances[last_right];
        merged[count - 1 - k] = (uint32_t)(last_right + (-back & (last_left - last_right)));
        last_left -= back;
        last_right -= 1 - back;
    }
}

static void score_band(void *context, size_t job, void *scratch)
{
    struct ranking *r = context;
    struct mc_workspace *work = r->order->repeats->work;
    struct scratch *s = scratch;
    struct mc_slice band = mc_part(r->order->count, BAND, job);
    size_t left = left_among(r, band.first);
    size_t left_count = left_among(r, band.first + band.count) - left;
    if (work->status != MC_OK)
        return;
    struct mc_slice steps[2] = {{left, left_count}, {band.first - left, band.count - left_count}};
    struct mc_slice places[2] = {{1, left_count}, {left_count + 3, steps[RIGHT].count}};
    struct bounds bounds = {0};
    mc_cursor_start(&s->cursor, r->order->repeats);
    for (int side = LEFT; side <= RIGHT; side++)
        bounds.start += score_side(r, side, steps[side], places[side].first, s);

    merge_sides(s->distances, places, s->merged);
    double inner, outer;
    memcpy(&inner, &s->distances[s->merged[0]], sizeof inner);
    memcpy(&outer, &s->distances[s->merged[band.count - 1]], sizeof outer);
    for (int side = LEFT; side <= RIGHT; side++) {
        size_t first = steps[side].first, end = first + steps[side].count;
        bounds.first_tie += weight_past_ties(r, side, first, false, inner, true, &s->cursor);
        bounds.last_tie += weight_past_ties(r, side, end, true, outer, true, &s->cursor);
    }
    balance_ties(s->distances, s->weights, s->merged, band.count, bounds, -(int64_t)r->total, 1,
                 s->folded);
    work->kernels->normal_scores(s->folded, band.count, r->total);

    for (size_t k = 0; k < band.count; k++) {
        size_t index = s->merged[k];
        s->scatter.entries[k] =
            (struct mc_numbered_scores){s->numbers[index], {s->bulk[index], s->folded[k]}};
    }
    mc_scatter_add(&r->scatter, band.count, &s->scatter);
}

void mc_order_scores(const struct mc_order *order, const struct mc_spill_array *scores)
{
    MC_SCOPED_ARENA(arena);
    struct mc_workspace *work = scores->work;
    const struct mc_weights *middle = order->before_stretch + work->ranks;
    const struct mc_weights *left_end = middle - work->rank;
    struct ranking ranking = {
        .order = order,
        .centre = order->centre,
        .total = (double)middle[work->ranks].weight,
        .length = {order->left, order->count - order->left},
        .left_weight = left_end->weight - left_end[-1].weight,
        .inward = {middle->weight - left_end->weight, middle[work->rank].weight - middle->weight},
        .below = middle->weight,
        .scatter = mc_scatter_begin(scores, &arena),
    };
    mc_each_job(work, mc_divide_up(order->count, BAND), score_band, &ranking);
    mc_scatter_end(&ranking.scatter);
}
