/* libmcsweep, through its public header alone. */
#include "unit.h"

#include <mcsweep/mcsweep.h>

#include <dirent.h>
#include <fenv.h>
#include <ftw.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUCCEEDS(s, call) ck_assert_msg((call) == MCSWEEP_OK, "%s", mcsweep_error(s))
#define FAILS(s, call, status, words)                                                              \
    do {                                                                                           \
        ck_assert_msg((call) == (status), "%s", mcsweep_error(s));                                 \
        ck_assert_msg(strstr(mcsweep_error(s), words), "%s", mcsweep_error(s));                    \
    } while (0)

/* x[2] is normal about `centre`, and rate is Gamma(3, 1). */
struct target {
    double centre;
    mcsweep *s;
    atomic_long calls, gradient_calls, foreign_calls;
    long stop_at;
    useconds_t nap;
    pthread_t thread;
};

static double density(const double *theta, void *user)
{
    struct target *target = user;
    if (++target->calls == target->stop_at)
        mcsweep_stop(target->s);
    target->foreign_calls += !pthread_equal(pthread_self(), target->thread);
    if (target->nap)
        usleep(target->nap);
    double a = theta[0] - target->centre, b = theta[1] - target->centre;
    return -0.5 * (a * a + b * b) + 2 * log(theta[2]) - theta[2];
}

static double gradient(const double *theta, double *slopes, void *user)
{
    struct target *target = user;
    target->gradient_calls++;
    slopes[0] = target->centre - theta[0];
    slopes[1] = target->centre - theta[1];
    slopes[2] = 2 / theta[2] - 1;
    return density(theta, user);
}

static mcsweep *prepared(struct target *target, mcsweep_gradient *slopes, bool thread_safe)
{
    mcsweep *s = target->s = mcsweep_new();
    target->thread = pthread_self();
    SUCCEEDS(s, mcsweep_add_parameter(s, "x", 2, -INFINITY, INFINITY));
    SUCCEEDS(s, mcsweep_add_parameter(s, "rate", 1, 0, INFINITY));
    SUCCEEDS(s, mcsweep_set_density(s, density, slopes, target, thread_safe));
    SUCCEEDS(s, mcsweep_set(s, "threads", "2"));
    return s;
}

static struct mcsweep_column column(mcsweep *s, const char *table, const char *name)
{
    struct mcsweep_column found;
    SUCCEEDS(s, mcsweep_get_column(s, table, name, &found));
    return found;
}

static void assert_same_draws(mcsweep *a, mcsweep *b)
{
    struct mcsweep_column first = column(a, "draws", "rate"), second = column(b, "draws", "rate");
    ck_assert_uint_eq(first.rows, second.rows);
    ck_assert_mem_eq(first.numbers, second.numbers, first.rows * sizeof(double));
}

static size_t entries_in(const char *path)
{
    size_t count = 0;
    DIR *listing = opendir(path);
    ck_assert_ptr_nonnull(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += *entry->d_name != '.';
    closedir(listing);
    return count;
}

START_TEST(samples_a_callback)
{
    bool with_gradient = _i;
    struct target target = {.centre = 7};
    mcsweep *s = prepared(&target, with_gradient ? gradient : NULL, true);
    SUCCEEDS(s, mcsweep_set(s, "pilot", _i == 2 ? "auto" : NULL));
    SUCCEEDS(s, mcsweep_run(s));
    const double means[] = {7, 7, 3}, sds[] = {1, 1, sqrt(3)};
    const char *const names[] = {"x[1]", "x[2]", "rate"};
    ck_assert_uint_eq(column(s, "variables", "mean").rows, 3);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_str_eq(column(s, "variables", "variable").texts[i], names[i]);
        double mean = column(s, "variables", "mean").numbers[i], sum = 0;
        ck_assert_double_eq_tol(mean, means[i], 4 * column(s, "variables", "mcse_mean").numbers[i]);
        ck_assert_double_eq_tol(column(s, "variables", "sd").numbers[i], sds[i],
                                4 * column(s, "variables", "mcse_sd").numbers[i]);
        struct mcsweep_column draws = column(s, "draws", names[i]);
        for (size_t row = 0; row < draws.rows; row++)
            sum += draws.numbers[row];
        ck_assert_double_eq_tol(sum / (double)draws.rows, mean, 1e-10);
    }
    const char *verdict;
    SUCCEEDS(s, mcsweep_verdict(s, &verdict));
    ck_assert_msg(strcasestr(verdict, "converged"), "%s", verdict);
    ck_assert_str_eq(column(s, "verdict", "sampler").texts[0], with_gradient ? "nuts" : "jump");
    ck_assert_int_eq(target.gradient_calls > 0, with_gradient);
    ck_assert_uint_eq(entries_in("."), 0);
    mcsweep_free(s);
}
END_TEST

