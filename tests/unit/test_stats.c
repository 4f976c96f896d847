#include "unit.h"

#include "base/arena.h"
#include "base/hash.h"
#include "base/size.h"
#include "base/stop.h"
#include "stats/sort.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

static double uniform(uint64_t seed, size_t index)
{
    return ((double)(mc_hash(seed, &index, sizeof index) >> 12) + 0.5) * 0x1p-52;
}

enum kind { INDEPENDENT, METROPOLIS, WALK, FEW_VALUES, EVERY_MAGNITUDE, SPIKE, INFINITE, KINDS };

static double *make_values(struct mc_arena *arena, enum kind kind, size_t count)
{
    double *values = MC_NEW(arena, double, count), last = 0;
    for (size_t i = 0; i < count; i++) {
        double u = uniform(1, i), v = uniform(2, i) - 0.5;
        switch (kind) {
        case METROPOLIS:
            last = u < 0.25 ? last / 2 + v : last;
            break;
        case WALK:
            last += v;
            break;
        case FEW_VALUES:
            last = floor(5 * u) - 2;
            break;
        case EVERY_MAGNITUDE:
            last = ldexp(v, (int)(2000 * u) - 1000);
            break;
        case SPIKE:
            last = u < 0.9 ? 1 + 1e-13 * v : v;
            break;
        case INFINITE:
            last = u < 0.2 ? v * INFINITY : v;
            break;
        default:
            last = v;
        }
        values[i] = last;
    }
    return values;
}

static struct mc_workspace *workspace_with(struct mc_arena *arena, size_t threads, size_t memory)
{
    struct mc_workspace_settings settings = {.threads = threads, .memory = memory};
    struct mc_error err;
    ck_assert_int_eq(mc_simd_choose(NULL, &settings.simd, &err), MC_OK);
    return mc_workspace_new(arena, settings);
}

START_TEST(sorting_orders_and_keeps_every_repeat)
{
    MC_SCOPED_ARENA(arena);
    const size_t counts[] = {1, 24, 25, 1000, 16384, 16385, 600000};
    struct mc_workspace *work = workspace_with(&arena, 2, SIZE_MAX);
    for (size_t c = 0; c < MC_COUNT(counts); c++) {
        size_t count = counts[c], faults = 0;
        double *values = make_values(&arena, _i, count);
        struct mc_repeat *repeats = MC_NEW(&arena, struct mc_repeat, 2 * count);
        for (size_t i = 0; i < count; i++)
            repeats[i] = (struct mc_repeat){values[i] + 0.0, i};
        mc_sort_repeats(work, repeats, repeats + count, count);
        for (size_t i = 0; i < count; i++) {
            faults += repeats[i].value != values[repeats[i].tag];
            faults += i > 0 && repeats[i - 1].value > repeats[i].value;
            values[repeats[i].tag] = NAN;
        }
        ck_assert_uint_eq(faults, 0);
    }
}

struct table {
    size_t chains, draws;
    const double *values;
    size_t delivered;
    bool held; /* by the caller, who needs no reader */
};

static int read_table(void *context, size_t first_chain, size_t chains, size_t first_draw,
                      size_t draws, double *into, struct mc_error *err)
{
    struct table *table = context;
    if (first_chain * table->draws + first_draw != table->delivered)
        return mc_fail(err, MC_FAILED, "read out of order");
    memcpy(into, table->values + table->delivered, chains * draws * sizeof *into);
    table->delivered += chains * draws;
    return MC_OK;
}

/* Digests everything that a summary gives. */
static int summarise(struct mc_workspace *work, struct table table, uint64_t *digest,
                     struct mc_error *err)
{
    MC_SCOPED_ARENA(arena);
    const double probabilities[] = {0, 0.3, 1};
    size_t count = MC_COUNT(probabilities) + 2 * table.chains;
    double *numbers = MC_NEW(&arena, double, count);
    struct mc_extras extras = {.superchains = table.chains,
                               .probability_count = MC_COUNT(probabilities),
                               .probabilities = probabilities,
                               .chain_mean = numbers,
                               .chain_sd = numbers + table.chains,
                               .quantiles = numbers + 2 * table.chains};
    struct mc_draws draws = {table.chains, table.draws, table.held ? table.values : NULL,
                             read_table, &table};
    struct mc_summary summary;
    int status = mc_summarise(work, &draws, &extras, &summary, err);
    *digest = mc_hash(summary.reasons, &summary, offsetof(struct mc_summary, reasons));
    *digest = mc_hash(*digest, numbers, count * sizeof *numbers);
    return status;
}

