#include "texts.h"

#include "base/size.h"
#include "base/text.h"
#include "input/data.h"

static struct mc_arena arena;
static struct mc_error err;

static struct mc_data *open_text(const char *text, const struct mc_array *set)
{
    struct mc_data *data;
    ck_assert_msg(mc_data_open(&arena, file_of(&arena, text), set, set != NULL, &data, &err) ==
                      MC_OK,
                  "%s\ngave: %s", text, err.message);
    return data;
}

static int read_x_and_y(const char *path, struct mc_data **data, const char **values)
{
    struct mc_array x, y;
    MC_TRY(mc_data_open(&arena, path, NULL, 0, data, &err));
    MC_TRY(mc_data_get(*data, "x", 1, NULL, &x, &err));
    MC_TRY(mc_data_get(*data, "y", 1, x.shape, &y, &err));
    *values = "";
    for (size_t i = 0; i < x.size; i++)
        *values = mc_sprintf(&arena, "%s(%s %s)", *values, mc_text_of_number(x.values[i]).text,
                             mc_text_of_number(y.values[i]).text);
    return MC_OK;
}

static uint64_t assert_reads(const char *path, const char *label, const char *expected)
{
    struct mc_data *data;
    const char *values;
    ck_assert_msg(read_x_and_y(path, &data, &values) == MC_OK, "%s\ngave: %s", label, err.message);
    ck_assert_msg(strcmp(values, expected) == 0, "%s\ngave: %s", label, values);
    return mc_data_hash(data);
}

START_TEST(saved_forms_give_the_same_values_and_hash)
{
    static const char *const forms[] = {
        "x,y\n0.5,-2\n3,1234.5\n",
        "x,y\n0.5,-2\n3,1234.5",
        "x,y\r\n0.5,-2\r\n3,1234.5\r\n",
        "x,y\r0.5,-2\r3,1234.5\r",
        "\xEF\xBB\xBFx,y\n0.5,-2\n3,1234.5\n",
        "\"x\",\"y\"\n\"0.5\",\"-2\"\n\"3\",\"1234.5\"\n",
        "x\ty\n0.5\t-2\n3\t1234.5\n",
        "x\ty\n0,5\t-2\n3\t1234,5\n",
        "x;y\n0,5;-2\n3;1234,5\n",
        "x;y\n0.5;-2\n3;1234.5\n",
        "x,y\n\"0,5\",-2\n3,\"1234,5\"\n",
        "x|y\n0.5|-2\n3|1234.5\n",
        "  x       y\n0.5      -2\n  3  1234.5  \n",
        " x , y \n 0.5 , -2 \n 3 , 1234.5 \n",
        "\n\nx,y\n\n0.5,-2\n \n,\n3,1234.5\n,\n\n",
        "x,y,\n0.5,-2,\n3,1234.5,\n",
        "x,y\n0.5,-2,\n3,1234.5,\n",
        "Field notes\nx,y\n0.5,-2\n3,1234.5\n",
        "Field notes,\n,\nx,y\n0.5,-2\n3,1234.5\n",
        "Field notes, north side, 2024\n\nx,y\n0.5,-2\n3,1234.5\n",
        "Survey;;\nYear;2024;\nsite;x;y\na;0,5;-2\nb;3;1234,5\n",
        "Field notes, 2024\nx,y\n0.5,-2\n3,1234.5\n",
        "a;b;x;y\n5.2024;1.1;0,5;-2\n6.2024;1.2;3;1234,5\n",
        "sep=;\nx;y\n0,5;-2\n3;1234,5\n",
        "# by hand, in May\nx,y\n0.5,-2\n# again\n3,1234.5\n",
        "# x y\n5.000000e-01 -2.000000e+00\n3.000000e+00 1.234500e+03\n",
        "#x,y\n0.5,-2\n3,1234.5\n",
        "run,x,y\n#1,0.5,-2\n#2,3,1234.5\n",
        "y,note,x\n-2,\"a, \"\"b\"\"\nc\",0.5\n1234.5,caf\xE9,3\n",
        "x,y,note\n0.5,-2,5\" pipe\n3,1234.5\n",
        "x,y,z\n0.5,-2,NA\n3,1234.5,\n",
        ",x,y\n0,0.5,-2\n1,3,1234.5\n",
        "\"\",\"x\",\"y\"\n\"1\",0.5,-2\n\"2\",3,1234.5\n",
        "\"x\" \"y\"\n\"1\" 0.5 -2\n\"2\" 3 1234.5\n",
        "x\ty\n1\t0.5\t-2\n2\t3\t1234.5\n",
        "x,y,2020\n0.5,-2,7\n3,1234.5,8\n",
        "X,Y\n0.5,-2\n3,1234.5\n",
        "x,y\n.5,\u22122\n+3,\"1,234.5\"\n",
        "x;y\n0,5;-2\n3;1.234,5\n",
        "x;y\n0,5;-2\n3;1\u00A0234,5\n",
        "{\"x\": [0.5, 3], \"y\": [-2, 1234.5]}",
        "\xEF\xBB\xBF\r\n{\"y\": [[-2], [1234.5]], \"x\": [\"0.5\", 3e0], \"by\": \"NaN, me\"}",
        "{\"x\": [0.5, 3], \"y\": [-2, 1234.5], \"z\": [NaN, -Infinity, null], \"w\": {}}",
    };
    uint64_t hashes[MC_COUNT(forms)];
    for (size_t i = 0; i < MC_COUNT(forms); i++) {
        hashes[i] = assert_reads(file_of(&arena, forms[i]), forms[i], "(0.5 -2)(3 1234.5)");
        ck_assert_uint_eq(hashes[i], hashes[0]);
    }
    ck_assert_uint_ne(assert_reads(file_of(&arena, "x,y\n0.5,-2\n3,1\n"), "", "(0.5 -2)(3 1)"),
                      hashes[0]);
}