START_TEST(threads_change_no_bit_and_need_leave)
{
    struct target shared = {0}, alone = {0};
    mcsweep *a = prepared(&shared, gradient, true), *b = prepared(&alone, gradient, false);
    SUCCEEDS(a, mcsweep_run(a));
    SUCCEEDS(b, mcsweep_run(b));
    assert_same_draws(a, b);
    ck_assert_int_eq(alone.foreign_calls, 0);
    mcsweep_free(a);
    mcsweep_free(b);
}
END_TEST

static void *run_in_thread(void *s)
{
    return mcsweep_run(s) == MCSWEEP_OK ? s : NULL;
}

START_TEST(calls_from_two_threads_take_turns)
{
    struct target first = {0}, second = {0};
    mcsweep *a = prepared(&first, gradient, true), *b = prepared(&second, gradient, true);
    pthread_t thread;
    void *outcome;
    ck_assert_int_eq(pthread_create(&thread, NULL, run_in_thread, a), 0);
    SUCCEEDS(b, mcsweep_run(b));
    pthread_join(thread, &outcome);
    ck_assert_ptr_eq(outcome, a);
    assert_same_draws(a, b);
    mcsweep_free(a);
    mcsweep_free(b);
}
END_TEST

START_TEST(a_stopped_run_goes_on_to_the_same_bits)
{
    bool by_time = _i;
    struct target whole = {0}, broken = {.stop_at = by_time ? 0 : 20000, .nap = by_time ? 100 : 0};
    mcsweep *a = prepared(&whole, gradient, true), *b = prepared(&broken, gradient, true);
    SUCCEEDS(b, mcsweep_set(b, "output", "run.h5"));
    SUCCEEDS(b, mcsweep_set(b, "max_time", by_time ? "0.05s" : NULL));
    FAILS(b, mcsweep_run(b), MCSWEEP_STOPPED, "stopped");
    FAILS(b, mcsweep_verdict(b, NULL), MCSWEEP_BAD_INPUT, "no result");
    SUCCEEDS(a, mcsweep_run(a));
    broken.nap = 0;
    SUCCEEDS(b, mcsweep_set(b, "max_time", NULL));
    SUCCEEDS(b, mcsweep_run(b));
    assert_same_draws(a, b);
    ck_assert_uint_eq(entries_in("."), 1);
    mcsweep_free(a);
    mcsweep_free(b);
}
END_TEST

START_TEST(a_stop_is_for_one_call_of_one_handle)
{
    struct target first = {0}, second = {0};
    mcsweep *a = prepared(&first, gradient, true), *b = prepared(&second, gradient, true);
    mcsweep_stop(a);
    SUCCEEDS(b, mcsweep_run(b));
    FAILS(a, mcsweep_run(a), MCSWEEP_STOPPED, "stopped");
    ck_assert_uint_eq(entries_in("."), 0);
    SUCCEEDS(a, mcsweep_run(a));
    mcsweep_free(a);
    mcsweep_free(b);
}
END_TEST

START_TEST(an_output_of_another_density_is_not_taken)
{
    struct target target = {0};
    mcsweep *s = prepared(&target, gradient, true);
    SUCCEEDS(s, mcsweep_set(s, "output", "run.h5"));
    SUCCEEDS(s, mcsweep_run(s));
    double mean = column(s, "variables", "mean").numbers[0];
    target.centre = 5;
    FAILS(s, mcsweep_run(s), MCSWEEP_BAD_INPUT, "density");
    SUCCEEDS(s, mcsweep_reduce(s, (const char *[]){"run.h5"}, 1));
    ck_assert_double_eq(column(s, "variables", "mean").numbers[0], mean);
    SUCCEEDS(s, mcsweep_set(s, "force", "true"));
    SUCCEEDS(s, mcsweep_run(s));
    ck_assert_double_gt(column(s, "variables", "mean").numbers[0], 4);
    mcsweep_free(s);
}
END_TEST

