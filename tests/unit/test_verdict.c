#include "unit.h"

#include "base/text.h"
#include "verdict/advice.h"
#include "verdict/criteria.h"
#include "verdict/remedy.h"

#include <math.h>
#include <string.h>

enum { CHAINS = 16, DRAWS = 10000, COLUMNS = 2, STEPS = 3 };

/* A sweep of step sizes 1, 2 and 3 in which all are converged, and the middle one is best. */
static struct mc_result healthy(struct mc_arena *arena)
{
    static const char *const names[] = {"a", "b"};
    static const double ess[] = {2000, 8000, 4000};
    struct mc_result result = {.model = "",
                               .sampler = "rwm",
                               .columns = COLUMNS,
                               .names = names,
                               .derived = MC_NEW(arena, int8_t, COLUMNS),
                               .point_count = STEPS,
                               .points = MC_NEW(arena, struct mc_point, STEPS)};
    for (size_t p = 0; p < STEPS; p++) {
        struct mc_point_shape shape = {(double)p + 1, CHAINS, DRAWS, .thin = 1, .columns = COLUMNS};
        struct mc_point *point = &result.points[p];
        *point = mc_point_in(mc_alloc(arena, mc_record_bytes(&shape), 1), &shape);
        point->variables[0] = point->variables[1] = (struct mc_summary){.sd = 1,
                                                                        .q5 = -1.6,
                                                                        .q95 = 1.6,
                                                                        .rhat = 1.001,
                                                                        .rhat_split = 1.001,
                                                                        .rhat_classic = 1.0005,
                                                                        .rhat_nested = NAN,
                                                                        .ess_bulk = ess[p],
                                                                        .ess_bulk_se = 100,
                                                                        .mcse_mean = 0.01};
        for (size_t chain = 0; chain < CHAINS; chain++)
            point->chains[chain] = (struct mc_chain_facts){.number = (int64_t)chain,
                                                           .acceptance = 0.4,
                                                           .evaluations = DRAWS,
                                                           .moves = 4000,
                                                           .transitions = DRAWS,
                                                           .adapted_step_size = NAN,
                                                           .bfmi = NAN,
                                                           .mean_lp = -1,
                                                           .least_lp = -9};
    }
    return result;
}

static bool says(const struct mc_result *result, const char *words)
{
    MC_SCOPED_ARENA(arena);
    struct mc_sentences sentences = mc_verdict_sentences(&arena, result);
    bool found = false;
    for (size_t i = 0; i < sentences.count; i++)
        found |= strstr(sentences.lines[i], words) != NULL;
    return found;
}

START_TEST(the_most_efficient_converged_step_size_is_recommended)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result result = healthy(&arena);
    mc_judge(&result);
    ck_assert(mc_recommended(&result, &result.points[1]));
    ck_assert(result.good_from == 2 && result.good_to == 2 && isnan(result.next_from));
    ck_assert_ptr_null(mc_remedy_for(&arena, &result).advice);

    result.points[1].variables[1].rhat = 1.02;
    mc_judge(&result);
    ck_assert(mc_recommended(&result, &result.points[2]));
    ck_assert(result.next_to > 3 && says(&result, "No larger step size was tried"));
}
END_TEST

START_TEST(step_sizes_within_error_are_as_good)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result result = healthy(&arena);
    result.points[2].variables[0].ess_bulk = result.points[2].variables[1].ess_bulk = 7900;
    mc_judge(&result);
    ck_assert(result.good_from == 2 && result.good_to == 3);
}
END_TEST

enum fault { RHAT, ESS, UNDEFINED, STUCK, DIVERGED, LIMIT, STRAY, UNVISITED, FAULT_COUNT };

