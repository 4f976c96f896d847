#include "texts.h"

#include "base/size.h"
#include "base/text.h"
#include "config/keys.h"

#include <math.h>

static struct mc_arena arena;
static struct mc_error err;
static struct mc_settings settings;

/* Arguments stand between spaces. A last one that is "@TEXT" becomes a file of that text. */
static int parse_for(enum mc_command command, const char *line)
{
    const char **words = MC_NEW(&arena, const char *, strlen(line) + 1);
    size_t count = 0;
    char *rest = mc_strdup(&arena, line);
    while (rest && *rest && *rest != '@')
        words[count++] = strsep(&rest, " ");
    if (rest && *rest)
        words[count++] = file_of(&arena, rest + 1);
    MC_TRY(mc_settings_parse(&arena, command, (struct mc_words){words, count}, &settings, &err));
    struct mc_run_defaults defaults = {.sampler = "rwm"};
    return settings.model ? mc_settings_complete(&arena, defaults, &settings, &err) : MC_OK;
}

static void assert_accepted(const char *line)
{
    ck_assert_msg(parse_for(MC_RUN, line) == MC_OK, "%s\ngave: %s", line, err.message);
}

static void assert_numbers(const double *values, size_t count, const char *const example[2])
{
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        text = mc_sprintf(&arena, "%s%s%s", text, i ? " " : "", mc_text_of_number(values[i]).text);
    ck_assert_msg(strcmp(text, example[1]) == 0, "%s\ngave: %s", example[0], text);
}

/* The stored settings on which continuing a run depends. */
static const char *identity(const char *line)
{
    assert_accepted(line);
    size_t count;
    const struct mc_attribute *list = mc_settings_attributes(&arena, &settings, 0, &count);
    const char *text = "";
    for (size_t i = 0; i < count; i++)
        if (mc_attribute_shapes_draws(list[i].name))
            text = mc_sprintf(&arena, "%s%s=%s ", text, list[i].name, list[i].text);
    return text;
}

START_TEST(every_default_is_valid_for_every_sampler)
{
    for (const char *const *name = mc_key_named("sampler", MC_RUN)->choices; *name; name++)
        assert_accepted(mc_sprintf(&arena, "--sampler %s", *name));
    for (unsigned command = MC_RUN; command <= MC_LIST; command *= 2)
        ck_assert_int_eq(parse_for((enum mc_command)command, ""), MC_OK);
    assert_accepted("");
    ck_assert_str_eq(settings.output, "mixture.h5");
    ck_assert(!settings.options.auto_step_size && !mc_settings_given(&settings, "draws"));
}

START_TEST(scalars_are_typed)
{
    assert_accepted(
        "--draws 1e6 --chains=1_000 --seed 18446744073709551615 --save-warmup --force no "
        "--memory 1.5G --max-disk 2GB --max-time 1:30:00 --checkpoint_every 0.5s -o a.h5 "
        "--sampler NUTS --metric dense --until-ess 400 --init -6:6");
    ck_assert(settings.draws == 1000000 && settings.chains == 1000 && settings.seed == UINT64_MAX);
    ck_assert(settings.save_warmup && !settings.force && settings.options.auto_step_size);
    ck_assert(settings.memory == 1610612736 && settings.max_disk == 2000000000);
    ck_assert(settings.max_time == 5400 && settings.checkpoint_every == 0.5);
    ck_assert(settings.init.kind == MC_INIT_RANGE && settings.init.low == -6);
    ck_assert_uint_eq(settings.max_draws, 64000000);
    ck_assert_str_eq(settings.sampler, "nuts");
    ck_assert_str_eq(settings.output, "a.h5");
}

START_TEST(flags_win_over_the_config)
{
    assert_accepted(
        "--seed 0 --set dim=3 --set rho=0.5 @seed: 7\nthin: 2\nset: {dim: 2, sd: [[1, 2]]}");
    ck_assert(settings.seed == 0 && settings.thin == 2 && settings.set.count == 3);
    const struct mc_array *items = settings.set.items;
    ck_assert(items[0].values[0] == 3 && items[1].axes == 2 && items[2].values[0] == 0.5);
    assert_accepted("--sampler mala @sampler: nuts\nmax_depth: 5");
    ck_assert(!mc_setting_of(&settings.options, "max_depth").count &&
              !mc_settings_given(&settings, "max_depth"));
}