START_TEST(a_sweep_gives_the_draws_of_its_best_step_size)
{
    mcsweep *s = mcsweep_new();
    const char *const settings[][2] = {{"model", "normal"},     {"set", "dim=5"},
                                       {"set", "dim=2"},        {"step_size", "0.01,1.7,90"},
                                       {"chains", "4"},         {"draws", "3000"},
                                       {"table", "covariance"}, {"keep", _i ? "best" : "all"}};
    for (size_t i = 0; i < sizeof settings / sizeof *settings; i++)
        SUCCEEDS(s, mcsweep_set(s, settings[i][0], settings[i][1]));
    SUCCEEDS(s, mcsweep_run(s));
    ck_assert_uint_eq(column(s, "curve", "step_size").rows, 3);
    ck_assert_uint_eq(column(s, "covariance", "correlation").rows, 3 * 2 * 2);
    ck_assert_double_eq(column(s, "verdict", "best_step_size").numbers[0], 1.7);
    ck_assert_str_eq(column(s, "draws", NULL).texts[1], "x[2]");
    struct mcsweep_column draws = column(s, "draws", "x[2]");
    ck_assert_uint_eq(draws.rows, 4 * 3000);
    double rhat = column(s, "variables", "rhat").numbers[3];
    mcsweep *other = mcsweep_new();
    SUCCEEDS(other, mcsweep_summarise(other, draws.numbers, 4, 3000, 1, NULL));
    ck_assert_double_eq(column(other, "variables", "rhat").numbers[0], rhat);
    mcsweep_free(other);
    mcsweep_free(s);
}
END_TEST

START_TEST(advice_names_a_command_only_if_it_can_run)
{
    bool callback = _i & 1, kept = _i & 2;
    struct target target = {0};
    mcsweep *s = callback ? prepared(&target, gradient, true) : mcsweep_new();
    SUCCEEDS(s, mcsweep_set(s, "model", callback ? NULL : "normal"));
    SUCCEEDS(s, mcsweep_set(s, "sampler", "nuts"));
    SUCCEEDS(s, mcsweep_set(s, "chains", "4"));
    SUCCEEDS(s, mcsweep_set(s, "draws", "20"));
    SUCCEEDS(s, mcsweep_set(s, "output", kept ? "run.h5" : NULL));
    SUCCEEDS(s, mcsweep_run(s));
    ck_assert_int_eq(mcsweep_verdict(s, NULL), MCSWEEP_NOT_CONVERGED);
    ck_assert_int_eq(*column(s, "verdict", "next_command").texts[0] != '\0', kept && !callback);
    mcsweep_free(s);
}
END_TEST

START_TEST(summarises_an_array)
{
    enum { CHAINS = 4, DRAWS = 1000 };
    static double values[CHAINS][DRAWS][2];
    unsigned short seed[3] = {1, 2, 3};
    double sum = 0;
    for (size_t chain = 0; chain < CHAINS; chain++)
        for (size_t draw = 0; draw < DRAWS; draw++) {
            sum += values[chain][draw][0] = erand48(seed);
            values[chain][draw][1] = erand48(seed) + (double)chain;
        }
    const char *names[] = {"mixed", "apart"};
    mcsweep *s = mcsweep_new();
    SUCCEEDS(s, mcsweep_set(s, "probs", "0.25"));
    SUCCEEDS(s, mcsweep_summarise(s, **values, CHAINS, DRAWS, 2, names));
    ck_assert_double_eq_tol(column(s, "variables", "mean").numbers[0], sum / CHAINS / DRAWS, 1e-12);
    ck_assert_double_eq_tol(column(s, "variables", "q25").numbers[1], 1, 0.01);
    FAILS(s, mcsweep_verdict(s, NULL), MCSWEEP_NOT_CONVERGED, "apart");
    FAILS(s, mcsweep_get_column(s, "draws", "mixed", NULL), MCSWEEP_BAD_INPUT, "not kept");

    SUCCEEDS(s, mcsweep_set(s, "require_converged", "true"));
    FAILS(s, mcsweep_summarise(s, **values, CHAINS, DRAWS, 2, names), MCSWEEP_NOT_CONVERGED,
          "apart");
    ck_assert_uint_eq(column(s, "chains", "chain").rows, CHAINS);
    SUCCEEDS(s, mcsweep_set(s, "variables", "mixed"));
    SUCCEEDS(s, mcsweep_summarise(s, **values, CHAINS, DRAWS, 2, names));
    mcsweep_free(s);
}
END_TEST

