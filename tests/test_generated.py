"""Generated quantities: their variates, their place in the file, and their lack of a say."""

import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import (ROOT, arrays, assert_same_draws, complaint, mcsweep, python_with_arviz,
                     simd_variants, table)

MODEL = ROOT / "tests/models/variates.c"
EXAMPLE = ROOT / "configs/predictive.yaml"
LAWS = [stats.uniform(), stats.gamma(0.3), stats.t(1.5), stats.beta(0.2, 3), stats.bernoulli(0.3),
        stats.binom(9, 0.4), stats.binom(101, 0.03), stats.binom(10**9, 0.7), stats.poisson(0.5),
        stats.poisson(31), stats.poisson(33), stats.norm(1e12, 1e6), stats.nbinom(2, 2 / 42)]


def sample(output, *flags, model=MODEL, step_size=2.4, draws=50, chains=5, **options):
    mcsweep("run", "--model", model, "--step-size", step_size, "--warmup", 20, "--draws", draws,
            "--chains", chains, "-o", output, *flags, **options)
    return output


def test_variates_follow_their_laws():
    stored = arrays(sample("run.h5", "--set", "invalid=1", chains=8, draws=5000))
    draws = stored["posterior/draws"].reshape(-1, 14).T
    assert np.isnan(stored["posterior/invalid"]).all() and (draws[-1] == 99).all()
    noise = stored["posterior_predictive/x_rep"] - stored["posterior/x"]
    for values, law in zip([noise.ravel(), *draws], [stats.norm(), *LAWS]):
        # Dvoretzky, Kiefer and Wolfowitz: exceeded with a chance of 2 exp(-2 * 2.3^2) at most.
        grid = np.quantile(values, np.linspace(0, 1, 500), method="lower")
        below = np.searchsorted(np.sort(values), grid, "right") / values.size
        assert np.abs(below - law.cdf(grid)).max() < 2.3 / np.sqrt(values.size), law.dist.name
    for ahead, behind in (noise[0, 1:], noise[0, :-1]), (noise[0, :, 1:], noise[0, :, :-1]):
        assert abs((ahead * behind).mean()) < 4 / np.sqrt(ahead.size)


@pytest.mark.slow
def test_same_bits_on_any_layout_and_after_extension():
    whole = sample("whole.h5", "--save-warmup", "--threads", 1)
    Path("pointwise.c").write_text(f'#define POINTWISE\n#include "{MODEL}"\n')
    assert_same_draws(whole, sample("pointwise.h5", "--save-warmup", model="pointwise.c"))
    sample("parts.h5", "--save-warmup", "--simd", simd_variants()[-1], draws=17)
    assert_same_draws(whole, sample("parts.h5", "--save-warmup", ranks=2))
    thinned = arrays(sample("thinned.h5", "--thin", 5, draws=10))
    assert (thinned["posterior/draws"] == arrays(whole)["posterior/draws"][:, :, 4::5]).all()


@pytest.mark.parametrize("keep", ["all", pytest.param("best", marks=pytest.mark.slow)])
def test_they_change_neither_the_chains_nor_the_curve(keep):
    shape = dict(step_size="0.5,2.4,9", draws=1000)
    sample("with.h5", "--keep", keep, "--set", "invalid=1", "--require-converged", **shape)
    sample("without.h5", "--keep", keep, "--set", "generates=0", **shape)
    assert (arrays("with.h5")["posterior/x"] == arrays("without.h5")["posterior/x"]).all()
    for name in "curve", "chains":
        ours, theirs = (table(name, path).drop(columns="run", errors="ignore")
                        for path in ("with.h5", "without.h5"))
        pd.testing.assert_frame_equal(ours, theirs)
    listed = table("variables", "with.h5", "--step-size", "best").set_index("variable")
    assert list(listed.index[:4]) == ["x", "twice", "x_rep", "draws[1]"]
    assert list(listed.note.fillna("").str.contains("generated")) == [False] * 2 + [True] * 23
    assert listed["mean"]["log_lik"] == pytest.approx(-0.5, abs=4 * listed.mcse_mean["log_lik"])
    alone = table("curve", "with.h5", "--variables", "x_rep", "--step-size", "best")
    assert alone.ess_min[0] == listed.ess_bulk["x_rep"]


def test_groups_pass_through_extract_and_report():
    mcsweep("run", EXAMPLE, "-o", "run.h5")
    mcsweep("extract", "run.h5", "--thin", 2, "-o", "cut.nc")
    for path in "run.h5", "cut.nc":
        stored = arrays(path, ("posterior", "log_likelihood", "posterior_predictive",
                               "observed_data"))
        assert set(stored) == {"posterior/a", "posterior/b", "posterior/sigma",
                               "log_likelihood/log_lik", "posterior_predictive/y_rep",
                               "observed_data/y_rep"}
        assert (stored["observed_data/y_rep"]
                == pd.read_csv(ROOT / "configs/data/regression.csv").y).all()
    mcsweep("extract", "run.h5", "--variables", "y_rep", "-o", "only.nc")
    pd.testing.assert_frame_equal(table("variables", "only.nc").iloc[:, 1:].drop(columns="note"),
                                  table("variables", "run.h5", "--variables", "y_rep")
                                  .iloc[:, 1:].drop(columns="note"))
    mcsweep("report", "run.h5")
    assert "log_lik[1]" in Path("run.html").read_text()

    shutil.copy("run.h5", "damaged.h5")
    with h5py.File("damaged.h5", "r+") as file:
        file["log_likelihood/log_lik"][2, 3, 4] = 1
    assert "log_lik" in complaint("reduce", "damaged.h5", "--thin", 2)


@pytest.mark.slow
@pytest.mark.parametrize("old, new, words", [
    (", .generate = generate", "", "gives no .generate"),
    ("out->y_rep[i]", "out->y_rep[i + 1]", ".generate uses index"),
    ("out->log_lik[i] =", "(void)", "set it in .generate"),
])
def test_mistakes_are_named(old, new, words):
    Path("m.c").write_text((ROOT / "configs/models/predictive.c").read_text().replace(old, new))
    assert words in complaint("check", EXAMPLE, "--model", "m.c")


ARVIZ = """
import arviz as az, matplotlib
matplotlib.use("agg")
data = az.from_netcdf("run.h5")
(getattr(az, "plot_ppc_dist", None) or az.plot_ppc)(data)
loo = az.loo(data)
print(loo.p if hasattr(loo, "elpd") else loo.p_loo)
"""


@pytest.mark.slow
@pytest.mark.unsanitized
@pytest.mark.parametrize("major", [b"0", b"1"])
def test_arviz_needs_no_reshaping(major):
    python = python_with_arviz(major)
    mcsweep("run", EXAMPLE, "-o", "run.h5")
    result = subprocess.run([python, "-c", ARVIZ], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert 2 < float(result.stdout) < 4  # three parameters
