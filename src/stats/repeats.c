#include "stats/repeats.h"

#include "base/float_order.h"
#include "parallel/ranks.h"

#include <math.h>

struct scratch {
    struct mc_cursor cursor;
    uint16_t starts[MC_PIECE + 1 + MC_WIDEST];
    double folded[MC_PIECE];
    struct mc_moments bulk_moments[MC_JOB_PIECES], folded_moments[MC_JOB_PIECES];
    double bulk[MC_JOB_VALUES + MC_JOB_PIECES];
    union {
        struct mc_repeat repeats[MC_JOB_VALUES];
        struct mc_scores scores[MC_JOB_VALUES];
    };
};
MC_FITS_SCRATCH(struct scratch);

struct surveying {
    const struct mc_repeats *repeats;
    struct mc_survey *of_job;
};

static void survey_pieces(void *context, size_t job, void *scratch)
{
    const struct surveying *surveying = context;
    const struct mc_repeats *repeats = surveying->repeats;
    struct mc_slice pieces = mc_pieces_of_job(repeats->halves, job);
    struct mc_survey survey = {0};
    mc_cursor_start(scratch, repeats->draws);
    for (size_t i = 0; i < pieces.count; i++) {
        struct mc_slice piece = mc_piece_span(repeats->halves, pieces.first + i);
        repeats->work->kernels->survey(mc_cursor_view(scratch, piece.first, piece.count),
                                       piece.count, &survey);
    }
    surveying->of_job[job] = survey;
}

static void merge_surveys(struct mc_survey *survey)
{
    int64_t words[] = {(int64_t)mc_ordered_bits(survey->largest), survey->nan,
                       survey->plus_infinity, survey->minus_infinity};
    mc_merge_largest(words, MC_COUNT(words));
    *survey = (struct mc_survey){survey->repeats, mc_from_ordered_bits((uint64_t)words[0]),
                                 words[1], words[2], words[3]};
}

struct mc_repeats mc_repeats_survey(const struct mc_spill_array *draws,
                                    const struct mc_halves *halves, struct mc_arena *arena)
{
    struct mc_repeats repeats = {.work = draws->work, .halves = halves, .draws = draws};
    repeats.first_of_job = MC_NEW(arena, size_t, halves->jobs + 1);
    struct surveying surveying = {&repeats, MC_NEW(arena, struct mc_survey, halves->jobs)};
    mc_each_job(repeats.work, halves->jobs, survey_pieces, &surveying);

    struct mc_survey *all = &repeats.survey;
    for (size_t job = 0; job < halves->jobs; job++) {
        struct mc_survey part = surveying.of_job[job];
        repeats.first_of_job[job + 1] = all->repeats += part.repeats;
        all->largest = fmax(all->largest, part.largest);
        all->nan |= part.nan;
        all->plus_infinity |= part.plus_infinity;
        all->minus_infinity |= part.minus_infinity;
    }
    struct mc_cursor *cursor = mc_scratch_of(repeats.work, 0);
    mc_cursor_start(cursor, draws);
    for (size_t chain = 0; chain < mc_middle_count(halves); chain++)
        repeats.work->kernels->survey(mc_cursor_view(cursor, mc_middle(halves, chain), 1), 1, all);
    if (mc_with_other_ranks(repeats.work))
        merge_surveys(all);
    return repeats;
}

static struct mc_slice repeats_of_job(const struct mc_repeats *repeats, size_t job)
{
    const size_t *first = repeats->first_of_job + job;
    return (struct mc_slice){first[0], first[1] - first[0]};
}

struct collecting {
    const struct mc_repeats *repeats;
    const struct mc_spill_array *into;
};

static void collect_pieces(void *context, size_t job, void *memory)
{
    const struct collecting *collecting = context;
    const struct mc_repeats *repeats = collecting->repeats;
    struct scratch *scratch = memory;
    struct mc_slice pieces = mc_pieces_of_job(repeats->halves, job),
                    numbers = repeats_of_job(repeats, job);
    struct mc_repeat *into =
        mc_spill_array_place(collecting->into, numbers.first, scratch->repeats);
    const uint16_t *starts = scratch->starts;
    mc_cursor_start(&scratch->cursor, repeats->draws);
    for (size_t i = 0, done = 0; i < pieces.count; i++) {
        struct mc_slice piece = mc_piece_span(repeats->halves, pieces.first + i);
        const double *values = mc_cursor_view(&scratch->cursor, piece.first, piece.count);
        size_t found = repeats->work->kernels->find_starts(values, piece.count, scratch->starts);
#pragma GCC unroll 4
        for (size_t k = 0; k < found; k++, done++)
            into[done] =
                mc_repeat_of(values[starts[k]], numbers.first + done, starts[k + 1] - starts[k]);
    }
    mc_spill_array_put(collecting->into, numbers.first, numbers.count, into);
}

