"""The edge of floating point is not taken for a wall of the posterior."""

import numpy as np
import pytest

from hard_targets import CUT_OFF, MILD, errors
from reducing import Verdict, normal, save
from support import mcsweep


def judge(target):
    return Verdict("run", "--model", target.save(), "--sampler", "adaptive", "--chains", 8,
                   "--threads", 1, "-o", "run.h5")


def some_in_every_run(names, *quick):
    return [pytest.param(name, marks=[] if name in quick else pytest.mark.slow) for name in names]


@pytest.mark.parametrize("name", some_in_every_run(CUT_OFF, "Haldane", "1/x at 0", "1/gap"))
def test_a_posterior_that_is_cut_off_is_named(name):
    verdict = judge(CUT_OFF[name])
    assert not verdict.converged and verdict.lines[1].startswith("The draws of x[")
    assert ("bounds are far wider" if name == "rounded by its bounds" else "improper") \
        in verdict.lines[1]
    mcsweep("extract", "run.h5", "-o", "copy.nc")
    assert Verdict("reduce", "copy.nc").lines[1] == verdict.lines[1]


@pytest.mark.parametrize("name", some_in_every_run(MILD, "arcsine", "tiny", "remote bounds"))
def test_a_posterior_that_is_only_unusual_converges(name):
    verdict = judge(MILD[name])
    assert verdict.converged
    for (_, row), marginal in zip(verdict.variables.iterrows(), MILD[name].marginals):
        assert marginal is None or np.max(np.abs(list(errors(row, marginal).values()))) < 5


def test_other_tools_draws_are_held_to_the_range_of_doubles_alone():
    flat = np.random.default_rng(1).uniform(0, 1, (4, 1000))
    assert "improper" in Verdict("reduce", save({"x": 1.7e308 * flat})).text
    assert "improper" in Verdict("reduce", save({"x": np.exp(-700 * flat)})).text
    rounded = {"x": normal(4, 1000), "total": 1 + np.round(3 * flat) * 2.0 ** -52}
    assert Verdict("reduce", save(rounded)).converged
