/* Builds of HDF5 call pwrite or pwrite64, which this macro would make one name. */
#undef _FILE_OFFSET_BITS
#include "unit.h"

#include "base/size.h"
#include "hdf5/tables.h"
#include "store/create.h"
#include "store/run_file.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char path[] = "run.h5";
static char folder[] = "/tmp/mcsweep-test-XXXXXX";
static struct mc_error err;

/* HDF5's writes come here. The one that brings the count to zero, and all later ones, go wrong. */
static int writes_left = -1;
static bool die_instead;

ssize_t pwrite(int fd, const void *buf, size_t n, off_t offset)
{
    if (writes_left == 0) {
        if (die_instead)
            raise(SIGKILL);
        errno = ENOSPC;
        return -1;
    }
    writes_left -= writes_left > 0;
    ssize_t (*real)(int, const void *, size_t, off_t);
    *(void **)&real = dlsym(RTLD_NEXT, "pwrite64");
    return real(fd, buf, n, offset);
}

ssize_t pwrite64(int fd, const void *buf, size_t n, off64_t offset)
{
    return pwrite(fd, buf, n, offset);
}

/* What a killed process wrote stays in the page cache, so waiting for the disk shows nothing. */
int fsync(int fd)
{
    return fd < 0 ? -1 : 0;
}

static const double step_sizes[] = {0.5, 2};
static const struct mc_variable variables[] = {
    {.name = "m", .axes = 2, .shape = {2, 3}, .size = 6},
    {.name = "m_dim_0", .size = 1},
    {.name = "a/b", .size = 1, .derived = true},
};
static const struct mc_draw_stat draw_stats[] = {
    {"lp", MC_STAT_REAL}, {"accepted", MC_STAT_BOOL}, {"n_steps", MC_STAT_INTEGER}};
static const struct mc_chain_stat chain_stats[] = {{"acceptance", 0}, {"start", 7}};
static const struct mc_attribute attributes[] = {
    {"model", "modèle.c", MC_ATTRIBUTE_TEXT},
    {"set", "", MC_ATTRIBUTE_TEXT},
    {"seed", "18446744073709551615", MC_ATTRIBUTE_COUNT},
    {"target", "0.1", MC_ATTRIBUTE_REAL},
};
static const struct mc_run_header header = {
    .shape = {2, step_sizes, 5, 1000, 10, 3, variables, 3, draw_stats, 2, chain_stats, 9, 0},
    .attribute_count = MC_COUNT(attributes),
    .attributes = attributes,
};

static void create(void)
{
    static const double mean[8] = {1, 2, 3};
    ck_assert_msg(mc_run_file_create(path, &header, &(struct mc_exact){.mean = mean}, &err) ==
                      MC_OK,
                  "%s", err.message);
}

START_TEST(a_new_file_describes_itself)
{
    MC_SCOPED_ARENA(arena);
    create();
    ck_assert_int_eq(mc_run_file_seal(path, &err), MC_OK);
    struct mc_run_header found = {0};
    struct mc_run_offsets offsets = {0};
    ck_assert_msg(mc_run_file_inspect(&arena, path, &found, &offsets, &err) == MC_OK, "%s",
                  err.message);
    ck_assert_ptr_nonnull(offsets.draws);
    for (size_t i = 0; i < sizeof step_sizes / sizeof *step_sizes; i++)
        ck_assert_double_eq(found.shape.step_sizes[i], step_sizes[i]);
    ck_assert_uint_eq(found.shape.chains, 5);
    ck_assert_uint_eq(found.shape.draws, 1000);
    ck_assert_uint_eq(found.shape.warmup_draws, 10);
    ck_assert_uint_eq(found.shape.record_words, 9);
    ck_assert_uint_eq(found.shape.chain_stats[1].length, 7);
    for (size_t i = 0; i < 3; i++) {
        ck_assert_str_eq(found.shape.variables[i].name, variables[i].name);
        ck_assert_mem_eq(found.shape.variables[i].shape, variables[i].shape,
                         sizeof variables->shape);
        ck_assert_int_eq(found.shape.variables[i].derived, variables[i].derived);
        ck_assert_int_eq(found.shape.draw_stats[i].type, draw_stats[i].type);
    }
    for (size_t i = 0; i < MC_COUNT(attributes); i++)
        ck_assert_str_eq(mc_run_attribute(&found, attributes[i].name), attributes[i].text);
    struct stat file;
    ck_assert_int_eq(stat(path, &file), 0);
    ck_assert_double_eq_tol((double)file.st_size / (double)mc_run_file_bytes(&header.shape, NULL),
                            1, 0.05);
}

