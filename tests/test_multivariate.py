"""R - 1 over all parameters, and leaving out chains."""

import h5py
import numpy as np
import pytest
from scipy import linalg

from reducing import Verdict, normal, save
from support import arrays, complaint, mcsweep, table


def r_minus_1(x):
    """Of x[chain, draw, parameter]."""
    within = np.mean([np.atleast_2d(np.cov(chain.T)) for chain in x], axis=0)
    return linalg.eigh(np.atleast_2d(np.cov(x.mean(axis=1).T)), within, eigvals_only=True)[-1]


def columns_of(x):
    return {f"v{i}": x[..., i] for i in range(x.shape[-1])}


@pytest.mark.parametrize("chains, draws, dim, shift", [
    (2, 50, 1, 0.3), (4, 400, 5, 30), (300, 6, 40, 0), (3, 90, 140, 0.1),
    pytest.param(40, 60, 1000, 0, marks=pytest.mark.slow)])
def test_r_minus_1_is_the_largest_eigenvalue(chains, draws, dim, shift):
    rng = np.random.default_rng(1)
    x = rng.normal(size=(chains, draws, dim)) + shift * rng.normal(size=(chains, 1, dim))
    x = (x + 0.5 * np.cumsum(x, axis=-1)) * 10 ** rng.uniform(-3, 3, dim) + 5
    curve = table("curve", save(columns_of(x)))
    assert curve.r_minus_1.item() == pytest.approx(r_minus_1(x), rel=1e-8)
    assert curve.rhat_multivariate.item() ** 2 == pytest.approx(
        (draws - 1) / draws + (chains + 1) / chains * r_minus_1(x))


def test_the_overview_quotes_it():
    x = normal(4, 900).reshape(4, 300, 3)
    assert f"R-1 over all parameters is {r_minus_1(x):.2g}.\n" in mcsweep(
        "reduce", save(columns_of(x))).stdout
    assert "R-1" not in mcsweep("reduce", save(columns_of(x[:1]))).stdout


def test_fixed_and_dependent_elements_are_left_out():
    x = np.random.default_rng(2).dirichlet([2, 3, 4], (4, 300))
    curve = table("curve", save({"fixed": 0 * x[..., 0] + 0.1, **columns_of(x)}))
    assert curve.r_minus_1.item() == pytest.approx(r_minus_1(x[..., :2]))
    standing = {"x": x[..., 0], "y": np.ones((4, 300)) * [[1], [2], [3], [4]]}
    assert table("curve", save(standing)).r_minus_1.item() == np.inf
    assert np.isnan(table("curve", save({"x": x[:1, :, 0]})).r_minus_1.item())


def test_a_run_stores_it_for_step_sizes_whose_draws_are_gone():
    flags = "run", "--model", "normal", "--set", "dim=3", "--step-size", "0.2,1", "--draws", 3000
    mcsweep(*flags, "-o", "all.h5", "--threads", 1)
    mcsweep(*flags, "-o", "best.h5", "--keep", "best", ranks=2)
    expected = [r_minus_1(x) for x in arrays("all.h5")["posterior/x"]]
    with h5py.File("all.h5") as file:
        stored = file["curve/r_minus_1"][...]
    assert stored == pytest.approx(expected)
    assert list(table("curve", "best.h5").r_minus_1) == list(stored)


def with_odd_chain(x, lp):
    draws = normal(40, 500)
    density = -draws ** 2 / 2
    draws[11], density[11] = x(draws[11]), density[11] + lp
    return save({"x": draws, "lp__": density}), np.delete(draws, 11, axis=0)


@pytest.mark.parametrize("x, lp, converged", [
    (lambda x: x + 9, -100, True), (lambda x: 0 * x + 9, 0, True), (lambda x: x, 0, True),
    (lambda x: x + 9, -1, False), (lambda x: x * 30, -3, False),
], ids=["trapped", "stuck", "ordinary", "another mode", "a wider mode"])
def test_a_chain_can_be_dropped_unless_it_found_a_mode(x, lp, converged):
    path, rest = with_odd_chain(x, lp)
    verdict = Verdict("reduce", path, "--drop-chains", 12)
    assert verdict.text.startswith("Judged on only 39 of the 40 chains, with 12 dropped")
    assert verdict.variables["mean"].item() == pytest.approx(rest.mean())
    assert verdict.converged == converged
    assert ("Chain 12 cannot be dropped" in verdict.text) != converged
    assert Verdict("reduce", path, "--drop-chains", 12, ranks=None if converged else 2).lines \
        == verdict.lines


def test_chains_are_dropped_by_the_numbers_of_their_table():
    for seed in 1, 2:
        mcsweep("run", "--step-size", "2,4", "--chains", 16, "--draws", 100, "--seed", seed,
                "-o", f"{seed}.h5")
    kept = [0, 1, 2, 4, 5, 6, 7, 8, 9, 13, 14, 15]
    assert sorted(set(table("chains", "1.h5", "--drop-chains", "3,10-12").chain)) == kept
    mcsweep("extract", "1.h5", "--drop-chains", "3,10-12", "-o", "cut.h5")
    assert np.array_equal(arrays("cut.h5")["posterior/x"], arrays("1.h5")["posterior/x"][:, kept])
    assert Verdict("reduce", "cut.h5").text.startswith("Judged on only 12 of the 16 chains")
    assert "with 3 dropped" in mcsweep("report", "1.h5", "--drop-chains", 3, "-o", "-").stdout
    assert len(table("chains", "1.h5", "2.h5", "--drop-chains", "2:0-3")) == 2 * 28
    for chains, words in [("16", "no chain 16"), ("3-", "no number"), ("0-15", "leaves no chain")]:
        assert words in complaint("reduce", "1.h5", "--drop-chains", chains)
    assert "as in 2:3" in complaint("reduce", "1.h5", "2.h5", "--drop-chains", 3)
