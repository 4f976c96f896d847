"""Compares the densities of Stan programs."""

import io

import numpy as np
from support import mcsweep


def evaluate(model, data, points, *flags, **options):
    """A row for each point: lp, and then the gradient."""
    text = mcsweep("evaluate", "--model", model, "--data", data, "--at", points, *flags,
                   **options).stdout
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def assert_same_density(ours, theirs, tolerance=1e-10):
    """Up to a constant. The gradient may be off by 100 times as much, of its largest entry."""
    assert ours.shape == theirs.shape and np.isfinite(theirs).all()
    assert np.ptp(ours[:, 0] - theirs[:, 0]) <= tolerance * max(1, *abs(theirs[:, 0]))
    errors = abs(ours - theirs)[:, 1:].max(axis=1)
    assert (errors <= 100 * tolerance * abs(theirs[:, 1:]).max(axis=1)).all()


def assert_matches_cmdstan(folder, *flags, tolerance=1e-10):
    """For a folder of ../shared/stan."""
    ours = evaluate(folder / "model.stan", folder / "data.json", folder / "points.csv", *flags)
    assert_same_density(ours, np.loadtxt(folder / "expected.csv", delimiter=","), tolerance)
