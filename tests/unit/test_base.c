#include "unit.h"

#include "base/arena.h"
#include "base/ordering.h"
#include "base/size.h"
#include "base/text.h"

#include <math.h>

START_TEST(sizes_saturate)
{
    ck_assert_uint_eq(mc_times(UINT64_C(1) << 32, UINT64_C(1) << 32), SIZE_MAX);
    ck_assert_uint_eq(mc_plus(SIZE_MAX - 1, 2), SIZE_MAX);
    ck_assert_uint_eq(mc_divide_up(SIZE_MAX, 2), SIZE_MAX / 2 + 1);
}

START_TEST(growing_keeps_items_and_alignment)
{
    MC_SCOPED_ARENA(arena);
    int *items = NULL;
    for (int i = 0; i < 100; i++) {
        items = mc_grow(&arena, items, (size_t)i, sizeof *items);
        ck_assert_uint_eq((uintptr_t)items % 64, 0);
        items[i] = i;
    }
    for (int i = 0; i < 100; i++)
        ck_assert_int_eq(items[i], i);
}

START_TEST(long_lists_sort_with_nan_last)
{
    enum { COUNT = 1001 };
    double values[COUNT + 2] = {-NAN, NAN};
    for (int i = 0; i < COUNT; i++)
        values[i + 2] = sinh(i * 37 % COUNT - 500);
    double picked = mc_sort_and_pick(values, COUNT + 2, 0.75);
    ck_assert_double_eq(picked, values[750]);
    for (int i = 0; i < COUNT; i++)
        ck_assert_double_eq_tol(asinh(values[i]), i - 500, 1e-9);
    ck_assert(isnan(values[COUNT]) && isnan(values[COUNT + 1]));
}

static void assert_text(struct mc_short_text actual, const char *expected)
{
    ck_assert_str_eq(actual.text, expected);
}

START_TEST(numbers_read_well)
{
    assert_text(mc_text_of_number(0.1), "0.1");
    assert_text(mc_text_of_number(0.1 + 0.2), "0.30000000000000004");
    assert_text(mc_text_of_bytes(999600), "1 MB");
    assert_text(mc_text_of_seconds(119.7), "2 min 0 s");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_saturate);
    tcase_add_test(tests, growing_keeps_items_and_alignment);
    tcase_add_test(tests, long_lists_sort_with_nan_last);
    tcase_add_test(tests, numbers_read_well);
}