START_TEST(a_run_too_large_leaves_no_file)
{
    struct mc_run_header huge = header;
    huge.shape.draws = MC_MAX_TRANSITIONS;
    ck_assert_int_eq(mc_run_file_create(path, &huge, NULL, &err), MC_BAD_INPUT);
    ck_assert_ptr_nonnull(strstr(err.message, "free"));
    ck_assert_int_ne(access(path, F_OK), 0);
}

enum { ROWS = 3000, COLUMNS = 12 };

static int write_tables(double value)
{
    static double values[ROWS];
    static const char *notes[ROWS] = {"first"};
    MC_SCOPED_ARENA(arena);
    values[ROWS - 1] = value;
    struct mc_axis axis = {"variable", ROWS, MC_VALUE_TEXT, notes};
    struct mc_stored_array arrays[COLUMNS] = {
        {.name = "note", .type = MC_VALUE_TEXT, .axes = 1, .values = notes}};
    for (size_t i = 1; i < COLUMNS; i++)
        arrays[i] = (struct mc_stored_array){
            .name = mc_sprintf(&arena, "c%zu", i), .axes = 1, .values = values};
    struct mc_group groups[] = {{"summary", 1, &axis, COLUMNS, .arrays = arrays},
                                {"curve", 1, &axis, 2, .arrays = arrays}};
    return mc_tables_write(path, groups, 2, &err);
}

/* What write_tables last put in the group, or 0 if that is not there. */
static double stored_value(const char *name)
{
    MC_SCOPED_ARENA(arena);
    struct mc_group group;
    ck_assert_msg(mc_tables_read(&arena, path, name, &group, &err) == MC_OK, "%s", err.message);
    if (group.array_count == 0)
        return 0;
    const char *const *notes = mc_group_values(&group, "note", MC_VALUE_TEXT, ROWS);
    ck_assert_str_eq(notes[0], "first");
    ck_assert_str_eq(notes[1], "");
    return ((const double *)mc_group_values(&group, "c1", MC_VALUE_REAL, ROWS))[ROWS - 1];
}

static bool finishes_within(int writes, bool die)
{
    pid_t child = fork();
    if (child == 0) {
        writes_left = writes;
        die_instead = die;
        _exit(mc_run_file_seal(path, &err) || write_tables(2));
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert(status == 0 || (die ? WTERMSIG(status) == SIGKILL : WEXITSTATUS(status) == 1));
    return status == 0;
}

START_TEST(finishing_survives_a_kill_or_a_full_disk_at_every_write)
{
    bool die = _i & 1, finished = false;
    double before = _i & 2 ? 1 : 0;
    int writes = 0;
    for (; !finished; writes++) {
        MC_SCOPED_ARENA(arena);
        create();
        ck_assert(before == 0 || write_tables(before) == MC_OK);
        finished = finishes_within(writes, die);
        struct mc_run_header found;
        struct mc_run_offsets offsets;
        ck_assert_msg(mc_run_file_inspect(&arena, path, &found, &offsets, &err) == MC_OK, "%s",
                      err.message);
        ck_assert_ptr_nonnull(offsets.draws);
        double value = stored_value("summary");
        ck_assert(value == 2 || (value == before && !finished));
        ck_assert_double_eq(stored_value("curve"), value);
        ck_assert_msg(write_tables(3) == MC_OK, "%s", err.message);
        ck_assert_double_eq(stored_value("curve"), 3);
    }
    ck_assert_int_gt(writes, 10);
}

static void enter_folder(void)
{
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
}

static void remove_folder(void)
{
    unlink(path);
    rmdir(folder);
}

void add_tests(TCase *tests)
{
    tcase_add_unchecked_fixture(tests, enter_folder, remove_folder);
    tcase_add_test(tests, a_new_file_describes_itself);
    tcase_add_test(tests, a_run_too_large_leaves_no_file);
    tcase_add_loop_test(tests, finishing_survives_a_kill_or_a_full_disk_at_every_write, 0, 4);
}
