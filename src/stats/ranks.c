/* Both rankings from one sort. Going outward from the median, each side is in the order of its
 * distances already, so a merge of the sides gives the folded order. That order is cut into bands,
 * which are ranked apart. Tied repeats share a rank, even across bands. */
#include "stats/order.h"
#include "stats/scatter.h"

#include <math.h>
#include <string.h>

enum { BAND = MC_SCATTER_BATCH, LEFT = 0, RIGHT = 1, PADDED = BAND + 4 * MC_WIDEST };

struct ranking {
    const struct mc_order *order;
    double centre, total;
    size_t length[2];    /* of each side */
    size_t left_weight;  /* of the left side */
    size_t inward[2];    /* the weight on each side that ranks nearer the centre hold */
    size_t below;        /* the weight on the left sides of all ranks */
    const double *table; /* of scores, or NULL */
    struct mc_scatter scatter;
};

/* The band's left repeats and then its right repeats, each outward and between two sentinels. */
struct scratch {
    struct mc_order_reader reader;
    int64_t values[PADDED], distances[PADDED]; /* the bits of doubles */
    uint64_t tags[PADDED];
    uint32_t merged[PADDED];
    uint32_t ties[BAND]; /* each k whose key is that of the one before */
    int64_t balances[PADDED];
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
static double key_at(const struct ranking *r, int side, size_t step, bool folded,
                     struct mc_order_reader *reader)
{
    size_t first_right = r->length[LEFT];
    double value = mc_order_value(reader, side ? first_right + step : first_right - 1 - step);
    return folded ? fabs(value - r->centre) : side ? value : -value;
}

static size_t weight_within(const struct ranking *r, int side, size_t steps,
                            struct mc_order_reader *reader)
{
    size_t first_right = r->length[LEFT];
    return r->inward[side] +
           (side ? mc_order_weight_before(reader, first_right + steps) - r->left_weight
                 : r->left_weight - mc_order_weight_before(reader, first_right - steps));
}

/* The weight of a side up to `edge`, after the edge has moved past all repeats that have this key.
 */
static size_t weight_past_ties(const struct ranking *r, int side, size_t edge, bool outward,
                               double key, bool folded, struct mc_order_reader *reader)
{
    size_t room = outward ? r->length[side] - edge : edge, ties = 0;
    bool growing = true;
    for (size_t leap = 1; leap > 0; leap = growing ? 2 * leap : leap / 2) {
        size_t reach = ties + leap;
        if (reach <= room &&
            key_at(r, side, outward ? edge + reach - 1 : edge - reach, folded, reader) == key)
            ties = reach;
        else
            growing = false;
    }
    return weight_within(r, side, outward ? edge + ties : edge - ties, reader);
}

/* Unless the two are close, the fences around them tell without a read. */
static bool left_comes_first(const struct ranking *r, size_t left, size_t right,
                             struct mc_order_reader *reader)
{
    const double *below = r->order->fences + (r->length[LEFT] - 1 - left) / r->order->stride;
    const double *above = r->order->fences + (r->length[LEFT] + right) / r->order->stride;
    return r->centre - below[0] <= above[0] - r->centre ||
           (r->centre - below[1] <= above[1] - r->centre &&
            key_at(r, LEFT, left, true, reader) <= key_at(r, RIGHT, right, true, reader));
}

/* How many of the first `count` repeats in the folded order are on the left, which wins ties. */
static size_t left_among(const struct ranking *r, size_t count, struct mc_order_reader *reader)
{
    size_t low = count - mc_smaller(count, r->length[RIGHT]);
    size_t high = mc_smaller(count, r->length[LEFT]);
    while (low < high) {
        size_t left = low + (high - low) / 2;
        if (left_comes_first(r, left, count - left - 1, reader))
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

/* Repeats in rising order of their keys, between two sentinels: number k is at index order[k], or
 * at k if there is no order. A balance is a base + the weight before a tie + the weight through it.
 */
struct sequence {
    struct mc_slice span;
    const uint32_t *order;
    const int64_t *keys;
    size_t ties; /* listed in the scratch */
    size_t weight;
};

static size_t place_of(const struct sequence *sequence, size_t k)
{
    return sequence->order ? sequence->order[k] : k;
}

static inline int64_t weight_of(uint64_t tag)
{
    return (int64_t)mc_repeat_weight((struct mc_repeat){.tag = tag});
}

/* Gives one balance to repeat `first` and those that tie with it, and returns the next. */
static size_t share_rank(const struct sequence *q, size_t first, struct bounds bounds,
                         struct scratch *s)
{
    size_t low = place_of(q, first), next = first + 1;
    while (q->keys[place_of(q, next)] == q->keys[low])
        next++;
    size_t high = place_of(q, next - 1);
    int64_t balance = (s->balances[low] - weight_of(s->tags[low]) + s->balances[high] +
                       weight_of(s->tags[high])) /
                      2;
    if (first == q->span.first)
        balance -= (int64_t)(bounds.start - bounds.first_tie);
    if (next == q->span.first + q->span.count)
        balance += (int64_t)(bounds.last_tie - bounds.start - q->weight);
    for (size_t k = first; k < next; k++)
        s->balances[place_of(q, k)] = balance;
    return next;
}

/* Corrects balances that were found as if nothing tied, within the band or across its ends. */
static void share_ranks(const struct sequence *q, struct bounds bounds, struct scratch *s)
{
    size_t next = share_rank(q, q->span.first, bounds, s), last = q->span.first + q->span.count - 1;
    for (size_t i = 0; i < q->ties; i++)
        if (s->ties[i] > next)
            next = share_rank(q, s->ties[i] - 1, bounds, s);
    if (next <= last)
        share_rank(q, last, bounds, s);
}

/* The balances rise, and what follows them is spoilt. */
static void find_scores(const struct ranking *r, int64_t *balances, size_t count, double *scores)
{
    const double *table = r->table;
    if (!table) {
        r->order->repeats->work->kernels->normal_scores(balances, count, r->total, scores);
        return;
    }
    size_t negative = 0;
    for (size_t step = BAND; step > 0; step /= 2)
        negative += negative + step <= count && balances[negative + step - 1] < 0 ? step : 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < negative; i++)
        scores[i] = -table[-balances[i]];
#pragma GCC unroll 4
    for (size_t i = negative; i < count; i++)
        scores[i] = table[balances[i]];
}

/* Puts a side's part of a band at index `at`, with its bulk scores. Returns the weight inward. */
static inline __attribute__((always_inline)) size_t
score_side(const struct ranking *r, int side, struct mc_slice steps, size_t at, struct scratch *s)
{
    size_t end = steps.first + steps.count, first_right = r->length[LEFT];
    const struct mc_repeat *repeats =
        mc_spill_array_view(r->order->repeats, side ? first_right + steps.first : first_right - end,
                            steps.count, s->repeats);
    struct bounds bounds = {.start = weight_within(r, side, steps.first, &s->reader)};
    /* The left side is ranked from the top, and its scores change their sign. */
    int64_t base = (side ? 1 : -1) * (2 * (int64_t)r->below - (int64_t)r->total);
    int64_t start = base + 2 * (int64_t)bounds.start, balance = start;
    struct sequence sequence = {{at, steps.count}, .keys = s->values};
    double centre = r->centre;
    s->values[at - 1] = s->distances[at - 1] = -1;
    s->values[at + steps.count] = s->distances[at + steps.count] = INT64_MAX;
#pragma GCC unroll 4
    for (size_t i = 0; i < steps.count; i++) {
        const struct mc_repeat *next = repeats + (side ? i : steps.count - 1 - i);
        __builtin_prefetch(side ? next + MC_REPEATS_AHEAD : next - MC_REPEATS_AHEAD);
        struct mc_repeat repeat = *next;
        s->values[at + i] = bits_of(repeat.value);
        s->distances[at + i] = bits_of(fabs(repeat.value - centre));
        s->tags[at + i] = repeat.tag;
        s->balances[at + i] = balance += weight_of(repeat.tag);
        balance += weight_of(repeat.tag);
        if (__builtin_expect(s->values[at + i] == s->values[at + i - 1], 0))
            s->ties[sequence.ties++] = (uint32_t)(at + i);
    }
    if (steps.count == 0)
        return bounds.start;
    sequence.weight = (size_t)(balance - start) / 2;
    double inner = key_at(r, side, steps.first, false, &s->reader),
           outer = key_at(r, side, end - 1, false, &s->reader);
    bounds.first_tie = weight_past_ties(r, side, steps.first, false, inner, false, &s->reader);
    bounds.last_tie = weight_past_ties(r, side, end, true, outer, false, &s->reader);
    share_ranks(&sequence, bounds, s);
    find_scores(r, s->balances + at, steps.count, s->bulk + at);
    for (size_t i = at; side == LEFT && i < at + steps.count; i++)
        s->bulk[i] = -s->bulk[i];
    return bounds.start;
}

/* From several places at once, since each step must wait for the one before. */
static void merge_sides(const int64_t *distances, const struct mc_slice sides[2], uint32_t *merged)
{
    enum { WAYS = 4 };
    size_t count = sides[LEFT].count + sides[RIGHT].count, steps = mc_divide_up(count, WAYS);
    size_t start[WAYS], left[WAYS], origin = sides[LEFT].first + sides[RIGHT].first;
    for (size_t way = 0; way < WAYS; way++) {
        start[way] = mc_smaller(way * steps, count - steps);
        left[way] = sides[LEFT].first + start[way] - mc_smaller(start[way], sides[RIGHT].count);
        for (size_t room =
                 mc_smaller(start[way], sides[LEFT].count) + sides[LEFT].first - left[way];
             room > 0; room /= 2) {
            size_t middle = left[way] + room / 2;
            bool taken = distances[middle] <= distances[origin + start[way] - middle - 1];
            left[way] += -(size_t)taken & (room - room / 2);
        }
    }
    for (size_t k = 0; k < steps; k++)
#pragma GCC unroll 4
        for (size_t way = 0; way < WAYS; way++) {
            size_t right = origin + start[way] + k - left[way];
            size_t taken = distances[left[way]] <= distances[right];
            merged[start[way] + k] = (uint32_t)(right + (-taken & (left[way] - right)));
            left[way] += taken;
        }
}

static void balance_merged(const struct ranking *r, size_t count, struct bounds bounds,
                           struct scratch *s)
{
    struct sequence sequence = {{1, count}, s->merged, .keys = s->distances};
    int64_t start = 2 * (int64_t)bounds.start - (int64_t)r->total, balance = start, before = -1;
#pragma GCC unroll 4
    for (size_t k = 1; k <= count; k++) {
        size_t at = s->merged[k];
        int64_t weight = weight_of(s->tags[at]);
        s->balances[at] = balance += weight;
        balance += weight;
        if (__builtin_expect(s->distances[at] == before, 0))
            s->ties[sequence.ties++] = (uint32_t)k;
        before = s->distances[at];
    }
    sequence.weight = (size_t)(balance - start) / 2;
    share_ranks(&sequence, bounds, s);
}

static void score_band(void *context, size_t job, void *scratch)
{
    struct ranking *r = context;
    const struct mc_workspace *work = r->order->repeats->work;
    struct scratch *s = scratch;
    struct mc_slice band = mc_part(r->order->count, BAND, job);
    mc_order_reader_start(&s->reader, r->order);
    size_t left = left_among(r, band.first, &s->reader);
    size_t left_count = left_among(r, band.first + band.count, &s->reader) - left;
    if (work->status != MC_OK)
        return;
    struct mc_slice steps[2] = {{left, left_count}, {band.first - left, band.count - left_count}};
    struct mc_slice places[2] = {{1, left_count},
                                 {left_count + 2 * (size_t)MC_WIDEST, steps[RIGHT].count}};
    struct bounds bounds = {0};
    bounds.start = score_side(r, LEFT, steps[LEFT], places[LEFT].first, s);
    bounds.start += score_side(r, RIGHT, steps[RIGHT], places[RIGHT].first, s);

    s->merged[0] = s->merged[band.count + 1] = 0;
    merge_sides(s->distances, places, s->merged + 1);
    double inner, outer;
    memcpy(&inner, &s->distances[s->merged[1]], sizeof inner);
    memcpy(&outer, &s->distances[s->merged[band.count]], sizeof outer);
    for (int side = LEFT; side <= RIGHT; side++) {
        size_t first = steps[side].first, end = first + steps[side].count;
        bounds.first_tie += weight_past_ties(r, side, first, false, inner, true, &s->reader);
        bounds.last_tie += weight_past_ties(r, side, end, true, outer, true, &s->reader);
    }
    balance_merged(r, band.count, bounds, s);
    for (int side = LEFT; side <= RIGHT; side++) {
        size_t at = places[side].first, count = places[side].count;
        find_scores(r, s->balances + at, count, s->folded + at);
        mc_scatter_add(
            &r->scatter,
            (struct mc_scored_repeats){count, s->tags + at, s->bulk + at, s->folded + at},
            &s->scatter);
    }
}

static void tabulate_band(void *context, size_t job, void *scratch)
{
    const struct mc_spill_array *table = context;
    struct scratch *s = scratch;
    struct mc_slice band = mc_part(table->count, BAND, job);
    for (size_t i = 0; i < band.count; i++)
        s->balances[i] = (int64_t)(band.first + i);
    table->work->kernels->normal_scores(s->balances, band.count, (double)(table->count - 1),
                                        s->bulk);
    mc_spill_array_put(table, band.first, band.count, s->bulk);
}

void mc_tabulate_scores(struct mc_spill_array *table)
{
    mc_each_job(table->work, mc_divide_up(table->count, BAND), tabulate_band, table);
}

void mc_order_scores(const struct mc_order *order, const double *table,
                     const struct mc_spill_array *scores)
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
        .table = table,
        .scatter = mc_scatter_begin(scores, &arena),
    };
    mc_each_job(work, mc_divide_up(order->count, BAND), score_band, &ranking);
    mc_scatter_end(&ranking.scatter);
}