START_TEST(threads_memory_and_variants_change_no_bit)
{
    MC_SCOPED_ARENA(arena);
    const size_t shapes[][2] = {{3, 101}, {3001, 13}, {1, 300001}};
    for (size_t s = 0; s < MC_COUNT(shapes); s++) {
        struct table table = {.chains = shapes[s][0], .draws = shapes[s][1]};
        table.values = make_values(&arena, _i, table.chains * table.draws);
        struct mc_error err;
        uint64_t first, other;
        ck_assert_int_eq(summarise(workspace_with(&arena, 1, SIZE_MAX), table, &first, &err),
                         MC_OK);
        const struct {
            size_t threads, memory;
        } layouts[] = {{1, 0}, {3, SIZE_MAX}, {2, 2 * mc_workspace_overhead(2)}};
        for (size_t i = 0; i < MC_COUNT(layouts); i++) {
            enum mc_simd simd =
                mc_simd_usable(i % MC_SIMD_COUNT) ? i % MC_SIMD_COUNT : MC_SIMD_COUNT - 1;
            struct mc_workspace_settings settings = {simd, layouts[i].threads, layouts[i].memory,
                                                     false};
            ck_assert_int_eq(summarise(mc_workspace_new(&arena, settings), table, &other, &err),
                             MC_OK);
            ck_assert_uint_eq(other, first);
        }
    }
}

/* Held draws leave a table of scores in the workspace, which must not serve another shape, nor
 * outlive a variable that overwrites it. */
START_TEST(earlier_variables_change_no_bit)
{
    MC_SCOPED_ARENA(arena);
    const struct table turns[] = {{4, 3001, .held = true},  {4, 3001, .held = true},
                                  {4, 3001, .held = false}, {4, 3001, .held = true},
                                  {3, 500, .held = true},   {4, 3001, .held = true}};
    const double *values = make_values(&arena, _i, 4 * (size_t)3001 + MC_COUNT(turns));
    struct mc_workspace *used = workspace_with(&arena, 1, SIZE_MAX);
    for (size_t i = 0; i < MC_COUNT(turns); i++) {
        struct table table = turns[i];
        struct mc_error err;
        uint64_t later, fresh;
        table.values = values + i;
        ck_assert_int_eq(summarise(used, table, &later, &err), MC_OK);
        table.held = false;
        ck_assert_int_eq(summarise(workspace_with(&arena, 1, SIZE_MAX), table, &fresh, &err),
                         MC_OK);
        ck_assert_uint_eq(later, fresh);
    }
}

/* The two halves of one chain, by the definition. */
static double autocorrelation_at(const double *values, size_t length, size_t lag)
{
    double means[2] = {0}, squares = 0, products = 0, n = (double)length;
    for (size_t half = 0; half < 2; half++, values += length) {
        for (size_t i = 0; i < length; i++)
            means[half] += values[i] / n;
        for (size_t i = 0; i < length; i++) {
            double centred = values[i] - means[half];
            squares += centred * centred;
            products += i + lag < length ? centred * (values[i + lag] - means[half]) : 0;
        }
    }
    double pooled = squares / (2 * n) + pow(means[0] - means[1], 2) / 2;
    return 1 - (squares / (n - 1) - products / n) / 2 / pooled;
}

/* Few lags are summed directly, more in windows, and all in one transform. */
START_TEST(autocorrelations_follow_their_definition)
{
    MC_SCOPED_ARENA(arena);
    enum { LENGTH = 9000 };
    size_t lags = (const size_t[]){10, 30, 100, LENGTH + 1}[_i];
    struct mc_draws draws = {1, 2 * LENGTH, .values = make_values(&arena, WALK, 2 * LENGTH)};
    struct mc_extras extras = {.lags = lags, .autocorrelation = MC_NEW(&arena, double, lags)};
    struct mc_workspace *work = workspace_with(&arena, 1, SIZE_MAX);
    struct mc_summary summary;
    struct mc_error err;
    ck_assert_int_eq(mc_summarise(work, &draws, &extras, &summary, &err), MC_OK);
    for (size_t lag = 1; lag < mc_smaller(lags, LENGTH); lag += 1 + lag / 100)
        ck_assert_double_eq_tol(extras.autocorrelation[lag],
                                autocorrelation_at(draws.values, LENGTH, lag), 1e-12);
    ck_assert(lags <= LENGTH || isnan(extras.autocorrelation[LENGTH]));
}