START_TEST(null_in_a_config_leaves_the_default)
{
    assert_accepted("@output: null\ndata: ~\nset: NULL\nchains: Null");
    ck_assert(!mc_settings_given(&settings, "output") && mc_ends_with(settings.output, ".h5"));
    ck_assert(!settings.data && settings.set.count == 0 && settings.chains == 32);
    assert_accepted("@output: 'null'");
    ck_assert(mc_ends_with(settings.output, "null"));
}

START_TEST(grids_are_sorted_and_short)
{
    static const char *const grids[][2] = {
        {"--step-size 1,0.2,0.6", "0.2 0.6 1"},
        {"--step-size [2.5]", "2.5"},
        {"--step-size 0.1:10:5", "0.1 0.316 1 3.16 10"},
        {"--step-size 0.1:0.5:5:linear", "0.1 0.2 0.3 0.4 0.5"},
        {"--step-size 0.0625:1:5", "0.0625 0.125 0.25 0.5 1"},
        {"--step-size 1:1.001:3", "1 1.0005 1.001"},
        {"--step-size 1e-300:1e300:3", "1e-300 1 1e+300"},
        {"--step-size 1:4:3,0.5", "0.5 1 2 4"},
        {"--step-size 1:7:7:linear --shard 2/3", "2 5"},
        {"--step-size auto", ""},
        {"@step_size:\n  - 1:4:3\n  - 8\n", "1 2 4 8"},
        {"@step_size: 0.2, 0.6 # two", "0.2 0.6"},
    };
    for (size_t i = 0; i < MC_COUNT(grids); i++) {
        assert_accepted(grids[i][0]);
        assert_numbers(settings.step_sizes.values, settings.step_sizes.count, grids[i]);
    }
}

START_TEST(rounding_keeps_a_fine_grid_even)
{
    assert_accepted("--step-size 0.1:3:5000");
    ck_assert_uint_eq(settings.step_sizes.count, 5000);
    double gap = log(30) / 4999, worst = 0;
    for (size_t i = 0; i < 5000; i++)
        worst = fmax(worst, fabs(log(settings.step_sizes.values[i] / 0.1) / gap - (double)i));
    ck_assert_double_le(worst, 0.05);
}

START_TEST(rows_are_read_as_saved)
{
    static const char *const forms[] = {
        "[[1,0.5],[0.5,2]]",         "@1,0.5\n0.5,2\n",         "@1;0,5\r\n0,5;2\r\n",
        "@1,0.5,\n0.5,2,\n",         "@1.0e0 5e-1\n5e-1 2.0\n", "@Pilot run,\n,\n1,0.5\n0.5,2\n",
        "@sep=,\n1,0.5\n0.5,2\n",    "@a,b,\n1,0.5,\n0.5,2,\n", "@,a,b\na,1,0.5\nb,0.5,2",
        "@,0,1\n0,1,0.5\n1,0.5,2\n",
    };
    for (size_t i = 0; i < MC_COUNT(forms); i++) {
        const char *example[] = {forms[i], "1 0.5 0.5 2"};
        assert_accepted(mc_sprintf(&arena, "--init %s", forms[i]));
        ck_assert_uint_eq(settings.init.columns, 2);
        assert_numbers(settings.init.values, settings.init.rows * 2, example);
        assert_accepted(mc_sprintf(&arena, "--proposal-scale %s", forms[i]));
        ck_assert(settings.options.proposal_is_covariance);
        assert_numbers(settings.options.proposal_scale, settings.options.proposal_scale_count,
                       example);
    }
}

START_TEST(scales_differ_from_variances)
{
    static const char *const scales[] = {"4", "[4]", "1,100", "@1\n100\n", "@a,b\n1,100\n"};
    for (size_t i = 0; i < MC_COUNT(scales); i++) {
        assert_accepted(mc_sprintf(&arena, "--proposal-scale %s", scales[i]));
        ck_assert(!settings.options.proposal_is_covariance);
    }
    assert_accepted("--proposal-scale [[4]]");
    ck_assert(settings.options.proposal_is_covariance);
}

