"""The loader of Stan programs: finding CmdStan, back ends, data, variables and faults."""

import json
import os
import shutil
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from running import draws_done, started, wait_until
from scipy import stats
from stan_programs import assert_matches_cmdstan
from support import ROOT, arrays, assert_same_draws, complaint, mcsweep, shared, table

PROGRAMS = ROOT / "tests/stan"
CPP = ("--stan-backend", "cmdstan")
EVERY_GROUP = ("posterior", "log_likelihood", "posterior_predictive")


def stored(path="run.h5"):
    return {name.split("/")[1]: values for name, values in arrays(path, EVERY_GROUP).items()}


def fake_stanc(folder):
    """Says where it is, and fails."""
    path = Path(folder, "bin/stanc").resolve()
    path.parent.mkdir(parents=True)
    path.write_text(f"#!/bin/sh\necho 'from {folder}' >&2\nexit 1\n")
    path.chmod(0o755)
    return path


def test_cmdstan_is_sought_in_order():
    def message(**settings):
        env = {"CMDSTAN": "", "HOME": os.getcwd(), "PATH": "/nowhere"} | settings
        return mcsweep("check", "--model", PROGRAMS / "faults.stan", status=2, env=env).stderr

    assert "conda install -c conda-forge cmdstan" in message()
    path = str(fake_stanc("alone").parent)
    assert "from alone" in message(PATH=path)
    for version in ("2.9.0", "2.39.0-rc1", "2.39.0", "2.38.0"):
        fake_stanc(f".cmdstan/cmdstan-{version}")
    assert "from .cmdstan/cmdstan-2.39.0\n" in message(PATH=path)
    fake_stanc("chosen")
    assert "from chosen" in message(PATH=path, CMDSTAN="chosen")
    assert "CMDSTAN is typo, which holds no bin/stanc" in message(PATH=path, CMDSTAN="typo")


def test_errors_of_stanc_are_shown_as_they_are(stanc):
    Path("wrong.stan").write_text("parameters { real x; }\nmodel { x ~ normal(0, y); }\n",
                                  encoding="utf-8-sig")
    errors = mcsweep("run", "--model", "wrong.stan", status=2).stderr
    assert "'wrong.stan', line 2" in errors and "not in scope" in errors
    assert "cannot read the model" in complaint("run", "--model", "absent.stan")


SPREAD = """
    posteriordb/eight_schools-eight_schools_noncentered posteriordb/garch-garch11
    posteriordb/arK-arK posteriordb/dugongs_data-dugongs_model posteriordb/Mb_data-Mb_model
    posteriordb/low_dim_gauss_mix-low_dim_gauss_mix posteriordb/three_docs1200-ldaK2
    posteriordb/gp_pois_regr-gp_pois_regr posteriordb/one_comp_mm_elim_abs-one_comp_mm_elim_abs
    examples/basic_estimators-normal_truncated examples/misc-hmm-hmm
    examples/bugs_examples-vol1-kidney-kidney brms/brms-threads brms/brms-von_mises
    brms/brms-cum_probit
""".split()


@pytest.mark.unsanitized
@pytest.mark.parametrize("name", SPREAD)
def test_public_programs_have_cmdstans_density(cmdstan, name):
    assert_matches_cmdstan(shared("stan", name), *CPP)


def counting(*shape):
    return np.arange(np.prod(shape)).reshape(shape)


TYPES_DATA = {
    "N": 3, "y": [1, 2, 3], "block": counting(2, 2, 3).tolist(),
    "pairs": [[{"1": 3 * i + j, "2": counting(2, 3, 2, 2)[i, j].tolist()} for j in range(3)]
              for i in range(2)],
    "nested": {"1": 0.5, "2": [{"1": i, "2": counting(2, 2)[i].tolist()} for i in range(2)]},
    "waves": counting(2, 3, 2).tolist(), "empty": [], "odd": [np.inf, "-Inf", np.nan],
}


def types(command, *flags, data=TYPES_DATA, **options):
    Path("data.json").write_text(json.dumps(data))
    return mcsweep(command, "--model", PROGRAMS / "types.stan", "--data", "data.json", *CPP, *flags,
                   **options)


