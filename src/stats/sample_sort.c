#include "stats/sample_sort.h"

#include "base/hash.h"
#include "parallel/exchange.h"
#include "parallel/ranks.h"
#include "stats/order.h"
#include "stats/selection.h"
#include "stats/sort.h"

#include <math.h>

enum {
    ROUND = 1 << 15, /* repeats that a rank sends at once */
    LEAST_SAMPLE = 1 << 14,
    SAMPLE_PER_RANK = 128,
};

struct scratch {
    uint16_t receivers[ROUND];
    union {
        struct mc_repeat repeats[3][ROUND];
        struct mc_scores scores[3][ROUND];
    };
};
MC_FITS_SCRATCH(struct scratch);
enum { OWN, GROUPED, RECEIVED };

/* A sorted random sample of all ranks' repeats, with as much room again after it. */
static struct mc_repeat *take_sample(const struct mc_spill_array *own, const int64_t *counts,
                                     size_t *size, struct mc_arena *arena)
{
    struct mc_workspace *work = own->work;
    size_t before = 0, total = 0, count = (size_t)counts[work->rank];
    for (size_t rank = 0; rank < work->ranks; rank++) {
        before += rank < work->rank ? (size_t)counts[rank] : 0;
        total += (size_t)counts[rank];
    }
    size_t stride = mc_divide_up(total, mc_larger(LEAST_SAMPLE, SAMPLE_PER_RANK * work->ranks));
    *size = total / stride;
    struct mc_repeat *sample = MC_NEW(arena, struct mc_repeat, 2 * *size);
    for (size_t i = before / stride; i < (before + count) / stride; i++)
        mc_spill_array_get(own, mc_hash(0, &i, sizeof i) % count, 1, &sample[i]);
    mc_merge(sample, *size * sizeof *sample);
    mc_sort_repeats(work, sample, sample + *size, *size);
    return sample;
}

/* Sets the centre and the rounds, and returns the least distance that each rank receives. */
static const double *choose_splitters(struct mc_exchange *exchange,
                                      const struct mc_spill_array *own,
                                      const struct mc_spill_array *spare, struct mc_arena *arena)
{
    MC_SCOPED_ARENA(scratch);
    struct mc_workspace *work = own->work;
    int64_t *counts = MC_NEW(&scratch, int64_t, work->ranks);
    counts[work->rank] = (int64_t)exchange->own;
    mc_merge_sums(counts, work->ranks);
    for (size_t rank = 0; rank < work->ranks; rank++)
        exchange->rounds = mc_larger(exchange->rounds, mc_divide_up((size_t)counts[rank], ROUND));

    size_t size;
    struct mc_repeat *sample = take_sample(own, counts, &size, &scratch);
    exchange->centre = mc_folding_centre(mc_select_median(own, exchange->own, sample, size, spare));
    for (size_t i = 0; i < size; i++)
        sample[i].value = fabs(sample[i].value - exchange->centre);
    mc_sort_repeats(work, sample, sample + size, size);
    double *splitters = MC_NEW(arena, double, work->ranks);
    for (size_t rank = 1; rank < work->ranks; rank++)
        splitters[rank] = sample[rank * size / work->ranks].value;
    return splitters;
}

/* Without a branch that depends on the distance. */
static size_t receiver_of(double distance, const double *splitters, size_t ranks)
{
    size_t rank = -(size_t)(splitters[ranks / 2] <= distance) & ranks / 2;
    while ((ranks -= ranks / 2) > 1)
        rank += -(size_t)(splitters[rank + ranks / 2] <= distance) & ranks / 2;
    return rank;
}

/* Fills receivers[repeat], and zeroed starts[rank + 1] with where each rank's part begins. */
static void find_receivers(const struct mc_repeat *repeats, size_t count, double centre,
                           const double *splitters, size_t ranks, uint16_t *receivers,
                           size_t *starts)
{
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(repeats + i + MC_REPEATS_AHEAD);
        size_t rank = receiver_of(fabs(repeats[i].value - centre), splitters, ranks);
        receivers[i] = (uint16_t)rank;
        starts[rank + 1]++;
    }
    for (size_t rank = 0; rank < ranks; rank++)
        starts[rank + 1] += starts[rank];
}

/* A rank that has fewer repeats than others sends none in the last rounds. */
static struct mc_slice own_in_round(const struct mc_exchange *exchange, size_t round)
{
    return round * ROUND < exchange->own ? mc_part(exchange->own, ROUND, round)
                                         : (struct mc_slice){0, 0};
}