START_TEST(identity_ignores_spelling_and_resources)
{
    const char *plain = identity("--step-size 1,2,4 --init 1,2 --warmup 1000");
    static const char *const same[] = {
        "--step-size 1:4:3 --warmup 1e3 --draws 5 --threads 3 --max-time 1h --init @1.0,2\n",
        "@\xEF\xBB\xBF---\r\ninit: &start [1, 2]\r\n\"warmup\": '1000'\r\nstep_size: [4, 2, 1]\r\n",
        "@{\"step_size\": [1, 2, 4], \"init\": [[1, 2]], \"warmup\": 1000.0, \"until_ess\": 9}",
    };
    for (size_t i = 0; i < MC_COUNT(same); i++)
        ck_assert_str_eq(identity(same[i]), plain);
    static const char *const changes[] = {
        "--step-size 1,2", "--init 2,1",  "--init 1:2",    "--warmup 999",
        "--seed 0",        "--thin 2",    "--chains 3",    "--superchains 2",
        "--sampler mala",  "--shard 1/2", "--save-warmup", "--proposal-scale 2",
    };
    for (size_t i = 0; i < MC_COUNT(changes); i++)
        ck_assert_str_ne(identity(mc_sprintf(&arena,
                                             "%s @{step_size: [1, 2, 4], init: [1, 2], "
                                             "warmup: 1000}",
                                             changes[i])),
                         plain);
}

START_TEST(readers_take_a_selection)
{
    ck_assert_int_eq(parse_for(MC_REDUCE, "a.h5 --variables mu,x[1,2] --step-size best "
                                          "--variables lp --probs 0.9,0.1 -- -b.h5"),
                     MC_OK);
    ck_assert(settings.variables.count == 3 && settings.step.kind == MC_BEST_STEP);
    ck_assert_str_eq(settings.variables.words[1], "x[1,2]");
    ck_assert_str_eq(settings.files.words[1], "-b.h5");
    ck_assert_double_eq(settings.probs.values[0], 0.1);
    static const struct refusal flaws[] = {
        {"--step-size 1,2", "neither one positive number nor best"},
        {"--probs 5,95", "between 0 and 1"},
        {"--variables a,,b", "a name is empty"},
        {"--chains 4", "this command does not take --chains"},
    };
    for (size_t i = 0; i < MC_COUNT(flaws); i++)
        assert_refused(parse_for(MC_REDUCE, flaws[i].input), &err, flaws[i]);
}