static void collect_middles(void *context, size_t job, void *memory)
{
    const struct collecting *collecting = context;
    const struct mc_repeats *repeats = collecting->repeats;
    struct scratch *scratch = memory;
    struct mc_slice chains = mc_part(repeats->halves->chains, MC_JOB_VALUES, job);
    size_t first = repeats->first_of_job[repeats->halves->jobs] + chains.first;
    mc_cursor_start(&scratch->cursor, repeats->draws);
    for (size_t i = 0; i < chains.count; i++) {
        size_t middle = mc_middle(repeats->halves, chains.first + i);
        scratch->repeats[i] =
            mc_repeat_of(MC_CURSOR_AT(&scratch->cursor, double, middle), first + i, 0);
    }
    mc_spill_array_put(collecting->into, first, chains.count, scratch->repeats);
}

void mc_repeats_collect(const struct mc_repeats *repeats, const struct mc_spill_array *into)
{
    struct collecting collecting = {repeats, into};
    size_t middle_jobs = mc_divide_up(mc_middle_count(repeats->halves), MC_JOB_VALUES);
    mc_each_job(repeats->work, repeats->halves->jobs, collect_pieces, &collecting);
    mc_each_job(repeats->work, middle_jobs, collect_middles, &collecting);
}

/* Returns the scores that follow those of these values. */
static const struct mc_scores *repeat_scores(const double *values, size_t count,
                                             const struct mc_scores *scores, double *restrict bulk,
                                             double *restrict folded)
{
    double previous = values[0];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        scores += islessgreater(values[i], previous);
        previous = values[i];
        __builtin_prefetch(scores + MC_REPEATS_AHEAD);
        bulk[i] = scores->bulk;
        folded[i] = scores->folded;
    }
    return scores + 1;
}

struct expanding {
    const struct mc_repeats *repeats;
    const struct mc_spill_array *scores;
    const struct mc_series *bulk, *folded;
};

static void expand_pieces(void *context, size_t job, void *memory)
{
    const struct expanding *expanding = context;
    const struct mc_repeats *repeats = expanding->repeats;
    const struct mc_series *bulk = expanding->bulk, *folded = expanding->folded;
    const struct mc_stats_kernels *kernels = repeats->work->kernels;
    struct scratch *scratch = memory;
    struct mc_slice pieces = mc_pieces_of_job(repeats->halves, job),
                    numbers = repeats_of_job(repeats, job);
    const struct mc_scores *scores =
        mc_spill_array_view(expanding->scores, numbers.first, numbers.count, scratch->scores);
    struct mc_slice piece = mc_piece_span(repeats->halves, pieces.first);
    size_t first = piece.first;
    double *stored = mc_spill_array_place(bulk->values, first, scratch->bulk);
    mc_cursor_start(&scratch->cursor, repeats->draws);
    for (size_t i = 0; i < pieces.count; i++) {
        piece = mc_piece_span(repeats->halves, pieces.first + i);
        double *into = stored + (piece.first - first);
        scores = repeat_scores(mc_cursor_view(&scratch->cursor, piece.first, piece.count),
                               piece.count, scores, into, scratch->folded);
        scratch->bulk_moments[i] = kernels->moments(&bulk->mapping, into, piece.count);
        scratch->folded_moments[i] = kernels->moments(&bulk->mapping, scratch->folded, piece.count);
    }
    mc_spill_array_put(bulk->values, first, piece.first + piece.count - first, stored);
    mc_spill_array_put(bulk->moments, pieces.first, pieces.count, scratch->bulk_moments);
    mc_spill_array_put(folded->moments, pieces.first, pieces.count, scratch->folded_moments);
}

void mc_repeats_expand(const struct mc_repeats *repeats, const struct mc_spill_array *scores,
                       struct mc_series *bulk, struct mc_series *folded)
{
    struct expanding expanding = {repeats, scores, bulk, folded};
    mc_each_job(repeats->work, repeats->halves->jobs, expand_pieces, &expanding);
    mc_series_pool(bulk);
    mc_series_pool(folded);
}