struct arrival {
    struct mc_spill_array *array;
    uint32_t *counts; /* of the next part */
    size_t done;
    void *buffer;
};

static void take_repeats(void *context, const void *elements, size_t count)
{
    struct arrival *arrival = context;
    const struct mc_repeat *repeats = elements;
    size_t first = arrival->done;
    mc_spill_array_reserve(arrival->array, first, first + count);
    struct mc_repeat *into = mc_spill_array_place(arrival->array, first, arrival->buffer);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(into + i + MC_REPEATS_AHEAD, 1);
        into[i] = mc_repeat_of(repeats[i].value, first + i, mc_repeat_weight(repeats[i]));
    }
    mc_spill_array_put(arrival->array, first, count, into);
    *arrival->counts++ = (uint32_t)count;
    arrival->done += count;
}

void mc_send_repeats(struct mc_exchange *exchange, const struct mc_spill_array *own,
                     struct mc_spill_array *into, struct mc_arena *arena)
{
    struct mc_workspace *work = own->work;
    struct scratch *s = mc_scratch_of(work, 0);
    const double *splitters = choose_splitters(exchange, own, into, arena);
    size_t ranks = work->ranks;
    struct mc_repeat **next = MC_NEW(arena, struct mc_repeat *, ranks);
    exchange->starts = MC_NEW(arena, size_t, mc_times(exchange->rounds, ranks + 1));
    exchange->counts = MC_NEW(arena, uint32_t, mc_times(exchange->rounds, ranks));
    struct arrival arrival = {into, exchange->counts, 0, s->repeats[RECEIVED]};
    for (size_t round = 0; round < exchange->rounds && mc_with_other_ranks(work); round++) {
        struct mc_slice some = own_in_round(exchange, round);
        const struct mc_repeat *repeats =
            mc_spill_array_view(own, some.first, some.count, s->repeats[OWN]);
        uint16_t *receivers = mc_spill_array_place(exchange->receivers, some.first, s->receivers);
        size_t *starts = exchange->starts + round * (ranks + 1);
        find_receivers(repeats, some.count, exchange->centre, splitters, ranks, receivers, starts);
        mc_spill_array_put(exchange->receivers, some.first, some.count, receivers);
        for (size_t rank = 0; rank < ranks; rank++)
            next[rank] = s->repeats[GROUPED] + starts[rank];
        for (size_t i = 0; i < some.count; i++)
            *next[receivers[i]]++ = repeats[i];
        struct mc_parts parts = {s->repeats[GROUPED], sizeof(struct mc_repeat), starts};
        mc_send_parts(&parts, arrival.buffer, ROUND, take_repeats, &arrival);
    }
    exchange->received = arrival.done;
}

static const void *give_scores(void *context, size_t *count)
{
    struct arrival *arrival = context;
    *count = *arrival->counts++;
    arrival->done += *count;
    return mc_spill_array_view(arrival->array, arrival->done - *count, *count, arrival->buffer);
}

void mc_fetch_scores(const struct mc_exchange *exchange, const struct mc_spill_array *scores,
                     const struct mc_spill_array *own)
{
    MC_SCOPED_ARENA(arena);
    struct mc_workspace *work = own->work;
    struct scratch *s = mc_scratch_of(work, 0);
    const struct mc_scores **next = MC_NEW(&arena, const struct mc_scores *, work->ranks);
    struct mc_spill_array source = *scores;
    struct arrival arrival = {&source, exchange->counts, 0, s->scores[RECEIVED]};
    for (size_t round = 0; round < exchange->rounds; round++) {
        struct mc_slice some = own_in_round(exchange, round);
        const uint16_t *receivers =
            mc_spill_array_view(exchange->receivers, some.first, some.count, s->receivers);
        if (!mc_with_other_ranks(work))
            return;
        struct mc_parts parts = {s->scores[GROUPED], sizeof(struct mc_scores),
                                 exchange->starts + round * (work->ranks + 1)};
        for (size_t rank = 0; rank < work->ranks; rank++)
            next[rank] = s->scores[GROUPED] + parts.starts[rank];
        next[work->rank] = mc_fetch_parts(&parts, arrival.buffer, give_scores, &arrival);
        struct mc_scores *into = mc_spill_array_place(own, some.first, s->scores[OWN]);
        for (size_t i = 0; i < some.count; i++) {
            __builtin_prefetch(into + i + MC_REPEATS_AHEAD, 1);
            __builtin_prefetch(next[receivers[i]] + MC_REPEATS_AHEAD);
            into[i] = *next[receivers[i]]++;
        }
        mc_spill_array_put(own, some.first, some.count, into);
    }
}
