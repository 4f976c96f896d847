"""mcsweep evaluate: the density and gradient on the unconstrained scale."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import ROOT, complaint, mcsweep

MODEL = """
#include <mcsweep/model.h>
struct data { double centre; };
struct parameters { NUMBER x, s; };
static void setup(struct mc_setup *s, struct data *d)
{
    d->centre = mc_read_real_or(s, "centre", 0);
    mc_parameter(s, x);
    mc_parameter(s, s, .lower = 0);
}
static NUMBER gradient(const struct data *d, const struct parameters *p, struct parameters *g)
{
    g->x = -2 * (p->x - d->centre);
    g->s -= 1;
    return -(p->x - d->centre) * (p->x - d->centre) - p->s;
}
static NUMBER density(const struct data *d, const struct parameters *p)
{
    return gradient(d, p, &(struct parameters){0});
}
"""


def evaluate(*args, **options):
    text = mcsweep("evaluate", *args, **options).stdout
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


@pytest.mark.parametrize("number, ending, tolerance", [
    ("mc_real", "MC_MODEL(.setup = setup, .gradient = gradient);", 1e-14),
    ("double", "MC_POINTWISE_MODEL(.setup = setup, .density = density);", 1e-8),
])
def test_values_include_the_jacobian(number, ending, tolerance):
    Path("m.c").write_text(MODEL.replace("NUMBER", number) + ending)
    Path("at.csv").write_text("0,1\n0.5,-2\n3,800\n")
    found = evaluate("--model", "m.c", "--set", "centre=2", "--at", "at.csv")
    assert list(found) == ["lp", "gradient[1]", "gradient[2]"]
    x, u = np.array([0, 0.5]), np.array([1, -2])
    wanted = np.stack([u - (x - 2) ** 2 - np.exp(u), -2 * (x - 2), 1 - np.exp(u)], axis=1)
    np.testing.assert_allclose(found[:2], wanted, rtol=tolerance)
    assert found.lp[2] == -np.inf and found.iloc[2, 1:].isna().all()


def test_each_of_many_points_gets_its_own_row():
    Path("m.py").write_text('parameters = ["a", "b"]\n'
                            'def log_prob(t): return -t[0] ** 4 * t[1] if t[1] > 0 else -1e999\n')
    points = np.random.default_rng(1).normal(size=(19, 2))
    np.savetxt("at.csv", points, delimiter=",")
    found = evaluate("--model", "m.py", "--at", "at.csv")
    a, b = points.T
    wanted = np.stack([-a ** 4 * b, -4 * a ** 3 * b, -a ** 4], axis=1)
    wanted[b <= 0] = -np.inf, np.nan, np.nan
    np.testing.assert_allclose(found, wanted, rtol=1e-6)


def test_a_config_names_the_model():
    found = evaluate(ROOT / "configs/normal-10d.yaml", "--at", ",".join(["0.5"] * 10))
    assert found.shape == (1, 11) and (found.iloc[0, 1:] == -0.5).all()


@pytest.mark.parametrize("flags, words", [
    ([], "give --at"), (["--at", "1,2,3"], "has 3 values"), (["--at", "gap.csv"], "line 2"),
    (["--at", "1,inf"], "column 2"), (["--at", "swapped.csv"], "x[2] before x[1]"),
])
def test_bad_points_are_refused(flags, words):
    Path("gap.csv").write_text("1,2\n3,\n5,6\n")
    Path("swapped.csv").write_text("x[2],x[1]\n1,2\n")
    assert words in complaint("evaluate", "--model", "normal", "--set", "dim=2", *flags)
