/* Which files are one run, and which of their chains count. */
#include "unit.h"

#include "base/size.h"
#include "import/open.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct file {
    const char *settings; /* Stan's comments, or NULL for a bare table */
    const char *header;
    int seed, rows;
};

/* Columns with the same first letter get the same values, wherever they stand. */
static double value_at(int seed, int row, char letter)
{
    return sin(1000.0 * seed + 7.0 * row * row + letter);
}

static void write_file(const char *path, struct file file)
{
    FILE *out = fopen(path, "w");
    ck_assert_ptr_nonnull(out);
    if (file.settings)
        fprintf(out, "# stan_version_major = 2\n%s\n", file.settings);
    fprintf(out, "%s\n", file.header);
    for (int row = 0; row < file.rows; row++)
        for (const char *name = file.header; name; name = name ? name + 1 : NULL) {
            double value = value_at(file.seed, row, *name);
            name = strchr(name, ',');
            fprintf(out, "%.17g%c", value, name ? ',' : '\n');
        }
    fclose(out);
}

static int open_pair(struct file first, struct file second, enum mc_pooling pooling,
                     struct mc_runs *runs)
{
    char folder[] = "pooling-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    MC_SCOPED_ARENA(arena);
    const char *paths[] = {mc_sprintf(&arena, "%s/1", folder), mc_sprintf(&arena, "%s/2", folder)};
    write_file(paths[0], first);
    write_file(paths[1], second);
    struct mc_selection selection = {.pooling = pooling, .memory = 1 << 24};
    int status = mc_runs_open(paths, 2, &selection, runs, &(struct mc_error){0});
    unlink(paths[0]);
    unlink(paths[1]);
    rmdir(folder);
    return status;
}

START_TEST(settings_keep_files_apart_only_if_they_show_a_difference)
{
    static const struct {
        const char *first, *second;
        size_t runs;
        bool doubtful;
    } cases[] = {
        {"# id = 1", "# id = 1", 1, false},
        {"# num_warmup = 100\n# init = 2", "# num_warmup = 900\n# init = far.json", 1, false},
        {"# file = /a/data.json", "# file = /b/data.json", 1, false},
        {"# file = Rtmp1x/standata-1f.json", "# file = Rtmp2x/standata-2f.json", 1, false},
        {"# file = /tmp/tmpab_cdefg/hjkl.json", "# file = /tmp/tmpzz9q1x0w/qwer.json", 1, false},
        {"# file = /tmp/jl_a/m_data_1.json", "# file = /tmp/jl_a/m_data_2.json", 1, false},
        {"# file = C:\\Temp\\k3j2.json", "# file = C:\\Temp\\p9x1.json", 1, false},
        {"# model = file1a2b3c4d_model", "# model = file9f8e7d6c_model", 1, false},
        {"# model = a", NULL, 1, false},
        {"# file = north.json", "# file = south.json", 2, true},
        {"# file = /tmp/north.json", "# file = /tmp/south.json", 2, true},
        {"# model = a", "# model = b", 2, true},
        {"# thin = 1", "# thin = 2", 2, true},
        {"# engine = nuts", "# engine = static", 2, false},
    };
    for (size_t i = 0; i < MC_COUNT(cases); i++)
        for (enum mc_pooling pooling = MC_POOL_ALIKE; pooling <= MC_POOL_NONE; pooling++) {
            MC_SCOPED_RUNS(runs);
            struct file first = {cases[i].first, "lp__,x", 1, 30};
            struct file second = {cases[i].second, "lp__,x", 2, 30};
            ck_assert_int_eq(open_pair(first, second, pooling, &runs), MC_OK);
            size_t expected[] = {cases[i].runs, 1, 2};
            ck_assert_msg(runs.count == expected[pooling], "%s", cases[i].first);
            ck_assert_uint_eq(runs.runs->steps->chains, 3 - runs.count);
            for (size_t r = 0; r < runs.count; r++)
                ck_assert((runs.runs[r].kept_apart_by != NULL) ==
                          (cases[i].doubtful && pooling == MC_POOL_ALIKE));
        }
}

START_TEST(columns_are_matched_by_name)
{
    MC_SCOPED_RUNS(runs);
    struct file first = {NULL, "a,b,lp__", 1, 30}, second = {NULL, "energy__,b,a", 2, 30};
    ck_assert_int_eq(open_pair(first, second, MC_POOL_ALIKE, &runs), MC_OK);
    ck_assert_uint_eq(runs.count, 1);
    const struct mc_step *step = runs.runs->steps;
    ck_assert_int_eq(step->chain[1].number, 2);
    double values[4];
    struct mc_block_request block = {MC_POSTERIOR, {0, 2}, {0, 2}, {5, 1}};
    ck_assert_int_eq(mc_read_block(step, &block, values, &(struct mc_error){0}), MC_OK);
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq(values[i], value_at(1 + i % 2, 5, "ab"[i / 2]));
    block.section = MC_SAMPLE_STATS;
    ck_assert_int_eq(mc_read_block(step, &block, values, &(struct mc_error){0}), MC_OK);
    ck_assert_double_eq(values[0], value_at(1, 5, 'l'));
    ck_assert(isnan(values[1]) && isnan(values[2]));
    ck_assert_double_eq(values[3], value_at(2, 5, 'e'));
}

START_TEST(other_variables_cannot_be_pooled)
{
    struct file first = {NULL, "a,b", 1, 30}, second = {NULL, "a,c", 2, 30};
    MC_SCOPED_RUNS(apart);
    MC_SCOPED_RUNS(forced);
    ck_assert_int_eq(open_pair(first, second, MC_POOL_ALIKE, &apart), MC_OK);
    ck_assert_uint_eq(apart.count, 2);
    ck_assert_int_eq(open_pair(first, second, MC_POOL_ALL, &forced), MC_BAD_INPUT);
}

START_TEST(a_copy_counts_once_at_its_greatest_length)
{
    for (int rows = 20; rows <= 40; rows += 10) {
        MC_SCOPED_RUNS(runs);
        struct file first = {"# id = 1", "lp__,a,b", 1, 30}, second = {NULL, "b,a", 1, rows};
        ck_assert_int_eq(open_pair(first, second, MC_POOL_ALIKE, &runs), MC_OK);
        ck_assert_uint_eq(runs.runs->steps->chains, 1);
        ck_assert_uint_eq(runs.runs->steps->draws, rows > 30 ? rows : 30);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, settings_keep_files_apart_only_if_they_show_a_difference);
    tcase_add_test(tests, columns_are_matched_by_name);
    tcase_add_test(tests, other_variables_cannot_be_pooled);
    tcase_add_test(tests, a_copy_counts_once_at_its_greatest_length);
}
