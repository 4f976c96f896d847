"""The low-rank metric of mala, hmc and nuts."""

import json
from pathlib import Path

import numpy as np
import pytest

from support import ROOT, arrays, assert_same_draws, mcsweep, simd_variants, table
from test_gradient_samplers import SAMPLERS, assert_mean, normal, read, regression, run

STRONG = [1000, 100, 30, 0.01, 0.003]


class Target:
    """A normal with unlike scales, and these variances along random directions."""

    def __init__(self, dim, variances):
        random = np.random.default_rng(1)
        self.directions = np.linalg.qr(random.normal(size=(dim, len(variances))))[0].T
        self.variances, self.scale = np.array(variances), np.exp(random.normal(size=dim))
        Path("data.json").write_text(json.dumps({name: value.tolist()
                                                 for name, value in vars(self).items()}))
        self.flags = ["--model", ROOT / "tests/gradient/directions.c", "--data", "data.json"]

    def sd(self):
        return self.scale * np.sqrt(1 + (self.variances - 1) @ self.directions**2)

    def assert_sampled(self):
        x = read("posterior")["x"] / self.scale
        along = x @ self.directions.T
        across = x - along @ self.directions
        assert_mean(along, 0)
        assert_mean(along**2, self.variances)
        assert_mean((across**2).sum(axis=-1), len(self.scale) - len(self.variances))


def ess_per_eval():
    return float(table("curve", "run.h5")["ess_per_eval"].iloc[0])


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_normal_with_strong_directions_is_sampled_exactly(sampler):
    target = Target(40, STRONG)
    run(sampler, *target.flags, "--metric", "low_rank", "--chains", 32, "--draws", 2000)
    target.assert_sampled()
    chains = read("chain_stats")
    assert np.all(chains["metric_rank"] >= len(STRONG))
    assert np.allclose(np.median(chains["metric_scale"], axis=0) / target.sd(), 1, atol=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_regression_without_a_gradient_matches_the_dense_metric(sampler):
    random = np.random.default_rng(1)
    x = random.normal(size=(30, 6)) + 5
    model = regression(x, x.sum(axis=1) + random.normal(size=30), 10)
    run("nuts", *model, "--metric", "dense", "--chains", 64, "--draws", 10000)
    expected = read("posterior")
    run(sampler, *model, "--metric", "low_rank", "--chains", 32, "--draws", 2000)
    assert np.all(read("chain_stats")["metric_rank"] > 0)
    for name in "b", "sigma":
        for power in 1, 2:
            assert_mean(read("posterior")[name]**power, (expected[name]**power).mean(axis=(0, 1)))


@pytest.mark.unsanitized
@pytest.mark.parametrize("sampler", [pytest.param("mala", marks=pytest.mark.slow),
                                     pytest.param("hmc", marks=pytest.mark.slow), "nuts"])
def test_auto_finds_a_few_strong_directions_among_500(sampler):
    target = Target(500, STRONG)
    flags = [*target.flags, "--chains", 8, "--draws", 2000 if sampler == "mala" else 500]
    run(sampler, *flags, "--metric", "diag")
    diagonal = ess_per_eval()
    run(sampler, *flags)
    assert np.all(read("chain_stats")["metric_rank"] == len(STRONG))
    assert ess_per_eval() > 20 * diagonal
    target.assert_sampled()


@pytest.mark.slow
@pytest.mark.unsanitized
def test_a_pilot_gives_the_directions():
    target = Target(500, STRONG)
    flags = [*target.flags, "--chains", 8, "--draws", 1000]
    run("nuts", *flags)
    usual = ess_per_eval()
    Path("run.h5").rename("pilot.h5")
    run("nuts", *flags, "--pilot", "pilot.h5", "--warmup", 100)
    assert ess_per_eval() > 0.7 * usual
    target.assert_sampled()


def test_auto_leaves_independent_parameters_diagonal():
    flags = [*normal(dim=300), "--chains", 8, "--warmup", 300, "--draws", 20]
    run("nuts", *flags, "--metric", "diag")
    diagonal = read("posterior")["x"]
    run("nuts", *flags)
    assert np.array_equal(read("posterior")["x"], diagonal)


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_same_bits_among_neighbours_of_other_ranks_and_after_stops(sampler):
    # Some variances lie at the cutoff, so that chains differ in rank.
    target = Target(20, [50, 2.2, 2.1, 0.45])
    flags = [*target.flags, "--metric", "low_rank", "--chains", 11, "--warmup", 300, "--draws", 50,
             "--save-warmup"]
    run(sampler, *flags, "--threads", 1)
    assert len(set(read("chain_stats")["metric_rank"])) > 1
    for simd in simd_variants():
        run(sampler, *flags, "--simd", simd, "--threads", 3, output="other.h5")
        assert_same_draws("run.h5", "other.h5")
    command = ["run", "--sampler", sampler, *flags, "--threads", 1, "-o", "stopped.h5"]
    stop_at = read("warmup_posterior")["x"][0, 150, 0]
    mcsweep(*command, env={"STOP_AT": float(stop_at).hex()}, status=75)
    so_far = arrays("stopped.h5.partial", ["chain_stats"])
    assert so_far["chain_stats/metric_rank"][0] > 0 and so_far["chain_stats/draws_done"][0] == 0
    assert "continuing" in mcsweep(*command).stderr
    assert_same_draws("run.h5", "stopped.h5")
