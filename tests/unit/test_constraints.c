/* Each kind of constraint: its inverse, its Jacobian by a determinant, and its chain rule. */
#include "unit.h"

#include "base/size.h"
#include "models/c/bound.h"
#include "models/check/probe.h"
#include "models/check/trial.h"

#include <mcsweep/model.h>

enum { ROWS = 4, LENGTH = 4, SIZE = ROWS * LENGTH };

#define UNBOUNDED .lower = -INFINITY, .upper = INFINITY
#define FOUR_TIMES(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
static const double lowers[SIZE] = {-INFINITY, 1, -INFINITY, -3, FOUR_TIMES(0, 100, -3)};
static const double uppers[SIZE] = {INFINITY, INFINITY, -2, 5, FOUR_TIMES(1e-3, 101, 5)};
static const struct mc_options cases[] = {
    {UNBOUNDED},
    {UNBOUNDED, .lower = -1},
    {UNBOUNDED, .upper = 2},
    {.lower = -1, .upper = 4},
    {.lowers = lowers, .uppers = uppers},
    {UNBOUNDED, .ordered = true},
    {UNBOUNDED, .ordered = true, .lower = 0},
    {UNBOUNDED, .ordered = true, .upper = 1},
    {.ordered = true, .lower = 2, .upper = 7},
    {UNBOUNDED, .simplex = true},
    {UNBOUNDED, .cholesky_correlation = true},
};

static struct mc_options chosen;

struct data {
    int unused;
};

struct parameters {
    mc_real *x;
};

static void setup(struct mc_setup *s, struct data *d)
{
    (void)d;
    s->declare(s, &(struct mc_declaration){.name = "x",
                                           .number_size = sizeof(mc_real),
                                           .axes = 2,
                                           .shape = {ROWS, LENGTH},
                                           .options = chosen});
}

static mc_real gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    (void)d;
    mc_real lp = {0};
    for (int i = 0; i < SIZE; i++)
        lp += mc_cauchy_lpdf(p->x[i], i, 2, &g->x[i]);
    return lp;
}

MC_MODEL(.setup = setup, .gradient = gradient);

static struct mc_trial trial_of(struct mc_arena *arena, int index)
{
    struct mc_bound_model *bound = MC_NEW(arena, struct mc_bound_model, 1);
    struct mc_error err;
    chosen = cases[index];
    bound->plugin = mc_describe();
    bound->model.name = "test";
    bound->model.simd = MC_VARIANT(mc_simd);
    ck_assert_msg(mc_model_set_up(arena, bound, NULL, &err) == MC_OK, "%s", err.message);
    struct mc_trial trial = mc_trial_make(arena, &bound->model);
    ck_assert(mc_trial_draw(&trial, 1, NULL));
    return trial;
}

static void constrain(const struct mc_trial *trial, mc_real *values)
{
    struct mc_model_call call = mc_trial_call(trial);
    trial->model->constrain(trial->model, &call, values);
}

static mc_real density_at(const struct mc_trial *trial)
{
    struct mc_model_call call = mc_trial_call(trial);
    mc_real lp;
    trial->model->density(trial->model, &call, &lp);
    return lp;
}

START_TEST(values_meet_the_constraint_and_lead_back)
{
    MC_SCOPED_ARENA(arena);
    struct mc_trial trial = trial_of(&arena, _i);
    struct mc_error err;
    mc_real x[SIZE];
    constrain(&trial, x);
    for (int lane = 0; lane < MC_LANES; lane++) {
        double point[SIZE], position[SIZE];
        for (int i = 0; i < SIZE; i++) {
            point[i] = x[i][lane];
            ck_assert(point[i] > (chosen.lowers ? lowers[i] : chosen.lower));
            ck_assert(point[i] < (chosen.uppers ? uppers[i] : chosen.upper));
            ck_assert(!chosen.ordered || i % LENGTH == 0 || point[i] > point[i - 1]);
        }
        ck_assert(!chosen.simplex || fabs(point[4] + point[5] + point[6] + point[7] - 1) < 1e-15);
        ck_assert(!chosen.cholesky_correlation ||
                  fabs(mc_dot(&x[8], &x[8], LENGTH)[lane] - 1) < 1e-15);
        ck_assert_int_eq(mc_model_unconstrain(trial.model, point, position, &err), MC_OK);
        for (size_t i = 0; i < trial.model->dim; i++)
            ck_assert_double_eq_tol(position[i], trial.position[i * MC_LANES + lane], 1e-10);
    }
}
END_TEST

static bool follows_from_others(int i)
{
    return chosen.simplex ? i % LENGTH == LENGTH - 1
                          : chosen.cholesky_correlation && i % LENGTH == i / LENGTH;
}

/* Of the map to the values that are free, as the root of det(J'J). */
static mc_real log_determinant(const struct mc_trial *trial)
{
    int dim = (int)trial->model->dim;
    mc_real *u = (mc_real *)trial->position, slopes[SIZE][SIZE], gram[SIZE * SIZE], sum = {0};
    for (int j = 0; j < dim; j++) {
        mc_real centre = u[j], above[SIZE], below[SIZE];
        u[j] = centre + 1e-5;
        constrain(trial, above);
        u[j] = centre - 1e-5;
        constrain(trial, below);
        u[j] = centre;
        for (int i = 0; i < SIZE; i++)
            slopes[j][i] = (above[i] - below[i]) * (follows_from_others(i) ? 0 : 5e4);
        for (int k = 0; k <= j; k++)
            gram[j * dim + k] = mc_dot(slopes[j], slopes[k], SIZE);
    }
    mc_cholesky(gram, dim);
    for (int j = 0; j < dim; j++)
        sum += mc_log(gram[j * dim + j]);
    return sum;
}

START_TEST(the_density_has_the_jacobian)
{
    MC_SCOPED_ARENA(arena);
    struct mc_trial trial = trial_of(&arena, _i);
    mc_real x[SIZE], unread[SIZE] = {0};
    constrain(&trial, x);
    mc_real plain = gradient(NULL, &(struct parameters){x}, &(struct parameters){unread});
    ck_assert(mc_all(mc_abs(density_at(&trial) - plain - log_determinant(&trial)) < 1e-7));
}
END_TEST

START_TEST(the_gradient_follows_the_chain_rule)
{
    MC_SCOPED_ARENA(arena);
    struct mc_error err;
    ck_assert_msg(mc_model_probe(trial_of(&arena, _i).model, NULL, false, &err) == MC_OK, "%s",
                  err.message);
}
END_TEST

START_TEST(a_value_rounded_onto_its_bound_has_no_density)
{
    static const double far[] = {-1e300, -800, 800, 1e300};
    for (size_t i = 0; i < MC_COUNT(far); i++) {
        MC_SCOPED_ARENA(arena);
        struct mc_trial trial = trial_of(&arena, _i);
        mc_real before = density_at(&trial);
        trial.position[MC_LANES] = far[i];
        mc_real after = density_at(&trial);
        ck_assert(after[0] == -INFINITY && after[1] == before[1]);
    }
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, values_meet_the_constraint_and_lead_back, 0, MC_COUNT(cases));
    tcase_add_loop_test(tests, the_density_has_the_jacobian, 0, MC_COUNT(cases));
    tcase_add_loop_test(tests, the_gradient_follows_the_chain_rule, 0, MC_COUNT(cases));
    tcase_add_loop_test(tests, a_value_rounded_onto_its_bound_has_no_density, 1, MC_COUNT(cases));
}
