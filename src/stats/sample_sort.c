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
};

struct scratch {
    uint32_t receivers[ROUND];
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
static uint32_t receiver_of(double distance, const double *splitters, size_t ranks)
{
    size_t rank = 0;
    for (; ranks > 1; ranks -= ranks / 2)
        rank += -(size_t)(splitters[rank + ranks / 2] <= distance) & ranks / 2;
    return (uint32_t)rank;
}

/* Where each rank's part begins, in starts[rank + 1] and again in next[rank]. */
static void lay_out_parts(const uint32_t *receivers, size_t count, size_t ranks, size_t *starts,
                          size_t *next)
{
    /* Two tallies, since each increment must wait for the last one in the same place. */
    memset(starts, 0, (ranks + 1) * sizeof *starts);
    memset(next, 0, ranks * sizeof *next);
    for (size_t i = 0; i + 1 < count; i += 2) {
        starts[receivers[i] + 1]++;
        next[receivers[i + 1]]++;
    }
    if (count % 2)
        next[receivers[count - 1]]++;
    for (size_t rank = 0; rank < ranks; rank++) {
        starts[rank + 1] += starts[rank] + next[rank];
        next[rank] = starts[rank];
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
    for (size_t i = 0; i < count; i++)
        into[i] = mc_repeat_of(repeats[i].value, first + i, mc_repeat_weight(repeats[i]));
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
    double centre = exchange->centre;
    size_t ranks = work->ranks, *starts = MC_NEW(arena, size_t, 2 * ranks + 1);
    size_t *next = starts + ranks + 1;
    exchange->counts = MC_NEW(arena, uint32_t, mc_times(exchange->rounds, ranks));
    struct arrival arrival = {into, exchange->counts, 0, s->repeats[RECEIVED]};
    struct mc_parts parts = {s->repeats[GROUPED], sizeof(struct mc_repeat), starts};
    for (size_t round = 0; round < exchange->rounds && mc_with_other_ranks(work); round++) {
        struct mc_slice some = own_in_round(exchange, round);
        const struct mc_repeat *repeats =
            mc_spill_array_view(own, some.first, some.count, s->repeats[OWN]);
        uint32_t *receivers = mc_spill_array_place(exchange->receivers, some.first, s->receivers);
        for (size_t i = 0; i < some.count; i++)
            receivers[i] = receiver_of(fabs(repeats[i].value - centre), splitters, ranks);
        mc_spill_array_put(exchange->receivers, some.first, some.count, receivers);
        lay_out_parts(receivers, some.count, ranks, starts, next);
        for (size_t i = 0; i < some.count; i++)
            s->repeats[GROUPED][next[receivers[i]]++] = repeats[i];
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
    size_t *starts = MC_NEW(&arena, size_t, 2 * work->ranks + 1), *next = starts + work->ranks + 1;
    struct mc_spill_array source = *scores;
    struct arrival arrival = {&source, exchange->counts, 0, s->scores[RECEIVED]};
    struct mc_parts parts = {s->scores[GROUPED], sizeof(struct mc_scores), starts};
    for (size_t round = 0; round < exchange->rounds; round++) {
        struct mc_slice some = own_in_round(exchange, round);
        const uint32_t *receivers =
            mc_spill_array_view(exchange->receivers, some.first, some.count, s->receivers);
        if (!mc_with_other_ranks(work))
            return;
        lay_out_parts(receivers, some.count, work->ranks, starts, next);
        mc_fetch_parts(&parts, give_scores, &arrival);
        struct mc_scores *into = mc_spill_array_place(own, some.first, s->scores[OWN]);
        for (size_t i = 0; i < some.count; i++)
            into[i] = s->scores[GROUPED][next[receivers[i]]++];
        mc_spill_array_put(own, some.first, some.count, into);
    }
}