START_TEST(unusual_values_are_read)
{
    static const char *const cases[][2] = {
        {"x,y\nTRUE,inf\nfalse,-Inf\n", "(1 inf)(0 -inf)"},
        {"x,y\nTRUE,FALSE\nFALSE,TRUE\n", "(1 0)(0 1)"},
        {"true,x,y\n5,1,2\n6,3,4\n", "(1 2)(3 4)"},
        {"{\"x\": [true, false], \"y\": [Infinity, \"-Inf\"]}", "(1 inf)(0 -inf)"},
        {"{\"x\": 1, \"y\": 18446744073709551616}", "(1 1.8446744073709552e+19)"},
        {"{\"x\": [], \"y\": []}", ""},
        {"x;y\n1,234;2\n", "(1.234 2)"},
        {"x,y\n1.234,2\n", "(1.234 2)"},
        {"x,y\n1,234.5\n2,345.5\n", "(1 234.5)(2 345.5)"},
        {"x,y\n\"1,000.5\",\"2,000.5\"\n1,2\n", "(1000.5 2000.5)(1 2)"},
    };
    for (size_t i = 0; i < MC_COUNT(cases); i++)
        assert_reads(file_of(&arena, cases[i][0]), cases[i][0], cases[i][1]);
    static const char utf16[] = "\xFF\xFEx\0\t\0y\0\n\0"
                                "1\0\t\0"
                                "2\0";
    assert_reads(file_of_bytes(&arena, utf16, sizeof utf16 - 1), "UTF-16", "(1 2)");
}

START_TEST(one_column_needs_no_separator)
{
    static const char *const forms[] = {"y\n0.5\n-2\n", "y\r\n0,5\r\n-2,0\r\n", "y\n0,5\n-2\n",
                                        "Survey 2024\n\ny\n0.5\n-2\n"};
    struct mc_array y;
    for (size_t i = 0; i < MC_COUNT(forms); i++) {
        int status = mc_data_get(open_text(forms[i], NULL), "y", 1, (size_t[]){2}, &y, &err);
        ck_assert_msg(status == MC_OK && y.values[0] == 0.5 && y.values[1] == -2, "%s", forms[i]);
    }
    assert_refused(mc_data_get(open_text("y\n1,500\n2,250\n", NULL), "y", 1, NULL, &y, &err), &err,
                   (struct refusal){"1,500", "or a thousands separator"});
}

