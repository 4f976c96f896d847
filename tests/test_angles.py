"""Periodic parameters: in every sampler, and in what is said of their draws."""

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import stats

from pages import report
from reducing import Verdict, save
from support import ROOT, arrays, assert_same_draws, complaint, mcsweep, simd_variants, table
from targets import MOST_ERRORS, assert_expected, chain_stats, data, draws, listed

SAMPLERS = listed("Samplers")
each_sampler = pytest.mark.parametrize("sampler", SAMPLERS)
DEGREES = (0, 360)
# Transitions that do much more work than one step.
EFFORT = {"tempering": 10, "hmc": 10, "nuts": 10, "gibbs": 4, "mala": 2}


def model(kappa, second=0, numbers=0, mu=np.pi, bounds=(-np.pi, np.pi)):
    return ["--model", ROOT / "tests/models/angles.c",
            *data(kappa=kappa, second=np.broadcast_to(second, len(kappa)), numbers=numbers, mu=mu,
                  bounds=bounds)]


def sample(sampler, *flags, output="run.h5", length=600, threads=1, **options):
    effort = EFFORT.get(sampler, 1)
    return Verdict("run", "--sampler", sampler, "--chains", 16, "--warmup", 3000 // effort,
                   "--draws", length, "--thin", 20 // effort, "-o", output, "--force", *flags,
                   "--threads", threads, **options)


def check(sampler, kappa, second=0, numbers=0, mu=np.pi, bounds=(-np.pi, np.pi), flags=(),
          length=600):
    verdict = sample(sampler, "--step-size", "auto", *model(kappa, second, numbers, mu, bounds),
                     *flags, length=length)
    assert verdict.converged, verdict.text
    theta = draws(["theta"])
    assert bounds[0] <= theta.min() and theta.max() < bounds[1]
    t = (theta - mu) * 2 * np.pi / np.ptp(bounds)
    grid = np.linspace(0, 2 * np.pi, 2000, endpoint=False)[:, None]
    weights = np.exp(kappa * (np.cos(grid) - 1) + np.asarray(second) * np.cos(2 * grid))
    for order in 1, 2:
        exact = (weights * np.cos(order * grid)).sum(0) / weights.sum(0)
        assert_expected(np.cos(order * t), exact, 0.03)
        assert_expected(np.sin(order * t), 0, 0.03)
    if numbers:
        assert_expected((draws(["x"]) - 0.5 * np.sin(t[..., :1])) ** 2, 1, 0.05)
    return verdict


@each_sampler
def test_peaks_at_the_bound_weak_ones_and_none(sampler):
    check(sampler, [20, 0.7, 0], numbers=1)
    if sampler == "jump":
        assert (chain_stats()["modes"] == 1).all()


@each_sampler
def test_nothing_but_a_flat_angle(sampler):
    check(sampler, [0], bounds=DEGREES)
    assert chain_stats()["adapted_step_size"].max() < 3 * 360
    if sampler == "nuts":
        assert arrays("run.h5")["sample_stats/n_steps"].mean() < 20
    assert len(np.unique(draws(["theta"]))) > 4000


@pytest.mark.slow
@each_sampler
@pytest.mark.parametrize("bounds", [DEGREES, (1e-3, 2e-3)])
def test_two_peaks(sampler, bounds):
    check(sampler, [0.4, 0], second=[1.2, 1], mu=bounds[0], bounds=bounds, length=2400)


@pytest.mark.slow
@pytest.mark.parametrize("sampler", ["jump", "tempering"])
def test_two_peaks_that_no_step_crosses(sampler):
    check(sampler, [0.5], second=200, numbers=1)
    if sampler == "jump":
        assert (chain_stats()["modes"] == 2).all()


@pytest.mark.slow
@pytest.mark.parametrize("sampler", [name for name in SAMPLERS if name != "smc"])
def test_a_pilot_does_not_split_the_peak(sampler):
    check(sampler, [400, 0], numbers=1, flags=["--pilot", "auto"])
    with h5py.File("run.h5") as file:
        assert file["pilot/mode_weight"].size == 1
        assert file["pilot/cholesky"][...].flat[0] == pytest.approx(0.05, rel=0.2)


