#include "stats/scatter.h"

#include <string.h>

enum { AHEAD = 48 }; /* entries whose places are on their way to the cache */

struct mc_scatter mc_scatter_begin(const struct mc_spill_array *scores, struct mc_arena *arena)
{
    struct mc_scatter scatter = {.scores = scores};
    if (scores->bytes.memory)
        return scatter;
    /* In the same file: scores are the smaller, so they overwrite only buckets that are empty. */
    scatter.buckets = *scores;
    scatter.buckets.size = sizeof(struct mc_numbered_scores);
    /* A power of two, which spares a division for each score. */
    scatter.bucket_bits =
        63 - __builtin_clzll(mc_stack_room(scores->work) / sizeof(struct mc_scores));
    scatter.bucket_size = (size_t)1 << scatter.bucket_bits;
    scatter.bucket_count = mc_divide_up(scores->count, scatter.bucket_size);
    scatter.filled = MC_NEW(arena, atomic_size_t, scatter.bucket_count);
    return scatter;
}

static size_t number_at(struct mc_scored_repeats batch, size_t i)
{
    return batch.tags[i] >> MC_WEIGHT_BITS;
}

static void add_to_buckets(struct mc_scatter *scatter, struct mc_scored_repeats batch,
                           struct mc_scatter_scratch *s)
{
    int bits = scatter->bucket_bits;
    memset(s->ends, 0, (scatter->bucket_count + 1) * sizeof *s->ends);
    for (size_t i = 0; i < batch.count; i++)
        s->ends[(number_at(batch, i) >> bits) + 1]++;
    for (size_t bucket = 1; bucket < scatter->bucket_count; bucket++)
        s->ends[bucket] += s->ends[bucket - 1];
    for (size_t i = 0; i < batch.count; i++)
        s->grouped[s->ends[number_at(batch, i) >> bits]++] =
            (struct mc_numbered_scores){number_at(batch, i), {batch.bulk[i], batch.folded[i]}};
    for (size_t bucket = 0, first = 0; bucket < scatter->bucket_count; first = s->ends[bucket++]) {
        size_t added = s->ends[bucket] - first;
        size_t at =
            bucket * scatter->bucket_size + atomic_fetch_add(&scatter->filled[bucket], added);
        mc_spill_array_put(&scatter->buckets, at, added, s->grouped + first);
    }
}

void mc_scatter_add(struct mc_scatter *scatter, struct mc_scored_repeats batch,
                    struct mc_scatter_scratch *scratch)
{
    struct mc_scores *scores = (struct mc_scores *)scatter->scores->bytes.memory;
    if (!scores) {
        add_to_buckets(scatter, batch, scratch);
        return;
    }
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + AHEAD < batch.count; i++) {
        __builtin_prefetch(scores + number_at(batch, i + AHEAD), 1);
        scores[number_at(batch, i)] = (struct mc_scores){batch.bulk[i], batch.folded[i]};
    }
    for (; i < batch.count; i++)
        scores[number_at(batch, i)] = (struct mc_scores){batch.bulk[i], batch.folded[i]};
}

struct emptying {
    const struct mc_spill_array *buckets;
    struct mc_slice numbers;
};

static void place_batch(void *context, size_t job, void *scratch)
{
    const struct emptying *emptying = context;
    struct mc_workspace *work = emptying->buckets->work;
    struct mc_slice batch = mc_part(emptying->numbers.count, MC_SCATTER_BATCH, job);
    mc_spill_array_get(emptying->buckets, emptying->numbers.first + batch.first, batch.count,
                       scratch);
    const struct mc_numbered_scores *entries = scratch;
    struct mc_scores *scores = mc_stack_buffer(work);
    size_t count = work->status == MC_OK ? batch.count : 0, first = emptying->numbers.first;
    for (size_t i = 0; i < count; i++) {
        if (i + AHEAD < count)
            __builtin_prefetch(scores + (entries[i + AHEAD].number - first), 1);
        scores[entries[i].number - first] = entries[i].scores;
    }
}

void mc_scatter_end(struct mc_scatter *scatter)
{
    const struct mc_spill_array *scores = scatter->scores;
    if (scores->bytes.memory)
        return;
    struct mc_workspace *work = scores->work;
    for (size_t bucket = 0; bucket < scatter->bucket_count && work->status == MC_OK; bucket++) {
        struct mc_slice numbers = mc_part(scores->count, scatter->bucket_size, bucket);
        struct emptying emptying = {&scatter->buckets, numbers};
        mc_each_job(work, mc_divide_up(numbers.count, MC_SCATTER_BATCH), place_batch, &emptying);
        mc_spill_array_put(scores, numbers.first, numbers.count, mc_stack_buffer(work));
    }
}
