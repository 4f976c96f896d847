"""jump and tempering find modes and weigh them, and say when they could not."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from hard_targets import HARD
from support import mcsweep, table
from targets import (BUILT_IN, FAR_APART, assert_expected, chain_stats, check_weights, data, draws,
                     mixture, run)

slow = pytest.mark.slow
generator = np.random.default_rng(3)
CORNERS = [[-10, -10], [10, 10]]
TEN_DIMENSIONS = mixture([0.3, 0.7], [[-10] * 10, [10] * 10], [1, 1])
MIXTURES = {
    "far apart": FAR_APART,
    "three": mixture([2, 5, 3], [*CORNERS, [10, -15]], [1, 0.25, 4]),
    "light": mixture([0.03, 0.97], CORNERS, [1, 1]),
    "from wide to narrow": mixture([0.3, 0.7], CORNERS, [4, 0.16]),
    "from narrow to wide": mixture([0.3, 0.7], CORNERS, [0.16, 4]),
    "thin": mixture([0.3, 0.7], CORNERS, [0.001, 0.001]),
    "five on a line": mixture([1, 2, 3, 4, 5], [[-20], [-8], [0], [9], [30]], [1, 0.1, 0.3, 1, 4]),
    "grid of 25": mixture(generator.uniform(1, 3, 25), 10 * np.indices((5, 5)).reshape(2, -1).T,
                          generator.uniform(0.2, 1, 25)),
    "correlated": mixture([1, 2, 3, 4], generator.uniform(-12, 12, (4, 5)),
                          stats.wishart(9, np.eye(5) / 9).rvs(4, generator)),
    "ten dimensions": TEN_DIMENSIONS,
}
HARDER = {
    "needle": mixture([0.3, 0.7], CORNERS, [4, 0.01]),
    "unlike units": mixture([0.3, 0.7], [[0, 0], [2e-3, 3e5]], 2 * [np.diag([1e-8, 1e8])]),
    "unequal in twenty dimensions": mixture([0.3, 0.7], [[-5] * 20, [5] * 20], [1, 0.5]),
}


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [*MIXTURES, *HARDER])
def test_jump_weighs_the_modes(name):
    target = (MIXTURES | HARDER)[name]
    check_weights("jump", target, "--draws", 2000)
    assert chain_stats()["modes"].min() >= len(target.items["weights"])


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", [name if name in ("far apart", "three") else
                                  pytest.param(name, marks=slow) for name in MIXTURES])
def test_tempering_weighs_the_modes(name):
    summary = check_weights("tempering", MIXTURES[name], "--chains", 16)
    assert "round trips" in summary and "The ladder is" not in summary


UNDECLARED = r"""
#include <mcsweep/model.h>

struct data { int unused; };
struct parameters { mc_real *x; };

static void setup(struct mc_setup *s, struct data *d) { mc_parameter_vector(s, x, 2); }

static mc_real bump(const mc_real *x, double centre)
{
    return mc_normal_lpdf(x[0], centre, 1) + mc_normal_lpdf(x[1], centre, 1);
}

/* Like many models, it overflows far from its mass. */
static mc_real density(const struct data *d, const struct parameters *p)
{
    mc_real lp = mc_log_sum_exp(log(0.3) + bump(p->x, -10), log(0.7) + bump(p->x, 10));
    lp = mc_select(p->x[0] > 60, INFINITY, lp);
    return mc_select(p->x[1] > 60, NAN, lp);
}