static double nowhere(const double *theta, void *s)
{
    (void)theta;
    ck_assert_int_eq(mcsweep_run(s), MCSWEEP_BAD_INPUT);
    return -INFINITY;
}

START_TEST(misuse_is_named)
{
    enum { BAD = MCSWEEP_BAD_INPUT };
    mcsweep *s = mcsweep_new();
    FAILS(NULL, mcsweep_run(NULL), MCSWEEP_FAILED, "out of memory");
    FAILS(s, mcsweep_run(s), BAD, "there is no model");
    FAILS(s, mcsweep_set(s, "drawz", "1"), BAD, "did you mean draws?");
    FAILS(s, mcsweep_set(s, "draws", "many"), BAD, "draws: ");
    FAILS(s, mcsweep_set(s, NULL, "1"), BAD, "key");
    FAILS(s, mcsweep_add_parameter(s, "a/b", 1, 0, 1), BAD, "a/b");
    FAILS(s, mcsweep_add_parameter(s, "a", 0, 0, 1), BAD, "size");
    FAILS(s, mcsweep_add_parameter(s, "a", 1, 0, 0), BAD, "bound");
    FAILS(s, mcsweep_set_density(s, NULL, gradient, NULL, 0), BAD, "density");
    FAILS(s, mcsweep_set_communicator(s, 0), BAD, "MPI_Init");
    FAILS(s, mcsweep_reduce(s, NULL, 0), BAD, "no file");
    FAILS(s, mcsweep_reduce(s, (const char *[]){"missing.h5"}, 1), BAD, "missing.h5");
    const double values[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    FAILS(s, mcsweep_summarise(s, values, 2, 0, 1, NULL), BAD, "empty");
    FAILS(s, mcsweep_summarise(s, values, 2, SIZE_MAX, 1, NULL), BAD, "more than");
    FAILS(s, mcsweep_summarise(s, values, 1, 4, 2, (const char *[]){"a", "a"}), BAD, "'a'");
    FAILS(s, mcsweep_get_column(s, "curve", NULL, NULL), BAD, "no result");
    SUCCEEDS(s, mcsweep_summarise(s, values, 2, 4, 1, NULL));
    ck_assert_str_eq(mcsweep_error(s), "");
    FAILS(s, mcsweep_get_column(s, "variable", "mean", NULL), BAD, "there are curve, variables");
    FAILS(s, mcsweep_get_column(s, "variables", "r_hat", NULL), BAD, "rhat");

    SUCCEEDS(s, mcsweep_set_density(s, nowhere, NULL, s, 1));
    FAILS(s, mcsweep_run(s), BAD, "mcsweep_add_parameter");
    SUCCEEDS(s, mcsweep_add_parameter(s, "a", 1, 0, 1));
    FAILS(s, mcsweep_run(s), BAD, "start");
    SUCCEEDS(s, mcsweep_set(s, "model", "normal"));
    FAILS(s, mcsweep_run(s), BAD, "two models");
    ck_assert_uint_eq(entries_in("."), 0);
    mcsweep_free(s);
}
END_TEST

struct heard {
    size_t notes, reports;
    double done;
};

static void on_note(const char *message, void *user)
{
    ((struct heard *)user)->notes += strstr(message, "already finished") != NULL;
}

static void on_progress(double done, double seconds_left, void *user)
{
    (void)seconds_left;
    struct heard *heard = user;
    heard->reports++;
    heard->done = done;
}

START_TEST(the_listener_hears_notes_and_progress)
{
    struct target target = {0};
    struct heard heard = {0};
    mcsweep *s = prepared(&target, gradient, true);
    SUCCEEDS(s, mcsweep_set_listener(s, on_note, on_progress, &heard));
    SUCCEEDS(s, mcsweep_set(s, "output", "run.h5"));
    SUCCEEDS(s, mcsweep_run(s));
    ck_assert(heard.notes == 0 && heard.reports > 0 && heard.done == 1);
    SUCCEEDS(s, mcsweep_run(s));
    ck_assert_uint_eq(heard.notes, 1);
    mcsweep_free(s);
}
END_TEST

/* Simulation codes often trap invalid operations, and NaN is an ordinary value here. */
START_TEST(floating_point_modes_change_nothing)
{
    struct target first = {0}, second = {0};
    mcsweep *a = prepared(&first, gradient, true), *b = prepared(&second, gradient, true);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    int status = mcsweep_run(a), raised = fetestexcept(FE_ALL_EXCEPT), rounding = fegetround();
    fesetenv(FE_DFL_ENV);
    ck_assert(status == MCSWEEP_OK && raised == 0 && rounding == FE_UPWARD);
    SUCCEEDS(b, mcsweep_run(b));
    assert_same_draws(a, b);
    mcsweep_free(a);
    mcsweep_free(b);
}
END_TEST

/* The linker sends the library's allocations here. */
static atomic_long allocations_left = -1;

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);

