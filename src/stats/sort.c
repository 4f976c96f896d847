/* A distribution sort. Repeats are distributed into buckets of equal width until a bucket fits the
 * cache, where a radix sort on a short key leaves few neighbours out of order. Where equal widths
 * fail to halve a bucket, the next pass goes by the bits of the values, which always ends soon. */
#include "stats/sort.h"

#include "base/external_sort.h"
#include "base/float_order.h"

#include <math.h>
#include <string.h>

enum {
    FEW = 24, /* sorted by insertion */
    INDEX_BITS = 14,
    LEAF = 1 << INDEX_BITS,
    DIGIT_BITS = (32 - INDEX_BITS) / 2,
    BUCKETS = 1024,
    BUCKET_SIZE = 1024, /* aimed at */
    SAMPLE = 128,
    KEYS_AT_ONCE = 256,
};

struct scratch {
    size_t places[BUCKETS];
    uint32_t low_places[1 << DIGIT_BITS], high_places[1 << DIGIT_BITS];
    uint32_t words[LEAF], halfway[LEAF]; /* a key above an index */
};
MC_FITS_SCRATCH(struct scratch);

struct task {
    const struct mc_stats_kernels *kernels;
    struct mc_repeat *repeats, *spare;
    struct mc_repeat *result; /* one of the two */
    size_t count;
    bool by_bits;
};

/* A rising map from values to the keys from 0 to `last`. */
struct keying {
    bool by_bits;
    struct mc_key_scale scale;
    uint64_t low_bits;
    int shift;
};

static void find_keys(struct task task, const struct keying *keying,
                      const struct mc_repeat *repeats, size_t count, uint32_t *keys)
{
    if (!keying->by_bits)
        task.kernels->find_keys(&keying->scale, repeats, count, keys);
    for (size_t i = 0; keying->by_bits && i < count; i++)
        keys[i] =
            (uint32_t)((mc_ordered_bits(repeats[i].value) - keying->low_bits) >> keying->shift);
}

static uint32_t key_of(struct task task, const struct keying *keying,
                       const struct mc_repeat *repeat)
{
    uint32_t key;
    find_keys(task, keying, repeat, 1, &key);
    return key;
}

/* Spreads the range of every `stride`th repeat over the keys. False if all repeats are equal. */
static bool choose_keys(struct task task, size_t stride, size_t keys, struct keying *keying)
{
    double low = task.repeats[0].value, high = low;
    for (size_t i = stride; i < task.count; i += stride) {
        low = low < task.repeats[i].value ? low : task.repeats[i].value;
        high = high > task.repeats[i].value ? high : task.repeats[i].value;
    }
    double scale = (double)keys / (high - low);
    *keying = (struct keying){.by_bits = task.by_bits || !(scale > 0 && scale < INFINITY),
                              .scale = {low, scale, (double)(keys - 1)},
                              .low_bits = mc_ordered_bits(low)};
    if (keying->by_bits && stride > 1)
        return choose_keys(task, 1, keys, keying);
    while (keying->by_bits && (mc_ordered_bits(high) - keying->low_bits) >> keying->shift >= keys)
        keying->shift++;
    return low != high;
}

static void insertion_sort(const struct mc_repeat *repeats, size_t count, struct mc_repeat *result)
{
    for (size_t i = 0; i < count; i++) {
        struct mc_repeat moved = repeats[i];
        size_t place = i;
        for (; place > 0 && result[place - 1].value > moved.value; place--)
            result[place] = result[place - 1];
        result[place] = moved;
    }
}

static void move_repeats(struct mc_repeat *into, const struct mc_repeat *from, size_t count)
{
    if (into != from)
        memcpy(into, from, count * sizeof *into);
}

static inline __attribute__((always_inline)) void radix_sort(struct task task, struct keying keying,
                                                             int bits, struct scratch *scratch)
{
    uint32_t *low = scratch->low_places, *high = scratch->high_places, mask = (1U << bits) - 1;
    memset(low, 0, sizeof *low << bits);
    memset(high, 0, sizeof *high << bits);
    find_keys(task, &keying, task.repeats, task.count, scratch->words);
#pragma GCC unroll 4
    for (size_t i = 0; i < task.count; i++) {
        uint32_t key = scratch->words[i];
        low[key & mask]++;
        high[key >> bits]++;
        __builtin_prefetch(task.spare + i, 1);
    }
#pragma GCC unroll 4
    for (uint32_t digit = 0, low_sum = 0, high_sum = 0; digit <= mask; digit++) {
        uint32_t low_count = low[digit], high_count = high[digit];
        low[digit] = low_sum;
        high[digit] = high_sum;
        low_sum += low_count;
        high_sum += high_count;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < task.count; i++) {
        uint32_t key = scratch->words[i];
        scratch->halfway[low[key & mask]++] = key << INDEX_BITS | (uint32_t)i;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < task.count; i++) {
        uint32_t word = scratch->halfway[i];
        scratch->words[high[word >> (INDEX_BITS + bits)]++] = word;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < task.count; i++)
        task.spare[i] = task.repeats[scratch->words[i] % LEAF];
}

