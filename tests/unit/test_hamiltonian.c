#include "unit.h"

#include "adapt/dual_averaging.h"
#include "adapt/lbfgs.h"
#include "adapt/metric_learning.h"
#include "lanes/definite.h"
#include "moves/leapfrog.h"

#include <math.h>

enum { DIM = 3, SIZE = 6 };
#define ALL (~(mc_mask){0})

/* lp = -(x^4 / 4 + y^2 / 2 + z^2 + x y / 2) */
static void quartic_gradient(const struct mc_model *model, const struct mc_model_call *call,
                             void *lp, void *gradient)
{
    (void)model;
    const mc_real *p = call->position;
    mc_real x = p[0], y = p[1], z = p[2], *g = gradient;
    *(mc_real *)lp = -(x * x * x * x / 4 + y * y / 2 + z * z + x * y / 2);
    if (g) {
        g[0] = -x * x * x - y / 2;
        g[1] = -y - x / 2;
        g[2] = -2 * z;
    }
}

static void quartic_density(const struct mc_model *model, const struct mc_model_call *call,
                            void *lp)
{
    quartic_gradient(model, call, lp, NULL);
}

struct rig {
    struct mc_model model;
    struct mc_model_thread thread;
    struct mc_batch batch;
    struct mc_leapfrog end;
    struct mc_metric_learner learner;
    mc_real evaluations;
    mc_mask all;
};

static struct rig *make_rig(struct mc_arena *arena, enum mc_metric kind)
{
    struct mc_layout layout = {.arena = arena, .vectors = 1};
    struct rig *rig = mc_layout_scratch(&layout, sizeof *rig / sizeof(mc_real));
    rig->model = (struct mc_model){.density = quartic_density, .gradient = quartic_gradient};
    rig->batch = (struct mc_batch){
        .model = &rig->model, .vectors = 1, .dim = DIM, .evaluations = &rig->evaluations};
    static const struct mc_sampler_options options;
    rig->batch.options = &options;
    rig->batch.thread = &rig->thread;
    rig->all = ALL;
    mc_leapfrog_describe(&rig->end, DIM, &layout);
    mc_learner_describe(&rig->learner, &rig->end.metric, kind, DIM, &layout);
    mc_learner_start(&rig->learner, 0);
    return rig;
}

static const double start[DIM] = {0.7, -1.1, 0.4}, momentum[DIM] = {0.3, 0.9, -1.2};

/* Case bit 0 makes the metric dense, and bit 1 takes the model's gradient away. */
static struct rig *launch(struct mc_arena *arena, int which, double step)
{
    static const double lower[SIZE] = {0.8, -0.3, 1.1, 0.2, 0.4, 0.6};
    struct rig *rig = make_rig(arena, MC_METRIC_DENSE);
    if (which & 2)
        rig->model.gradient = NULL;
    rig->end.metric.dense[0] = mc_splat(which & 1);
    for (int i = 0; i < SIZE; i++)
        rig->end.metric.lower[i] = mc_splat(lower[i]);
    for (int i = 0; i < DIM; i++) {
        rig->end.metric.scale[i] = mc_splat(lower[mc_diagonal(i)]);
        rig->end.position[i] = mc_splat(start[i]);
        rig->end.momentum[i] = mc_splat(momentum[i]);
    }
    rig->end.step[0] = mc_splat(step);
    rig->end.kinetic[0] = 0.5 * mc_inner_product(rig->end.momentum, rig->end.momentum, DIM);
    mc_leapfrog_evaluate(&rig->end, &rig->batch, &rig->all);
    return rig;
}

static void take_steps(struct rig *rig, int count)
{
    while (count-- > 0)
        mc_leapfrog_step(&rig->end, &rig->batch, &rig->all);
}

START_TEST(leapfrog_is_reversible)
{
    MC_SCOPED_ARENA(arena);
    struct rig *rig = launch(&arena, _i, 0.3);
    take_steps(rig, 25);
    ck_assert_double_gt(fabs(rig->end.position[1][0] - start[1]), 0.1);
    rig->end.step[0] *= -1;
    take_steps(rig, 25);
    for (int i = 0; i < DIM; i++) {
        ck_assert_double_eq_tol(rig->end.position[i][0], start[i], 1e-9);
        ck_assert_double_eq_tol(rig->end.momentum[i][0], momentum[i], 1e-9);
    }
}
END_TEST

START_TEST(leapfrog_is_second_order)
{
    MC_SCOPED_ARENA(arena);
    double error[3], place[3];
    for (int k = 0; k < 3; k++) {
        struct rig *rig = launch(&arena, _i, 0.005 / (1 << k));
        double before = mc_leapfrog_energy(&rig->end, 0)[0];
        take_steps(rig, 200 << k);
        error[k] = mc_leapfrog_energy(&rig->end, 0)[0] - before;
        place[k] = rig->end.position[0][0];
    }
    ck_assert_double_eq_tol(error[0] / error[1], 4, 0.02);
    ck_assert_double_eq_tol(error[1] / error[2], 4, 0.02);
    ck_assert_double_eq_tol((place[0] - place[1]) / (place[1] - place[2]), 4, 0.02);
}
END_TEST

START_TEST(differences_give_the_force_and_are_counted)
{
    MC_SCOPED_ARENA(arena);
    struct rig *exact = launch(&arena, _i, 0.5), *rough = launch(&arena, _i | 2, 0.5);
    for (int i = 0; i < DIM; i++)
        ck_assert_double_eq_tol(rough->end.force[i][0], exact->end.force[i][0], 1e-6);
    ck_assert_double_eq(exact->evaluations[0], 1);
    ck_assert_double_eq(rough->evaluations[0], 2 * DIM + 1);
}
END_TEST