START_TEST(flaws_are_named)
{
    static const struct refusal flaws[] = {
        {"", "is empty"},
        {"x,y\n", "has no rows of numbers"},
        {"1,2\n3,4\n", "has no header"},
        {"x,y\n1,2\n3,\n", "line 3, column 2 (y): the value is missing"},
        {"x,y\r\n1,2\r\n\r\n3\r\n", "line 4, column 2 (y): the value is missing"},
        {"x,y\nNA,NA\n3,4\n", "line 2, column 1 (x): the value is missing"},
        {"x,y\n1,nan\n", "line 2, column 2 (y): the value is missing"},
        {"n,x,y\n\"a\nb\",1,2\nc,(3),4\n", "line 4, column 2 (x): '(3)' is not a number"},
        {"x,y\n1,2\n3,#DIV/0!\n", "'#DIV/0!' is not a number"},
        {"x,y\n1,2\n#N/A,4\n", "line 3, column 1 starts with '#'"},
        {"x,y\n1,2\n3,5,4\n", "line 3 has 3 fields, but the header has 2; write decimals"},
        {"x y z\n1 2 3\n4 5\n6 7 8\n", "line 3 has 2 fields"},
        {"x,y,n\n1,2,a\n3,4,\"b\n5,6,c\n", "line 3: a quote is never closed"},
        {"x,y\n1,\"1,500\"\n", "'1,500' may hold a decimal mark or a thousands separator"},
        {"x;y\n1;1.500\n", "'1.500' may hold a decimal mark or a thousands separator"},
        {"x;y\n0;1,5\n1;3.25\n2;2,5\n", "'3.25' has another decimal mark"},
        {"n;x;y\n1.1;0,5;1.500\n1.2;1;2\n", "'1.500' may hold a decimal mark"},
        {"n,x,y\na,1,2\nb,3,4\nTotal,4,6\n", "line 4 looks like a row of totals"},
        {"x,y\nm,s\n1,2\n", "has m, s (in line 2)"},
        {"x,z\n1,2\n", "needs the data item 'y', but /proc"},
        {"x,y,x\n1,2,3\n", "2 columns named 'x'"},
        {"{\"x\": [1, 2],\n \"y\": [3, 4],}", "line 2, column 14: not valid JSON"},
        {"{\"x\": 1, \"x\": 2}", "has 2 items named 'x'"},
        {"{\"a\": \"\\n\", \"x\": [1,", "line 1, column 21"},
        {"{\"x\": [1, NaN]}", "x[2] is not a number"},
        {"{\"x\": [[1, 2], [3, null]]}", "x[2,2] is not a number"},
        {"{\"x\": [[1, 2], [3]]}", "the rows of x differ in length"},
        {"{\"x\": [[1, 2], [3, 4]]}", "is a matrix of 2 x 2, but the model needs a vector"},
        {"{\"x\": [1, 2], \"y\": [3]}", "is a vector of 1, but the model needs a vector of 2"},
        {"{\"x\": [[[[[[[[[1]]]]]]]]]}", "limit of 8 axes"},
    };
    struct mc_data *data;
    const char *values;
    for (size_t i = 0; i < MC_COUNT(flaws); i++)
        assert_refused(read_x_and_y(file_of(&arena, flaws[i].input), &data, &values), &err,
                       flaws[i]);
    assert_refused(read_x_and_y(file_of_bytes(&arena, "PK\3\4\0", 5), &data, &values), &err,
                   (struct refusal){"a zip archive", "is not plain text"});
}