static void sort(struct mc_workspace *team, struct task task, struct scratch *scratch);

/* The task for a stretch of what `task` has distributed into its spare. */
static struct task subtask(struct task task, size_t first, size_t end)
{
    return (struct task){task.kernels,         task.spare + first,
                         task.repeats + first, task.result + first,
                         end - first,          .by_bits = end - first > task.count / 2};
}

/* The first repeat after `i` that is below the one before it, or `count`. */
static size_t next_descent(const struct mc_repeat *repeats, size_t i, size_t count)
{
#pragma GCC unroll 4
    for (i++; i < count; i++)
        if (repeats[i - 1].value > repeats[i].value)
            return i;
    return count;
}

static void sort_leaf(struct task task, struct keying keying, int bits, struct scratch *scratch)
{
    if (bits == DIGIT_BITS) /* the usual case, with constant shifts */
        radix_sort(task, keying, DIGIT_BITS, scratch);
    else
        radix_sort(task, keying, bits, scratch);
    struct mc_repeat *repeats = task.spare, *result = task.result;
    task.result = repeats;
    for (size_t i = 0; (i = next_descent(repeats, i, task.count)) < task.count;) {
        uint32_t key = key_of(task, &keying, repeats + i);
        size_t first = i - 1, end = i + 1;
        while (first > 0 && key_of(task, &keying, repeats + first - 1) == key)
            first--;
        while (end < task.count && key_of(task, &keying, repeats + end) == key)
            end++;
        sort(NULL, subtask(task, first, end), scratch);
        i = end;
    }
    move_repeats(result, repeats, task.count);
}

/* Each of `parts` stretches of the repeats has its own places in the buckets. */
struct partition {
    struct mc_workspace *team;
    struct task task;
    struct keying keying;
    struct scratch *scratch;
    size_t parts, buckets;
    size_t starts[BUCKETS + 1];
};

static size_t *places_of(const struct partition *partition, size_t part)
{
    return (partition->team ? (struct scratch *)mc_scratch_of(partition->team, part)
                            : partition->scratch)
        ->places;
}

static struct mc_slice stretch_of(const struct partition *partition, size_t part)
{
    return mc_even_part(partition->task.count, partition->parts, part);
}

/* Counts a part's repeats in their buckets' places, or moves them there. */
static inline void visit_part(const struct partition *partition, size_t part, bool moves)
{
    struct mc_slice stretch = stretch_of(partition, part);
    struct mc_repeat *into = partition->task.spare;
    size_t *places = places_of(partition, part);
    uint32_t keys[KEYS_AT_ONCE];
    for (size_t done = 0; done < stretch.count; done += KEYS_AT_ONCE) {
        const struct mc_repeat *repeats = partition->task.repeats + stretch.first + done;
        size_t count = mc_smaller(KEYS_AT_ONCE, stretch.count - done);
        find_keys(partition->task, &partition->keying, repeats, count, keys);
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            struct mc_repeat *place = into + places[keys[i]]++;
            if (moves) {
                __builtin_prefetch(place + 4, 1, 2);
                *place = repeats[i];
            }
        }
    }
}

static void count_part(void *context, size_t part, void *unused)
{
    (void)unused;
    const struct partition *partition = context;
    memset(places_of(partition, part), 0, partition->buckets * sizeof(size_t));
    visit_part(partition, part, false);
}

static void distribute_part(void *context, size_t part, void *unused)
{
    (void)unused;
    visit_part(context, part, true);
}

static struct task bucket_task(const struct partition *partition, size_t bucket)
{
    return subtask(partition->task, partition->starts[bucket], partition->starts[bucket + 1]);
}

static bool needs_team(const struct partition *partition, struct task bucket)
{
    return partition->team && bucket.count > mc_larger(16 * (size_t)LEAF, partition->task.count /
                                                                              partition->parts / 2);
}