START_TEST(two_points_in_the_tail_give_the_scales_of_a_normal)
{
    MC_SCOPED_ARENA(arena);
    static const double sd[DIM] = {1e-6, 1, 3e5};
    struct rig *rig = make_rig(&arena, MC_METRIC_DIAG);
    for (int point = 0; point < 2; point++) {
        mc_real position[DIM], force[DIM];
        for (int i = 0; i < DIM; i++) {
            position[i] = mc_splat(sd[i] * (1000 + (i + 1) * point));
            force[i] = -position[i] / (sd[i] * sd[i]);
        }
        mc_learner_add(&rig->learner, 0, ALL, position, force);
    }
    mc_learner_update(&rig->learner, 0, 10, false);
    for (int i = 0; i < DIM; i++)
        ck_assert_double_eq_tol(rig->end.metric.scale[i][0] / sd[i], 1, 1e-9);
}
END_TEST

START_TEST(a_window_without_a_move_keeps_the_metric)
{
    MC_SCOPED_ARENA(arena);
    struct rig *rig = make_rig(&arena, MC_METRIC_AUTO);
    mc_real point[DIM] = {mc_splat(1), mc_splat(2), mc_splat(3)};
    for (int window = 0; window < 2; window++) {
        for (int draw = 0; draw < 10; draw++)
            mc_learner_add(&rig->learner, 0, ALL, point, point);
        mc_learner_update(&rig->learner, 0, 10, false);
    }
    for (int i = 0; i < DIM; i++)
        ck_assert_double_eq_tol(rig->end.metric.scale[i][0], 1, 0.01);
}
END_TEST

static double at(const mc_real *symmetric, size_t i, size_t j)
{
    return symmetric[mc_triangle(i < j ? j : i) + (i < j ? i : j)][0];
}

START_TEST(the_geometric_mean_solves_its_equation)
{
    static const double a[SIZE] = {400, 19, 1, -3, -0.1, 0.1}, b[SIZE] = {2, 0.5, 30, -1, 4, 900};
    mc_real mean[SIZE], spoilt[SIZE], given[SIZE], work[2 * SIZE];
    for (int i = 0; i < SIZE; i++) {
        mean[i] = mc_splat(a[i]);
        given[i] = spoilt[i] = mc_splat(b[i]);
    }
    mean[2][1] = -1;
    mc_mask worked = mc_geometric_mean(mean, spoilt, DIM, ALL, work);
    ck_assert(worked[0] && !worked[1]);
    for (size_t i = 0; i < DIM; i++) {
        for (size_t j = 0; j <= i; j++) {
            double product = 0;
            for (size_t k = 0; k < DIM; k++)
                for (size_t l = 0; l < DIM; l++)
                    product += at(mean, i, k) * at(given, k, l) * at(mean, l, j);
            ck_assert_double_eq_tol(product, a[mc_triangle(i) + j],
                                    0.006 * sqrt(a[mc_diagonal(i)] * a[mc_diagonal(j)]));
        }
    }
}
END_TEST

START_TEST(dual_averaging_finds_the_target_in_the_lanes_it_is_given)
{
    struct mc_averaging averaging;
    mc_real step = mc_splat(0.05);
    mc_mask lanes = {-1};
    mc_averaging_restart(&averaging, step);
    for (int i = 0; i < 2000; i++)
        step = mc_averaging_update(&averaging, lanes, mc_splat(0.8), mc_exp(-step * step));
    mc_real result = mc_averaging_result(&averaging);
    ck_assert_double_eq_tol(exp(-result[0] * result[0]), 0.8, 0.01);
    ck_assert_double_eq_tol(result[1], 0.05, 1e-15);
}
END_TEST

/* Steps that are conjugate under the Hessian [[2, 1, 0], [1, 2, 0], [0, 0, 8]] give its inverse. */
START_TEST(lbfgs_factorises_the_inverse_hessian)
{
    static const double steps[DIM][DIM] = {{1, 1, 0}, {3, -3, 0}, {0, 0, 0.5}};
    static const double falls[DIM][DIM] = {{3, 3, 0}, {3, -3, 0}, {0, 0, 4}};
    MC_SCOPED_ARENA(arena);
    struct mc_lbfgs lbfgs = mc_lbfgs_create(&arena, DIM);
    for (int k = 0; k < DIM; k++) {
        mc_real step[DIM], before[DIM], after[DIM] = {0};
        for (int i = 0; i < DIM; i++) {
            step[i] = mc_splat(steps[k][i]);
            before[i] = mc_splat(falls[k][i]);
        }
        mc_lbfgs_update(&lbfgs, step, before, after);
    }
    mc_real x[DIM] = {mc_splat(3), mc_splat(0), mc_splat(8)};
    mc_lbfgs_transposed_times(&lbfgs, x);
    mc_lbfgs_times(&lbfgs, x);
    for (int i = 0; i < DIM; i++)
        ck_assert_double_eq_tol(x[i][0], ((double[]){2, -1, 1})[i], 1e-12);
    ck_assert_double_eq_tol(lbfgs.log_determinant[0], -log(24) / 2, 1e-12);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, leapfrog_is_reversible, 0, 4);
    tcase_add_loop_test(tests, leapfrog_is_second_order, 0, 4);
    tcase_add_loop_test(tests, differences_give_the_force_and_are_counted, 0, 2);
    tcase_add_test(tests, two_points_in_the_tail_give_the_scales_of_a_normal);
    tcase_add_test(tests, a_window_without_a_move_keeps_the_metric);
    tcase_add_test(tests, the_geometric_mean_solves_its_equation);
    tcase_add_test(tests, lbfgs_factorises_the_inverse_hessian);
    tcase_add_test(tests, dual_averaging_finds_the_target_in_the_lanes_it_is_given);
}