static const struct refusal run_flaws[] = {
    {"--drwas 5", "unknown flag --drwas; did you mean --draws?"},
    {"--burn-in 5", "did you mean --warmup?"},
    {"-seed 5", "did you mean --seed?"},
    {"--draws 5 --draws 6", "--draws is given twice"},
    {"--draws --chains 2", "--draws: the value is missing"},
    {"--draws 0", "0 is too small; the least is 1"},
    {"--draws 2.5", "not a whole number"},
    {"--draws 10,000", "not a whole number"},
    {"--draws 10.000", "not a whole number"},
    {"--seed -1", "too small"},
    {"--seed 18446744073709551616", "not a whole number below 2^64"},
    {"--chains 1e30", "too large; the limit is"},
    {"--chains 1e8", "100000000 chains for each of 9 step sizes is past the limit"},
    {"--draws 1e15 --thin 1e15", "past the limit of 1e+15 transitions"},
    {"--chains 7 --superchains 2", "make chains a multiple of superchains"},
    {"--draws 10 --max-draws 5", "max_draws (5) is below draws (10)"},
    {"--until-rhat 1", "too small"},
    {"--until-rhat 1,01", "not a number like"},
    {"--save-warmup=maybe", "neither true nor false"},
    {"--sampler nut", "'nut' is not one of rwm"},
    {"--max-depth 5", "the sampler rwm does not use it"},
    {"@max_depth: 5", "line 1: max_depth: the sampler rwm does not use it"},
    {"--memory 5X", "not a size like 256M"},
    {"--memory 512", "too small; give at least"},
    {"--max-time 0s", "not a positive time"},
    {"--max-time 1:30", "not a positive time"},
    {"--shard 0/2", "I from 1 to N"},
    {"--shard 1/10", "9 step sizes cannot be split into 10 parts"},
    {"--step-size 0", "'0' is not a positive, finite number"},
    {"--step-size 1,-2", "'-2' is not a positive"},
    {"--step-size nan", "'nan' is not a positive"},
    {"--step-size 1e999", "not a positive, finite"},
    {"--step-size 1,,2", "'' is not a positive"},
    {"--step-size 2,1:4:3", "2 is repeated"},
    {"--step-size []", "the list is empty"},
    {"--step-size 1:2", "is not LO:HI:N"},
    {"--step-size 0.1:1:0.1", "with N the number of values"},
    {"--step-size 2:1:3", "needs LO below HI"},
    {"--step-size 1:2:1e15", "more than the limit of 100000 values"},
    {"--step-size 1 2 3", "write lists without spaces"},
    {"--sampler tempering --temperatures 2,4", "must start at 1"},
    {"--init 6:-6", "LO below HI"},
    {"--init 1,inf", "a start must be finite"},
    {"--init 1,x", "init[2] is not a number"},
    {"--init none.csv", "cannot read the CSV file none.csv: No such file"},
    {"--init @1,2\n3,\n", "line 2, column 2: the value is missing"},
    {"--init @n/a,2\n3,4\n", "line 1 is neither all names nor all numbers"},
    {"--init @,2\n3,4\n", "line 1 is neither all names nor all numbers"},
    {"--init @a,,c\n1,2,3\n", "gives no name to column 2"},
    {"--proposal-scale 1,0", "must be positive and finite, but one is 0"},
    {"--proposal-scale [[1,0,0],[0,1,0]]", "must be square, but this is 2 x 3"},
    {"--proposal-scale [[1,0],[1]]", "differ in length"},
    {"--proposal-scale @a,b\n1,2\n3,x\n", "line 3, column 2 (b): 'x' is not a number"},
    {"--set dim", "neither NAME=VALUE nor a map"},
    {"--set dim=ten", "dim is not a number"},
    {"--set a=1,b=2", "give --set for each"},
    {"--set a=1 --set a=2", "'a' is given twice"},
    {"model.c", "write --model model.c"},
    {"none.yaml", "cannot read the config none.yaml"},
    {"@# nothing\n", "holds no settings"},
    {"@draws:5\n", "with a space after the colon"},
    {"@draws: 5\nchians: 2\n", "line 2: unknown key 'chians'; did you mean chains?"},
    {"@step-size: 1\n", "did you mean step_size?"},
    {"@draws: 5\nseed: 1\ndraws: 6\n", "line 3: 'draws' is repeated from line 1"},
    {"@set:\n  a: 1\n  a: 2\n", "line 3: 'a' is repeated from line 2"},
    {"@seed: 1\ndraws:\n", "line 2: draws: the value is missing"},
    {"@draws: [1, 2]\n", "takes one value, not [1, 2]"},
    {"@set:\n\tdim: 2\n", "indent with spaces, not tabs"},
    {"@seed:\u00A01\ndraws: 5\n", "non-breaking spaces"},
    {"@# caf\xE9\nseed: 1\n", "save it as UTF-8"},
    {"@seed: 1\n---\ndraws: 5\n", "a second document"},
    {"@init: *start\n", "has no anchor"},
    {"@init: &a [*a]\n", "has no anchor"},
    {"@[1]: 2\n", "a key must be a plain name"},
};

START_TEST(flaws_are_named)
{
    for (size_t i = 0; i < MC_COUNT(run_flaws); i++)
        assert_refused(parse_for(MC_RUN, run_flaws[i].input), &err, run_flaws[i]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_default_is_valid_for_every_sampler);
    tcase_add_test(tests, scalars_are_typed);
    tcase_add_test(tests, null_in_a_config_leaves_the_default);
    tcase_add_test(tests, flags_win_over_the_config);
    tcase_add_test(tests, grids_are_sorted_and_short);
    tcase_add_test(tests, rounding_keeps_a_fine_grid_even);
    tcase_add_test(tests, rows_are_read_as_saved);
    tcase_add_test(tests, scales_differ_from_variances);
    tcase_add_test(tests, identity_ignores_spelling_and_resources);
    tcase_add_test(tests, readers_take_a_selection);
    tcase_add_test(tests, flaws_are_named);
}