static void sort_bucket(void *context, size_t bucket, void *scratch)
{
    struct task task = bucket_task(context, bucket);
    if (!needs_team(context, task))
        sort(NULL, task, scratch);
}

static void each(struct partition *partition, size_t jobs, mc_stage_job *run)
{
    if (partition->team)
        mc_each_job(partition->team, jobs, run, partition);
    else
        for (size_t job = 0; job < jobs; job++)
            run(partition, job, partition->scratch);
}

static void sort_buckets(struct mc_workspace *team, struct task task, struct keying keying,
                         size_t buckets, struct scratch *scratch)
{
    struct partition partition = {team,    task, keying, scratch, team ? team->threads : 1,
                                  buckets, {0}};
    each(&partition, partition.parts, count_part);
    for (size_t bucket = 0, place = 0; bucket < buckets; bucket++) {
        for (size_t part = 0; part < partition.parts; part++) {
            size_t *places = places_of(&partition, part), count = places[bucket];
            places[bucket] = place;
            place += count;
        }
        partition.starts[bucket + 1] = place;
    }
    each(&partition, partition.parts, distribute_part);
    each(&partition, buckets, sort_bucket);
    for (size_t bucket = 0; team && bucket < buckets && team->status == MC_OK; bucket++)
        if (needs_team(&partition, bucket_task(&partition, bucket)))
            sort(team, bucket_task(&partition, bucket), scratch);
}

/* With all the workspace's threads, or alone if `team` is NULL. */
static void sort(struct mc_workspace *team, struct task task, struct scratch *scratch)
{
    if (task.count <= FEW) {
        insertion_sort(task.repeats, task.count, task.result);
        return;
    }
    bool leaf = task.count <= LEAF;
    /* A leaf has 64 keys or more for each repeat, as far as they fit. */
    int bits = (int)mc_smaller(DIGIT_BITS, (size_t)(71 - __builtin_clzll(task.count)) / 2);
    size_t keys = leaf ? (size_t)1 << 2 * bits : mc_smaller(BUCKETS, task.count / BUCKET_SIZE);
    struct keying keying;
    if (!choose_keys(task, mc_divide_up(task.count, SAMPLE), keys, &keying))
        move_repeats(task.result, task.repeats, task.count);
    else if (leaf)
        sort_leaf(task, keying, bits, scratch);
    else
        sort_buckets(team, task, keying, keys, scratch);
}

void mc_sort_repeats(struct mc_workspace *work, struct mc_repeat *repeats, struct mc_repeat *spare,
                     size_t count)
{
    sort(work, (struct task){work->kernels, repeats, spare, repeats, count, .by_bits = false},
         mc_scratch_of(work, 0));
}

size_t mc_sort_least_bytes(size_t count)
{
    /* Then the merge reads at least 256 repeats of each batch at a time. */
    return 2 * sizeof(struct mc_repeat) * mc_larger(MC_PIECE, 16 * (size_t)sqrt((double)count));
}

static int sort_stack(void *context, size_t count, const void **sorted, struct mc_error *err)
{
    struct mc_workspace *work = context;
    struct mc_repeat *repeats = mc_stack_buffer(work);
    mc_sort_repeats(work, repeats, repeats + count, count);
    *sorted = repeats;
    return work->status == MC_OK ? MC_OK : mc_fail(err, work->status, "%s", work->err->message);
}

void mc_sort_spill_array(struct mc_spill_array *repeats, struct mc_spill_array *spare, size_t count)
{
    struct mc_workspace *work = repeats->work;
    if (mc_workspace_status(work) != MC_OK || count == 0)
        return;
    if (!work->spilling) {
        mc_sort_repeats(work, (struct mc_repeat *)repeats->bytes.memory,
                        (struct mc_repeat *)spare->bytes.memory, count);
        return;
    }
    struct mc_spill unsorted = repeats->bytes;
    repeats->bytes = spare->bytes;
    spare->bytes = unsorted;
    struct mc_sorter sorter = {
        repeats->size, 1,   mc_stack_buffer(work), mc_stack_room(work) / (2 * repeats->size),
        sort_stack,    work};
    struct mc_spill_place from = {&spare->bytes, 0}, into = {&repeats->bytes, 0};
    struct mc_error err;
    mc_workspace_note(work, mc_external_sort(&sorter, count, from, into, &err), &err);
}