MC_MODEL(.setup = setup, .density = density);
"""


@pytest.mark.unsanitized
def test_modes_outside_the_start_range_are_found():
    Path("undeclared.c").write_text(UNDECLARED)
    for sampler in ("jump", "tempering"):
        check_weights(sampler, FAR_APART, "--draws", 2000, model="undeclared.c")
        assert not chain_stats()["nan_count"].any()


def test_jump_has_five_times_the_efficiency_of_the_best_walk():
    run("rwm", "--step-size", 3.9)
    walk = table("curve", "run.h5").ess_per_eval[0]
    summary = run("jump").stdout
    assert table("curve", "run.h5").ess_per_eval[0] > 5 * walk
    assert "found 2 modes for each chain" in summary


@pytest.mark.parametrize("share", [0.1, 0.5, 1])
def test_jump_probability(share):
    run("jump", *FAR_APART.flags, "--jump-probability", share, "--chains", 4, "--draws", 1000)
    found = chain_stats()
    assert np.all(found["jumps"] == 1000 * share) and np.all(found["evaluations"] == 1000)
    changes = np.count_nonzero(np.diff(draws()[..., 0] > 0), axis=1)
    assert np.all(np.isin(found["crossings"] - changes, [0, 1]))


@pytest.mark.parametrize("sampler, flags", [("jump", []), ("independence", ["--step-size", 0.5])])
def test_a_wrong_fit_gives_right_draws(sampler, flags):
    """Without warm-up, the fit is to the start range."""
    target = mixture([0.2, 0.8], [[-2], [2]], [0.1, 1])
    run(sampler, *target.flags, *flags, "--warmup", 0, "--draws", 1000, "--thin", 50)
    target.assert_sampled()


def test_swap_rates_and_round_trips_are_those_of_theory():
    """On a normal in the plane, -lp / T is exponential, and a swap succeeds at 2 / (1 + T' / T)."""
    ladder = np.array([1, 2, 6, 30])
    summary = run("tempering", "--model", "normal", *data(dim=2), "--temperatures", "1,2,6,30",
                  "--warmup", 500, "--draws", 2000).stdout
    found, rates = chain_stats(), 2 / (1 + ladder[1:] / ladder[:-1])
    assert np.all(found["temperature"] == ladder)
    assert_expected(found["swap_rate"][:, None], rates, 0.003)
    assert "swap rates of 0.67, 0.50, 0.33" in summary
    assert np.all(found["evaluations"] == 2000 * 8 * len(ladder))
    # Syed et al. (2022), theorem 1, which takes the steps between swaps to be perfect.
    ideal = 2000 * 8 / (2 + 2 * np.sum((1 - rates) / rates))
    assert 0.5 * ideal < found["round_trips"].mean() < ideal


def test_a_tuned_ladder_has_even_swap_rates():
    run("tempering", *MIXTURES["three"].flags, "--chains", 8, "--draws", 1000)
    found = chain_stats()
    for temperature, rate in zip(found["temperature"], found["swap_rate"]):
        rungs = np.count_nonzero(np.isfinite(temperature))
        assert temperature[0] == 1 and np.all(np.diff(temperature[:rungs]) > 0)
        assert np.all((rate[:rungs - 1] > 0.5) & (rate[:rungs - 1] < 0.75))
        assert np.all(np.isnan(rate[rungs - 1:]))


def test_the_cold_rung_walks_at_the_given_step_size():
    run("tempering", "--model", "normal", "--step-size", "0.5,2.4,20", "--warmup", 300,
        "--draws", 500)
    assert_expected(chain_stats()["acceptance"].T[:, None],
                    2 / np.pi * np.arctan(2 / np.array([0.5, 2.4, 20])), 0.003)


@pytest.mark.parametrize("ladder, advice", [("1,1.5,2", "not hot enough"), ("1,1000", "too short")])
def test_a_poor_ladder_is_named(ladder, advice):
    summary = run("tempering", *FAR_APART.flags, "--init=-10,-10", "--temperatures", ladder,
                  "--chains", 4, "--warmup", 1000, "--draws", 1000).stdout
    assert re.findall("The ladder is (too short|not hot enough)", summary) == [advice]


@pytest.mark.parametrize("nu, ladder", [(3, "1,2,4,8,16,1e6"), (1, "auto")])
def test_improper_rungs_leave_the_cold_one_right(nu, ladder):
    run("tempering", "--model", "student_t", *data(nu=nu), "--temperatures", ladder, "--chains", 64,
        "--warmup", 1000, "--draws", 4000)
    BUILT_IN["student_t"].assert_sampled()
    assert_expected(np.abs(draws()) > stats.t.isf(0.01, nu), 0.02, 0.002)
    # Unconfined, the hot rungs would drift off and never hand a state back.
    assert chain_stats()["round_trips"].min() > 0


@pytest.mark.parametrize("dim, light, warmup", [(10, 0.2, 1800), (10, 0.12, 700), (14, 0.12, 5000)])
def test_chains_that_miss_a_mode_fail_the_run_although_rhat_passes(dim, light, warmup):
    """A twentieth of them, a third, and most."""
    target = mixture([1 - light, light], [[-5] * dim, [5] * dim], [1, 0.09])
    said = run("jump", *target.flags, "--init=-5", "--chains", 128, "--warmup", warmup).stdout
    missing = np.sum(draws()[..., 0].max(axis=1) < 3)
    assert missing > 0 and f"{missing} of 128 chains found fewer modes" in " ".join(said.split())
    curve = table("curve", "run.h5")
    assert curve.rhat_max[0] < 1.01 and not curve.converged[0]


def test_a_tail_that_the_hot_rungs_cut_short_fails_the_run():
    """3% of the mass lies beyond their box."""
    model = HARD["t 0.5"].save("heavy.c")
    result = mcsweep("run", "--model", model, "--sampler", "tempering", "--chains", 16, "--warmup",
                     1000, "--draws", 4000, "--require-converged", status=3)
    assert "heavy tail is cut short" in " ".join(result.stdout.split())