def test_every_type_is_read_and_stored_in_its_shape(cmdstan):
    notes = types("run", "-o", "run.h5", "--require-converged").stderr
    assert notes.count("rows: 3") == 1 and "'draw' is stored as 'draw_'" in notes
    draws = stored()
    first = {name: values[0, 0] for name, values in draws.items()}
    for name, shape in {"block_copy": (2, 2, 3), "pairs_copy.1": (2, 3), "waves_copy": (2, 3, 2),
                        "pairs_copy.2": (2, 3, 2, 2), "nested_copy.2.2": (2, 2)}.items():
        assert np.array_equal(first[name], counting(*shape)), name
    assert np.array_equal(first["odd_copy"], [np.inf, -np.inf, np.nan], equal_nan=True)
    assert "none" not in draws and first["L"].shape == (2, 3, 3)
    assert np.array_equal(first["turned"], first["above"].T)
    assert first["shares"].sum(axis=1) == pytest.approx(1)
    assert (first["L"] ** 2).sum(axis=2) == pytest.approx(1)

    rows = table("variables", "run.h5").set_index("variable")
    for name, mean in ("draw_", 2), ("z[1]", 1), ("z[2]", -1), ("mixed.2[2,1]", -3):
        assert abs(rows.at[name, "mean"] - mean) < 4 * rows.at[name, "mcse_mean"], name
    noise = draws["y_rep"] - draws["draw_"][..., None]
    assert stats.kstest(noise.ravel(), "norm").pvalue > 1e-3


@pytest.mark.parametrize("change, words", [
    ({"y": [1, 2]}, "'y' in data.json is a vector of 2, but the model needs a vector of 3"),
    ({"N": -1}, "N is -1, but must be greater than or equal to 0"),
    ({"N": 2.5}, "N in data.json is 2.5, but the model needs a whole number"),
    ({"nested": {"1": 0.5}}, "needs the data item 'nested.2.1'"),
    ({"empty": [[1, 2, 3]]}, "'empty' in data.json is a matrix of 1 x 3"),
])
def test_flawed_data_are_named(cmdstan, change, words):
    assert words in types("check", data=TYPES_DATA | change, status=2).stderr


def test_chains_start_from_named_values(cmdstan):
    """Stan's file of initial values, and a table of draws."""
    short = ("--chains", 2, "--warmup", 20, "--draws", 4, "--force", "-o", "run.h5")
    types("run", *short)
    names = "draw_ shares z above L factor R whole mixed.1 mixed.2".split()
    point = {name: stored()[name][0, -1] for name in names}
    flat = np.concatenate([values.ravel() for values in point.values()])
    starts = {name: point[name].tolist() for name in reversed(names[:-2])}
    starts["mixed"] = [{"1": point["mixed.1"][i], "2": list(point["mixed.2"][i])} for i in (0, 1)]
    Path("init.json").write_text(json.dumps(starts))
    mcsweep("extract", "run.h5", "--discard", 3, "-o", "init.csv")
    for file in ("init.json", "init.csv"):
        types("run", *short, "--init", file)
        start = arrays("run.h5", ["chain_stats"])["chain_stats/start"][0]
        assert np.sort(start) == pytest.approx(np.sort(flat), abs=1e-9)
        assert start[0] == pytest.approx(point["draw_"])

    for value, words in (-1, "but must be greater than or equal to 0"), (0, "lies on its bound"):
        starts["mixed"][1]["1"] = value
        Path("init.json").write_text(json.dumps(starts))
        assert words in types("run", *short, "--init", "init.json", status=2).stderr


@pytest.fixture
def faulty(cmdstan):
    def run(kind, limit=1.5, *flags, **options):
        return mcsweep("run", "--model", PROGRAMS / "faults.stan", "--set", f"kind={kind}", "--set",
                       f"limit={limit}", "-o", "run.h5", *CPP, *flags, **options)
    return run


def total(name):
    return arrays("run.h5", ["chain_stats"])[f"chain_stats/{name}"].sum()


@pytest.mark.parametrize("kind, words", [(1, "too large: "), (2, "Scale parameter is -")])
def test_rejections_cut_the_density_and_are_counted(faulty, kind, words):
    notes = faulty(kind, 1.5, "--require-converged").stderr
    assert f"rejected {total('rejections'):.0f} proposals" in notes and words in notes
    assert total("rejections") > 100 and total("divergences") == 0
    row = table("variables", "run.h5", "--variables", "x").iloc[0]
    assert abs(row["mean"] - stats.truncnorm.mean(-np.inf, 1.5)) < 4 * row.mcse_mean + 0.004


@pytest.mark.parametrize("kind, words", [(3, "nan"), (4, "max_num_steps")])
def test_nan_and_failed_solvers_are_divergences(faulty, kind, words):
    assert words in faulty(kind, 1.5, "--require-converged", status=3).stderr
    assert total("divergences") > 100 and total("rejections") == 0


@pytest.mark.parametrize("kind, words", [(5, "never here"), (6, "index 6 out of range")])
def test_fatal_errors_end_the_run(faulty, kind, words):
    errors = faulty(kind, 2.5, status=2).stderr
    assert words in errors and "failed at x = " in errors


def test_a_program_that_rejects_every_start_says_why(faulty):
    assert "too large" in faulty(1, -100, status=2).stderr