void *__wrap_calloc(size_t count, size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_calloc(count, size);
}

void *__wrap_malloc(size_t size)
{
    return allocations_left-- == 0 ? NULL : __real_malloc(size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

START_TEST(running_out_of_memory_is_a_status)
{
    struct target target = {0}, untroubled = {0};
    mcsweep *s = prepared(&target, gradient, true),
            *expected = prepared(&untroubled, gradient, true);
    for (mcsweep *each = s; each; each = each == s ? expected : NULL) {
        SUCCEEDS(each, mcsweep_set(each, "warmup", "5"));
        SUCCEEDS(each, mcsweep_set(each, "draws", "12"));
        SUCCEEDS(each, mcsweep_set(each, "max_time", "1h"));
    }
    allocations_left = -1;
    SUCCEEDS(expected, mcsweep_run(expected));
    long needed = -1 - allocations_left, failures = 0;
    size_t descriptors = entries_in("/proc/self/fd"), threads = entries_in("/proc/self/task");
    enum { TRIALS = 150 };
    for (long allowed = 0; allowed < needed; allowed += needed / TRIALS) {
        allocations_left = allowed;
        int status = mcsweep_run(s);
        allocations_left = -1;
        if (status == MCSWEEP_OK)
            continue;
        FAILS(s, status, MCSWEEP_FAILED, "memory");
        ck_assert_msg(entries_in("/proc/self/fd") == descriptors, "a file is open after %ld",
                      allowed);
        ck_assert_uint_eq(entries_in("."), 0);
        failures++;
    }
    ck_assert_int_gt(failures, TRIALS * 9 / 10);
    SUCCEEDS(s, mcsweep_run(s));
    assert_same_draws(s, expected);
    /* One that has been joined may be listed for a moment longer. */
    ck_assert_uint_le(entries_in("/proc/self/task"), threads + 2);
    mcsweep_free(s);
    mcsweep_free(expected);
}
END_TEST

static char folder[] = "/tmp/mcsweep-test-XXXXXX";

static void enter_folder(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0 && setenv("TMPDIR", folder, 1) == 0);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place)
{
    (void)facts, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    memset(strrchr(folder, '-') + 1, 'X', 6);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_folder, remove_folder);
    tcase_add_loop_test(tests, samples_a_callback, 0, 3);
    tcase_add_test(tests, threads_change_no_bit_and_need_leave);
    tcase_add_test(tests, calls_from_two_threads_take_turns);
    tcase_add_loop_test(tests, a_stopped_run_goes_on_to_the_same_bits, 0, 2);
    tcase_add_test(tests, a_stop_is_for_one_call_of_one_handle);
    tcase_add_test(tests, an_output_of_another_density_is_not_taken);
    tcase_add_loop_test(tests, a_sweep_gives_the_draws_of_its_best_step_size, 0, 2);
    tcase_add_loop_test(tests, advice_names_a_command_only_if_it_can_run, 0, 4);
    tcase_add_test(tests, summarises_an_array);
    tcase_add_test(tests, misuse_is_named);
    tcase_add_test(tests, the_listener_hears_notes_and_progress);
    tcase_add_test(tests, floating_point_modes_change_nothing);
    tcase_add_test(tests, running_out_of_memory_is_a_status);
}
