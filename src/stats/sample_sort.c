#include "stats/sample_sort.h"

#include "base/hash.h"
#include "parallel/exchange.h"
#include "parallel/ranks.h"
#include "stats/order.h"
#include "stats/selection.h"
#include "stats/sort.h"

#include <math.h>
#include <string.h>

enum {
    ROUND = 1 << 15, /* repeats that a rank sends at once */
    LEAST_SAMPLE = 1 << 14,
    SAMPLE_PER_RANK = 128,
    JOINS = 1 << 30,
};

struct scratch {
    uint32_t receivers[ROUND]; /* or JOINS plus the index of an equal repeat */
    uint16_t places[ROUND];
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
    size_t stride = 1 + total / mc_larger(LEAST_SAMPLE, SAMPLE_PER_RANK * work->ranks);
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

/* A value that is frequent enough to overload a rank is at that rank's splitter. Its repeats in one
 * round travel as one, which this stands for. */
struct tie {
    size_t index, weight;
};

static uint32_t join_tie(struct tie *tie, const struct mc_repeat *repeats, size_t index,
                         uint32_t receiver)
{
    size_t weight = mc_repeat_weight(repeats[index]);
    if (weight == 0)
        return receiver;
    if (tie->weight && repeats[tie->index].value == repeats[index].value &&
        tie->weight + weight < 1 << MC_WEIGHT_BITS) {
        tie->weight += weight;
        return JOINS + (uint32_t)tie->index;
    }
    *tie = (struct tie){index, weight};
    return receiver;
}

struct partition {
    size_t ranks;
    double centre;
    const double *splitters;
    struct tie *ties; /* [rank][side] */
    size_t *next;     /* [rank] */
};

/* Fills zeroed starts[rank + 1] with where each rank's part begins. */
static void find_receivers(struct partition p, const struct mc_repeat *repeats, size_t count,
                           uint32_t *receivers, size_t *starts)
{
    memset(p.ties, 0, 2 * p.ranks * sizeof *p.ties);
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(repeats + i + MC_REPEATS_AHEAD);
        double distance = fabs(repeats[i].value - p.centre);
        uint32_t rank = (uint32_t)receiver_of(distance, p.splitters, p.ranks);
        if (__builtin_expect(distance == p.splitters[rank], 0))
            rank = join_tie(&p.ties[2 * rank + (repeats[i].value > p.centre)], repeats, i, rank);
        receivers[i] = rank;
        if (rank < JOINS)
            starts[rank + 1]++;
    }
    for (size_t rank = 0; rank < p.ranks; rank++) {
        p.next[rank] = starts[rank];
        starts[rank + 1] += starts[rank];
    }
}

static void group_by_receiver(size_t *next, const struct mc_repeat *repeats, size_t count,
                              uint16_t *places, struct scratch *s)
{
    for (size_t i = 0; i < count; i++)
        if (s->receivers[i] < JOINS) {
            places[i] = (uint16_t)next[s->receivers[i]]++;
            s->repeats[GROUPED][places[i]] = repeats[i];
        } else {
            places[i] = places[s->receivers[i] - JOINS];
            s->repeats[GROUPED][places[i]].tag += mc_repeat_weight(repeats[i]);
        }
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
    struct partition partition = {ranks, exchange->centre, splitters,
                                  MC_NEW(arena, struct tie, 2 * ranks),
                                  MC_NEW(arena, size_t, ranks)};
    exchange->starts = MC_NEW(arena, size_t, mc_times(exchange->rounds, ranks + 1));
    exchange->counts = MC_NEW(arena, uint32_t, mc_times(exchange->rounds, ranks));
    struct arrival arrival = {into, exchange->counts, 0, s->repeats[RECEIVED]};
    for (size_t round = 0; round < exchange->rounds && mc_with_other_ranks(work); round++) {
        struct mc_slice some = own_in_round(exchange, round);
        const struct mc_repeat *repeats =
            mc_spill_array_view(own, some.first, some.count, s->repeats[OWN]);
        uint16_t *places = mc_spill_array_place(exchange->places, some.first, s->places);
        size_t *starts = exchange->starts + round * (ranks + 1);
        find_receivers(partition, repeats, some.count, s->receivers, starts);
        group_by_receiver(partition.next, repeats, some.count, places, s);
        mc_spill_array_put(exchange->places, some.first, some.count, places);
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
    struct mc_workspace *work = own->work;
    struct scratch *s = mc_scratch_of(work, 0);
    struct mc_spill_array source = *scores;
    struct arrival arrival = {&source, exchange->counts, 0, s->scores[RECEIVED]};
    for (size_t round = 0; round < exchange->rounds && mc_with_other_ranks(work); round++) {
        struct mc_parts parts = {s->scores[GROUPED], sizeof(struct mc_scores),
                                 exchange->starts + round * (work->ranks + 1)};
        mc_fetch_parts(&parts, arrival.buffer, give_scores, &arrival);
        struct mc_slice some = own_in_round(exchange, round);
        const uint16_t *places =
            mc_spill_array_view(exchange->places, some.first, some.count, s->places);
        struct mc_scores *into = mc_spill_array_place(own, some.first, s->scores[OWN]);
        for (size_t i = 0; i < some.count; i++) {
            __builtin_prefetch(into + i + MC_REPEATS_AHEAD, 1);
            into[i] = s->scores[GROUPED][places[i]];
        }
        mc_spill_array_put(own, some.first, some.count, into);
    }
}