/* 400 repeats fix a scatter to 4%; the rest of the tolerance is for an asymptotic formula. */
START_TEST(the_error_of_bulk_ess_is_its_scatter)
{
    MC_SCOPED_ARENA(arena);
    const struct {
        size_t chains, draws;
        double memory, acceptance;
    } cases[] = {{4, 1000, 0.3, 1}, {4, 2000, 0.9, 1}, {4, 1000, 0.3, 0.25}, {16, 1000, 0.3, 0.25}};
    enum { REPEATS = 400 };
    size_t count = cases[_i].chains * cases[_i].draws;
    double *values = MC_NEW(&arena, double, count), last = 0, sum = 0, squares = 0, errors = 0;
    struct mc_draws draws = {cases[_i].chains, cases[_i].draws, .values = values};
    struct mc_workspace *work = workspace_with(&arena, 1, SIZE_MAX);
    for (size_t repeat = 0; repeat < REPEATS; repeat++) {
        for (size_t i = 0; i < count; i++) {
            if (uniform(2 * repeat, i) < cases[_i].acceptance)
                last = cases[_i].memory * last + uniform(2 * repeat + 1, i) - 0.5;
            values[i] = last;
        }
        struct mc_summary summary;
        struct mc_error err;
        ck_assert_int_eq(mc_summarise(work, &draws, NULL, &summary, &err), MC_OK);
        sum += summary.ess_bulk;
        squares += summary.ess_bulk * summary.ess_bulk;
        errors += summary.ess_bulk_se;
    }
    double scatter = sqrt((squares - sum * sum / REPEATS) / (REPEATS - 1));
    ck_assert_double_eq_tol(errors / REPEATS / scatter, 1, 0.25);
}

/* Each limit is first passed by another stage's file. */
START_TEST(full_scratch_space_is_an_error)
{
    MC_SCOPED_ARENA(arena);
    enum { DRAWS = 50000 };
    struct table table = {.chains = 1, .draws = DRAWS, .values = make_values(&arena, WALK, DRAWS)};
    struct rlimit before;
    getrlimit(RLIMIT_FSIZE, &before);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){(rlim_t)(4 + 8 * _i) * DRAWS, before.rlim_max});
    struct mc_error err;
    uint64_t digest;
    int status = summarise(workspace_with(&arena, 1, 0), table, &digest, &err);
    setrlimit(RLIMIT_FSIZE, &before);
    ck_assert_int_eq(status, MC_FAILED);
    ck_assert_ptr_nonnull(strstr(err.message, "scratch"));
}

START_TEST(a_request_to_stop_ends_the_work)
{
    MC_SCOPED_ARENA(arena);
    struct table table = {.chains = 4, .draws = 100, .values = make_values(&arena, WALK, 400)};
    struct mc_error err;
    uint64_t digest;
    mc_request_stop();
    int status = summarise(workspace_with(&arena, 1, SIZE_MAX), table, &digest, &err);
    mc_stop_time = 0;
    ck_assert_int_eq(status, MC_STOPPED);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, sorting_orders_and_keeps_every_repeat, 0, KINDS);
    tcase_add_loop_test(tests, threads_memory_and_variants_change_no_bit, 0, KINDS);
    tcase_add_loop_test(tests, earlier_variables_change_no_bit, 0, KINDS);
    tcase_add_loop_test(tests, autocorrelations_follow_their_definition, 0, 4);
    tcase_add_loop_test(tests, the_error_of_bulk_ess_is_its_scatter, 0, 4);
    tcase_add_loop_test(tests, full_scratch_space_is_an_error, 0, 3);
    tcase_add_test(tests, a_request_to_stop_ends_the_work);
}