def test_a_failed_generated_quantity_is_nan(faulty):
    assert faulty(7).stderr.count("generated quantities are NaN") == 1
    assert np.array_equal(np.isnan(stored()["noise"]), stored()["x"] > 1.5)


def test_random_data_make_each_seed_another_model(faulty):
    def identity(seed):
        faulty(0, 0, "--seed", seed, "--force", "--draws", 10)
        with h5py.File("run.h5") as file:
            return file.attrs["identity"]
    assert identity(1) == identity(1) != identity(2)


@pytest.mark.unsanitized
def test_a_program_may_only_generate(cmdstan):
    mcsweep("run", "--model", PROGRAMS / "simulation.stan", "-o", "run.h5", "--require-converged")
    counts = stored()["count"]
    assert abs(counts.mean() - 3) < 4 * np.sqrt(3 / counts.size)


def sites(*flags, **options):
    backend = () if "--stan-backend" in flags else CPP
    return mcsweep("run", ROOT / "configs/sites.yaml", *backend, *flags, **options)


@pytest.mark.parametrize("backend", ["lanes", "cmdstan"])
def test_example_equals_its_twin_in_c(cmdstan, backend):
    sites("-o", "run.h5", "--require-converged", "--stan-backend", backend)
    mcsweep("run", ROOT / "configs/hierarchical.yaml", "-o", "c.h5")
    ours, theirs = (table("variables", name, "--variables", "mu,tau,rate")
                    for name in ("run.h5", "c.h5"))
    errors = np.hypot(ours.mcse_mean, theirs.mcse_mean)
    assert (abs(ours["mean"] - theirs["mean"]) < 4 * errors).all()
    data, draws = pd.read_csv(ROOT / "configs/data/hierarchical.csv"), stored()
    rates = draws["rate"][..., data.site - 1]
    assert np.allclose(draws["log_lik"], stats.poisson.logpmf(data["count"], rates))
    assert draws["count_rep"].shape == rates.shape


def test_same_bits_on_any_layout_and_after_a_kill(cmdstan):
    flags = ("--draws", 500, "--thin", 10, "--chains", 6)
    sites(*flags, "--threads", 1, "--simd", "portable", "-o", "one.h5")
    sites(*flags, "--threads", 2, "-o", "ranks.h5", ranks=2)
    with started("run", ROOT / "configs/sites.yaml", *CPP, *flags, "--checkpoint-every", 0.01,
                 "--threads", 1, "-o", "killed.h5"):
        wait_until(lambda: draws_done("killed.h5.partial") > 0)
    assert not Path("killed.h5").exists()
    sites(*flags, "-o", "killed.h5")
    for other in ("ranks.h5", "killed.h5"):
        assert_same_draws("one.h5", other)
        assert np.array_equal(stored("one.h5")["count_rep"], stored(other)["count_rep"])


def test_a_compiled_program_needs_no_tools_and_continues_the_run(cmdstan):
    shutil.copy(ROOT / "configs/models/sites.stan", "sites.stan")
    sites("--draws", 50, "-o", "run.h5")
    assert mcsweep("compile", "sites.stan", *CPP).stderr == ""
    bare = {"CMDSTAN": "", "PATH": "/nowhere", "HOME": "/nowhere", "XDG_CACHE_HOME": "/nowhere"}
    sites("--model", "sites.so", "--draws", 100, "-o", "run.h5", env=bare)
    sites("--draws", 100, "-o", "whole.h5")
    assert_same_draws("run.h5", "whole.h5")


def test_what_lanes_decline_goes_to_the_cpp_with_a_note(cmdstan):
    flags = ("check", "--model", PROGRAMS / "simulation.stan")
    reason = "because of parameters that are all empty"
    assert reason in mcsweep(*flags).stderr
    assert reason in complaint(*flags, "--stan-backend", "lanes")


def test_the_translation_runs_as_its_source_does(stanc):
    flags = ("run", ROOT / "configs/sites.yaml", "--warmup", 50, "--draws", 20)
    mcsweep("compile", ROOT / "configs/models/sites.stan", "-o", "sites.c")
    mcsweep(*flags, "-o", "stan.h5", ranks=2)
    mcsweep(*flags, "--model", "sites.c", "--simd", "portable", "-o", "c.h5")
    assert_same_draws("stan.h5", "c.h5")
    assert np.array_equal(stored("stan.h5")["count_rep"], stored("c.h5")["count_rep"])


def test_a_table_without_its_sizes_says_how_to_give_them(cmdstan):
    errors = mcsweep("check", "--model", ROOT / "configs/models/sites.stan", *CPP,
                     "--data", ROOT / "configs/data/hierarchical.csv", status=2).stderr
    assert "--set N=VALUE" in errors