static const struct {
    unsigned failure;
    const char *label, *words;
} expected[] = {
    [RHAT] = {MC_FAILS_RHAT, "high R-hat", "R-hat of b is 1.0100"},
    [ESS] = {MC_FAILS_ESS, "low ESS", "at least 800 (50 for each chain)"},
    [UNDEFINED] = {MC_FAILS_UNDEFINED, "undefined", "R-hat of b is undefined"},
    [STUCK] = {MC_FAILS_STUCK, "stuck", "1 of 16 chains is stuck"},
    [DIVERGED] = {MC_FAILS_DIVERGED, "divergent", "Reparameterise"},
    [LIMIT] = {MC_FAILS_FLOAT_LIMIT, "float limit", "draws of b press against the largest"},
    [STRAY] = {MC_FAILS_STRAY_CHAIN, "stray chain", "apart from the others in b"},
    [UNVISITED] = {MC_FAILS_UNVISITED, "unvisited mass", "about 50% of the mass"},
};

static void spoil(struct mc_point *point, enum fault fault)
{
    struct mc_summary *b = &point->variables[1];
    b->rhat = fault == RHAT ? 1.01 : fault == UNDEFINED ? NAN : 1.0099;
    b->ess_bulk = fault == ESS ? 799 : 800;
    b->reasons = fault == LIMIT   ? MC_REASON_UPPER_LIMIT
                 : fault == STRAY ? MC_REASON_STRAY_CHAIN
                                  : 0;
    point->chains[3].moves = fault == STUCK ? 0 : 1;
    point->chains[3].divergences = fault == DIVERGED ? 160 : 159;
    for (size_t chain = 0; chain < CHAINS; chain++)
        point->chains[chain].unvisited_mass = fault == UNVISITED || chain < CHAINS / 4 ? 1 : 0;
}

/* Everything else is just within its bound. */
START_TEST(each_fault_fails_its_own_test_and_is_named)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result result = healthy(&arena);
    for (size_t p = 0; p < STEPS; p++)
        spoil(&result.points[p], (enum fault)_i);
    mc_judge(&result);
    ck_assert_uint_eq(result.best->failures, expected[_i].failure);
    ck_assert_str_eq(mc_failure_label(result.best), expected[_i].label);
    ck_assert(!mc_recommended(&result, result.best));
    ck_assert(says(&result, "NOT CONVERGED") && says(&result, expected[_i].words));
}
END_TEST

START_TEST(a_mean_must_be_within_six_errors_of_an_exact_one)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result result = healthy(&arena);
    result.exact = &(struct mc_exact){.mean = (double[]){0.059, NAN}, .sd = (double[]){1, NAN}};
    result.points[1].variables[0].mean = -0.002;
    mc_judge(&result);
    ck_assert_uint_eq(result.points[1].failures, MC_FAILS_EXACT_MEAN);
    ck_assert(mc_recommended(&result, &result.points[2]));
}
END_TEST

START_TEST(a_trapped_chain_is_named_and_not_answered_with_draws)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result result = healthy(&arena);
    for (struct mc_point *point = result.points; point < result.points + STEPS; point++) {
        point->variables[0].rhat = 1.1;
        point->chains[7].mean_lp = -101;
        point->chains[7].most_lp = -100;
    }
    mc_judge(&result);
    ck_assert(says(&result, "Chain 7 is trapped 100 below") && !says(&result, "needs about"));
    ck_assert_str_eq(mc_remedy_for(&arena, &result).changes[0].key, "pilot");
}
END_TEST

START_TEST(a_verdict_on_a_part_says_so_first)
{
    MC_SCOPED_ARENA(arena);
    struct mc_result result = healthy(&arena);
    result.omitted_columns = 8;
    result.omitted_chains = 1;
    mc_judge(&result);
    const char *start = "Judged on only 2 of the 10 variables and 16 of the 17 chains: ";
    ck_assert(mc_starts_with(mc_verdict_sentences(&arena, &result).lines[0], start));
    ck_assert(mc_starts_with(mc_verdict_heading(&arena, &result), start));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_most_efficient_converged_step_size_is_recommended);
    tcase_add_test(tests, step_sizes_within_error_are_as_good);
    tcase_add_loop_test(tests, each_fault_fails_its_own_test_and_is_named, 0, FAULT_COUNT);
    tcase_add_test(tests, a_mean_must_be_within_six_errors_of_an_exact_one);
    tcase_add_test(tests, a_trapped_chain_is_named_and_not_answered_with_draws);
    tcase_add_test(tests, a_verdict_on_a_part_says_so_first);
}
