/* As in Floyd and Rivest (1975), a sample brackets the median, so that one pass leaves few
 * candidates. Among those it is found byte by byte, from counts that the ranks add up. */
#include "stats/selection.h"

#include "base/float_order.h"
#include "parallel/ranks.h"
#include "stats/order.h"

#include <math.h>

enum { AT_ONCE = MC_CURSOR_BYTES / sizeof(struct mc_repeat), DIGIT_BITS = 8, MIDDLES = 2 };

struct scratch {
    struct mc_cursor cursor;
    struct mc_repeat kept[AT_ONCE];
};
MC_FITS_SCRATCH(struct scratch);

struct bracket {
    double low, high;
};

/* Four standard errors to either side of the sample's median. */
static struct bracket bracket_of(const struct mc_repeat *sample, size_t size)
{
    double total = 0, squares = 0, before = 0;
    for (size_t i = 0; i < size; i++) {
        double draws = (double)mc_repeat_draws(sample[i]);
        total += draws;
        squares += draws * draws;
    }
    struct bracket bracket = {-INFINITY, INFINITY};
    double margin = 2 * sqrt(squares);
    for (size_t i = 0; i < size && bracket.high == INFINITY; i++) {
        if (before > total / 2 + margin)
            bracket.high = sample[i].value;
        before += (double)mc_repeat_draws(sample[i]);
        if (before < total / 2 - margin)
            bracket.low = sample[i].value;
    }
    return bracket;
}

enum { BELOW, WITHIN, ALL, TALLIES };

/* Returns how many repeats it kept, and counts all ranks' draws. */
static size_t keep_within(const struct mc_spill_array *repeats, size_t count,
                          struct bracket bracket, const struct mc_spill_array *into,
                          int64_t draws[TALLIES])
{
    struct scratch *scratch = mc_scratch_of(repeats->work, 0);
    size_t kept = 0, below = 0, within = 0, all = 0;
    mc_cursor_start(&scratch->cursor, repeats);
    for (size_t part = 0; part * AT_ONCE < count; part++) {
        struct mc_slice some = mc_part(count, AT_ONCE, part);
        const struct mc_repeat *from = mc_cursor_view(&scratch->cursor, some.first, some.count);
        size_t found = 0;
        for (size_t i = 0; i < some.count; i++) {
            __builtin_prefetch(from + i + MC_REPEATS_AHEAD);
            size_t weight = mc_repeat_draws(from[i]), under = from[i].value < bracket.low;
            all += weight;
            below += weight & -under;
            scratch->kept[found] = from[i];
            found += (from[i].value <= bracket.high) - under;
        }
        for (size_t i = 0; i < found; i++)
            within += mc_repeat_draws(scratch->kept[i]);
        mc_spill_array_put(into, kept, found, scratch->kept);
        kept += found;
    }
    draws[BELOW] = (int64_t)below;
    draws[WITHIN] = (int64_t)within;
    draws[ALL] = (int64_t)all;
    if (mc_with_other_ranks(repeats->work))
        mc_merge_sums(draws, TALLIES);
    return kept;
}

/* Finds the next digit of the draws that have `places` others before them among those that begin
 * with the same digits so far. */
static void select_digit(const struct mc_spill_array *repeats, size_t count, int shift,
                         uint64_t digits[MIDDLES], int64_t places[MIDDLES])
{
    int64_t draws[MIDDLES][1 << DIGIT_BITS] = {0};
    struct mc_cursor *cursor = mc_scratch_of(repeats->work, 0);
    mc_cursor_start(cursor, repeats);
    for (size_t i = 0; i < count; i++) {
        struct mc_repeat repeat = MC_CURSOR_AT(cursor, struct mc_repeat, i);
        uint64_t key = mc_ordered_bits(repeat.value) >> shift;
        for (size_t m = 0; m < MIDDLES; m++)
            if (key >> DIGIT_BITS == digits[m])
                draws[m][key % (1 << DIGIT_BITS)] += (int64_t)mc_repeat_draws(repeat);
    }
    if (mc_with_other_ranks(repeats->work))
        mc_merge_sums((int64_t *)draws, sizeof draws / sizeof(int64_t));
    for (size_t m = 0; m < MIDDLES; m++) {
        size_t digit = 0;
        while (places[m] >= draws[m][digit])
            places[m] -= draws[m][digit++];
        digits[m] = digits[m] << DIGIT_BITS | digit;
    }
}

double mc_select_median(const struct mc_spill_array *repeats, size_t count,
                        const struct mc_repeat *sample, size_t sample_size,
                        const struct mc_spill_array *spare)
{
    int64_t draws[TALLIES];
    size_t kept = keep_within(repeats, count, bracket_of(sample, sample_size), spare, draws);
    int64_t low = (draws[ALL] - 1) / 2, high = draws[ALL] / 2;
    bool caught = low >= draws[BELOW] && high < draws[BELOW] + draws[WITHIN];
    int64_t skipped = caught ? draws[BELOW] : 0, places[MIDDLES] = {low - skipped, high - skipped};
    uint64_t digits[MIDDLES] = {0};
    for (int shift = 64 - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS)
        select_digit(caught ? spare : repeats, caught ? kept : count, shift, digits, places);
    return mc_midpoint(mc_from_ordered_bits(digits[0]), mc_from_ordered_bits(digits[1]));
}