START_TEST(numbered_columns_are_a_matrix)
{
    static const char *const headers[] = {"X.2,X.1", "X[2],X[1]", "X_1,X_0", "X2,X1"};
    struct mc_array array;
    for (size_t i = 0; i < MC_COUNT(headers); i++) {
        struct mc_data *data = open_text(mc_sprintf(&arena, "%s\n2,1\n4,3\n6,5", headers[i]), NULL);
        ck_assert_int_eq(mc_data_get(data, "X", 2, (size_t[]){3, 2}, &array, &err), MC_OK);
        for (int k = 0; k < 6; k++)
            ck_assert_double_eq(array.values[k], k + 1);
    }
    assert_refused(mc_data_get(open_text("X1,X3\n1,2\n", NULL), "X", 2, NULL, &array, &err), &err,
                   (struct refusal){"X1,X3", "without gaps"});
}

START_TEST(integers_must_be_whole)
{
    struct mc_data *data = open_text("a,b,c\n1.0,1,1\n2e3,2.5,3e9\n", NULL);
    struct mc_array array;
    ck_assert_int_eq(mc_data_get_integers(data, "a", 1, NULL, &array, &err), MC_OK);
    assert_refused(mc_data_get_integers(data, "b", 1, NULL, &array, &err), &err,
                   (struct refusal){"b", "is 2.5, but the model needs a whole number"});
    assert_refused(mc_data_get_integers(data, "c", 1, NULL, &array, &err), &err,
                   (struct refusal){"c", "c[2] in"});
}

START_TEST(stans_tuples_empty_arrays_and_nan_are_read)
{
    struct mc_data *data = open_text(
        "{\"t\": [{\"1\": 1, \"2\": {\"1\": [2, 3]}}, {\"2\": {\"1\": [5, 6]}, \"1\": 4}],"
        " \"e\": [], \"y\": [1, NaN]}",
        NULL);
    struct mc_array array;
    ck_assert_int_eq(mc_data_get(data, "t.1", 1, (size_t[]){2}, &array, &err), MC_OK);
    ck_assert_double_eq(array.values[1], 4);
    ck_assert_int_eq(mc_data_get(data, "t.2.1", 2, (size_t[]){2, 2}, &array, &err), MC_OK);
    ck_assert_double_eq(array.values[2], 5);
    ck_assert_uint_eq(array.tuples, 2);
    ck_assert_int_eq(mc_data_get(data, "e", 3, (size_t[]){0, 3, 2}, &array, &err), MC_OK);
    ck_assert_int_eq(mc_data_get(data, "e", 2, (size_t[]){3, 2}, &array, &err), MC_BAD_INPUT);
    ck_assert_int_eq(mc_data_get_with_nan(data, "y", 1, NULL, &array, &err), MC_OK);
    ck_assert_double_nan(array.values[1]);
}

START_TEST(set_hides_the_file_and_must_be_read)
{
    struct mc_array set = {"x", .size = 1, .values = (double[]){7}}, array;
    struct mc_data *data = open_text("x,y\n1,2\n", &set);
    ck_assert_int_eq(mc_data_get(data, "y", 0, NULL, &array, &err), MC_OK);
    assert_refused(mc_data_check_used(data, "m", &err), &err,
                   (struct refusal){"x", "set gives 'x', which the model m does not read"});
    ck_assert_int_eq(mc_data_get(data, "x", 0, NULL, &array, &err), MC_OK);
    ck_assert_double_eq(array.values[0], 7);
    ck_assert_int_eq(mc_data_check_used(data, "m", &err), MC_OK);

    data = open_text("x,y\n1,2\n", NULL);
    ck_assert(!mc_data_has(data, "dim"));
    assert_refused(mc_data_check_used(data, "m", &err), &err,
                   (struct refusal){"an unread file", "it takes dim, and the file has x, y"});
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, saved_forms_give_the_same_values_and_hash);
    tcase_add_test(tests, unusual_values_are_read);
    tcase_add_test(tests, one_column_needs_no_separator);
    tcase_add_test(tests, flaws_are_named);
    tcase_add_test(tests, numbered_columns_are_a_matrix);
    tcase_add_test(tests, integers_must_be_whole);
    tcase_add_test(tests, stans_tuples_empty_arrays_and_nan_are_read);
    tcase_add_test(tests, set_hides_the_file_and_must_be_read);
}