@pytest.mark.slow
@pytest.mark.unsanitized
@each_sampler
def test_same_bits_on_any_layout(sampler):
    flags = ["--step-size", "auto", *model([20, 0], numbers=1)]
    first = sample(sampler, *flags, length=40)
    second = sample(sampler, *flags, "--simd", simd_variants()[-1], output="other.h5", length=40,
                    threads=2, ranks=3)
    assert_same_draws("run.h5", "other.h5")
    pd.testing.assert_frame_equal(first.variables, second.variables, check_exact=True)


@pytest.mark.slow
@pytest.mark.parametrize("bounds", [(-np.pi, np.pi), DEGREES])
def test_the_evidence_is_the_integral_once_round(bounds):
    kappa = np.array([50, 0.7, 0])
    curve = sample("smc", *model(kappa, numbers=1, mu=bounds[0], bounds=bounds)).curve.iloc[0]
    exact = np.log(np.ptp(bounds) * np.i0(kappa)).sum()
    assert abs(curve.log_evidence - exact) < MOST_ERRORS * curve.log_evidence_se < 0.2


def test_summaries_are_about_the_circular_mean():
    sample("adaptive", *model([30, 2], mu=0, bounds=DEGREES))
    ours = table("variables", "run.h5")
    theta = draws(["theta"])
    centre = stats.circmean(theta, high=360, axis=(0, 1))
    turned = centre + (theta - centre + 180) % 360 - 180
    linear = table("variables", save({"a": turned[..., 0], "b": turned[..., 1]}))
    assert ours["mean"].values == pytest.approx(centre, abs=1e-4)
    for name in "sd", "q5", "median", "q95", "rhat", "ess_bulk":
        assert ours[name].values == pytest.approx(linear[name].values, rel=1e-3), name
    of_chains = np.degrees(np.arcsin(np.sin(np.radians(theta - centre)).mean(1)
                                     / np.cos(np.radians(theta - centre)).mean((0, 1))))
    assert ours.mcse_mean.values == pytest.approx(of_chains.std(0, ddof=1) / 4, rel=0.5)
    assert table("covariance", "run.h5").covariance[0] == pytest.approx(ours.sd[0] ** 2)

    mcsweep("extract", "run.h5", "--variables", "theta[1]", "-o", "part.h5")
    assert np.array_equal(draws(["theta[1]"], "part.h5"), theta[..., :1])
    pd.testing.assert_frame_equal(table("variables", "part.h5"), ours[:1], check_exact=True)

    page = report("run.h5")
    (outline,) = page.named("histogram of theta[1]")[0].lines("bars")
    assert np.ptp(outline[:, 0]) < 100
    assert np.ptp(np.concatenate(page.named("trace of theta[1]")[0].lines("chain"))[:, 1]) < 100


def test_a_plot_splits_no_peak_opposite_the_mean():
    sample("jump", *model([0.5], second=20, mu=0, bounds=DEGREES))
    (outline,) = report("run.h5").named("histogram of theta[1]")[0].lines("bars")
    place, height = outline.T
    assert height[[1, -2]].max() < height.max() / 20 and np.ptp(place) < 300


def test_step_sizes_on_either_side_of_the_bound_agree():
    verdict = sample("rwm", "--step-size", "0.2:0.6:8", "--keep", "best", *model([30]))
    means = verdict.variables["mean"]
    assert means.min() < -3 and means.max() > 3
    assert verdict.curve.converged.all()
    assert table("curve", "run.h5").converged.all()


def test_a_step_size_that_misses_a_peak_is_contradicted():
    verdict = sample("rwm", "--step-size", "0.1,2", "--init", 3, *model([0], second=30))
    assert list(verdict.curve.converged) == [0, 1] and "contradicted" in verdict.text


def test_a_start_may_lie_on_a_bound_but_not_beyond():
    flags = ["run", *model([1], bounds=DEGREES), "--draws", 20, "--chains", 2, "-o", "run.h5"]
    assert "theta[1] is 400" in complaint(*flags, "--init", 400)
    mcsweep(*flags, "--init", 360)
    assert (chain_stats()["start"] == 0).all()
